"""The ordinary three-way merge of lines."""

import difflib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from memorybank.markdown.lines import shared_start, split_lines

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


def _unchanged(base: Sequence[Hashable], side: Sequence[Hashable]) -> dict[int, int]:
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
    in_ours, in_theirs = _unchanged(keys.base, keys.ours), _unchanged(keys.base, keys.theirs)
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


def conflict(ours: str, theirs: str, end: str) -> str:
    """The two texts between git's markers. `end` is the file's line end."""
    return f"<<<<<<< ours{end}{ours}======={end}{theirs}>>>>>>> theirs{end}"


def _narrow_conflict(ours: list[str], theirs: list[str], end: str) -> str:
    """A conflict with the lines that both sides begin or end with left outside the markers."""
    head, tail = _shared_ends(ours, theirs)
    our_part = "".join(ours[head : len(ours) - tail])
    their_part = "".join(theirs[head : len(theirs) - tail])
    return "".join([*ours[:head], conflict(our_part, their_part, end), *ours[len(ours) - tail :]])


def merge_lines(texts: Versions[str], end: str) -> Merged:
    """Every line must have a line end."""
    lines = texts.map(split_lines)
    parts: list[str] = []
    conflicts = 0
    for chunk in chunks(lines, lines):
        if chunk.clash:
            parts.append(_narrow_conflict(chunk.ours, chunk.theirs, end))
            conflicts += 1
        else:
            parts += chunk.changed
    return Merged("".join(parts), conflicts)
