"""A statement of the bank that mentions a path or a symbol."""

from collections.abc import Sequence
from typing import NamedTuple


class Remark(NamedTuple):
    """Flat, so that it can be cached as JSON."""

    id: str
    """That of its block."""
    text: str
    kind: str
    """A note's category, or what other text reads as: Decision, Constraint, Gotcha and the like."""
    value: float
    date: str
    """That of the entry that it is in, if any."""
    globs: Sequence[str]
    """From a `(files: …)` on it, or on the entry that it is in."""
    names: Sequence[str]
    names_above: Sequence[str]
    """Those in its headings and lead-in lines."""
    entry_lines: Sequence[int]
    """Where the entries that it is in begin, from 1. It is closed with any of them."""
    file: str = ""
    archived: bool = False
