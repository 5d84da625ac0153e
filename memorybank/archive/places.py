"""Say where archived text stands among the live text, and find that place again once the file has changed.

A place is the headings above it, and the block on each side. Blocks are known by their words, so a formatter
moves nothing. Text goes back:

1. beside one of those blocks, if that is still under the same headings;
2. else to the end of its section, which may have been renamed;
3. else under its headings, which are written again.
"""

import bisect
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from memorybank.archive.contents import Neighbour, Place
from memorybank.markdown.blocks import Block
from memorybank.markdown.ids import bare_words
from memorybank.markdown.lines import heading_level, short_hash
from memorybank.markdown.tree import Tree
from memorybank.words.terms import without_markup

Path = tuple[str, ...]
"""The words of some headings, from the outside in."""


def _hash(words: str) -> str:
    return short_hash(words, 6)


def _path_hash(path: Path) -> str:
    return _hash("\n".join(path))


def path_of(headings: Iterable[str]) -> Path:
    return tuple(map(without_markup, headings))


class Landing(NamedTuple):
    position: int
    missing: tuple[str, ...] = ()
    """The headings that must be written again above the text."""
    lacks_gap: bool = False
    """Whether it stood apart from the block above it, and has moved to right below one."""


class Skeleton:
    """The live lines alone, with no digest. A position is the index of the line that comes after it."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        tree = Tree("".join(lines))
        self._blocks = tree.blocks
        self._starts = [block.start for block in self._blocks]
        self._words = [_hash(bare_words(block, tree.lines)) for block in self._blocks]
        self._by_words: dict[str, list[int]] = defaultdict(list)
        self._headings: list[tuple[Block, ...]] = []
        """For each block, those that it stands under, and itself if it is one. The title is none."""
        self._within: dict[Path, list[int]] = defaultdict(list)
        """The blocks of each section, with those of its subsections."""
        title = next((block for block in self._blocks if block.level), None)
        headings: tuple[Block, ...] = ()
        self._heading_words = {
            block: without_markup(self._heading(block)) for block in self._blocks if block.level
        }
        for at, block in enumerate(self._blocks):
            if block.level and (block is not title or block.level > 1):
                headings = (*(outer for outer in headings if outer.level < block.level), block)
            self._headings.append(headings)
            self._by_words[self._words[at]].append(at)
            for depth in range(len(headings) + 1):
                self._within[self._path(headings[:depth])].append(at)
        self._like = functools.cache(self._find_like)
        self._last_in = functools.cache(self._find_last_in)

    def _heading(self, block: Block) -> str:
        return f"{'#' * block.level} {self._lines[block.start].strip().lstrip('#').strip()}"

    def _path(self, headings: Sequence[Block]) -> Path:
        return tuple(self._heading_words[block] for block in headings)

    def _block_above(self, position: int) -> int:
        """The last that starts above a position, or -1."""
        return bisect.bisect_left(self._starts, position) - 1

    def _under(self, position: int, level: int) -> list[Block]:
        """The headings that text would stand under here. `level` is that of its own heading, if any."""
        above = self._block_above(position)
        headings = self._headings[above] if above >= 0 else ()
        return [block for block in headings if not level or block.level < level]

    def _find_like(self, words: str, path: Path) -> list[int]:
        """The blocks with these words in a section."""
        return [at for at in self._by_words[words] if self._path(self._headings[at][: len(path)]) == path]

    def _find_last_in(self, path: Path, with_subsections: bool) -> int:
        blocks = reversed(self._within[path])
        return next((at for at in blocks if with_subsections or len(self._headings[at]) == len(path)), -1)

    def _after(self, at: int, offset: int) -> int:
        """The position so many lines below a block, or as far as the next one."""
        if at < 0:
            return min(offset, self._starts[0] if self._starts else len(self._lines))
        limit = self._starts[at + 1] if at + 1 < len(self._starts) else len(self._lines)
        return max(self._starts[at] + 1, min(self._blocks[at].own_end + offset, limit))

    def _before(self, at: int, offset: int) -> int:
        return max(self._starts[at] - offset, self._blocks[at - 1].own_end if at else 0)

    def _last_swallowed(self, above: int, level: int) -> int:
        """The last block that a heading of this level would take for its own, if it stood below `above`."""
        while level and above + 1 < len(self._blocks) and not 0 < self._blocks[above + 1].level <= level:
            above += 1
        return above

    @functools.cached_property
    def headings(self) -> tuple[str, ...]:
        """A hash for each section. Entries come and go too often to be listed."""
        undated = (each for each in dict.fromkeys(self._headings) if each and not each[-1].entry)
        return tuple(_path_hash(self._path(each)) for each in undated)

    def has_section_of(self, place: Place) -> bool:
        return bool(self._within[path_of(place.under or ())])

    def place(self, position: int, level: int) -> Place:
        under = self._under(position, level)
        path, below = self._path(under), bisect.bisect_left(self._starts, position)

        def neighbour(at: int, offset: int) -> Neighbour | None:
            like = self._like(self._words[at], path)
            nth = bisect.bisect_left(like, at)
            return Neighbour(self._words[at], nth, offset) if like[nth : nth + 1] == [at] else None

        above = Neighbour("", 0, position)  # the top of the file
        return Place(
            level,
            under=tuple(map(self._heading, under)),
            above=neighbour(below - 1, position - self._blocks[below - 1].own_end) if below else above,
            below=neighbour(below, self._starts[below] - position) if below < len(self._starts) else None,
            holds=self._last_swallowed(below - 1, level) >= below,
        )

    def _beside(self, place: Place, like: Callable[[Neighbour], Sequence[int]]) -> list[int]:
        """The positions beside the blocks that are `like` its neighbours, the likelier first."""
        above = [self._after(at, place.above.offset) for at in like(place.above)] if place.above else []
        below = [self._before(at, place.below.offset) for at in like(place.below)] if place.below else []
        return below + above if place.holds else above + below

    def _clear_of_new_text(self, position: int, place: Place) -> int:
        """A heading that comes back goes below any text that it would take for its own."""
        above = self._block_above(position)
        last = above if place.holds else self._last_swallowed(above, place.level)
        return position if last == above else self._after(last, place.above.offset if place.above else 0)

    def _in_section(self, place: Place, path: Path) -> int:
        def like(neighbour: Neighbour) -> list[int]:
            return (
                self._like(neighbour.words, path)[neighbour.nth : neighbour.nth + 1]
                if neighbour.words
                else [-1]
            )

        for position in self._beside(place, like):
            if self._path(self._under(position, place.level)) == path:
                return self._clear_of_new_text(position, place)
        end = self._after(
            self._last_in(path, place.level > 0), max(0, place.above.offset if place.above else 0)
        )
        return self._clear_of_new_text(end, place._replace(holds=False))

    def _stands_where(self, new: Path, old: Path, old_headings: Sequence[str]) -> bool:
        """Whether the file has as many sections as it had, and the new one is in the old one's turn."""
        pairs = zip(self.headings, old_headings, strict=False)
        return len(self.headings) == len(old_headings) and (_path_hash(new), _path_hash(old)) in pairs

    def _renamed(self, place: Place, old_headings: Sequence[str]) -> Path | None:
        """The new section that has one of its neighbours. Of several, the one that stands where it stood."""
        old = path_of(place.under or ())
        for alone in (place._replace(below=None), place._replace(above=None)):
            paths = set()
            for position in self._beside(alone, lambda neighbour: self._by_words[neighbour.words]):
                under = self._under(position, place.level)
                path = self._path(under)
                is_another_entry = under and under[-1].entry and path[-1:] != old[-1:]
                if under and _path_hash(path) not in old_headings and not is_another_entry:
                    paths.add(path)
            if len(paths) > 1:
                paths = {path for path in paths if self._stands_where(path, old, old_headings)}
            if len(paths) == 1:
                return paths.pop()
        return None

    def _landing(self, place: Place, position: int) -> Landing:
        above = self._block_above(position)
        follows_block = above >= 0 and position <= self._blocks[above].own_end
        return Landing(position, lacks_gap=follows_block and bool(place.above and place.above.offset > 0))

    def at_digest(self, position: int, place: Place) -> Landing:
        """For text that stood where its digest stands."""
        clear = self._clear_of_new_text(position, place)
        return Landing(clear, lacks_gap=clear != position)

    def written_again(self, place: Place, lines: Sequence[str], old_headings: Sequence[str]) -> range | None:
        """A new section whose heading repeats the first of these lines, if they can take that one's place."""
        path = path_of([*(place.under or ()), lines[0]])
        if place.holds or not self._within[path] or _path_hash(path) in old_headings:
            return None
        heading, *inner = (self._blocks[at] for at in self._within[path][:2])
        is_same = not heading.entry and self._lines[heading.start].strip() == lines[0].strip()
        would_take_text = inner and not inner[0].level and any(map(heading_level, lines[1:]))
        last = self._last_swallowed(self._within[path][0], heading.level)
        return range(heading.start, self._after(last, 0)) if is_same and not would_take_text else None

    def find(self, places: Iterable[Place], old_headings: Sequence[str]) -> dict[Place, Landing]:
        """Where each of one digest's places is now. `old_headings` are the `headings` of that time."""
        paths = {place: path_of(place.under) for place in places if place.under is not None}
        new_paths: dict[Path, Path] = {}
        for place, path in paths.items():
            if path and not self._within[path] and (new_path := self._renamed(place, old_headings)):
                new_paths.setdefault(path, new_path)
                if len(new_path) == len(path):  # it may be a heading above it that has changed
                    new_paths |= {path[:depth]: new_path[:depth] for depth in range(1, len(path))} | new_paths
        found = {}
        for place, path in paths.items():
            depth = len(path)
            while depth and not self._within[path[:depth]] and path[:depth] not in new_paths:
                depth -= 1
            section = path[:depth] if self._within[path[:depth]] else new_paths.get(path[:depth], ())
            if missing := (place.under or ())[depth:]:
                at_the_end = Place(heading_level(missing[0]))
                found[place] = Landing(self._in_section(at_the_end, section), missing)
            else:
                found[place] = self._landing(place, self._in_section(place, section))
        return found
