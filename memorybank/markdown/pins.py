"""The two comments that ask for text to be left alone: a pin, and the marker of a distilled file.

# Technical Context
<!-- mb:distilled 9f3a61c2 -->

<!-- mb:pin -->
## API contract
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import distilled_marker, markers_in
from memorybank.markdown.lines import PIN, first_line_title, is_pin, line_end, split_lines
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.markdown.tree import Tree


def _pin_lines(tree: "Tree") -> Iterator[int]:
    """A pin in code is only an example of one."""
    if not any(PIN in line for line in tree.lines):
        return
    for block in tree.blocks:
        if block.kind not in (Kind.CODE, Kind.FRONT_MATTER):
            yield from (at for at in range(block.start, block.own_end) if is_pin(tree.lines[at]))


def _pins(tree: "Tree") -> dict[int, Block]:
    """By the line of each pin, the block below it. A formatter may have put a blank line between them."""
    pins = {}
    for line in _pin_lines(tree):
        below = tree.blocks_from(line + 1, len(tree.lines))
        if block := next((each for each in below if not is_pin(tree.own_text(each))), None):
            pins[line] = block
    return pins


def pinned(tree: "Tree") -> list[Block]:
    """The outermost pinned blocks, in order. All that is in one is pinned with it."""
    blocks = dict.fromkeys(_pins(tree).values())
    return [block for block in blocks if not any(outer in blocks for outer in block.ancestors())]


def held_lines(tree: "Tree") -> set[int]:
    """What compression must leave as it is: pins, pinned text, and the marker of a distilled file."""
    markers = (at for at, line in enumerate(tree.lines) if markers_in(line))
    return pinned_lines(tree).union(markers)


def pinned_lines(tree: "Tree") -> set[int]:
    """Those of the pinned blocks, and the pins themselves."""
    return {at for line, block in _pins(tree).items() for at in range(line, block.end)}


def without_pins(text: str) -> str:
    """A pin that is indented in a list is part of the item above it."""
    return "".join(line for line in split_lines(text) if not is_pin(line)) if PIN in text else text


def pin_place(tree: "Tree", block: Block) -> str:
    """How a message names a pinned block: `techContext.md:12 "API contract"`."""
    return f'{tree.file}:{block.start + 1} "{shorten(first_line_title(tree.masked_lines[block.start]), 40)}"'


def with_marker(tree: "Tree", name: str) -> str:
    """The text with a distilled file's marker: below its title, or failing that, any front matter."""
    front = [block for block in tree.blocks[:1] if block.kind is Kind.FRONT_MATTER]
    at = max((block.own_end for block in (*front, tree.title) if block), default=0)
    marker = distilled_marker(name) + line_end("".join(tree.lines))
    return "".join([*tree.lines[:at], marker, *tree.lines[at:]])
