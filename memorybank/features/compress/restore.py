"""`mb restore`: put the originals back in place of the digests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.archive.expansion import expand
from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError


class Restored(NamedTuple):
    path: str
    restored: int
    """How many entries came back."""


@dataclass(frozen=True)
class RestoreReport:
    files: list[Restored]
    diff: str | None = None


def restore(workspace: Workspace, files: Sequence[str] = (), *, dry_run: bool = False) -> RestoreReport:
    def plan() -> tuple[list[Change], list[Restored]]:
        bank = Bank(workspace, dry_run=dry_run)
        archives = Archives(bank)
        changes, restored = [], []
        for file in dict.fromkeys(map(bank.resolve, files)) or bank.files.values():
            if (outline := bank.outline(file)).digests:
                try:
                    expansion = expand(file.text, outline, archives.load)
                except MbError as error:
                    raise MbError(f"{file.path} cannot be restored. {error.message}", error.hint) from None
                changes.append(file.content.changed_to(expansion.text))
                restored.append(
                    Restored(file.path, sum(bool(p.original.piece.form) for p in expansion.placed))
                )
        return changes, restored

    return RestoreReport(*write(workspace, plan, dry_run=dry_run))
