"""A block: one node of a file's tree. Line numbers count from 0, and a range leaves out its end.

## Limits                 section
Uploads:                    paragraph, which leads in to the list
- At most 2 MB                item
  - 10 MB for admins            item
| Plan | Quota |            table, whose own lines are its header
|------|-------|
| Free | 1 GB  |              row
"""

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from memorybank.markdown.outline import Digest, Entry


class Kind(enum.StrEnum):
    SECTION = "section"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    TABLE = "table"
    ROW = "row"
    CODE = "code"
    HTML = "html"
    FRONT_MATTER = "front"
    DIGEST = "digest"
    RULE = "rule"
    """A horizontal rule ends what a paragraph leads in to, but is no block in the tree."""


@dataclass(eq=False, slots=True)
class Block:
    kind: Kind
    start: int
    own_end: int
    """Where its own text ends: that of a section is its heading."""
    end: int
    """Where the last of the blocks in it ends."""
    level: int = 0
    """That of its heading, if it has one."""
    parent: "Block | None" = field(default=None, repr=False)
    children: "list[Block]" = field(default_factory=list, repr=False)
    entry: Entry | None = None
    """Its date, title and category, if it has a date."""
    digest: Digest | None = None

    def ancestors(self) -> Iterator["Block"]:
        """From the nearest outwards."""
        block = self.parent
        while block:
            yield block
            block = block.parent

    @property
    def is_in_digest(self) -> bool:
        """Or is one."""
        return any(block.digest for block in (self, *self.ancestors()))

    @property
    def nearest_entry(self) -> Entry | None:
        """Its own, or that of the nearest block around it that has one."""
        return next((block.entry for block in (self, *self.ancestors()) if block.entry), None)

    def descendants(self) -> Iterator["Block"]:
        """In reading order."""
        for child in self.children:
            yield child
            yield from child.descendants()
