"""The third step of the parse: put each block into the one that it stands under."""

import enum
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.cutting import Cut
from memorybank.markdown.inline import opens_with_label, split_label
from memorybank.markdown.outline import Outline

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
    for cut in cuts:
        entry = entries.get(cut.start)
        # A bare dated line begins something new, whatever label or item is above it.
        stands_apart = entry and entry.form in ("line", "record")
        while around and (
            not _holds(around[-1], cut, lines)
            or (stands_apart and around[-1].block.kind in (Kind.ITEM, Kind.PARAGRAPH))
        ):
            around.pop()
        if cut.kind is Kind.RULE:
            continue
        end = cut.span_end if cut.kind is Kind.DIGEST else cut.end
        block = Block(
            cut.kind, cut.start, cut.end, end, cut.level, entry=entry, digest=digests.get(cut.start)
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
