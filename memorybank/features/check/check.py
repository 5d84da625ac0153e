"""`mb check`: the gate for CI and for commits."""

import contextlib
import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.guard.guard import LOST, described, lost_since
from memorybank.features.problems.warnings import problem_warnings
from memorybank.git.revisions import Repository, Snapshot, base_snapshot, need_repository
from memorybank.memory import health
from memorybank.memory.memory import Memory
from memorybank.reports import Finding

if TYPE_CHECKING:
    from memorybank.features.check.repair import Repaired


class Lost(NamedTuple):
    id: str
    file: str
    line: int
    """Where it was in the commit."""
    date: str
    title: str


@dataclass(frozen=True)
class CheckReport:
    ok: bool
    failures: list[Finding]
    lost: list[Lost]
    repaired: list["Repaired"] = field(default_factory=list)
    diff: str | None = None


def _unstaged_archives(memory: Memory, repository: Repository, snapshot: Snapshot) -> Iterator[Finding]:
    """Entries that were written and archived since the last commit are in no commit but through these."""
    if memory.faults:
        with repository.bank_of(snapshot) as before:
            old = {fault.digest.archive for fault in Memory(before).faults}
        for path, digest, _ in memory.faults:
            if digest.archive not in old:
                message = "This digest is staged, but an archive that it needs is not, or is damaged."
                folder = repository.name(repository.workspace.root / ".mb")
                yield Finding("missing-archive", path, digest.start + 1, message, f"git add {folder}")


def _loss_fix(base: str | None, staged: bool) -> str:
    flag = f" --base {base}" if base else ""
    fix = f"mb check{flag} --repair, or mb forget ID{flag} if that was meant"
    return f"{fix}; then stage the bank and .mb" if staged else fix


def _refuse_clashes(only: str | None, base: str | None, staged: bool, repair: bool) -> None:
    if base is not None and only not in (None, "loss"):
        raise MbError(f"--base has no bearing on --only {only}.", "Leave one of them out.")
    if repair and staged:
        raise MbError("--repair mends the files, not what is staged.", "Leave out --staged, then stage them.")
    if repair and only == "budget":
        raise MbError("--repair does not mend a budget.", "Run `mb compress`.")


def check(
    workspace: Workspace,
    today: datetime.date,
    only: str | None = None,
    *,
    base: str | None = None,
    staged: bool = False,
    repair: bool = False,
    dry_run: bool = False,
) -> CheckReport:
    """Loss is measured from `base`, else from HEAD. The bank may be missing: deleting it loses all."""
    _refuse_clashes(only, base, staged, repair)
    if only == "loss" or staged:
        need_repository(workspace)
    repository, snapshot = base_snapshot(workspace, base) if only != "budget" or staged else (None, {})
    if not staged and not (snapshot and only in (None, "loss")):
        workspace.require_bank()
    report = CheckReport(True, [], [])
    if repair:
        from memorybank.features.check import repair as repairing

        repaired, diff = repairing.repair(workspace, repository, snapshot, only, dry_run=dry_run)
        report = replace(report, repaired=repaired, diff=diff)

    with contextlib.ExitStack() as stack:
        if staged and repository:
            index = repository.staged()
            if only == "loss" and index == snapshot:
                return report
            bank = stack.enter_context(repository.bank_of(index))
        else:
            bank = Bank(workspace, dry_run=dry_run)
        failures: list[Finding] = []
        lost = []
        if only in (None, "budget"):
            failures += health.over_budget(bank, bank.tokens(bank.live_files))
        if only != "budget":
            memory = Memory(bank)
            if only != "loss":
                found = [
                    *health.in_files(bank, today),
                    *health.in_memory(memory),
                    *problem_warnings(bank),
                ]
                failures += [finding for finding in found if finding.code in health.DAMAGE]
            if only != "damage" and repository:
                lost = lost_since(memory, repository, snapshot)
                if staged and only and (unstaged := list(_unstaged_archives(memory, repository, snapshot))):
                    failures, lost = unstaged, []  # what they hold would only be listed as lost
    fix = _loss_fix(base, staged)
    failures += [Finding(LOST, entry.file, None, f"Lost: {described(entry)}", fix) for entry in lost]
    rows = [Lost(entry.id, entry.file, entry.line, entry.date, entry.title) for entry in lost]
    return replace(report, ok=not failures, failures=failures, lost=rows)
