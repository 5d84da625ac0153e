"""The open tasks in a part of a tree, which a digest must carry."""

from collections.abc import Iterator
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.inline import BULLET, has_open_box, is_open_task
from memorybank.markdown.tree import Tree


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
        mark = tree.lines[at].lstrip()[:3]
        if mark in ("```", "~~~") and fence in ("", mark):
            fence = "" if fence else mark
        elif not fence and is_open_task(tree.lines[at]):
            yield OpenTask(at, _as_bullet(tree.lines[at]))


def open_tasks(tree: Tree, start: int, end: int) -> Iterator[OpenTask]:
    """Each open task between two lines."""
    text = "".join(tree.lines[start:end])
    if has_open_box(text):
        for block in tree.blocks_in(start, end):
            yield from _in_item(tree, block) if block.kind is Kind.ITEM else _hidden_by_mistake(tree, block)
