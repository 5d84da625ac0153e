"""Take an entry out of a file, its digests and an archive, so that all else restores as before."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from memorybank.archive.expansion import Skeleton, line_hash
from memorybank.archive.format import Archive, Part, Piece, Run
from memorybank.markdown.lines import fingerprint, is_filler, split_lines
from memorybank.markdown.notes import FORGOTTEN
from memorybank.markdown.outline import Digest, Entry
from memorybank.words.likeness import pair_set, word_set

_QUOTE = re.compile(r"\(closes ([0-9a-f]{8}): [^()\r\n]*\)")
_TASK = re.compile(r"\s*- \[.\] ")
_TELLING = 5
"""A word of this length is unlikely to be a digest's own."""


def unquoted(text: str, ids: Mapping[str, str]) -> str:
    """The text without the words that closures quote. `ids` maps what they name to what was forgotten."""
    return _QUOTE.sub(
        lambda quote: f"(closes {ids[quote[1]]}: {FORGOTTEN})" if quote[1] in ids else quote[0], text
    )


def blanked(archive: Archive, indexes: Collection[int], ids: Mapping[str, str]) -> Archive:
    """Each piece keeps its index, because markers on other branches count on it."""

    def piece_at(at: int, piece: Piece) -> Piece:
        if at in indexes:
            return Piece("", fingerprint([]), copy=0)  # or it would pass for the first piece of blank lines
        text = unquoted(piece.text, ids)
        return piece if text == piece.text else piece._replace(text=text, key=fingerprint(split_lines(text)))

    return archive._replace(pieces=list(itertools.starmap(piece_at, enumerate(archive.pieces))))


def entry_lines(lines: Sequence[str], entry: Entry) -> range:
    """The entry's own lines and, where that would leave two gaps, the one above."""
    start, end = entry.start, entry.lead_end
    if end == len(lines) or not lines[end].strip():
        while start and is_filler(lines[start - 1]):
            start -= 1
        while start < entry.start and lines[start].strip():
            start += 1  # a rule right under text underlines a heading or ends front matter
    return range(start, end)


def statement_lines(
    lines: Sequence[str], digest: Digest, part: Part, gone: Sequence[Piece], others: Sequence[Piece]
) -> Iterator[int]:
    """The digest's lines that tell of what is gone, judged by their words: any summariser wrote them."""

    def terms(text: str) -> set[str]:
        return pair_set(text) | word_set(text)

    theirs, rest = ([terms(p.text) | terms(p.date or "") for p in pieces] for pieces in (gone, others))
    only_theirs = {term for term in set().union(*theirs).difference(*rest) if len(term) >= _TELLING}
    written = set(part.lines)
    for at in range(digest.start + 2, digest.end):
        if theirs and (line_hash(lines[at]) in written or _TASK.match(lines[at])):
            said = terms(lines[at])
            likeliest = max((len(said & piece) for piece in rest), default=0)
            if said & only_theirs or any(len(said & piece) > likeliest for piece in theirs):
                yield at


def reanchored(
    before: Sequence[str], after: Sequence[str], digests: Sequence[Digest], at: int, part: Part
) -> Part:
    """The part of the digest on that line, with no anchor on a line that goes or changes.

    `after` has an empty string for each line of `before` that goes.
    """
    marked = {line for digest in digests for line in range(digest.start, digest.end)}
    live = [line for line in range(len(before)) if line not in marked]
    old = Skeleton([before[line] for line in live])
    new = Skeleton([after[line] for line in live if after[line]])
    moved = [0, *itertools.accumulate(bool(after[line]) for line in live)]
    home = sum(line < at for line in live)

    def run_now(run: Run) -> Run:
        place = moved[old.find(run.anchor, home)]
        if run.anchor is None or new.find(run.anchor, moved[home]) == place:
            return run
        return run._replace(anchor=new.anchor(place, moved[home], to_next=run.anchor.offset <= 0))

    return part._replace(runs=list(map(run_now, part.runs)))
