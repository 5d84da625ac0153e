"""`mb problem start`, `add` and `set`: each appends one event."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace

from memorybank.bank.cache import Cache
from memorybank.bank.files import MB, Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import CONFLICT, Finding, MbError
from memorybank.features.problems.events import MOVES, NOTE_TYPES, START, STATE, VERIFIED, Event, one_of
from memorybank.features.problems.problem import Problem
from memorybank.features.problems.show import ProblemReport, find_problem, report_on
from memorybank.features.problems.similar import recall
from memorybank.features.problems.store import new_id, read_problems, stage_event
from memorybank.words.display import harmless
from memorybank.words.secrets import refuse_secrets

_LONGEST_NAME = 200


@dataclass(frozen=True)
class WriteOptions:
    """What every write has: when, by whom, and under which guards."""

    now: datetime.datetime
    by: str | None = None
    key: str | None = None
    expect: str | None = None
    allow_secret: bool = False
    dry_run: bool = False

    def event(self, type: str, text: str) -> Event:
        """An event of typed text, which is checked here."""
        by = _one_line_name(self.by)
        key = _one_line_name(self.key)
        try:
            size = len(f"{text}{by}{key}".encode())
        except UnicodeEncodeError:
            raise MbError("The text is not valid Unicode.", "Pass it as UTF-8.") from None
        if size > MB:
            raise MbError("The text is over the limit of 1 MB.", "Keep it in a file and link to that.")
        if not self.allow_secret:
            refuse_secrets(text, by, key)
        return Event(type, harmless(text).strip(), self.now.isoformat(timespec="seconds"), by, key)


def _one_line_name(typed: str | None) -> str | None:
    name = " ".join(harmless(typed or "").split())
    if len(name) > _LONGEST_NAME:
        raise MbError(f"--by and --key take at most {_LONGEST_NAME} characters.", "Use a shorter one.")
    return name or None


def _is_retry_of(first: Event, event: Event) -> bool:
    """A retry may be worded anew, but a fix or a failure must never pass for a retry of something else."""
    if event.result and event.result != first.result:  # a command that has yet to run has none
        return False
    return all(getattr(first, name) == getattr(event, name) for name in ("type", "state", "kind", "command"))


def replay(problem: Problem, event: Event) -> ProblemReport | None:
    """The answer to a retry, if the problem already has an event with this key."""
    first = next((old for old in problem.events if event.key and old.key == event.key), None)
    if not first:
        return None
    if not _is_retry_of(first, event):
        raise MbError(
            f"The key '{event.key}' already belongs to a different {first.type} event.", "Use a new key."
        )
    report = replace(report_on(problem), event=first, replayed=True)
    if first.text != event.text and not event.command:
        message = f"The key '{event.key}' was first used with other text, which stays."
        report.warnings.append(Finding("key-reused", None, None, message, "use a new key for a new event"))
    return report


def check_writable(problem: Problem, expect: str | None) -> None:
    """Raise if a later release has written to the problem, or it is not at the version in `--expect`."""
    for file in problem.unreadable:
        if file.newer:
            raise MbError(file.message, file.hint)
    if expect is not None and expect.strip() != problem.version:
        raise MbError(
            f"Problem {problem.id} has changed to version {problem.version}, so nothing was written.",
            f"Read it again with `mb problem show {problem.id}`, then retry with that version.",
            CONFLICT,
        )


def _problem_to_start(workspace: Workspace, cache: Cache, key: str | None) -> Problem:
    """The problem that was started with this key, or else a new and empty one."""
    if key:
        for problem in read_problems(workspace, cache):
            if any(start.key == key for start in problem.of_type(START)):
                return problem
    return Problem(new_id(), [])


def append(
    workspace: Workspace,
    id: str | None,
    event: Event,
    options: WriteOptions,
    place: Callable[[Problem, Event], Event] = Problem.following,
) -> ProblemReport:
    """Under the lock, check the guards and store what `place` makes of the event. No id starts a problem."""

    def plan() -> tuple[list[Change], ProblemReport]:
        cache = Cache(workspace, writable=not options.dry_run)
        if id is None:
            problem = _problem_to_start(workspace, cache, event.key)
        else:
            problem = find_problem(workspace, cache, id)
        if replayed := replay(problem, event):
            return [], replayed
        check_writable(problem, options.expect)
        staged = stage_event(workspace, problem, place(problem, event))
        return [staged.change], replace(report_on(staged.problem), event=staged.event)

    report, diff = write(workspace, plan, dry_run=options.dry_run)
    return replace(report, diff=diff)


def start_problem(
    workspace: Workspace, title: str, description: str, options: WriteOptions, *, all_projects: bool = False
) -> ProblemReport:
    """Open a problem. The report names similar earlier ones."""
    if not (title := " ".join(title.split())):
        raise MbError("The problem has no title.", "Say in one line what goes wrong.")
    event = options.event(START, f"{title}\n\n{description}")
    report = append(workspace, None, event, options)
    earlier = recall(
        workspace, event.text, all_projects=all_projects, except_id=report.id, dry_run=options.dry_run
    )
    return replace(report, similar=earlier.similar, warnings=[*report.warnings, *earlier.warnings])


def add_event(workspace: Workspace, id: str, type: str, text: str, options: WriteOptions) -> ProblemReport:
    """Record what was supposed, tried, found or fixed."""
    event = options.event(one_of(type, NOTE_TYPES, "type of event"), text)
    if not event.text:
        raise MbError(f"The {event.type} has no text.", "Say what it was, and why.")
    return append(workspace, id, event, options)


def set_state(
    workspace: Workspace,
    id: str,
    state: str,
    options: WriteOptions,
    *,
    reason: str = "",
    accept_reported: bool = False,
) -> ProblemReport:
    """Move a problem to another state. VERIFIED needs a pass after the latest FIX, with no failure since."""
    state = one_of(state, list(MOVES), "state")
    event = options.event(STATE, reason.strip() or state)._replace(state=state)

    def place(problem: Problem, event: Event) -> Event:
        problem.check_move(state, reported=accept_reported)
        rests_on_report = state == VERIFIED and not problem.evidence()
        return problem.following(event._replace(reported=rests_on_report))

    return append(workspace, id, event, options, place)
