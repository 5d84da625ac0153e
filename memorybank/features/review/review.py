"""`mb review`: list what is probably no longer true or needed, and archive what certainly is not."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memorybank.archive.contents import How
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change, read_bytes
from memorybank.bank.undo_history import Deed
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.edit.close import remove, why_closed
from memorybank.features.edit.locating import Locator
from memorybank.features.edit.replacements import Why
from memorybank.features.edit.revision import Revision
from memorybank.features.review.closed import closed_doubts, closed_records
from memorybank.features.review.doubts import FIX, Code, Doubt
from memorybank.features.review.duplicates import Repeat, repeats
from memorybank.features.review.from_git import aged_doubts, dead_path_doubts
from memorybank.features.review.outdated import outdated_doubts
from memorybank.features.review.reading import read_lines
from memorybank.features.review.recurring import recurring_doubts
from memorybank.markdown.blocks import Block, Kind
from memorybank.memory.health import unread
from memorybank.memory.leftovers import DISMISSED
from memorybank.memory.memory import Memory
from memorybank.reports import Finding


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


class _Reviewer:
    """One reading of the bank. The evidence may be in any file, whichever were asked for."""

    def __init__(self, workspace: Workspace, request: ReviewRequest, *, dry_run: bool) -> None:
        self.bank = Bank(workspace, dry_run=dry_run)
        self.memory = Memory(self.bank)
        self._paths = {self.bank.resolve(name).path for name in request.files}
        self.dismissed = set(workspace.listing(DISMISSED))
        self._lines = read_lines(self.memory)

    def _is_wanted(self, id: str, path: str) -> bool:
        return id not in self.dismissed and (not self._paths or path in self._paths)

    def _repeats(self) -> list[Repeat]:
        found = repeats(self.memory, self._lines)
        return [each for each in found if self._is_wanted(each.doubt.id, each.doubt.file)]

    def findings(self) -> list[Doubt]:
        """The most harmful first, and one for each block."""
        memory, lines = self.memory, self._lines
        doubts = [
            *closed_doubts(memory),
            *dead_path_doubts(self.bank, lines),
            *aged_doubts(self.bank, lines),
            *outdated_doubts(lines, memory.records),
            *recurring_doubts(memory, lines),
        ]
        first_of_block: dict[tuple[str, str, int], Doubt] = {}
        for doubt in (*doubts, *(each.doubt for each in self._repeats())):
            if self._is_wanted(doubt.id, doubt.file):
                first_of_block.setdefault((doubt.id, doubt.file, doubt.line * (doubt.fix == FIX)), doubt)
        return list(first_of_block.values())

    def dismiss(self, revision: Revision, typed: str) -> str:
        locator = Locator(revision)
        id = locator.lookup.full_id(typed)
        if not locator.targets(id):
            raise locator.why_not_found(id)
        self.dismissed.add(id)
        return id

    def archive_closed(self, revision: Revision) -> Iterator[Doubt]:
        locator = Locator(revision)
        for record, doubt in zip(closed_records(self.memory), closed_doubts(self.memory), strict=True):
            if (
                self._is_wanted(doubt.id, doubt.file)
                and self._can_change(doubt.file)
                and (target := locator.of_record(record))
            ):
                remove(revision, target.unfolded, target.block, why_closed(target, self.memory, ""))
                yield doubt

    def _can_change(self, path: str) -> bool:
        """Not where a digest has lost its archive, or where git's conflict markers stand."""
        flaws = self.bank.outline(self.bank.files[path]).flaws
        is_in_conflict = any(flaw.kind == "conflict-markers" for flaw in flaws)
        return not is_in_conflict and all(fault.file != path for fault in self.memory.faults)

    def archive_copies(self, revision: Revision) -> Iterator[Doubt]:
        going: set[Block] = set()
        for doubt, keeper in self._repeats():
            if doubt.fix == FIX and self._can_change(doubt.file):
                unfolded = revision.unfolded(doubt.file)
                if block := unfolded.live_block(doubt.line - 1):
                    going.add(block)
                    while (parent := block.parent) and _is_left_empty(parent, going):
                        going.add(block := parent)
                    remove(revision, unfolded, block, Why(How.DUPLICATE, doubt.why, keeper))
                    yield doubt


def _is_left_empty(block: Block, going: set[Block]) -> bool:
    """Whether it is a subheading with nothing else under it. A file's main sections stay."""
    return (
        block.kind is Kind.SECTION
        and block.level > 2
        and not block.entry
        and going.issuperset(block.children)
    )


def archive_one(workspace: Workspace, doubt: Doubt, today: datetime.date) -> None:
    """Archive just this closed entry or copy. `mb close` would take every block with its id."""

    def plan() -> tuple[list[Change], None]:
        revision = Revision(Memory(Bank(workspace)), today)
        locator = Locator(revision)
        targets = [each for each in locator.targets(doubt.id) if each.unfolded.file.path == doubt.file]
        if doubt.code is Code.CLOSED:
            targets = [
                each
                for each in targets
                if not each.record or each.record.closed or each.record.entry.only_closes
            ]
        if not targets:
            raise locator.why_not_found(doubt.id)
        # Earlier answers may have moved it.
        target = min(targets, key=lambda each: abs(each.unfolded.shown_line(each.block.start) - doubt.line))
        is_copy = doubt.code is Code.DUPLICATE
        why = Why(How.DUPLICATE, doubt.why) if is_copy else why_closed(target, revision.memory, "")
        remove(revision, target.unfolded, target.block, why)
        return revision.changes(), None

    write(workspace, plan, deed=Deed(f"review, close {doubt.id}"))


def review(
    workspace: Workspace, request: ReviewRequest, today: datetime.date, *, dry_run: bool = False
) -> ReviewReport:
    """The findings are those that are left once `fix` and `dismiss` have been done."""
    if request.limit < 1:
        raise MbError("The limit must be 1 or more.", "Leave it out to get 20 findings.")

    def plan() -> tuple[list[Change], ReviewReport]:
        reviewer = _Reviewer(workspace, request, dry_run=dry_run)
        revision = Revision(reviewer.memory, today)
        dismissed = list(dict.fromkeys(reviewer.dismiss(revision, typed) for typed in request.dismiss))
        fixed = (
            [*reviewer.archive_closed(revision), *reviewer.archive_copies(revision)] if request.fix else []
        )
        marks = [workspace.state(f"{DISMISSED}/{id}") for id in dismissed]
        changes = [*revision.changes(), *(Change(path, read_bytes(path), b"") for path in marks)]
        return changes, ReviewReport([], 0, fixed, dismissed, revision.warnings)

    done, diff = ReviewReport([], 0, [], [], []), None
    if request.fix or request.dismiss:
        deed = Deed("review --fix" if request.fix else "review --dismiss")
        done, diff = write(workspace, plan, dry_run=dry_run, deed=deed)
    reviewer = _Reviewer(workspace, request, dry_run=dry_run)
    reviewer.dismissed.update(done.dismissed)
    would_be_fixed = set(done.fixed if dry_run else ())
    findings = [doubt for doubt in reviewer.findings() if doubt not in would_be_fixed]
    warnings = [*done.warnings, *unread(reviewer.memory)]
    return ReviewReport(findings[: request.limit], len(findings), done.fixed, done.dismissed, warnings, diff)
