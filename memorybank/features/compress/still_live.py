"""Count the decisions, constraints, risks and open tasks that a compress leaves live, word for word.

Only what the bank itself calls one is counted: a note, an item or entry in a section of that kind, an entry
in a decision log, or one with a `Decision` heading or label in it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from memorybank.features.compress.history import History
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.duplicates import SHORTEST_DUPLICATE
from memorybank.markdown.lines import is_open_task, split_lines, with_line_end
from memorybank.markdown.passages import statements
from memorybank.markdown.tree import open_tasks
from memorybank.words.terms import without_markup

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


class _Departed(NamedTuple):
    """Something counted that has left its file, though another file may say the same."""

    key: str
    words: str
    statements: list[str]
    first_line: str = ""
    """Of a task, whose copy must be open too."""


def _folded(text: str) -> str:
    return without_markup(text).casefold()


def _open_task_lines(text: str) -> set[str]:
    return {_folded(line) for line in split_lines(text) if is_open_task(line)}


class StillLive:
    """A repeat counts once, and is live if any copy of it is."""

    def __init__(self) -> None:
        self._is_live: dict[str, dict[str, bool]] = defaultdict(dict)
        self._departed: list[_Departed] = []

    def _note(self, key: str, text: str, live: bool) -> None:
        self._is_live[key][text] = live or self._is_live[key].get(text, False)

    def add(self, path: str, history: History, kept: list[int], text: str) -> None:
        """Count one file. `kept` are its lines that stay, and `text` is the result, digests and all."""
        tree, staying, live = history.tree, set(kept), without_markup(text)
        for key, block in _counted_blocks(path, history):
            blocks, words = [block, *block.descendants()], without_markup(tree.text(block))
            if all(each.start in staying for each in blocks):
                self._note(key, words, True)
                continue
            if block.entry and block.entry.category:
                said = [without_markup(block.entry.title)]
            else:
                said = [without_markup(each.text) for each in statements(tree, blocks)]
            self._note(key, words, bool(said) and all(each in live for each in said))
            self._departed.append(_Departed(key, words, said))
        carried = with_line_end(text)
        for task in open_tasks(tree, 0, len(tree.lines)):
            words = without_markup(task.text)
            self._note(_OPEN_TASKS, words, task.line in staying or task.text in carried)
            self._departed.append(_Departed(_OPEN_TASKS, words, [words], _folded(tree.lines[task.line])))

    def _find_copies(self, texts: Collection[str]) -> None:
        missing = [each for each in self._departed if not self._is_live[each.key][each.words]]
        if not missing:
            return
        live = "\n".join(map(_folded, texts))
        open_lines = set().union(*map(_open_task_lines, texts))
        for each in missing:
            is_distinctive = len("".join(each.statements).encode()) >= SHORTEST_DUPLICATE
            if is_distinctive and (not each.first_line or each.first_line in open_lines):
                self._note(each.key, each.words, all(said.casefold() in live for said in each.statements))

    def result(self, texts: Collection[str]) -> dict[str, Kept]:
        """`texts` are those of all the live files as they will be, whether or not they change."""
        self._find_copies(texts)
        keys = (*_KEY_OF_CATEGORY.values(), _OPEN_TASKS)
        return {key: Kept(sum(self._is_live[key].values()), len(self._is_live[key])) for key in keys}
