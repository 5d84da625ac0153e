"""`mb merge-driver`: what git runs to merge one of the bank's files."""

from pathlib import Path

from memorybank.bank.files import read_text
from memorybank.bank.replace_files import staged_path, write_durably
from memorybank.bank.workspace import find_workspace
from memorybank.errors import MbError
from memorybank.features.merge.diff3 import changed
from memorybank.features.merge.merge import merge
from memorybank.markdown.conventions import USUAL, Conventions


def _conventions(path: Path, bank: str | None) -> Conventions:
    try:
        folder = next(folder for folder in path.parents if folder.is_dir())
        return find_workspace(bank and Path(bank).absolute(), folder, create=True).config.conventions
    except MbError:
        return USUAL  # the config may itself be in the middle of a merge


def merge_files(base: Path, ours: Path, theirs: Path, path: Path, bank: str | None = None) -> int:
    """Merge into `ours`, and say how many conflicts are marked in it. `path` is the file's real name."""
    versions = [read_text(version) for version in (base, ours, theirs)]
    for version in versions:
        if not version.exists:
            raise MbError(f"{version.path} does not exist.", "Git runs this command: see `mb connect git`.")
    was, one, other = versions
    text, conflicts = merge(was.text, one.text, other.text, _conventions(path.absolute(), bank))
    # The files are git's own temporary ones, so they need no lock or journal: only all or nothing.
    write_durably(staged_path(ours), changed(*(v.changed_to(text).after for v in versions)) or b"")
    staged_path(ours).replace(ours)
    return conflicts
