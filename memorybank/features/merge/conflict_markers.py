"""Resolve the conflict markers that a merge without the driver has left."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from memorybank.features.merge.merge import merge
from memorybank.features.merge.nodes import Node, read_nodes
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.lines import split_lines

_MARKERS = {"<<<<<<<": "<", "|||||||": "|", "=======": "=", ">>>>>>>": ">"}


class Sides(NamedTuple):
    """The whole file as each side would have it. That makes whole again what git cut into hunks."""

    ours: str
    theirs: str
    hunks: int
    marker: str
    """The line that closes the first hunk, which names the other side."""
    replaced: bool
    """Whether a `diff3` hunk shows that text of the base is at stake."""


def _hunks(lines: Sequence[str]) -> list[list[int]]:
    """The lines of each hunk's markers, if they come in the right order."""
    hunks: list[list[int]] = []
    marks, places = "", []
    for at, line in enumerate(lines):
        mark = _MARKERS.get(line.rstrip().partition(" ")[0], "")
        if mark == "<" or (mark and marks):
            marks += mark
            places.append(at)
        if mark == ">":
            hunks += [places] if marks in ("<=>", "<|=>") else []
            marks, places = "", []
    return hunks


def sides_of(text: str, starts: Collection[int]) -> Sides | None:
    """`starts` are the lines of the conflicts outside code. One in code is real if it has their labels."""
    lines = split_lines(text)
    hunks = _hunks(lines)
    labels = {(lines[hunk[0]], lines[hunk[-1]].rstrip()) for hunk in hunks if hunk[0] in starts}
    hunks = [hunk for hunk in hunks if (lines[hunk[0]], lines[hunk[-1]].rstrip()) in labels]
    if not hunks:
        return None
    ours, theirs = list(lines), list(lines)
    for hunk in reversed(hunks):
        ours[hunk[0] : hunk[-1] + 1] = lines[hunk[0] + 1 : hunk[1]]
        theirs[hunk[0] : hunk[-1] + 1] = lines[hunk[-2] + 1 : hunk[-1]]
    replaced = any("".join(lines[hunk[1] + 1 : hunk[-2]]).strip() for hunk in hunks)
    return Sides("".join(ours), "".join(theirs), len(hunks), lines[hunks[0][-1]].rstrip(), replaced)


def _frame(tree: Node, other: Node) -> list[str]:
    """All but the entries, and the headings that were added only to hold new ones."""
    shared = {node.key for node in other.below()}

    def only_holds(node: Node) -> bool:
        new = node.key not in shared and all(n.entry and n.key not in shared for n in node.children)
        return new and bool(node.children)

    return sorted(node.key for node in tree.below() if not node.entry and not only_holds(node))


def _only_added(ours: Node, theirs: Node) -> bool:
    """Two entries that differ but open with the same line may as well be two edits of one."""
    one, other = ({n.key: split_lines(n.text)[0] for n in tree.below() if n.entry} for tree in (ours, theirs))
    twins = {one[key] for key in one.keys() - other.keys()} & {
        other[key] for key in other.keys() - one.keys()
    }
    return not twins and _frame(ours, theirs) == _frame(theirs, ours)


def resolve(sides: Sides, base: str | None, conventions: Conventions) -> str | None:
    """The file with fewer conflicts, if that can be done. With no base, only added entries are safe."""
    if base is None:
        trees = (read_nodes(side, conventions) for side in (sides.ours, sides.theirs))
        if sides.replaced or not _only_added(*trees):
            return None
    text, conflicts = merge(base or "", sides.ours, sides.theirs, conventions)
    return text if conflicts < (1 if base is None else sides.hunks) else None
