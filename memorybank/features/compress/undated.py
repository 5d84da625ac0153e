"""Cut undated history into units that can be archived like entries."""

import bisect
import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from memorybank.bank.roles import LAYER_OF
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.entry_bounds import is_footer
from memorybank.markdown.lines import fingerprint, first_line_title, heading_level, trimmed
from memorybank.markdown.outline import Entry
from memorybank.markdown.tree import Tree, open_tasks, pairs_in

_LOG_WORD = re.compile(r"(?<![a-z])(?:(?:change|work|dev)?log|history|decision|journal|session|task)")
_LONGEST_INTRODUCTION = 400


def holds_history(path: str, role: str | None) -> bool:
    """Whether `--undated` applies to the file when none is named."""
    if role:
        return LAYER_OF[role] == "activity"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower()
    return bool(_LOG_WORD.search(re.sub(r"log(?:i[cn]|o|ging|ger)", "", words)))


def undated_entry(lines: Sequence[str], start: int, end: int) -> Entry:
    level = heading_level(lines[start])
    title = first_line_title(lines[start])
    return Entry(fingerprint(lines[start:end], 8), start, end, end, "undated", None, title, level)


def frame_of(tree: Tree) -> list[Block]:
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
    taken = {at for block in frame_of(tree) for at in range(block.start, block.own_end)}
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
            yield undated_entry(tree.lines, start, end)._replace(section=kinds[start], rank=rank)
