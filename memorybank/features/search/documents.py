"""A document is one text that search and context draw on: a file, an archived entry, a note or an event."""

from collections.abc import Sequence
from typing import NamedTuple

from memorybank.markdown.ids import Origin
from memorybank.markdown.outline import Digest, Entry, Section

FILE, ARCHIVE, COMMIT, PROBLEM = "file", "archive", "commit", "problem"
MADE = "made"
"""The origin of text that is put together for a context: open problems, or a spec's tasks."""


class Document(NamedTuple):
    origin: str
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
    stood_at: Origin | None = None
    """For an archived original, what the ids of its blocks depend on."""


def innermost(ranges: Sequence[Entry | Section | Digest], lines: Sequence[int]) -> list[int]:
    """For each line, the index of the smallest range around it, or -1. Both are given in order."""
    found, around, following = [], [], 0
    for line in lines:
        while following < len(ranges) and ranges[following].start <= line:
            around.append(following)
            following += 1
        while around and ranges[around[-1]].end <= line:
            around.pop()
        found.append(around[-1] if around else -1)
    return found
