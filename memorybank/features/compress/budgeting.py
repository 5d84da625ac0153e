"""Fit files to budgets: how much each may keep, and how many of its entries that takes."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.compress.history import Source
from memorybank.features.compress.layout import FileLayout
from memorybank.features.compress.summary import Count, Summary

Summarise = Callable[[Sequence[Source], int], Summary]
"""Says what is worth keeping of these entries, in at most so many tokens."""
LayOut = Callable[[Sequence[Source]], FileLayout]
"""Gives the layout of a file that archives these entries."""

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
    """A file as it is to be."""

    layout: FileLayout
    summary: Summary
    tokens: int
    moved: int
    """How many entries leave the live file."""


def filled(layout: FileLayout, moved: int, target: int, summarise: Summarise | None, count: Count) -> Fitted:
    """The layout with the fullest digests that fit. With no summariser, their room is only reserved."""
    bare = count(layout.text({}))
    if summarise is None:
        return Fitted(layout, {}, max(bare, target) if layout.sources else bare, moved)

    def attempt(allowance: int) -> Fitted:
        summary = summarise(layout.sources, allowance) if allowance > 0 else {}
        return Fitted(layout, summary, count(layout.text(summary)) if summary else bare, moved)

    # A summariser can only estimate what its lines will cost once they are set out.
    allowance = target - bare - len(layout.placements)
    fitted = attempt(allowance)
    unused = target - fitted.tokens
    if _CLOSE * allowance < unused < _UNNEEDED * allowance:
        allowance += unused
        fitted = attempt(allowance)
    while fitted.tokens > target and fitted.summary:
        allowance -= fitted.tokens - target + allowance // 200
        fitted = attempt(allowance)
    return fitted


class Fitter:
    """One file, and the sizes that archiving more or fewer of its entries gives it."""

    def __init__(
        self, movable: Sequence[Source], lay_out: LayOut, size: int, count: Count, *, move_all: bool = False
    ) -> None:
        """`movable` is in the order of going. With `move_all` it goes whether or not the budget needs it."""
        self.movable, self.size, self._lay_out, self._count = movable, size, lay_out, count
        self._least_moved = len(movable) if move_all else 0
        self._sizes = [count(source.text) for source in movable]
        self._all_moved = lay_out(movable)
        self._history_tokens = sum(count(source.text) for source in self._all_moved.sources)
        self.bare = count(self._all_moved.text({}))
        """What is left with everything archived and nothing said about it."""
        self.floor = min(size, self.bare)

        last_notes = itertools.takewhile(lambda s: s.entry.category and not s.closed, reversed(movable))
        self._spared = 0 if move_all else min(len(list(last_notes)), _SPARED_NOTES)
        spared_tokens = sum(self._sizes[len(movable) - self._spared :])
        digests = int((self._history_tokens - spared_tokens) * LAST_RESORT_SHARE)
        self.last_resort = min(size, self.bare + spared_tokens + digests)
        """The size to give it when its budget cannot be met."""

    def _how_many(self, target: int) -> int:
        """The fewest entries to move, so that the others and a digest of fair size fit."""
        room = target - self.bare
        staying = sum(self._sizes)
        for moved, source in enumerate(self.movable):
            digests = DIGEST_SHARE * (self._history_tokens - staying)
            if source.entry.category and not source.closed:  # a note is already as short as its summary
                digests = min(digests, room / 2)
            elif len(self.movable) - moved <= _RECENT and source.entry.date and not source.closed:
                digests = min(digests, room * (1 - _RECENT_SHARE))
            if moved >= self._least_moved and staying + digests <= room:
                return moved
            staying -= self._sizes[moved]
        return len(self.movable)

    def _moving(self, moved: int, target: int, summarise: Summarise | None) -> Fitted:
        moved = min(moved, len(self.movable))
        layout = self._all_moved if moved == len(self.movable) else self._lay_out(self.movable[:moved])
        return filled(layout, moved, target, summarise, self._count)

    def _giving_back(self, fitted: Fitted, target: int, summarise: Summarise | None) -> Fitted | None:
        """What fits stays: room that the digests did not need goes to the newest of the entries."""
        moved, spare = fitted.moved, target - fitted.tokens
        if spare < _CLOSE * (fitted.tokens - self._count(fitted.layout.text({}))):
            return None
        while moved > self._least_moved and self._sizes[moved - 1] < spare:
            moved -= 1
            spare -= self._sizes[moved] + 1
        better = self._moving(moved, target, summarise) if moved < fitted.moved else None
        return better if better and better.tokens <= target else None

    def within(self, target: int, summarise: Summarise | None, *, last_resort: bool = False) -> Fitted:
        """The file in at most `target` tokens, or as near to that as it can come."""
        moved = len(self.movable) - self._spared if last_resort else self._how_many(target)
        fitted, step = self._moving(moved, target, summarise), 1
        while fitted.tokens > target and fitted.moved < len(self.movable):
            fitted, step = self._moving(fitted.moved + step, target, summarise), step * 2
        for _ in range(_MOST_ROUNDS if summarise and not last_resort else 0):
            if not (better := self._giving_back(fitted, target, summarise)):
                break
            fitted = better
        return fitted

    def fit(self, target: int, summarise: Summarise | None, *, last_resort: bool = False) -> Fitted | None:
        """As `within`, but None where the file is best left as it is."""
        if self._least_moved:
            target = min(target, self.size - 1, self.bare + int(self._history_tokens * DIGEST_SHARE))
        elif self.size <= target:
            return None
        fitted = self.within(target, summarise, last_resort=last_resort)
        return fitted if fitted.tokens < self.size else None


class _Need(NamedTuple):
    """What one file needs of the budget, and what it could use."""

    path: str
    is_stuck: bool
    """Whether its budget cannot be met, so that it gets its last resort."""
    least: int
    most: int


def fit_together(
    fitters: dict[str, Fitter], limits: dict[str, int | None], budget: int | None, summarise: Summarise | None
) -> Iterator[tuple[str, Fitted | None]]:
    """Fit each file to its own limit, if it has one, and all of them to the budget, if there is one."""
    needs = []
    for path, fitter in fitters.items():
        limit = limits[path]
        is_stuck = limit is not None and fitter.floor > limit
        least = fitter.last_resort if is_stuck else fitter.floor
        needs.append(_Need(path, is_stuck, least, min(fitter.size, limit or fitter.size)))
    spare = budget - sum(need.least for need in needs) if budget is not None else None
    if spare is not None and spare < 0:
        # The budget is out of reach, but a file that has a limit of its own can still meet that.
        needs = [need._replace(is_stuck=need.is_stuck or limits[need.path] is None) for need in needs]
        spare = None

    # From the file that needs least: each gets an equal share, and what it leaves goes to the others.
    needs.sort(key=lambda need: (not need.is_stuck, need.most - need.least))
    for done, (path, is_stuck, least, most) in enumerate(needs):
        fitter = fitters[path]
        if is_stuck:
            yield path, fitter.fit(fitter.last_resort, summarise, last_resort=True)
            continue
        share = most if spare is None else min(most, least + spare // (len(needs) - done))
        fitted = fitter.fit(share, summarise)
        if spare is not None:
            spare -= (fitted.tokens if fitted else fitter.size) - least
        yield path, fitted
