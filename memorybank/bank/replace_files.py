"""Replace a set of files, all or none, even beside an editor that ignores the lock."""

import contextlib
import errno
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from memorybank.bank.cache import content_key
from memorybank.bank.files import Change, read_bytes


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
