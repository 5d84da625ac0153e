"""`mb compress`: move old entries to the archive until the bank fits, leaving digests in their place."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memorybank.archive.privacy import Sharing
from memorybank.archive.writing import store_folded
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.features.compress.budgeting import Fitted, filled
from memorybank.features.compress.by_model.jobs import Answer, Job, Overlay
from memorybank.features.compress.still_live import Kept, StillLive
from memorybank.features.compress.workload import CompressRequest as CompressRequest
from memorybank.features.compress.workload import Progress, Workload, quietly
from memorybank.reports import Finding

_MOST_BLAMED = 3


class Compressed(NamedTuple):
    path: str
    tokens_before: int
    tokens_after: int
    archived: int
    """How many entries this run moved."""


@dataclass(frozen=True)
class CompressReport:
    tokens_before: int
    tokens_after: int
    budget: int
    met: bool
    files: list[Compressed]
    kept: dict[str, Kept]
    """For decisions, constraints, risks and open tasks in the changed files, how many are still live."""
    model_written: int
    """How many written summaries went into digests."""
    warnings: list[Finding]
    diff: str | None = None


def rejection(job: Job, why: str) -> Finding:
    message = f"The summary for job {job.id} is rejected: {why}. The built-in summary is used."
    return Finding("summary-rejected", job.file, 1, message, "")


def _in_the_way(work: Workload, path: str, tokens: int) -> Finding:
    history, count, floor = work.histories[path], work.bank.count, min(work.floors[path], tokens)
    lines, outline = history.expansion.lines, history.outline
    entries = (*outline.entries, *(source.entry for source in (*history.archived, *work.movable[path])))
    covered = {at for entry in entries for at in range(entry.start, entry.end)}
    standing = (e for e in outline.entries if e.is_standing and e.start not in history.closed)
    undated = count("".join(line for at, line in enumerate(lines) if at not in covered))
    notes = count("".join(line for entry in standing for line in lines[entry.start : entry.end]))
    causes = [
        (undated, "live state, headings and open tasks", "shorten or close those")
        if path in work.undated
        else (undated, "undated text", "shorten it, or name the file with --undated"),
        (notes, "standing notes", "mb update --closes ID, for each note that is past"),
        (floor - undated - notes, "its newest entry, live state and open tasks", "shorten or close those"),
    ]
    size, cause, fix = max(causes)
    message = f"{floor:,} of its {tokens:,} tokens must stay, {min(size, floor):,} of them {cause}."
    return Finding("over-budget", path, 1, message, f"{fix}; or raise the budget in .mb/config.toml")


def _fitted(work: Workload, written: Sequence[Answer]) -> Iterator[tuple[str, Fitted, set[str]]]:
    """Each file that changes, with the jobs whose answers are in it."""
    for path, fitted in work.fit(reserve=bool(written)):
        own = [answer for answer in written if answer.job.file == path]
        overlay = Overlay(own, work.summariser, work.bank.count)
        if written:
            fitted = filled(fitted.layout, fitted.moved, fitted.tokens, overlay, work.bank.count)
        yield path, fitted, overlay.used if fitted.summary else set()


def changes_for(work: Workload, written: Sequence[Answer] = ()) -> tuple[list[Change], CompressReport]:
    bank, before = work.bank, work.before
    archives, rewrites, after, moved = [], [], dict(before), dict.fromkeys(before, 0)
    warnings, census, used = list(work.warnings), StillLive(), set()
    sources = {}
    for path, fitted, jobs in _fitted(work, written):
        folded = fitted.layout.folded(fitted.summary)
        if stored := store_folded(bank, work.memory.archives, bank.files[path], folded, fitted.layout.cuts):
            archives.append(stored.archive)
            sources[stored.archive.path] = path
            rewrites.append(bank.files[path].content.changed_to(stored.file.text))
            after |= bank.tokens([stored.file])
            moved[path] = fitted.moved
            census.add(path, work.histories[path], folded.kept, stored.file.text)
            used |= jobs
        else:
            message = "Its digests would not restore to the same text, so it is left alone."
            warnings.append(Finding("not-restorable", path, 1, message, "mb status shows what is odd in it"))
    warnings += [rejection(job, "it no longer fits the file") for job, _ in written if job.id not in used]
    sharing = Sharing(bank.workspace, sources)
    warnings += sharing.gaps()
    over = work.over(after)
    warnings += [_in_the_way(work, p, after[p]) for p in over[:_MOST_BLAMED] if p in work.histories]
    report = CompressReport(
        sum(before.values()),
        sum(after.values()),
        work.budget or sum(limit or 0 for limit in work.limits.values()),
        not over,
        [Compressed(path, before[path], after[path], moved[path]) for path in before],
        census.result(),
        len(used),
        warnings,
    )
    # Archives first: whenever a crash comes, no digest points at what is not there.
    return [*sharing.keeping_private(), *archives, *rewrites], report


def compress(
    workspace: Workspace,
    request: CompressRequest,
    today: datetime.date,
    *,
    dry_run: bool = False,
    progress: Progress = quietly,
    written: Sequence[Answer] = (),
) -> CompressReport:
    """`written` are accepted summaries, each used if its entries are still to be archived."""
    first = Bank(workspace, dry_run=dry_run)
    # Worked out before the lock is taken, so that other writers wait only if one got in between.
    planned = changes_for(Workload(first, request, today, progress), written)

    def plan() -> tuple[list[Change], CompressReport]:
        bank = Bank(workspace, dry_run=dry_run)
        if bank.key == first.key:
            return planned
        return changes_for(Workload(bank, request, today, progress), written)

    report, diff = write(workspace, plan, dry_run=dry_run)
    return replace(report, diff=diff)
