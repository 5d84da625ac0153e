"""Blocks, the nodes of a file's tree: cut from its spans, then nested.

Line numbers count from 0, and a range leaves out its end.
"""

import enum
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.markdown.lines import (
    BULLET,
    heading_level,
    is_pin,
    is_rule,
    is_table_rule,
    opens_with_label,
    split_label,
)
from memorybank.markdown.outline import Digest, Entry, Outline
from memorybank.markdown.spans import Located, Span, locate
from memorybank.words.patterns import regex

# A block: one node of a file's tree. Line numbers count from 0, and a range leaves out its end.
#
# ## Limits                 section
# Uploads:                    paragraph, which leads in to the list
# - At most 2 MB                item
#   - 10 MB for admins            item
# | Plan | Quota |            table, whose own lines are its header
# |------|-------|
# | Free | 1 GB  |              row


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


# The second step of the parse: cut the top-level spans into blocks, in a flat row.
#
# markdown-it is not asked about the inside of a list. People indent by one, two or four spaces and put a
# `**Label**` right under a bullet, and what they mean is plainer from the lines than from CommonMark.

_HEADING = regex(r" {0,3}#{1,6}\s")
_WRAPPER = regex(r"\s*(`{3,}|~{3,})(?:markdown|md)\s*", re.IGNORECASE)
_NEVER_CUT = {
    "heading": Kind.SECTION,
    "code": Kind.CODE,
    "html": Kind.HTML,
    "front": Kind.FRONT_MATTER,
    "rule": Kind.RULE,
}


class Cut(NamedTuple):
    """The own lines of one block."""

    kind: Kind
    start: int
    end: int
    span_end: int
    """Where the top-level span that it is part of ends."""
    indent: int = 0
    level: int = 0


def unwrapped(located: Located) -> Located:
    """An agent may have pasted the whole file into a `markdown` fence. Then what is inside is read."""
    digests = {digest.start for digest in located.digests}
    first = next((span.start for span in located.spans if span.start not in digests), None)
    wrapper = None if first is None else _WRAPPER.fullmatch(located.lines[first])
    if first is None or not wrapper:
        return located
    lines = [line.rstrip("\r\n") + "\n" for line in located.lines]
    lines[first] = "\n"
    inner = locate("".join(lines))
    if inner.closer and lines[inner.unclosed].strip() == wrapper[1]:
        lines[inner.unclosed] = "\n"
        inner = locate("".join(lines))
    return inner


def spans_outside(entries: Sequence[Entry], spans: Sequence[Span]) -> Sequence[Span]:
    """What is left of the spans without the entries' lines. One paragraph may hold many dated lines."""
    if not entries:
        return spans
    taken = {line for entry in entries for line in range(entry.start, entry.end)}
    left = []
    for span in spans:
        lines = range(span.start, span.end)
        if taken.isdisjoint(lines):
            left.append(span)
        elif not taken.issuperset(lines):
            for is_taken, run in itertools.groupby(lines, key=taken.__contains__):
                numbers = list(run)
                if not is_taken:
                    left.append(span._replace(start=numbers[0], end=numbers[-1] + 1))
    return left


def _opened_by(line: str, above: Kind | None) -> Kind | None:
    """The kind of block that a line of prose begins, or None if it goes on with the block above it."""
    words = line.lstrip(" \t>")
    if BULLET.match(line):
        return Kind.RULE if is_rule(line) else Kind.ITEM
    if words.startswith("|"):
        return Kind.ROW
    if words.startswith("#") and _HEADING.match(line):
        return Kind.SECTION
    if above not in (Kind.ITEM, Kind.PARAGRAPH):
        return Kind.PARAGRAPH
    # Markdown joins these lines to the text above them, but their writers did not mean it to.
    if line.startswith("**") and above is Kind.ITEM:
        return Kind.PARAGRAPH
    may_be_label = line.startswith("**") or (line[0].isalpha() and not line[0].islower())
    return Kind.PARAGRAPH if may_be_label and opens_with_label(line.strip()) else None


def _cut_prose(located: Located, start: int, end: int, breaks: Collection[int]) -> list[Cut]:
    """A paragraph, a quote, or a list item with all that is nested in it."""
    cuts: list[Cut] = []
    above: Kind | None = None
    for at in range(start, end):
        line = located.lines[at]
        words = line.lstrip(" \t>")
        if at in breaks:
            above = None
        if at in located.code and not (at == start and BULLET.match(line)):
            kind = None if above is Kind.CODE else Kind.CODE
        elif not words.strip():
            above = None
            continue
        else:
            kind = _opened_by(line, above)
        if kind is None:
            cuts[-1] = cuts[-1]._replace(end=at + 1)
            continue
        level = heading_level(words) if kind is Kind.SECTION else 0
        cuts.append(Cut(kind, at, at + 1, end, len(line) - len(words), level))
        above = kind
    return cuts


def _cut_digest(located: Located, span: Span) -> list[Cut]:
    """Its own lines are its opening marker and its first line. The closing marker is in no block."""
    lines = located.lines
    written = [at for at in range(span.start + 1, span.end) if lines[at].strip()]
    if written and "/mb:digest" in lines[written[-1]]:
        written.pop()
    own_end = written[0] + 1 if written else span.start + 1
    body_end = written[-1] + 1 if written else own_end
    digest = Cut(Kind.DIGEST, span.start, own_end, span.end, level=span.level)
    return [digest, *_cut_prose(located, own_end, body_end, ())]


def _with_tables(cuts: Sequence[Cut], lines: Sequence[str]) -> Iterator[Cut]:
    """A row and the `|---|` below it become one block: the header of a table."""
    header = None
    for cut, following in itertools.pairwise([*cuts, None]):
        if cut is None or (header and cut.start < header.end):
            continue
        if (
            cut.kind is Kind.ROW
            and following
            and following.start == cut.end
            and is_table_rule(lines[cut.end])
        ):
            cut = header = cut._replace(kind=Kind.TABLE, end=following.end)
        yield cut


def cut_spans(located: Located, spans: Sequence[Span], breaks: Collection[int]) -> Iterator[Cut]:
    """The blocks of these spans, in order. A block begins at each line in `breaks`, where entries do."""
    cuts: list[Cut] = []
    for span in spans:
        if span.kind == "digest":
            cuts += _cut_digest(located, span)
        elif span.kind in _NEVER_CUT:
            cuts.append(Cut(_NEVER_CUT[span.kind], span.start, span.end, span.end, level=span.level))
        else:
            cuts += _cut_prose(located, span.start, span.end, breaks)
    return _with_tables(cuts, located.lines)


# The third step of the parse: put each block into the one that it stands under.

_LISTED = (Kind.ITEM, Kind.CODE, Kind.TABLE)
_LONGEST_LABEL = 200
_DEEPEST = 100


class _Takes(enum.Enum):
    """Which of the following blocks a block takes as its children."""

    ALL = enum.auto()
    """A section, an entry or a digest: the outline says where it ends."""
    LOWER = enum.auto()
    """A heading in an entry's body: all up to a heading of its rank."""
    INDENTED = enum.auto()
    ROWS = enum.auto()
    LIST = enum.auto()
    """A lead-in, such as `It needs three things:`. A table or code may follow it, too."""
    UNLABELLED = enum.auto()
    """A label alone on its line, such as `**Rationale**`: paragraphs too, up to a label or a list."""
    NOTHING = enum.auto()


class _Open(NamedTuple):
    """A block that may still get children."""

    block: Block
    takes: _Takes
    indent: int
    limit: int
    """No child starts at this line or after it."""


_BY_KIND = {Kind.SECTION: _Takes.LOWER, Kind.ITEM: _Takes.INDENTED, Kind.TABLE: _Takes.ROWS}


def _what_it_takes(cut: Cut, lines: Sequence[str]) -> _Takes:
    if cut.kind is not Kind.PARAGRAPH:
        return _BY_KIND.get(cut.kind, _Takes.NOTHING)
    first, last = lines[cut.start].strip(), lines[cut.end - 1].rstrip()
    is_labelled = opens_with_label(first)
    if is_labelled and cut.end == cut.start + 1 and len(first) < _LONGEST_LABEL and not split_label(first)[1]:
        return _Takes.UNLABELLED
    followed_closely = cut.end < len(lines) and bool(lines[cut.end].strip())
    leads_in = last.endswith((":", "：", "**")) or (is_labelled and followed_closely)
    return _Takes.LIST if leads_in else _Takes.NOTHING


def _holds(outer: _Open, cut: Cut, lines: Sequence[str]) -> bool:
    if cut.start >= outer.limit:
        return False
    match outer.takes:
        case _Takes.ALL:
            return True
        case _Takes.LOWER:
            return not 0 < cut.level <= outer.block.level
        case _Takes.INDENTED:
            return cut.indent > outer.indent
        case _Takes.ROWS:
            return cut.kind is Kind.ROW and bool(lines[cut.start - 1].strip())
        case _Takes.UNLABELLED if cut.kind is Kind.PARAGRAPH:
            follows_list = any(child.kind in _LISTED for child in outer.block.children[-1:])
            return (
                not follows_list
                and cut.indent >= outer.indent
                and not opens_with_label(lines[cut.start].strip())
            )
        case _Takes.UNLABELLED | _Takes.LIST:
            return cut.kind in _LISTED and cut.indent >= outer.indent
    return False


def nest(cuts: Iterable[Cut], lines: Sequence[str], outline: Outline) -> list[Block]:
    """The blocks in reading order, each with its parent and children."""
    entries = {entry.start: entry for entry in outline.entries}
    digests = {digest.start: digest for digest in outline.digests}
    ends = {entry.start: entry.end for entry in outline.entries}
    ends |= {section.start: section.end for section in outline.sections}
    ends |= {digest.start: digest.end for digest in outline.digests}
    blocks: list[Block] = []
    around: list[_Open] = []
    for cut, following in itertools.pairwise([*cuts, None]):
        assert cut
        # A pin stands beside the block that it pins, so that it changes the parent of no other.
        placed = following if following and cut.kind is Kind.HTML and is_pin(lines[cut.start]) else cut
        entry = entries.get(placed.start)
        # A bare dated line begins something new, whatever label or item is above it.
        stands_apart = entry and entry.form in ("line", "record")
        while around and (
            not _holds(around[-1], placed, lines)
            or (stands_apart and around[-1].block.kind in (Kind.ITEM, Kind.PARAGRAPH))
        ):
            around.pop()
        if cut.kind is Kind.RULE:
            continue
        end = cut.span_end if cut.kind is Kind.DIGEST else cut.end
        block = Block(
            cut.kind,
            cut.start,
            cut.end,
            end,
            cut.level,
            entry=entries.get(cut.start),
            digest=digests.get(cut.start),
        )
        blocks.append(block)
        limit = len(lines)
        if around:
            block.parent, limit = around[-1].block, around[-1].limit
            block.parent.children.append(block)
        takes = _Takes.ALL if cut.start in ends else _what_it_takes(cut, lines)
        if takes is not _Takes.NOTHING and len(around) < _DEEPEST:
            own_limit = ends.get(cut.start, cut.span_end if takes is _Takes.INDENTED else limit)
            around.append(_Open(block, takes, cut.indent, min(limit, own_limit)))
    for block in reversed(blocks):
        if block.children:
            block.end = max(block.end, block.children[-1].end)
    return blocks
