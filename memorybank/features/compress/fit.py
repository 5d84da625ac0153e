"""`mb compress --fit`: meet the budget, whatever it takes, and keep what matters most."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from memorybank.archive.folding import Cuts, store_whole_file
from memorybank.errors import Finding
from memorybank.features.compress.history import outermost
from memorybank.features.compress.layout import lay_out
from memorybank.features.compress.thinning import Thinner, file_list, files_that_must_stay, list_lines
from memorybank.features.compress.units import (
    ClassifiedFile,
    Sort,
    Unit,
    mark_duplicates,
    staying_entries,
    with_needs,
)
from memorybank.features.compress.workload import (
    DIGEST_SHARE,
    Fitted,
    Fitter,
    GoneFile,
    Outcome,
    Summarise,
    Workload,
    filled,
)
from memorybank.markdown.digests import COSTLIEST_NAME
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import recency
from memorybank.markdown.pins import pin_place, pinned
from memorybank.memory.appraisal import Appraised, keep_chances
from memorybank.words.commands import how_to
from memorybank.words.tokens import best_first

# Spend a budget on units, the most valuable for their tokens first.

_FRAME_SHARE = 0.8
"""How much of a heading's cost counts against the first unit under it: more may follow.
A file's title and marker count in full, or many side files would each be left with one line."""
_READING = 30
"""Added to every unit's cost, so that scraps do not win by being short."""

Value = Callable[[Unit], float]


class Selection:
    def __init__(self, room: int, limits: Mapping[str, int]) -> None:
        """`room` is for all files together, and `limits` for each that has one."""
        self.room, self._limits = room, limits
        self.spent: Counter[str] = Counter()
        self.taken: dict[str, dict[Unit, None]] = defaultdict(dict)
        """By file and in the order of taking, so each unit comes after those that it needs."""
        self.passed_over: dict[str, list[Unit]] = defaultdict(list)
        """By file, what did not fit, the most wanted first."""

    def has(self, unit: Unit) -> bool:
        return unit in self.taken[unit.path]

    def _missing(self, unit: Unit) -> list[Unit]:
        """The unit and all that it needs, as far as they are not taken yet. What is needed comes first."""
        found: dict[Unit, None] = {}
        waiting = [unit]
        while waiting:
            each = waiting.pop()
            if not self.has(each):
                is_new = each not in found
                found.pop(each, None)
                found[each] = None
                waiting += each.needs if is_new else ()
        return list(reversed(found))

    def cost(self, unit: Unit) -> int:
        return sum(each.tokens for each in self._missing(unit))

    def left_for(self, path: str) -> int:
        return min(self.room, self._limits.get(path, self.room + self.spent[path]) - self.spent[path])

    def spend(self, path: str, tokens: int) -> None:
        self.room -= tokens
        self.spent[path] += tokens

    def take(self, unit: Unit) -> None:
        """Whether or not it fits."""
        self.spend(unit.path, self.cost(unit))
        self.taken[unit.path].update(dict.fromkeys(self._missing(unit)))

    def offer(self, unit: Unit) -> bool:
        """Take the unit if it fits."""
        fits = self.cost(unit) <= max(0, self.left_for(unit.path))
        if fits:
            self.take(unit)
        else:
            self.passed_over[unit.path].append(unit)
        return fits

    def take_within(self, units: Iterable[Unit], room: float) -> None:
        """Take those that fit, until they have used this much."""
        for unit in units:
            if (cost := self.cost(unit)) <= min(room, self.left_for(unit.path)):
                self.take(unit)
                room -= cost

    def offer_again(self, path: str) -> None:
        """Spend on one file what has come free since its units were passed over."""
        for unit in self.passed_over.pop(path, ()):
            if unit.tokens <= self.left_for(path):
                self.offer(unit)

    def lacks_only_duplicates(self, path: str) -> bool:
        return {unit.sort for unit in self.passed_over[path]} == {Sort.DUPLICATE}

    def ranked(self, units: Sequence[Unit], value: Value) -> Iterator[Unit]:
        """Those not taken, by their value for each token, which rises as their headings are taken."""

        def hoped(unit: Unit) -> float:
            return value(unit) / (unit.tokens + _READING)

        def rate(unit: Unit) -> float:
            needs = self._missing(unit)[:-1]
            frames = sum(need.tokens * (_FRAME_SHARE if need.needs else 1) for need in needs)
            return value(unit) / (unit.tokens + frames + _READING)

        return (unit for unit in best_first(units, rate, self._missing, hoped) if not self.has(unit))


def _give_way(taken: list[Unit], least: int, excess: int) -> int:
    """Drop the units that were taken last, but not the first `least`. Gives the tokens still to be saved."""
    while excess > 0 and len(taken) > least:
        unit = taken.pop()
        if unit.sort is not Sort.HISTORY:  # room in a digest is only filled once all else fits
            excess -= unit.tokens
    # A heading that was taken for the sake of a dropped unit has nothing under it now.
    while len(taken) > least and taken[-1].sort is Sort.FRAME and taken[-1].blocks:
        taken.pop()
    return max(0, excess)


# The order in which `--fit` gives things up, as the order in which it spends the budget on them.
#
# 1. Standing notes and the latest plan.
# 2. Live state, open tasks and the newest entries, up to a share of the room.
# 3. How to build and test, and the best of each file that describes the project.
# 4. Other reference text, side files and the statements of history, each by its worth and its prior.
# 5. Finished tasks, and superseded records.
# 6. Old entries whole.
# 7. Duplicates.

_PRIORS = {Sort.STATE: 2.0, Sort.TASK: 1.5, Sort.REFERENCE: 1.0, Sort.HISTORY: 0.5}
_BRIEF_PRIOR, _SIDE_FILE_PRIOR = 1.3, 0.6
_STATE_SHARE, _STATE_SHARE_OF_A_FILE = 0.25, 0.75
"""Of the bank's room, and of a file's. More live state competes, or one checklist would fill all."""
_HOW_TO_SHARE, _BASICS_SHARE = 0.1, 0.05
"""Of the bank's room: for the commands, and for each file that describes the project."""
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
            if unit.sort is Sort.STATE
            and unit.tokens <= _LARGEST_PROTECTED_SHARE * min(file_rooms[unit.path], state_room)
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

    def _keep_basics(self, selection: Selection, budget: int) -> None:
        """Step 3. Without it, one lively log could leave nothing of how the project is made."""
        files = self._files
        reference = {
            path: [u for u in file.in_place if u.sort is Sort.REFERENCE] for path, file in files.items()
        }
        commands = how_to(
            list(itertools.chain.from_iterable(reference.values())),
            lambda unit: files[unit.path].text_of(unit),
            lambda unit: files[unit.path].is_main,
        )
        selection.take_within(commands, _HOW_TO_SHARE * budget)
        for path, file in files.items():
            if file.file.layer in ("foundation", "context"):
                selection.take_within(selection.ranked(reference[path], self._value), _BASICS_SHARE * budget)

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
        """Step 6: each file gets an equal share of what is left, and passes on what it does not need."""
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
        self._keep_basics(selection, budget)
        units = [unit for file in self._files.values() for unit in file.in_place]
        pool = [unit for unit in units if unit.sort not in (Sort.PAST, Sort.DUPLICATE)]
        pool += [unit for file in self._files.values() for unit in self._history_units(file, selection)]
        past = [unit for unit in units if unit.sort is Sort.PAST]
        for unit in itertools.chain(selection.ranked(pool, self._value), selection.ranked(past, self._value)):
            selection.offer(unit)
        self._keep_entries_whole(selection)
        for unit in units:
            if unit.sort is Sort.DUPLICATE and not selection.passed_over[unit.path]:
                selection.offer(unit)


# Fit files to their budgets by choosing units, and hold each result to its exact count.

_LIST_SHARE, _LIST_SHARE_OF_ITS_FILE = 0.06, 0.3
"""The most that the list of archived files takes of the bank's room, and of that of the file which has it."""
_NOT_WORTH_A_CUT, _AFFORDABLE_SHARE = 100, 0.05
"""So many tokens are moved to keep a file whole, if they are at most this share of what another keeps."""
_LEAST_TO_APPRAISE = 0.02
"""In a log with less of its lines outside entries than this, judging them is not worth reading all of it."""


def _classified_files(work: Workload) -> list[ClassifiedFile]:
    files = []
    for done, (path, history) in enumerate(work.histories.items()):
        work.progress("Judging", done, len(work.histories))
        file, line_count = work.bank.files[path], len(history.tree.lines)
        # Each entry is counted with one blank line below it.
        lines_in_entries = sum(entry.lead_end - entry.start + 1 for entry in history.outline.entries)
        is_all_history = line_count - lines_in_entries < _LEAST_TO_APPRAISE * line_count
        chances = {} if is_all_history else keep_chances([Appraised(path, file.role, history.tree)])
        room = work.budget or work.limits[path] or 0
        files.append(ClassifiedFile(file, history, chances, work.bank.count, room))
    return files


class _Fit:
    def __init__(self, work: Workload, summarise: Summarise | None) -> None:
        self._work, self._summarise, self._count, self._sizes = work, summarise, work.bank.count, work.before
        everything = _classified_files(work)
        room = self._work.aim
        # Where cutting each file to its own budget is enough, the others are not touched and none goes whole.
        own_sizes = sum(min(size, self._work.aims.get(path) or size) for path, size in self._sizes.items())
        self._bank_is_tight = room is not None and own_sizes > room
        self._files = {
            f.path: f for f in everything if self._bank_is_tight or self._is_over_its_limit(f.path)
        }
        mark_duplicates(work.bank, everything, self._files.keys())
        self._untouched = sum(size for path, size in self._sizes.items() if path not in self._files)

        self._pinned = {path: file.held_units() for path, file in self._files.items()}
        staying = list(self._files)
        if self._bank_is_tight and self._files:
            staying = files_that_must_stay(work.bank, everything)
        self._staying = list(dict.fromkeys(staying + [path for path, units in self._pinned.items() if units]))
        self._side_files = [
            f for path, f in self._files.items() if path not in self._staying and self._sizes[path]
        ]

    def _is_over_its_limit(self, path: str) -> bool:
        return self._sizes[path] > (self._work.limits[path] or self._sizes[path])

    def _listed_in(self, path: str, gone: Sequence[ClassifiedFile]) -> Sequence[ClassifiedFile]:
        return gone if path == self._staying[0] else []

    def _floor(self, file: ClassifiedFile) -> int:
        """The file with only its title, and the markers that say where the rest is."""
        listed = dict.fromkeys(self._listed_in(file.path, self._side_files), COSTLIEST_NAME)
        taken = with_needs([file.units.base, *self._pinned[file.path]])
        thinner = Thinner(file, taken, 0, file_list(file, listed, 0, self._count), self._count)
        bare = self._count(thinner.lay_out([]).text({}))
        if listed:  # a file that is smaller than its marker gains only the list
            whole = lay_out(file.history, [], self._count, file_list(file, listed, 0, self._count))
            return min(bare, self._count(whole.text({})))
        return min(bare, self._sizes[file.path])

    def _naming_pins(self, paths: Iterable[str]) -> str:
        trees = (self._files[path].history.tree for path in paths)
        places = [pin_place(tree, block) for tree in trees for block in pinned(tree)]
        return f", with what is pinned at {', '.join(places)}" if places else ""

    def _refusals(self, floors: Mapping[str, int], floor: int) -> Iterator[Finding]:
        for path in self._staying:
            limit = self._work.limits[path]
            if limit is not None and floors[path] > limit:
                pins = self._naming_pins([path])
                message = (
                    f"Its title and markers alone take {floors[path]:,} tokens{pins}. Nothing was written."
                )
                fix = f"give it a budget of at least {floors[path]} in .mb/config.toml"
                yield Finding("below-floor", path, 1, message, fix)
        if self._work.budget is not None and floor > self._work.budget:
            pins = self._naming_pins(self._staying)
            message = f"The titles and markers alone take {floor:,} tokens{pins}. Nothing was written."
            yield Finding("below-floor", None, None, message, f"the least budget that would work is {floor}")

    def _list_room(self, file: ClassifiedFile, gone: Sequence[ClassifiedFile], room: int) -> int:
        """The tokens for the lines of the file's list of archived files, if it has one."""
        listed = dict.fromkeys(self._listed_in(file.path, gone), COSTLIEST_NAME)
        wanted = sum(self._count(f"{line.text}\n") for line in list_lines(file, listed))
        return int(
            min(
                wanted, _LIST_SHARE * room, _LIST_SHARE_OF_ITS_FILE * (self._work.aims.get(file.path) or room)
            )
        )

    def _select(self, room: int, floors: Mapping[str, int]) -> Selection:
        limits = {
            path: max(limit, floors[path]) for path in self._files if (limit := self._work.aims.get(path))
        }
        selection = Selection(room, limits)
        for path, file in self._files.items():
            pinned_units = with_needs(self._pinned[path]) - {file.units.base}
            file.units.base.tokens = floors[path] - sum(unit.tokens for unit in pinned_units)
        for file in map(self._files.__getitem__, self._staying):
            for unit in (file.units.base, *self._pinned[file.path]):
                selection.take(unit)
        for file in map(self._files.__getitem__, self._staying):
            wanted = self._list_room(file, self._side_files, room)
            selection.spend(file.path, max(0, min(wanted, selection.left_for(file.path))))
        budget = self._work.request.budget or self._work.bank.workspace.config.bank_budget
        Spender(list(self._files.values()), self._work).spend(selection, budget)
        self._spare_nearly_whole(selection, floors)
        return selection

    def _spare_nearly_whole(self, selection: Selection, floors: Mapping[str, int]) -> None:
        """A file is not cut for about the price of its marker. The file that keeps most makes up for it."""
        richest = max(self._files, key=lambda path: selection.spent[path] - floors[path])
        for path in self._staying:
            lacking = self._sizes[path] - selection.spent[path]
            can_pay = selection.spent[richest] - floors[richest] > lacking / _AFFORDABLE_SHARE
            if (
                path != richest
                and 0 < lacking <= _NOT_WORTH_A_CUT
                and can_pay
                and not self._is_over_its_limit(path)
            ):
                selection.spend(path, lacking)
                selection.spend(richest, -lacking)

    def _fit_file(
        self, file: ClassifiedFile, selection: Selection, listed: Mapping[ClassifiedFile, str], list_room: int
    ) -> Fitted | None:
        """Units cost only about what was reckoned. The last ones taken give way until the true count fits."""
        path, count, size = file.path, self._count, self._sizes[file.path]
        selection.offer_again(path)
        target = selection.spent[path] + selection.left_for(path)
        if size <= target and not listed:
            return None
        taken = list(selection.taken[path])
        least = len(with_needs([file.units.base, *self._pinned[path]]))
        while True:
            listing = file_list(file, listed, list_room, count)
            whole = lay_out(file.history, [], count, listing)
            if listed and count(whole.text({})) <= target:
                return filled(whole, 0, target, self._summarise, count)
            thinner = Thinner(file, set(taken), target, listing, count)
            fitter = Fitter(thinner.movable, thinner.lay_out, size, count)
            excess = fitter.bare - target
            if excess <= 0 or (len(taken) <= least and list_room <= 0):
                fitted = fitter.within(target, self._summarise)
                return fitted if fitted.tokens < size or listed else None
            list_room -= _give_way(taken, least, excess)

    def outcome(self) -> Outcome:
        if not self._files:
            return Outcome({})
        work = self._work
        floors = {path: self._floor(file) for path, file in self._files.items()}
        floor = min(sum(floors[path] for path in self._staying) + self._untouched, sum(self._sizes.values()))
        if refusals := list(self._refusals(floors, floor)):
            return Outcome({}, [], refusals, floor)
        room = max(floor, self._work.aim or 0) if self._bank_is_tight else sum(self._sizes.values())
        selection = self._select(room - self._untouched, floors)

        going = [file for file in self._side_files if not selection.has(file.units.base)]
        gone = [_archived(work, file) for file in going]
        names = {file: each.archive for file, each in zip(going, gone, strict=True)}
        left = [file for file in self._files.values() if file not in names]
        # What a file turns out not to need goes to those after it, so those that may stay whole come first.
        left.sort(key=lambda file: self._sizes[file.path] - selection.spent[file.path])
        left.sort(key=lambda file: selection.lacks_only_duplicates(file.path))
        fitted = {}
        for done, file in enumerate(left):
            work.progress("Fitting", done, len(left))
            listed = {each: names[each] for each in self._listed_in(file.path, going)}
            result = self._fit_file(file, selection, listed, self._list_room(file, going, room))
            tokens = result.tokens if result else self._sizes[file.path]
            selection.spend(file.path, tokens - selection.spent[file.path])
            if result:
                fitted[file.path] = result
        return Outcome(fitted, gone)


def _archived(work: Workload, file: ClassifiedFile) -> GoneFile:
    history, cuts = file.history, Cuts(closed=file.history.closed)
    name, change = store_whole_file(
        work.bank, work.memory.archives, file.file, history.expansion, history.tree, cuts
    )
    return GoneFile(file.path, name, change)


def fit_whole(work: Workload, summarise: Summarise | None) -> Outcome:
    """With no summariser the digests are empty, with room left for a model's summaries."""
    return _Fit(work, summarise).outcome()
