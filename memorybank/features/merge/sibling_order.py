"""Put the siblings that a merge keeps in order, and space them as their files did."""

import itertools
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from memorybank.features.merge.diff3 import changed
from memorybank.features.merge.nodes import Node
from memorybank.markdown.chronology import runs_newest_first

Row = Sequence[tuple[Hashable, Node]]
"""One version's siblings, each with the name that it has in all versions."""


def _newest_first(rows: Sequence[Row]) -> bool:
    """Where the versions do not say, oldest first, as `update` writes."""
    votes = [
        runs_newest_first([n.entry for _, n in row if n.entry], [n.digest for _, n in row if n.digest])
        for row in rows
    ]
    return votes.count(True) > votes.count(False)


def _reach(node: Node) -> tuple[bool, int, bool]:
    """A heading takes what follows for its body, so what reaches least goes first."""
    return node.kind != "prose", -(node.level or 7), node.kind == "section"


def _age(node: Node) -> tuple[bool, str, str]:
    """A digest begins with the oldest entries, wherever it ends."""
    if node.entry:
        return True, node.entry.date or "", node.entry.time
    return False, node.digest.last_date if node.digest else "", ""


def _goes_first(ours: Node, theirs: Node, newest_first: bool) -> bool:
    if _reach(ours) != _reach(theirs) or ours.kind == "section":
        return _reach(ours) <= _reach(theirs)
    return (_age(ours) <= _age(theirs)) != newest_first


def _order(kept: Mapping[Hashable, Node], rows: Sequence[Row]) -> Iterator[Hashable]:
    base, ours, theirs = (dict.fromkeys(name for name, _ in row if name in kept) for row in rows)
    shared = ours.keys() & theirs.keys()
    following: dict[Hashable, tuple[deque[Hashable], ...]] = defaultdict(lambda: (deque(), deque()))
    for index, side in enumerate((ours, theirs)):
        above = None
        for name in side:
            if name in shared:
                above = name
            else:
                following[above][index].append(name)
    was, one, other = ([n for n in side if n in shared and n in base] for side in (base, ours, theirs))
    leader = theirs if one == was != other else ours
    newest_first = _newest_first(rows)
    for above in (None, *(name for name in leader if name in shared)):
        if above is not None:
            yield above
        mine, yours = following[above]
        while mine and yours:
            yield (mine if _goes_first(kept[mine[0]], kept[yours[0]], newest_first) else yours).popleft()
        yield from mine or yours


def _shape(node: Node) -> tuple[str, int]:
    return node.entry.form if node.entry else node.kind, node.level


class _Spacing:
    def __init__(self, rows: Sequence[Row], end: str) -> None:
        self._end = end
        self._gaps: list[dict[tuple[Hashable, Hashable], str]] = []
        self._like: dict[Hashable, str] = {}
        for row in rows:
            pairs = list(itertools.pairwise([(None, Node("file")), *row]))
            self._gaps.append({(above, name): node.gap for (above, _), (name, node) in pairs})
            for (above, upper), (name, node) in pairs:
                self._like[_shape(upper), name] = self._like[above, _shape(node)] = node.gap

    def between(self, above: Hashable, upper: Node, name: Hashable, node: Node) -> str:
        """The gap that some version has between the two, or between either and the like of the other."""
        base, ours, theirs = (gaps.get((above, name)) for gaps in self._gaps)
        seen = (
            changed(base, ours, theirs),
            ours,
            theirs,
            self._like.get((_shape(upper), name)),
            self._like.get((above, _shape(node))),
        )
        listed = _shape(upper) == _shape(node) and _shape(node)[0] in ("bullet", "row")
        usual = "" if listed else node.gap or (self._end if above is not None else "")
        return next((gap for gap in seen if gap is not None), usual)


def weave(kept: Mapping[Hashable, Node], rows: Sequence[Row], end: str) -> list[Node]:
    """`rows` are the base's, ours and theirs. What the two sides added at one place goes by date."""
    spacing = _Spacing(rows, end)
    order = [(None, Node("file")), *((name, kept[name]) for name in _order(kept, rows))]
    return [
        replace(node, gap=spacing.between(above, upper, name, node))
        for (above, upper), (name, node) in itertools.pairwise(order)
    ]
