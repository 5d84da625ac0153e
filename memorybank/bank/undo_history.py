"""The last writes to the bank in this checkout, which `mb undo` takes back.

Each is a file in `.mb/local/undo/`: a line of JSON, and then the bytes of each file before and after.
"""

import contextlib
import datetime
import io
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.files import MB, Change
from memorybank.bank.journal import may_write
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.markdown.lines import short_hash

FOLDER = "undo"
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


def current_branch(root: Path) -> str:
    """The branch's name, or nothing. It is read and not asked of git, which would slow every write."""
    for folder in (root, *root.parents):
        git = folder / ".git"
        with contextlib.suppress(OSError, ValueError):
            if git.is_file():  # in a worktree or a submodule: `gitdir: PATH`
                git = folder / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
            if (git / "HEAD").is_file():
                head = (git / "HEAD").read_text(encoding="utf-8").strip()
                return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else ""
    return ""


def _records(workspace: Workspace) -> list[Path]:
    """This bank's, the oldest first. Two banks can share a root."""
    own = (name for name in workspace.listing(f"local/{FOLDER}") if name.endswith(_suffix(workspace)))
    return [workspace.root / ".mb/local" / FOLDER / name for name in own if name[:9].isdecimal()]


def _suffix(workspace: Workspace) -> str:
    return f"-{short_hash(workspace.bank_name, 8)}"


def _drop_oldest(records: Sequence[Path], room: int) -> None:
    for newer, path in enumerate(reversed(records), 1):
        room -= path.lstat().st_size
        if newer >= _MOST_WRITES or room < 0:
            path.unlink()


def _pending(workspace: Workspace) -> Path:
    """Where the record of a write waits until that is complete."""
    return workspace.root / ".mb/local" / FOLDER / f"pending{_suffix(workspace)}"


def prepare_record(workspace: Workspace, deed: Deed | None, changes: Sequence[Change]) -> None:
    """Before the journal is begun, so that a write which is completed after a crash can be undone too."""
    workspace.local(FOLDER)
    _pending(workspace).unlink(missing_ok=True)
    if not deed:
        return
    files, contents = [], []
    for path, *sides in ((change.path, change.before, change.after) for change in changes):
        if may_write(workspace, path):
            sizes = [None if side is None else len(side) for side in sides]
            files.append([os.path.relpath(path, workspace.root), *sizes])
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


def keep_record(workspace: Workspace) -> None:
    """Add the write that is now complete to the history, if it has a record."""
    pending, earlier = _pending(workspace), _records(workspace)
    number = int(earlier[-1].name[:9]) + 1 if earlier else 1
    with contextlib.suppress(FileNotFoundError):
        _drop_oldest(earlier, _MOST_BYTES - pending.lstat().st_size)
        pending.rename(workspace.local(FOLDER) / f"{number:09}{_suffix(workspace)}")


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
        if not is_whole or not may_write(workspace, workspace.root / name):
            raise ValueError(name)
        changes.append(Change(workspace.inside(name), before, after))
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
