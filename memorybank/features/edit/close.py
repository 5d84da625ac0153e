"""`mb close`: tick an open task, or take any other block out of its file."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError
from memorybank.features.edit.revision import Revision
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import first_line_title, is_open_task, with_box, with_spacing
from memorybank.memory.lookup import Target, Unfolded, end_of
from memorybank.memory.memory import Memory
from memorybank.memory.related import Related, left_to_judge
from memorybank.memory.replacements import Replacement, Why
from memorybank.words.display import one_line
from memorybank.words.secrets import refuse_secrets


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
    related: list[Related] = field(default_factory=list)
    """Other statements on the same subjects, which may be past too."""


def remove(revision: Revision, unfolded: Unfolded, block: Block, why: Why) -> None:
    span = with_spacing(unfolded.lines, block.start, end_of(block, unfolded.tree))
    revision.replace(unfolded, Replacement(span.start, span.stop, [], why))


def why_closed(target: Target, memory: Memory, reason: str) -> Why:
    """What was closed already keeps the entry that closed it as its successor."""
    if not (target.record and target.record.closed):
        return Why(How.CLOSED, reason)
    closer = memory.closer_of.get(target.record.entry.id)
    return Why(How.SWEPT, reason, closer.id if closer and not closer.only_closes else "")


def _closed_block(target: Target, id: str, *, ticked: bool = False) -> ClosedBlock:
    title = first_line_title(target.unfolded.tree.masked_lines[target.block.start])
    return ClosedBlock(id, target.file, target.line, title, ticked)


def _close_block(
    revision: Revision, id: str, target: Target, reason: str, *, dropped: bool
) -> Iterator[ClosedBlock]:
    """The entries in a block go with it, and the report names them too."""
    unfolded, block = revision.unfolded(target.file), target.block
    first = unfolded.lines[block.start]
    if block.kind is Kind.ITEM and is_open_task(first) and not dropped:
        ticked = Replacement(block.start, block.start + 1, [with_box(first, "x")], Why(How.TICKED, reason))
        revision.replace(unfolded, ticked)
        yield _closed_block(target, id, ticked=True)
    elif dropped or not _was_ticked(revision.memory, target):
        remove(revision, unfolded, block, why_closed(target, revision.memory, reason))
        yield _closed_block(target, id)
        for inner in block.descendants():
            if inner.entry:
                yield _closed_block(Target(unfolded, inner), inner.entry.id)


def _was_ticked(memory: Memory, target: Target) -> bool:
    """By `mb close`, so that to run that again does not take the task out."""
    ids = (target.id, target.former_id)
    ticks = (each for each in memory.archives.retired if each.retirement.how == How.TICKED)
    return any(each.file == target.file and each.entry.id in ids for each in ticks)


def _close_id(revision: Revision, id: str, reason: str, *, dropped: bool) -> list[ClosedBlock]:
    """Nothing if it has been closed before. Every copy of a note goes."""
    lookup = revision.lookup
    targets = lookup.to_change(id)
    closed = [
        block for target in targets for block in _close_block(revision, id, target, reason, dropped=dropped)
    ]
    for record in lookup.records(id):
        if record.entry.form == "commit":
            revision.retire(record, Why(How.CLOSED, reason))
            closed.append(ClosedBlock(id, record.file, 1, first_line_title(record.text)))
    if not (closed or targets):
        retired = lookup.retired(id)
        if not retired or (retired.retirement.how == How.EDITED and retired.retirement.successor):
            raise lookup.why_not_found(id)
    return closed


def close(
    workspace: Workspace,
    ids: Sequence[str],
    today: datetime.date,
    *,
    reason: str = "",
    dropped: bool = False,
    by: str | None = None,
    allow_secret: bool = False,
    dry_run: bool = False,
) -> CloseReport:
    """All of the blocks, or none. A task that is `dropped` was abandoned, so it leaves without a tick."""
    if not ids:
        raise MbError("There is nothing to close.", "Give an id, from `mb review`, `search` or `show FILE`.")
    if not allow_secret:
        refuse_secrets(reason, by)
    reason = one_line(reason)
    if dropped:
        reason = f"Dropped: {reason}" if reason else "Dropped"

    def plan() -> tuple[list[Change], tuple[CloseReport, list[str]]]:
        revision = Revision(Memory(Bank(workspace, dry_run=dry_run), commits=True), today, by)
        closed, already = [], []
        for id in dict.fromkeys(map(revision.lookup.full_id, ids)):
            if blocks := _close_id(revision, id, reason, dropped=dropped):
                closed += blocks
            else:
                already.append(id)
        changes = revision.changes()
        texts = [text for _, _, text in revision.retired_texts()]
        return changes, (CloseReport(closed, already, revision.warnings), texts)

    (report, texts), diff = write(workspace, plan, dry_run=dry_run, deed=Deed(f"close {' '.join(ids)}", by))
    related = left_to_judge(Bank(workspace, dry_run=dry_run), texts, {block.id for block in report.closed})
    return replace(report, diff=diff, related=related)
