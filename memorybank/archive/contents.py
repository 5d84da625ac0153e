"""What an archive holds: originals, and for each digest which of them it stands for."""

import enum
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from memorybank.markdown.lines import fingerprint, short_hash, split_lines
from memorybank.markdown.outline import Entry, entry_from_json
from memorybank.words.patterns import regex
from memorybank.words.secrets import redact_values, secret_values
from memorybank.words.terms import without_markup

VERSION = 3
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
    """Before version 3, the fingerprint by which its copies in other originals were closed with it."""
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
    erased: bool = False
    """Whether `mb forget` has taken text out of it, which a digest from another branch may still quote."""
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
        text = redact_values(self.text, values)
        return self if text == self.text else self.reduced_to(text)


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


class Neighbour(NamedTuple):
    """A live block beside some archived text."""

    words: str
    """A hash that no formatter changes."""
    nth: int
    """How many blocks with those words come before it in the section."""
    offset: int
    """The lines between the two, which are blank or rules."""


class LineAnchor(NamedTuple):
    """A place before version 3: so many lines from the nth live line with this hash, from the digest."""

    line: str
    nth: int
    offset: int


class Place(NamedTuple):
    """Where archived text stood among the live text."""

    level: int = 0
    """That of the archived heading which it is or stands under, if any."""
    under: tuple[str, ...] | None = None
    """The live headings above it, but for the title. None if it stood where its digest stands."""
    above: Neighbour | None = None
    below: Neighbour | None = None
    holds: bool = False
    """Whether live text stood under its heading."""
    anchors: tuple[LineAnchor, ...] = ()


class Slot(NamedTuple):
    """An original, and where it goes back."""

    place: Place
    ref: Ref
    turn: int = 0
    """Where originals of several digests go back to one place, the lower turn comes first."""


class Borrowed(NamedTuple):
    """A range of the slots of an earlier digest, which saves listing them again."""

    earlier: int
    """Its index in `Part.after`."""
    start: int
    end: int


class WrittenLine(NamedTuple):
    """A line that a digest was written with, and the originals that it came from."""

    hash: str
    sources: tuple[Ref, ...] = ()


class StandsFor(enum.StrEnum):
    HISTORY = "history"
    """A digest with statements, in the place of its entries."""
    THINNED = "thinned"
    """A file's one marker for the text that was taken out here and there."""
    FILES = "files"
    """The list of the files that went whole."""
    DISTILLED = "distilled"
    """A file's whole text from before `mb distill`. Its `written` are the blocks that replaced that."""


class Part(NamedTuple):
    """What an archive says of one digest. `lineage.resolve` adds what that leaves to earlier ones."""

    slots: Sequence[Slot | Borrowed]
    written: Sequence[WrittenLine] = ()
    kind: StandsFor = StandsFor.HISTORY
    after: Sequence[str] = ()
    """The addresses of the digests that it replaced. The lines written for those count as its own."""
    files: Sequence[str] = ()
    """The archives of the files that it lists."""
    headings: Sequence[str] = ()
    """A hash of each live heading, which tells a renamed one from the others. Empty if they are as before."""
    room: int = 0
    """If it was rebuilt, the tokens that its statements first had, so that it does not shrink each time."""
    notes: Sequence[str] = ()
    """The ids of the notes in commit messages that were distilled with it."""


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
    """That in which it was first written, which says what its hashes are of."""

    def named_headings(self) -> list[str]:
        """Those in its places and scopes."""
        slots = (slot for part in self.parts if part for slot in part.slots if isinstance(slot, Slot))
        paths = [*(slot.place.under or () for slot in slots), *(piece.scope for piece in self.pieces)]
        return list(dict.fromkeys(heading for path in paths for heading in path))

    def with_headings(self, changed: Callable[[str], str]) -> "Archive":
        """With each heading that is named in its places and scopes changed so."""

        def slot_now(slot: Slot | Borrowed) -> Slot | Borrowed:
            if isinstance(slot, Borrowed) or not slot.place.under:
                return slot
            return slot._replace(place=slot.place._replace(under=tuple(map(changed, slot.place.under))))

        pieces = [piece._replace(scope=tuple(map(changed, piece.scope))) for piece in self.pieces]
        parts = [part and part._replace(slots=list(map(slot_now, part.slots))) for part in self.parts]
        return self._replace(pieces=pieces, parts=parts)

    def credentials(self) -> set[str]:
        texts = [*(piece.text for piece in self.pieces), *self.named_headings()]
        return {value for text in texts for value in secret_values(text)}

    def without_credentials(self, values: Collection[str]) -> "Archive":
        masked = self._replace(pieces=[piece.without_credentials(values) for piece in self.pieces])
        return masked.with_headings(lambda heading: redact_values(heading, values))


class Retired(NamedTuple):
    """One closed or edited block."""

    ref: Ref
    file: str
    text: str
    """With LF line ends."""
    copy: int
    """Counts up where the same words are closed again."""
    entry: Entry
    """What stands for it in lists, with the id that it had."""
    retirement: Retirement
    place_id: str
    """That of undated text, by which its copies in other archives are found."""


def retired_from_json(row: Sequence[Any]) -> Retired:
    ref, file, text, copy, entry, retirement, place_id = row
    return Retired(Ref(*ref), file, text, copy, entry_from_json(entry), Retirement(*retirement), place_id)


_ARCHIVE_NAME = regex(r"`mb show [0-9a-f.]+`")


def line_hash(text: str, version: int = VERSION) -> str:
    """The same whichever archive a digest's first line names, and from version 2 whatever the form."""
    words = _ARCHIVE_NAME.sub("", " ".join(text.split()))
    return short_hash(words if version == 1 else without_markup(words), 8)
