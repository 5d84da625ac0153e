"""`mb problem start`, `add` and `set`: each appends one event."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace

from memorybank.bank.cache import Cache
from memorybank.bank.files import MB, Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import CONFLICT, MbError
from memorybank.features.problems.events import MOVES, NOTE_TYPES, START, STATE, VERIFIED, Event, one_of
from memorybank.features.problems.problem import Problem
from memorybank.features.problems.show import ProblemReport, find_problem, report_on
from memorybank.features.problems.similar import recall
from memorybank.features.problems.store import new_id, read_problems, with_event
from memorybank.reports import Finding
from memorybank.words.display import harmless
from memorybank.words.secrets import refuse_secrets

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Writing:
    """What every write has: when, by whom, and under which guards."""

    now: datetime.datetime
    by: str | None = None
    key: str | None = None
    expect: str | None = None
    allow_secret: bool = False
    dry_run: bool = False

    def event(self, type: str, text: str) -> Event:
        """An event of typed text, which is checked here."""
        by, key = (" ".join(harmless(name or "").split()) or None for name in (self.by, self.key))
        if max(len(by or ""), len(key or "")) > _LONGEST_NAME:
            raise MbError(f"--by and --key take at most {_LONGEST_NAME} characters.", "Use a shorter one.")
        try:
            if len(f"{text}{by}{key}".encode()) > MB:
                raise MbError("The text is over the limit of 1 MB.", "Keep it in a file and link to that.")
        except UnicodeEncodeError:
            raise MbError("The text is not valid Unicode.", "Pass it as UTF-8.") from None
        if not self.allow_secret:
            refuse_secrets(text, by, key)
        return Event(type, harmless(text).strip(), self.now.isoformat(timespec="seconds"), by, key)


def replay(problem: Problem, event: Event) -> ProblemReport | None:
    """The answer to a retry, if the problem already has an event with this key."""
    first = next((old for old in problem.events if event.key and old.key == event.key), None)
    if not first:
        return None
    # A retry may be worded anew. But a fix or a failure must never be dropped as a repeat of something else.
    same = ("type", "state", "kind", "command", *(["result"] if event.result else []))
    if any(getattr(first, name) != getattr(event, name) for name in same):
        raise MbError(
            f"The key '{event.key}' already belongs to a different {first.type} event.", "Use a new key."
        )
    report = replace(report_on(problem), event=first, replayed=True)
    if first.text != event.text and not event.command:
        message = f"The key '{event.key}' was first used with other text, which stays."
        report.warnings.append(Finding("key-reused", None, None, message, "use a new key for a new event"))
    return report


def check_writable(problem: Problem, expect: str | None) -> None:
    for file in problem.unreadable:
        if file.newer:
            raise MbError(file.message, file.hint)
    if expect is not None and expect.strip() != problem.version:
        raise MbError(
            f"Problem {problem.id} has changed to version {problem.version}, so nothing was written.",
            f"Read it again with `mb problem show {problem.id}`, then retry with that version.",
            CONFLICT,
        )


def _started(workspace: Workspace, cache: Cache, key: str | None) -> Problem:
    """The problem that was started with this key, or else a new and empty one."""
    problems = read_problems(workspace, cache) if key else []
    started = (problem for problem in problems if any(start.key == key for start in problem.of_type(START)))
    return next(started, None) or Problem(new_id(), [])


def append(
    workspace: Workspace,
    id: str | None,
    event: Event,
    how: Writing,
    place: Callable[[Problem, Event], Event] = Problem.following,
) -> ProblemReport:
    """Under the lock, check the guards and store what `place` makes of the event. No id starts a problem."""

    def plan() -> tuple[list[Change], ProblemReport]:
        cache = Cache(workspace, writable=not how.dry_run)
        problem = _started(workspace, cache, event.key) if id is None else find_problem(workspace, cache, id)
        if replayed := replay(problem, event):
            return [], replayed
        check_writable(problem, how.expect)
        problem, stored, change = with_event(workspace, problem, place(problem, event))
        return [change], replace(report_on(problem), event=stored)

    report, diff = write(workspace, plan, dry_run=how.dry_run)
    return replace(report, diff=diff)


def start_problem(
    workspace: Workspace, title: str, description: str, how: Writing, *, all_projects: bool = False
) -> ProblemReport:
    if not (title := " ".join(title.split())):
        raise MbError("The problem has no title.", "Say in one line what goes wrong.")
    event = how.event(START, f"{title}\n\n{description}")
    report = append(workspace, None, event, how)
    earlier = recall(workspace, event.text, all_projects=all_projects, but=report.id, dry_run=how.dry_run)
    return replace(report, similar=earlier.similar, warnings=[*report.warnings, *earlier.warnings])


def add_event(workspace: Workspace, id: str, type: str, text: str, how: Writing) -> ProblemReport:
    event = how.event(one_of(type, NOTE_TYPES, "type of event"), text)
    if not event.text:
        raise MbError(f"The {event.type} has no text.", "Say what it was, and why.")

    return append(workspace, id, event, how)


def set_state(
    workspace: Workspace,
    id: str,
    state: str,
    how: Writing,
    *,
    reason: str = "",
    accept_reported: bool = False,
) -> ProblemReport:
    state = one_of(state, list(MOVES), "state")
    event = how.event(STATE, reason.strip() or state)._replace(state=state)

    def place(problem: Problem, event: Event) -> Event:
        problem.check_move(state, reported=accept_reported)
        return problem.following(event._replace(reported=state == VERIFIED and not problem.evidence()))

    return append(workspace, id, event, how, place)
