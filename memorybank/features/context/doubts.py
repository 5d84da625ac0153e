"""Mark what may no longer be true: statements that a later one disagrees with, and old focus and status."""

import datetime
import functools
from collections.abc import Callable, Iterable, Sequence

from memorybank.bank.roles import LAYER_OF, date_in_path
from memorybank.bank.workspace import Workspace
from memorybank.features.context.points import Point
from memorybank.features.search.documents import Provenance
from memorybank.git.run import ask_git
from memorybank.memory.disagreements import Witnesses, signs_of_age
from memorybank.words.display import printable
from memorybank.words.worth import Head, chance, evidence

_HALVING, _STEEPNESS = 0.24, 8
"""With this chance of being outdated a statement is worth half, and soon nothing: a false one does harm."""
_OLD = 30
"""In days."""
_DAYS_A_MONTH = 30


def _place_of(point: Point) -> str:
    document = point.source.document
    file = " ".join(printable(document.file).split())
    return f"{file}:{point.line + 1}" if document.provenance is Provenance.FILE else file


class Doubter:
    def __init__(self, points: Sequence[Point], *, lowers_value: bool) -> None:
        self._points = points
        self._lowers_value = lowers_value
        self._witnesses = Witnesses([point.assertion for point in points])
        self._heard: set[Point] = set()

    def _hear(self, point: Point) -> None:
        hearing = self._witnesses.hear(point.order)
        later_signs = signs_of_age(point.assertion, hearing)
        outdated = chance(point.verdict.outdated + evidence(later_signs, Head.OUTDATED))
        # The scorer has seen few notes, so it has no say on an objection to one.
        if hearing.objection and not point.is_heading and (point.category or outdated >= _HALVING):
            point.add_mark(f"possibly superseded: {_place_of(self._points[hearing.objection.by])}")
            point.is_doubted = self._lowers_value
        if self._lowers_value:
            point.value /= 1 + (outdated / _HALVING) ** _STEEPNESS

    def mark(self, points: Iterable[Point]) -> None:
        """Mark those that a later statement disagrees with, and lower the value of what may be false."""
        for point in points:
            if point not in self._heard and point.source.document.provenance is not Provenance.MADE:
                self._heard.add(point)
                self._hear(point)


def _last_change(workspace: Workspace, path: str) -> str:
    """The date of the file's last commit, or nothing if it has been changed since or never committed."""
    pathspec = f":(literal){path}"
    date = (ask_git(workspace.bank, "log", "-1", "--format=%as", "--", pathspec) or "").strip()
    is_edited = date and ask_git(workspace.bank, "diff", "--name-only", "HEAD", "--", pathspec)
    return "" if is_edited else date


def _age(date: str, today: datetime.date) -> str:
    """Nothing for a recent date, or for one without a day."""
    try:
        days = (today - datetime.date.fromisoformat(date)).days
    except ValueError:
        return ""
    if days < _OLD:
        return ""
    return f"{days} days old" if days < 2 * _DAYS_A_MONTH else f"{days // _DAYS_A_MONTH} months old"


def _age_of(heading: Point, today: datetime.date, last_change: Callable[[str], str]) -> str:
    entry, section = heading.entry, heading.section
    if entry and entry.is_plan and entry.start == heading.line:
        return _age(entry.date or "", today)
    if not (section and section.start == heading.line and section.kind in ("focus", "status")):
        return ""
    if date := section.date or date_in_path(heading.source.document.file):
        return _age(date, today)
    if LAYER_OF.get(heading.source.role or "") != "activity":
        return ""
    age_of_file = _age(last_change(heading.source.document.file), today)
    return age_of_file and f"at least {age_of_file}"


def mark_ages(points: Iterable[Point], workspace: Workspace, today: datetime.date) -> None:
    """Focus, status and plans claim to be current, so an old one's heading says how old it is."""
    last_change = functools.cache(functools.partial(_last_change, workspace))
    for point in points:
        if point.is_heading and (age := _age_of(point, today, last_change)):
            point.add_mark(age)
