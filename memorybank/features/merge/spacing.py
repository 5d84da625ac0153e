"""Choose the blank lines between merged siblings, so that the file keeps its own style."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.merge.nodes import Node, NodeKind
from memorybank.features.merge.versions import Versions

_CLOSE_TOGETHER = ("bullet", "row")
"""The forms of entry that usually have no blank line between them."""


class Sibling(NamedTuple):
    name: Hashable
    """The same in all versions."""
    node: Node


class _Shape(NamedTuple):
    form: str
    level: int


_TOP = Sibling(None, Node(NodeKind.FILE))
"""Stands above the first sibling."""


def neighbours(siblings: Sequence[Sibling]) -> Iterator[tuple[Sibling, Sibling]]:
    """Each sibling, after the one above it."""
    return itertools.pairwise([_TOP, *siblings])


def _shape(node: Node) -> _Shape:
    return _Shape(node.entry.form if node.entry else node.kind, node.level)


def _gaps(siblings: Sequence[Sibling]) -> dict[tuple[Hashable, Hashable], str]:
    return {(upper.name, lower.name): lower.node.gap for upper, lower in neighbours(siblings)}


class Spacing:
    def __init__(self, rows: Versions[list[Sibling]], end: str) -> None:
        self._end = end
        self._gaps = rows.map(_gaps)
        self._gap_above: dict[tuple[_Shape, Hashable], str] = {}
        """Between a node of some shape, and the named node below it."""
        self._gap_below: dict[tuple[Hashable, _Shape], str] = {}
        """Between the named node, and a node of some shape below it."""
        for row in rows:
            for upper, lower in neighbours(row):
                self._gap_above[_shape(upper.node), lower.name] = lower.node.gap
                self._gap_below[upper.name, _shape(lower.node)] = lower.node.gap

    def between(self, upper: Sibling, lower: Sibling) -> str:
        """The gap that some version has between the two, or between either and the like of the other."""
        upper_shape, lower_shape = _shape(upper.node), _shape(lower.node)
        gaps = self._gaps.map(lambda version: version.get((upper.name, lower.name)))
        best_first = (
            gaps.changed,
            gaps.ours,
            gaps.theirs,
            self._gap_above.get((upper_shape, lower.name)),
            self._gap_below.get((upper.name, lower_shape)),
        )
        for gap in best_first:
            if gap is not None:
                return gap
        if upper_shape == lower_shape and lower_shape.form in _CLOSE_TOGETHER:
            return ""
        return lower.node.gap or ("" if upper is _TOP else self._end)
