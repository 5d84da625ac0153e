"""Share a budget among claims, so that the earlier get more and none starves the rest."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.context.points import Point

Want = Sequence[int]
"""Points that go in together or not at all."""

_ROUNDS = 3
_FOOTHOLD = 60
"""However small its share, a claim may spend this much in the first round: about two statements."""
_MOST_PASSED_OVER = 20
_OUTSIZE = 0.25
"""A want that costs more of the budget than this holds up no other claim."""


class Claim(NamedTuple):
    wants: Iterable[Want]
    """The most needed first."""
    share: float
    """The most that it takes in a round, of what is left when its turn comes."""
    once: bool = False
    """Whether it sits out the rounds between the first and the last."""
    queues: bool = False
    """Whether it waits until the earlier claims that queue have all they want."""


class _Packer:
    def __init__(self, points: Sequence[Point], room: float, cost: Callable[[int], float]) -> None:
        self.room = room
        self.taken: dict[int, None] = {}
        self._points, self._cost, self._outsize = points, cost, room * _OUTSIZE
        self._said: set[str] = set()

    def _needs(self, want: Want) -> Iterator[int]:
        """The want's points that say something new, and all that they stand under."""
        for at in want:
            if self._points[at].key not in self._said:
                while at >= 0 and at not in self.taken:
                    yield at
                    at = self._points[at].parent

    def serve(self, wants: deque[Want], allowance: float) -> bool:
        """Take wants in order while they fit. One that is dearer than the whole allowance is passed over."""
        left, satisfied = allowance, True
        passed: list[Want] = []
        while wants and len(passed) < _MOST_PASSED_OVER:
            new = sorted(set(self._needs(wants[0])))
            price = sum(map(self._cost, new))
            if price > allowance:
                passed.append(wants.popleft())
                satisfied &= price > self._outsize
            elif price > left:
                break
            else:
                wants.popleft()
                self.taken.update(dict.fromkeys(new))
                self._said.update(key for at in new if (key := self._points[at].key))
                left, self.room = left - price, self.room - price
        satisfied &= not wants
        wants.extendleft(reversed(passed))
        return satisfied


def pack(
    points: Sequence[Point], claims: Sequence[Claim], room: float, cost: Callable[[int], float]
) -> list[int]:
    """The points that fit, in the order taken, so each after those that it stands under.

    In each round the claims take their shares in turn. In a last one, each takes all that it can.
    """
    packer, waiting = _Packer(points, room, cost), [deque(claim.wants) for claim in claims]
    for turn in range(_ROUNDS + 1):
        held_up = False
        for claim, wants in zip(claims, waiting, strict=True):
            allowance = packer.room * (1 if turn == _ROUNDS else 0 if turn and claim.once else claim.share)
            if claim.share and not turn:
                allowance = max(allowance, min(_FOOTHOLD, packer.room / 2))
            if allowance > 0 and not (claim.queues and held_up):
                satisfied = packer.serve(wants, allowance)
                held_up |= claim.queues and not satisfied
    return list(packer.taken)
