"""Spend a budget on units, the most valuable for their tokens first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from memorybank.features.compress.fit.units import Sort, Unit
from memorybank.words.tokens import best_first

_FRAME_SHARE = 0.4
"""How much of a heading's cost counts against the first unit under it: more may follow.
A file's title and marker count in full, or many side files would each be left with one line."""
_READING = 4
"""Added to every unit's cost, so that scraps do not win by being short."""

Value = Callable[[Unit], float]


class Selection:
    def __init__(self, room: int, limits: Mapping[str, int]) -> None:
        """`room` is for all files together, and `limits` for each that has one."""
        self.room, self._limits = room, limits
        self.spent: Counter[str] = Counter()
        self.taken: dict[str, dict[Unit, None]] = defaultdict(dict)
        """By file and in the order of taking, so each unit comes after those that it needs."""
        self.passed_over: dict[str, list[Unit]] = defaultdict(list)
        """By file, what did not fit, the most wanted first."""

    def has(self, unit: Unit) -> bool:
        return unit in self.taken[unit.path]

    def _missing(self, unit: Unit) -> list[Unit]:
        """The unit and all that it needs, as far as they are not taken yet. What is needed comes first."""
        found: dict[Unit, None] = {}
        waiting = [unit]
        while waiting:
            each = waiting.pop()
            if not self.has(each):
                is_new = each not in found
                found.pop(each, None)
                found[each] = None
                waiting += each.needs if is_new else ()
        return list(reversed(found))

    def cost(self, unit: Unit) -> int:
        return sum(each.tokens for each in self._missing(unit))

    def left_for(self, path: str) -> int:
        return min(self.room, self._limits.get(path, self.room + self.spent[path]) - self.spent[path])

    def spend(self, path: str, tokens: int) -> None:
        self.room -= tokens
        self.spent[path] += tokens

    def take(self, unit: Unit) -> None:
        """Whether or not it fits."""
        self.spend(unit.path, self.cost(unit))
        self.taken[unit.path].update(dict.fromkeys(self._missing(unit)))

    def offer(self, unit: Unit) -> bool:
        """Take the unit if it fits."""
        fits = self.cost(unit) <= max(0, self.left_for(unit.path))
        if fits:
            self.take(unit)
        else:
            self.passed_over[unit.path].append(unit)
        return fits

    def offer_again(self, path: str) -> None:
        """Spend on one file what has come free since its units were passed over."""
        for unit in self.passed_over.pop(path, ()):
            if unit.tokens <= self.left_for(path):
                self.offer(unit)

    def lacks_only_duplicates(self, path: str) -> bool:
        return {unit.sort for unit in self.passed_over[path]} == {Sort.DUPLICATE}

    def ranked(self, units: Sequence[Unit], value: Value) -> Iterator[Unit]:
        """Those not taken, by their value for each token, which rises as their headings are taken."""

        def hoped(unit: Unit) -> float:
            return value(unit) / (unit.tokens + _READING)

        def rate(unit: Unit) -> float:
            needs = self._missing(unit)[:-1]
            frames = sum(need.tokens * (_FRAME_SHARE if need.needs else 1) for need in needs)
            return value(unit) / (unit.tokens + frames + _READING)

        return (unit for unit in best_first(units, rate, self._missing, hoped) if not self.has(unit))


def give_way(taken: list[Unit], least: int, excess: int) -> int:
    """Drop the units that were taken last, but not the first `least`. Gives the tokens still to be saved."""
    while excess > 0 and len(taken) > least:
        unit = taken.pop()
        if unit.sort is not Sort.HISTORY:  # room in a digest is only filled once all else fits
            excess -= unit.tokens
    # A heading that was taken for the sake of a dropped unit has nothing under it now.
    while len(taken) > least and taken[-1].sort is Sort.FRAME and taken[-1].blocks:
        taken.pop()
    return max(0, excess)
