"""The one writer. An operation plans a list of changes; this locks, applies them, or shows their diff."""

import contextlib
import datetime
import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from memorybank.bank import journal
from memorybank.bank.checkout import current_branch
from memorybank.bank.files import MB, Change, decode
from memorybank.bank.journal import InUse, Stale, may_write, replace_files
from memorybank.bank.workspace import Workspace
from memorybank.errors import CONFLICT, MbError, from_os_error
from memorybank.markdown.lines import short_hash, split_lines, with_line_end
from memorybank.words.secrets import redact

# The lock that mb's writers take. The operating system frees it when its holder dies.

_WAIT_SECONDS = 60.0

# Direct calls, because importing a locking library costs more than the rest of `mb status`.
if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def _wait_seconds() -> float:
    try:
        return float(os.environ.get("MB_LOCK_TIMEOUT") or _WAIT_SECONDS)
    except ValueError:
        raise MbError(
            "MB_LOCK_TIMEOUT is not a number.", "Set it to a number of seconds, or unset it."
        ) from None


@contextlib.contextmanager
def locked(workspace: Workspace) -> Iterator[None]:
    deadline = time.monotonic() + _wait_seconds()
    while True:
        workspace.local("")
        path = workspace.state("local/lock")
        with path.open("ab") as file:
            # If `.mb/local/` was deleted meanwhile, this is a lock on a file that nobody else sees.
            if (
                _try_lock(file.fileno())
                and path.exists()
                and os.path.samestat(os.fstat(file.fileno()), path.stat())
            ):
                yield
                return
        if time.monotonic() >= deadline:
            raise MbError(
                "Another mb is writing to this bank, so nothing was written.", "Try again.", CONFLICT
            )
        time.sleep(0.02)


# The last writes to the bank in this checkout, which `mb undo` takes back.
#
# Each is a file in `.mb/local/undo/`: a line of JSON, and then the bytes of each file before and after.

_FOLDER = "undo"
_MOST_WRITES = 50
_MOST_BYTES = 100 * MB


class Deed(NamedTuple):
    """What a write is called when it is taken back."""

    what: str
    """Such as `update "Token refresh"`."""
    by: str | None = None


class PastWrite(NamedTuple):
    what: str
    by: str
    at: str
    branch: str
    changes: list[Change]
    record: Change
    """The change that takes it off the history."""


def _records(workspace: Workspace) -> list[Path]:
    """This bank's, the oldest first. Two banks can share a root."""
    own = (name for name in workspace.listing(f"local/{_FOLDER}") if name.endswith(_suffix(workspace)))
    return [workspace.home / ".mb/local" / _FOLDER / name for name in own if name[:9].isdecimal()]


def _suffix(workspace: Workspace) -> str:
    """Worktrees that share a bank each undo their own writes."""
    return f"-{short_hash(workspace.bank_name + (str(workspace.root) if workspace.main else ''), 8)}"


def _drop_oldest(records: Sequence[Path], room: int) -> None:
    for newer, path in enumerate(reversed(records), 1):
        room -= path.lstat().st_size
        if newer >= _MOST_WRITES or room < 0:
            path.unlink()


def _pending(workspace: Workspace) -> Path:
    """Where the record of a write waits until that is complete."""
    return workspace.home / ".mb/local" / _FOLDER / f"pending{_suffix(workspace)}"


def _prepare_record(workspace: Workspace, deed: Deed | None, changes: Sequence[Change]) -> None:
    """Before the journal is begun, so that a write which is completed after a crash can be undone too."""
    workspace.local(_FOLDER)
    _pending(workspace).unlink(missing_ok=True)
    if not deed:
        return
    files, contents = [], []
    for path, *sides in ((change.path, change.before, change.after) for change in changes):
        if may_write(workspace, path):
            sizes = [None if side is None else len(side) for side in sides]
            files.append([os.path.relpath(path, workspace.home), *sizes])
            contents += [side or b"" for side in sides]
    header = {
        "what": deed.what,
        "by": deed.by or os.environ.get("USER") or os.environ.get("USERNAME") or "",
        "at": datetime.datetime.now().isoformat(" ", "minutes"),
        "branch": current_branch(workspace.root),
        "files": files,
    }
    with _pending(workspace).open("xb") as file:
        file.write(b"".join([json.dumps(header).encode(), b"\n", *contents]))


def _keep_record(workspace: Workspace) -> None:
    """Add the write that is now complete to the history, if it has a record."""
    pending, earlier = _pending(workspace), _records(workspace)
    number = int(earlier[-1].name[:9]) + 1 if earlier else 1
    with contextlib.suppress(FileNotFoundError):
        _drop_oldest(earlier, _MOST_BYTES - pending.lstat().st_size)
        pending.rename(workspace.local(_FOLDER) / f"{number:09}{_suffix(workspace)}")


def _read(workspace: Workspace, record: Path) -> PastWrite:
    """Raises one of Python's own errors if the record is not as it was written."""
    if record.is_symlink() or not record.is_file():
        raise ValueError(record)
    data = record.read_bytes()
    stream = io.BytesIO(data)
    header = json.loads(stream.readline())
    changes = []
    for name, *sizes in header["files"]:
        before, after = (None if size is None else stream.read(size) for size in sizes)
        is_whole = [None if side is None else len(side) for side in (before, after)] == sizes
        if not is_whole or not may_write(workspace, workspace.home / name):
            raise ValueError(name)
        changes.append(Change(workspace.inside(workspace.home / name), before, after))
    what, by, at, branch = (str(header[name]) for name in ("what", "by", "at", "branch"))
    return PastWrite(what, by, at, branch, changes, Change(record, data, None))


def last_write(workspace: Workspace) -> PastWrite | None:
    records = _records(workspace)
    if not records:
        return None
    try:
        return _read(workspace, records[-1])
    except (LookupError, OverflowError, RecursionError, TypeError, ValueError):
        raise MbError(
            "The record of the last write is damaged, so it cannot be undone.",
            f"Delete {workspace.name_of(records[-1])} to go on to the write before it.",
        ) from None


# The one writer. An operation plans a list of changes; this locks, applies them, or shows their diff.

Result = TypeVar("Result")

_ATTEMPTS = 30


def _diff_of(workspace: Workspace, changes: Sequence[Change]) -> str:
    """The changes as a unified diff, with no credential."""
    import difflib

    diff = []
    for change in changes:
        name = workspace.name_of(change.path)
        old = split_lines(redact(with_line_end(decode(change.before or b"", name))))
        new = split_lines(redact(with_line_end(decode(change.after or b"", name))))
        old_name = "/dev/null" if change.before is None else f"a/{name}"
        new_name = "/dev/null" if change.after is None else f"b/{name}"
        for line in difflib.unified_diff(old, new, old_name, new_name):
            diff.append(line.removesuffix("\n") + "\n")
    return "".join(diff)


def _apply(workspace: Workspace, changes: Sequence[Change], deed: Deed | None) -> None:
    try:
        _prepare_record(workspace, deed, changes)
        journal.begin(workspace, changes)
        replace_files(changes, workspace.local("previous"))
    except (OSError, Stale):
        journal.end(workspace)
        raise
    _finish(workspace)


def _finish(workspace: Workspace) -> None:
    """If the history cannot be written now, the journal stays and the next command tries again."""
    with contextlib.suppress(OSError):
        _keep_record(workspace)
        journal.end(workspace)


def write(
    workspace: Workspace,
    plan: Callable[[], tuple[Sequence[Change], Result]],
    *,
    dry_run: bool = False,
    deed: Deed | None = None,
) -> tuple[Result, str | None]:
    """Run `plan` under the lock and apply its changes in order, all or none.

    `plan` must read the files itself: it runs again if someone else edits one meanwhile. Returns its
    result, and the diff if this is a dry run, which touches nothing. A `deed` can be undone.
    """

    def planned() -> tuple[list[Change], Result]:
        changes, result = plan()
        real = [change._replace(path=change.path.resolve()) for change in changes]
        return [change for change in real if change.before != change.after], result

    try:
        if dry_run:
            changes, result = planned()
            return result, _diff_of(workspace, changes)
        with locked(workspace):
            for attempt in range(_ATTEMPTS):
                try:
                    if journal.complete(workspace):
                        _finish(workspace)
                    changes, result = planned()
                    if changes:
                        _apply(workspace, changes, deed)
                    return result, None
                except Stale as stale:
                    obstacle = f"has {stale} open" if isinstance(stale, InUse) else "keeps changing the files"
                    time.sleep(0.005 * attempt)
    except OSError as error:
        failure = from_os_error(error)
        raise MbError(f"{failure.message} Nothing was written.", failure.hint) from error
    raise MbError(f"Another program {obstacle}, so nothing was written.", "Try again.", CONFLICT)


def recover(workspace: Workspace) -> None:
    """Complete a write that a crash cut short. Where nothing can be written, the bank can still be read."""
    with contextlib.suppress(MbError):
        write(workspace, lambda: ([], None))
