"""A file as a tree of sections, entries, digests and lines of prose, which joins up to the same text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from memorybank.markdown.conventions import Conventions
from memorybank.markdown.lines import fingerprint, is_filler
from memorybank.markdown.outline import Digest, Entry
from memorybank.markdown.spans import parse_document
from memorybank.markdown.tree import outline_of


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


def read_tree(text: str, conventions: Conventions) -> Node:
    document = parse_document(text)
    lines, outline = document.lines, outline_of(document, conventions)
    found: dict[int, tuple[Node, int]] = {}
    for block in document.blocks[:1]:
        if block.kind == "front":  # its fences are not rules
            found = {at: (Node("prose", key=lines[at]), at + 1) for at in (block.start, block.end - 1)}
    for index, section in enumerate(outline.sections):
        underlined = not lines[section.start].lstrip().startswith("#")
        key = "title" if (index, section.level) == (0, 1) else f"{section.level} {section.title.casefold()}"
        found[section.start] = Node("section", key=key, level=section.level), section.start + 1 + underlined
    for entry in outline.entries:
        key = fingerprint(lines[entry.start : entry.lead_end])
        found[entry.start] = Node("entry", key=key, level=entry.level, entry=entry), entry.lead_end
    for digest in outline.digests:
        key = f"{digest.archive}.{digest.part}"
        found[digest.start] = Node("digest", key=key, level=digest.level, digest=digest), digest.end

    sections = {section.start for section in outline.sections}
    around = [root := Node("file")]
    at = done = 0
    while at < len(lines):
        if at not in found and is_filler(lines[at]):
            at += 1
            continue
        node, end = found.get(at) or (Node("prose", key=lines[at]), at + 1)
        node.gap, node.text = "".join(lines[done:at]), "".join(lines[at:end])
        while node.level and around[-1].level >= node.level:
            around.pop()
        # A footer is not part of the entry above it.
        while node.kind == "prose" and (last := around[-1].entry) and last.end <= at:
            if last.start in sections:
                break
            around.pop()
        around[-1].children.append(node)
        if node.level and not node.digest:
            around.append(node)
        at = done = end
    root.text = "".join(lines[done:])
    return root
