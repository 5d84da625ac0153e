"""Fit files to budgets: how much each may keep, and how many of its entries that takes."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.compress.folding import Count, Folding, Summary
from memorybank.features.compress.history import History, Source

Summarise = Callable[[Sequence[Source], int], Summary]
"""Says what is worth keeping of these entries, in at most so many tokens."""

DIGEST_SHARE = 0.3
"""The share of archived tokens that a digest is given before any old entry is kept whole."""
LAST_RESORT_SHARE = 0.1
"""What digests get when the budget cannot be met anyway."""
_SPARED_NOTES = 5
"""And how many of the newest open notes then stay, since archiving them would not meet it either."""
_RECENT, _RECENT_SHARE = 3, 0.1
"""So many of the newest entries stay whole if together they take no more than this share of the room."""
_CLOSE, _UNNEEDED = 0.04, 0.2
"""A digest that leaves less than the first share of its room is full, and more than the second, done."""
_MOST_ROUNDS = 4


class Fitted(NamedTuple):
    folding: Folding
    summary: Summary
    tokens: int
    moved: int
    """How many entries leave the live file."""


def filled(folding: Folding, moved: int, target: int, summarise: Summarise | None, count: Count) -> Fitted:
    """The folding with the fullest digests that fit. With no summariser, their room is only reserved."""
    bare = count(folding.text({}))
    if summarise is None:
        return Fitted(folding, {}, max(bare, target), moved)

    def attempt(allowance: int) -> Fitted:
        summary = summarise(folding.sources, allowance) if allowance > 0 else {}
        return Fitted(folding, summary, count(folding.text(summary)) if summary else bare, moved)

    # A summariser can only estimate what its lines will cost once they are set out.
    allowance = target - bare - folding.digests
    fitted = attempt(allowance)
    if _CLOSE * allowance < target - fitted.tokens < _UNNEEDED * allowance:
        fitted = attempt(allowance := allowance + target - fitted.tokens)
    while fitted.tokens > target and fitted.summary:
        fitted = attempt(allowance := allowance - (fitted.tokens - target) - allowance // 200)
    return fitted


class Fitter:
    """One file, and the sizes that it can be given."""

    def __init__(self, history: History, size: int, count: Count, *, move_all: bool = False) -> None:
        """With `move_all`, the movable entries go whether or not the budget needs it."""
        self.history, self.size, self._count = history, size, count
        self._least_moved = len(history.movable) if move_all else 0
        self._weights = [count(source.text) for source in history.movable]
        self._all = Folding(history, history.movable, count)
        self._replaced = sum(count(source.text) for source in self._all.sources)
        self._bare = count(self._all.text({}))
        self.floor = min(size, self._bare)
        """What is left with everything archived and nothing said about it."""
        notes = itertools.takewhile(lambda s: s.entry.category and not s.closed, reversed(history.movable))
        self._least_kept = 0 if move_all else min(len(list(notes)), _SPARED_NOTES)
        spared = sum(self._weights[len(self._weights) - self._least_kept :])
        self.last_resort = min(size, self._bare + spared + int((self._replaced - spared) * LAST_RESORT_SHARE))

    def _how_many(self, target: int) -> int:
        room = target - self._bare
        kept = [*itertools.accumulate(reversed(self._weights), initial=0)][::-1]
        for moved, source in enumerate(self.history.movable):
            digests = DIGEST_SHARE * (self._replaced - kept[moved])
            if source.entry.category and not source.closed:  # a note is already as short as its summary
                digests = min(digests, room / 2)
            elif len(self._weights) - moved <= _RECENT and source.entry.date and not source.closed:
                digests = min(digests, room * (1 - _RECENT_SHARE))
            if moved >= self._least_moved and kept[moved] + digests <= room:
                return moved
        return len(self._weights)

    def _with(self, moved: int, target: int, summarise: Summarise | None) -> Fitted:
        whole = moved >= len(self._weights)
        folding = self._all if whole else Folding(self.history, self.history.movable[:moved], self._count)
        return filled(folding, min(moved, len(self._weights)), target, summarise, self._count)

    def fit(self, target: int, summarise: Summarise | None, *, last_resort: bool = False) -> Fitted | None:
        """The file in at most `target` tokens, or None where it is best left as it is."""
        if self.size <= target and not self._least_moved:
            return None
        if self._least_moved:
            target = min(target, self.size - 1, self._bare + int(self._replaced * DIGEST_SHARE))
        moved = len(self._weights) - self._least_kept if last_resort else self._how_many(target)
        fitted = self._with(moved, target, summarise)
        step = 1
        while fitted.tokens > target and fitted.moved < len(self._weights):
            fitted, step = self._with(fitted.moved + step, target, summarise), step * 2
        for _ in range(_MOST_ROUNDS if summarise and not last_resort else 0):
            if not (better := self._giving_back(fitted, target, summarise)):
                break
            fitted = better
        return fitted if fitted.tokens < self.size else None

    def _giving_back(self, fitted: Fitted, target: int, summarise: Summarise | None) -> Fitted | None:
        """What fits stays: room that the digests did not need goes to the newest of the entries."""
        moved, spare = fitted.moved, target - fitted.tokens
        if spare < _CLOSE * sum(map(self._count, itertools.chain(*fitted.summary.values()))):
            return None
        while moved > self._least_moved and self._weights[moved - 1] < spare:
            moved -= 1
            spare -= self._weights[moved] + 1
        better = self._with(moved, target, summarise) if moved < fitted.moved else None
        return better if better and better.tokens <= target else None


def fit_together(
    fitters: Sequence[Fitter], limits: Sequence[int | None], budget: int | None, summarise: Summarise | None
) -> Iterator[tuple[int, Fitted | None]]:
    """Fit each file to its own limit, if it has one, and all of them to the budget, if there is one.

    Yields each fitter's index and its result, as they are done.
    """
    stuck = [
        limit is not None and fitter.floor > limit for fitter, limit in zip(fitters, limits, strict=True)
    ]
    least = [
        fitter.last_resort if over else fitter.floor for fitter, over in zip(fitters, stuck, strict=True)
    ]
    most = [min(fitter.size, limit or fitter.size) for fitter, limit in zip(fitters, limits, strict=True)]
    spare = budget - sum(least) if budget is not None else None
    if spare is not None and spare < 0:
        stuck = [over or limit is None for over, limit in zip(stuck, limits, strict=True)]
        spare = None

    # From the file that needs least: each gets an equal share, and what it leaves goes to the others.
    order = sorted(range(len(fitters)), key=lambda at: (not stuck[at], most[at] - least[at]))
    for done, at in enumerate(order):
        fitter = fitters[at]
        share = most[at] if spare is None else min(most[at], least[at] + spare // (len(order) - done))
        fitted = fitter.fit(fitter.last_resort if stuck[at] else share, summarise, last_resort=stuck[at])
        if spare is not None and not stuck[at]:
            spare -= (fitted.tokens if fitted else fitter.size) - least[at]
        yield at, fitted
