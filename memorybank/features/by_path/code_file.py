"""One file or folder of the project, and how closely a remark is about it."""

import enum
import functools
import os
import re

from memorybank.bank.files import MB, read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.by_path.globs import covers, is_glob
from memorybank.features.by_path.names import is_compound
from memorybank.features.by_path.remark import Remark

_DEFINITION = re.compile(
    r"""
    ^[ \t]{0,16} (?:[a-z]{3,9}(?:\(crate\))?[ ]){0,3}  # export default async
    (?:def|class|function\*?|func|fun|fn|struct|enum|interface|trait|type|record|protocol)[ ]+
    (?:\([^()\n]{1,80}\)[ ])? (\w+)                    # Go's `func (s *Store) Save`
    | ^(?:export[ ]|pub[ ])? (?:const|let|var|static)[ ]+ (\w+)
    | ^([A-Z][A-Z0-9]*_[A-Z0-9_]+) [ ]*[:=]            # MAX_RETRIES = 3
    """,
    re.VERBOSE | re.MULTILINE,
)
_PROSE_FILES = (".md", ".mdx", ".rst", ".txt")
_SHORTEST_PLAIN_SYMBOL = 5
"""`main()` and `run()` are in too many files to point to one."""
_MOST_NAMESAKES = 2
"""So is `index.ts`, where more files than this have that name."""


class Closeness(enum.IntEnum):
    NONE = 0
    FOLDER = 1
    """It names a folder that the file is in, or a glob in passing."""
    SYMBOL = 2
    NAMED = 3
    TIED = 4
    """It was written with `--files`."""


class CodeFile:
    """`path` is from the root, and ends in a slash if it is a folder. It need not exist."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        self._workspace = workspace
        self.path = path
        self._bare = path.rstrip("/")
        self._folder = self._bare.rpartition("/")[0]
        self._known: dict[str, Closeness] = {}

    def closeness(self, remark: Remark) -> Closeness:
        if any(map(self._is_covered_by, remark.globs)):
            return Closeness.TIED
        closest = Closeness.NONE
        for name in (*remark.names, *remark.names_above):
            if name not in self._known:
                self._known[name] = self._closeness_of_name(name)
            closest = max(closest, self._known[name])
        return closest

    def _is_covered_by(self, glob: str) -> bool:
        is_inside_this = self.path.endswith("/") and glob.startswith(self.path)
        is_a_folder_above = self.path.startswith(f"{glob.rstrip('/')}/")
        return is_inside_this or is_a_folder_above or covers(glob, self._bare)

    def _closeness_of_name(self, name: str) -> Closeness:
        if is_glob(name):
            return Closeness.FOLDER if covers(name, self._bare) else Closeness.NONE
        if is_glob(self.path):
            return Closeness.NAMED if covers(self.path, name) else Closeness.NONE
        bare = name.removeprefix(f"{self._workspace.root.as_posix()}/").removeprefix("@/").strip("/")
        if self._is_called(bare) or (self.path.endswith("/") and bare.startswith(self.path)):
            return Closeness.NAMED
        if self._is_in_folder(bare, is_written_as_path="/" in name):
            return Closeness.FOLDER
        return Closeness.SYMBOL if self._defines(name) else Closeness.NONE

    def _is_elsewhere(self, name: str) -> bool:
        """Whether the name, which is the end of a longer path here, is something else's whole path."""
        return os.path.lexists(self._workspace.root / name)

    def _is_called(self, name: str) -> bool:
        """`src/auth/jwt.py` is also called `auth/jwt.py` and `jwt.py`, and in an import `auth/jwt`."""
        spellings = [self._bare, os.path.splitext(self._bare)[0]] if "/" in name else [self._bare]
        if name in spellings:
            return True
        if not any(spelling.endswith(f"/{name}") for spelling in spellings) or self._is_elsewhere(name):
            return False
        return sum(path.endswith(f"/{name}") for path in self._tracked) <= _MOST_NAMESAKES

    def _is_in_folder(self, name: str, *, is_written_as_path: bool) -> bool:
        if f"{self._folder}/".startswith(f"{name}/"):
            return True
        return is_written_as_path and f"/{name}/" in f"{self._folder}/" and not self._is_elsewhere(name)

    def _defines(self, name: str) -> bool:
        if "/" in name or " " in name:
            return False
        called, bracket, _ = name.partition("(")
        words = called.split(".")
        for word in words:
            stands_as_code = bracket or (len(words) == 1 and word[:1].isupper())
            is_telling = is_compound(word) or (stands_as_code and len(word) >= _SHORTEST_PLAIN_SYMBOL)
            if is_telling and word in self._symbols:
                return True
        return False

    @functools.cached_property
    def _symbols(self) -> set[str]:
        """The names that the file defines, in the usual languages."""
        if self.path.lower().endswith(_PROSE_FILES):
            return set()
        try:
            text = read_text(self._workspace.inside(self.path), largest=MB).text
        except MbError:  # a folder, a binary, or a link that leads outside
            return set()
        return {"".join(groups) for groups in _DEFINITION.findall(text)}

    @functools.cached_property
    def _tracked(self) -> list[str]:
        from memorybank.git.repository import ask_git

        return (ask_git(self._workspace.root, "ls-files", "-z") or "").split("\0")
