"""The first step of every operation."""

import os
from pathlib import Path

from memorybank.bank.workspace import Workspace, find_workspace


def open_workspace(
    bank: str | os.PathLike[str] | None = None,
    *,
    cwd: Path | None = None,
    create: bool = False,
    required: bool = True,
    dry_run: bool = False,
) -> Workspace:
    """Find the bank, and complete any write that a crash cut short."""
    workspace = find_workspace(bank, cwd or Path.cwd(), create=create, required=required)
    if not dry_run and workspace.journal.is_file():
        from memorybank.bank.writer import recover

        recover(workspace)
    return workspace
