"""Lines to replace in a file as if it had never been compressed, and where all other lines then are."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.markdown.lines import shared_start


class Why(NamedTuple):
    how: How
    reason: str = ""
    successor: str = ""
    """An id, where the successor is not the new text."""


class Replacement(NamedTuple):
    start: int
    end: int
    lines: Sequence[str]
    why: Why
    words: tuple[str, str] | None = None
    """The old and the new text, if just those were exchanged."""

    def narrowed(self, old_lines: Sequence[str]) -> "Replacement":
        """The same, without the lines at either end that stay as they are."""
        old = old_lines[self.start : self.end]
        head = shared_start(old, self.lines)
        tail = shared_start(old[head:][::-1], self.lines[head:][::-1])
        lines = self.lines[head : len(self.lines) - tail]
        return self._replace(start=self.start + head, end=self.end - tail, lines=lines)

    def touches(self, start: int, end: int) -> bool:
        """Whether it changes these lines, or adds any between them."""
        return self.start < end and start < self.end


def replacements_between(old: Sequence[str], new: Sequence[str], why: Why) -> Iterator[Replacement]:
    """What turns the old lines into the new ones."""
    import difflib

    start, end, lines, *_ = Replacement(0, len(old), new, why).narrowed(old)
    for tag, first, last, new_first, new_last in difflib.SequenceMatcher(
        a=old[start:end], b=lines
    ).get_opcodes():
        if tag != "equal":
            yield Replacement(start + first, start + last, lines[new_first:new_last], why)


class Replacements:
    """Those of one file. One that lies within another is dropped."""

    def __init__(self, replacements: Iterable[Replacement]) -> None:
        self.all: list[Replacement] = []
        for each in sorted(replacements, key=lambda each: (each.start, -each.end)):
            done = self.all[-1].end if self.all else -1
            if each.end > done:
                self.all.append(each._replace(start=max(each.start, done)))
        growths = (len(each.lines) - (each.end - each.start) for each in self.all)
        self._shifts = [0, *itertools.accumulate(growths)]

    def applied_to(self, lines: Sequence[str]) -> list[str]:
        result = list(lines)
        for each in reversed(self.all):
            result[each.start : each.end] = each.lines
        return result

    def touching(self, start: int, end: int) -> Replacement | None:
        """The first that changes any of these lines."""
        index = bisect.bisect_right(self.all, start, key=lambda each: each.end)
        return next((each for each in self.all[index : index + 1] if each.touches(start, end)), None)

    def moved(self, line: int) -> int:
        """A line's new number. One that was replaced has that of the first line in its place."""
        index = bisect.bisect_right(self.all, line, key=lambda each: each.end)
        if index < len(self.all):
            line = min(line, self.all[index].start)
        return line + self._shifts[index]

    def new_lines(self, replacement: Replacement) -> range:
        """The numbers that a replacement's own lines get."""
        index = bisect.bisect_left(self.all, replacement.start, key=lambda each: each.start)
        start = replacement.start + self._shifts[index]
        return range(start, start + len(replacement.lines))
