"""A finding of `mb review`."""

import enum
from typing import NamedTuple

from memorybank.markdown.inline import plain
from memorybank.words.display import shorten

_QUOTED = 140


class Code(enum.StrEnum):
    CLOSED = "closed"
    DEAD_PATH = "dead-path"
    AGED = "aged"
    SUPERSEDED = "superseded"
    DONE = "done"
    RECURRING = "recurring"
    DUPLICATE = "duplicate"


class Doubt(NamedTuple):
    id: str
    """That of the block."""
    code: Code
    file: str
    line: int
    """From 1. For an archived note, the line of its digest."""
    text: str
    """The one doubtful statement, as it is written."""
    why: str
    fix: str


FIX = "mb review --fix"
"""The `fix` of each finding that is certain."""


def quoted(text: str) -> str:
    return f'"{shorten(plain(text).lstrip("#-*+ "), _QUOTED)}"'
