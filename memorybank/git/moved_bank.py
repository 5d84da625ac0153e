"""Work out where the bank was before its folder was moved or renamed."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from memorybank.bank.roles import role_named
from memorybank.bank.workspace import LOCATIONS, Workspace


class EarlierPlace(NamedTuple):
    """Paths from the repository's top."""

    bank: str
    root: str


def _folder_before(path: PurePosixPath, ending: str) -> str | None:
    """`a/b/c.md`, if it ends in `b/c.md`, gives `a`."""
    parts = PurePosixPath(ending).parts
    return (
        PurePosixPath(*path.parts[: -len(parts)]).as_posix() if path.parts[-len(parts) :] == parts else None
    )


def earlier_place(deleted: Sequence[str], workspace: Workspace, root: str) -> EarlierPlace | None:
    """The folder that most of the bank has come from. `deleted` are the Markdown files that are gone.

    A `README.md` that went from `docs/` as another came to the bank is no move. So a file counts only if
    its name gives it a role, or the folder is a usual place for a bank, or other files came along with it.
    """
    moved: Counter[str] = Counter()
    convincing = set()
    for path in map(PurePosixPath, deleted):
        for folder in path.parents[:-1]:
            name = folder.as_posix()
            is_usual_place = any(folder == PurePosixPath(root, location) for location in LOCATIONS)
            if is_usual_place or (workspace.bank / path.relative_to(folder)).is_file():
                moved[name] += 1
                if is_usual_place or role_named(path.name) or moved[name] > 1:
                    convincing.add(name)
    if not convincing:
        return None
    bank = max(sorted(convincing), key=moved.__getitem__)
    # If the whole project has moved within the repository, `.mb/` has moved with it.
    for ending in (workspace.bank_name, *sorted(LOCATIONS, key=len, reverse=True)):
        if earlier_root := _folder_before(PurePosixPath(bank), ending):
            return EarlierPlace(bank, earlier_root)
    return EarlierPlace(bank, root)
