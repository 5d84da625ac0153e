"""What `--fit` chooses among: units that stay or go whole, and what each one is."""

import datetime
import enum
import functools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.roles import decision_log
from memorybank.features.compress.history import (
    History,
    Source,
    entries_around,
    holds_history,
    newest_entries,
    state_starts,
    undated_units,
)
from memorybank.features.compress.layout import Count
from memorybank.markdown.blocks import Block, Kind, unwrapped
from memorybank.markdown.duplicates import Wordings
from memorybank.markdown.lines import is_filler, is_finished_task, split_label
from memorybank.markdown.outline import Entry, earlier_state, live_state
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import Tree, open_tasks, pairs_in
from memorybank.markdown.units import Run, choices_in, needs_in, steps_in, units_in
from memorybank.memory.leftovers import Copy, duplicates
from memorybank.words.patterns import regex

# Cut a file's live text into units that stay or go whole, each knowing what it needs above it.

_LARGEST_WHOLE = 400
"""The text between paired markers stays or goes whole, if it has at most so many tokens."""
_LEAST_CHANCE = 1e-4


class Sort(enum.Enum):
    """What a unit is to a reader, which decides how soon it goes."""

    FRAME = enum.auto()
    """A heading, a lead-in or a marker: it stays only for the sake of other units."""
    STANDING = enum.auto()
    """A standing note or the latest plan."""
    STATE = enum.auto()
    """Live state, or one of the newest entries."""
    TASK = enum.auto()
    REFERENCE = enum.auto()
    HISTORY = enum.auto()
    """Room in the file's digests. It has no lines of its own."""
    PAST = enum.auto()
    """A finished task, an earlier status, or part of a record that says it is superseded."""
    DUPLICATE = enum.auto()


@dataclass(eq=False, slots=True)
class Unit:
    path: str
    sort: Sort
    tokens: int
    blocks: Sequence[Block] = ()
    """Those whose own lines it has."""
    chance: float = 0
    """That it holds something that must be kept."""
    needs: list["Unit"] = field(default_factory=list)
    """What must stay if it does."""


def title_blocks(tree: Tree) -> list[Block]:
    """The front matter, and the heading that opens the file."""
    first = tree.blocks[:2]
    front = [block for block in first[:1] if block.kind is Kind.FRONT_MATTER]
    return front + [
        block for block in first[len(front) :][:1] if block.kind is Kind.SECTION and not block.entry
    ]


class FileUnits:
    """The units of one file. Each is made when it is first asked for."""

    def __init__(
        self,
        path: str,
        history: History,
        chances: Mapping[Block, float],
        count: Count,
        wholes: Mapping[Block, Sequence[Block]],
    ) -> None:
        """`wholes` gives for a block that is in no entry all those that stay or go with it."""
        self.path, self.history, self._tree = path, history, history.tree
        self._wholes, self._needs = wholes, needs_in(history.tree)
        self._chances, self._count = chances, count
        self._units: dict[Block, Unit] = {}
        self.base = Unit(path, Sort.FRAME, self._tokens(self.title_blocks), self.title_blocks)
        """What the file has as long as it stays at all."""
        self._units |= dict.fromkeys(self.title_blocks, self.base)

    @functools.cached_property
    def title_blocks(self) -> list[Block]:
        return self._live(title_blocks(self._tree))

    def _tokens(self, blocks: Sequence[Block]) -> int:
        """With the blank lines and rules after each, which mostly go when it does."""
        lines, total = self._tree.lines, 0
        for block in blocks:
            end = block.own_end
            while end < len(lines) and is_filler(lines[end]):
                end += 1
            total += self._count("".join(lines[block.start : end]))
        return total

    def _live(self, blocks: Sequence[Block]) -> list[Block]:
        return [block for block in blocks if block.start not in self.history.gone]

    def _chance(self, blocks: Sequence[Block]) -> float:
        return sum(self._chances.get(block, 0) for block in blocks) or _LEAST_CHANCE

    @functools.cached_property
    def _paired(self) -> tuple[dict[Block, list[Block]], dict[Block, list[Unit]]]:
        """For each block between paired markers: all that is one unit with it, or else the markers' units."""
        wholes: dict[Block, list[Block]] = {}
        markers: dict[Block, list[Unit]] = {}
        for opener, closer in pairs_in(self._tree):
            inside = self._live(self._tree.blocks_in(opener.start, closer.start + 1))
            if self._tokens(inside) <= _LARGEST_WHOLE and not any(block.entry for block in inside):
                wholes |= dict.fromkeys(inside, inside)
                continue
            both = self._live([opener, closer])
            unit = Unit(self.path, Sort.FRAME, self._tokens(both), both)
            for block in inside:
                markers.setdefault(block, []).append(unit)
        return wholes, markers

    def _only_introduces(self, block: Block) -> bool:
        """Whether it is a heading, a table's header, or the likes of `It needs:` and `- **Frontend**`."""
        if block.kind in (Kind.SECTION, Kind.TABLE):
            return bool(block.children)
        if block.kind not in (Kind.PARAGRAPH, Kind.ITEM) or block.entry:
            return False
        words = own_words(self._tree, block)
        if words.rstrip("*_ ").endswith((":", "：")):
            return bool(block.children) or block in self._leaned_on
        return bool(block.children) and not split_label(words)[1]

    @functools.cached_property
    def _leaned_on(self) -> set[Block]:
        return {block for needed in self._needs.values() for block in needed}

    def _together(self, block: Block) -> list[Block]:
        """The blocks that stay or go with this one."""
        if entry := block.entry:
            return self._live(list(_own_blocks(block))) if entry.end > block.own_end else [block]
        between_markers = self._paired[0]
        if block in between_markers:
            return between_markers[block]
        return [each for each in self._wholes.get(block, [block]) if each not in between_markers]

    def unit_of(self, block: Block) -> Unit:
        """The unit that has this block: a frame, or else reference text until someone says otherwise."""
        if block not in self._units:
            blocks = self._together(block)
            is_frame = len(blocks) == 1 and (self._only_introduces(block) or self._is_marker(block))
            sort = Sort.FRAME if is_frame else Sort.REFERENCE
            unit = Unit(self.path, sort, self._tokens(blocks), blocks, self._chance(blocks))
            self._units |= dict.fromkeys(blocks, unit)
            needs = dict.fromkeys(need for each in blocks for need in self.needs_of(each))
            unit.needs = [need for need in needs if need is not unit]
        return self._units[block]

    def _is_marker(self, block: Block) -> bool:
        return any(block in unit.blocks for unit in self._paired[1].get(block, ()))

    def needs_of(self, block: Block) -> list[Unit]:
        """What must stay for the block to be understood, or for a digest to stand in its place."""
        parent = next((outer for outer in block.ancestors() if outer.start not in self.history.gone), None)
        above = [self.unit_of(parent)] if parent else []
        others = self._live([*self._needs.get(block, ()), *self.history.definitions.get(block, ())])
        holders = [_holder(other) for other in others if _holder(other) is not _holder(block)]
        return [self.base, *above, *map(self._needed, holders), *self._paired[1].get(block, ())]

    def _needed(self, block: Block) -> Unit:
        """An entry that other text needs is no longer history, or a digest would take its place."""
        unit = self.unit_of(block)
        if block.entry and unit.sort is not Sort.STANDING:
            unit.sort = Sort.STATE
        return unit


def _holder(block: Block) -> Block:
    """The entry that the block is part of, since an entry is never cut. Else the block itself."""
    return next((each for each in (block, *block.ancestors()) if each.entry), block)


def _own_blocks(block: Block) -> Iterator[Block]:
    """An entry's blocks, without the entries that are nested in it."""
    yield block
    for child in block.children:
        if not child.entry:
            yield from _own_blocks(child)


def with_needs(units: Sequence[Unit]) -> set[Unit]:
    """The units, and all that they need."""
    found: set[Unit] = set()
    waiting = list(units)
    while waiting:
        if (unit := waiting.pop()) not in found:
            found.add(unit)
            waiting += unit.needs
    return found


# Say what each part of a file is to `--fit`: protected, history, live state, an open task or reference.

_TASK_LIST = regex(r"[\d\W_]*(?:tasks?|todos?|backlog|roadmap)\.md", re.IGNORECASE)
_LARGEST_UNIT = 1200
"""In bytes. It is twice that of a context, since what is left of a file is read as if it were all."""
_UNIT_BYTES_A_TOKEN = 0.4
"""So that no unit takes more than about a tenth of a small budget."""
_SHORT_FILE_SHARE = 0.06
_DIGEST_MARKERS = 70
"""The tokens of a digest's markers and first line."""
_TASK_LABEL = 20
"""And those of its line `Open from 2025-03-17 Add login:`."""


class ClassifiedFile:
    def __init__(
        self, file: BankFile, history: History, chances: Mapping[Block, float], count: Count, room: int
    ) -> None:
        """`room` is the budget in tokens, by which the size of a unit goes."""
        self.file, self.path, self.history, self._count = file, file.path, history, count
        self._tree, self._chances = history.tree, chances
        self.units = FileUnits(file.path, history, chances, count, self._wholes(room))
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

    @functools.cached_property
    def _elsewhere(self) -> set[int]:
        """The lines that are archived, or in an entry, or undated history."""
        lines = set(self.history.gone)
        for entry in (*self.history.outline.entries, *self.undated_history):
            lines.update(range(entry.start, entry.end))
        return lines

    def _wholes(self, room: int) -> dict[Block, list[Block]]:
        """A short side file stays or goes whole, unless it has history or something that must stay."""
        tree, is_plain = self._tree, not (self.is_main or self._elsewhere or self.history.held)
        if is_plain and self._count(self.file.text) <= _SHORT_FILE_SHARE * room:
            body = [block for block in tree.blocks if block not in title_blocks(tree)]
            return dict.fromkeys(body, body)
        units = units_in(tree, min(_LARGEST_UNIT, int(room * _UNIT_BYTES_A_TOKEN)))
        return {
            block: [each for each in unit if each.start not in self._elsewhere]
            for block, unit in units.items()
            if block.start not in self._elsewhere
        }

    @functools.cached_property
    def procedures(self) -> list[list[Run]]:
        """The steps of each, but for those in a fence, where a marker would be only an example of one."""
        return [] if self.is_wrapped else steps_in(self._tree)

    def held_units(self) -> list[Unit]:
        """Those with a line that no compress may take."""
        held, units = self.history.held, []
        for block in self._tree.blocks if held else ():
            if not held.isdisjoint(range(block.start, block.own_end)):
                entry = block.nearest_entry
                units.append(
                    self._unit_of_entry(entry, Sort.STANDING) if entry else self.units.unit_of(block)
                )
        return units

    def text_of(self, unit: Unit) -> str:
        return "".join(map(self._tree.own_text, unit.blocks))

    def _unit_of_entry(self, entry: Entry, sort: Sort) -> Unit:
        unit = self.units.unit_of(self._tree.blocks_in(entry.start, entry.start + 1)[0])
        unit.sort = sort
        return unit

    def protected_entries(self, today: datetime.date, keep: int) -> Iterator[Unit]:
        """The entries that plain compress never archives."""
        history = self.history
        newest = newest_entries(history.outline.entries, today, keep) if self.is_main else []
        state = state_starts(history.outline) if self.is_main else set()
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
        """A log's undated text but for its decision records, and elsewhere that under `Recent Changes`."""
        if self.is_wrapped:
            return []
        staying = self.history.gone | self.state_lines | self.history.held | self.history.shared_definitions
        staying.update(at for part in choices_in(self._tree) for at in range(part.start, part.end))
        if self.file.role or not (self.file.date or holds_history(self.path, None)):
            told = (s for s in self.history.outline.sections if s.kind in ("recent", "works"))
            history_lines = {at for section in told for at in range(section.start + 1, section.end)}
            if not history_lines:
                return []
            staying |= set(range(len(self._tree.lines))) - history_lines
        return list(undated_units(self._tree, staying))

    def movable(self, staying: Collection[int]) -> list[Source]:
        """The history that may go to digests, given the first lines of the entries that stay."""
        entries = entries_around(self.history.outline, {*staying, *self.history.shared_definitions})
        return self.history.in_turn([*entries, *self.undated_history])

    @functools.cached_property
    def in_place(self) -> list[Unit]:
        """The units of all the text that is neither an entry nor history."""
        tree = self._tree
        earlier = earlier_state(self.history.outline, is_main=self.is_main)
        blocks = [block for block in tree.blocks if block.start not in self._elsewhere]
        units = [
            unit for unit in dict.fromkeys(map(self.units.unit_of, blocks)) if unit is not self.units.base
        ]
        for unit in units:
            first = unit.blocks[0]
            if unit.sort is not Sort.FRAME and first.start in self.history.superseded:
                unit.sort = Sort.PAST
            elif any(any(open_tasks(tree, block.start, block.own_end)) for block in unit.blocks):
                unit.sort = Sort.TASK
            elif unit.sort is Sort.REFERENCE and (
                is_finished_task(tree.lines[first.start]) or first.start in earlier
            ):
                unit.sort = Sort.PAST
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


# Find the units that say the same, and choose the copy that stays.


def mark_duplicates(bank: Bank, files: Sequence[ClassifiedFile], to_cut: Collection[str]) -> None:
    """Make all copies but one DUPLICATE. A copy in a file that is not `to_cut` stays anyway."""
    units: dict[Copy, tuple[ClassifiedFile, Unit]] = {}
    for file in files:
        wordings = Wordings(file.history.tree, has_role=bool(file.file.role))
        for unit in file.in_place:
            keys = [wordings.key(block) for block in unit.blocks]
            if all(keys):
                units[Copy(" ".join(keys), file.path, unit.blocks[0].start)] = file, unit
    for keeper, *others in duplicates(bank, units, preferred=lambda copy: copy.file not in to_cut):
        units[keeper][1].chance = max(units[copy][1].chance for copy in (keeper, *others))
        for copy in others:
            file, unit = units[copy]
            unit.sort = Sort.DUPLICATE
            file.duplicates.update(block.start for block in unit.blocks)
