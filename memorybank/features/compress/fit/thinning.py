"""Lay a file out with just the blocks that it keeps, in their words, their order and under their headings."""

import itertools
from collections.abc import Collection, Iterable, Sequence

from memorybank.archive.contents import StandsFor
from memorybank.archive.folding import Fold, stretches_of
from memorybank.features.compress.fit.classifying import ClassifiedFile, staying_entries
from memorybank.features.compress.fit.units import Unit, with_needs
from memorybank.features.compress.history import History, Source, outermost
from memorybank.features.compress.layout import FileLayout
from memorybank.features.compress.marker import thinned_lead
from memorybank.features.compress.placing import DigestPlace, place_digests
from memorybank.features.compress.summary import Count
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import heading_level, is_filler, is_rule

_ROOM_FOR_DIGESTS = 1500
"""A file with fewer tokens than this has one digest at most."""
_ROOM_FOR_NAMES = 500
"""And one with fewer than this does not name the sections that went."""


def _without_empty_headings(
    blocks: set[Block], hosts: Collection[Block], title: Collection[Block]
) -> set[Block]:
    """`hosts` are the blocks in whose place a digest stands."""
    filled = {outer for host in hosts for outer in host.ancestors()}
    kept = set()
    for block in sorted(blocks, key=lambda block: -block.start):
        if block.kind is not Kind.SECTION or not block.children or block in filled or block in title:
            kept.add(block)
            filled.update(block.ancestors())
    return kept


def _up_to_a_rule(lines: Sequence[str], gap: Sequence[int]) -> list[int]:
    return list(itertools.takewhile(lambda at: not is_rule(lines[at]), gap))


def _gap_to_keep(lines: Sequence[str], above: int, below: int, gone: Collection[int]) -> Sequence[int]:
    """Of the blank lines and rules between two lines that stay, those that still set them apart.

    Where blocks go in between, that is the gap above the lower line, or failing that the gap below the upper.
    So of `A`, a gap, `B`, a gap and `C`, where `B` goes, the second gap stays.
    """

    def is_gap(at: int) -> bool:
        return at not in gone and is_filler(lines[at].lstrip("> "))

    first_gap = list(itertools.takewhile(is_gap, range(above + 1, below)))
    if len(first_gap) == below - above - 1:
        return first_gap
    last_gap = list(itertools.takewhile(is_gap, range(below - 1, above, -1)))[::-1]
    if above < 0 or below == len(lines):
        return []
    if heading_level(lines[above]):  # a rule right under it would make the section look empty
        first_gap, last_gap = _up_to_a_rule(lines, first_gap), _up_to_a_rule(lines, last_gap)
    # A rule right under text would underline it, and an LF would fuse with a lone CR above it.
    while last_gap and (
        is_rule(lines[last_gap[0]]) or (lines[above].endswith("\r") and lines[last_gap[0]] == "\n")
    ):
        del last_gap[0]
    return last_gap or first_gap


def _with_gaps(history: History, content: Iterable[int]) -> set[int]:
    lines, kept = history.tree.lines, set(content)
    for above, below in itertools.pairwise([-1, *sorted(kept), len(lines)]):
        if below > above + 1:
            kept.update(_gap_to_keep(lines, above, below, history.gone))
    return kept


class Thinner:
    """Makes the layouts of one file for one choice of units."""

    def __init__(
        self, file: ClassifiedFile, taken: Collection[Unit], target: int, file_list: Fold | None, count: Count
    ) -> None:
        self._file, self._history, self._tree = file, file.history, file.history.tree
        self._taken, self._target, self._file_list, self._count = taken, target, file_list, count
        self._has_digest = file.digest in taken
        self.movable = file.movable(staying_entries(taken)) if self._has_digest else []
        """With no room for a digest, history goes with the thinned text."""

    def _kept_blocks(self, whole: Sequence[Source], digests: Sequence[DigestPlace]) -> set[Block]:
        tree, units = self._tree, self._file.units
        hosts = [block for digest in digests for block in tree.blocks_from(digest.line, digest.line + 1)]
        inside = [tree.blocks_in(source.entry.start, source.entry.end) for source in whole]
        above = [unit for block in (*hosts, *(b[0] for b in inside if b)) for unit in units.needs_of(block)]
        blocks = {block for unit in with_needs([*self._taken, *above]) for block in unit.blocks}
        # The entries that are nested in one that stays for its own sake stay with it.
        sections = {section.start for section in tree.outline.sections}
        for start in staying_entries(self._taken) - sections:
            blocks.update(tree.blocks_in(start, start + 1)[0].descendants())
        blocks = {block for block in blocks.union(*inside) if block.start not in self._history.gone}
        return _without_empty_headings(blocks, hosts, units.title_blocks)

    def _outside_any_block(self) -> Iterable[int]:
        """The fence around a wrapped file."""
        if not self._file.is_wrapped:
            return ()
        owned = {at for block in self._tree.blocks for at in range(block.start, block.own_end)}
        return (at for at, line in enumerate(self._tree.lines) if at not in owned and not is_filler(line))

    def lay_out(self, chosen: Sequence[Source]) -> FileLayout:
        """`chosen` are the first of `movable`, which go to digests. The others stay whole."""
        history, lines = self._history, self._tree.lines
        sources = outermost([*history.archived, *chosen])
        one = self._target < _ROOM_FOR_DIGESTS
        digests = place_digests(history, sources, self._count, one=one) if self._has_digest else []
        blocks = self._kept_blocks(self.movable[len(chosen) :], digests)

        digested = {at for source in sources for at in range(source.entry.start, source.entry.end)}
        own_lines = {at for block in blocks for at in range(block.start, block.own_end)} - history.gone
        own_lines = (own_lines - digested if digests else own_lines).union(self._outside_any_block())
        # A digest keeps the gaps around the stretch in whose place it stands.
        hosts = {at for d in digests for stretch in d.stretches if stretch.start == d.line for at in stretch}
        kept = _with_gaps(history, own_lines | hosts) - hosts
        digests = [d._replace(stretches=stretches_of(set().union(*d.stretches) - kept)) for d in digests]

        thinned = set(range(len(lines))).difference(kept, *(s for d in digests for s in d.stretches))
        # No marker is needed for blank lines, or for the headings that the digests have emptied.
        headings = {section.start for section in history.outline.sections}
        if digests and all(at in headings or is_filler(lines[at]) for at in thinned):
            digests[0] = digests[0]._replace(stretches=stretches_of(thinned.union(*digests[0].stretches)))
            thinned = set()
        folds = [self._marker(thinned)] if thinned else []
        folds += [self._file_list] if self._file_list else []
        carried = {line for unit, line in self._file.carried_tasks.items() if unit in self._taken}
        return FileLayout(history, digests, folds, carried, self._file.duplicates)

    def _marker(self, thinned: set[int]) -> Fold:
        """It stands right under the title, where a reader learns at once that there is more."""
        line = (
            0 if self._file.is_wrapped else max((b.own_end for b in self._file.units.title_blocks), default=0)
        )
        lead = thinned_lead(self._tree, thinned, with_names=self._target >= _ROOM_FOR_NAMES)
        return Fold(StandsFor.THINNED, line, stretches_of(thinned), lead)
