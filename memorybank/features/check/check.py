"""`mb check`: the gate for CI and for commits."""

import datetime
import enum
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.guard.guard import LOST, described, lost_since, staged_draft
from memorybank.features.guard.held import Held, outermost
from memorybank.features.problems.store import problem_warnings
from memorybank.git.revisions import Repository, Snapshot, base_snapshot, need_repository
from memorybank.memory import health
from memorybank.memory.memory import Memory

if TYPE_CHECKING:
    from memorybank.features.check.repair import Repaired


class Gate(enum.StrEnum):
    """One of the three checks, by its name for `--only`."""

    BUDGET = "budget"
    DAMAGE = "damage"
    LOSS = "loss"


class Lost(NamedTuple):
    id: str
    file: str
    line: int
    """Where it was in the commit."""
    date: str
    """Empty for undated text."""
    title: str


@dataclass(frozen=True)
class CheckReport:
    ok: bool
    failures: list[Finding]
    lost: list[Lost]
    repaired: list["Repaired"] = field(default_factory=list)
    diff: str | None = None
    accepted: list[Lost] = field(default_factory=list)


def _unstaged_archives(memory: Memory, repository: Repository, snapshot: Snapshot) -> Iterator[Finding]:
    """Staged digests that lack their archives, which may hold entries that no commit has yet."""
    if not memory.faults:
        return
    with repository.bank_of(snapshot) as before:
        missing_already = {fault.digest.archive for fault in Memory(before).faults}
    message = "This digest is staged, but an archive that it needs is not, or is damaged."
    fix = f"git add {repository.name(repository.workspace.root / '.mb')}"
    for fault in memory.faults:
        if fault.digest.archive not in missing_already:
            yield Finding("missing-archive", fault.file, fault.digest.start + 1, message, fix)


def _damage(memory: Memory, today: datetime.date) -> list[Finding]:
    bank = memory.bank
    found = [*health.in_files(memory, today), *health.in_memory(memory), *problem_warnings(bank)]
    return [finding for finding in found if finding.code in health.DAMAGE]


def _loss_fix(base: str | None, staged: bool) -> str:
    flag = f" --base {base}" if base else ""
    fix = f"mb check{flag} --accept archives it, if that was meant; mb check{flag} --repair puts it back"
    return f"{fix}; then stage the bank and .mb" if staged else fix


def _refuse_clashes(only: str | None, base: str | None, *, staged: bool, repair: bool, accept: bool) -> None:
    for flag, is_given in (("--base", base is not None), ("--accept", accept)):
        if is_given and only not in (None, Gate.LOSS):
            raise MbError(f"{flag} has no bearing on --only {only}.", "Leave one of them out.")
    if repair and accept:
        raise MbError("--repair puts lost text back, and --accept archives it.", "Pass one of them.")
    if staged and (repair or accept):
        flag = "--repair" if repair else "--accept"
        raise MbError(f"{flag} mends the files, not what is staged.", "Leave out --staged, then stage them.")
    if repair and only == Gate.BUDGET:
        raise MbError("--repair does not mend a budget.", "Run `mb compress --fit`.")


def _rows(blocks: Sequence[Held]) -> list[Lost]:
    return [Lost(block.id, block.file, block.line, block.date, block.title) for block in blocks]


def _run_gates(
    bank: Bank,
    gates: Collection[Gate],
    today: datetime.date,
    repository: Repository | None,
    snapshot: Snapshot,
    *,
    staged: bool,
) -> tuple[list[Finding], list[Held]]:
    """The failures of budget and damage, and what is lost."""
    failures: list[Finding] = []
    if Gate.BUDGET in gates:
        failures += health.over_budget(bank, bank.tokens(bank.live_files))
    if Gate.DAMAGE not in gates and Gate.LOSS not in gates:
        return failures, []
    memory = Memory(bank)
    if Gate.DAMAGE in gates:
        failures += _damage(memory, today)
    if Gate.LOSS not in gates or not repository:
        return failures, []
    if staged and Gate.DAMAGE not in gates:
        failures += _unstaged_archives(memory, repository, snapshot)
        if failures:
            return failures, []  # what those archives hold would only be listed as lost
    return failures, outermost(lost_since(memory, repository, snapshot))


def check(
    workspace: Workspace,
    today: datetime.date,
    only: str | None = None,
    *,
    base: str | None = None,
    staged: bool = False,
    repair: bool = False,
    accept: bool = False,
    dry_run: bool = False,
) -> CheckReport:
    """Loss is measured from `base`, else from HEAD. The bank may be missing: deleting it loses all."""
    _refuse_clashes(only, base, staged=staged, repair=repair, accept=accept)
    gates = {Gate(only)} if only else set(Gate)
    if gates == {Gate.LOSS} or staged or accept:
        need_repository(workspace)
    needs_git = staged or gates != {Gate.BUDGET}
    repository, snapshot = base_snapshot(workspace, base) if needs_git else (None, {})
    may_have_lost_bank = Gate.LOSS in gates and snapshot
    if not staged and not may_have_lost_bank:
        workspace.require_bank()

    repaired: list[Repaired] = []
    diff = None
    if repair:
        from memorybank.features.check.repair import repair as run_repair

        damage, loss = Gate.DAMAGE in gates, Gate.LOSS in gates
        repaired, diff = run_repair(
            workspace, repository, snapshot, damage=damage, loss=loss, dry_run=dry_run
        )

    accepted: list[Held] = []
    if accept and repository:
        from memorybank.features.check.accept import accept as run_accept

        accepted, diff = run_accept(workspace, repository, snapshot, today, dry_run=dry_run)

    if staged and repository:
        index = repository.staged()
        if draft := list(staged_draft(repository)):
            return CheckReport(False, draft, [])
        if gates == {Gate.LOSS} and index == snapshot:
            return CheckReport(True, [], [])  # as on most commits, so the hook costs little
        with repository.bank_of(index) as bank:
            failures, lost = _run_gates(bank, gates, today, repository, snapshot, staged=True)
    else:
        bank = Bank(workspace, dry_run=dry_run)
        failures, lost = _run_gates(bank, gates, today, repository, snapshot, staged=False)

    fix = _loss_fix(base, staged)
    failures += [Finding(LOST, block.file, None, f"Lost: {described(block)}", fix) for block in lost]
    return CheckReport(not failures, failures, _rows(lost), repaired, diff, _rows(accepted))
