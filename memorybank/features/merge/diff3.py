"""The ordinary three-way merge of lines."""

import difflib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from memorybank.markdown.lines import ending, shared_start, split_lines

# The three versions of anything in a merge.

Value_co = TypeVar("Value_co", covariant=True)
Result = TypeVar("Result")


class Versions(NamedTuple, Generic[Value_co]):
    base: Value_co
    """As it was before the two branches parted."""
    ours: Value_co
    theirs: Value_co

    def map(self, function: Callable[[Value_co], Result]) -> "Versions[Result]":
        return Versions(function(self.base), function(self.ours), function(self.theirs))

    @property
    def clash(self) -> bool:
        """Whether both sides changed it, each in another way."""
        return self.base not in (self.ours, self.theirs) and self.ours != self.theirs

    @property
    def changed(self) -> Value_co:
        """Whichever side differs from the base, and ours if both do."""
        return self.theirs if self.ours == self.base else self.ours


# The ordinary three-way merge of lines.

Item = TypeVar("Item")


class Merged(NamedTuple):
    text: str
    conflicts: int = 0


def _shared_ends(one: Sequence[Hashable], other: Sequence[Hashable]) -> tuple[int, int]:
    """How many items both begin with, and how many of the rest both end with."""
    head = shared_start(one, other)
    tail = shared_start(one[head:][::-1], other[head:][::-1])
    return head, tail


def unchanged(base: Sequence[Hashable], side: Sequence[Hashable]) -> dict[int, int]:
    """For each item of the base that the side has left alone, its index in the side."""
    # difflib is slow on long files, and most edits leave the start and the end alone.
    head, tail = _shared_ends(base, side)
    places = {at: at for at in range(head)}
    for from_end in range(1, tail + 1):
        places[len(base) - from_end] = len(side) - from_end
    matcher = difflib.SequenceMatcher(a=base[head : len(base) - tail], b=side[head : len(side) - tail])
    for match in matcher.get_matching_blocks():
        for step in range(match.size):
            places[head + match.a + step] = head + match.b + step
    return places


def chunks(items: Versions[list[Item]], keys: Versions[Sequence[Hashable]]) -> Iterator[Versions[list[Item]]]:
    """In order, each item that both sides kept, and each stretch between two such items.

    Items are compared by their `keys`. This gives four chunks:

        base     a | b   | c |
        ours     a | B   | c |
        theirs   a | b x | c | d
    """
    in_ours, in_theirs = unchanged(keys.base, keys.ours), unchanged(keys.base, keys.theirs)
    cuts = []
    for at in sorted(in_ours.keys() & in_theirs.keys()):
        kept = Versions(at, in_ours[at], in_theirs[at])
        cuts += [kept, kept.map(lambda index: index + 1)]
    start = Versions(0, 0, 0)
    for end in (*cuts, items.map(len)):
        if end != start:
            yield Versions(
                items.base[start.base : end.base],
                items.ours[start.ours : end.ours],
                items.theirs[start.theirs : end.theirs],
            )
        start = end


class Style(NamedTuple):
    """How a result is written."""

    end: str
    """The file's line end."""
    conflicts: str = "merge"
    """Git's `merge.conflictStyle`: `diff3` and `zdiff3` show the base too."""


def conflict(texts: Versions[str], style: Style) -> str:
    """The texts between git's markers."""
    end = style.end
    base = f"||||||| base{end}{texts.base}" if style.conflicts in ("diff3", "zdiff3") else ""
    return f"<<<<<<< ours{end}{texts.ours}{base}======={end}{texts.theirs}>>>>>>> theirs{end}"


def _narrow_conflict(lines: Versions[list[str]], style: Style) -> str:
    """As in git, the lines that both sides begin or end with stay outside the markers, but for `diff3`."""
    base, ours, theirs = lines
    head, tail = (0, 0) if style.conflicts == "diff3" else _shared_ends(ours, theirs)
    inner = Versions(base, ours[head : len(ours) - tail], theirs[head : len(theirs) - tail])
    return "".join([*ours[:head], conflict(inner.map("".join), style), *ours[len(ours) - tail :]])


def merge_lines(texts: Versions[str], style: Style) -> Merged:
    """Every line must have a line end."""
    lines = texts.map(split_lines)
    parts: list[str] = []
    conflicts = 0
    for chunk in chunks(lines, lines):
        if chunk.clash:
            parts.append(_narrow_conflict(chunk, style))
            conflicts += 1
        else:
            parts += chunk.changed
    return Merged("".join(parts), conflicts)


def merge_two(one: str, other: str, end: str) -> Merged:
    """Two versions whose base is unknown: all that either has, and a conflict where they differ."""
    one, other = (text if ending(text[-1:]) else text + end for text in (one, other))
    ours, theirs = split_lines(one), split_lines(other)
    base = [ours[at] for at in sorted(unchanged(ours, theirs))]
    return merge_lines(Versions("".join(base), one, other), Style(end))
