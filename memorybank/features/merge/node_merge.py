"""Merge three trees of nodes, from the file down. The children of each node take four steps:

1. Pair each side's sections, entries and digests with the base's (nodes.py).
2. Merge each of those with its other versions, which takes these same steps for its own children.
3. Merge the lines of prose between them, as git would.
4. Put all that is kept in order.
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memorybank.features.merge.diff3 import Style, Versions, chunks, conflict, merge_lines
from memorybank.features.merge.nodes import Named, Node, NodeKind, NodeName, named, paired, renumbered
from memorybank.markdown.outline import runs_newest_first

# Choose the blank lines between merged siblings, so that the file keeps its own style.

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


def _neighbours(siblings: Sequence[Sibling]) -> Iterator[tuple[Sibling, Sibling]]:
    """Each sibling, after the one above it."""
    return itertools.pairwise([_TOP, *siblings])


def _shape(node: Node) -> _Shape:
    return _Shape(node.entry.form if node.entry else node.kind, node.level)


def _gaps(siblings: Sequence[Sibling]) -> dict[tuple[Hashable, Hashable], str]:
    return {(upper.name, lower.name): lower.node.gap for upper, lower in _neighbours(siblings)}


class Spacing:
    def __init__(self, rows: Versions[list[Sibling]], end: str) -> None:
        self._end = end
        self._gaps = rows.map(_gaps)
        self._gap_above: dict[tuple[_Shape, Hashable], str] = {}
        """Between a node of some shape, and the named node below it."""
        self._gap_below: dict[tuple[Hashable, _Shape], str] = {}
        """Between the named node, and a node of some shape below it."""
        for row in rows:
            for upper, lower in _neighbours(row):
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


# Put the siblings that a merge keeps in order.
#
# What both sides have stays in order. What only one side has stays below the shared sibling that it
# followed, and where both sides added at one spot, entries go by date:
#
#     ours     Mar 1, Mar 2, Mar 5
#     theirs   Mar 1, Mar 3
#     merged   Mar 1, Mar 2, Mar 3, Mar 5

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
    return [replace(lower.node, gap=spacing.between(upper, lower)) for upper, lower in _neighbours(order)]


# Merge three trees of nodes, from the file down. The children of each node take four steps:


def _text_of(node: Node | None) -> str:
    return node.text if node else ""


def _keys(nodes: Sequence[Node]) -> list[str]:
    return [node.key for node in nodes]


def _joined(prose: Sequence[Node]) -> str:
    """The lines with the gaps between them, but not the gap above the first."""
    if not prose:
        return ""
    return prose[0].text + "".join(node.gap + node.text for node in prose[1:])


def _added_notes(side: Named, base: Named, other_side: Named) -> dict[Hashable, NodeName]:
    """The notes of one line that only this side has, by all that they say but their date."""
    notes: dict[Hashable, NodeName] = {}
    for name, node in side.items():
        entry = node.entry
        is_note = entry and entry.category and entry.end == entry.start + 1
        if entry and is_note and name not in base and name not in other_side:
            notes[entry.id, entry.spec, entry.by, entry.closes] = name
    return notes


def _repeated_notes(siblings: Versions[Named]) -> Iterator[NodeName]:
    """Of a note that the two sides added on different days, the later: `update` would not have written it."""
    base, ours, theirs = siblings
    our_notes = _added_notes(ours, base, theirs)
    their_notes = _added_notes(theirs, base, ours)
    for note in our_notes.keys() & their_notes.keys():
        our_name, their_name = our_notes[note], their_notes[note]
        ours_is_later = (ours[our_name].date, our_name) > (theirs[their_name].date, their_name)
        yield our_name if ours_is_later else their_name


def _prose_chunks(
    children: Versions[list[Node]], siblings: Versions[Named], names: dict[Node, Hashable]
) -> Iterator[Versions[list[Node]]]:
    """The lines of prose, in stretches that can each be merged alone."""
    # What all three versions have keeps an edit above it from clashing with one below it.
    landmarks = siblings.base.keys() & siblings.ours.keys() & siblings.theirs.keys()
    compared = children.map(lambda nodes: [n for n in nodes if n.is_prose or names[n] in landmarks])
    keys = compared.map(lambda nodes: [names.get(node, node.key) for node in nodes])
    for chunk in chunks(compared, keys):
        yield chunk.map(lambda nodes: [node for node in nodes if node.is_prose])


def _successors(lines: Sequence[Node], merged: Sequence[Node]) -> dict[Node, Node]:
    """For each line of one version, the merged line that takes its place.

    Even a line that was replaced still says whether an entry stands above it or below it.
    """
    if _keys(lines) == _keys(merged):
        return dict(zip(lines, merged, strict=True))
    return dict.fromkeys(lines, merged[0]) if merged else {}


class _NodeMerger:
    def __init__(self, style: Style) -> None:
        self._style = style

    def merge_children(self, parents: Versions[Node | None]) -> list[Node]:
        children = parents.map(lambda parent: parent.children if parent else [])
        siblings = self._pair(children)
        names: dict[Node, Hashable] = {}
        for version in siblings:
            names.update((node, name) for name, node in version.items())

        kept: dict[Hashable, Node] = {}
        for name in siblings.ours | siblings.theirs:
            versions = Versions(siblings.base.get(name), siblings.ours.get(name), siblings.theirs.get(name))
            if node := self._merge_node(versions):
                kept[name] = node
        for name in _repeated_notes(siblings):
            del kept[name]

        # A line of prose has no name, so the merged line itself serves as one.
        for chunk in _prose_chunks(children, siblings, names):
            merged = self._merge_prose(chunk)
            kept.update((line, line) for line in merged)
            for lines in chunk:
                names.update(_successors(lines, merged))

        rows = children.map(lambda nodes: [Sibling(names.get(node, node), node) for node in nodes])
        return arrange(kept, rows, self._style.end)

    def _pair(self, children: Versions[list[Node]]) -> Versions[Named]:
        base = named(children.base)
        ours, theirs = renumbered(base, children.ours), renumbered(base, children.theirs)
        return Versions(
            base,
            paired(base, ours, theirs),
            paired(base, theirs, ours),
        )

    def _merge_node(self, versions: Versions[Node | None]) -> Node | None:
        """One section, entry or digest as the result has it, if it does."""
        base, ours, theirs = versions
        if ours and theirs:
            return self._in_both(ours, versions)
        node = ours or theirs
        if node and base:
            return self._removed_by_one(node, versions)
        return node  # one side added it

    def _in_both(self, ours: Node, versions: Versions[Node | None]) -> Node:
        children = self.merge_children(versions)
        texts = versions.map(_text_of)
        both_added = versions.base is None
        if both_added and texts.ours.casefold().split() == texts.theirs.casefold().split():
            return replace(ours, children=children)
        text, conflicts = merge_lines(texts, self._style)
        return replace(ours, text=text, children=children, conflicts=conflicts)

    def _removed_by_one(self, node: Node, versions: Versions[Node | None]) -> Node | None:
        """`node` is that of the side which still has it."""
        children = self.merge_children(versions)
        texts = versions.map(_text_of)
        if node.text.split() == texts.base.split():
            # It goes, unless it must hold what this side has added to it.
            return replace(node, children=children) if children else None
        return replace(node, text=conflict(texts, self._style), children=children, conflicts=1)

    def _merge_prose(self, lines: Versions[list[Node]]) -> list[Node]:
        keys = lines.map(_keys)
        if not keys.clash:
            return lines.theirs if keys.ours == keys.base else lines.ours
        text = conflict(lines.map(_joined), self._style)
        first_line = (lines.ours or lines.theirs)[0]
        return [replace(first_line, text=text, conflicts=1)]


def merge_nodes(files: Versions[Node], style: Style) -> Node:
    """The merged file."""
    children = _NodeMerger(style).merge_children(files)
    return Node(NodeKind.FILE, files.map(_text_of).changed, children=children)
