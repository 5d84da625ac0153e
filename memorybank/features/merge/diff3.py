"""The ordinary three-way merge of lines."""

import difflib
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from memorybank.markdown.lines import shared_start

Value = TypeVar("Value")


class Merged(NamedTuple):
    text: str
    conflicts: int = 0


class Chunk(NamedTuple):
    """The indexes of a stretch in each version."""

    base: range
    ours: range
    theirs: range


def changed(base: Value, ours: Value, theirs: Value) -> Value:
    """Whichever side differs from the base, and ours if both do."""
    return theirs if ours == base else ours


def _matches(base: Sequence[Hashable], side: Sequence[Hashable]) -> dict[int, int]:
    """Where each unchanged item of the base is in the side."""
    head = shared_start(base, side)
    tail = shared_start(base[head:][::-1], side[head:][::-1])
    matcher = difflib.SequenceMatcher(a=base[head : len(base) - tail], b=side[head : len(side) - tail])
    blocks = [(head + a, head + b, size) for a, b, size in matcher.get_matching_blocks()]
    blocks += [(0, 0, head), (len(base) - tail, len(side) - tail, tail)]
    return {a + step: b + step for a, b, size in blocks for step in range(size)}


def chunks(base: Sequence[Hashable], ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> Iterator[Chunk]:
    """In order, each item that both sides kept, and each stretch between two such items."""
    in_ours, in_theirs = _matches(base, ours), _matches(base, theirs)
    kept = [(at, in_ours[at], in_theirs[at]) for at in sorted(in_ours.keys() & in_theirs.keys())]
    end = len(base), len(ours), len(theirs)
    done = [0, 0, 0]
    for place in (*kept, end):
        if any(between := Chunk(*map(range, done, place))):
            yield between
        done = [at + 1 for at in place]
        if place is not end:
            yield Chunk(*map(range, place, done))


def conflict(ours: str, theirs: str, end: str) -> str:
    return f"<<<<<<< ours{end}{ours}======={end}{theirs}>>>>>>> theirs{end}"


def merge_lines(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], end: str) -> Merged:
    """Every line must have a line end."""
    parts: list[str] = []
    conflicts = 0
    for chunk in chunks(base, ours, theirs):
        was, one, other = (
            side[at.start : at.stop] for side, at in zip((base, ours, theirs), chunk, strict=True)
        )
        if was in (one, other) or one == other:
            parts += changed(was, one, other)
        else:
            head = shared_start(one, other)
            tail = shared_start(one[head:][::-1], other[head:][::-1])
            sides = ("".join(side[head : len(side) - tail]) for side in (one, other))
            parts += [*one[:head], conflict(next(sides), next(sides), end), *one[len(one) - tail :]]
            conflicts += 1
    return Merged("".join(parts), conflicts)
