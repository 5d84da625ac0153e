"""Put what a rewrite dropped back among the new text, which stays as it is."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memorybank.archive.contents import Piece
from memorybank.features.merge.merge import reads_back, with_ended_lines
from memorybank.features.merge.node_merge import merge_nodes
from memorybank.features.merge.nodes import Node, NodeKind, read_nodes
from memorybank.features.merge.sibling_order import arrange
from memorybank.features.merge.spacing import Sibling
from memorybank.features.merge.versions import Versions
from memorybank.markdown import digests as digest
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.lines import heading_level, line_end, with_line_end
from memorybank.markdown.tasks import open_tasks
from memorybank.markdown.tree import Tree, fragment_tree

_NO_SECTION = "Earlier Entries"


def _closed(text: str, end: str) -> str:
    """The text with its last line ended and no fence left open, so that more can follow."""
    closer = Tree(text).outline.closer
    return with_ended_lines(text, end) + (closer and closer + end)


def _table_head(siblings: Sequence[Node], row: int) -> Iterator[Node]:
    for node in reversed(siblings[:row]):
        if not node.text.lstrip().startswith("|"):
            break
        if not node.entry:
            yield node


class _Revival:
    """Poses the repair as a merge with a side that has added just the lost nodes."""

    def __init__(self, old: Node, now: Node, starts: Collection[int]) -> None:
        self._present = {node.key for node in now.below()}
        self._lost = {n for n in old.below() if (found := n.entry or n.digest) and found.start in starts}
        self._lost -= {node for node in self._lost if node.key in self._present}
        for parent in (old, *old.below()):
            for at, node in enumerate(parent.children):
                if node in self._lost and node.entry and node.entry.form == "row":
                    self._lost |= {n for n in _table_head(parent.children, at) if n.key not in self._present}
        for node in self._lost:
            if node.kind == "prose":
                node.kind = NodeKind.ENTRY  # as prose, its head would clash with any new prose there

    def _whole(self, parent: Node) -> Iterator[Node]:
        """What goes back with a lost entry: not the entries in it that live on elsewhere."""
        for node in parent.children:
            if node.kind == "prose" or node in self._lost:
                yield replace(node, children=list(self._whole(node)))
            else:
                yield from (inner for inner in self._whole(node) if inner.kind != "prose")

    def side(self, parent: Node, *, with_lost: bool) -> Iterator[Node]:
        """The sections, and what is still there, since those say where the lost belongs."""
        for node in parent.children:
            if node in self._lost:
                yield from [replace(node, children=list(self._whole(node)))] if with_lost else ()
            elif node.kind == "section" or node.key in self._present:
                yield replace(node, children=list(self.side(node, with_lost=with_lost)))
            else:
                yield from self.side(node, with_lost=with_lost)


def revive(old: str, now: str, starts: Collection[int], conventions: Conventions) -> str | None:
    """`now` with the entries and digests that begin at these lines of `old`, if they read back there."""
    end = line_end(now or old)
    was, ours = (read_nodes(text, conventions) for text in (with_ended_lines(old, end), _closed(now, end)))
    revival = _Revival(was, ours, starts)
    base, theirs = (
        Node(NodeKind.FILE, children=list(revival.side(was, with_lost=way))) for way in (False, True)
    )
    tree = merge_nodes(Versions(base, ours, theirs), end)
    return tree.render() if reads_back(tree, conventions) else None


class TaskSource(NamedTuple):
    piece: int
    line: int


def digest_lines(name: str, pieces: Sequence[Piece]) -> list[tuple[str, TaskSource | None]]:
    """A digest's lines that say only what it stands for, and carry the open tasks."""
    dates = [piece.date for piece in pieces if piece.date]
    entries = sum(bool(piece.form) for piece in pieces)
    lead = digest.with_pointer(digest.history_lead(heading_level(pieces[0].text), entries, dates), name)
    tasks: dict[str, TaskSource] = {}
    for at, piece in enumerate(pieces):
        tree = fragment_tree(piece.text)
        for task in open_tasks(tree, 0, len(tree.lines)):
            tasks.setdefault(digest.escape_markers(task.text), TaskSource(at, task.line))
    return [(lead, None), ("", None), *tasks.items()] if tasks else [(lead, None)]


def attach(text: str, name: str, pieces: Sequence[Piece], conventions: Conventions) -> str | None:
    """The text with a digest of these pieces in the kind of section that they came from."""
    end, level, kind = line_end(text), heading_level(pieces[0].text), pieces[0].section
    tree = read_nodes(_closed(text, end), conventions)
    lines = [line for line, _ in digest_lines(name, pieces)]
    marked = "\n".join([digest.begin_marker(name, ""), *lines, digest.END, ""])
    title = conventions.title_of(kind) if kind else _NO_SECTION

    def fits(node: Node) -> bool:
        words = node.text.strip("#=- \r\n")
        same = conventions.kind_of(words) == kind if kind else words == title
        return node.kind == "section" and node.level < (level or 7) and same

    parent = next(filter(fits, tree.below()), None)
    if parent is None:
        parent = next((node for node in tree.children if node.key == "title" and level != 1), tree)
        marked = marked if level in (1, 2) else f"## {title}\n\n{marked}"
    added = read_nodes(with_line_end(f"\n{marked}", end), conventions).children
    rows = Versions([], parent.children, added).map(lambda side: [Sibling(node, node) for node in side])
    parent.children = arrange({node: node for node in (*parent.children, *added)}, rows, end)
    return tree.render() if reads_back(tree, conventions) else None
