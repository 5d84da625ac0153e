"""A problem's state, derived from its events, and the rule that guards VERIFIED.

Events name their parents, so they form a graph, and a merge is the union of two graphs. "After" always
means "descends from": no clock is trusted, and what two branches did side by side is in no order.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from memorybank.errors import UNMET, MbError
from memorybank.features.problems.events import (
    CLOSED_UNRESOLVED,
    DEAD_END,
    FIX,
    FIX_CANDIDATE,
    INVESTIGATING,
    MOVES,
    PAUSED,
    START,
    STATE,
    VERIFICATION,
    VERIFIED,
    Event,
)
from memorybank.markdown.lines import short_hash

# Where two branches each set a state, the first of these wins. VERIFIED must still hold after the merge.
_PRECEDENCE = (VERIFIED, FIX_CANDIDATE, INVESTIGATING, PAUSED, CLOSED_UNRESOLVED)


class Unreadable(NamedTuple):
    path: str
    message: str
    hint: str
    newer: bool = False
    """Whether a later release wrote it, as against its being damaged."""


class Problem:
    def __init__(self, id: str, events: Iterable[Event], unreadable: Iterable[Unreadable] = ()) -> None:
        self.id = id
        self.events = sorted(events, key=lambda event: (event.number, event.time, event.id))
        self.unreadable = list(unreadable)
        self._parents = {event.id: event.parents for event in self.events}

    def of_type(self, *types: str) -> list[Event]:
        return [event for event in self.events if event.type in types]

    def _before(self, events: Iterable[Event]) -> set[str]:
        """The ids of all that any of these events descends from."""
        found: set[str] = set()
        waiting = [parent for event in events for parent in event.parents]
        while waiting:
            if (id := waiting.pop()) not in found:
                found.add(id)
                waiting += self._parents.get(id, ())
        return found

    def latest(self, events: list[Event]) -> list[Event]:
        """Those that none of the others comes after: one, or after a merge one for each branch."""
        earlier = self._before(events)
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
        return max((event.time for event in self.events), default="")

    @property
    def dead_ends(self) -> list[Event]:
        return self.of_type(DEAD_END)

    @property
    def missing(self) -> set[str]:
        """Ids that are named as parents, but that no readable event has."""
        return {parent for event in self.events for parent in event.parents} - set(self._parents)

    def evidence(self, *, reported: bool = False, before: Event | None = None) -> Event | None:
        """The latest pass that comes after every fix and every failure, preferring one that mb ran.

        An event that is missing or unreadable could be either of those.
        """
        if self.unreadable or not self.of_type(FIX):
            return None
        doubts = self.missing | {e.id for e in self.events if e.type == FIX or e.result == "fail"}
        known = self._before([before]) if before else set(self._parents)
        passes = [e for e in reversed(self.events) if e.result == "pass" and e.id in known]
        for event in sorted(passes, key=lambda event: event.reported):
            if (reported or not event.reported) and doubts <= self._before([event]):
                return event
        return None

    @functools.cached_property
    def _last_moves(self) -> list[Event]:
        return self.latest(self.of_type(STATE))

    @functools.cached_property
    def proof(self) -> Event | None:
        """The pass on which VERIFIED rests, if that is the state."""
        claims = (move for move in self._last_moves if move.state == VERIFIED)
        passes = filter(None, (self.evidence(reported=claim.reported, before=claim) for claim in claims))
        return min(passes, key=lambda event: event.reported, default=None)

    @property
    def rests_on_report(self) -> bool:
        return bool(self.proof and self.proof.reported)

    @property
    def overtaken(self) -> bool:
        """Whether it was set to VERIFIED on evidence that does not cover all that is now known."""
        return not self.proof and any(move.state == VERIFIED for move in self._last_moves)

    @property
    def state(self) -> str:
        states = {move.state for move in self._last_moves}
        return (
            FIX_CANDIDATE if self.overtaken else next(filter(states.__contains__, _PRECEDENCE), INVESTIGATING)
        )

    @property
    def is_open(self) -> bool:
        return bool(MOVES[self.state])

    @property
    def verified_fixes(self) -> list[Event]:
        return self.latest(self.of_type(FIX)) if self.proof else []

    @property
    def standing_failures(self) -> list[Event]:
        """The last failure of each check that has not passed since. Any later pass satisfies the rule."""
        checks: dict[str | None, list[Event]] = {}
        for event in self.of_type(VERIFICATION):
            checks.setdefault(event.command or event.kind, []).append(event)
        return [event for runs in checks.values() for event in self.latest(runs) if event.result == "fail"]

    def following(self, event: Event) -> Event:
        """The event, placed after all that the problem has now. A closed problem takes none."""
        self._check_open()
        heads = self.latest(self.events)
        number = max((head.number for head in heads), default=0) + 1
        return event._replace(number=number, parents=tuple(sorted(head.id for head in heads)))

    def lack(self, *, reported: bool = False) -> tuple[str, str] | None:
        """Why the evidence falls short of VERIFIED, and what to do about it."""
        verify = f"Run `mb problem verify {self.id} -- COMMAND`"
        if self.evidence(reported=reported):
            return None
        if self.unreadable:
            return self.unreadable[0].message, self.unreadable[0].hint
        if not (fixes := self.of_type(FIX)):
            return (
                "No FIX is recorded.",
                f"Record it with `mb problem add {self.id} FIX TEXT`, then verify it.",
            )
        if self.evidence(reported=True):
            return (
                "The pass was only reported, not run by mb.",
                f"{verify}, or accept the report: `mb problem set {self.id} VERIFIED --accept-reported`.",
            )
        if any(e.result == "fail" for e in self.latest(self.of_type(FIX, VERIFICATION))):
            return "The last verification failed.", "Record the DEAD_END or the next FIX, then verify again."
        if self.missing:
            return "Some of its events are missing.", f"{verify} again, or get them from git."
        if len(self.latest(fixes)) > 1:
            return "No pass covers the fixes of both branches.", f"{verify} on the merged code."
        return "Nothing has passed since the latest FIX.", f"{verify}."

    def _check_open(self) -> None:
        if not self.is_open:
            raise MbError(
                f"Problem {self.id} is {self.state}, which is final.",
                "If it is back, start another with `mb problem start TITLE`.",
            )

    def check_move(self, state: str, *, reported: bool = False) -> None:
        self._check_open()
        if state not in MOVES[self.state]:
            move = f"is already {state}" if state == self.state else f"cannot go from {self.state} to {state}"
            raise MbError(f"Problem {self.id} {move}.", f"It can go to: {', '.join(MOVES[self.state])}.")
        if state == VERIFIED and (lack := self.lack(reported=reported)):
            raise MbError(f"Problem {self.id} cannot be VERIFIED. {lack[0]}", lack[1], UNMET)
