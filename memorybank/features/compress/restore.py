"""`mb restore`: put the originals back in place of the digests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memorybank.archive.contents import Damage
from memorybank.archive.expansion import expand
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.memory.health import damaged_originals
from memorybank.memory.memory import Memory
from memorybank.reports import Finding


class Restored(NamedTuple):
    path: str
    restored: int
    """How many entries came back."""


@dataclass(frozen=True)
class RestoreReport:
    files: list[Restored]
    whole: bool
    """False if an archive has lost some of their originals."""
    warnings: list[Finding]
    diff: str | None = None


def restore(workspace: Workspace, files: Sequence[str] = (), *, dry_run: bool = False) -> RestoreReport:
    def plan() -> tuple[list[Change], RestoreReport]:
        bank = Bank(workspace, dry_run=dry_run)
        memory = Memory(bank)
        archives = memory.archives
        changes, restored = [], []
        for file in dict.fromkeys(map(bank.resolve, files)) or bank.files.values():
            if (outline := bank.outline(file)).digests:
                try:
                    expansion = expand(file.text, outline, archives.lineage)
                except MbError as error:
                    raise MbError(f"{file.path} cannot be restored. {error.message}", error.hint) from None
                changes.append(file.content.changed_to(expansion.text))
                restored.append(
                    Restored(file.path, sum(bool(p.original.piece.form) for p in expansion.placed))
                )
        paths = {file.path for file in restored}
        damage = (found for ref, found in memory.damaged.items() if memory.reachable[ref].file in paths)
        return changes, RestoreReport(
            restored, Damage.MISSING not in damage, [w for w in damaged_originals(memory) if w.file in paths]
        )

    report, diff = write(workspace, plan, dry_run=dry_run)
    return replace(report, diff=diff)
