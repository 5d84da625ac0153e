"""`mb problem show` and `list`, and finding the problem that a caller means."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.bank.cache import Cache
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.problems.briefing import briefing, label, next_step, state_with_caveat
from memorybank.features.problems.events import FIX, MOVES, STATE, VERIFICATION, Event
from memorybank.features.problems.problem import Problem
from memorybank.features.problems.similar import Similar, as_text
from memorybank.features.problems.store import read_problems
from memorybank.features.problems.warnings import warnings_of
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
        if self.replayed:
            verb = "Already recorded"
        elif self.diff is None:
            verb = "Recorded"
        else:
            verb = "Would record"
        what = label(self.event) if self.event else "the command's result"
        lines = [
            f"{verb} {what} in problem {self.id}: {shorten(self.title, 80)}",
            f"State: {state_with_caveat(self.state, self.reported)}. Version: {self.version}",
        ]
        if self.event and self.event.type in (FIX, STATE, VERIFICATION) and MOVES[self.state]:
            lines.append(f"Next: {self.next}")
        if self.similar:
            lines += ["", as_text(self.similar)]
        return "\n".join(lines)


class ListedProblem(NamedTuple):
    id: str
    title: str
    state: str
    version: str
    reported: bool
    dead_ends: int
    updated: str


@dataclass(frozen=True)
class ProblemList:
    problems: list[ListedProblem]
    warnings: list[Finding]


def report_on(problem: Problem) -> ProblemReport:
    """The problem as it stands. A write adds what it recorded."""
    return ProblemReport(
        id=problem.id,
        title=problem.title,
        state=problem.state,
        version=problem.version,
        reported=problem.rests_on_report,
        next=next_step(problem),
        briefing=briefing(problem),
        events=problem.events,
        warnings=list(warnings_of(problem)),
    )


def _open_problems(workspace: Workspace, cache: Cache) -> list[Problem]:
    return [problem for problem in read_problems(workspace, cache) if problem.events and problem.is_open]


def _how_to_choose(problems: Sequence[Problem]) -> str:
    if not problems:
        return "None is open. `mb problem list` has the closed ones, and `mb problem start` begins one."
    names = [f"{problem.id} ({shorten(problem.title, 60)})" for problem in problems[:_MOST_NAMED]]
    end = ", …" if len(problems) > _MOST_NAMED else "."
    return f"Give the id. Open: {', '.join(names)}{end}"


def _problem_with_id(workspace: Workspace, cache: Cache, id: str) -> Problem:
    found = read_problems(workspace, cache, id.strip().lower())
    if not found:
        hint = _how_to_choose(_open_problems(workspace, cache))
        raise MbError(f"There is no problem '{shorten(id, 40)}'.", hint)
    problem = found[0]
    if not problem.events:
        raise MbError(problem.unreadable[0].message, problem.unreadable[0].hint)
    return problem


def find_problem(workspace: Workspace, cache: Cache, id: str | None, hint: str | None = None) -> Problem:
    """The one with this id; else the hinted one, if it is still open; else the only open one."""
    if id is not None:
        return _problem_with_id(workspace, cache, id)
    problems = _open_problems(workspace, cache)
    meant = [problem for problem in problems if hint is None or problem.id == hint]
    if len(meant) == 1:
        return meant[0]
    # Falling back to another problem would put what was meant for one into the other.
    message = f"Problem {hint}, chosen earlier, is no longer open." if hint else "No problem is chosen."
    raise NoneChosen(message, _how_to_choose(problems))


def show_problem(workspace: Workspace, id: str | None = None, hint: str | None = None) -> ProblemReport:
    """Brief whoever comes next on the problem that `find_problem` gives."""
    return report_on(find_problem(workspace, Cache(workspace), id, hint))


def _listed(problem: Problem) -> ListedProblem:
    return ListedProblem(
        id=problem.id,
        title=problem.title,
        state=problem.state,
        version=problem.version,
        reported=problem.rests_on_report,
        dead_ends=len(problem.dead_ends),
        updated=problem.updated[:10],
    )


def list_problems(workspace: Workspace, *, only_open: bool = False) -> ProblemList:
    """The open ones first, and of those the one last worked on."""
    problems = read_problems(workspace, Cache(workspace))
    readable = [problem for problem in problems if problem.events]
    rows = [_listed(problem) for problem in readable if problem.is_open]
    if not only_open:
        rows += [_listed(problem) for problem in readable if not problem.is_open]
    warnings: list[Finding] = []
    for problem in problems:
        warnings += warnings_of(problem)
    return ProblemList(rows, warnings)
