"""The entries that are too far back in a long log to be worth scoring while someone waits.

Most of them need not even be parsed, which keeps the cost of a context or a search after an update from
growing with the log.
"""

import itertools
from collections.abc import Container, Iterator, Sequence

from memorybank.markdown.lines import is_filler
from memorybank.markdown.outline import Entry, recency

RECENT_HISTORY = 48_000
"""In characters."""

_MOST_OF_ONE_ENTRY = 8_000
"""So that one huge entry does not make all the others old."""


def old_entries(
    entries: Sequence[Entry], lines: Sequence[str], uncounted: Container[int] = ()
) -> dict[int, int]:
    """By its first line, each old entry with the number of characters that are newer. No note is old.

    The entries that begin on an `uncounted` line make no others older.
    """
    old = {}
    newer = 0
    for entry in sorted(entries, key=recency, reverse=True):
        if newer > RECENT_HISTORY and not entry.category:
            old[entry.start] = newer
        if entry.start not in uncounted:
            newer += min(sum(map(len, lines[entry.start : entry.lead_end])), _MOST_OF_ONE_ENTRY)
    return old


def old_lines(entries: Sequence[Entry], lines: Sequence[str]) -> dict[int, int]:
    """As `old_entries`, for each of their own lines."""
    old = old_entries(entries, lines)
    ages: dict[int, int] = {}
    for entry in entries:
        if entry.start in old:
            ages.update(dict.fromkeys(range(entry.start, entry.lead_end), old[entry.start]))
    return ages


def separable(entries: Sequence[Entry], lines: Sequence[str]) -> Iterator[Entry]:
    """The entries that a tree can do without, and still have every other block in its place.

    Each holds no other, and comes straight after one of its own form, which stays under the same parent.
    """
    for above, entry in itertools.pairwise(entries):
        are_alike = (above.form, above.level) == (entry.form, entry.level)
        are_leaves = above.end <= entry.start and entry.lead_end == entry.end
        if are_alike and are_leaves and all(map(is_filler, lines[above.end : entry.start])):
            yield entry
