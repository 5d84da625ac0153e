"""Take text out of originals and digests, so that all else restores as before."""

import bisect
import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from memorybank.archive.contents import FORGOTTEN_PIECE, Archive, Cited, Part, Piece, Ref, Slot
from memorybank.archive.lineage import BodyLine, DigestRecord, Skeleton
from memorybank.markdown.lines import split_lines
from memorybank.markdown.notes import CLOSURE, FORGOTTEN
from memorybank.markdown.outline import Digest
from memorybank.words.likeness import pair_set, share_within, word_set

Erased = Mapping[Ref, Collection[int]]
"""For each original that loses any, the lines that it loses."""

_TELLING = 5
"""A word of this length is unlikely to be a digest's own."""


def unquoted(text: str, ids: Mapping[str, str]) -> str:
    """The text without the words that closures quote. `ids` maps what they name to what was forgotten."""

    def replacement(quote: re.Match[str]) -> str:
        is_quoted = quote[1] in ids and quote[2] is not None
        return f" (closes {ids[quote[1]]}: {FORGOTTEN})" if is_quoted else quote[0]

    return CLOSURE.sub(replacement, text)


def _moved_up(line: int, gone: Collection[int]) -> int:
    return line - sum(at < line for at in gone)


def _piece_without(piece: Piece, gone: Collection[int], quotes: Mapping[str, str]) -> Piece:
    text = "".join(line for at, line in enumerate(split_lines(piece.text)) if at not in gone)
    if gone and not text.strip():
        return FORGOTTEN_PIECE
    if (text := unquoted(text, quotes)) == piece.text:
        return piece
    twins = {_moved_up(at, gone): order for at, order in piece.twins.items() if at not in gone}
    return piece.reduced_to(text)._replace(twins=twins)


def _citing_anew(part: Part, erased: Erased) -> Part:
    """The part, with the line numbers that its sources have once the lines above them are gone."""
    written = []
    for line in part.written:
        sources = [
            Cited(ref, _moved_up(at, erased.get(ref, ())))
            for ref, at in line.sources
            if at not in erased.get(ref, ())
        ]
        written.append(line._replace(sources=tuple(sources)))
    return part._replace(written=written)


def archive_without(name: str, archive: Archive, erased: Erased, quotes: Mapping[str, str]) -> Archive:
    """Each original keeps its number, because digests on other branches count on it."""
    pieces = [
        _piece_without(piece, erased.get(Ref(name, at), ()), quotes)
        for at, piece in enumerate(archive.pieces)
    ]
    return archive._replace(
        pieces=pieces, parts=[part and _citing_anew(part, erased) for part in archive.parts]
    )


def tells_of(line: BodyLine, erased: Erased, is_by_model: bool) -> bool:
    """Whether a digest's line comes from erased text. One that another original says as well may stay.

    A model's line cites whole entries, and may tell of any part of them.
    """
    cited = [sources for sources in line.tellings if sources]
    if is_by_model:
        return any(erased.get(source.ref) for sources in cited for source in sources)
    return bool(cited) and all(
        any(source.line in erased.get(source.ref, ()) for source in sources) for sources in cited
    )


class WordJudge:
    """Version 1 of the archive does not know where a digest's lines came from, so their words must say."""

    def __init__(self, erased: Sequence[str], kept: Sequence[str]) -> None:
        """Each text is an original, or the erased or kept part of one, with its date."""
        self._erased, self._kept = list(map(self._marks, erased)), list(map(self._marks, kept))
        only_erased = set().union(*self._erased).difference(*self._kept)
        self._telling = {mark for mark in only_erased if len(mark) >= _TELLING}

    @staticmethod
    def _marks(text: str) -> set[str]:
        return pair_set(text) | word_set(text)

    def tells_of_erased(self, line: str) -> bool:
        said = self._marks(line)
        likeliest_kept = max((share_within(said, kept) for kept in self._kept), default=0)
        return bool(said & self._telling) or any(share_within(said, e) > likeliest_kept for e in self._erased)


def emptied_groups(body: Sequence[BodyLine], before: Sequence[str], gone: Collection[int]) -> Iterator[int]:
    """The lines, such as `- 2025-03-17` or `- Queue:`, of which all that was nested in them is gone."""

    def depth(line: BodyLine) -> int:
        return len(before[line.start]) - len(before[line.start].lstrip())

    emptied = set(gone)
    for index, line in reversed(list(enumerate(body))):
        starts = set()
        for below in body[index + 1 :]:
            if depth(below) <= depth(line):
                break
            starts.add(below.start)
        if starts and starts <= emptied and not line.is_added and not any(line.tellings):
            emptied.add(line.start)
            yield from range(line.start, line.end)


def reanchored(
    before: Sequence[str],
    after: Sequence[str],
    digests: Sequence[Digest],
    digest: Digest,
    record: DigestRecord,
) -> Part:
    """The digest's part, with no anchor on a line that goes or changes.

    `after` has an empty string for each line of `before` that goes.
    """
    marked = {line for each in digests for line in range(each.start, each.end)}
    live = [line for line in range(len(before)) if line not in marked]
    old = Skeleton([before[line] for line in live])
    new = Skeleton([after[line] for line in live if after[line]])
    new_position = [0, *itertools.accumulate(bool(after[line]) for line in live)]
    home = bisect.bisect_left(live, digest.start)

    def slot_now(slot: Slot) -> Slot:
        position = old.find(slot.anchors, home)
        if position is None or new.find(slot.anchors, new_position[home]) == new_position[position]:
            return slot
        to_next = slot.anchors[0].offset <= 0
        anchors = new.anchors(
            new_position[position], new_position[home], to_next=to_next, version=record.version
        )
        return slot._replace(anchors=anchors)

    slots = list(map(slot_now, record.slots))
    return record.part if slots == record.slots else record.part._replace(slots=slots)
