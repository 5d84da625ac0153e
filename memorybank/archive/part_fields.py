"""A digest's record as the JSON of a `stands-for` marker. docs/formats.md says what each field means."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from memorybank.archive.contents import Anchor, Borrowed, Cited, Part, Ref, Slot, StandsFor, WrittenLine

MOST_SLOTS = 2_000_000
"""No digest stands for more originals. A forged one could ask for enough to exhaust the memory."""


def _ranges(refs: Iterable[Ref], own: str) -> list[list[str | int]]:
    """References that follow each other, as `[archive, first, end]`."""
    ranges: list[list[str | int]] = []
    for archive, at in refs:
        name = "" if archive == own else archive
        if ranges and ranges[-1][0] == name and ranges[-1][2] == at:
            ranges[-1][2] = at + 1
        else:
            ranges.append([name, at, at + 1])
    return ranges


def _runs(slots: Sequence[Slot | Borrowed], own: str, version: int) -> Iterator[object]:
    """Slots that go to one place make one run: `[anchors, ranges]`, and then their turn if they have one."""

    def place_of(slot: Slot | Borrowed) -> tuple[tuple[Anchor, ...], int] | None:
        return (slot.anchors, slot.turn) if isinstance(slot, Slot) else None

    for place, group in itertools.groupby(slots, key=place_of):
        if place is None:
            yield from group
            continue
        anchors, turn = place
        flat = list(itertools.chain(*(anchors[:1] if version == 1 else anchors)))
        ranges = _ranges((slot.ref for slot in group if isinstance(slot, Slot)), own)
        yield [flat or None, ranges, turn] if turn else [flat or None, ranges]


def _citation(cited: Cited, own: str) -> str:
    """`9f3a61c2/4:2` is line 2 of that archive's original 4, and `4:2` the same in this archive."""
    archive = "" if cited.ref.archive in (own, "") else f"{cited.ref.archive}/"
    return f"{archive}{cited.ref.at}:{cited.line}"


def part_fields(part: Part, own: str, version: int) -> dict[str, Any]:
    """`own` is the name of the archive that the part is in, if it has one yet."""
    runs = list(_runs(part.slots, own, version))
    if version == 1:
        return {"lines": " ".join(line.hash for line in part.written), "runs": runs}
    by_sources: dict[str, list[str]] = defaultdict(list)
    for line in part.written:
        by_sources[" ".join(_citation(cited, own) for cited in line.sources)].append(line.hash)
    fields = {
        "kind": "" if part.kind is StandsFor.HISTORY else part.kind,
        "after": list(part.after),
        "files": list(part.files),
        "runs": runs,
        "lines": {sources: " ".join(hashes) for sources, hashes in by_sources.items()},
    }
    return {name: value for name, value in fields.items() if value}


def _read_slots(runs: list[Any], own: str) -> Iterator[Slot | Borrowed]:
    for run in runs:
        if isinstance(run[0], int):
            yield Borrowed(*map(int, run))
            continue
        place, ranges, turn = run[0] or [], run[1], int(run[2]) if run[2:] else 0
        anchors = tuple(
            Anchor(str(place[at]), int(place[at + 1]), int(place[at + 2])) for at in range(0, len(place), 3)
        )
        for archive, first, end in ranges:
            yield from (Slot(anchors, Ref(str(archive) or own, at), turn) for at in range(first, end))


def _read_citation(text: str, own: str) -> Cited:
    archive, _, place = text.rpartition("/")
    at, line = place.split(":")
    return Cited(Ref(archive or own, int(at)), int(line))


def read_part(fields: dict[str, Any], own: str, version: int) -> Part:
    """Raises one of Python's own errors if the fields are not those of a digest."""
    slots = list(itertools.islice(_read_slots(fields.get("runs", []), own), MOST_SLOTS + 1))
    if len(slots) > MOST_SLOTS:
        raise ValueError("too many originals")
    written = []
    for citations, hashes in ({"": fields["lines"]} if version == 1 else fields.get("lines", {})).items():
        sources = tuple(_read_citation(citation, own) for citation in citations.split())
        written += [WrittenLine(hashed, sources) for hashed in hashes.split()]
    return Part(
        slots,
        written,
        StandsFor(fields.get("kind", StandsFor.HISTORY)),
        after=tuple(map(str, fields.get("after", ()))),
        files=tuple(map(str, fields.get("files", ()))),
    )
