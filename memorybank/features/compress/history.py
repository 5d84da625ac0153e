"""Sort a file's entries into what must stay live and what may be archived, and in which order."""

import bisect
import datetime
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from memorybank.archive.expansion import Expansion
from memorybank.features.compress.undated import undated_entry, undated_units
from memorybank.markdown.chronology import recency
from memorybank.markdown.lines import trimmed
from memorybank.markdown.live_state import live_state
from memorybank.markdown.outline import Entry, Outline
from memorybank.markdown.tree import Tree

_LASTING = ("constraints", "principles", "gotchas", "lessons", "patterns", "preferences")
"""Undated text in such sections is knowledge more than history, so it goes last, with the notes."""


@dataclass(frozen=True)
class Policy:
    today: datetime.date
    keep: int = 1
    before: datetime.date | None = None
    undated: bool = False
    forgotten: Collection[str] = ()
    """Live text with one of these ids stays, since no archive would give it back."""


@dataclass(frozen=True)
class Source:
    """One entry, as a digest sees it."""

    entry: Entry
    text: str
    closed: bool
    tree: Tree = field(compare=False, repr=False)
    """That of the file, with its digests expanded."""
    heading: str = ""
    """For undated text, the heading above it, which may be all that says what it is about."""


@dataclass(frozen=True)
class History:
    """A file with its digests expanded. All line numbers are the expansion's."""

    expansion: Expansion
    tree: Tree
    closed: Collection[int]
    """The first lines of the closed entries."""
    archived: list[Source]
    movable: list[Source]
    """In the order in which they should go."""

    @property
    def outline(self) -> Outline:
        return self.tree.outline


def outermost(sources: Iterable[Source]) -> list[Source]:
    """The sources that lie in no other, in the file's order."""
    found: list[Source] = []
    for source in sorted(sources, key=lambda source: (source.entry.start, -source.entry.end)):
        if not found or source.entry.end > found[-1].entry.end:
            found.append(source)
    return found


def _newest(entries: Sequence[Entry], policy: Policy) -> list[Entry]:
    """A date in the future is a mistake, so it does not make an entry the newest."""
    dated = [entry for entry in entries if entry.date and not entry.only_closes]
    past = [entry for entry in dated if (entry.date or "") <= policy.today.isoformat()] or dated
    # On one day, the entry that tells what happened comes before the notes that went with it.
    past.sort(key=lambda entry: (entry.date, not entry.category, recency(entry)), reverse=True)
    return past[: policy.keep]


def _movable(tree: Tree, closed: Collection[int], policy: Policy) -> Iterator[Entry]:
    outline = tree.outline
    sections = {section.start for section in outline.sections}
    staying = {entry.start for entry in _newest(outline.entries, policy)}
    staying |= {section.start for section in live_state(outline)}
    limit = policy.before.isoformat() if policy.before else "9"
    for entry in outline.entries:
        stands = (entry.is_standing or entry.is_plan) and entry.start not in closed
        # Once restored, a block that is left open would swallow all that was written below its digest.
        if stands or entry.start <= tree.located.unclosed < entry.lead_end or entry.id in policy.forgotten:
            staying.add(entry.start)
        if not entry.date or entry.date >= limit[: len(entry.date)]:
            staying.add(entry.start)
    starts, done = sorted(staying), 0
    for entry in outline.entries:
        if entry.start < done:
            continue
        if bisect.bisect_left(starts, entry.start) == bisect.bisect_left(starts, entry.end):
            yield entry
            done = entry.end
        elif entry.start in staying and entry.start not in sections:
            done = entry.end


def _archived(expansion: Expansion, outline: Outline, gone: Collection[int]) -> Iterator[Entry]:
    """What is already in the archive. A piece that no longer reads as an entry stands for itself."""
    lines = expansion.lines
    whole = [
        e for e in outline.entries if all(at in gone or not lines[at].strip() for at in range(e.start, e.end))
    ]
    yield from whole
    starts = {entry.start for entry in whole}
    for start, end, original, _ in expansion.placed:
        start, end = trimmed(lines, start, end)
        if start < end and start not in starts:
            piece = original.piece
            yield undated_entry(lines, start, end)._replace(form=piece.form or "undated", date=piece.date)


def _movable_undated(tree: Tree, gone: set[int], policy: Policy) -> list[Entry]:
    outline = tree.outline
    state = {at for section in live_state(outline) for at in range(section.start, section.end)}
    staying = gone | state | {tree.located.unclosed}
    units = sorted(undated_units(tree, staying), key=lambda unit: unit.rank)
    units = [unit for unit in units if unit.id not in policy.forgotten]
    # Where nothing has a date, the file's order says what is newest.
    return units if _newest(outline.entries, policy) else units[: -policy.keep]


def _turn(source: Source) -> tuple[object, ...]:
    entry = source.entry
    lasting = bool(entry.category) or (not entry.date and entry.section in _LASTING)
    return not source.closed, lasting, recency(entry)


def sort_history(expansion: Expansion, tree: Tree, closed: Collection[int], policy: Policy) -> History:
    """`tree` is that of the expanded text."""
    outline = tree.outline

    def source(entry: Entry) -> Source:
        text = "".join(expansion.lines[entry.start : entry.end])
        heading = "" if entry.date else headings[entry.start]
        return Source(entry, text, entry.start in closed or entry.only_closes, tree, heading)

    headings = [""] * len(expansion.lines)
    for start, end, level, title, kind, _ in outline.sections:
        if level > 1 and kind not in ("recent", "works"):
            headings[start + 1 : end] = [title] * (end - start - 1)

    gone = {at for placed in expansion.placed for at in range(placed.start, placed.end)}
    archived = outermost(map(source, _archived(expansion, outline, gone))) if gone else []
    movable = [source(entry) for entry in _movable(tree, closed, policy) if entry.start not in gone]
    if policy.undated:
        movable += map(source, _movable_undated(tree, gone, policy))
    return History(expansion, tree, closed, archived, sorted(movable, key=_turn))
