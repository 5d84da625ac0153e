"""List the originals behind the digests of one file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import Anchor, Damage, Piece, Ref
from memorybank.archive.lineage import DigestRecord, Lineage
from memorybank.markdown.lines import fingerprint, with_line_end
from memorybank.markdown.outline import Outline


class Original(NamedTuple):
    piece: Piece
    ref: Ref
    anchors: tuple[Anchor, ...]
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
        for anchors, ref, turn in record.slots:
            piece = self._lineage.piece(ref)
            if piece.damage is Damage.MISSING or self._is_new(piece):
                self._given.add((piece.key, piece.copy))
                converted = line_end not in ("", self._lineage.load(ref.archive).line_end)
                text = with_line_end(piece.text, line_end) if converted else piece.text
                yield Original(piece, ref, anchors, turn, text)
