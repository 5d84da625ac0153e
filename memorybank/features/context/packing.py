"""Spend a budget on points: each claim in turn takes its share of what the earlier ones have left."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.context.points import Point
from memorybank.words.tokens import best_first

_FOOTHOLD = 60
"""However small its share, a claim may spend this much: about two statements."""
_MOST_MISFITS = 30
_OUTSIZE = 0.25
"""What costs more of the budget than this holds up nothing that waits behind it."""
_READING = 2
"""Added to every point's cost, so that scraps do not win by being short."""
_FRAME_SHARE = 0.8
"""How much of a heading's cost counts against the first point under it: more may follow."""
_CROWDED = 0.1
"""Once one heading has this share of the budget, what else is under it is worth half."""


class Queue(NamedTuple):
    """A claim that is served in order. None gets in while one before it is left out."""

    share: float
    wants: Sequence[Sequence[Point]]
    """Each goes in whole or not at all."""
    most: float = math.inf


class Pool(NamedTuple):
    """A claim that is served by value for each token."""

    share: float
    points: Sequence[Point]
    most: float = math.inf


Claim = Queue | Pool


class _Packer:
    def __init__(self, room: float, cost: Callable[[Point], float]) -> None:
        self.room = room
        self.taken: dict[Point, None] = {}
        self._budget = room
        self._cost = cost
        self._keys_said: set[str] = set()
        self._spent_under: dict[Point | None, float] = defaultdict(float)

    def _needs(self, want: Iterable[Point]) -> list[Point]:
        """The want's points that say something new, and all that they stand under, from the outside in."""
        needs: set[Point] = set()
        for point in want:
            if point.key not in self._keys_said:
                needs.update(outer for outer in point.with_ancestors() if outer not in self.taken)
        return sorted(needs, key=lambda point: point.order)

    def _take(self, points: Iterable[Point]) -> None:
        for point in points:
            self.taken[point] = None
            self.room -= self._cost(point)
            self._spent_under[point.heading] += self._cost(point)
            if point.key:
                self._keys_said.add(point.key)

    def _rate(self, point: Point) -> float:
        """The value for each token of the point and what it needs above it."""
        value, tokens = point.verdict.value, self._cost(point) + _READING
        outer = point.parent
        while outer and outer not in self.taken:
            value += outer.verdict.value
            tokens += _FRAME_SHARE * self._cost(outer)
            outer = outer.parent
        crowding = self._spent_under[point.heading] / (_CROWDED * self._budget)
        return value / tokens / (1 + crowding**2)

    def _best_first(self, pool: Pool) -> Iterator[list[Point]]:
        """Rates change as points are taken: a heading is paid for, or gets crowded."""
        for point in best_first(pool.points, self._rate, lambda point: self._needs([point])):
            yield self._needs([point])

    def serve(self, claim: Claim) -> None:
        allowance = max(claim.share * self.room, min(_FOOTHOLD, self.room / 2))
        wants = self._best_first(claim) if isinstance(claim, Pool) else map(self._needs, claim.wants)
        served = misfits = 0
        for needs in filter(None, wants):
            price = sum(map(self._cost, needs))
            if served >= claim.most or misfits >= _MOST_MISFITS:
                return
            if price <= allowance:
                self._take(needs)
                allowance -= price
                served += 1
            elif isinstance(claim, Pool) or price > _OUTSIZE * self._budget:
                misfits += 1
            else:
                return


def pack(claims: Iterable[Claim], room: float, cost: Callable[[Point], float]) -> list[Point]:
    """The points that fit, in the order taken, so each after those that it stands under."""
    packer = _Packer(room, cost)
    for claim in claims:
        if packer.room > 0:
            packer.serve(claim)
    return list(packer.taken)
