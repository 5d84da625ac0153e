"""Count the decisions, constraints, risks and open tasks that a compress leaves live, word for word.

Only what the bank itself calls one is counted: a note, an item or entry in a section of that kind, an entry
in a decision log, or one with a `Decision` heading or label in it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.features.compress.history import History
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import with_line_end
from memorybank.markdown.statements import statements
from memorybank.markdown.tasks import open_tasks
from memorybank.words.normal import without_markup

_KEY_OF_CATEGORY = {"Decision": "decisions", "Constraint": "constraints", "Risk": "risks"}
_KEY_OF_SECTION = {"decided": "decisions", "constraints": "constraints", "issues": "risks"}
_OPEN_TASKS = "open_tasks"
_DECISION_LOG = re.compile(r"decision|(?<![a-z])adrs?(?![a-z])", re.IGNORECASE)
_DECISION_LABEL = re.compile(r"^[-*# \t]*\**decision\b\**(?:[:：]|\s*$)", re.IGNORECASE | re.MULTILINE)


class Kept(NamedTuple):
    live: int
    total: int


def _counted_blocks(path: str, history: History) -> Iterator[tuple[str, Block]]:
    """Each open decision, constraint and risk, after the key that it is counted under."""
    tree = history.tree
    for entry in history.outline.entries:
        text = "".join(tree.lines[entry.start : entry.lead_end])
        if entry.category:
            key = _KEY_OF_CATEGORY.get(entry.category)
        elif entry.lead_end == entry.end and (_DECISION_LOG.search(path) or _DECISION_LABEL.search(text)):
            key = "decisions"
        else:
            key = _KEY_OF_SECTION.get(entry.section)
        if key and entry.start not in history.closed:
            yield from ((key, block) for block in tree.blocks_in(entry.start, entry.start + 1))
    for section in history.outline.sections:
        if key := _KEY_OF_SECTION.get(section.kind):
            for block in tree.blocks_from(section.start + 1, section.end):
                is_nested = any(outer.kind is Kind.ITEM or outer.entry for outer in block.ancestors())
                if block.kind is Kind.ITEM and not block.entry and not is_nested:
                    yield key, block


class StillLive:
    """A repeat counts once."""

    def __init__(self) -> None:
        self._is_live: dict[str, dict[str, bool]] = defaultdict(dict)

    def _note(self, key: str, text: str, live: bool) -> None:
        self._is_live[key][text] = live or self._is_live[key].get(text, False)

    def add(self, path: str, history: History, kept: list[int], text: str) -> None:
        """Count one file. `kept` are its lines that stay, and `text` is the result, digests and all."""
        tree, staying, live = history.tree, set(kept), without_markup(text)
        for key, block in _counted_blocks(path, history):
            blocks = [block, *block.descendants()]
            is_live = all(each.start in staying for each in blocks)
            if not is_live and block.entry and block.entry.category:
                is_live = without_markup(block.entry.title) in live
            elif not is_live and (said := [without_markup(each.text) for each in statements(tree, blocks)]):
                is_live = all(words in live for words in said)
            self._note(key, without_markup(tree.text(block)), is_live)
        carried = with_line_end(text)
        for task in open_tasks(tree, 0, len(tree.lines)):
            words = without_markup(task.text)
            self._note(_OPEN_TASKS, words, task.line in staying or task.text in carried)

    def result(self) -> dict[str, Kept]:
        keys = (*_KEY_OF_CATEGORY.values(), _OPEN_TASKS)
        return {key: Kept(sum(self._is_live[key].values()), len(self._is_live[key])) for key in keys}
