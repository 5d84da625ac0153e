"""The one parse: a text as a tree of blocks, which every feature reads.

    locating.py   finds the top-level spans
    entries.py    finds the sections and the dated entries among them: the outline
    cutting.py    cuts the spans into blocks
    nesting.py    puts the blocks into each other
    ids.py        gives each an id

Each step is taken only when its result is first asked for, since `mb update` needs just the outline.
"""

import bisect
import functools
import textwrap
from collections.abc import Iterator, Sequence

from memorybank.markdown.blocks import Block
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.ids import Origin, block_ids, place_ids
from memorybank.markdown.lines import split_lines, with_line_end
from memorybank.markdown.locating import locate
from memorybank.markdown.outline import EMPTY, Entry, Outline
from memorybank.markdown.spans import Located
from memorybank.words.secrets import redact


class Tree:
    def __init__(
        self,
        text: str,
        conventions: Conventions = USUAL,
        outline: Outline | None = None,
        located: Located | None = None,
        *,
        file: str = "",
    ) -> None:
        """`outline` and `located` may come from a cache. `file` is the text's path in the bank."""
        self.file = file
        self.located = located or locate(text)
        self.lines = self.located.lines
        self.origin: Origin | None = None
        self.is_fragment = False
        """Whether it was cut out of its file, and so has no outline of its own."""
        self.left_out: Sequence[Entry] = ()
        """In order, the entries that have no blocks here."""
        if outline is None:
            from memorybank.markdown.outlining import outline_of

            outline = outline_of(self.located, conventions)
        self.outline = outline

    @functools.cached_property
    def blocks(self) -> list[Block]:
        """All of them, in reading order."""
        from memorybank.markdown.cutting import cut_spans, spans_outside, unwrapped
        from memorybank.markdown.nesting import nest

        located = unwrapped(self.located)
        breaks = {entry.start for entry in self.outline.entries}
        spans = spans_outside(self.left_out, located.spans)
        return nest(cut_spans(located, spans, breaks), self.lines, self.outline)

    def without(self, entries: Sequence[Entry]) -> "Tree":
        """The same text, less the blocks of these entries, none of which may hold another."""
        tree = Tree("", outline=self.outline, located=self.located, file=self.file)
        tree.origin, tree.is_fragment, tree.left_out = self.origin, self.is_fragment, entries
        return tree

    @functools.cached_property
    def ids(self) -> dict[Block, str]:
        """Of text that is partly archived, only `memory.lookup` knows those outside entries."""
        return block_ids(self.file, self.blocks, self.lines, self.left_out)

    @functools.cached_property
    def place_ids(self) -> dict[Block, str]:
        return place_ids(self.blocks, self.lines, self.origin)

    @functools.cached_property
    def masked_lines(self) -> list[str]:
        """The lines with their credentials masked. Once text is cut up, those are hard to recognise."""
        is_clean = not self.is_fragment and all(flaw.kind != "credential" for flaw in self.outline.flaws)
        return self.lines if is_clean else split_lines(redact("".join(self.lines), by_line=True))

    @functools.cached_property
    def section_kinds(self) -> dict[int, str]:
        """By its first line, the kind of each section that has one."""
        return {section.start: section.kind for section in self.outline.sections if section.kind}

    @property
    def top_blocks(self) -> list[Block]:
        """Those that stand in no other."""
        return [block for block in self.blocks if block.parent is None]

    @functools.cached_property
    def _starts(self) -> list[int]:
        return [block.start for block in self.blocks]

    def blocks_from(self, start: int, end: int) -> Iterator[Block]:
        """The blocks that begin in this range of lines, one by one."""
        indexes = range(bisect.bisect_left(self._starts, start), bisect.bisect_left(self._starts, end))
        return map(self.blocks.__getitem__, indexes)

    def blocks_in(self, start: int, end: int) -> list[Block]:
        return list(self.blocks_from(start, end))

    def own_text(self, block: Block) -> str:
        return "".join(self.lines[block.start : block.own_end])

    def text(self, block: Block | Entry) -> str:
        """The block with all that is in it."""
        return "".join(self.lines[block.start : block.end])


def fragment_tree(
    text: str, entry: Entry | None = None, origin: Origin | None = None, *, file: str = ""
) -> Tree:
    """The tree of text that has no file: an archived original, or a note from a commit.

    Only its file could say whether it is an entry, so the caller does. It has LF line ends.
    """
    text = textwrap.dedent(with_line_end(text))  # or a nested item would be read as code
    outline = EMPTY
    if entry:
        end = text.count("\n") + 1
        outline = EMPTY._replace(entries=[entry._replace(start=0, end=end, lead_end=end)])
    tree = Tree(text, outline=outline, file=file)
    tree.origin, tree.is_fragment = origin, True
    return tree
