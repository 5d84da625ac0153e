"""Take text out of originals and digests, so that all else restores as before."""

import bisect
import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.archive.contents import FORGOTTEN_PIECE, Archive, Cited, Part, Piece, Ref, Slot
from memorybank.archive.folding import Cuts, Fold, Folded, Sharing, fold_of, store_folded
from memorybank.archive.lineage import BodyLine, DigestRecord, Skeleton
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change
from memorybank.features.compress.history import History
from memorybank.features.compress.layout import set_out
from memorybank.features.compress.summariser import Summariser
from memorybank.markdown.lines import split_lines
from memorybank.markdown.notes import CLOSURE, FORGOTTEN
from memorybank.markdown.outline import Digest
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory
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


# Summarise again what a model's summary stood for, once that summary has had to go.
#
# A model may have put the forgotten text in any words and on any line, so all that it wrote for one job is
# dropped. The built-in summariser then uses the room for the job's other entries.


class Unsummarised(NamedTuple):
    """What one digest has lost."""

    sources: set[Ref]
    size: int
    """The tokens of the lines that went."""


def _folds(memory: Memory, file: BankFile, unsummarised: Mapping[str, Unsummarised]) -> Folded:
    unfolded = Unfolded(memory, file)
    expansion, tree = unfolded.expansion, unfolded.tree
    closed_refs = {record.ref for record in memory.records if record.closed}
    closed = {placed.start for placed in expansion.placed if placed.original.ref in closed_refs}
    history = History(file.text, expansion, tree, closed)
    folds: list[Fold] = []
    for expanded in expansion.digests:
        fold = fold_of(expanded, split_lines(file.text))
        if missing := unsummarised.get(expanded.record.address):
            starts = {placed.start for placed in expanded.placed if placed.original.ref in missing.sources}
            sources = [source for source in history.archived if source.entry.start in starts]
            summary = Summariser(memory.bank.count)(sources, missing.size)
            statements = [each for source in sources for each in summary.get(source.entry.start, ())]
            fold = fold._replace(body=[*fold.body, *set_out(statements)])
        folds.append(fold)
    return Folded(expansion, tree, folds)


def rebuilt(bank: Bank, unsummarised: Mapping[str, Mapping[str, Unsummarised]]) -> Iterator[Change]:
    """`unsummarised` are by file, and then by the digest's address."""
    memory = Memory(bank)
    for path, in_file in unsummarised.items():
        file = bank.files[path]
        is_sound = all(fault.file != path for fault in memory.faults)
        stored = is_sound and store_folded(bank, memory.archives, file, _folds(memory, file, in_file), Cuts())
        if stored:
            yield from Sharing(bank.workspace, {stored.archive.path: path}).keeping_private()
            yield stored.archive
            yield file.content.changed_to(stored.file.text)
