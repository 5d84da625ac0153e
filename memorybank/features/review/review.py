"""`mb review`: list the findings, archive those that need no judgement, and dismiss others."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memorybank.archive.contents import How
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change, read_bytes
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError
from memorybank.features.edit.close import remove, why_closed
from memorybank.features.edit.replacements import Why
from memorybank.features.edit.revision import Revision
from memorybank.features.review import findings
from memorybank.features.review.findings import Code, Doubt, Found
from memorybank.markdown.blocks import Block, Kind
from memorybank.memory.health import unread
from memorybank.memory.leftovers import DISMISSED
from memorybank.memory.lookup import Lookup, Target
from memorybank.memory.memory import Memory


@dataclass(frozen=True)
class ReviewRequest:
    files: Sequence[str] = ()
    limit: int = 20
    fix: bool = False
    dismiss: Sequence[str] = ()


@dataclass(frozen=True)
class ReviewReport:
    findings: list[Doubt]
    total: int
    """How many there are, whatever the limit."""
    fixed: list[Doubt]
    dismissed: list[str]
    warnings: list[Finding]
    diff: str | None = None


def _findings(lookup: Lookup, files: Sequence[str], dismissed: Iterable[str] = ()) -> list[Found]:
    """The most harmful first, and one for each block. The evidence may be in any file."""
    memory, bank = lookup.memory, lookup.memory.bank
    paths = {bank.resolve(name).path for name in files} or bank.files.keys()
    silenced = {*bank.workspace.listing(DISMISSED), *dismissed}
    prose = findings.open_prose(lookup)
    by_block: dict[Block, Found] = {}
    for found in (
        *findings.closed(lookup),
        *findings.repeated(lookup, prose),
        *findings.dead_paths(bank, prose),
        *findings.aged(bank, prose),
        *findings.recurring(memory, prose),
    ):
        target = found.target
        if target.file in paths and not (silenced and silenced.intersection([target.id, target.former_id])):
            by_block.setdefault(target.block, found)
    return sorted(by_block.values(), key=lambda found: list(Code).index(found.doubt.code))


def _can_change(target: Target) -> bool:
    """Not where a digest has lost its archive, or where git's conflict markers stand."""
    flaws = target.unfolded.tree.outline.flaws
    return not target.unfolded.fault and all(flaw.kind != "conflict-markers" for flaw in flaws)


def _archive(revision: Revision, certain: Iterable[Found]) -> list[Doubt]:
    """Take closed entries and duplicates out of their files."""
    going: set[Block] = set()
    archived = []
    for target, doubt, keeper in certain:
        if not _can_change(target):
            continue
        block, why = target.block, why_closed(target, revision.memory, "")
        if doubt.code is Code.DUPLICATE:
            why = Why(How.DUPLICATE, doubt.why, keeper)
            going.add(block)
            while (parent := block.parent) and _is_left_empty(parent, going):
                going.add(block := parent)
        remove(revision, target.unfolded, block, why)
        archived.append(doubt)
    return archived


def _id_to_dismiss(lookup: Lookup, typed: str) -> str:
    id = lookup.full_id(typed)
    targets = lookup.targets(id) or lookup.to_change(id)
    if not targets:
        raise lookup.why_not_found(id)
    return targets[0].id


def _is_left_empty(block: Block, going: set[Block]) -> bool:
    """Whether it is a subheading with nothing else under it. A file's main sections stay."""
    return (
        block.kind is Kind.SECTION
        and block.level > 2
        and not block.entry
        and going.issuperset(block.children)
    )


def archive_one(workspace: Workspace, doubt: Doubt, today: datetime.date) -> None:
    """Archive just this closed entry or copy. Earlier answers may have changed its line and its id."""

    def plan() -> tuple[list[Change], None]:
        revision = Revision(Memory(Bank(workspace)), today)
        found = _findings(revision.lookup, [doubt.file])
        same = [each for each in found if (each.doubt.code, each.doubt.text) == (doubt.code, doubt.text)]
        if not same:
            raise revision.lookup.why_not_found(doubt.id)
        _archive(revision, [min(same, key=lambda each: abs(each.doubt.line - doubt.line))])
        return revision.changes(), None

    write(workspace, plan, deed=Deed(f"review, close {doubt.id}"))


def review(
    workspace: Workspace, request: ReviewRequest, today: datetime.date, *, dry_run: bool = False
) -> ReviewReport:
    """The findings are those that are left once `fix` and `dismiss` have been done."""
    if request.limit < 1:
        raise MbError("The limit must be 1 or more.", "Leave it out to get 20 findings.")

    def plan() -> tuple[list[Change], ReviewReport]:
        revision = Revision(Memory(Bank(workspace, dry_run=dry_run)), today)
        dismissed = list(dict.fromkeys(_id_to_dismiss(revision.lookup, typed) for typed in request.dismiss))
        found = _findings(revision.lookup, request.files, dismissed) if request.fix else []
        fixed = _archive(revision, (each for each in found if each.doubt.fix == findings.FIX))
        marks = [workspace.state(f"{DISMISSED}/{id}") for id in dismissed]
        changes = [*revision.changes(), *(Change(path, read_bytes(path), b"") for path in marks)]
        return changes, ReviewReport([], 0, fixed, dismissed, revision.warnings)

    done, diff = ReviewReport([], 0, [], [], []), None
    if request.fix or request.dismiss:
        deed = Deed("review --fix" if request.fix else "review --dismiss")
        done, diff = write(workspace, plan, dry_run=dry_run, deed=deed)
    memory = Memory(Bank(workspace, dry_run=dry_run))
    would_be_fixed = set(done.fixed if dry_run else ())
    found = _findings(Lookup(memory), request.files, done.dismissed)
    left = [each.doubt for each in found if each.doubt not in would_be_fixed]
    warnings = [*done.warnings, *unread(memory)]
    return ReviewReport(left[: request.limit], len(left), done.fixed, done.dismissed, warnings, diff)
