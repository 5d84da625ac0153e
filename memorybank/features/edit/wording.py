"""Fit new text to the block that it replaces.

Text that has the block's own marks replaces the block whole. Bare words keep them:

    ## Stack                                       the heading stays, and the words are its body
    - [ ] Renew it                                 the bullet, the box and the nested items stay
    - 2025/03/17 - Decision: RSA (by: cline)       the date, the category and the author stay too
"""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.dates import after_date
from memorybank.markdown.lines import BULLET, ending, heading_level, split_box, split_lines, with_line_end
from memorybank.markdown.notes import read_note, split_suffixes
from memorybank.markdown.passages import own_words
from memorybank.markdown.splice import as_body
from memorybank.markdown.tree import Tree, fragment_tree
from memorybank.memory.lookup import end_of
from memorybank.words.terms import normal_words

_INDENT = re.compile(r"[ \t>]*")


class Worded(NamedTuple):
    """The lines to replace, and the text for them, with LF line ends."""

    start: int
    end: int
    text: str


def as_lines(worded: Worded, old_lines: Sequence[str], line_end: str) -> Worded:
    """With the file's line ends. A file that ends without one still does."""
    text = with_line_end(worded.text, line_end)
    if worded.end == len(old_lines) and old_lines and not ending(old_lines[-1]):
        text = text.removesuffix(line_end)
        if worded.start == worded.end:
            return Worded(worded.start - 1, worded.end, old_lines[-1] + line_end + text)
    return worded._replace(text=text)


def _indented(text: str, indent: str) -> str:
    return textwrap.indent(textwrap.dedent(text), indent)


def opens_with_title(text: str, title: str) -> bool:
    return heading_level(text) > 0 and normal_words(split_lines(text)[0].lstrip("#")) == normal_words(title)


def _section_body(tree: Tree, block: Block, text: str) -> Worded:
    body, end = as_body(text, block.level) + "\n", end_of(block, tree)
    if block.children and block.children[0].start < end:
        return Worded(block.children[0].start, end, body)
    is_text_next = block.own_end < len(tree.lines) and bool(tree.lines[block.own_end].strip())
    return Worded(block.own_end, block.own_end, "\n" + body + ("\n" if is_text_next else ""))


def _with_dateline(old: str, new: str) -> str:
    """The new words with the date, category and suffixes of the old ones, unless they have their own."""
    if after_date(new) != new:
        return new
    title = after_date(old)
    date = old.removesuffix(title) if old.endswith(title) else ""
    old_note = read_note(title)
    label = f"{old_note.category}: " if old_note and not read_note(new) else ""
    suffixes = split_suffixes(title)[1].render() if split_suffixes(new)[0] == new else ""
    return f"{date}{label}{new}{suffixes}"


def _own_words(tree: Tree, block: Block, text: str) -> Worded:
    first = tree.lines[block.start].rstrip()
    marks = (BULLET if block.kind is Kind.ITEM else _INDENT).match(first)
    opening = marks[0] if marks else ""
    if block.kind is Kind.ITEM:
        opening = opening if opening[-1:].isspace() else f"{opening} "
    old = first[len(opening) :]
    box, old_words = split_box(old)
    kept_box = old.removesuffix(old_words) if box and not split_box(text)[0] else ""
    head, _, rest = text.strip().partition("\n")
    if block.entry:
        head = _with_dateline(old_words, head)
    hanging = re.sub(r"[^\s>]", " ", opening)
    return Worded(
        block.start,
        block.own_end,
        f"{opening}{kept_box}{head}\n" + textwrap.indent(rest and f"{rest}\n", hanging),
    )


def worded(tree: Tree, block: Block, text: str) -> Worded:
    """What `mb edit ID -m TEXT` replaces, and with what."""
    text = with_line_end(text).strip("\n").rstrip() + "\n"
    kinds = [each.kind for each in fragment_tree(text).blocks]
    if block.kind is Kind.SECTION:
        brings_heading = heading_level(text) == block.level or opens_with_title(text, own_words(tree, block))
        return (
            Worded(block.start, end_of(block, tree), text)
            if brings_heading
            else _section_body(tree, block, text)
        )
    if (
        block.kind is Kind.ROW
        and not text.lstrip().startswith("|")
        and tree.lines[block.start].startswith("|")
    ):
        text = f"| {text.strip()} |\n"
    is_bare_for_item = block.kind is Kind.ITEM and kinds[:1] != [Kind.ITEM]
    if is_bare_for_item or (block.kind is Kind.PARAGRAPH and kinds == [Kind.PARAGRAPH] and text[0] != ">"):
        return _own_words(tree, block, text)
    first = tree.lines[block.start]
    return Worded(
        block.start, end_of(block, tree), _indented(text, first[: len(first) - len(first.lstrip(" \t"))])
    )


def new_section(tree: Tree, title: str, text: str) -> Worded:
    """At the end of the file, under a heading high enough not to be taken into the last entry."""
    level = min([2, *(entry.level for entry in tree.outline.entries if entry.level)])
    if opens_with_title(text, title):
        text = text.partition("\n")[2]
    gap = "\n" if tree.lines and tree.lines[-1].strip() else ""
    closer = f"{tree.outline.closer}\n" if tree.outline.closer else ""
    end = len(tree.lines)
    return Worded(end, end, f"{closer}{gap}{'#' * level} {title}\n\n{as_body(text, level)}\n")
