"""Recognise the base's sections, entries and digests in a later version, edited or not."""

from collections import Counter
from collections.abc import Collection, Sequence

from memorybank.features.merge.nodes import Node
from memorybank.words.likeness import EDITED, likeness, word_set

Name = tuple[str, int]
"""A node's key, and which of the siblings with that key it is."""


def named(siblings: Sequence[Node]) -> dict[Name, Node]:
    """All but the prose, in order."""
    seen: Counter[str] = Counter()
    names = {}
    for node in siblings:
        if node.kind != "prose":
            seen[node.key] += 1
            names[node.key, seen[node.key]] = node
    return names


def archived_until(base: Node, side: Node) -> str:
    """The last date that the side's new digests stand for, or nothing if it has not compressed."""
    old = {node.key for node in base.below() if node.digest}
    return max((n.digest.last_date or "9" for n in side.below() if n.digest and n.key not in old), default="")


def may_be_archived(node: Node, until: str) -> bool:
    """The archive is out of reach during a merge, so only the dates can tell."""
    date = node.entry.date if node.entry else None
    return bool(until) and (date or "")[: len(until)] <= until


def _places(nodes: dict[Name, Node], kept: Collection[Name]) -> dict[Name, Name | None]:
    """For each node that is not kept, the kept one above it."""
    places, above = {}, None
    for name in nodes:
        if name in kept:
            above = name
        else:
            places[name] = above
    return places


def _group(node: Node) -> tuple[str, str]:
    return node.kind, (node.entry.date if node.entry else None) or ""


def paired(
    base: dict[Name, Node], side: Sequence[Node], other: Collection[Name], until: str
) -> dict[Name, Node]:
    """The side's nodes, with each one that is an edit under the name that it had in the base.

    `other` names what the other side has, and `until` is this side's `archived_until`.
    """
    nodes = named(side)
    kept = base.keys() & nodes.keys()
    gone, new = _places(base, kept), _places(nodes, kept)
    # Taking a new entry for an edit of an archived one could fuse it with the other side's.
    edits = [
        n for n in gone if not base[n].digest and not (base[n].entry and may_be_archived(base[n], until))
    ]
    words = {
        node: word_set(node.text if node.entry else node.render())
        for node in (
            [*(base[name] for name in edits), *(nodes[name] for name in new)] if edits and new else ()
        )
    }
    scored = []
    for old in edits:
        was = base[old]
        # Two rewrites of one passage clash, however little of it they keep.
        rewritten = old not in other and not until and not (was.entry and was.entry.own)
        for name, place in new.items():
            now = nodes[name]
            if _group(was) == _group(now) and (score := likeness(words[was], words[now])) >= EDITED:
                scored.append((-score, old, name))
            if rewritten and (now.kind, now.level, place) == (was.kind, was.level, gone[old]):
                scored.append((0, old, name))
    renamed: dict[Name, Name] = {}
    for _, old, name in sorted(scored):
        if name not in renamed and old not in renamed.values():
            renamed[name] = old
    return {renamed.get(name, name): node for name, node in nodes.items()}
