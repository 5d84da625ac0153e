"""Cut a file's live text into units that stay or go whole, each knowing what it needs above it."""

import enum
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from memorybank.features.compress.history import History
from memorybank.features.compress.summary import Count
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import is_filler, split_label
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import pairs_in
from memorybank.words.terms import opens_with

_LARGEST_WHOLE = 400
"""A table, or the text between paired markers, of up to so many tokens stays or goes whole."""
_LEAST_CHANCE = 1e-4


class Sort(enum.Enum):
    """What a unit is to a reader, which decides how soon it goes."""

    FRAME = enum.auto()
    """A heading, a lead-in or a marker: it stays only for the sake of other units."""
    STANDING = enum.auto()
    """A standing note or the latest plan."""
    STATE = enum.auto()
    """Live state, or one of the newest entries."""
    TASK = enum.auto()
    REFERENCE = enum.auto()
    HISTORY = enum.auto()
    """Room in the file's digests. It has no lines of its own."""
    DUPLICATE = enum.auto()


@dataclass(eq=False, slots=True)
class Unit:
    path: str
    sort: Sort
    tokens: int
    blocks: Sequence[Block] = ()
    """Those whose own lines it has."""
    chance: float = 0
    """That it holds something that must be kept."""
    needs: list["Unit"] = field(default_factory=list)
    """What must stay if it does."""


class FileUnits:
    """The units of one file. Each is made when it is first asked for."""

    def __init__(self, path: str, history: History, chances: Mapping[Block, float], count: Count) -> None:
        self.path, self.history, self._tree = path, history, history.tree
        self._chances, self._count = chances, count
        self._units: dict[Block, Unit] = {}
        self.base = Unit(path, Sort.FRAME, self._tokens(self.title_blocks), self.title_blocks)
        """What the file has as long as it stays at all."""
        self._units |= dict.fromkeys(self.title_blocks, self.base)

    @functools.cached_property
    def title_blocks(self) -> list[Block]:
        """The front matter, and the heading that opens the file."""
        first = self._tree.blocks[:2]
        front = [block for block in first[:1] if block.kind is Kind.FRONT_MATTER]
        title = [block for block in first[len(front) :][:1] if block.kind is Kind.SECTION and not block.entry]
        return [block for block in (*front, *title) if block.start not in self.history.gone]

    def _tokens(self, blocks: Sequence[Block]) -> int:
        """With the blank lines and rules after each, which mostly go when it does."""
        lines, total = self._tree.lines, 0
        for block in blocks:
            end = block.own_end
            while end < len(lines) and is_filler(lines[end]):
                end += 1
            total += self._count("".join(lines[block.start : end]))
        return total

    def _live(self, blocks: Sequence[Block]) -> list[Block]:
        return [block for block in blocks if block.start not in self.history.gone]

    def _chance(self, blocks: Sequence[Block]) -> float:
        return sum(self._chances.get(block, 0) for block in blocks) or _LEAST_CHANCE

    @functools.cached_property
    def _paired(self) -> tuple[dict[Block, list[Block]], dict[Block, list[Unit]]]:
        """For each block between paired markers: all that is one unit with it, or else the markers' units."""
        wholes: dict[Block, list[Block]] = {}
        markers: dict[Block, list[Unit]] = {}
        for opener, closer in pairs_in(self._tree):
            inside = self._live(self._tree.blocks_in(opener.start, closer.start + 1))
            if self._tokens(inside) <= _LARGEST_WHOLE and not any(block.entry for block in inside):
                wholes |= dict.fromkeys(inside, inside)
                continue
            both = self._live([opener, closer])
            unit = Unit(self.path, Sort.FRAME, self._tokens(both), both)
            for block in inside:
                markers.setdefault(block, []).append(unit)
        return wholes, markers

    @functools.cached_property
    def _elder_sibling(self) -> dict[Block, Block]:
        """For each block that comes right after a paragraph which holds nothing, that paragraph."""
        pairs = zip(self._tree.blocks, self._tree.blocks[1:], strict=False)
        return {
            block: above
            for above, block in pairs
            if above.kind is Kind.PARAGRAPH
            and above.parent is block.parent
            and not (above.entry or block.level)
        }

    def _only_introduces(self, block: Block) -> bool:
        """Whether it is a heading, a table's header, or the likes of `It needs:` and `- **Frontend**`."""
        if block.kind in (Kind.SECTION, Kind.TABLE):
            return bool(block.children)
        if block.kind not in (Kind.PARAGRAPH, Kind.ITEM) or block.entry:
            return False
        words = own_words(self._tree, block)
        if words.rstrip("*_ ").endswith((":", "：")):
            return bool(block.children) or block in self._leaned_on
        return bool(block.children) and not split_label(words)[1]

    @functools.cached_property
    def _leaned_on(self) -> set[Block]:
        return set(self._elder_sibling.values())

    def _explanation(self, block: Block) -> Block | None:
        """The paragraph above, if the block makes no sense without it."""
        above = self._elder_sibling.get(block)
        if above is None or block.kind is Kind.CODE or self._only_introduces(above):
            return above
        return above if opens_with(own_words(self._tree, block), "dangling") else None

    def _together(self, block: Block) -> list[Block]:
        """The blocks that stay or go with this one."""
        if entry := block.entry:
            return self._live(list(_own_blocks(block))) if entry.end > block.own_end else [block]
        if block in self._paired[0]:
            return self._paired[0][block]
        table = block.parent if block.kind is Kind.ROW else block
        if table and table.kind is Kind.TABLE and not any(row.entry for row in table.children):
            rows = self._live([table, *table.children])
            if len(rows) < _LARGEST_WHOLE // 4 and self._tokens(rows) <= _LARGEST_WHOLE:
                return rows
        return [block]

    def unit_of(self, block: Block) -> Unit:
        """The unit that has this block: a frame, or else reference text until someone says otherwise."""
        if block not in self._units:
            blocks = self._together(block)
            is_frame = len(blocks) == 1 and (self._only_introduces(block) or self._is_marker(block))
            sort = Sort.FRAME if is_frame else Sort.REFERENCE
            unit = Unit(self.path, sort, self._tokens(blocks), blocks, self._chance(blocks))
            self._units |= dict.fromkeys(blocks, unit)
            unit.needs = [need for need in self.needs_of(blocks[0]) if need is not unit]
        return self._units[block]

    def _is_marker(self, block: Block) -> bool:
        return any(block in unit.blocks for unit in self._paired[1].get(block, ()))

    def needs_of(self, block: Block) -> list[Unit]:
        """What must stay for the block to be understood, or for a digest to stand in its place."""
        parent = next((outer for outer in block.ancestors() if outer.start not in self.history.gone), None)
        above = self._live([each for each in (parent, self._explanation(block)) if each])
        return [self.base, *map(self.unit_of, above), *self._paired[1].get(block, ())]


def _own_blocks(block: Block) -> Iterator[Block]:
    """An entry's blocks, without the entries that are nested in it."""
    yield block
    for child in block.children:
        if not child.entry:
            yield from _own_blocks(child)


def with_needs(units: Sequence[Unit]) -> set[Unit]:
    """The units, and all that they need."""
    found: set[Unit] = set()
    waiting = list(units)
    while waiting:
        if (unit := waiting.pop()) not in found:
            found.add(unit)
            waiting += unit.needs
    return found
