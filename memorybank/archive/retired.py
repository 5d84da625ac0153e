"""Closed and edited text, and how it is kept from coming back.

A branch that did not know of a closure may have archived the same text behind a digest. After a merge,
`mb restore` would revive it. So an original is read without the text that a retirement covers.

The same words can be written again, though, and are then open. The two are told apart by `Piece.copy`:
a retirement covers copies up to its own number, and whoever archives the words later numbers them higher.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from memorybank.archive.contents import FORGOTTEN_PIECE, UNDATED, Piece, Ref, Retirement
from memorybank.markdown.lines import split_lines, with_gap, with_line_end
from memorybank.markdown.outline import Entry, entry_from_json


class Retired(NamedTuple):
    """One closed or edited block."""

    ref: Ref
    file: str
    text: str
    """With LF line ends."""
    copy: int
    entry: Entry
    """What stands for it in lists, with the id that it had."""
    retirement: Retirement
    place_id: str
    """That of undated text, by which its copies in other archives are found."""


def retired_from_json(row: Sequence[Any]) -> Retired:
    ref, file, text, copy, entry, retirement, place_id = row
    return Retired(Ref(*ref), file, text, copy, entry_from_json(entry), Retirement(*retirement), place_id)


def _lines_in(piece: Piece, retired: Retired) -> range:
    """Where a retired block is in an undated original, which may hold several blocks."""
    from memorybank.markdown.ids import Origin
    from memorybank.markdown.tree import fragment_tree

    tree = fragment_tree(piece.text, origin=Origin(piece.scope, piece.twins))
    for block in tree.blocks:
        if tree.place_ids[block] == retired.place_id and tree.text(block).split() == retired.text.split():
            return with_gap(split_lines(piece.text), block.start, block.end)
    return range(0)


class Coverage:
    """Says which retirements cover an original."""

    def __init__(self, retired: Iterable[Retired]) -> None:
        self._by_key: dict[tuple[str, str], list[Retired]] = defaultdict(list)
        self._by_id: dict[str, list[Retired]] = defaultdict(list)
        self._by_first_line: dict[tuple[str, str], list[Retired]] = defaultdict(list)
        for each in retired:
            if each.retirement.key:  # one with no key hides no archived copy
                self._by_key[each.file, each.retirement.key].append(each)
                if not each.retirement.ids:  # an earlier release closed a block's duplicates with it
                    self._by_id[each.entry.id].append(each)
                if each.entry.form == UNDATED:
                    self._by_first_line[each.file, each.text.partition("\n")[0].strip()].append(each)

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def _of_whole(self, file: str, piece: Piece) -> list[Retired]:
        """Those of the original itself, or of the block that it was archived as a duplicate of."""
        own = self._by_key.get((file, piece.key), []) if piece.form != UNDATED else []
        return own + self._by_id.get(piece.copy_of, [])

    def _of_parts(self, file: str, piece: Piece) -> Iterator[tuple[Retired, range]]:
        if piece.form == UNDATED and self._by_first_line:
            for line in dict.fromkeys(with_line_end(piece.text).split("\n")):
                for retired in self._by_first_line.get((file, line.strip()), ()):
                    if lines := _lines_in(piece, retired):
                        yield retired, lines

    def last_covered_copy(self, file: str, piece: Piece) -> int:
        """The highest number with which this original would lose any text; 0 if it is not covered."""
        covering = self._of_whole(file, piece) + [retired for retired, _ in self._of_parts(file, piece)]
        return max((retired.copy for retired in covering), default=0)

    def covered_lines(self, file: str, piece: Piece) -> set[int]:
        """Those of the original's lines that have been closed or edited."""
        if piece.retired:
            return set()
        if any(piece.copy <= retired.copy for retired in self._of_whole(file, piece)):
            return set(range(len(split_lines(piece.text))))
        covering = (lines for retired, lines in self._of_parts(file, piece) if piece.copy <= retired.copy)
        return set().union(*covering)

    def remainder(self, file: str, piece: Piece) -> Piece:
        """The original, less what has been closed or edited."""
        if not (gone := self.covered_lines(file, piece)):
            return piece
        text = "".join(line for at, line in enumerate(split_lines(piece.text)) if at not in gone)
        return piece.with_text(text) if text.strip() else FORGOTTEN_PIECE
