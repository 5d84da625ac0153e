"""A digest's whole record, from what its own archive says and what the digests before it did.

A file that is compressed after every update gets a new digest each time, which is much like the last.
Its archive lists only the difference. Otherwise the archives would grow with the square of the text.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from memorybank.archive.contents import (
    MISSING_PIECE,
    Archive,
    Borrowed,
    Cited,
    Part,
    Piece,
    Ref,
    Slot,
    WrittenLine,
)
from memorybank.archive.format import damaged
from memorybank.archive.part_fields import MOST_SLOTS
from memorybank.errors import MbError, newer_format
from memorybank.markdown import digests
from memorybank.markdown.outline import Digest

Load = Callable[[str], Archive]
"""Gives the archive of a name, or raises MbError."""


class DigestRecord:
    """All that the archives know of one digest."""

    def __init__(self, address: str, version: int, part: Part, earlier: Sequence["DigestRecord"]) -> None:
        self.address, self.version, self.part, self._earlier = address, version, part, earlier
        self.slots: list[Slot] = []
        """Its originals, in the order in which they stood."""
        for slot in part.slots:
            if isinstance(slot, Slot):
                self.slots.append(slot)
            elif 0 <= slot.earlier < len(earlier) and len(self.slots) <= MOST_SLOTS:
                self.slots += earlier[slot.earlier].slots[slot.start : slot.end]
            else:
                raise damaged(digests.split_address(address)[0], "the marker of a digest has been changed")

    @functools.cached_property
    def written(self) -> dict[str, list[tuple[Cited, ...]]]:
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

    def of_digest(self, digest: Digest) -> DigestRecord:
        if digest.version > digests.VERSION:
            raise newer_format("A digest", digest.version)
        if not digest.archive:
            raise MbError("A digest's marker names no archive.", "Get the marker back from git history.")
        return self.at(digests.address(digest.archive, digest.part))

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
    )
