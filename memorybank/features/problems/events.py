"""What can happen to a problem: its events, its states, and the words for them."""

from collections.abc import Sequence
from typing import NamedTuple

from memorybank.errors import MbError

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
