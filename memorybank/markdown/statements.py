"""A block's statements: its sentences and clauses, each with what it needs in order to make sense."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.date_titles import after_date
from memorybank.markdown.inline import BULLET, OPEN_BOXES, cells_of, plain, split_box, split_label
from memorybank.markdown.tree import Tree
from memorybank.words.cues import opens_with
from memorybank.words.sentences import clauses

_PROSE = (Kind.PARAGRAPH, Kind.ITEM, Kind.ROW)


class Statement(NamedTuple):
    block: Block
    text: str
    """Word for word, but without emphasis, emoji and links that only repeat their text."""
    leads: tuple[str, ...] = ()
    """What it stands under, from the outside in: headings, lead-in lines, outer items and its label."""
    follows: bool = False
    """Whether it means nothing without the statement before it."""


def own_words(tree: Tree, block: Block) -> str:
    """The block's own text on one line, without its bullet or heading marks, or an entry's opening date.

    It is for showing, so credentials are masked.
    """
    first, *rest = tree.masked_lines[block.start : block.own_end]
    if block.kind is Kind.SECTION:
        words = first.strip().lstrip("# ")
    elif block.kind in (Kind.ROW, Kind.TABLE):
        words = " | ".join(cells_of(first.lstrip(" \t>")))
    else:
        bullet = BULLET.match(first)
        lines = [first[bullet.end() :] if bullet else first, *rest]
        words = " ".join(line.strip().lstrip("> ") for line in lines).strip()
    return after_date(words) if block.entry else words


def statements_of_prose(block: Block, words: str, leads: tuple[str, ...] = ()) -> list[Statement]:
    """The statements in a block's `own_words`. A label leads the text after it."""
    label, text = split_label(words)
    if not text:
        parts = [label] if block.kind is Kind.ITEM else []
    else:
        parts = clauses(text)
        leads = (*leads, label) if label else leads
    return [
        Statement(block, part, leads, follows=part.startswith(("— ", "-- ")) or opens_with(part, "dangling"))
        for part in parts
        if any(map(str.isalnum, part))
    ]


def _as_lead(block: Block, words: str) -> tuple[str, ...]:
    """What the block adds to the leads of those in it."""
    if block.kind is Kind.SECTION:
        return (plain(words),)
    if block.kind not in _PROSE:
        return ()
    label, text = split_label(words)
    return (label,) if label else tuple(clauses(text)[:1])


def statements(tree: Tree, blocks: Sequence[Block]) -> Iterator[Statement]:
    """The statements of these blocks, with the leads that are among them.

    Headings, code, HTML, open tasks and a table's header make none.
    """
    leads_within: dict[Block | None, tuple[str, ...]] = {}
    for block in blocks:
        leads = leads_within.get(block.parent, ())
        words = own_words(tree, block)
        if block.children:
            leads_within[block] = leads + _as_lead(block, words)
        if block.kind in _PROSE and split_box(words)[0] not in OPEN_BOXES and not words.startswith("<!--"):
            yield from statements_of_prose(block, words, leads)
