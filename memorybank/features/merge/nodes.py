"""A file as the nodes that a merge pairs up. They join up to the very same text.

# Progress                    section
We keep queues.                 prose, one node for each line
## Recent Changes               section
### 2025-03-01 - Retries          entry, with its body
Jobs are tried three times.
"""

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.markdown.blocks import Kind
from memorybank.markdown.lines import fingerprint, is_filler, split_lines
from memorybank.markdown.outline import Conventions, Digest, Entry
from memorybank.markdown.tree import Tree

TITLE = "title"
"""The key of the file's title, whatever its words."""


class NodeKind(enum.StrEnum):
    FILE = "file"
    SECTION = "section"
    ENTRY = "entry"
    DIGEST = "digest"
    PROSE = "prose"


@dataclass(eq=False)
class Node:
    kind: NodeKind
    text: str = ""
    """Its own lines, without its children's. For the file, the blank lines at its end."""
    key: str = ""
    """The same for the same thing in another version of the file."""
    level: int = 0
    """That of its heading, if it has one."""
    gap: str = ""
    """The blank lines and rules above it."""
    entry: Entry | None = None
    digest: Digest | None = None
    children: list["Node"] = field(default_factory=list)
    conflicts: int = 0
    """How many are marked in its text."""

    @property
    def is_prose(self) -> bool:
        return self.kind is NodeKind.PROSE

    @property
    def date(self) -> str:
        """An entry's date. For any other node it is empty."""
        return (self.entry.date or "") if self.entry else ""

    @property
    def first_line(self) -> str:
        return split_lines(self.text)[0]

    def below(self) -> Iterator["Node"]:
        """All that it holds, in reading order."""
        for child in self.children:
            yield child
            yield from child.below()

    def render(self) -> str:
        inner = "".join(node.gap + node.text for node in self.below())
        return inner + self.text if self.kind is NodeKind.FILE else self.text + inner


class _NodeUntil(NamedTuple):
    node: Node
    end: int


def _unsplit_nodes(tree: Tree) -> dict[int, _NodeUntil]:
    """By its first line, each section's heading, entry and digest, with the end of its own text.

    All other text is merged line by line.
    """
    sections = {section.start: section for section in tree.outline.sections}
    found = {}
    for block in tree.blocks:
        if digest := block.digest:
            key = f"{digest.archive}.{digest.part}"
            node = Node(NodeKind.DIGEST, key=key, level=digest.level, digest=digest)
            found[block.start] = _NodeUntil(node, digest.end)
        elif entry := block.entry:
            key = fingerprint(tree.lines[entry.start : entry.lead_end])
            node = Node(NodeKind.ENTRY, key=key, level=entry.level, entry=entry)
            found[block.start] = _NodeUntil(node, entry.lead_end)
        elif section := sections.get(block.start):
            is_title = section.level == 1 and section is tree.outline.sections[0]
            key = TITLE if is_title else f"{section.level} {section.title.casefold()}"
            node = Node(NodeKind.SECTION, key=key, level=section.level)
            found[block.start] = _NodeUntil(node, block.own_end)
        elif block.kind is Kind.FRONT_MATTER:
            for fence in (block.start, block.end - 1):  # or each `---` would pass for a rule
                found[fence] = _NodeUntil(Node(NodeKind.PROSE, key=tree.lines[fence]), fence + 1)
    return found


def read_nodes(text: str, conventions: Conventions) -> Node:
    """The node of the whole file."""
    tree = Tree(text, conventions)
    lines = tree.lines
    unsplit = _unsplit_nodes(tree)
    block_ends = {block.start: block.end for block in tree.blocks}
    file = Node(NodeKind.FILE)
    parents = [_NodeUntil(file, len(lines))]
    at = gap_start = 0
    while at < len(lines):
        if at not in unsplit and is_filler(lines[at]):
            at += 1
            continue
        node, own_end = unsplit.get(at) or (Node(NodeKind.PROSE, key=lines[at]), at + 1)
        node.gap = "".join(lines[gap_start:at])
        node.text = "".join(lines[at:own_end])
        while parents[-1].end <= at:
            parents.pop()
        parents[-1].node.children.append(node)
        if node.level and not node.digest:
            parents.append(_NodeUntil(node, block_ends[at]))
        at = gap_start = own_end
    file.text = "".join(lines[gap_start:])
    return file
