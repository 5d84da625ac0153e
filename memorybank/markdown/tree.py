"""The one parse: a text as a tree of blocks, which every feature reads.

    spans.py      finds the top-level spans
    entries.py    finds the sections and the dated entries among them: the outline
    blocks.py     cuts the spans into blocks, and puts those into each other
    ids.py        gives each an id

Each step is taken only when its result is first asked for, since `mb update` needs just the outline.
"""

import bisect
import functools
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.ids import Origin, bare_words, block_ids, place_ids
from memorybank.markdown.lines import (
    BULLET,
    has_open_box,
    is_open_task,
    short_hash,
    split_lines,
    task_box,
    with_line_end,
)
from memorybank.markdown.outline import EMPTY, USUAL, Conventions, Entry, Outline
from memorybank.markdown.spans import Located, locate
from memorybank.words.pages import FENCE, fence_after
from memorybank.words.patterns import regex
from memorybank.words.secrets import redact
from memorybank.words.terms import without_markup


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
        from memorybank.markdown.blocks import cut_spans, nest, spans_outside, unwrapped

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
        scope = self.origin.scope if self.origin else ()
        return block_ids(self.file, self.blocks, self.lines, self.left_out, scope)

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
    def title(self) -> Block | None:
        """The file's own heading: the first of the top level, unless that is an entry."""
        first = next((block for block in self.blocks if block.level), None)
        return first if first and first.level == 1 and not first.entry and not first.parent else None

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


def block_hash(tree: Tree, block: Block) -> str:
    """Of its own words and its task's box, wherever it stands. No formatter or mask changes it."""
    is_one_line = block.kind in (Kind.SECTION, Kind.TABLE)  # the line below may be lengthened or dropped
    lines = tree.masked_lines[block.start : block.start + 1 if is_one_line else block.own_end]
    return short_hash(task_box(lines[0]).lower() + without_markup("".join(lines)), 8)


def words_hash(file: str, words: str) -> str:
    return short_hash(f"{file}\n{words}", 8)


def words_in_file(tree: Tree, block: Block) -> str:
    """A hash of its own words and its file, which stays the same under any heading."""
    return words_hash(tree.file, bare_words(block, tree.lines))


# Find the HTML markers that belong together, so that one is never archived without the other.
#
# <details> ... </details>
# <!-- BEGIN generated --> ... <!-- END generated -->
# <!-- toc --> ... <!-- /toc -->

_MARKER = regex(
    r"<(/?)(details|div|section|table|center|blockquote)\b|<!--([^<>\n]{1,100})-->", re.IGNORECASE
)
_OPENING_WORDS, _CLOSING_WORDS = {"begin", "start", "disable"}, {"end", "stop", "enable"}


class Pair(NamedTuple):
    opener: Block
    closer: Block


def _read_marker(marker: re.Match[str]) -> tuple[str, bool]:
    """Its name, and whether it closes."""
    if not marker[3]:
        return f"<{marker[2].lower()}", bool(marker[1])
    words = re.findall(r"[^\W_]+", marker[3].lower())
    name = " ".join(word for word in words if word not in _OPENING_WORDS | _CLOSING_WORDS)
    return name, marker[3].lstrip().startswith("/") or not _CLOSING_WORDS.isdisjoint(words)


def pairs_in(tree: Tree) -> list[Pair]:
    """Those whose halves are in two blocks, in the order in which they close."""
    pairs = []
    unclosed: dict[str, list[Block]] = {}
    for block in tree.blocks if any("<" in line for line in tree.lines) else ():
        for marker in _MARKER.finditer(tree.own_text(block)) if block.kind is not Kind.CODE else ():
            name, closes = _read_marker(marker)
            if not closes:
                unclosed.setdefault(name, []).append(block)
            elif unclosed.get(name) and (opener := unclosed[name].pop()) is not block:
                pairs.append(Pair(opener, block))
    return pairs


# The open tasks in a part of a tree, which a digest must carry.


class OpenTask(NamedTuple):
    line: int
    text: str
    """As a bullet of its own, with no line end after it."""


def _as_bullet(line: str) -> str:
    """`- [~] Under way`, for `2. [~] Under way`."""
    return f"- {BULLET.sub('', line, count=1).rstrip()}"


def _in_item(tree: Tree, item: Block) -> Iterator[OpenTask]:
    first, *rest = tree.lines[item.start : item.own_end]
    if is_open_task(first):
        continued = (f"\n  {line.strip()}" for line in rest if line[0].isspace())
        yield OpenTask(item.start, _as_bullet(first) + "".join(continued))


def _hidden_by_mistake(tree: Tree, block: Block) -> Iterator[OpenTask]:
    """The tasks in HTML, in indented text, and in what is code only because a fence was never closed.

    Where someone forgot to close a fence, the next one's opening line does it here, so that no task hides.
    """
    fence = ""
    for at in range(block.start, block.own_end):
        if mark := FENCE.match(tree.lines[at]):
            fence = fence_after(mark[1], fence)
        elif not fence and is_open_task(tree.lines[at]):
            yield OpenTask(at, _as_bullet(tree.lines[at]))


def open_tasks(tree: Tree, start: int, end: int) -> Iterator[OpenTask]:
    """Each open task between two lines."""
    text = "".join(tree.lines[start:end])
    if has_open_box(text):
        for block in tree.blocks_in(start, end):
            yield from _in_item(tree, block) if block.kind is Kind.ITEM else _hidden_by_mistake(tree, block)
