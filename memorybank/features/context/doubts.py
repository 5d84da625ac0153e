"""Mark the focus, status and plans that are old."""

import datetime
import functools
from collections.abc import Callable, Iterable

from memorybank.bank.roles import LAYER_OF, date_in_path
from memorybank.bank.workspace import Workspace
from memorybank.features.context.points import Point
from memorybank.git.repository import ask_git

_OLD = 30
"""In days."""
_DAYS_A_MONTH = 30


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
