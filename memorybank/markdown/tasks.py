"""The open tasks in a part of a tree, which a digest must carry."""

from collections.abc import Iterator
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.inline import BULLET, OPEN_BOXES, split_box
from memorybank.markdown.tree import Tree
from memorybank.words.patterns import regex

_OPEN = regex(r"\s*(?:[-*+]|\d+[.)]) +(\[[ ~-]\]\*? +\S.*)")
"""`- [ ] Renew it`, `2. [~] Under way`, and Kiro's optional `- [ ]* Add tests`."""
_BOXES = ("[ ]", "[~]", "[-]")


class OpenTask(NamedTuple):
    line: int
    text: str
    """As a bullet of its own, with no line end after it."""


def is_open_task(tree: Tree, block: Block) -> bool:
    line = tree.lines[block.start]
    bullet = BULLET.match(line) if block.kind is Kind.ITEM else None
    return bool(bullet and split_box(line[bullet.end() :])[0] in OPEN_BOXES)


def _in_item(tree: Tree, item: Block) -> Iterator[OpenTask]:
    first, *rest = tree.lines[item.start : item.own_end]
    if task := _OPEN.match(first):
        continued = (f"\n  {line.strip()}" for line in rest if line[0].isspace())
        yield OpenTask(item.start, f"- {task[1].rstrip()}{''.join(continued)}")


def _hidden_by_mistake(tree: Tree, block: Block) -> Iterator[OpenTask]:
    """The tasks in HTML, in indented text, and in what is code only because a fence was never closed.

    Where someone forgot to close a fence, the next one's opening line does it here, so that no task hides.
    """
    fence = ""
    for at in range(block.start, block.own_end):
        mark = tree.lines[at].lstrip()[:3]
        if mark in ("```", "~~~") and fence in ("", mark):
            fence = "" if fence else mark
        elif not fence and (task := _OPEN.match(tree.lines[at])):
            yield OpenTask(at, f"- {task[1].rstrip()}")


def open_tasks(tree: Tree, start: int, end: int) -> Iterator[OpenTask]:
    """Each open task between two lines."""
    text = "".join(tree.lines[start:end])
    if any(box in text for box in _BOXES):
        for block in tree.blocks_in(start, end):
            yield from _in_item(tree, block) if block.kind is Kind.ITEM else _hidden_by_mistake(tree, block)
