"""The record of a write in progress, from which the next command completes one that was cut short."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from memorybank.bank.files import Change, read_bytes, relative
from memorybank.bank.replace_files import replace_files, staged_path, write_durably
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.markdown.lines import shared_start

_CONTEXT_BYTES = 200


def _may_write(workspace: Workspace, path: Path) -> bool:
    """A journal can come with a clone, so it reaches only the bank's Markdown and mb's own state."""
    with contextlib.suppress(MbError):
        path, state = workspace.inside(path), workspace.root / ".mb"
        if path.is_relative_to(state):
            return not path.is_relative_to(state / "local")
        return path.is_relative_to(workspace.bank) and path.suffix.lower() == ".md"
    return False


def begin(workspace: Workspace, changes: Sequence[Change]) -> None:
    # Latin-1 maps bytes to characters one to one.
    rows = [
        [
            relative(path, workspace.root),
            *(None if data is None else data.decode("latin-1") for data in sides),
        ]
        for path, *sides in ((change.path, change.before, change.after) for change in changes)
        if _may_write(workspace, path)
    ]
    write_durably(workspace.journal, json.dumps(rows).encode())


def end(workspace: Workspace) -> None:
    with contextlib.suppress(OSError):  # one that stays is harmless: all that it lists is done
        workspace.journal.unlink()


def _rebased(before: bytes, after: bytes, now: bytes) -> bytes | None:
    """The same edit on a file that was edited again since, if its place can still be found."""
    same = shared_start(before, after)
    tail = shared_start(before[same:][::-1], after[same:][::-1])
    start = max(0, same - _CONTEXT_BYTES)
    old, new = before[start : len(before) - tail], after[start : len(after) - tail]
    inserted = after[same : len(after) - tail]
    if inserted and inserted in now:
        return now
    if old and now.count(old) == 1:
        return now.replace(old, new)
    return now + b"\n" + inserted if same + tail == len(before) else None


def _remaining(workspace: Workspace) -> list[Change]:
    changes = []
    for name, *sides in json.loads(workspace.journal.read_bytes()):
        before, after = (None if side is None else side.encode("latin-1") for side in sides)
        if not _may_write(workspace, workspace.root / name):
            return []
        now = read_bytes(path := workspace.inside(name))
        staged_path(path).unlink(missing_ok=True)
        if now not in (before, after):
            after = (now and after and _rebased(before or b"", after, now)) or now
        if now != after:
            changes.append(Change(path, now, after))
    return changes


def complete(workspace: Workspace) -> None:
    """Finish an interrupted write, if there is one. The caller holds the lock."""
    journal = workspace.journal
    if journal.is_file() and not journal.is_symlink():
        try:
            changes = _remaining(workspace)
        except (AttributeError, RecursionError, TypeError, ValueError):
            changes = []  # a journal that was cut short: no file had been touched yet
        replace_files(changes, workspace.local("previous"))
        end(workspace)
