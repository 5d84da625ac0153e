"""`mb problem show` and `list`, and finding the problem that a caller means."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.bank.cache import Cache
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.problems.briefing import briefing, label, next_step, standing
from memorybank.features.problems.events import FIX, MOVES, STATE, VERIFICATION, Event
from memorybank.features.problems.problem import Problem
from memorybank.features.problems.similar import Similar, as_text
from memorybank.features.problems.store import read_problems
from memorybank.features.problems.warnings import warnings_of
from memorybank.reports import Finding
from memorybank.words.display import shorten

_MOST_NAMED = 10


class NoneChosen(MbError):
    """No id was given, and mb will not guess."""


@dataclass(frozen=True)
class ProblemReport:
    id: str
    title: str
    state: str
    version: str
    reported: bool
    """Whether VERIFIED rests on a report, as against a command that mb ran."""
    next: str
    briefing: str
    events: list[Event]
    warnings: list[Finding]
    event: Event | None = None
    """What a write recorded."""
    replayed: bool = False
    """Whether its key was there already, so that nothing was written."""
    similar: list[Similar] = field(default_factory=list)
    diff: str | None = None

    def receipt(self) -> str:
        """What a write did, in a few lines."""
        verb = "Already recorded" if self.replayed else "Recorded" if self.diff is None else "Would record"
        what = label(self.event) if self.event else "the command's result"
        lines = [
            f"{verb} {what} in problem {self.id}: {shorten(self.title, 80)}",
            f"State: {standing(self.state, self.reported)}. Version: {self.version}",
        ]
        if self.event and self.event.type in (FIX, STATE, VERIFICATION) and MOVES[self.state]:
            lines.append(f"Next: {self.next}")
        return "\n".join(lines + (["", as_text(self.similar)] if self.similar else []))


class Listed(NamedTuple):
    id: str
    title: str
    state: str
    version: str
    reported: bool
    dead_ends: int
    updated: str


@dataclass(frozen=True)
class ProblemList:
    problems: list[Listed]
    warnings: list[Finding]


def report_on(problem: Problem) -> ProblemReport:
    return ProblemReport(
        problem.id,
        problem.title,
        problem.state,
        problem.version,
        problem.rests_on_report,
        next_step(problem),
        briefing(problem),
        problem.events,
        list(warnings_of(problem)),
    )


def _choices(problems: Sequence[Problem]) -> str:
    if not problems:
        return "None is open. `mb problem list` has the closed ones, and `mb problem start` begins one."
    names = [f"{problem.id} ({shorten(problem.title, 60)})" for problem in problems[:_MOST_NAMED]]
    return f"Give the id. Open: {', '.join(names)}{', …' if len(problems) > _MOST_NAMED else '.'}"


def find_problem(workspace: Workspace, cache: Cache, id: str | None, hint: str | None = None) -> Problem:
    """The one with this id; else the hinted one, if it is still open; else the only open one."""
    if id is not None:
        for problem in read_problems(workspace, cache, id.strip().lower()):
            if not problem.events:
                raise MbError(problem.unreadable[0].message, problem.unreadable[0].hint)
            return problem
    problems = [problem for problem in read_problems(workspace, cache) if problem.events and problem.is_open]
    if id is not None:
        raise MbError(f"There is no problem '{shorten(id, 40)}'.", _choices(problems))
    meant = [problem for problem in problems if hint in (None, problem.id)]
    if len(meant) == 1:
        return meant[0]
    # Falling back to another problem would put what was meant for one into the other.
    message = f"Problem {hint}, chosen earlier, is no longer open." if hint else "No problem is chosen."
    raise NoneChosen(message, _choices(problems))


def show_problem(workspace: Workspace, id: str | None = None, hint: str | None = None) -> ProblemReport:
    return report_on(find_problem(workspace, Cache(workspace), id, hint))


def list_problems(workspace: Workspace, *, only_open: bool = False) -> ProblemList:
    """The open ones first, and of those the one last worked on."""
    problems = read_problems(workspace, Cache(workspace))
    rows = [
        Listed(p.id, p.title, p.state, p.version, p.rests_on_report, len(p.dead_ends), p.updated[:10])
        for p in sorted(problems, key=lambda problem: not problem.is_open)
        if p.events and (p.is_open or not only_open)
    ]
    return ProblemList(rows, [finding for problem in problems for finding in warnings_of(problem)])
