"""What an archive holds: originals, and for each digest which of them it stands for."""

import enum
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from memorybank.markdown.lines import fingerprint, short_hash, split_lines, with_gap, with_line_end
from memorybank.markdown.outline import Entry, entry_from_json
from memorybank.words.patterns import regex
from memorybank.words.secrets import redact_values
from memorybank.words.terms import without_markup

VERSION = 2
NAME = regex(r"[0-9a-f]{8}")
UNDATED = "undated"
"""The `form` of an original that is no entry."""


class Damage(enum.Enum):
    """What has happened to an original since it was archived."""

    NONE = enum.auto()
    REFORMATTED_OR_CHANGED = enum.auto()
    """Version 1 cannot tell which."""
    CHANGED = enum.auto()
    MISSING = enum.auto()


class How(enum.StrEnum):
    """In which way text was retired."""

    CLOSED = "closed"
    EDITED = "edited"
    TICKED = "ticked"
    UNDONE = "undone"
    SWEPT = "swept"
    """It was closed already, by a later entry or by its own status, and has now left the file."""
    DUPLICATE = "duplicate"


class Retirement(NamedTuple):
    """When and why text was closed or edited. No digest stands for such text."""

    on: str
    reason: str = ""
    successor: str = ""
    """The id of the block that replaced it."""
    by: str = ""
    how: str = ""
    """One of `How`."""
    id: str = ""
    """The id that the block had, which its text no longer gives if a credential in it was masked."""
    key: str = ""
    """Likewise its fingerprint. Empty where copies of it in other originals are not closed with it."""
    superseded: str = ""
    """For a plan, the ids of the earlier plans that it had closed, with spaces between."""
    ids: str = ""
    """Likewise the ids that its blocks had, in reading order."""


class Piece(NamedTuple):
    """A stretch of original text: one entry at most, and the blank lines after it."""

    text: str
    key: str
    """The fingerprint of the text. With `copy` it names the piece on every branch."""
    copy: int = 1
    form: str = ""
    """The entry's form, or UNDATED, or nothing where the piece is only what lay between others."""
    date: str | None = None
    section: str = ""
    apart: bool = False
    """Whether the same text in the live file would be a new writing, and not this piece again."""
    words: str = ""
    """A hash of the words in any form, which tells a formatter's work from damage."""
    scope: Sequence[str] = ()
    twins: Mapping[int, int] = {}
    """With `scope`, what the ids of its blocks depend on. See `markdown.ids.Origin`."""
    copy_of: str = ""
    """The id of the block that stayed, if an earlier release archived this as its duplicate."""
    aliases: Sequence[str] = ()
    within: str = ""
    """Both as its entry had them, since only its file could say. See `markdown.outline.Entry`."""
    retired: Retirement | None = None
    damage: Damage = Damage.NONE

    def with_text(self, text: str) -> "Piece":
        """The piece as it would have been archived with this text."""
        key = fingerprint(split_lines(text))
        return self._replace(text=text, key=key, words=words_hash(text), damage=Damage.NONE)

    def reduced_to(self, text: str) -> "Piece":
        """With less text. It must not pass for another piece that reads the same, or one would be lost."""
        reduced = self.with_text(text)
        if self.form == UNDATED and self.words:
            return reduced._replace(key=self.key)
        return reduced._replace(copy=self.copy + int(short_hash(self.key, 5), 16))

    def without_credentials(self, values: Collection[str]) -> "Piece":
        text, scope = redact_values(self.text, values), [redact_values(line, values) for line in self.scope]
        if text == self.text and scope == list(self.scope):
            return self
        return self.reduced_to(text)._replace(scope=scope)


FORGOTTEN_PIECE = Piece("", fingerprint([]), copy=0)
"""Keeps the place of a forgotten original. As copy 1 it would pass for the first piece of blank lines."""
MISSING_PIECE = FORGOTTEN_PIECE._replace(damage=Damage.MISSING)


def words_hash(text: str) -> str:
    return short_hash("".join(map(without_markup, split_lines(text))), 6)


class Ref(NamedTuple):
    """Names one original."""

    archive: str
    """Empty in an archive that has no name yet, for its own originals."""
    at: int


class Anchor(NamedTuple):
    """A place in the live text: so many lines from the nth line with this hash, counted from the digest."""

    line: str
    nth: int
    offset: int


class Slot(NamedTuple):
    """An original, and where it goes back: at the first anchor that is found, or with none at the digest."""

    anchors: tuple[Anchor, ...]
    ref: Ref
    turn: int = 0
    """Where originals of several digests go back to one place, the lower turn comes first."""


class Borrowed(NamedTuple):
    """A range of the slots of an earlier digest, which saves listing them again."""

    earlier: int
    """Its index in `Part.after`."""
    start: int
    end: int


class Cited(NamedTuple):
    """The block that begins so many lines into an original."""

    ref: Ref
    line: int


class WrittenLine(NamedTuple):
    """A line that a digest was written with, and the blocks that it came from."""

    hash: str
    sources: tuple[Cited, ...] = ()


class StandsFor(enum.StrEnum):
    HISTORY = "history"
    """A digest with statements, in the place of its entries."""
    THINNED = "thinned"
    """A file's one marker for the text that was taken out here and there."""
    FILES = "files"
    """The list of the files that went whole."""


class Part(NamedTuple):
    """What an archive says of one digest. `lineage.resolve` adds what that leaves to earlier ones."""

    slots: Sequence[Slot | Borrowed]
    written: Sequence[WrittenLine] = ()
    kind: StandsFor = StandsFor.HISTORY
    after: Sequence[str] = ()
    """The addresses of the digests that it replaced. The lines written for those count as its own."""
    files: Sequence[str] = ()
    """The archives of the files that it lists."""


class Archive(NamedTuple):
    bank: str
    file: str
    line_end: str
    pieces: Sequence[Piece]
    parts: Sequence[Part | None]
    """None for one whose marker is damaged."""
    whole_file: bool = False
    """Whether the file went whole. Its one part then lists all of its text."""
    byte_order_mark: str = ""
    """In hex, that of a file that went whole."""
    version: int = VERSION


# Closed and edited text, and how it is kept from coming back.
#
# A branch that did not know of a closure may have archived the same text behind a digest. After a merge,
# `mb restore` would revive it. So an original is read without the text that a retirement covers.
#
# The same words can be written again, though, and are then open. The two are told apart by `Piece.copy`:
# a retirement covers copies up to its own number, and whoever archives the words later numbers them higher.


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
