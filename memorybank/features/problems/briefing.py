"""A problem, told to whoever comes next: what is known, what has failed, what is unverified, what to do."""

from memorybank.features.problems.events import (
    CLOSED_UNRESOLVED,
    FIX,
    FIX_CANDIDATE,
    INVESTIGATING,
    PAUSED,
    START,
    STATE,
    VERIFICATION,
    Event,
)
from memorybank.features.problems.problem import Problem
from memorybank.words.display import shorten

_OUTPUT_INDENT = " " * 6
_LONGEST_BULLET = 600
_LONGEST_DESCRIPTION = 1800
_OUTPUT_LINES = 15


def state_with_caveat(state: str, reported: bool) -> str:
    """The state, with the one caveat that must never be left off."""
    return f"{state} (on a report that mb did not check)" if reported else state


def label(event: Event) -> str:
    """What to call the event: `DEAD_END`, `PAUSED`, or `TEST reported pass`."""
    if event.type != VERIFICATION:
        return event.state or event.type
    result = f"reported {event.result}" if event.reported else event.result
    return f"{event.kind} {result}"


def next_step(problem: Problem) -> str:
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
    state = state_with_caveat(problem.state, problem.rests_on_report)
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
    return [*reasons, next_step(problem)]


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
    return f"- {label(event)}{remark}: {shown} ({', '.join(details)})"
