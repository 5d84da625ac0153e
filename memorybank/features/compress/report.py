"""What a compress says of itself: by file, what went for which reason, and each protected thing that did."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.bank.bank import BankFile
from memorybank.errors import Finding
from memorybank.features.compress.history import History
from memorybank.features.compress.layout import Count, FileLayout
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.duplicates import SHORTEST_DUPLICATE
from memorybank.markdown.lines import (
    PIN,
    first_line_title,
    is_open_task,
    split_box,
    split_lines,
    with_line_end,
)
from memorybank.markdown.outline import live_state
from memorybank.markdown.passages import own_words, statements
from memorybank.markdown.tree import open_tasks
from memorybank.words.patterns import regex
from memorybank.words.terms import without_markup

# Count the decisions, constraints, risks and open tasks that a compress leaves live, word for word.
#
# Only what the bank itself calls one is counted: a note, an item or entry in a section of that kind, an entry
# in a decision log, or one with a `Decision` heading or label in it.

_KEY_OF_CATEGORY = {"Decision": "decisions", "Constraint": "constraints", "Risk": "risks"}
_KEY_OF_SECTION = {"decided": "decisions", "constraints": "constraints", "issues": "risks"}
_OPEN_TASKS = "open_tasks"
_DECISION_LOG = regex(r"decision|(?<![a-z])adrs?(?![a-z])", re.IGNORECASE)
_DECISION_LABEL = regex(r"^[-*# \t]*\**decision\b\**(?:[:：]|\s*$)", re.IGNORECASE | re.MULTILINE)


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


# What a compress says of itself: by file, what went for which reason, and each protected thing that did.


class Compressed(NamedTuple):
    path: str
    tokens_before: int
    tokens_after: int
    archived: int = 0
    """How many entries this run moved."""
    reasons: dict[str, int] = {}  # noqa: RUF012
    """The tokens of the text that went, by reason: closed, duplicates, history, side, reference or state."""
    archive: str | None = None
    """The id under which the file is archived, if it went whole."""


class GivenUp(NamedTuple):
    """Something that only `--fit` archives, and only when nothing else will do."""

    id: str
    file: str
    kind: str
    """note, task or state."""
    text: str


HOW_TO_KEEP = (
    f"To keep a section whole, put {PIN} on the line before it. "
    'To keep a file out of the budget, list it in .mb/config.toml: on_demand = ["api.md"]'
)


@dataclass(frozen=True)
class CompressReport:
    tokens_before: int
    tokens_after: int
    budget: int
    met: bool
    files: list[Compressed]
    kept: dict[str, Kept]
    """For decisions, constraints, risks and open tasks in the changed files, how many are still live."""
    model_written: int
    """How many written summaries went into digests."""
    warnings: list[Finding]
    given_up: list[GivenUp] = field(default_factory=list)
    floor: int | None = None
    """The least budget that `--fit` could meet, where it was given less."""
    diff: str | None = None
    advice: str = ""
    """How to keep reference text, if `--fit` takes any."""


class Departures:
    """The text that leaves one file in this run."""

    def __init__(
        self, file: BankFile, history: History, kept: Collection[int], layout: FileLayout | None
    ) -> None:
        """`kept` are the lines that stay. A file that goes whole has no layout."""
        self._file, self._history, self._tree, self._layout = file, history, history.tree, layout
        self._going = set(range(len(self._tree.lines))).difference(kept, history.gone)
        sections = live_state(history.outline) if file.role else []
        self._state = {at for section in sections for at in range(section.start, section.end)}
        self._entries = [entry for entry in history.outline.entries if entry.start in self._going]
        self._duplicates = layout.duplicates if layout else ()

    def entries(self) -> int:
        """An entry counts with those nested in it, and undated history by the units that a digest has."""
        sources = self._layout.sources if self._layout else []
        digested = [source.entry for source in sources if source.entry.start in self._going]
        count, done = 0, 0
        for entry in sorted({*digested, *self._entries}, key=lambda entry: (entry.start, -entry.end)):
            count, done = count + (entry.start >= done), max(done, entry.end)
        return count

    def _reason_of_each_line(self) -> dict[int, str]:
        """A later reason here overrides an earlier one."""
        reasons = dict.fromkeys(self._going, "reference" if self._file.role else "side")
        digested = (s for place in self._layout.placements for s in place.stretches) if self._layout else ()
        reasons |= dict.fromkeys(self._state, "state")
        for stretch in digested:
            reasons |= dict.fromkeys(stretch, "history")
        for entry in self._entries:
            is_closed = entry.start in self._history.closed or entry.only_closes
            reason = "closed" if is_closed else "state" if entry.is_standing or entry.is_plan else "history"
            reasons |= dict.fromkeys(range(entry.start, entry.end), reason)
        for start in self._duplicates:
            block = self._tree.blocks_in(start, start + 1)[0]
            reasons |= dict.fromkeys(range(start, block.end), "duplicates")
        return reasons

    def reasons(self, count: Count) -> dict[str, int]:
        texts: dict[str, list[str]] = {}
        reasons = self._reason_of_each_line()
        for at in sorted(self._going):
            if self._tree.lines[at].strip() or not texts:
                text = texts.setdefault(reasons[at], [])
            text.append(self._tree.lines[at])  # a blank line goes with the line above it
        tokens = Counter({reason: count("".join(lines)) for reason, lines in texts.items()})
        return dict(tokens.most_common())

    def _named(self, block: Block, kind: str) -> GivenUp:
        title = (
            block.entry.title if block.entry else first_line_title(split_box(own_words(self._tree, block))[1])
        )
        label = f"{block.entry.category}: " if block.entry and block.entry.category else ""
        return GivenUp(self._tree.ids[block], self._file.path, kind, label + title)

    def given_up(self, text: str) -> Iterator[GivenUp]:
        """`text` is the file as it will be, where a digest may carry a task. A duplicate is not given up."""
        tree, live = self._tree, with_line_end(text)
        tasks = {task.line: task.text for task in open_tasks(tree, 0, len(tree.lines))}
        state_starts = {section.start for section in live_state(self._history.outline)} & self._state
        for block in tree.blocks:
            entry = block.entry
            if block.start not in self._going or block.start in self._duplicates:
                continue
            if block.start in tasks:
                if tasks[block.start] not in live:
                    yield self._named(block, "task")
            elif entry and block.start not in self._history.closed:
                if entry.is_standing or entry.is_plan:
                    yield self._named(block, "note")
                elif block.start in state_starts:
                    yield self._named(block, "state")
            elif block.start in self._state and self._is_loose_statement(block):
                yield self._named(block, "state")

    def _is_loose_statement(self, block: Block) -> bool:
        """Whether it says something, and is no part of an entry that goes."""
        in_entry = any(each.entry and each.start in self._going for each in (block, *block.ancestors()))
        return block.kind in (Kind.ITEM, Kind.PARAGRAPH, Kind.ROW) and not in_entry
