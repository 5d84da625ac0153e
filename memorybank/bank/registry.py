"""The user's own list of banks, for `--all-projects`. Only `mb init --register` adds to it."""

from collections.abc import Iterator
from pathlib import Path

import platformdirs

from memorybank.bank.files import Change, read_text
from memorybank.bank.workspace import Workspace, find_workspace
from memorybank.errors import MbError
from memorybank.markdown.lines import short_hash


def _folder() -> Path:
    return platformdirs.user_data_path("memorybank", appauthor=False) / "banks"


def registration(workspace: Workspace) -> Change:
    """One file a bank, holding its path, so that two projects never write the same file."""
    return read_text(_folder() / short_hash(str(workspace.bank), 16)).changed_to(f"{workspace.bank}\n")


def other_workspaces(current: Workspace) -> Iterator[Workspace | MbError]:
    """Each listed bank but this one, or the reason why it cannot be opened."""
    for path in sorted(_folder().glob("[0-9a-f]*")):
        try:
            bank = Path(read_text(path).text.rstrip("\r\n"))
            if bank.is_absolute() and bank != current.bank:
                yield find_workspace(bank, bank)
        except MbError as error:
            yield MbError(error.message, f"Delete {path} to take it off the list.")
