"""Put the siblings that a merge keeps in order.

What both sides have stays in order. What only one side has stays below the shared sibling that it
followed, and where both sides added at one spot, entries go by date:

    ours     Mar 1, Mar 2, Mar 5
    theirs   Mar 1, Mar 3
    merged   Mar 1, Mar 2, Mar 3, Mar 5
"""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memorybank.features.merge.nodes import Node, NodeKind
from memorybank.features.merge.spacing import Sibling, Spacing, neighbours
from memorybank.features.merge.versions import Versions
from memorybank.markdown.outline import runs_newest_first

_NO_HEADING = 7
"""Lower than any heading's level."""


class _Placement(NamedTuple):
    """Sort key for nodes that the two sides added at one spot.

    A heading swallows what follows it: prose put after `## B` would become B's body.
    """

    after_prose: bool
    heading_rank: int
    """What has no heading sorts first, and `###` before `##`."""
    is_section: bool


class _Age(NamedTuple):
    """Sort key, oldest first."""

    is_entry: bool
    """A digest begins with the oldest entries, wherever it ends."""
    date: str = ""
    time: str = ""


def _placement(node: Node) -> _Placement:
    return _Placement(not node.is_prose, -(node.level or _NO_HEADING), node.kind is NodeKind.SECTION)


def _age(node: Node) -> _Age:
    if node.entry:
        return _Age(True, node.date, node.entry.time)
    return _Age(False, node.digest.last_date if node.digest else "")


def _newest_first(rows: Versions[list[Sibling]]) -> bool:
    """Which way most versions run. Where they do not say, oldest first, as `update` writes."""
    votes = []
    for row in rows:
        entries = [node.entry for _, node in row if node.entry]
        digests = [node.digest for _, node in row if node.digest]
        votes.append(runs_newest_first(entries, digests))
    return votes.count(True) > votes.count(False)


def _ours_goes_first(ours: Node, theirs: Node, newest_first: bool) -> bool:
    if _placement(ours) != _placement(theirs) or ours.kind is NodeKind.SECTION:
        return _placement(ours) <= _placement(theirs)
    ours_is_older = _age(ours) <= _age(theirs)
    return not ours_is_older if newest_first else ours_is_older


def _interleaved(ours: deque[Sibling], theirs: deque[Sibling], newest_first: bool) -> Iterator[Sibling]:
    """What the two sides added at one spot. Each side's own order holds."""
    while ours and theirs:
        first = ours if _ours_goes_first(ours[0].node, theirs[0].node, newest_first) else theirs
        yield first.popleft()
    yield from ours or theirs


def _added_below(side: Sequence[Sibling], shared: Collection[Hashable]) -> dict[Hashable, deque[Sibling]]:
    """What only this side has, by the name of the shared sibling above it. None is the top."""
    added: dict[Hashable, deque[Sibling]] = defaultdict(deque)
    above = None
    for sibling in side:
        if sibling.name in shared:
            above = sibling.name
        else:
            added[above].append(sibling)
    return added


def _shared_in_order(rows: Versions[list[Sibling]], shared: set[Hashable]) -> list[Sibling]:
    """In our order, unless only they have changed it."""
    in_all = shared.intersection(name for name, _ in rows.base)
    orders = rows.map(lambda row: [name for name, _ in row if name in in_all])
    only_they_reordered = orders.ours == orders.base and orders.theirs != orders.base
    leader = rows.theirs if only_they_reordered else rows.ours
    return [sibling for sibling in leader if sibling.name in shared]


def _kept_of(row: Sequence[Sibling], kept: Mapping[Hashable, Node]) -> list[Sibling]:
    """The merged nodes, in the order that this version has them, each once."""
    names = dict.fromkeys(name for name, _ in row if name in kept)
    return [Sibling(name, kept[name]) for name in names]


def _in_order(rows: Versions[list[Sibling]], newest_first: bool) -> list[Sibling]:
    shared = {name for name, _ in rows.ours} & {name for name, _ in rows.theirs}
    ours, theirs = _added_below(rows.ours, shared), _added_below(rows.theirs, shared)
    order = list(_interleaved(ours[None], theirs[None], newest_first))
    for sibling in _shared_in_order(rows, shared):
        order.append(sibling)
        order += _interleaved(ours[sibling.name], theirs[sibling.name], newest_first)
    return order


def arrange(kept: Mapping[Hashable, Node], rows: Versions[list[Sibling]], end: str) -> list[Node]:
    """The kept nodes in order, each with its gap. `rows` are the siblings as each version has them."""
    order = _in_order(rows.map(lambda row: _kept_of(row, kept)), _newest_first(rows))
    spacing = Spacing(rows, end)
    return [replace(lower.node, gap=spacing.between(upper, lower)) for upper, lower in neighbours(order)]
