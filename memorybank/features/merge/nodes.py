"""A file as a tree of sections, entries, digests and lines of prose, which joins up to the same text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from memorybank.markdown.blocks import Kind
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.lines import fingerprint, is_filler
from memorybank.markdown.outline import Digest, Entry
from memorybank.markdown.tree import Tree


@dataclass(eq=False)
class Node:
    kind: str
    """file, section, entry, digest or prose; or table, for a table's head that is being put back."""
    text: str = ""
    """Its own lines, without its children's. For the file, the blank lines at its end."""
    key: str = ""
    """The same for the same thing in another version of the file."""
    level: int = 0
    gap: str = ""
    """The blank lines and rules above it."""
    entry: Entry | None = None
    digest: Digest | None = None
    children: list["Node"] = field(default_factory=list)
    conflicts: int = 0
    """How many are marked in its text."""

    def below(self) -> Iterator["Node"]:
        """All that it holds, in reading order."""
        for child in self.children:
            yield child
            yield from child.below()

    def render(self) -> str:
        inner = "".join(node.gap + node.text for node in self.below())
        return inner + self.text if self.kind == "file" else self.text + inner


def _whole_nodes(tree: Tree) -> dict[int, tuple[Node, int]]:
    """By its first line, the node of each section, entry and digest, and the line where its own text ends.

    All other text is merged line by line.
    """
    sections = {section.start: section for section in tree.outline.sections}
    found = {}
    for block in tree.blocks:
        if digest := block.digest:
            key = f"{digest.archive}.{digest.part}"
            found[block.start] = Node("digest", key=key, level=digest.level, digest=digest), digest.end
        elif entry := block.entry:
            key = fingerprint(tree.lines[entry.start : entry.lead_end])
            found[block.start] = Node("entry", key=key, level=entry.level, entry=entry), entry.lead_end
        elif section := sections.get(block.start):
            is_title = section.level == 1 and section is tree.outline.sections[0]
            key = "title" if is_title else f"{section.level} {section.title.casefold()}"
            found[block.start] = Node("section", key=key, level=section.level), block.own_end
        elif block.kind is Kind.FRONT_MATTER:
            for fence in (block.start, block.end - 1):  # which would pass for rules
                found[fence] = Node("prose", key=tree.lines[fence]), fence + 1
    return found


def read_nodes(text: str, conventions: Conventions) -> Node:
    """The file's block tree as the nodes that a merge pairs up."""
    tree = Tree(text, conventions)
    lines, whole = tree.lines, _whole_nodes(tree)
    ends = {block.start: block.end for block in tree.blocks}
    root = Node("file")
    # The nodes that the next one may lie in, each with the line where it ends.
    around = [(root, len(lines))]
    at = done = 0
    while at < len(lines):
        if at not in whole and is_filler(lines[at]):
            at += 1
            continue
        node, own_end = whole.get(at) or (Node("prose", key=lines[at]), at + 1)
        node.gap, node.text = "".join(lines[done:at]), "".join(lines[at:own_end])
        while around[-1][1] <= at:
            around.pop()
        around[-1][0].children.append(node)
        if node.level and not node.digest:
            around.append((node, ends[at]))
        at = done = own_end
    root.text = "".join(lines[done:])
    return root
