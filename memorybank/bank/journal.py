"""Replace a set of files, all or none, even if the run is killed or an editor ignores the lock."""

import contextlib
import errno
import json
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from memorybank.bank.cache import content_key
from memorybank.bank.files import Change, read_bytes, relative
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.markdown.lines import shared_start

# Replace a set of files, all or none, even beside an editor that ignores the lock.


class Stale(Exception):
    """A file changed after it was read, so the write must be planned again."""


class InUse(Stale):
    """Windows lets no file be replaced while another program has it open. Most let go within moments."""


def write_durably(path: Path, data: bytes) -> None:
    """Write a new file through to the disk. Whatever had its name is removed, never followed."""
    path.unlink(missing_ok=True)
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # Windows cannot open a folder, and needs no such step
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def staged_path(path: Path) -> Path:
    return path.with_name(f".{content_key(path.name)[:12]}.mb-tmp")


def _stage(change: Change, made: list[Path]) -> None:
    """Put the new bytes beside the file, with its mode. A full disk shows here, before anything changes."""
    old = change.path.stat() if change.before is not None and change.path.exists() else None
    if old and not (old.st_mode & 0o222 and os.access(change.path, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only", str(change.path))
    if change.after is None:
        return
    for folder in reversed([folder for folder in change.path.parents if not folder.exists()]):
        folder.mkdir(exist_ok=True)
        made.append(folder)
    write_durably(staged := staged_path(change.path), change.after)
    if old or change.executable:
        staged.chmod((stat.S_IMODE(old.st_mode) if old else 0o644) | (0o111 if change.executable else 0))
    if old and hasattr(os, "chown"):
        with contextlib.suppress(OSError):
            os.chown(staged, old.st_uid, old.st_gid)


def _keep_previous(change: Change, folder: Path) -> Path | None:
    """A second name for the old file, so that what is written to it at the last moment is not lost."""
    if change.before is None:
        return None
    previous = folder / f"{content_key(str(change.path))[:8]}-{change.path.name[-100:]}"
    previous.unlink(missing_ok=True)
    try:
        os.link(change.path, previous)
    except OSError:
        write_durably(previous, change.before)
    return previous


def _swap(change: Change) -> None:
    if read_bytes(change.path) != change.before:
        raise Stale
    if change.after is None:
        change.path.unlink(missing_ok=True)
    else:
        os.replace(staged_path(change.path), change.path)


def _rescue(change: Change, previous: Path | None) -> None:
    """Carry over what an editor appended to the old file between the last look and the rename."""
    late = previous and read_bytes(previous)
    if late and change.before is not None and late != change.before and late.startswith(change.before):
        with change.path.open("ab") as file:
            file.write(late[len(change.before) :])


def _undo(change: Change, previous: Path | None) -> None:
    if read_bytes(change.path) != change.after:
        return  # someone has built on it since
    if previous is None:
        change.path.unlink()
        return
    try:
        os.replace(previous, change.path)
    except OSError:
        change.path.write_bytes(change.before or b"")


def replace_files(changes: Sequence[Change], previous_folder: Path) -> None:
    """Apply the changes in order. On any failure those already made are undone."""
    made: list[Path] = []
    done: list[tuple[Change, Path | None]] = []
    path = previous_folder
    try:
        for change in changes:
            path = change.path
            _stage(change, made)
        for change in changes:
            path = change.path
            try:
                previous = _keep_previous(change, previous_folder)
                _swap(change)
            except PermissionError:  # staging has shown that the file and its folder may be written
                raise InUse(path) from None
            done.append((change, previous))
            _sync_folder(path.parent)
    except (OSError, Stale) as error:
        for change, previous in reversed(done):
            _undo(change, previous)
        for change in changes:
            with contextlib.suppress(OSError):
                staged_path(change.path).unlink()
        for folder in reversed(made):
            with contextlib.suppress(OSError):
                folder.rmdir()
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    for change, previous in done:
        with contextlib.suppress(OSError):
            _rescue(change, previous)


# The record of a write in progress, from which the next command completes one that was cut short.

_CONTEXT_BYTES = 200


def may_write(workspace: Workspace, path: Path) -> bool:
    """A journal can come with a clone, so it reaches only the bank's Markdown and mb's own state."""
    with contextlib.suppress(MbError):
        path = workspace.inside(path)
        for state in (workspace.home / ".mb", workspace.root / ".mb"):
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
                [relative(change.path, workspace.home), _as_text(change.before), _as_text(change.after)]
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
        if not may_write(workspace, workspace.home / name):
            return []
        path = workspace.inside(workspace.home / name)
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
