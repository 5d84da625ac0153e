"""`.mb/forgotten/`: a file for each id that `mb forget` has deleted.

Banks with one root share the folder, so a tombstone has a line `for BANK` for each bank that it holds for.
One that an earlier release laid has no such line. It holds for all banks but those that it lists.

An id depends on the headings above its block, which another branch may rename. So a tombstone also has a
line `words HASH`, by which the block is found in that branch's archives.
"""

import contextlib
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.files import Change, read_bytes, read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.markdown.lines import short_hash
from memorybank.markdown.outline import Entry

_FOLDER = "forgotten"
_FOR, _WORDS = "for ", "words "
_COPIES = ("cache", "index", "previous", "undo", "drafts", "overwritten")
"""The folders in `.mb/local/` in which mb keeps copies of the bank's text."""


class Tombstones(NamedTuple):
    """Those of one bank."""

    ids: frozenset[str]
    earlier: frozenset[str]
    """Those among them that an earlier release laid, which may be former ids."""
    id_by_words: Mapping[str, str]
    """By the `words_in_file` of its block."""

    def hides_commit_note(self, entry: Entry) -> bool:
        """A former id does not say which spec was meant. So it hides a commit's note, and deletes nothing."""
        return entry.id in self.ids or entry.former_id in self.earlier


def _lines_of(workspace: Workspace, id: str) -> set[str]:
    """A tombstone that cannot be read holds for every bank."""
    try:
        return set(read_text(workspace.state(f"{_FOLDER}/{id}")).text.splitlines())
    except MbError:
        return set()


def _is_for(workspace: Workspace, line: str) -> bool:
    return line.startswith(_FOR) and workspace.was_called(line.removeprefix(_FOR))


def _is_earlier(lines: Collection[str]) -> bool:
    return not any(line.startswith(_FOR) for line in lines)


def read_tombstones(workspace: Workspace) -> Tombstones:
    ids, earlier = set(), set()
    id_by_words: dict[str, str] = {}
    for id in workspace.listing(_FOLDER):
        lines = _lines_of(workspace, id)
        if _is_earlier(lines) and workspace.bank_name not in lines:
            earlier.add(id)
        elif any(_is_for(workspace, line) for line in lines):
            ids.add(id)
            id_by_words |= {line.removeprefix(_WORDS): id for line in lines if line.startswith(_WORDS)}
    return Tombstones(frozenset(ids | earlier), frozenset(earlier), id_by_words)


def _rewritten(workspace: Workspace, id: str, lines: Collection[str] | None) -> Change:
    path = workspace.state(f"{_FOLDER}/{id}")
    text = None if lines is None else "".join(f"{line}\n" for line in sorted(lines)).encode()
    return Change(path, read_bytes(path), text)


def lay_tombstone(workspace: Workspace, id: str, words: str | None) -> Change:
    lines = _lines_of(workspace, id)
    if workspace.state(f"{_FOLDER}/{id}").exists() and _is_earlier(lines):
        return _rewritten(workspace, id, lines - {workspace.bank_name})
    if words:
        lines.add(_WORDS + words)
    return _rewritten(workspace, id, lines | {_FOR + workspace.bank_name})


def lift_tombstone(workspace: Workspace, id: str, other_banks: Collection[str]) -> Change:
    """To write again what was forgotten is to remember it. The tombstone stays while it holds for another."""
    lines = _lines_of(workspace, id)
    if _is_earlier(lines):
        return _rewritten(
            workspace, id, None if lines.issuperset(other_banks) else lines | {workspace.bank_name}
        )
    left = {line for line in lines if not _is_for(workspace, line)}
    return _rewritten(workspace, id, None if _is_earlier(left) else left)


def _seen_file(workspace: Workspace) -> Path:
    return workspace.state(f"local/forgotten-{short_hash(workspace.bank_name, 8)}")


def has_new_tombstones(workspace: Workspace) -> bool:
    """Whether this checkout may have copies of forgotten text, as after a pull."""
    if not workspace.listing(_FOLDER):
        return False
    with contextlib.suppress(MbError):
        return not read_tombstones(workspace).ids.issubset(read_text(_seen_file(workspace)).text.splitlines())
    return True


def delete_copies(workspace: Workspace) -> None:
    """The caller holds the lock."""
    from memorybank.bank.draft import remove_sources

    for name in _COPIES:
        folder = workspace.local("") / name
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        elif folder.exists():
            shutil.rmtree(folder)
    remove_sources(workspace)
    seen = "".join(f"{id}\n" for id in read_tombstones(workspace).ids)
    _seen_file(workspace).write_text(seen, encoding="utf-8", errors="replace")
