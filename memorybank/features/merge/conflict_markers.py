"""Resolve the conflict markers that a merge without the driver has left.

<<<<<<< HEAD
our lines
||||||| base       only with git's `diff3` style
the base's lines
=======
their lines
>>>>>>> side
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.merge.merge import merge
from memorybank.features.merge.nodes import Node, read_nodes
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Conventions

_OPENER, _BASE, _DIVIDER, _CLOSER = "<<<<<<<", "|||||||", "=======", ">>>>>>>"
_WHOLE_HUNKS = ([_OPENER, _DIVIDER, _CLOSER], [_OPENER, _BASE, _DIVIDER, _CLOSER])


class Sides(NamedTuple):
    """The whole file as each side would have it. That makes whole again what git cut into hunks."""

    ours: str
    theirs: str
    hunks: int
    marker: str
    """The line that closes the first hunk, which names the other side."""
    replaces_base_text: bool
    """Whether a `diff3` hunk shows that the sides did more than add."""


class _Hunk(NamedTuple):
    """The lines that one conflict's markers are on."""

    opener: int
    ours_end: int
    divider: int
    closer: int


def _hunks(lines: Sequence[str]) -> Iterator[_Hunk]:
    """Each conflict whose markers are all there, in the right order."""
    markers: list[str] = []
    places: list[int] = []
    for at, line in enumerate(lines):
        first_word = line.rstrip().partition(" ")[0]
        if first_word == _OPENER or (markers and first_word in (_BASE, _DIVIDER, _CLOSER)):
            markers.append(first_word)
            places.append(at)
        if first_word == _CLOSER:
            if markers in _WHOLE_HUNKS:
                yield _Hunk(opener=places[0], ours_end=places[1], divider=places[-2], closer=places[-1])
            markers, places = [], []


def _real_hunks(lines: Sequence[str], starts: Collection[int]) -> list[_Hunk]:
    """A conflict in a code block may be an example. It is real if it has the labels of one outside."""

    def labels(hunk: _Hunk) -> tuple[str, str]:
        return lines[hunk.opener], lines[hunk.closer].rstrip()

    hunks = list(_hunks(lines))
    real_labels = {labels(hunk) for hunk in hunks if hunk.opener in starts}
    return [hunk for hunk in hunks if labels(hunk) in real_labels]


def sides_of(text: str, starts: Collection[int]) -> Sides | None:
    """None if the text has no conflict. `starts` are the lines where conflicts open outside code."""
    lines = split_lines(text)
    hunks = _real_hunks(lines, starts)
    if not hunks:
        return None
    ours, theirs = list(lines), list(lines)
    base_lines = []
    for hunk in reversed(hunks):
        whole = slice(hunk.opener, hunk.closer + 1)
        ours[whole] = lines[hunk.opener + 1 : hunk.ours_end]
        theirs[whole] = lines[hunk.divider + 1 : hunk.closer]
        base_lines += lines[hunk.ours_end + 1 : hunk.divider]
    marker = lines[hunks[0].closer].rstrip()
    return Sides("".join(ours), "".join(theirs), len(hunks), marker, any(map(str.strip, base_lines)))


def _frame(file: Node, other: Node) -> list[str]:
    """The keys of all but the entries, and but the headings that were added only to hold new ones."""
    shared = {node.key for node in other.below()}
    keys = []
    for node in file.below():
        holds_only_new_entries = all(child.entry and child.key not in shared for child in node.children)
        was_added_for_them = node.key not in shared and node.children and holds_only_new_entries
        if not node.entry and not was_added_for_them:
            keys.append(node.key)
    return sorted(keys)


def _openings_only_in(file: Node, other: Node) -> set[str]:
    """The first lines of the entries that the other file lacks."""
    shared = {node.key for node in other.below() if node.entry}
    return {node.first_line for node in file.below() if node.entry and node.key not in shared}


def _only_added_entries(sides: Sides, conventions: Conventions) -> bool:
    if sides.replaces_base_text:
        return False
    ours, theirs = read_nodes(sides.ours, conventions), read_nodes(sides.theirs, conventions)
    # Two entries that differ but open with the same line may as well be two edits of one.
    if _openings_only_in(ours, theirs) & _openings_only_in(theirs, ours):
        return False
    return _frame(ours, theirs) == _frame(theirs, ours)


def resolve(sides: Sides, base: str | None, conventions: Conventions) -> str | None:
    """The file with fewer conflicts, if that can be done. With no base, only added entries are safe."""
    if base is not None:
        merged = merge(base, sides.ours, sides.theirs, conventions)
        return merged.text if merged.conflicts < sides.hunks else None
    if not _only_added_entries(sides, conventions):
        return None
    merged = merge("", sides.ours, sides.theirs, conventions)
    return None if merged.conflicts else merged.text
