"""Sort a file's entries into what must stay live and what may be archived, and in which order."""

import bisect
import datetime
import functools
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from memorybank.archive.contents import UNDATED, StandsFor
from memorybank.archive.expansion import Expansion, Placed, archived_lines
from memorybank.archive.folding import Fold, file_lists, fold_of
from memorybank.bank.roles import LAYER_OF
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.entry_bounds import is_footer
from memorybank.markdown.lines import fingerprint, first_line_title, heading_level, split_lines, trimmed
from memorybank.markdown.outline import Entry, Outline, live_state, recency, section_kind
from memorybank.markdown.pins import held_lines
from memorybank.markdown.tree import Tree, open_tasks, pairs_in
from memorybank.markdown.units import definitions_in, superseded_ranges
from memorybank.words.patterns import regex
from memorybank.words.terms import heading_words, opens_with

# Cut undated history into units that can be archived like entries.

_LOG_WORD = regex(r"(?<![a-z])(?:(?:change|work|dev)?log|history|decision|journal|session|task)")
_LONGEST_INTRODUCTION = 400


def holds_history(path: str, role: str | None) -> bool:
    """Whether `--undated` applies to the file when none is named."""
    if role:
        return LAYER_OF[role] == "activity"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower()
    return bool(_LOG_WORD.search(re.sub(r"log(?:i[cn]|o|ging|ger)", "", words)))


def _undated_entry(lines: Sequence[str], start: int, end: int) -> Entry:
    level = heading_level(lines[start])
    title = first_line_title(lines[start])
    return Entry(fingerprint(lines[start:end], 8), start, end, end, "undated", None, title, level)


def _frame_of(tree: Tree) -> list[Block]:
    """What is about the file and not in it: its title, a short introduction and a footer."""
    blocks = [block for block in tree.blocks if block.kind is not Kind.FRONT_MATTER]
    frame = []
    if blocks and blocks[0].level < 2 and blocks[0].kind in (Kind.SECTION, Kind.PARAGRAPH):
        title = blocks[0]
        opening = list(itertools.takewhile(lambda block: not block.level, blocks[1:]))
        if len(opening) == len(blocks) - 1 or any(block.kind is Kind.ITEM for block in opening):
            # The file's content begins right here, so at most its first paragraph introduces it.
            opening = [block for block in opening[:1] if block.kind is Kind.PARAGRAPH and title.level]
        is_short = sum(len(tree.own_text(block)) for block in opening) < _LONGEST_INTRODUCTION
        frame = [title, *opening] if is_short else [title]
    spans = tree.located.spans
    if len(spans) > 2 and spans[-2].kind == "rule" and is_footer(tree.lines, spans[-1]):
        frame += tree.blocks_in(spans[-1].start, spans[-1].end)
    return frame


class _Units:
    """Walks down the tree until it comes to blocks that can go whole."""

    def __init__(self, tree: Tree, staying: Collection[int]) -> None:
        self._tree, self._staying = tree, sorted(staying)
        self._kinds = {section.start: section.kind for section in tree.outline.sections}

    def _is_free(self, start: int, end: int) -> bool:
        return bisect.bisect_left(self._staying, start) == bisect.bisect_left(self._staying, end)

    def _end_if_whole(self, block: Block) -> int:
        """Where the block ends if it can go whole, else 0. A bare dated line ends the text above it."""
        if block.kind in (Kind.HTML, Kind.FRONT_MATTER):
            return 0
        end = block.end
        if block.kind is Kind.SECTION:
            bare = (b for b in block.descendants() if b.entry and b.entry.form in ("line", "record"))
            stop = next((below.start for below in bare), end)
            end = trimmed(self._tree.lines, block.start, stop)[1]
            only_heads_entries = stop < block.end and end == block.own_end
            holds_most = 2 * (end - block.start) > len(self._tree.lines)
            # `update` looks for these two headings.
            if only_heads_entries or holds_most or self._kinds.get(block.start) in ("recent", "works"):
                return 0
        return end if self._is_free(block.start, end) else 0

    def among(self, siblings: Sequence[Block]) -> Iterator[range]:
        """The lines of each unit. Code and tables go with the text above them, which explains them."""
        unit = None
        for block in siblings:
            end = self._end_if_whole(block)
            if unit and end and block.kind in (Kind.CODE, Kind.TABLE, Kind.ROW):
                unit = range(unit.start, end)
                continue
            if unit:
                yield unit
            unit = range(block.start, end) if end else None
            if block.kind is Kind.SECTION or (not end and block.kind is Kind.PARAGRAPH):
                if unit:
                    yield unit
                unit = None
                yield from self.among([child for child in block.children if child.start >= end])
        if unit:
            yield unit


def undated_units(tree: Tree, staying: Collection[int]) -> Iterator[Entry]:
    """Whole sections where they can go whole, else list items and paragraphs. None has a `staying` line."""
    outline = tree.outline
    taken = {at for block in _frame_of(tree) for at in range(block.start, block.own_end)}
    taken.update(at for entry in outline.entries for at in range(entry.start, entry.end))
    taken.update(marker.start for pair in pairs_in(tree) for marker in pair)
    kinds = [""] * len(tree.lines)
    for section in outline.sections:
        if section.kind:
            kinds[section.start : section.end] = [section.kind] * (section.end - section.start)
    for unit in _Units(tree, taken.union(staying)).among(tree.top_blocks):
        start, end = unit.start, unit.stop
        carried = sum(len(task.text) for task in open_tasks(tree, start, end))
        # A digest would have to repeat most of a task list.
        if 2 * carried < sum(map(len, tree.lines[start:end])):
            rank = -start if outline.newest_first else start
            yield _undated_entry(tree.lines, start, end)._replace(section=kinds[start], rank=rank)


# Sort a file's entries into what must stay live and what may be archived, and in which order.

_LASTING = ("constraints", "principles", "gotchas", "lessons", "patterns", "preferences")
"""Undated text in such sections is knowledge more than history, so it goes last, with the notes."""


@dataclass(frozen=True)
class Policy:
    """What a compress without `--fit` may archive of one file."""

    today: datetime.date
    keep: int = 1
    before: datetime.date | None = None
    undated: bool = False
    is_old_file: bool = False
    """Whether its name has a date, and a later one is in use: then all of its undated text is history."""


@dataclass(frozen=True)
class Source:
    """One entry, or one unit of undated history, as a digest sees it."""

    entry: Entry
    text: str
    closed: bool
    tree: Tree = field(compare=False, repr=False)
    """That of the file, with its digests expanded."""
    heading: str = ""
    """For undated text, the heading above it, which may be all that says what it is about."""


def outermost(sources: Iterable[Source]) -> list[Source]:
    """The sources that lie in no other, in the file's order."""
    found: list[Source] = []
    for source in sorted(sources, key=lambda source: (source.entry.start, -source.entry.end)):
        if not found or source.entry.end > found[-1].entry.end:
            found.append(source)
    return found


def _turn(source: Source) -> tuple[object, ...]:
    """Closed things go first, then the oldest, and what lasts goes last."""
    entry = source.entry
    lasting = bool(entry.category) or (not entry.date and entry.section in _LASTING)
    return not source.closed, lasting, recency(entry)


class History:
    """A file with its digests expanded. All line numbers are the expansion's."""

    def __init__(
        self,
        live_text: str,
        expansion: Expansion,
        tree: Tree,
        closed: Collection[int],
        unlisted: Collection[str] = (),
        *,
        has_role: bool = True,
        forgotten: Collection[str] = (),
    ) -> None:
        """`closed` are the first lines of the closed entries. The `unlisted` files are live again."""
        self.expansion, self.tree, self.outline, self.closed = expansion, tree, tree.outline, closed
        self.gone = archived_lines(expansion.placed)
        """The lines that are in the archive already."""
        self.in_digests: list[Placed] = []
        self.other_folds: list[Fold] = []
        """What `--fit` has left: the marker for thinned text, and the list of archived files."""
        lists: list[Fold] = []
        for expanded in expansion.digests:
            if expanded.record.part.kind is StandsFor.HISTORY:
                self.in_digests += expanded.placed
            else:
                fold = fold_of(expanded, split_lines(live_text))
                (lists if fold.kind is StandsFor.FILES else self.other_folds).append(fold)
        self.other_folds += file_lists(lists, unlisted)
        back = (block.start for block in tree.blocks if forgotten and tree.ids[block] in forgotten)
        self.held = held_lines(tree).union(back) - self.gone
        """The live lines that no compress may take. No archive would keep forgotten text that is back."""
        self.superseded = {at for lines in superseded_ranges(tree, has_role=has_role) for at in lines}
        self.definitions = definitions_in(tree)
        self._headings = _heading_of_each_line(tree)
        self.archived = outermost(map(self.source, self._digested_entries()))
        """What the file's digests stand for."""

    def source(self, entry: Entry) -> Source:
        text = "".join(self.tree.lines[entry.start : entry.end])
        heading = self._headings[entry.start] if entry.form == UNDATED else ""
        is_closed = entry.start in self.closed or entry.start in self.superseded or entry.only_closes
        return Source(entry, text, is_closed, self.tree, heading)

    @functools.cached_property
    def shared_definitions(self) -> set[int]:
        """The first lines of the link definitions that are used outside the entry that has them."""
        return {
            definition.start
            for block, definitions in self.definitions.items()
            for definition in definitions
            if not definition.nearest_entry or definition.nearest_entry != block.nearest_entry
        }

    def in_turn(self, entries: Iterable[Entry]) -> list[Source]:
        """Those of the entries that are still live, in the order in which they should go."""
        return sorted((self.source(entry) for entry in entries if entry.start not in self.gone), key=_turn)

    def _digested_entries(self) -> Iterator[Entry]:
        """An original that no longer reads as an entry stands for itself."""
        lines = self.tree.lines
        digested = archived_lines(self.in_digests)
        whole = set()
        for entry in self.outline.entries if digested else ():
            if all(at in digested or not lines[at].strip() for at in range(entry.start, entry.end)):
                whole.add(entry.start)
                yield entry
        for placed in self.in_digests:
            start, end = trimmed(lines, placed.archived.start, placed.end)
            if start < end and start not in whole:
                piece = placed.original.piece
                yield _undated_entry(lines, start, end)._replace(form=piece.form or UNDATED, date=piece.date)


def _heading_of_each_line(tree: Tree) -> list[str]:
    """The nearest heading that says what a line is about, which the title and `Recent Changes` do not."""
    headings = [""] * len(tree.lines)
    for section in tree.outline.sections:
        if section.level > 1 and section.kind not in ("recent", "works"):
            headings[section.start + 1 : section.end] = [section.title] * (section.end - section.start - 1)
    return headings


def newest_entries(entries: Sequence[Entry], today: datetime.date, count: int) -> list[Entry]:
    """A date in the future is a mistake, so it does not make an entry the newest."""
    dated = [entry for entry in entries if entry.date and not entry.only_closes]
    past = [entry for entry in dated if (entry.date or "") <= today.isoformat()] or dated
    # On one day, the entry that tells what happened comes before the notes that went with it.
    past.sort(key=lambda entry: (entry.date, not entry.category, recency(entry)), reverse=True)
    return past[:count]


def state_starts(outline: Outline) -> set[int]:
    """The first lines of live state, and of the latest section of each name like `Current Layout (2025)`."""
    latest = {}
    for entry in sorted(outline.entries, key=recency):
        says_current = entry.form == "heading" and not entry.own and opens_with(entry.title, "current")
        if says_current and not section_kind(entry.title):
            latest[heading_words(entry.title.partition("(")[0])] = entry.start
    return {section.start for section in live_state(outline)}.union(latest.values())


def entries_around(outline: Outline, staying: Collection[int]) -> Iterator[Entry]:
    """The outermost entries that can go whole, given the first lines of what stays."""
    sections = {section.start for section in outline.sections}
    starts, done = sorted(staying), 0
    for entry in outline.entries:
        if entry.start < done:
            continue
        if bisect.bisect_left(starts, entry.start) == bisect.bisect_left(starts, entry.end):
            yield entry
            done = entry.end
        elif entry.start in staying and entry.start not in sections:
            done = entry.end


def _protected(history: History, policy: Policy) -> set[int]:
    """The first lines of the entries and sections that stay, however little room there is."""
    outline, unclosed = history.outline, history.tree.located.unclosed
    staying = {entry.start for entry in newest_entries(outline.entries, policy.today, policy.keep)}
    staying |= state_starts(outline) | history.held | history.shared_definitions
    limit = policy.before.isoformat() if policy.before else "9"
    for entry in outline.entries:
        stands = (entry.is_standing or entry.is_plan) and entry.start not in history.closed
        # Once restored, a block that is left open would swallow all that was written below its digest.
        is_left_open = entry.start <= unclosed < entry.lead_end
        is_too_new = not entry.date or entry.date >= limit[: len(entry.date)]
        if stands or is_left_open or is_too_new:
            staying.add(entry.start)
    return staying


def _movable_undated(history: History, policy: Policy) -> list[Entry]:
    outline = history.outline
    sections = [] if policy.is_old_file else live_state(outline)
    state = {at for section in sections for at in range(section.start, section.end)}
    staying = (
        history.gone | state | history.held | history.shared_definitions | {history.tree.located.unclosed}
    )
    units = sorted(undated_units(history.tree, staying), key=lambda unit: unit.rank)
    # Where nothing has a date, the file's order says what is newest.
    return (
        units
        if policy.is_old_file or newest_entries(outline.entries, policy.today, 1)
        else units[: -policy.keep]
    )


def movable(history: History, policy: Policy) -> list[Source]:
    """What a compress without `--fit` may archive, in the order in which it should go."""
    entries = list(entries_around(history.outline, _protected(history, policy)))
    return history.in_turn(
        entries + (_movable_undated(history, policy) if policy.undated or policy.is_old_file else [])
    )
