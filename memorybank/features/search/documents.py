"""A document is one text that search and context draw on: a file, an archived entry, a note or an event."""

import enum
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from memorybank.archive.contents import Ref
from memorybank.markdown.outline import Digest, Entry, Section

Ranged = TypeVar("Ranged", Entry, Section, Digest)


class Provenance(enum.StrEnum):
    FILE = "file"
    ARCHIVE = "archive"
    COMMIT = "commit"
    PROBLEM = "problem"
    MADE = "made"
    """Put together for a context: open problems, or a spec's tasks."""


class Document(NamedTuple):
    provenance: Provenance
    file: str
    line: int
    """From 1. Only in a file do the lines count on from it."""
    text: str
    entries: Sequence[Entry] = ()
    """In order, with lines counted from the start of the text."""
    closed: Sequence[int] = ()
    """The first lines of the closed entries."""
    archived: bool = False
    digests: Sequence[Digest] = ()
    ref: Ref | None = None
    scope: Sequence[str] = ()
    """The headings that an archived original stood under."""


def innermost(ranges: Sequence[Ranged], lines: Sequence[int]) -> list[Ranged | None]:
    """For each line, the smallest range around it. Both are given in order."""
    waiting = list(reversed(ranges))
    around: list[Ranged] = []
    found: list[Ranged | None] = []
    for line in lines:
        while waiting and waiting[-1].start <= line:
            around.append(waiting.pop())
        while around and around[-1].end <= line:
            around.pop()
        found.append(around[-1] if around else None)
    return found
