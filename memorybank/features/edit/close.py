"""`mb close`: tick an open task, or take any other block out of its file."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.undo_history import Deed
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.edit.locating import Locator, Target
from memorybank.features.edit.replacements import Replacement, Why
from memorybank.features.edit.revision import Revision
from memorybank.features.edit.unfolded import Unfolded, end_of
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.inline import first_line_title, is_open_task, with_box
from memorybank.markdown.lines import is_rule, with_gap
from memorybank.memory.memory import Memory
from memorybank.reports import Finding
from memorybank.words.secrets import redact, refuse_secrets


class ClosedBlock(NamedTuple):
    id: str
    file: str
    line: int
    """Where it was."""
    text: str
    """Its first line."""
    ticked: bool = False


@dataclass(frozen=True)
class CloseReport:
    closed: list[ClosedBlock]
    already: list[str]
    """The ids of those that had been closed before."""
    warnings: list[Finding]
    diff: str | None = None


def _with_spacing(lines: Sequence[str], start: int, end: int) -> range:
    """The lines, and the blank lines or the rule that would otherwise be left twice, or at the file's end."""
    span = with_gap(lines, start, end)
    above = next((lines[at] for at in range(start - 1, -1, -1) if lines[at].strip()), "")
    if span.stop < len(lines) and is_rule(lines[span.stop]) and is_rule(above):
        span = with_gap(lines, start, span.stop + 1)
    if span.stop == len(lines):
        while start and not lines[start - 1].strip():
            start -= 1
    return range(start, span.stop)


def remove(revision: Revision, unfolded: Unfolded, block: Block, why: Why) -> None:
    span = _with_spacing(unfolded.lines, block.start, end_of(block, unfolded.tree))
    revision.replace(unfolded, Replacement(span.start, span.stop, [], why))


def why_closed(target: Target, memory: Memory, reason: str) -> Why:
    """What was closed already keeps the entry that closed it as its successor."""
    if not (target.record and target.record.closed):
        return Why(How.CLOSED, reason)
    closer = memory.closer_of.get(target.record.entry.id)
    return Why(How.SWEPT, reason, closer.id if closer and not closer.only_closes else "")


def _close_block(revision: Revision, id: str, target: Target, reason: str) -> ClosedBlock:
    unfolded, block = target.unfolded, target.block
    first = unfolded.lines[block.start]
    ticks = block.kind is Kind.ITEM and is_open_task(first)
    if ticks:
        ticked = with_box(first, "x")
        revision.replace(
            unfolded, Replacement(block.start, block.start + 1, [ticked], Why(How.TICKED, reason))
        )
    else:
        remove(revision, unfolded, block, why_closed(target, revision.memory, reason))
    title = first_line_title(redact(first))
    return ClosedBlock(id, unfolded.file.path, unfolded.shown_line(block.start), title, ticks)


def _close_id(revision: Revision, locator: Locator, id: str, reason: str) -> Iterator[ClosedBlock]:
    """Every copy goes."""
    for target in locator.targets(id):
        yield _close_block(revision, id, target, reason)
    for record in locator.records(id):
        if record.entry.form == "commit":
            revision.retire(record, Why(How.CLOSED, reason))
            yield ClosedBlock(id, record.file, 1, first_line_title(record.text))


def close(
    workspace: Workspace,
    ids: Sequence[str],
    today: datetime.date,
    *,
    reason: str = "",
    by: str | None = None,
    allow_secret: bool = False,
    dry_run: bool = False,
) -> CloseReport:
    """All of the blocks, or none."""
    if not ids:
        raise MbError("There is nothing to close.", "Give an id, from `mb review`, `search` or `show FILE`.")
    if not allow_secret:
        refuse_secrets(reason, by)

    def plan() -> tuple[list[Change], CloseReport]:
        revision = Revision(Memory(Bank(workspace, dry_run=dry_run), commits=True), today, by)
        locator = Locator(revision)
        closed, already = [], []
        for id in dict.fromkeys(map(locator.lookup.full_id, ids)):
            if blocks := list(_close_id(revision, locator, id, " ".join(reason.split()))):
                closed += blocks
            elif (retired := locator.lookup.retired(id)) and not (
                retired.retirement.how == How.EDITED and retired.retirement.successor
            ):
                already.append(id)
            else:
                raise locator.why_not_found(id)
        changes = revision.changes()
        return changes, CloseReport(closed, already, revision.warnings)

    report, diff = write(workspace, plan, dry_run=dry_run, deed=Deed(f"close {' '.join(ids)}", by))
    return replace(report, diff=diff)
