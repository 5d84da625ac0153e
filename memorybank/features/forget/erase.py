"""Take text out of originals, so that all else restores as before."""

import re
from collections.abc import Collection, Mapping

from memorybank.archive.contents import FORGOTTEN_PIECE, Archive, Piece, Ref
from memorybank.markdown.lines import split_lines
from memorybank.markdown.notes import CLOSURE, FORGOTTEN

Erased = Mapping[Ref, Collection[int]]
"""For each original that loses any, the lines that it loses."""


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
        return FORGOTTEN_PIECE._replace(erased=True)
    if (text := unquoted(text, quotes)) == piece.text:
        return piece
    twins = {_moved_up(at, gone): order for at, order in piece.twins.items() if at not in gone}
    return piece.reduced_to(text)._replace(twins=twins, erased=True)


def archive_without(name: str, archive: Archive, erased: Erased, quotes: Mapping[str, str]) -> Archive:
    """Each original keeps its number, because digests on other branches count on it."""
    pieces = [
        _piece_without(piece, erased.get(Ref(name, at), ()), quotes)
        for at, piece in enumerate(archive.pieces)
    ]
    return archive._replace(pieces=pieces)
