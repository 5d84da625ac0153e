"""Decide which points have the first claim on a context's budget, and in what order within each claim."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from memorybank.bank.roles import LAYER_OF
from memorybank.features.context.packing import Claim, Want
from memorybank.features.context.points import Point
from memorybank.features.search.documents import Provenance
from memorybank.markdown.chronology import recency
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import Entry

SPEC, PROBLEMS = "spec", "problems"
"""The roles of the two documents that are made for a context."""

_SHARES = {
    "spec": 0.4,
    "task": 0.8,
    "brief": 0.15,
    "focus": 0.2,
    "latest": 0.15,
    "problems": 0.3,
    "priority 1": 0.85,
    "priority 2": 0.6,
    "state": 0.4,
    "priority 3": 0.3,
    "recent": 0.6,
    "priority 4": 0.15,
    "layers": 0.6,
    "rest": 0,
}
"""In order of claim, each one's share of what the earlier have left."""
_IN_A_SUMMARY = {"brief": 3, "focus": 4, "latest": 1, "recent": 4, "state": 6, "problems": 6, "spec": 6}
_IN_A_SUMMARY |= {"priority 1": 12, "priority 2": 6, "task": 12}
_FOCUS = ("focus", "status")
_STATE = ("decided", "constraints", "principles", "open", "next", "issues", "gotchas", "lessons", "left")
"""Sections in which people keep by hand what mb keeps as notes."""
_HUGE, _HUGE_LEAD = 10, 0.4
"""An entry of so many times the long size gets only this much of that size before all else is in."""


def _grouped(points: Sequence[Point], ats: Iterable[int], by: Callable[[Point], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for at in ats:
        groups[by(points[at])].append(at)
    return list(groups.values())


def _in_turns(points: Sequence[Point], groups: Iterable[Sequence[int]], stride: int) -> list[int]:
    """About `stride` characters from each group, then as much again from each, and so on."""
    turns = []
    for order, group in enumerate(groups):
        before = itertools.accumulate((len(points[at].text) for at in group), initial=0)
        turns += [(size // stride, order, size, at) for size, at in zip(before, group, strict=False)]
    return [turn[-1] for turn in sorted(turns)]


def _broadly(points: Sequence[Point], ats: Iterable[int]) -> list[Want]:
    """Every file's beginning before any file's end, and within a file the same for its sections."""
    files = _grouped(points, ats, lambda point: point.source.key)
    sections = (_grouped(points, file, lambda point: point.heading) for file in files)
    return [[at] for at in _in_turns(points, (_in_turns(points, each, 400) for each in sections), 400)]


def _is_ticked(point: Point) -> bool:
    return "[x]" in point.text[:12].lower()


def _claim_of(point: Point) -> str:
    """The name of its claim, or `entry` where that depends on the other entries."""
    entry, role = point.entry, point.source.role
    if point.source.document.provenance == Provenance.MADE:
        return role or ""
    if entry and entry.category in CATEGORIES:
        return f"priority {CATEGORIES[entry.category].priority}"
    in_activity = LAYER_OF.get(role or "") == "activity"
    if not entry and point.text.startswith("#"):
        return "bare headings"
    if point.digest:
        return "layers"
    if (entry and entry.is_plan) or (point.section in _FOCUS and in_activity):
        return "focus"
    if point.section in _STATE and role not in (None, "projectbrief") and not _is_ticked(point):
        return "state"
    if in_activity and not entry and "[ ] " in point.text[:12]:
        return "state"
    return "entry" if entry else "brief" if role == "projectbrief" else "layers"


def _urgency(point: Point) -> int:
    """A plan comes first, and a task that is ticked off last."""
    return -1 if point.entry and point.entry.is_plan else int(_is_ticked(point))


class _Sorter:
    def __init__(self, points: Sequence[Point], long: int, latest_day: str) -> None:
        self.wants: dict[str, list[Want]] = defaultdict(list)
        self._points, self._long, self._latest_day = points, long, latest_day

    def newest_first(self, ats: Iterable[int]) -> Iterator[tuple[Entry, list[int]]]:
        """Each entry with its points. A date in the future is a mistake, and makes nothing the newest."""
        groups = _grouped(self._points, ats, lambda p: (p.source.key, p.entry and p.entry.start))
        entries = [(entry, group) for group in groups if (entry := self._points[group[0]].entry)]
        entries.sort(
            key=lambda pair: ((pair[0].date or "") <= self._latest_day, recency(pair[0])), reverse=True
        )
        return iter(entries)

    def add(self, claim: str, entry: Entry, ats: list[int]) -> None:
        """A short entry goes in whole. A long one has its beginning here, and its end in the last claim."""
        sizes = list(itertools.accumulate(len(self._points[at].text.encode()) for at in ats))
        if sizes[-1] <= self._long:
            self.wants[claim] += [ats] if entry.category else [[at] for at in ats]
            return
        lead = self._long * (_HUGE_LEAD if sizes[-1] > self._long * _HUGE else 1)
        heading = self._points[ats[0]].heading
        if self._points[heading].entry is entry:
            self.wants[claim].append([heading])
        for size, at in zip(sizes, ats, strict=True):
            self.wants[claim if size <= lead or at == ats[0] else "rest"].append([at])


def claims_on(
    points: Sequence[Point],
    ats: Iterable[int],
    task: Iterable[int],
    *,
    long: int,
    latest_day: str,
    summary: bool,
) -> list[Claim]:
    """`ats` are the points that may go in, and `task` those that bear on the task, the best first."""
    named = defaultdict(list)
    for at in ats:
        named[_claim_of(points[at])].append(at)
    # Where the usual file or section is missing, the nearest thing stands in.
    for name, role in (("brief", "productContext"), ("focus", "activeContext")):
        named[name] = named[name] or [at for at in named["layers"] if points[at].source.role == role]
    order = {kind: at for at, kind in enumerate(_STATE)}
    named["focus"].sort(key=lambda at: _urgency(points[at]))
    named["state"].sort(key=lambda at: order.get(points[at].section, len(order)))

    sorter = _Sorter(points, long, latest_day)
    wants = sorter.wants
    wants["task"] = [[at] for at in task]
    wants["spec"] = [[at] for at in named["spec"]]
    for name in ("brief", "focus", "layers"):
        wants[name] = _broadly(points, named[name])
    for name, by in (("state", lambda p: p.section), ("problems", lambda p: p.heading)):
        wants[name] = [[at] for at in _in_turns(points, _grouped(points, named[name], by), 400)]
    for name in filter(lambda name: name.startswith("priority"), _SHARES):
        for entry, group in sorter.newest_first(named[name]):
            sorter.add(name, entry, group)
    for age, (entry, group) in enumerate(sorter.newest_first(named["entry"])):
        heading = points[group[0]].heading
        titled = points[heading].entry is entry and entry.title[:8] in points[heading].text
        title = [heading if titled else group[0]]
        sorter.add("recent" if age else "latest", entry, title if summary else group)
    wants["rest"].append(named["bare headings"])  # as one, or they would fill every last gap
    return [
        Claim(
            wants[name][: _IN_A_SUMMARY.get(name, 0) if summary else None],
            share,
            once=name == "task",
            queues=name.startswith("priority"),
        )
        for name, share in _SHARES.items()
    ]
