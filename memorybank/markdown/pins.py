"""The two comments that ask for text to be left alone: a pin, and the marker of a distilled file.

# Technical Context
<!-- mb:distilled 9f3a61c2 -->

<!-- mb:pin -->
## API contract
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memorybank.markdown.blocks import Block, Kind
from memorybank.words.patterns import regex

if TYPE_CHECKING:
    from memorybank.markdown.tree import Tree

PIN = "<!-- mb:pin -->"
_DISTILLED = regex(r"(?:^|[\r\n])<!-- mb:distilled ([\w.-]+) -->[ \t]*(?=[\r\n]|$)")


def _pin_lines(tree: "Tree") -> Iterator[int]:
    """A pin in code is only an example of one."""
    if not any(PIN in line for line in tree.lines):
        return
    for block in tree.blocks:
        if block.kind not in (Kind.CODE, Kind.FRONT_MATTER):
            yield from (at for at in range(block.start, block.own_end) if tree.lines[at].strip() == PIN)


def pins_in(tree: "Tree") -> dict[int, Block]:
    """By the line of each pin, the block below it. A formatter may have put a blank line between them."""
    pins = {}
    for line in _pin_lines(tree):
        below = tree.blocks_from(line + 1, len(tree.lines))
        if block := next((each for each in below if tree.own_text(each).strip() != PIN), None):
            pins[line] = block
    return pins


def pinned(tree: "Tree") -> list[Block]:
    """The outermost pinned blocks, in order. All that is in one is pinned with it."""
    blocks = dict.fromkeys(pins_in(tree).values())
    return [block for block in blocks if not any(outer in blocks for outer in block.ancestors())]


def distilled_marker(archive_name: str) -> str:
    """The line, without its end, that says which archive has the text that a file was distilled from."""
    return f"<!-- mb:distilled {archive_name} -->"


def distilled_archive(text: str) -> str | None:
    """The archive that the text's marker names, if it has one."""
    marker = _DISTILLED.search(text)
    return marker[1] if marker else None
