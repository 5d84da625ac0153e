"""Reader profiles: which files and which categories of notes each kind of reader gets."""

import fnmatch

from memorybank.bank.config import PATH, Config, Reader
from memorybank.bank.roles import role_named
from memorybank.errors import MbError
from memorybank.markdown.notes import category_named

_FOR_ALL = Reader(
    ("projectbrief", "activeContext", "systemPatterns"), ("Decision", "Constraint", "Principle")
)
_BUILT_IN = {
    "architect": Reader(
        ("productContext", "techContext", "principleHierarchy"), ("Open", "Risk", "Pattern", "Lesson")
    ),
    "coder": Reader(
        ("techContext", "progress", "userFeedback", "metaLearning"),
        ("Next", "Gotcha", "Lesson", "Pattern", "UserPref"),
    ),
    "reviewer": Reader(
        ("progress", "principleHierarchy", "userFeedback"), ("Risk", "Gotcha", "Pattern", "UserPref", "Done")
    ),
}


def reader_named(config: Config, name: str) -> Reader:
    """The config's profile of this name, else the built-in one."""
    readers = {
        known: Reader(_FOR_ALL.files + files, _FOR_ALL.categories + categories)
        for known, (files, categories) in _BUILT_IN.items()
    } | {known.casefold(): reader for known, reader in config.readers.items()}
    if (reader := readers.get(name.casefold())) is None:
        raise MbError(f"Unknown reader '{name}'.", f"Use one of: {', '.join(readers)}; or add it to {PATH}.")
    return reader._replace(categories=tuple(category_named(word).name for word in reader.categories))


def reads_file(reader: Reader, path: str, role: str | None) -> bool:
    """A profile names files by role, by path or by a pattern such as `tasks/*`."""
    return not reader.files or any(
        (role and role_named(name) == role)
        or fnmatch.fnmatchcase(path.casefold(), name.casefold().removesuffix(".md") + ".md")
        for name in reader.files
    )
