"""Decide which points have the first claim on a context's budget, and spend it on them."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from memorybank.bank.roles import LAYER_OF
from memorybank.features.context.points import Point
from memorybank.features.context.sources import Made
from memorybank.features.search.corpus import Provenance
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import recency
from memorybank.words.commands import how_to
from memorybank.words.tokens import best_first

# Spend a budget on points: each claim in turn takes its share of what the earlier ones have left.

_FOOTHOLD = 60
"""However small its share, a claim may spend this much: about two statements."""
_FIRST_SHARE = 0.12
"""And its first unit may take this share of the room, or a claim could get nothing but scraps."""
_MOST_MISFITS = 30
_OUTSIZE = 0.25
"""What costs more of the budget than this holds up nothing that waits behind it."""
_READING = 10
"""Added to every unit's cost, so that scraps do not win by being short."""
_FRAME_SHARE = 0.8
"""How much of a heading's cost counts against the first point under it: more may follow."""
_CROWDED_FILE, _CROWDED_HEADING = 0.6, 0.12
"""Once one file or heading has this share of the budget, what else is in it is worth half."""


_SIDE_FILE_PRIOR, _HISTORY_PRIOR = 0.8, 0.8


def _prior(point: Point) -> float:
    """Side files and old entries tell of one task or one day, so they count for less."""
    is_history = point.entry or point.in_digest or point.section_kind in ("recent", "works")
    return (1 if point.source.role else _SIDE_FILE_PRIOR) * (_HISTORY_PRIOR if is_history else 1)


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
    """One of each unit."""
    most: float = math.inf


Claim = Queue | Pool


class _Packer:
    def __init__(self, room: float, cost: Callable[[Point], float]) -> None:
        self.room = room
        self.helpings: list[list[Point]] = []
        self._taken: set[Point] = set()
        self._budget = room
        self._cost = cost
        self._keys_said: set[str] = set()
        self._spent_in: dict[str, float] = defaultdict(float)
        self._spent_under: dict[Point | None, float] = defaultdict(float)

    def _needs(self, want: Iterable[Point]) -> list[Point]:
        """The want's points that say something new, with their units and all that those need, in order."""
        needs: set[Point] = set()
        waiting = [point for point in want if point.key not in self._keys_said]
        while waiting:
            point = waiting.pop()
            if point in needs or point in self._taken:
                continue
            for mate in point.unit:
                if mate is point or not (mate in self._taken or mate.key in self._keys_said):
                    needs.add(mate)
                    waiting += mate.needs
                    waiting += [mate.parent] if mate.parent else []
        return sorted(needs, key=lambda point: point.order)

    def _take(self, points: list[Point]) -> None:
        self.helpings.append(points)
        self._taken.update(points)
        for point in points:
            self.room -= self._cost(point)
            self._spent_in[point.source.key] += self._cost(point)
            self._spent_under[point.heading] += self._cost(point)
            if point.key:
                self._keys_said.add(point.key)

    def _missing(self, point: Point) -> list[Point]:
        return self._needs(point.unit)

    def _rate(self, point: Point) -> float:
        """The value for each token of the point's unit and all that it needs."""
        value, tokens = 0.0, float(_READING)
        for each in self._missing(point):
            value += each.value
            tokens += self._cost(each) * (_FRAME_SHARE if each.is_heading else 1)
        in_file = self._spent_in[point.source.key] / _CROWDED_FILE
        under_heading = self._spent_under[point.heading] / _CROWDED_HEADING
        crowding = max(in_file, under_heading) / self._budget
        return _prior(point) * value / tokens / (1 + crowding**2)

    def serve(self, claim: Claim) -> None:
        """Rates change as points are taken: a heading is paid for, or gets crowded."""
        allowance = max(claim.share * self.room, min(_FOOTHOLD, self.room / 2))
        if isinstance(claim, Pool):
            wants = map(self._missing, best_first(claim.points, self._rate, self._missing))
        else:
            wants = map(self._needs, claim.wants)
        first_allowance = max(allowance, _FIRST_SHARE * self.room)
        served = misfits = 0
        for needs in filter(None, wants):
            price = sum(map(self._cost, needs))
            if served >= claim.most or misfits >= _MOST_MISFITS:
                return
            if price <= (allowance if served else first_allowance):
                self._take(needs)
                allowance -= price
                served += 1
            elif isinstance(claim, Pool) or price > _OUTSIZE * self._budget:
                misfits += 1
            else:
                return


def pack(claims: Iterable[Claim], room: float, cost: Callable[[Point], float]) -> list[list[Point]]:
    """The points that fit, in helpings as they were taken. None needs a later one."""
    packer = _Packer(room, cost)
    for claim in claims:
        if packer.room > 0:
            packer.serve(claim)
    return packer.helpings


# Decide which points have the first claim on a context's budget.
#
# What someone asked for or chose to write down is served in a fixed order. The scorer shares out the rest.

Wants = list[list[Point]]

_CANDIDATES = 3
"""So many times the context's size is looked at closely for each claim. The rest could hardly get in."""
_PRIORITIES = (1, 2, 3, 4)
_BYTES_A_TOKEN = 4
_TITLES_IN_A_SUMMARY = 5


def _is_principle(point: Point) -> bool:
    if point.category:
        return point.category == "Principle"
    return point.section_kind == "principles" and point.source.role == "principleHierarchy"


def _says_nothing_alone(point: Point) -> bool:
    """A heading, or a line such as `It has three layers:`, has a place only in a bank that is given whole."""
    return point.is_heading or point.text.rstrip("* \n").endswith((":", "："))


def _text_of(unit: Sequence[Point]) -> str:
    return "".join(point.text for point in unit)


def _promise(point: Point) -> float:
    """Roughly the rate of its unit, with nothing counted."""
    value = sum(mate.value for mate in point.unit)
    return _prior(point) * value / (len(_text_of(point.unit).encode()) + _READING * _BYTES_A_TOKEN)


def _one_by_one(points: Iterable[Point]) -> Wants:
    return [[point] for point in points]


def _title_of(points: Sequence[Point]) -> Point:
    """Of the entry that these points make up: its heading, or else its first line."""
    entry = points[0].entry
    return [outer for outer in points[0].with_ancestors() if outer.entry is entry][-1]


class Claimants:
    """The points that may go in, sorted by what they can claim."""

    def __init__(self, points: Sequence[Point], *, size: int, long: int, latest_day: str) -> None:
        """The context has about `size` bytes, and a note of more than `long` may be cut short."""
        self._size, self._long, self._latest_day = size, long, latest_day
        self._made: dict[str | None, list[Point]] = defaultdict(list)
        self._principles: list[Point] = []
        self._notes: list[Point] = []
        self._others: list[Point] = []
        for point in points:
            if point.source.document.provenance is Provenance.MADE:
                self._made[point.source.role].append(point)
            elif _is_principle(point):
                self._principles.append(point)
            elif point.category in CATEGORIES:
                self._notes.append(point)
            elif point.entry or not _says_nothing_alone(point):
                self._others.append(point)
        self._points = points
        one_of_each_unit: dict[Point, Point] = {}
        for point in self._others:
            one_of_each_unit.setdefault(point.unit[0], point)
        self._units = sorted(one_of_each_unit.values(), key=_promise, reverse=True)

    def _best(self, is_wanted: Callable[[Point], object], share: float = 1) -> list[Point]:
        """The most promising of the units that are no notes, for a claim of this share."""
        room = _CANDIDATES * share * self._size
        best = []
        for point in filter(is_wanted, self._units):
            if room < 0:
                break
            if (size := len(_text_of(point.unit).encode())) < self._size:
                best.append(point)
                room -= size
        return best

    def _pool(self, share: float, is_wanted: Callable[[Point], object]) -> Pool:
        """A share that is set aside for one kind of point."""
        return Pool(share, self._best(is_wanted, max(2 * share, 0.1)))

    def _newest_first(self, points: Iterable[Point]) -> Wants:
        """The points of each entry. A date in the future is a mistake, and makes nothing the newest."""
        by_entry = defaultdict(list)
        age = {}
        for point in sorted(points, key=lambda point: point.order):
            if entry := point.entry:
                place = point.source.key, entry.start
                if place not in age:
                    age[place] = (entry.date or "") <= self._latest_day, recency(entry)
                by_entry[place].append(point)
        return [by_entry[place] for place in sorted(age, key=age.__getitem__, reverse=True)]

    @functools.cached_property
    def _history(self) -> Wants:
        return self._newest_first(point for point in self._others if point.entry and not point.entry.is_plan)

    @functools.cached_property
    def _notes_by_priority(self) -> dict[int, Wants]:
        """A short note goes in whole. A long one goes in a point at a time, as far as `long` allows."""
        wants: dict[int, Wants] = defaultdict(list)
        wants[1] = _one_by_one(self._principles)  # where two clash, the one above wins
        for note in self._newest_first(self._notes):
            priority = CATEGORIES[note[0].category or ""].priority
            sizes = [len(point.text.encode()) for point in note]
            if sum(sizes) <= self._long:
                wants[priority].append(note)
                continue
            room = self._long
            for point, size in zip(note, sizes, strict=True):
                wants[priority if room > 0 else max(_PRIORITIES)].append([point])
                room -= size
        return wants

    def _notes_up_to(self, priority: int) -> Wants:
        return [want for each in _PRIORITIES if each <= priority for want in self._notes_by_priority[each]]

    def _pins(self) -> Wants:
        """The points of each pinned block."""
        wants = defaultdict(list)
        for point in self._points:
            if point.pin:
                wants[point.pin].append(point)
        return list(wants.values())

    def _distilled(self) -> Queue:
        """The files with a role were distilled to be read whole, so they are, for as long as they fit."""
        has_marker = any(point.source.role and point.source.is_distilled for point in self._points)
        in_files = (point for point in self._points if point.source.document.provenance is Provenance.FILE)
        return Queue(1, [[point for point in in_files if point.source.role]] if has_marker else [])

    def _best_of(self, role: str) -> Pool:
        return self._pool(0.06, lambda point: point.source.role == role and not point.is_finished)

    def _brief(self) -> Pool:
        """Where there is no brief, the product's file stands in."""
        brief = self._best_of("projectbrief")
        return brief if brief.points else self._best_of("productContext")

    def _focus(self) -> Pool:
        def is_focus(point: Point) -> bool:
            return (
                point.section_kind in ("focus", "status")
                and LAYER_OF.get(point.source.role or "") == "activity"
            )

        return self._pool(0.07, is_focus)

    def _plans(self) -> Queue:
        plans = self._newest_first(point for point in self._others if point.entry and point.entry.is_plan)
        return Queue(0.2, _one_by_one(point for plan in plans for point in plan))

    def _latest_entry(self) -> list[Claim]:
        """Its title, and then its text from the beginning. There is more room for what `mb update` wrote."""
        if not self._history:
            return []
        latest = self._history[0]
        share = 0.15 if latest[0].entry and latest[0].entry.own else 0.06
        return [Queue(0.5, [[_title_of(latest)]]), Queue(share, _one_by_one(latest))]

    def _how_to(self) -> Pool:
        """The commands that test, build and start the project. A long script gives way to any short one."""

        def is_reference(point: Point) -> bool:
            return bool(point.source.role) and not (point.entry or point.in_digest or point.box)

        def text_of(point: Point) -> str:
            return _text_of(point.unit)

        short = [point for point in self._units if len(text_of(point).encode()) <= self._long]
        return Pool(0.2, how_to(short, text_of, is_reference) or how_to(self._units, text_of, is_reference))

    def _open_tasks(self) -> Pool:
        return self._pool(0.04, lambda point: any(mate.is_open_task for mate in point.unit))

    def _next_steps(self) -> Pool:
        def is_next(point: Point) -> bool:
            return point.section_kind in ("next", "open") and not (point.box or point.is_finished)

        return self._pool(0.04, is_next)

    def _made_in_order(self, role: Made, share: float) -> Queue:
        return Queue(share, _one_by_one(self._made[role]))

    def _problems(self) -> Queue:
        """Each problem's latest dead end before any problem's earlier ones."""
        turns: dict[Point | None, int] = defaultdict(int)
        turn_of = {}
        for point in self._made[Made.PROBLEMS]:
            problem = point if point.is_heading else point.parent
            turn_of[point] = turns[problem] = turns[problem] + 1
        return Queue(0.3, _one_by_one(sorted(turn_of, key=turn_of.__getitem__)))

    def in_full(self, task: Sequence[Point]) -> list[Claim]:
        """`task` are the points that bear on the task, the best first."""
        task_size = sum(len(point.text) for point in task)
        best = self._best(lambda point: not point.is_finished, share=0.25 if task_size > self._size else 1)
        return [
            *(Queue(0.5 if task else 1, [pin]) for pin in self._pins()),
            *([] if task else [self._distilled()]),
            self._made_in_order(Made.SPEC, 0.4),
            Queue(0.93, _one_by_one(task)),
            self._brief(),
            self._plans(),
            self._focus(),
            *self._latest_entry(),
            self._how_to(),
            self._problems(),
            Queue(0.9, self._notes_up_to(2)),
            self._open_tasks(),
            self._next_steps(),
            self._best_of("systemPatterns"),
            self._best_of("techContext"),
            self._made_in_order(Made.ON_DEMAND, 0.1),
            Queue(0.5, self._notes_up_to(3)),
            Pool(0.9 if self._notes else 1, best),
            # What room is still left goes to whatever can use it.
            Queue(1, self._notes_up_to(4)),
            Queue(1, _one_by_one(task)),
            *(self._made_in_order(role, 1) for role in Made),
            Pool(1, best),
            self._pool(1, lambda point: point.is_finished),
        ]

    def in_a_summary(self, task: Sequence[Point]) -> list[Claim]:
        """The first few of each claim, and of history only the newest titles."""
        titles = [_title_of(entry) for entry in self._history[:_TITLES_IN_A_SUMMARY]]
        return [
            self._made_in_order(Made.SPEC, 0.4)._replace(most=6),
            Queue(0.8, _one_by_one(task), most=12),
            self._brief()._replace(share=0.2, most=3),
            self._plans()._replace(most=4),
            self._focus()._replace(share=0.2, most=4),
            self._problems()._replace(most=6),
            Queue(0.7, self._notes_up_to(2), most=18),
            Queue(0.5, _one_by_one(titles)),
            self._open_tasks()._replace(share=0.3, most=4),
            self._pool(1, lambda point: not (point.entry or point.in_digest))._replace(most=8),
        ]
