"""The order in which `--fit` gives things up, as the order in which it spends the budget on them.

1. Standing notes and the latest plan.
2. Live state, open tasks and the newest entries, up to a share of the room.
3. Reference text, side files and the statements of history together, each by its worth and its prior.
4. Old entries whole.
5. Duplicates.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from memorybank.features.compress.budgeting import DIGEST_SHARE
from memorybank.features.compress.fit.classifying import ClassifiedFile, staying_entries
from memorybank.features.compress.fit.selection import Selection
from memorybank.features.compress.fit.units import Sort, Unit
from memorybank.features.compress.history import outermost
from memorybank.features.compress.workload import Workload
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import recency

_PRIORS = {Sort.STATE: 2.0, Sort.TASK: 1.5, Sort.REFERENCE: 1.0, Sort.HISTORY: 0.8}
_BRIEF_PRIOR, _SIDE_FILE_PRIOR = 1.3, 0.5
_STATE_SHARE, _STATE_SHARE_OF_A_FILE = 0.25, 0.75
"""Of the bank's room, and of a file's. More live state competes, or one checklist would fill all."""
_LARGEST_PROTECTED_SHARE = 0.25
"""A newest entry that takes more of its file's room than this is better summarised."""
_LEAST_STATE_CHANCE, _LEAST_SIDE_TASK_CHANCE = 0.02, 0.008
"""What live state and open tasks count for at least, in a main file and in a side file."""
_DIGEST_FRAMES = 1.3
"""A statement in a digest costs about so many times its own tokens, with its date, title and bullet."""


def _importance(unit: Unit) -> tuple[int, tuple[str, bool, int]]:
    """Sorts last the entry that most needs to stay: by its category, and then the newest."""
    entry = unit.blocks[0].entry
    assert entry
    category = CATEGORIES.get(entry.category or "")
    return -(category.priority if category else 0), recency(entry)


class Spender:
    """Fills a selection that so far has only what must stay."""

    def __init__(self, files: Sequence[ClassifiedFile], work: Workload) -> None:
        self._files = {file.path: file for file in files}
        self._work, self._summariser, self._count = work, work.summariser, work.bank.count

    def _value(self, unit: Unit) -> float:
        file = self._files[unit.path]
        is_open_work = unit.sort in (Sort.STATE, Sort.TASK)
        least = (_LEAST_STATE_CHANCE if file.is_main else _LEAST_SIDE_TASK_CHANCE) if is_open_work else 0
        of_file = (
            _BRIEF_PRIOR if file.file.role == "projectbrief" else 1 if file.is_main else _SIDE_FILE_PRIOR
        )
        return max(unit.chance, least) * _PRIORS.get(unit.sort, 1) * of_file

    def _protect(self, selection: Selection, state_room: float) -> None:
        """Steps 1 and 2."""
        today, keep = self._work.today, self._work.request.keep
        protected = [unit for file in self._files.values() for unit in file.protected_entries(today, keep)]
        by_importance = sorted(protected, key=_importance, reverse=True)
        for unit in by_importance:
            if unit.sort is Sort.STANDING and selection.cost(unit) <= selection.left_for(unit.path):
                selection.take(unit)

        file_rooms = {path: selection.left_for(path) for path in self._files}
        spent: Counter[str] = Counter()
        entries = [
            unit
            for unit in by_importance
            if unit.sort is Sort.STATE and unit.tokens <= _LARGEST_PROTECTED_SHARE * file_rooms[unit.path]
        ]
        main_files = (file for file in self._files.values() if file.is_main)
        state = [
            unit for file in main_files for unit in file.in_place if unit.sort in (Sort.STATE, Sort.TASK)
        ]
        for unit in itertools.chain(entries, selection.ranked(state, self._value)):
            cost = selection.cost(unit)
            fits_its_file = spent[unit.path] + cost <= _STATE_SHARE_OF_A_FILE * file_rooms[unit.path]
            if fits_its_file and cost <= min(state_room, selection.left_for(unit.path)):
                selection.take(unit)
                spent[unit.path] += cost
                state_room -= cost

    def _history_units(self, file: ClassifiedFile, selection: Selection) -> Iterator[Unit]:
        """The open tasks of the file's history, and room for each statement that a digest would say."""
        sources = outermost(
            [*file.history.archived, *file.movable(staying_entries(selection.taken[file.path]))]
        )
        if file.is_wrapped or not sources:
            return
        yield from file.tasks_to_carry(sources)
        most = min(selection.left_for(file.path), DIGEST_SHARE * sum(self._count(s.text) for s in sources))
        for tokens, chance in self._summariser.best_statements(sources, int(most / _DIGEST_FRAMES)):
            yield Unit(
                file.path, Sort.HISTORY, int(tokens * _DIGEST_FRAMES), chance=chance, needs=[file.digest]
            )

    def _keep_entries_whole(self, selection: Selection) -> None:
        """Step 4: each file gets an equal share of what is left, and passes on what it does not need."""
        wants = {}
        for path, file in self._files.items():
            duplicates = sum(unit.tokens for unit in file.in_place if unit.sort is Sort.DUPLICATE)
            has_history = file.movable(staying_entries(selection.taken[path]))
            if has_history and not selection.passed_over[path]:
                wants[path] = max(0, self._work.before[path] - duplicates - selection.spent[path])
        for done, path in enumerate(sorted(wants, key=wants.__getitem__)):
            if selection.has(digest := self._files[path].digest) or selection.offer(digest):
                share = min(wants[path], selection.left_for(path), selection.room // (len(wants) - done))
                selection.spend(path, max(0, share))

    def spend(self, selection: Selection, budget: int) -> None:
        """`budget` is that of the whole bank, which only some of its files may have to be cut for."""
        self._protect(selection, _STATE_SHARE * budget)
        units = [unit for file in self._files.values() for unit in file.in_place]
        pool = [unit for unit in units if unit.sort is not Sort.DUPLICATE]
        pool += [unit for file in self._files.values() for unit in self._history_units(file, selection)]
        for unit in selection.ranked(pool, self._value):
            selection.offer(unit)
        self._keep_entries_whole(selection)
        for unit in units:
            if unit.sort is Sort.DUPLICATE and not selection.passed_over[unit.path]:
                selection.offer(unit)
