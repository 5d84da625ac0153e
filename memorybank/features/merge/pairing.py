"""Recognise the base's sections, entries and digests in a later version, edited or not."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.merge.nodes import Node, NodeKind
from memorybank.words.likeness import EDITED, likeness, one_to_one, word_set

_AFTER_ANY_DATE = "9"


class NodeName(NamedTuple):
    """What one node is called in all three versions."""

    key: str
    number: int
    """From 1, to tell apart the siblings that have one key."""


Named = dict[NodeName, Node]
"""The siblings of one version, in order."""


class Archived(NamedTuple):
    """What a side has compressed since the base.

    The archive is out of reach during a merge, so only the dates of the side's new digests can tell.
    """

    until: str = ""
    """The last of those dates. Empty if the side has not compressed."""

    def may_hold(self, node: Node) -> bool:
        return bool(self.until) and node.date[: len(self.until)] <= self.until


class NodePair(NamedTuple):
    """A guess that a node of the side is a node of the base. The likeliest sorts first."""

    unlikeness: float
    old: NodeName
    new: NodeName


def archived_since(base: Node, side: Node) -> Archived:
    old_digests = {node.key for node in base.below() if node.digest}
    last_dates = []
    for node in side.below():
        if node.digest and node.key not in old_digests:
            last_dates.append(node.digest.last_date or _AFTER_ANY_DATE)
    return Archived(max(last_dates, default=""))


def named(siblings: Sequence[Node]) -> Named:
    """All but the prose, numbered in order."""
    seen: Counter[str] = Counter()
    names = {}
    for node in siblings:
        if not node.is_prose:
            seen[node.key] += 1
            names[NodeName(node.key, seen[node.key])] = node
    return names


def places_of(nodes: Named, kept: Collection[NodeName]) -> dict[NodeName, NodeName | None]:
    """For each node that is not kept, the nearest kept one above it."""
    places, above = {}, None
    for name in nodes:
        if name in kept:
            above = name
        else:
            places[name] = above
    return places


def best_pairs(pairs: Iterable[NodePair]) -> dict[NodeName, NodeName]:
    """The old name for each new one."""
    return one_to_one((pair.new, pair.old) for pair in sorted(pairs))


def _words(node: Node) -> set[str]:
    """An entry is known by its own text, and a section by all that it holds."""
    return word_set(node.text if node.entry else node.render())


def _possible_edits(
    base: Named, side: Named, other_side: Collection[NodeName], archived: Archived
) -> Iterator[NodePair]:
    """Each node that the side no longer has, with each new one that it may have become."""
    kept = base.keys() & side.keys()
    gone, new = places_of(base, kept), places_of(side, kept)
    if not gone or not new:
        return
    new_words = {name: _words(side[name]) for name in new}
    # Sections that follow a template are alike in all of that, so it cannot show that one has moved.
    template = set().union(*(_words(side[name]) for name in kept if side[name].kind is NodeKind.SECTION))
    for old_name, old_place in gone.items():
        old = base[old_name]
        # To take a new entry for an edit of an archived one could fuse it with the other side's.
        if old.digest or (old.entry and archived.may_hold(old)):
            continue
        old_words = _words(old)
        is_from_update = old.entry and old.entry.own
        both_rewrote = old_name not in other_side and not archived.until and not is_from_update
        for name, place in new.items():
            node = side[name]
            if node.kind != old.kind:
                continue
            ignored = template if node.kind is NodeKind.SECTION and place != old_place else set()
            score = likeness(old_words - ignored, new_words[name] - ignored)
            if node.date == old.date and score >= EDITED:
                yield NodePair(-score, old_name, name)
            # Two rewrites of one passage must clash, however little of it they keep.
            if both_rewrote and node.level == old.level and place == old_place:
                yield NodePair(0, old_name, name)


def paired(base: Named, side: Named, other_side: Collection[NodeName], archived: Archived) -> Named:
    """One side's siblings, with each that is an edit under the name that it had in the base.

    So a `## Recent Changes` that we renamed to `## History` still gets the entries that they added to it.
    `archived` is what this side has archived.
    """
    old_names = best_pairs(_possible_edits(base, side, other_side, archived))
    return {old_names.get(name, name): node for name, node in side.items()}
