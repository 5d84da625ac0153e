"""Say what each part of a file is to `--fit`: protected, history, live state, an open task or reference."""

import datetime
import functools
import re
from collections.abc import Collection, Iterator, Mapping

from memorybank.bank.bank import BankFile
from memorybank.bank.roles import decision_log
from memorybank.features.compress.fit.units import FileUnits, Sort, Unit
from memorybank.features.compress.history import History, Source, entries_around, newest_entries
from memorybank.features.compress.summary import Count
from memorybank.features.compress.undated import holds_history, undated_units
from memorybank.markdown.blocks import Block, unwrapped
from memorybank.markdown.outline import Entry, live_state
from memorybank.markdown.tree import open_tasks

_TASK_LIST = re.compile(r"[\d\W_]*(?:tasks?|todos?|backlog|roadmap)\.md", re.IGNORECASE)
_DIGEST_MARKERS = 70
"""The tokens of a digest's markers and first line."""
_TASK_LABEL = 20
"""And those of its line `Open from 2025-03-17 Add login:`."""


class ClassifiedFile:
    def __init__(
        self, file: BankFile, history: History, chances: Mapping[Block, float], count: Count
    ) -> None:
        self.file, self.path, self.history, self._count = file, file.path, history, count
        self._tree, self._chances = history.tree, chances
        self.units = FileUnits(file.path, history, chances, count)
        self.digest = Unit(file.path, Sort.FRAME, _DIGEST_MARKERS, needs=[self.units.base])
        """Stays if the file has room for a digest at all."""
        self.duplicates: set[int] = set()
        """The first lines of the blocks of which another copy stays."""
        self.carried_tasks: dict[Unit, int] = {}
        """The units of the tasks that a digest would carry, each with its line."""

    @functools.cached_property
    def is_wrapped(self) -> bool:
        """Whether the whole file is in a fence, where a digest would be only an example of one."""
        return unwrapped(self._tree.located) is not self._tree.located

    @property
    def is_main(self) -> bool:
        """Whether it has a role, or is the bank's list of tasks or decisions. All others are side files."""
        return bool(self.file.role or _TASK_LIST.fullmatch(self.path) or decision_log([self.path]))

    @functools.cached_property
    def state_lines(self) -> set[int]:
        """Only a main file has live state: a side file's `Next Steps` are those of a past task."""
        sections = live_state(self.history.outline) if self.is_main else []
        return {at for section in sections for at in range(section.start, section.end)}

    def _unit_of_entry(self, entry: Entry, sort: Sort) -> Unit:
        unit = self.units.unit_of(self._tree.blocks_in(entry.start, entry.start + 1)[0])
        unit.sort = sort
        return unit

    def entries_with(self, ids: Collection[str]) -> list[Unit]:
        entries = (
            e for e in self.history.outline.entries if e.id in ids and e.start not in self.history.gone
        )
        return [self._unit_of_entry(entry, Sort.STANDING) for entry in entries]

    def protected_entries(self, today: datetime.date, keep: int) -> Iterator[Unit]:
        """The entries that plain compress never archives."""
        history = self.history
        newest = newest_entries(history.outline.entries, today, keep) if self.is_main else []
        state = {section.start for section in live_state(history.outline)} if self.is_main else set()
        for entry in history.outline.entries:
            if entry.start in history.gone or entry.start in history.closed:
                continue
            if entry.is_standing or entry.is_plan:
                yield self._unit_of_entry(entry, Sort.STANDING)
            elif (
                entry in newest
                or entry.start in state
                or (entry.category and entry.start in self.state_lines)
            ):
                yield self._unit_of_entry(entry, Sort.STATE)

    @functools.cached_property
    def undated_history(self) -> list[Entry]:
        """All of a log's undated text, and elsewhere that under the likes of `Recent Changes`."""
        if self.is_wrapped:
            return []
        staying = self.history.gone | self.state_lines
        if self.file.role or not (self.file.date or holds_history(self.path, None)):
            told = (s for s in self.history.outline.sections if s.kind in ("recent", "works"))
            history_lines = {at for section in told for at in range(section.start + 1, section.end)}
            if not history_lines:
                return []
            staying |= set(range(len(self._tree.lines))) - history_lines
        return list(undated_units(self._tree, staying))

    def movable(self, staying: Collection[int]) -> list[Source]:
        """The history that may go to digests, given the first lines of the entries that stay."""
        return self.history.in_turn([*entries_around(self.history.outline, staying), *self.undated_history])

    @functools.cached_property
    def in_place(self) -> list[Unit]:
        """The units of all the text that is neither an entry nor history."""
        elsewhere = set(self.history.gone)
        for entry in (*self.history.outline.entries, *self.undated_history):
            elsewhere.update(range(entry.start, entry.end))
        blocks = [block for block in self._tree.blocks if block.start not in elsewhere]
        tasks = {task.line for block in blocks for task in open_tasks(self._tree, block.start, block.own_end)}
        units = dict.fromkeys(map(self.units.unit_of, blocks))
        for unit in units:
            first = unit.blocks[0]
            if unit is not self.units.base and not tasks.isdisjoint(range(first.start, first.own_end)):
                unit.sort = Sort.TASK
            elif unit.sort is Sort.REFERENCE and first.start in self.state_lines:
                unit.sort = Sort.STATE
        return [unit for unit in units if unit.sort is not Sort.FRAME]

    def tasks_to_carry(self, sources: Collection[Source]) -> Iterator[Unit]:
        """A unit for each open task in the history, which only a digest can keep live."""
        seen = set()
        for entry in (source.entry for source in sources):
            label = Unit(self.path, Sort.FRAME, _TASK_LABEL, needs=[self.digest])
            for line, text in open_tasks(self._tree, entry.start, entry.end):
                if text not in seen:
                    seen.add(text)
                    chance = sum(
                        self._chances.get(block, 0) for block in self._tree.blocks_from(line, line + 1)
                    )
                    unit = Unit(self.path, Sort.TASK, self._count(f"{text}\n"), chance=chance, needs=[label])
                    self.carried_tasks[unit] = line
                    yield unit


def staying_entries(taken: Collection[Unit]) -> set[int]:
    """The first lines of the entries that stay for their own sake."""
    kept_whole = (unit for unit in taken if unit.sort in (Sort.STANDING, Sort.STATE) and unit.blocks)
    return {unit.blocks[0].start for unit in kept_whole if unit.blocks[0].entry}
