"""The first step of every operation."""

import contextlib
import os
from pathlib import Path

from memorybank.bank.tombstones import delete_copies, has_new_tombstones
from memorybank.bank.workspace import Workspace, find_workspace
from memorybank.errors import MbError


def open_workspace(
    bank: str | os.PathLike[str] | None = None,
    *,
    cwd: Path | None = None,
    create: bool = False,
    required: bool = True,
    dry_run: bool = False,
) -> Workspace:
    """Find the bank, complete any write that a crash cut short, and drop copies of what was forgotten."""
    workspace = find_workspace(bank, cwd or Path.cwd(), create=create, required=required)
    if not dry_run and workspace.journal.is_file():
        from memorybank.bank.writer import recover

        recover(workspace)
    if not dry_run and has_new_tombstones(workspace):
        from memorybank.bank.lock import locked

        with contextlib.suppress(MbError, OSError), locked(workspace):  # a read-only checkout has no copies
            delete_copies(workspace)
    return workspace
