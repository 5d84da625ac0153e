"""Merge two versions of a file entry by entry, from the three texts alone."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from memorybank.features.merge.diff3 import Merged, changed, chunks, conflict, merge_lines
from memorybank.features.merge.nodes import Node, read_nodes
from memorybank.features.merge.pairing import Name, archived_until, may_be_archived, named, paired
from memorybank.features.merge.sibling_order import weave
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.lines import ending, line_end, split_lines, with_line_end


def _joined(nodes: Sequence[Node]) -> str:
    return "".join(node.gap * bool(at) + node.text for at, node in enumerate(nodes))


def _repeated_notes(ours: dict[Name, Node], theirs: dict[Name, Node]) -> Iterator[Name]:
    """Of a note that the two sides added on different days, the later: `update` would not have written it."""

    def notes(side: dict[Name, Node], other: dict[Name, Node]) -> dict[Hashable, tuple[str, Name]]:
        return {
            (e.id, e.spec, e.by, e.closes): (e.date or "", name)
            for name, node in side.items()
            if (e := node.entry) and e.category and e.end == e.start + 1 and name not in other
        }

    one, other = notes(ours, theirs), notes(theirs, ours)
    return (max(one[note], other[note])[1] for note in one.keys() & other.keys())


class _Merger:
    def __init__(self, base: Node, ours: Node, theirs: Node, end: str) -> None:
        self._until = archived_until(base, ours), archived_until(base, theirs)
        self._end = end

    def children(self, *versions: Node | None) -> list[Node]:
        """The merged children of the base's, our and their version of one node."""
        rows = [node.children if node else [] for node in versions]
        base = named(rows[0])
        ours = paired(base, rows[1], named(rows[2]), self._until[0])
        theirs = paired(base, rows[2], named(rows[1]), self._until[1])
        names: dict[Node, Hashable] = {n: name for side in (base, ours, theirs) for name, n in side.items()}
        kept: dict[Hashable, Node] = {}
        for name in ours | theirs:
            if node := self._node(base.get(name), ours.get(name), theirs.get(name)):
                kept[name] = node
        for name in _repeated_notes(
            *({n: side[n] for n in side if n not in base} for side in (ours, theirs))
        ):
            del kept[name]
        # What all three have keeps an edit above it from clashing with one below.
        landmarks = base.keys() & ours.keys() & theirs.keys()
        lines = [[n for n in row if n.kind == "prose" or names[n] in landmarks] for row in rows]
        for chunk in chunks(*([names.get(node, node.key) for node in row] for row in lines)):
            sides = [
                [row[at] for at in ats if row[at].kind == "prose"]
                for row, ats in zip(lines, chunk, strict=True)
            ]
            merged = self._prose(*sides)
            kept.update((node, node) for node in merged)
            for side in sides if merged else ():
                # Lines that were replaced still say whether an entry stands above or below them.
                same = [node.key for node in side] == [node.key for node in merged]
                names.update(zip(side, merged if same else merged[:1] * len(side), strict=True))
        return weave(kept, [[(names.get(node, node), node) for node in row] for row in rows], self._end)

    def _prose(self, base: list[Node], ours: list[Node], theirs: list[Node]) -> list[Node]:
        was, one, other = ([node.key for node in side] for side in (base, ours, theirs))
        if was in (one, other) or one == other:
            return theirs if one == was else ours
        if all(self._until) and not (Counter(one) | Counter(other)) - Counter(was):
            # Both sides archived undated history, one more than the other.
            shorter, longer = sorted((ours, theirs), key=len)
            if not Counter(node.key for node in shorter) - Counter(node.key for node in longer):
                return shorter
        text = conflict(_joined(ours), _joined(theirs), self._end)
        return [replace((ours or theirs)[0], text=text, conflicts=1)]

    def _node(self, base: Node | None, ours: Node | None, theirs: Node | None) -> Node | None:
        node = ours or theirs
        if node is None or not (base or (ours and theirs)):
            return node
        children = self.children(base, ours, theirs)
        if ours and theirs:
            if base is None and ours.text.casefold().split() == theirs.text.casefold().split():
                return replace(ours, children=children)
            was, one, other = (split_lines(side.text if side else "") for side in (base, ours, theirs))
            text, conflicts = merge_lines(was, one, other, self._end)
            return replace(node, text=text, children=children, conflicts=conflicts)
        if base is None or node.text.split() == base.text.split():
            return replace(node, children=children) if children else None
        if may_be_archived(base, self._until[node is ours]):
            return replace(node, children=children)  # the other side's archive lacks this edit
        text = conflict(ours.text if ours else "", theirs.text if theirs else "", self._end)
        return replace(node, text=text, children=children, conflicts=1)


def merge_trees(base: Node, ours: Node, theirs: Node, end: str) -> Node:
    children = _Merger(base, ours, theirs, end).children(base, ours, theirs)
    return Node("file", changed(base.text, ours.text, theirs.text), children=children)


def _keys(tree: Node) -> Counter[str]:
    return Counter(node.key for node in tree.below() if node.kind != "prose")


def _is_sound(merged: Node, base: Node, ours: Node, theirs: Node) -> bool:
    """Whether a merge by lines has kept whole all that either side added, and doubled nothing."""
    now, was, one, other = map(_keys, (merged, base, ours, theirs))
    return not ((one | other) - was) - now and not now - (one | other)


def _openings(tree: Node) -> Iterator[str]:
    return (split_lines(node.text)[0] for node in tree.below() if node.entry or node.digest)


def reads_back(tree: Node, conventions: Conventions) -> bool:
    """Whether each entry and digest of the tree is still one in its text, and not part of another."""
    return not Counter(_openings(tree)) - Counter(_openings(read_nodes(tree.render(), conventions)))


def alike(texts: Sequence[str], end: str) -> list[str]:
    """The texts with this line end, on their last lines too. A text that mostly has it keeps its others."""
    converted = (text if line_end(text) == end else with_line_end(text, end) for text in texts)
    return [text + end if text and not ending(text[-1:]) else text for text in converted]


def _merge(texts: Sequence[str], end: str, conventions: Conventions) -> Merged:
    base, ours, theirs = (read_nodes(text, conventions) for text in texts)
    was, one, other = map(split_lines, texts)
    by_line = merge_lines(was, one, other, end)
    if not by_line.conflicts and _is_sound(read_nodes(by_line.text, conventions), base, ours, theirs):
        return by_line
    tree = merge_trees(base, ours, theirs, end)
    conflicts = sum(node.conflicts for node in tree.below())
    return Merged(tree.render(), conflicts) if conflicts or reads_back(tree, conventions) else by_line


def merge(base: str, ours: str, theirs: str, conventions: Conventions = USUAL) -> Merged:
    """Both sides' entries whole and in date order. What really clashes is left between conflict markers."""
    if base in (ours, theirs) or ours == theirs:
        return Merged(changed(base, ours, theirs))
    end = changed(line_end(base or theirs), line_end(ours or theirs), line_end(theirs or ours))
    text, conflicts = _merge(alike((base, ours, theirs), end), end, conventions)
    unended = changed(*(bool(side) and not ending(side[-1]) for side in (base, ours, theirs)))
    return Merged(text.removesuffix(end) if unended and not conflicts else text, conflicts)
