"""Put lost entries and digests back among the new text, which stays as it is.

That is a merge, which knows how to order entries by date and to bring their sections along:

    base     the old file's headings, and whatever of it is still there
    ours     the file as it is now
    theirs   the base, plus what is lost
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from memorybank.archive.expansion import with_block_closed
from memorybank.features.merge.merge import reads_back, with_ended_lines
from memorybank.features.merge.node_merge import merge_nodes
from memorybank.features.merge.nodes import Node, NodeKind, read_nodes
from memorybank.features.merge.versions import Versions
from memorybank.markdown.lines import line_end
from memorybank.markdown.outline import Conventions


def ready_for_more(text: str, end: str) -> str:
    """The text with its last line ended and no code fence left open, so that more can follow."""
    return with_block_closed(with_ended_lines(text, end), end)


def _table_header(siblings: Sequence[Node], row: int) -> Iterator[Node]:
    """The undated lines of the table that this row is in, from the row upwards."""
    for node in reversed(siblings[:row]):
        if not node.text.lstrip().startswith("|"):
            break
        if not node.entry:
            yield node


class _OldFile:
    """Makes the base and their side out of the old file."""

    def __init__(self, old: Node, now: Node, starts: Collection[int]) -> None:
        self._present = {node.key for node in now.below()}
        self._lost: set[Node] = set()
        for parent in (old, *old.below()):
            for at, node in enumerate(parent.children):
                found = node.entry or node.digest
                if found and found.start in starts and node.key not in self._present:
                    self._lost.add(node)
                    if node.entry and node.entry.form == "row":
                        self._add_header(_table_header(parent.children, at))

    def _add_header(self, lines: Iterator[Node]) -> None:
        for line in lines:
            if line.key not in self._present:
                line.kind = NodeKind.ENTRY  # as prose, it would clash with any new prose there
                self._lost.add(line)

    def _contents(self, entry: Node) -> Iterator[Node]:
        """What goes back with a lost entry: not the entries in it that live on elsewhere."""
        for node in entry.children:
            if node.is_prose or node in self._lost:
                yield replace(node, children=list(self._contents(node)))
            else:
                yield from (inner for inner in self._contents(node) if not inner.is_prose)

    def children(self, parent: Node, *, with_lost: bool) -> Iterator[Node]:
        """The sections and what is still there, which say where the lost belongs."""
        for node in parent.children:
            if node in self._lost:
                if with_lost:
                    yield replace(node, children=list(self._contents(node)))
            elif node.kind is NodeKind.SECTION or node.key in self._present:
                yield replace(node, children=list(self.children(node, with_lost=with_lost)))
            else:
                yield from self.children(node, with_lost=with_lost)


def put_back_entries(old: str, now: str, starts: Collection[int], conventions: Conventions) -> str:
    """`now` with the entries and digests that begin at these lines of `old`, if they read back there."""
    end = line_end(now or old)
    old_file = read_nodes(with_ended_lines(old, end), conventions)
    ours = read_nodes(ready_for_more(now, end), conventions)
    old_nodes = _OldFile(old_file, ours, starts)
    base = Node(NodeKind.FILE, children=list(old_nodes.children(old_file, with_lost=False)))
    theirs = Node(NodeKind.FILE, children=list(old_nodes.children(old_file, with_lost=True)))
    merged = merge_nodes(Versions(base, ours, theirs), end)
    return merged.render() if reads_back(merged, conventions) else now
