"""The draft of `mb distill` on disk: its folder, its sources, and the record of what it started from.

    .mb/draft/               the files that the agent rewrites
    .mb/draft-sources.md     what it reads
    .mb/local/draft.json     what the bank was like

Some agents cannot read what git ignores, so the first two are in `.mb/local/` only if their text is ignored.
"""

import contextlib
import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.files import confine, read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError, newer_format

_VERSION = 1
_SHORT_LINE = 20
_RECORD = "draft.json"
_FOLDER, _SOURCES = "draft", "draft-sources.md"
SHARED_PATHS = (f".mb/{_FOLDER}", f".mb/{_SOURCES}")
"""Those that git sees, from the root."""


class Start(NamedTuple):
    """What a draft started from. It has hashes and no text, so there is nothing in it to forget."""

    bank: str
    branch: str
    is_private: bool
    """Whether git ignores its files."""
    is_whole: bool
    """Whether it is of the whole bank, as against files that were named."""
    tokens: int
    budget: int | None
    keys: Mapping[str, str]
    """By its path, a hash of each file's text as if it had never been compressed."""
    blocks: Mapping[str, Sequence[str]]
    """And one of each block in it."""
    notes: Sequence[str]
    """The ids of the notes in commit messages that it takes in."""
    dates: Sequence[str]
    """Those that git gave to the sources."""
    applied: str = ""
    """The archive that applying it makes. If the bank has that, only the clearing up was cut short."""


class DraftPlace(NamedTuple):
    folder: Path
    sources: Path

    def write(self, path: str, text: str | None) -> None:
        """Give a file of the draft this text, or with None delete it."""
        file = confine(self.folder / path, self.folder)
        if text is None:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())

    def write_all(self, texts: Mapping[str, str]) -> None:
        """A new draft appears whole or not at all, or a crash would leave one that seems to delete files."""
        is_new = not self.folder.is_dir()
        staged = self._replace(folder=self.folder.with_name("draft-unfinished")) if is_new else self
        if is_new:
            _remove(staged.folder)
            staged.folder.mkdir()
        for path, text in texts.items():
            staged.write(path, text)
        if is_new:
            staged.folder.replace(self.folder)

    def write_sources(self, text: str) -> None:
        self.sources.unlink(missing_ok=True)  # which may be a link
        self.sources.write_bytes(text.encode())


def draft_place(workspace: Workspace, *, is_private: bool) -> DraftPlace:
    home = workspace.state("local" if is_private else "")
    return DraftPlace(home / _FOLDER, home / _SOURCES)


def _places(workspace: Workspace) -> list[DraftPlace]:
    return [draft_place(workspace, is_private=is_private) for is_private in (False, True)]


def has_draft(workspace: Workspace) -> bool:
    return _FOLDER in (*workspace.listing(""), *workspace.listing("local"))


def save_start(workspace: Workspace, start: Start) -> None:
    staged = workspace.local("") / f"{_RECORD}.new"
    staged.unlink(missing_ok=True)
    staged.write_text(json.dumps({"version": _VERSION} | start._asdict()), encoding="utf-8")
    staged.replace(staged.with_name(_RECORD))


def read_start(workspace: Workspace) -> Start | None:
    """None if there is no draft."""
    if not has_draft(workspace):
        return None
    try:
        fields = json.loads(read_text(workspace.state(f"local/{_RECORD}"), largest=2**30).text)
        if (version := fields.pop("version")) > _VERSION:
            raise newer_format("The draft", version)
        start = Start(**fields)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise MbError(
            "There is a draft, but this checkout has no record of what it started from.",
            "Run `mb distill --discard`, and start again.",
        ) from None
    if start.bank != workspace.bank_name:
        raise MbError(
            f"There is a draft of {start.bank}, and a project has one draft at a time.",
            f"Finish it with `mb distill --bank {start.bank}`, or drop it with `mb distill --discard`.",
        )
    return start


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_draft(workspace: Workspace) -> None:
    for place in _places(workspace):
        _remove(place.sources)
        _remove(place.folder)
    _remove(workspace.state("local") / _RECORD)


def remove_sources(workspace: Workspace) -> None:
    """They are a copy of the bank's text, which `mb distill` makes again."""
    for place in _places(workspace):
        _remove(place.sources)


def files_below(folder: Path) -> Iterator[Path]:
    """All but folders. No link is followed."""
    for parent, folders, files in () if folder.is_symlink() else os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (Path(parent, name) for name in sorted([*files, *links]))


def _without(text: str, lines: Collection[str]) -> str:
    """A short line goes only where it is a whole line, since its words may be part of any other."""
    from memorybank.markdown.lines import BULLET, split_lines
    from memorybank.words.terms import without_markup

    words = set(map(without_markup, lines))
    text = "".join(line for line in split_lines(text) if without_markup(line) not in words)
    for line in lines:
        statement = line[bullet.end() :] if (bullet := BULLET.match(line)) else line
        text = text.replace(statement.strip(), "") if len(statement.strip()) >= _SHORT_LINE else text
    return text


def erase_from_draft(workspace: Workspace, lines: Collection[str], hashes: Collection[str]) -> None:
    """Take these lines out of the draft, and the blocks with these hashes out of what it started from."""
    with contextlib.suppress(MbError):
        if start := read_start(workspace):
            blocks = {
                path: [each for each in had if each[:8] not in hashes] for path, had in start.blocks.items()
            }
            save_start(workspace, start._replace(blocks=blocks))
    for place in _places(workspace):
        for path in files_below(place.folder):
            with contextlib.suppress(MbError):  # it is no text
                file = read_text(path)
                if (kept := _without(file.text, lines)) != file.text and not path.is_symlink():
                    path.write_bytes(file.changed_to(kept).after or b"")


def open_draft(workspace: Workspace) -> Iterator[Finding]:
    if has_draft(workspace):
        message = "A draft of `mb distill` is waiting. The bank does not have it yet."
        yield Finding("open-draft", None, None, message, "mb distill to go on, or mb distill --discard")
