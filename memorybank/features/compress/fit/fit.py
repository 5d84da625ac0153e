"""Fit files to their budgets by choosing units, and hold each result to its exact count."""

from collections.abc import Iterator, Mapping, Sequence

from memorybank.archive.folding import Cuts, store_whole_file
from memorybank.bank.config import FITTED_SHARE
from memorybank.errors import Finding
from memorybank.features.compress.budgeting import Fitted, Fitter, Summarise, filled
from memorybank.features.compress.fit.archived_files import (
    file_list,
    files_that_must_stay,
    list_lines,
)
from memorybank.features.compress.fit.classifying import ClassifiedFile
from memorybank.features.compress.fit.duplicates import mark_duplicates
from memorybank.features.compress.fit.priorities import Spender
from memorybank.features.compress.fit.selection import Selection, give_way
from memorybank.features.compress.fit.thinning import Thinner
from memorybank.features.compress.fit.units import with_needs
from memorybank.features.compress.layout import lay_out
from memorybank.features.compress.workload import GoneFile, Outcome, Workload
from memorybank.markdown.digests import COSTLIEST_NAME
from memorybank.memory.appraisal import Appraised, keep_chances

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
        files.append(ClassifiedFile(file, history, chances, work.bank.count))
    return files


class _Fit:
    def __init__(self, work: Workload, summarise: Summarise | None) -> None:
        self._work, self._summarise, self._count, self._sizes = work, summarise, work.bank.count, work.before
        everything = _classified_files(work)
        room = self._bank_room()
        # Where cutting each file to its own budget is enough, the others are not touched and none goes whole.
        own_sizes = sum(min(size, self._limit(path) or size) for path, size in self._sizes.items())
        self._bank_is_tight = room is not None and own_sizes > room
        self._files = {
            f.path: f for f in everything if self._bank_is_tight or self._is_over_its_limit(f.path)
        }
        mark_duplicates(work.bank, everything, self._files.keys())
        self._untouched = sum(size for path, size in self._sizes.items() if path not in self._files)

        # No archive would give back an entry whose id is forgotten, so one that is live again must stay.
        self._pinned = {path: file.entries_with(work.memory.forgotten) for path, file in self._files.items()}
        staying = list(self._files)
        if self._bank_is_tight and self._files:
            staying = files_that_must_stay(work.bank, everything)
        self._staying = list(dict.fromkeys(staying + [path for path, units in self._pinned.items() if units]))
        self._side_files = [
            f for path, f in self._files.items() if path not in self._staying and self._sizes[path]
        ]

    def _is_over_its_limit(self, path: str) -> bool:
        return self._sizes[path] > (self._work.limits[path] or self._sizes[path])

    def _limit(self, path: str) -> int | None:
        limit = self._work.limits[path]
        return int(limit * FITTED_SHARE) if limit and self._is_over_its_limit(path) else limit

    def _bank_room(self) -> int | None:
        budget = self._work.budget
        if budget is None or self._work.request.budget or sum(self._sizes.values()) <= budget:
            return budget
        return int(budget * FITTED_SHARE)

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

    def _refusals(self, floors: Mapping[str, int], floor: int) -> Iterator[Finding]:
        for path in self._staying:
            limit = self._work.limits[path]
            if limit is not None and floors[path] > limit:
                message = f"Its title and markers alone take {floors[path]:,} tokens. Nothing was written."
                fix = f"give it a budget of at least {floors[path]} in .mb/config.toml"
                yield Finding("below-floor", path, 1, message, fix)
        if self._work.budget is not None and floor > self._work.budget:
            message = f"The titles and markers alone take {floor:,} tokens. Nothing was written."
            yield Finding("below-floor", None, None, message, f"the least budget that would work is {floor}")

    def _list_room(self, file: ClassifiedFile, gone: Sequence[ClassifiedFile], room: int) -> int:
        """The tokens for the lines of the file's list of archived files, if it has one."""
        listed = dict.fromkeys(self._listed_in(file.path, gone), COSTLIEST_NAME)
        wanted = sum(self._count(f"{line.text}\n") for line in list_lines(file, listed))
        return int(
            min(wanted, _LIST_SHARE * room, _LIST_SHARE_OF_ITS_FILE * (self._limit(file.path) or room))
        )

    def _select(self, room: int, floors: Mapping[str, int]) -> Selection:
        limits = {path: max(limit, floors[path]) for path in self._files if (limit := self._limit(path))}
        selection = Selection(room, limits)
        for path, file in self._files.items():
            file.units.base.tokens = floors[path]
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
            list_room -= give_way(taken, least, excess)

    def outcome(self) -> Outcome:
        if not self._files:
            return Outcome({})
        work = self._work
        floors = {path: self._floor(file) for path, file in self._files.items()}
        floor = min(sum(floors[path] for path in self._staying) + self._untouched, sum(self._sizes.values()))
        if refusals := list(self._refusals(floors, floor)):
            return Outcome({}, [], refusals, floor)
        room = max(floor, self._bank_room() or 0) if self._bank_is_tight else sum(self._sizes.values())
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
    history, cuts = file.history, Cuts(closed=file.history.closed, duplicates=file.duplicates)
    name, change = store_whole_file(
        work.bank, work.memory.archives, file.file, history.expansion, history.tree, cuts
    )
    return GoneFile(file.path, name, change)


def fit_whole(work: Workload, summarise: Summarise | None) -> Outcome:
    """With no summariser the digests are empty, with room left for a model's summaries."""
    return _Fit(work, summarise).outcome()
