"""What a digest stands for, from its own archive and from those of the digests before it."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import (
    MISSING_PIECE,
    Archive,
    Borrowed,
    Damage,
    Part,
    Piece,
    Place,
    Ref,
    Slot,
    WrittenLine,
    line_hash,
)
from memorybank.archive.format import MOST_SLOTS, damaged
from memorybank.errors import MbError, newer_format
from memorybank.markdown import digests
from memorybank.markdown.digests import END
from memorybank.markdown.lines import (
    BULLET,
    OPEN_BOXES,
    fingerprint,
    task_box,
    with_box,
    with_line_end,
)
from memorybank.markdown.outline import Digest, Outline

# A digest's whole record, from what its own archive says and what the digests before it did.
#
# A file that is compressed after every update gets a new digest each time, which is much like the last.
# Its archive lists only the difference. Otherwise the archives would grow with the square of the text.

Load = Callable[[str], Archive]
"""Gives the archive of a name, or raises MbError."""


class DigestRecord:
    """All that the archives know of one digest."""

    def __init__(self, address: str, version: int, part: Part, earlier: Sequence["DigestRecord"]) -> None:
        self.address, self.version, self.part, self._earlier = address, version, part, earlier
        self.headings: Sequence[str] = part.headings or (earlier[0].headings if earlier else ())
        self.slots: list[Slot] = []
        """Its originals, in the order in which they stood."""
        for slot in part.slots:
            if isinstance(slot, Slot):
                self.slots.append(slot)
            elif 0 <= slot.earlier < len(earlier) and len(self.slots) <= MOST_SLOTS:
                self.slots += earlier[slot.earlier].slots[slot.start : slot.end]
            else:
                raise damaged(digests.split_address(address)[0], "the marker of a digest has been changed")

    def less(self, archives: Collection[str]) -> "DigestRecord":
        """That of a list of files, with these taken off."""
        part = self.part._replace(files=[name for name in self.part.files if name not in archives])
        return DigestRecord(self.address, self.version, part, self._earlier)

    @functools.cached_property
    def written(self) -> dict[str, list[tuple[Ref, ...]]]:
        """By its hash, each line that was ever written for the digest, with its sources each time."""
        found = defaultdict(list)
        seen, waiting = {self.address}, [self]
        while waiting:
            record = waiting.pop()
            for line in record.part.written:
                found[line.hash].append(line.sources)
            waiting += [earlier for earlier in record._earlier if earlier.address not in seen]
            seen.update(earlier.address for earlier in record._earlier)
        return dict(found)


class Lineage:
    """Works out each digest's record once."""

    def __init__(self, load: Load) -> None:
        self.load = load
        self._records: dict[str, DigestRecord] = {}

    def piece(self, ref: Ref) -> Piece:
        pieces = self.load(ref.archive).pieces
        return pieces[ref.at] if 0 <= ref.at < len(pieces) else MISSING_PIECE

    def originals_of_file(self, name: str) -> list["Original"]:
        """Those of a file that was archived whole, from the name of its archive."""
        return list(Originals(self, Counter()).of(self.at(name)))

    def of_digest(self, digest: Digest) -> DigestRecord:
        if digest.version > digests.VERSION:
            raise newer_format("A digest", digest.version)
        if not digest.archive:
            raise MbError("A digest's marker names no archive.", "Get the marker back from git history.")
        record = self.at(digests.address(digest.archive, digest.part))
        return record.less(digest.less.split()) if digest.less else record

    def _part(self, address: str) -> Part:
        name, number = digests.split_address(address)
        parts = self.load(name).parts
        if part := parts[number - 1] if number <= len(parts) else None:
            return part
        raise damaged(name, f"the marker of its digest number {number} is gone or has been changed")

    def at(self, address: str) -> DigestRecord:
        """A line of digests can be thousands long, so it is walked with a stack and not by recursion."""
        stack = {address: None}
        while address not in self._records:
            top = next(reversed(stack))
            name, part = digests.split_address(top)[0], self._part(top)
            unknown = next((earlier for earlier in part.after if earlier not in self._records), None)
            if unknown is None:
                earlier = [self._records[each] for each in part.after]
                self._records[top] = DigestRecord(top, self.load(name).version, part, earlier)
                del stack[top]
            elif unknown in stack:
                raise damaged(name, "a digest in it is said to follow itself")
            else:
                stack[unknown] = None
        return self._records[address]


def _borrowing(slots: Sequence[Slot], earlier: Sequence[DigestRecord]) -> Iterator[Slot | Borrowed]:
    places = {
        slot: (index, at) for index, record in enumerate(earlier) for at, slot in enumerate(record.slots)
    }
    run = None
    for slot in slots:
        place = places.get(slot)
        if run and place == (run.earlier, run.end):
            run = run._replace(end=run.end + 1)
            continue
        if run:
            yield run
        run = Borrowed(place[0], place[1], place[1] + 1) if place else None
        if not run:
            yield slot
    if run:
        yield run


def as_difference(part: Part, replaced: Sequence[DigestRecord]) -> Part:
    """The part, less what the digests that it replaces already say. Version 1 says too little to build on."""
    slots = [slot for slot in part.slots if isinstance(slot, Slot)]
    own = set(slots)
    earlier = [record for record in replaced if record.version > 1 and not own.isdisjoint(record.slots)]

    def is_known(line: WrittenLine) -> bool:
        return any(line.sources in record.written.get(line.hash, ()) for record in earlier)

    return part._replace(
        slots=list(_borrowing(slots, earlier)),
        written=[line for line in dict.fromkeys(part.written) if not is_known(line)],
        after=[record.address for record in earlier],
        headings=() if earlier and earlier[0].headings == part.headings else part.headings,
    )


# List the originals behind the digests of one file.


class Original(NamedTuple):
    piece: Piece
    ref: Ref
    place: Place
    turn: int
    text: str
    """As it goes back: with the line ends that the live file has now, and the ticks made in the digest."""


def live_copies(lines: Sequence[str], outline: Outline) -> Counter[str]:
    """By fingerprint, how many identical entries a file has."""
    return Counter(fingerprint(lines[entry.start : entry.lead_end]) for entry in outline.entries)


class Originals:
    """Gives each original once, though after a merge digests may overlap, or stand for a live entry."""

    def __init__(self, lineage: Lineage, live: Counter[str]) -> None:
        self._lineage, self._live = lineage, live
        self._given: set[tuple[str, int]] = set()

    def _is_new(self, piece: Piece) -> bool:
        is_live = not piece.apart and piece.copy <= self._live[piece.key]
        return not is_live and (piece.key, piece.copy) not in self._given

    def of(self, record: DigestRecord, line_end: str = "") -> Iterator[Original]:
        """`line_end` is that of the digest, which git may have converted since."""
        for place, ref, turn in record.slots:
            piece = self._lineage.piece(ref)
            if piece.damage is Damage.MISSING or self._is_new(piece):
                self._given.add((piece.key, piece.copy))
                converted = line_end not in ("", self._lineage.load(ref.archive).line_end)
                text = with_line_end(piece.text, line_end) if converted else piece.text
                yield Original(piece, ref, place, turn, text)


# Tell the lines that a digest was written with from those that someone has added, whatever their form.

_MOST_WRAPPED = 60
"""The most lines that a formatter is taken to have made of one."""


class BodyLine(NamedTuple):
    """A line of a digest as it was written, which is several in the file if it has been wrapped."""

    start: int
    end: int
    is_added: bool
    tellings: Sequence[tuple[Ref, ...]] = ()
    """Each time that it was written, its sources. Version 1 does not know them."""


def _as_first_written(text: str) -> Iterator[str]:
    """What a line may have been. A hash may hold the bullet, the box and the escapes, which others change."""
    for words in (text, text.replace("\\", "")):
        yield words
        if bullet := BULLET.match(words):
            line = f"- {words[bullet.end() :]}"
            yield from (with_box(line, box) for box in OPEN_BOXES)


def _tellings(text: str, record: DigestRecord) -> Sequence[tuple[Ref, ...]] | None:
    for spelling in _as_first_written(text) if record.version == 1 or task_box(text) else [text]:
        if tellings := record.written.get(line_hash(spelling, record.version)):
            return tellings
    return None


def _line_at(lines: Sequence[str], start: int, limit: int, record: DigestRecord) -> BodyLine:
    for end in range(start + 1, min(limit, start + _MOST_WRAPPED) + 1):
        if not lines[end - 1].strip():
            break
        if tellings := _tellings(" ".join(lines[start:end]), record):
            return BodyLine(start, end, False, tellings)
    return BodyLine(start, start + 1, is_added=True)


def read_body(lines: Sequence[str], digest: Digest, record: DigestRecord) -> Iterator[BodyLine]:
    """All that is between the digest's markers, but for blank lines."""
    at = digest.start + 1
    while at < digest.end:
        if lines[at].strip() in ("", END):
            at += 1
        else:
            yield (line := _line_at(lines, at, digest.end, record))
            at = line.end
