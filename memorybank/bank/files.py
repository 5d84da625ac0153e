"""Read text files as people save them, and only from where mb may look."""

import codecs
import os
import stat
from pathlib import Path
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.words.patterns import regex

MB = 2**20
LARGEST_ENTRY = MB
LARGEST_FILE = 10 * MB
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Change(NamedTuple):
    """One file's bytes before and after a write. None means that the file is not there."""

    path: Path
    before: bytes | None
    after: bytes | None
    executable: bool = False

    @property
    def outcome(self) -> str:
        if self.before == self.after:
            return "unchanged"
        return "created" if self.before is None else "removed" if self.after is None else "updated"


class Touched(NamedTuple):
    """What a command did with a file outside the bank."""

    path: str
    """From the root; whole, outside the project."""
    outcome: str
    """created, updated, removed, unchanged or kept."""


class TextFile(NamedTuple):
    path: Path
    data: bytes | None
    text: str = ""
    """Without the byte order mark, and with the line ends as stored."""

    @property
    def exists(self) -> bool:
        return self.data is not None

    def changed_to(self, text: str) -> Change:
        """The change that gives the file this text, in the encoding that it has."""
        mark = _mark(self.data or b"")
        try:
            return Change(self.path, self.data, mark + text.encode(_MARKS.get(mark, "utf-8")))
        except UnicodeEncodeError:
            raise MbError("The text is not valid Unicode.", "Pass it as UTF-8.") from None


def _mark(data: bytes) -> bytes:
    return next((mark for mark in _MARKS if data.startswith(mark)), b"")


def decode(data: bytes, name: str) -> str:
    """UTF-8, with or without a byte order mark, or UTF-16 with one."""
    mark = _mark(data)
    try:
        text = data[len(mark) :].decode(_MARKS.get(mark, "utf-8"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start + len(mark)) + 1
        raise MbError(f"{name} is not UTF-8 text (line {line}).", "Save it as UTF-8.") from None
    if "\0" in text and text.count("\0") > len(text) // 10:
        raise MbError(f"{name} is binary, or UTF-16 with no byte order mark.", "Save it as UTF-8.")
    return text


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(path: Path, name: str = "", largest: int = LARGEST_FILE) -> TextFile:
    """The file, or an empty one that does not exist. `name` is what errors call it."""
    name = name or str(path)
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise MbError(f"{name} is not a file.", "Move it out of the way.")
        if found.st_size > largest:
            raise MbError(f"{name} is over the limit of {largest // MB} MB for a file.", "Split it.")
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return TextFile(path, None)
    except OSError as error:
        raise MbError(f"{name} cannot be read: {error.strerror}.", "Check its permissions.") from None
    return TextFile(path, data, decode(data, name))


def relative(path: Path, start: Path) -> str:
    """The path from `start`, with `/`. On Windows there is none to another drive, so there it stays whole."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return path.as_posix()


def confine(path: Path, *folders: Path) -> Path:
    """Where the path really leads, which must be in one of these folders and not in git's own."""
    real = Path(os.path.realpath(path))
    for folder in folders:
        if real.is_relative_to(folder) and ".git" not in map(str.lower, real.relative_to(folder).parts):
            return real
    raise MbError(
        f"{path} leads outside the project, so mb will not use it.", "Replace the link with a file or folder."
    )


def refuse_long_entry(size: int) -> None:
    if size > LARGEST_ENTRY:
        raise MbError(
            "The text is over the limit of 1 MB for an entry.", "Keep it in a file and link to that."
        )


def refuse_large_file(path: str, data: bytes | None) -> None:
    if len(data or b"") > LARGEST_FILE:
        raise MbError(f"{path} would be over the limit of 10 MB for a file.", "Run `mb compress` first.")


# Links that were checked out as plain files, as git does on Windows and a zip of the repository can.
#
# Such a `CLAUDE.md` holds just `AGENTS.md`, with no line end. Git would commit any added text as part of the
# link's target, so mb follows it as the link that it is in every other checkout.

LONGEST_TARGET = 1024
_MOST_LINKS_IN_A_ROW = 8
_CLEARLY_A_PATH = regex(r"\.\.?/\S+|[\w./-]+\.md")
"""`../shared/rules` or `AGENTS.md`, which may be yet to come. Other text must name something that exists."""


def plain_link_target(path: Path) -> str | None:
    """Where the file points, if it is such a link."""
    try:
        if not path.is_file() or path.stat().st_size > LONGEST_TARGET:
            return None
        target = path.read_bytes().decode()
    except (OSError, ValueError):
        return None
    if not target.strip() or not target.isprintable():
        return None
    is_link = _CLEARLY_A_PATH.fullmatch(target) or os.path.lexists(path.parent / target)
    return target if is_link else None


def follow_links(path: Path) -> Path:
    """Where a whole path leads, through real links and plain ones. A circle ends on one of its links."""
    for _ in range(_MOST_LINKS_IN_A_ROW):
        path = Path(os.path.realpath(path))
        # Nothing is below a file, so only the last part that exists can be a plain link.
        existing = path
        while not os.path.exists(existing) and existing.name:
            existing = existing.parent
        target = plain_link_target(existing)
        if target is None:
            return path
        path = existing.parent / target / path.relative_to(existing)
    return Path(os.path.realpath(path))
