"""A tree's blocks as passages: the least that can be shown alone, each knowing what it stands under."""

from collections.abc import Iterator
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.tree import Tree
from memorybank.words.sentences import sentences

_LONG = 300
"""A paragraph or list item of more characters than this is cut into its sentences."""
_LONGEST_LABEL = 120
_LONGEST_MARKER = 8
"""The `1.` of a numbered item looks like a sentence, but is none."""
_PASSAGE_KINDS = {
    Kind.SECTION: "heading",
    Kind.TABLE: "label",
    Kind.DIGEST: "label",
    Kind.CODE: "code",
    Kind.HTML: "code",
    Kind.FRONT_MATTER: "front",
}


class Passage(NamedTuple):
    line: int
    """From 0."""
    text: str
    """As written, with the blank line that follows it. It ends a line unless a sentence goes on there."""
    kind: str
    """heading, label (a line that introduces a list or a table), text, code, comment or front."""
    parent: int
    """The index of the heading, label, list item or first sentence that it needs above it, or -1."""


def ancestors(passages: list[Passage], at: int) -> Iterator[int]:
    """From the nearest outwards."""
    while (at := passages[at].parent) >= 0:
        yield at


def _sentence_slices(text: str) -> list[str]:
    """The text cut where each sentence begins, in slices that join up again."""
    starts, searched = [0], 0
    for sentence in sentences(text):
        start = text.find(sentence, searched)
        searched = start + len(sentence)
        if sentence.strip() and start - starts[-1] > _LONGEST_MARKER:
            starts.append(start)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def _kind(block: Block, text: str) -> str:
    if block.kind is Kind.HTML and text.lstrip().startswith("<!--") and text.endswith("-->"):
        return "comment"
    only_introduces = len(text) <= _LONGEST_LABEL and text.endswith((":", "：", "**"))
    if block.kind is Kind.PARAGRAPH and block.children and only_introduces and not block.entry:
        return "label"
    return _PASSAGE_KINDS.get(block.kind, "text")


def passages_of(tree: Tree) -> list[Passage]:
    """The passages in order. They hold all of the text but for rules and digests' markers."""
    passages: list[Passage] = []
    first_passage: dict[Block | None, int] = {None: -1}
    for block in tree.blocks:
        line = block.own_end - 1 if block.kind is Kind.DIGEST else block.start
        text = "".join(tree.lines[line : block.own_end]).rstrip()
        kind = _kind(block, text)
        if block.start == tree.located.unclosed:
            text += f"\n{tree.located.closer}"
        is_spaced = block.own_end == len(tree.lines) or not tree.lines[block.own_end].strip()
        text += "\n\n" if is_spaced else "\n"

        parent, first_passage[block] = first_passage[block.parent], len(passages)
        for part in _sentence_slices(text) if kind == "text" and len(text) > _LONG else [text]:
            passages.append(Passage(line, part, kind, parent))
            line, parent = line + part.count("\n"), first_passage[block]
    return passages
