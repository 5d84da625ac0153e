"""A problem, told to whoever comes next: what is known, what has failed, what is unverified, what to do."""

from collections.abc import Iterator, Sequence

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

_LONGEST_ITEM = 600
_OUTPUT_LINES = 15


def standing(state: str, reported: bool) -> str:
    """The state, with the one caveat that must never be left off."""
    return state + (" (on a report that mb did not check)" if reported else "")


def label(event: Event) -> str:
    if event.type == VERIFICATION:
        return f"{event.kind} {'reported ' if event.reported else ''}{event.result}"
    return event.state or event.type


def _item(event: Event, remark: str = "") -> str:
    whole = " ".join((event.summary if event.command else event.text).split())
    text = shorten(whole, _LONGEST_ITEM)
    commit = event.commit and f"at {event.commit[:8]}{' with uncommitted changes' if event.dirty else ''}"
    about = filter(None, (event.by, event.date, commit, f"all of it: {event.path}" * (text != whole)))
    return f"- {label(event)}{remark}: {text} ({', '.join(about)})"


def next_step(problem: Problem) -> str:
    mb = "mb problem"
    if problem.state == CLOSED_UNRESOLVED:
        return "Nothing: it was closed unresolved. To take it up again, start another problem."
    if not problem.is_open:
        return "Nothing. If it comes back, start another problem."
    if problem.state == PAUSED:
        return f"It is paused. Resume it with `{mb} set {problem.id} {INVESTIGATING}`."
    if lack := problem.lack():
        if not (problem.of_type(FIX) or problem.unreadable):
            return f"Find the cause, avoiding what has failed. Then `{mb} add {problem.id} FIX TEXT`."
        overtaken = "It was set to VERIFIED, but that no longer holds. " if problem.overtaken else ""
        return overtaken + " ".join(lack)
    first = "" if problem.state == FIX_CANDIDATE else f"`{mb} set {problem.id} {FIX_CANDIDATE}`, then "
    return f"The latest fix has passed. Run {first}`{mb} set {problem.id} VERIFIED`."


def _failed(problem: Problem) -> Iterator[str]:
    yield from map(_item, problem.dead_ends)
    for event in (failures := problem.standing_failures):
        yield _item(event, ", not passed since")
    if failures and problem.is_open:
        yield from (f"      {line}".rstrip() for line in failures[-1].output.splitlines()[-_OUTPUT_LINES:])


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", f"## {title}", *lines] if lines else []


def briefing(problem: Problem) -> str:
    evidence = problem.proof or problem.evidence()
    fixes = problem.latest(problem.of_type(FIX))
    known = [*problem.of_type("USER_CORRECTION"), *problem.of_type("DISCOVERY")]
    unverified = problem.of_type("HYPOTHESIS", "ATTEMPT", FIX)
    if evidence:
        known += [*fixes, evidence]
        unverified = [event for event in unverified if event not in fixes]
    elif report := problem.evidence(reported=True):
        unverified.append(report)
    state = standing(problem.state, problem.rests_on_report)
    opening = [f"# {problem.id}: {problem.title}", f"{state}, version {problem.version}"]
    for start in problem.of_type(START):
        opening.append(f"Started {start.date}{f' by {start.by}' if start.by else ''}.")
        if description := start.text.partition("\n\n")[2]:
            opening.append(shorten(description, _LONGEST_ITEM * 3))
    reasons = [move for move in problem.latest(problem.of_type(STATE)) if move.text != move.state]
    doubts = [_item(e, ", superseded" if e.type == FIX and e not in fixes else "") for e in unverified]
    return "\n".join(
        [
            *opening,
            *_section("Known", list(map(_item, known))),
            *_section("Failed (do not repeat)", list(_failed(problem))),
            *_section("Unverified", doubts),
            *_section("Next", [*map(_item, reasons), next_step(problem)]),
        ]
    )
