"""Merge three trees of nodes, from the file down. The children of each node take four steps:

1. Pair each side's sections, entries and digests with the base's (pairing.py).
2. Merge each of those with its other versions, which takes these same steps for its own children.
3. Merge the lines of prose between them, as git would.
4. Put all that is kept in order (sibling_order.py).
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from memorybank.features.merge.diff3 import chunks, conflict, merge_lines
from memorybank.features.merge.nodes import Node, NodeKind
from memorybank.features.merge.pairing import Named, NodeName, archived_since, named, paired
from memorybank.features.merge.sibling_order import arrange
from memorybank.features.merge.spacing import Sibling
from memorybank.features.merge.twins import renumbered
from memorybank.features.merge.versions import Versions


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
    def __init__(self, files: Versions[Node], end: str) -> None:
        self._we_archived = archived_since(files.base, files.ours)
        self._they_archived = archived_since(files.base, files.theirs)
        self._end = end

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
        return arrange(kept, rows, self._end)

    def _pair(self, children: Versions[list[Node]]) -> Versions[Named]:
        base = named(children.base)
        ours, theirs = renumbered(base, children.ours), renumbered(base, children.theirs)
        return Versions(
            base,
            paired(base, ours, theirs, self._we_archived),
            paired(base, theirs, ours, self._they_archived),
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
        text, conflicts = merge_lines(texts, self._end)
        return replace(ours, text=text, children=children, conflicts=conflicts)

    def _removed_by_one(self, node: Node, versions: Versions[Node | None]) -> Node | None:
        """`node` is that of the side which still has it."""
        children = self.merge_children(versions)
        texts = versions.map(_text_of)
        if node.text.split() == texts.base.split():
            # It goes, unless it must hold what this side has added to it.
            return replace(node, children=children) if children else None
        archived = self._they_archived if node is versions.ours else self._we_archived
        if versions.base and archived.may_hold(versions.base):
            return replace(node, children=children)  # the other side's archive lacks this edit
        text = conflict(texts.ours, texts.theirs, self._end)
        return replace(node, text=text, children=children, conflicts=1)

    def _merge_prose(self, lines: Versions[list[Node]]) -> list[Node]:
        keys = lines.map(_keys)
        if not keys.clash:
            return lines.theirs if keys.ours == keys.base else lines.ours
        if self._we_archived.until and self._they_archived.until:
            # Both sides may have archived undated history here, one more of it than the other.
            shorter, longer = sorted((lines.ours, lines.theirs), key=len)
            if Counter(_keys(shorter)) <= Counter(_keys(longer)) <= Counter(keys.base):
                return shorter
        text = conflict(_joined(lines.ours), _joined(lines.theirs), self._end)
        first_line = (lines.ours or lines.theirs)[0]
        return [replace(first_line, text=text, conflicts=1)]


def merge_nodes(files: Versions[Node], end: str) -> Node:
    """The merged file. `end` is its line end."""
    children = _NodeMerger(files, end).merge_children(files)
    return Node(NodeKind.FILE, files.map(_text_of).changed, children=children)
