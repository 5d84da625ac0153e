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


def may_write(workspace: Workspace, path: Path) -> bool:
    """A journal can come with a clone, so it reaches only the bank's Markdown and mb's own state."""
    with contextlib.suppress(MbError):
        path, state = workspace.inside(path), workspace.root / ".mb"
        if path.is_relative_to(state):
            return not path.is_relative_to(state / "local")
        return path.is_relative_to(workspace.bank) and path.suffix.lower() == ".md"
    return False


def _as_text(data: bytes | None) -> str | None:
    """JSON holds no bytes. Latin-1 maps them to characters one to one."""
    return None if data is None else data.decode("latin-1")


def _as_bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")


def begin(workspace: Workspace, changes: Sequence[Change]) -> None:
    """Record each file's path, and its bytes before and after."""
    rows = []
    for change in changes:
        if may_write(workspace, change.path):
            rows.append(
                [relative(change.path, workspace.root), _as_text(change.before), _as_text(change.after)]
            )
    write_durably(workspace.journal, json.dumps(rows).encode())


def end(workspace: Workspace) -> None:
    with contextlib.suppress(OSError):  # one that stays is harmless: all that it lists is done
        workspace.journal.unlink()


def _rebased(before: bytes, after: bytes, now: bytes) -> bytes | None:
    """The same edit on a file that was edited again since, if its place can still be found."""
    head = shared_start(before, after)
    tail = shared_start(before[head:][::-1], after[head:][::-1])
    inserted = after[head : len(after) - tail]
    if inserted and inserted in now:
        return now
    # The edit is found again by what it replaces and a little of the text above that.
    start = max(0, head - _CONTEXT_BYTES)
    old, new = before[start : len(before) - tail], after[start : len(after) - tail]
    if old and now.count(old) == 1:
        return now.replace(old, new)
    only_inserts = head + tail == len(before)
    return now + b"\n" + inserted if only_inserts else None


def _remaining(workspace: Workspace) -> list[Change]:
    """The changes in the journal that are yet to be made."""
    changes = []
    for name, text_before, text_after in json.loads(workspace.journal.read_bytes()):
        before, after = _as_bytes(text_before), _as_bytes(text_after)
        if not may_write(workspace, workspace.root / name):
            return []
        path = workspace.inside(name)
        now = read_bytes(path)
        staged_path(path).unlink(missing_ok=True)
        if now not in (before, after):  # someone has edited it since the crash
            rebased = _rebased(before or b"", after, now) if now and after else None
            after = rebased or now
        if now != after:
            changes.append(Change(path, now, after))
    return changes


def complete(workspace: Workspace) -> bool:
    """Make the changes that an interrupted write has left, if there is one. The caller holds the lock."""
    journal = workspace.journal
    if not journal.is_file() or journal.is_symlink():
        return False
    try:
        changes = _remaining(workspace)
    except (AttributeError, RecursionError, TypeError, ValueError):
        end(workspace)  # a journal that was cut short: no file had been touched yet
        return False
    replace_files(changes, workspace.local("previous"))
    return True
