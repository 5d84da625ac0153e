"""Cut the text that leaves a file into originals, and store only those that no archive holds yet."""

import bisect
import functools
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, Cited, Damage, Piece, Ref
from memorybank.archive.expansion import Expansion, Placed
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.ids import Identity, identities, scope_of
from memorybank.markdown.lines import is_filler
from memorybank.markdown.tree import Tree


class Cuts(NamedTuple):
    """What the caller knows of the text that goes, by the first lines of its blocks."""

    starts: Collection[int] = ()
    """Undated blocks that are to be originals of their own, as entries are."""
    closed: Collection[int] = ()
    duplicates: Collection[int] = ()


class PieceCutter:
    def __init__(
        self, expansion: Expansion, tree: Tree, kept: Collection[int], live: Counter[str], cuts: Cuts
    ) -> None:
        self.pieces: list[Piece] = []
        """The new originals."""
        self._lines, self._tree, self._kept, self._live, self._cuts = expansion.lines, tree, kept, live, cuts
        self._entries = {entry.start: entry for entry in tree.outline.entries}
        self._stored = {placed.start: placed for placed in expansion.placed if placed.end > placed.start}
        self._taken = {(p.original.piece.key, p.original.piece.copy) for p in expansion.placed}
        self._last_copy: Counter[str] = Counter()
        self._ref_at: dict[int, Ref] = {}
        """By the line that each original starts on."""

    def refs(self, stretch: range) -> Iterator[Ref]:
        """The originals that make up these lines."""
        start = stretch.start
        while start < stretch.stop:
            old = self._stored.get(start)
            if old and old.end > stretch.stop:
                old = None  # part of it has been restored
            end = old.end if old else self._piece_end(start, stretch.stop)
            self._ref_at[start] = self._stored_again(old) if old else self._store(self._new_piece(start, end))
            yield self._ref_at[start]
            start = end

    def cited(self, line: int) -> Cited:
        """The block on this line, as an archive names it. Call this after all calls of `refs`."""
        start = self._starts[bisect.bisect(self._starts, line) - 1]
        return Cited(self._ref_at[start], line - start)

    @functools.cached_property
    def _starts(self) -> list[int]:
        return sorted(self._ref_at)

    def _store(self, piece: Piece) -> Ref:
        self.pieces.append(piece)
        return Ref("", len(self.pieces) - 1)

    def _stored_again(self, old: Placed) -> Ref:
        """An old original stays where it is, unless it was ticked or would pass for a live entry."""
        piece, text = old.original.piece, "".join(self._lines[old.start : old.end])
        passes_for_live = not piece.apart and piece.copy <= self._live[piece.key]
        is_unchanged = text.splitlines() == piece.text.splitlines() and text == old.original.text
        if is_unchanged and not passes_for_live:
            return old.original.ref
        if piece.damage is not Damage.NONE:
            piece = piece.with_text(text)
        copy = self._next_copy(piece.key) if passes_for_live else piece.copy
        return self._store(piece._replace(text=text, copy=copy))

    def _next_copy(self, key: str) -> int:
        """Identical texts are numbered after those that stay live, so that each comes back exactly once."""
        copy = max(self._live[key], self._last_copy[key]) + 1
        while (key, copy) in self._taken:
            copy += 1
        self._last_copy[key] = copy
        return copy

    def _piece_end(self, start: int, limit: int) -> int:
        """An original takes the blank lines after it, and ends where something else begins."""
        own_end = self._entries[start].lead_end if start in self._entries else self._undated_end(start, limit)
        for at in range(start + 1, limit):
            if (
                at in self._stored
                or at in self._entries
                or (at >= own_end and not is_filler(self._lines[at]))
            ):
                return at
        return limit

    def _undated_end(self, start: int, limit: int) -> int:
        """A block and its next siblings are one original, since they have one scope. A section is alone."""
        blocks = self._tree.blocks_from(start, limit)
        first = next(blocks, None)
        if not first or first.start > start:
            return first.start if first else limit
        end = first.end
        for block in blocks:
            if block.entry or block.start in self._cuts.starts:
                return block.start
            if block.start >= end:
                if block.parent is not first.parent or Kind.SECTION in (block.kind, first.kind):
                    return block.start
                end = block.end
        return limit

    def _new_piece(self, start: int, end: int) -> Piece:
        piece = Piece("", "", apart=True).with_text("".join(self._lines[start:end]))
        piece = piece._replace(copy=self._next_copy(piece.key))
        blocks = self._tree.blocks_in(start, end)
        orders = self._twin_orders
        piece = piece._replace(
            twins={block.start - start: orders[block] for block in blocks if block in orders}
        )
        if entry := self._entries.get(start):
            apart = not entry.date or start in self._cuts.closed
            piece = piece._replace(aliases=entry.aliases, within=entry.within)
            return piece._replace(form=entry.form, date=entry.date, section=entry.section, apart=apart)
        if not blocks:
            return piece
        scope = tuple(scope_of(blocks[0], self._lines))
        return piece._replace(form=UNDATED, scope=scope)

    @functools.cached_property
    def _twin_orders(self) -> dict[Block, int]:
        """The order of each twin that leaves and is not the first.

        Those that stay are counted first, as the live file will count them, so no id is lost.
        """
        twins: dict[Identity, list[Block]] = {}
        for block, identity in identities(self._may_have_twins_elsewhere(), self._lines):
            twins.setdefault(identity, []).append(block)
        stored = {at for placed in self._stored.values() for at in range(placed.start, placed.end)}
        orders: dict[Block, int] = {}
        for blocks in twins.values():
            blocks.sort(key=lambda block: (block.start not in self._kept, block.start in stored))
            orders |= {block: order for order, block in enumerate(blocks, 1) if order > 1}
        return orders

    def _may_have_twins_elsewhere(self) -> Iterator[Block]:
        """All but what is in an entry with a first line of its own, which most of a long log is."""
        openings = Counter(self._lines[start].strip() for start in self._entries)
        skip_to = 0
        for block in self._tree.blocks:
            if (
                block.entry
                and openings[self._lines[block.start].strip()] == 1
                and block.entry.lead_end == block.end
            ):
                skip_to = block.end
            elif block.start >= skip_to:
                yield block
