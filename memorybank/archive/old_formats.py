"""All that is needed only to read versions 1 and 2 of the archive. Nothing writes them."""

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from memorybank.archive.contents import (
    FORGOTTEN_PIECE,
    UNDATED,
    Archive,
    LineAnchor,
    Piece,
    Retired,
    line_hash,
)
from memorybank.markdown.lines import split_lines, with_gap, with_line_end
from memorybank.words.patterns import regex

# The file. Each original stands below an HTML comment, in version 2 in a fence.

_MARKER = regex(r"^<!-- mb:(original|stands-for|end)(?: (.*))? -->[ \t]*$\n?", re.MULTILINE)
_ESCAPED_MARKER = regex(r"^\\(\\*<!-- mb:)", re.MULTILINE)
_OPENING_FENCE = regex(r"\s*(`{3,}|~{3,})[^\n`]*\n")


def _out_of_fence(body: str) -> str:
    """The text in the fence. Where the fence is damaged, no word around it is dropped."""
    opening = _OPENING_FENCE.match(body)
    if not opening:
        return body.lstrip("\n")
    text = body[opening.end() :]
    closing = re.search(rf"^{opening[1]}{opening[1][0]}*[ \t]*$\n?", text, re.MULTILINE)
    if not closing:
        return text
    stray = text[closing.end() :]
    return text[: closing.start()] + (stray if stray.strip() else "")


def _text_below(fields: str, body: str, version: int) -> str:
    if version == 2:
        body = _out_of_fence(body)
    elif '"form":' in fields and '"ends":' not in fields:
        body = body.lstrip("\n")  # a formatter puts a blank line below the marker
    return _ESCAPED_MARKER.sub(r"\1", body)


def old_items(text: str, version: int) -> Iterator[tuple[str, str, str]]:
    """The kind, the JSON and the text of each original and digest, as version 3 has them."""
    _, *split = _MARKER.split(text)
    for name, fields, body in zip(split[::3], split[1::3], split[2::3], strict=True):
        if name == "original":
            yield "original", fields, _text_below(fields or "", body, version)
        elif name == "stands-for":
            yield "digest", fields, ""


def old_run(run: list[Any]) -> dict[str, Any]:
    """`[anchors, ranges, turn]`, as version 3 has it."""
    anchors = run[0] or []
    triples = zip(anchors[::3], anchors[1::3], anchors[2::3], strict=True)
    return {"anchors": list(triples), "of": run[1], "turn": run[2] if run[2:] else 0}


# Places, which were counted from live lines.

_DIGITS_IN_VERSION_1, _DIGITS_IN_VERSION_2 = 8, 6


class AnchoredLines:
    """The live lines, with no digest. A position is the index of the line that comes after it."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._by_hash = functools.cache(self._hash_all)

    def _hash_all(self, digits: int) -> dict[str, list[int]]:
        version = 2 if digits == _DIGITS_IN_VERSION_2 else 1
        by_hash = defaultdict(list)
        for at, line in enumerate(self._lines):
            if line.strip():
                by_hash[line_hash(line, version)[:digits]].append(at)
        return by_hash

    def find(self, anchors: Sequence[LineAnchor], digest: int) -> int | None:
        """Where the first anchor points whose line is still there. `digest` is the digest's position."""
        for anchor in anchors:
            like = self._by_hash(min(len(anchor.line), _DIGITS_IN_VERSION_1))[anchor.line]
            index = bisect.bisect_left(like, digest) + anchor.nth
            if 0 <= index < len(like):
                return self._beside(like[index], anchor.offset)
        return None

    def _beside(self, line: int, offset: int) -> int:
        """The position so many lines from this one, or as far that way as the lines are blank."""
        position = line + 1 if offset > 0 else line
        while position < min(line + offset, len(self._lines)) and not self._lines[position].strip():
            position += 1
        while position > max(line + offset, 0) and not self._lines[position - 1].strip():
            position -= 1
        return position


# Closures. They did not always reach the digests, so an original is read without the text that one covers.
#
# The same words could be written again, and were then open. `Piece.copy` tells the two apart: a closure
# covers the copies up to its own number.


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

    def covered_lines(self, archive: Archive, piece: Piece) -> set[int]:
        """Those of the original's lines that have been closed or edited."""
        file = archive.file
        if piece.retired or archive.version > 2:
            return set()
        if any(piece.copy <= retired.copy for retired in self._of_whole(file, piece)):
            return set(range(len(split_lines(piece.text))))
        covering = (lines for retired, lines in self._of_parts(file, piece) if piece.copy <= retired.copy)
        return set().union(*covering)

    def remainder(self, archive: Archive, piece: Piece) -> Piece:
        """The original, less what has been closed or edited."""
        if not (gone := self.covered_lines(archive, piece)):
            return piece
        text = "".join(line for at, line in enumerate(split_lines(piece.text)) if at not in gone)
        return piece.with_text(text) if text.strip() else FORGOTTEN_PIECE
