"""`mb problem show` and `list`, and finding the problem that a caller means."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.bank.cache import Cache
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.problems.problem import (
    CLOSED_UNRESOLVED,
    FIX,
    FIX_CANDIDATE,
    INVESTIGATING,
    MOVES,
    NOTE_TYPES,
    PAUSED,
    START,
    STATE,
    VERIFICATION,
    Event,
    Problem,
)
from memorybank.features.problems.store import read_problems, warnings_of
from memorybank.words.display import shorten

# A problem, told to whoever comes next: what is known, what has failed, what is unverified, what to do.

_OUTPUT_INDENT = " " * 6
_LONGEST_BULLET = 600
_LONGEST_DESCRIPTION = 1800
_OUTPUT_LINES = 15


def _state_with_caveat(state: str, reported: bool) -> str:
    """The state, with the one caveat that must never be left off."""
    return f"{state} (on a report that mb did not check)" if reported else state


def _label(event: Event) -> str:
    """What to call the event: `DEAD_END`, `PAUSED`, or `TEST reported pass`."""
    if event.type != VERIFICATION:
        return event.state or event.type
    result = f"reported {event.result}" if event.reported else event.result
    return f"{event.kind} {result}"


def _next_step(problem: Problem) -> str:
    """What to do next, with the command that does it."""
    set_state = f"mb problem set {problem.id}"
    if problem.state == CLOSED_UNRESOLVED:
        return "Nothing: it was closed unresolved. To take it up again, start another problem."
    if not problem.is_open:
        return "Nothing. If it comes back, start another problem."
    if problem.state == PAUSED:
        return f"It is paused. Resume it with `{set_state} {INVESTIGATING}`."
    if not (problem.of_type(FIX) or problem.unreadable):
        return f"Find the cause, avoiding what has failed. Then `mb problem add {problem.id} FIX TEXT`."
    if shortfall := problem.shortfall():
        overtaken = "It was set to VERIFIED, but that no longer holds. " if problem.overtaken else ""
        return f"{overtaken}{shortfall.reason} {shortfall.remedy}"
    first = "" if problem.state == FIX_CANDIDATE else f"`{set_state} {FIX_CANDIDATE}`, then "
    return f"The latest fix has passed. Run {first}`{set_state} VERIFIED`."


def briefing(problem: Problem) -> str:
    """What `mb problem show` prints, as Markdown. A section with nothing to say is left out."""
    evidence = problem.proof or problem.evidence()
    sections = {
        "Known": _known(problem, evidence),
        "Failed (do not repeat)": _failed(problem),
        "Unverified": _unverified(problem, evidence),
        "Next": _next(problem),
    }
    lines = _opening(problem)
    for title, body in sections.items():
        if body:
            lines += ["", f"## {title}", *body]
    return "\n".join(lines)


def _opening(problem: Problem) -> list[str]:
    state = _state_with_caveat(problem.state, problem.rests_on_report)
    lines = [f"# {problem.id}: {problem.title}", f"{state}, version {problem.version}"]
    for start in problem.of_type(START):
        author = f" by {start.by}" if start.by else ""
        lines.append(f"Started {start.date}{author}.")
        if description := start.text.partition("\n\n")[2]:
            lines.append(shorten(description, _LONGEST_DESCRIPTION))
    return lines


def _known(problem: Problem, evidence: Event | None) -> list[str]:
    events = [*problem.of_type("USER_CORRECTION"), *problem.of_type("DISCOVERY")]
    if evidence:
        events += [*problem.latest(problem.of_type(FIX)), evidence]
    return [_bullet(event) for event in events]


def _failed(problem: Problem) -> list[str]:
    failures = problem.standing_failures
    lines = [_bullet(event) for event in problem.dead_ends]
    lines += [_bullet(event, ", not passed since") for event in failures]
    if failures and problem.is_open:
        output = failures[-1].output.splitlines()[-_OUTPUT_LINES:]
        lines += [f"{_OUTPUT_INDENT}{line}".rstrip() for line in output]
    return lines


def _unverified(problem: Problem, evidence: Event | None) -> list[str]:
    latest_fixes = problem.latest(problem.of_type(FIX))
    lines = []
    for event in problem.of_type("HYPOTHESIS", "ATTEMPT", FIX):
        if event.type != FIX:
            lines.append(_bullet(event))
        elif event not in latest_fixes:
            lines.append(_bullet(event, ", superseded"))
        elif not evidence:
            lines.append(_bullet(event))
    if not evidence and (report := problem.evidence(reported=True)):
        lines.append(_bullet(report))
    return lines


def _next(problem: Problem) -> list[str]:
    last_moves = problem.latest(problem.of_type(STATE))
    reasons = [_bullet(move) for move in last_moves if move.text != move.state]
    return [*reasons, _next_step(problem)]


def _bullet(event: Event, remark: str = "") -> str:
    """- DEAD_END: A longer timeout changes nothing (cline, 2025-03-17)"""
    whole = " ".join((event.summary if event.command else event.text).split())
    shown = shorten(whole, _LONGEST_BULLET)
    details = [event.by, event.date] if event.by else [event.date]
    if event.commit:
        changes = " with uncommitted changes" if event.dirty else ""
        details.append(f"at {event.commit[:8]}{changes}")
    if shown != whole:
        details.append(f"all of it: {event.path}")
    return f"- {_label(event)}{remark}: {shown} ({', '.join(details)})"


# Earlier problems like a given one, with what failed and what was verified to work.

_MOST_SHOWN = 5
_TITLE_WEIGHT = 2
_WEAKEST = 0.35
"""The share of the best score below which a match is noise."""
_LONGEST_LINE = 300


class Similar(NamedTuple):
    id: str
    title: str
    state: str
    reported: bool
    project: str | None
    """The root of the project that it is from, unless that is this one."""
    dead_ends: list[str]
    verified_fixes: list[str]


@dataclass(frozen=True)
class RecallReport:
    similar: list[Similar]
    warnings: list[Finding]


class _EarlierProblem(NamedTuple):
    problem: Problem
    project: str | None


def recall(
    workspace: Workspace,
    query: str,
    *,
    all_projects: bool = False,
    except_id: str = "",
    dry_run: bool = False,
) -> RecallReport:
    """The problems that are most like the query, best first: this project's, or every registered one's."""
    own = read_problems(workspace, Cache(workspace, writable=not dry_run))
    candidates = [_EarlierProblem(problem, None) for problem in own]
    warnings: list[Finding] = []
    if all_projects:
        others, warnings = _in_other_projects(workspace)
        candidates += others
    candidates = [one for one in candidates if one.problem.events and one.problem.id != except_id]
    if not candidates:
        return RecallReport([], warnings)

    scores = _scores(query, [candidate.problem for candidate in candidates])
    ranked = sorted(zip(scores, candidates, strict=True), key=lambda pair: pair[0], reverse=True)
    noise = _WEAKEST * max(scores)
    similar = [_similar(candidate) for score, candidate in ranked[:_MOST_SHOWN] if score > noise]
    return RecallReport(similar, warnings)


def _in_other_projects(workspace: Workspace) -> tuple[list[_EarlierProblem], list[Finding]]:
    """Their problems, and a warning for each project that cannot be read. Nothing is written to them."""
    from memorybank.bank.workspace import other_workspaces

    candidates, warnings = [], []
    roots_read = {workspace.root}
    for other in other_workspaces(workspace):
        if isinstance(other, MbError):
            warnings.append(Finding("unreadable-project", None, None, other.message, other.hint))
        elif other.root not in roots_read:
            roots_read.add(other.root)
            for problem in read_problems(other, Cache(other, writable=False)):
                candidates.append(_EarlierProblem(problem, str(other.root)))
    return candidates, warnings


def _scores(query: str, problems: Sequence[Problem]) -> list[float]:
    """For each problem, the rarity of the terms that it shares with the query. Its title's count more."""
    from memorybank.words.terms import terms

    wanted = set(terms(query))
    shared_by_problem = []
    problems_with_term: Counter[str] = Counter()
    for problem in problems:
        text = "\n".join(event.text for event in problem.of_type(START, *NOTE_TYPES))
        shared = wanted.intersection(terms(text))
        shared_by_problem.append(shared)
        problems_with_term.update(shared)
    rarity = {term: math.log(1 + len(problems) / count) for term, count in problems_with_term.items()}

    scores = []
    for problem, shared in zip(problems, shared_by_problem, strict=True):
        in_title = set(terms(problem.title))
        weights = [rarity[term] * (_TITLE_WEIGHT if term in in_title else 1) for term in shared]
        scores.append(math.fsum(weights))
    return scores


def _similar(candidate: _EarlierProblem) -> Similar:
    problem = candidate.problem
    return Similar(
        id=problem.id,
        title=problem.title,
        state=problem.state,
        reported=problem.rests_on_report,
        project=candidate.project,
        dead_ends=[shorten(event.text, _LONGEST_LINE) for event in problem.dead_ends],
        verified_fixes=[shorten(event.text, _LONGEST_LINE) for event in problem.verified_fixes],
    )


def as_text(similar: Sequence[Similar]) -> str:
    """A Markdown section with a bullet for each problem."""
    lines = ["## Similar earlier problems"]
    for problem in similar:
        state = _state_with_caveat(problem.state, problem.reported)
        where = f", in {problem.project}" if problem.project else ""
        lines.append(f"- {problem.id} {shorten(problem.title, _LONGEST_LINE)}: {state}{where}")
        lines += [f"  - Dead end: {text}" for text in problem.dead_ends]
        lines += [f"  - Verified fix: {text}" for text in problem.verified_fixes]
    return "\n".join(lines)


# `mb problem show` and `list`, and finding the problem that a caller means.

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
        what = _label(self.event) if self.event else "the command's result"
        lines = [
            f"{verb} {what} in problem {self.id}: {shorten(self.title, 80)}",
            f"State: {_state_with_caveat(self.state, self.reported)}. Version: {self.version}",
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
        next=_next_step(problem),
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
