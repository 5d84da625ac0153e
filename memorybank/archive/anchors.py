"""Remember where archived text stood, by the live lines around it."""

import bisect
import re
from collections import defaultdict
from collections.abc import Sequence

from memorybank.archive.contents import Anchor
from memorybank.markdown.lines import short_hash
from memorybank.words.terms import without_markup

_ARCHIVE_NAME = re.compile(r"`mb show [0-9a-f.]+`")
_ANCHOR_DIGITS = 6
"""Version 1 has 8, by which its anchors are told apart."""


def line_hash(text: str, version: int, digits: int = 8) -> str:
    """The same whichever archive a digest's first line names, and from version 2 whatever the form."""
    words = _ARCHIVE_NAME.sub("", " ".join(text.split()))
    return short_hash(words if version == 1 else without_markup(words), digits)


class Skeleton:
    """The live lines alone, with no digest. A position is the index of the line that comes after it."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._by_hash: dict[int, dict[str, list[int]]] = {}

    def _hash(self, at: int, version: int) -> str:
        return line_hash(self.lines[at], version, 8 if version == 1 else _ANCHOR_DIGITS)

    def _lines_like(self, hashed: str) -> list[int]:
        version = 2 if len(hashed) == _ANCHOR_DIGITS else 1
        if version not in self._by_hash:
            self._by_hash[version] = defaultdict(list)
            for at, line in enumerate(self.lines):
                if line.strip():
                    self._by_hash[version][self._hash(at, version)].append(at)
        return self._by_hash[version][hashed]

    def _anchor(self, side: range, position: int, digest: int, version: int) -> Anchor | None:
        """The anchor on the first line of that side that is not blank."""
        for at in side:
            if self.lines[at].strip():
                hashed = self._hash(at, version)
                like = self._lines_like(hashed)
                nth = bisect.bisect_left(like, at) - bisect.bisect_left(like, digest)
                return Anchor(hashed, nth, position - at)
        return None

    def anchors(self, position: int, digest: int, *, to_next: bool, version: int = 2) -> tuple[Anchor, ...]:
        """Tie a position to the text on both sides, so that an edit to one side does not lose it.

        With `to_next` the text below counts first: what is added at the position then stays above it.
        """
        above = self._anchor(range(position - 1, -1, -1), position, digest, version)
        below = self._anchor(range(position, len(self.lines)), position, digest, version)
        return tuple(anchor for anchor in ((below, above) if to_next else (above, below)) if anchor)

    def find(self, anchors: Sequence[Anchor], digest: int) -> int | None:
        """Where the first anchor points whose line is still there."""
        for anchor in anchors:
            like = self._lines_like(anchor.line)
            index = bisect.bisect_left(like, digest) + anchor.nth
            if 0 <= index < len(like):
                return self._beside(like[index], anchor.offset)
        return None

    def _beside(self, line: int, offset: int) -> int:
        """The position so many lines from this one, or as far that way as the lines are blank."""
        position = line + 1 if offset > 0 else line
        while position < min(line + offset, len(self.lines)) and not self.lines[position].strip():
            position += 1
        while position > max(line + offset, 0) and not self.lines[position - 1].strip():
            position -= 1
        return position
