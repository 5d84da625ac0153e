"""The pieces in which a tree's text is ranked and shown: passages, and the statements in them."""

import enum
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.dates import after_date
from memorybank.markdown.lines import BULLET, OPEN_BOXES, cells_of, plain, split_box, split_label
from memorybank.markdown.tree import Tree
from memorybank.words.display import harmless
from memorybank.words.sentences import clauses
from memorybank.words.terms import opens_with

# A tree's blocks as passages: the least that can be shown alone, each knowing what it stands under.
#
# A passage is a block's own text or, where that is long, one of its sentences.

NO_PARENT = -1

_LONG = 300
"""A paragraph or list item of more characters than this is cut into its sentences."""
_LONGEST_LABEL = 120
_LONGEST_MARKER = 8
"""The `1.` of a numbered item looks like a sentence, but is none."""


class PassageKind(enum.StrEnum):
    HEADING = "heading"
    LABEL = "label"
    """A line that only introduces a list, or a table's header."""
    TEXT = "text"
    CODE = "code"
    COMMENT = "comment"
    FRONT_MATTER = "front"


_KIND_OF = {
    Kind.SECTION: PassageKind.HEADING,
    Kind.TABLE: PassageKind.LABEL,
    Kind.DIGEST: PassageKind.LABEL,
    Kind.CODE: PassageKind.CODE,
    Kind.HTML: PassageKind.CODE,
    Kind.FRONT_MATTER: PassageKind.FRONT_MATTER,
}


class Passage(NamedTuple):
    line: int
    """From 0."""
    text: str
    """As written, with the blank line that follows it, but with no credential or control character.

    It ends a line unless a sentence goes on there.
    """
    kind: PassageKind
    parent: int
    """The index of the heading, label, list item or first sentence that it needs above it."""
    block: Block
    order: int = 0
    """How many passages begin on its line before it."""


def ancestors(passages: Sequence[Passage], at: int) -> Iterator[int]:
    """From the nearest outwards."""
    while (at := passages[at].parent) != NO_PARENT:
        yield at


def _sentence_slices(text: str) -> list[str]:
    """The text cut where each sentence begins, in slices that join up again."""
    from memorybank.words.sentences import sentences

    starts, searched = [0], 0
    for sentence in sentences(text):
        start = text.find(sentence, searched)
        searched = start + len(sentence)
        if sentence.strip() and start - starts[-1] > _LONGEST_MARKER:
            starts.append(start)
    ends = [*starts[1:], len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _kind(block: Block, text: str) -> PassageKind:
    if block.kind is Kind.HTML and text.lstrip().startswith("<!--") and text.endswith("-->"):
        return PassageKind.COMMENT
    if block.children and block.kind is Kind.PARAGRAPH and not block.entry:
        only_introduces = len(text) <= _LONGEST_LABEL and text.endswith((":", "：", "**"))
        return PassageKind.LABEL if only_introduces else PassageKind.TEXT
    return _KIND_OF.get(block.kind, PassageKind.TEXT)


def passages_of(tree: "Tree") -> list[Passage]:
    """The passages in order. They hold all of the text but for rules and digests' markers."""
    passages: list[Passage] = []
    first_passage: dict[Block | None, int] = {None: NO_PARENT}
    for block in tree.blocks:
        line = block.own_end - 1 if block.kind is Kind.DIGEST else block.start
        text = harmless("".join(tree.masked_lines[line : block.own_end])).rstrip()
        kind = _kind(block, text)
        if block.start == tree.located.unclosed:
            text += f"\n{tree.located.closer}"
        is_spaced = block.own_end == len(tree.lines) or not tree.lines[block.own_end].strip()
        text += "\n\n" if is_spaced else "\n"

        first_passage[block] = len(passages)
        parent = first_passage[block.parent]
        is_long = len(text) > _LONG and kind is PassageKind.TEXT
        for part in _sentence_slices(text) if is_long else [text]:
            order = passages[-1].order + 1 if passages and passages[-1].line == line else 0
            passages.append(Passage(line, part, kind, parent, block, order))
            line += part.count("\n")
            parent = first_passage[block]  # a later sentence needs the first
    return passages


# A block's statements: its sentences and clauses, each with what it needs in order to make sense.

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
