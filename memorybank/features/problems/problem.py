"""A problem's state, derived from its events, and the rule that guards VERIFIED.

Events name their parents, so they form a graph, and a merge is the union of two graphs. "After" always
means "descends from": no clock is trusted, and what two branches did side by side is in no order.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memorybank.errors import UNMET, MbError
from memorybank.markdown.lines import short_hash

# What can happen to a problem: its events, its states, and the words for them.

START, VERIFICATION, STATE = "START", "VERIFICATION", "STATE"
DEAD_END, FIX = "DEAD_END", "FIX"
NOTE_TYPES = ("HYPOTHESIS", "ATTEMPT", DEAD_END, "DISCOVERY", FIX, "USER_CORRECTION")
"""The types that `add` takes. The other three come from `start`, `verify` and `set`."""

INVESTIGATING, FIX_CANDIDATE, PAUSED = "INVESTIGATING", "FIX_CANDIDATE", "PAUSED"
VERIFIED, CLOSED_UNRESOLVED = "VERIFIED", "CLOSED_UNRESOLVED"
MOVES = {
    INVESTIGATING: (FIX_CANDIDATE, PAUSED, CLOSED_UNRESOLVED),
    FIX_CANDIDATE: (INVESTIGATING, VERIFIED, PAUSED, CLOSED_UNRESOLVED),
    PAUSED: (INVESTIGATING, FIX_CANDIDATE, CLOSED_UNRESOLVED),
    VERIFIED: (),
    CLOSED_UNRESOLVED: (),
}

USER_CONFIRMATION = "USER_CONFIRMATION"
KINDS = ("TEST", "BUILD", "API_RESULT", "DB_RESULT", "REAL_DEVICE", USER_CONFIRMATION)
"""Kinds of verification. All but the last are grounded in running something."""


class Event(NamedTuple):
    """One thing that happened to a problem. It is written once, and never changed."""

    type: str
    text: str
    time: str = ""
    """ISO 8601, in the writer's time zone. It is only shown: `parents` says what came first."""
    by: str | None = None
    key: str | None = None
    id: str = ""
    path: str = ""
    """From the root, with `/`."""
    number: int = 1
    """One more than the highest among its parents. Events from two branches can share a number."""
    parents: tuple[str, ...] = ()
    state: str | None = None
    kind: str | None = None
    result: str | None = None
    """`pass` or `fail`."""
    reported: bool = False
    """A verification that mb did not run, or a move to VERIFIED that accepts one."""
    command: str | None = None
    exit_status: int | None = None
    commit: str | None = None
    dirty: bool = False

    @property
    def date(self) -> str:
        return self.time[:10]

    @property
    def summary(self) -> str:
        """The first paragraph, on one line."""
        return " ".join(self.text.partition("\n\n")[0].split())

    @property
    def output(self) -> str:
        """What was kept of the command's output, without the fence around it."""
        return "\n".join(self.text.split("\n")[3:-1]) if self.command else ""


def one_of(word: str, names: Sequence[str], what: str) -> str:
    """The name that the word spells in any case, with hyphens or spaces for underscores."""
    if (name := word.strip().upper().replace("-", "_").replace(" ", "_")) in names:
        return name
    raise MbError(f"Unknown {what} '{word}'.", f"Use one of: {', '.join(names)}.")


# A problem's state, derived from its events, and the rule that guards VERIFIED.

# Where two branches each set a state, the first of these wins. VERIFIED must still hold after the merge.
_PRECEDENCE = (VERIFIED, FIX_CANDIDATE, INVESTIGATING, PAUSED, CLOSED_UNRESOLVED)


class UnreadableEvent(NamedTuple):
    """A file in a problem's folder that could not be read as an event."""

    path: str
    message: str
    hint: str
    newer: bool = False
    """Whether a later release wrote it, as against its being damaged."""


class Shortfall(NamedTuple):
    """Why the evidence is not enough for VERIFIED."""

    reason: str
    remedy: str


class Problem:
    """One problem's events, oldest first, and all that follows from them."""

    def __init__(self, id: str, events: Iterable[Event], unreadable: Iterable[UnreadableEvent] = ()) -> None:
        self.id = id
        self.events = sorted(events, key=lambda event: (event.number, event.time, event.id))
        self.unreadable = list(unreadable)
        self._parents = {event.id: event.parents for event in self.events}

    def of_type(self, *types: str) -> list[Event]:
        """The events of these types, oldest first."""
        return [event for event in self.events if event.type in types]

    def _ancestor_ids(self, events: Iterable[Event]) -> set[str]:
        """The ids of all that any of these events descends from."""
        found: set[str] = set()
        waiting = [parent for event in events for parent in event.parents]
        while waiting:
            id = waiting.pop()
            if id not in found:
                found.add(id)
                waiting += self._parents.get(id, ())
        return found

    def latest(self, events: list[Event]) -> list[Event]:
        """Those that none of the others comes after: one, or after a merge one for each branch."""
        earlier = self._ancestor_ids(events)
        return [event for event in events if event.id not in earlier]

    @property
    def title(self) -> str:
        return next((event.summary for event in self.of_type(START)), "(its first event cannot be read)")

    @property
    def version(self) -> str:
        """The number of events and a hash of them all, since two branches can have equally many."""
        names = sorted([*self._parents, *(file.path for file in self.unreadable)])
        return f"{len(names)}-{short_hash(' '.join(names), 6)}"

    @property
    def updated(self) -> str:
        """The time of the newest event."""
        return max((event.time for event in self.events), default="")

    @property
    def dead_ends(self) -> list[Event]:
        return self.of_type(DEAD_END)

    @property
    def missing(self) -> set[str]:
        """Ids that are named as parents, but that no readable event has."""
        named = {parent for event in self.events for parent in event.parents}
        return named - set(self._parents)

    def evidence(self, *, reported: bool = False, before: Event | None = None) -> Event | None:
        """The latest pass that comes after every fix and every failure, preferring one that mb ran.

        An event that is missing or unreadable could be either of those. With `reported`, a pass that was
        only reported will do. With `before`, the pass must come before that event.
        """
        if self.unreadable or not self.of_type(FIX):
            return None
        fixes_and_failures = [event for event in self.events if event.type == FIX or event.result == "fail"]
        must_follow = self.missing | {event.id for event in fixes_and_failures}
        candidates = self._ancestor_ids([before]) if before else set(self._parents)
        newest_first = [event for event in reversed(self.events) if event.id in candidates]
        passes = [event for event in newest_first if event.result == "pass"]
        accepted = [event for event in passes if not event.reported]
        if reported:
            accepted += [event for event in passes if event.reported]
        return next((event for event in accepted if must_follow <= self._ancestor_ids([event])), None)

    @functools.cached_property
    def _last_moves(self) -> list[Event]:
        return self.latest(self.of_type(STATE))

    @functools.cached_property
    def proof(self) -> Event | None:
        """The pass on which VERIFIED rests, if that is the state."""
        passes = []
        for move in self._last_moves:
            if move.state == VERIFIED and (evidence := self.evidence(reported=move.reported, before=move)):
                passes.append(evidence)
        return min(passes, key=lambda event: event.reported, default=None)

    @property
    def rests_on_report(self) -> bool:
        """Whether it is VERIFIED by a pass that mb did not run."""
        return bool(self.proof and self.proof.reported)

    @property
    def overtaken(self) -> bool:
        """Whether it was set to VERIFIED on evidence that does not cover all that is now known."""
        return not self.proof and any(move.state == VERIFIED for move in self._last_moves)

    @property
    def state(self) -> str:
        """The state that was last set, unless that is a VERIFIED which no longer holds."""
        if self.overtaken:
            return FIX_CANDIDATE
        states = {move.state for move in self._last_moves}
        return next((state for state in _PRECEDENCE if state in states), INVESTIGATING)

    @property
    def is_open(self) -> bool:
        return bool(MOVES[self.state])

    @property
    def verified_fixes(self) -> list[Event]:
        """The fixes that were shown to work, if it is VERIFIED."""
        return self.latest(self.of_type(FIX)) if self.proof else []

    @property
    def standing_failures(self) -> list[Event]:
        """The last failure of each check that has not passed since. Any later pass satisfies the rule."""
        checks: dict[str | None, list[Event]] = {}
        for event in self.of_type(VERIFICATION):
            checks.setdefault(event.command or event.kind, []).append(event)
        failures = []
        for runs in checks.values():
            failures += [run for run in self.latest(runs) if run.result == "fail"]
        return failures

    def following(self, event: Event) -> Event:
        """The event, placed after all that the problem has now. A closed problem takes none."""
        self._check_open()
        heads = self.latest(self.events)
        number = max((head.number for head in heads), default=0) + 1
        return event._replace(number=number, parents=tuple(sorted(head.id for head in heads)))

    def shortfall(self, *, reported: bool = False) -> Shortfall | None:
        """Why the evidence falls short of VERIFIED, and what to do about it. None if it is enough."""
        if self.evidence(reported=reported):
            return None
        if self.unreadable:
            return Shortfall(self.unreadable[0].message, self.unreadable[0].hint)
        fixes = self.of_type(FIX)
        if not fixes:
            record = f"Record it with `mb problem add {self.id} FIX TEXT`, then verify it."
            return Shortfall("No FIX is recorded.", record)
        verify = f"Run `mb problem verify {self.id} -- COMMAND`"
        if self.evidence(reported=True):
            return Shortfall(
                "The pass was only reported, not run by mb.",
                f"{verify}, or accept the report: `mb problem set {self.id} VERIFIED --accept-reported`.",
            )
        if any(event.result == "fail" for event in self.latest(self.of_type(FIX, VERIFICATION))):
            return Shortfall(
                "The last verification failed.", "Record the DEAD_END or the next FIX, then verify again."
            )
        if self.missing:
            return Shortfall("Some of its events are missing.", f"{verify} again, or get them from git.")
        if len(self.latest(fixes)) > 1:
            return Shortfall("No pass covers the fixes of both branches.", f"{verify} on the merged code.")
        return Shortfall("Nothing has passed since the latest FIX.", f"{verify}.")

    def _check_open(self) -> None:
        if not self.is_open:
            raise MbError(
                f"Problem {self.id} is {self.state}, which is final.",
                "If it is back, start another with `mb problem start TITLE`.",
            )

    def check_move(self, state: str, *, reported: bool = False) -> None:
        """Raise unless the problem may go to this state. With `reported`, a reported pass will do."""
        self._check_open()
        allowed = MOVES[self.state]
        if state not in allowed:
            why = f"is already {state}" if state == self.state else f"cannot go from {self.state} to {state}"
            raise MbError(f"Problem {self.id} {why}.", f"It can go to: {', '.join(allowed)}.")
        if state == VERIFIED and (shortfall := self.shortfall(reported=reported)):
            raise MbError(
                f"Problem {self.id} cannot be VERIFIED. {shortfall.reason}", shortfall.remedy, UNMET
            )
