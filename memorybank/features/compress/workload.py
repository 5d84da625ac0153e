"""What a compress has to do: its files, their budgets and their histories. Nothing is written here."""

import datetime
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from memorybank.archive.contents import Damage
from memorybank.bank.bank import Bank, BankFile
from memorybank.errors import MbError
from memorybank.features.compress.budgeting import Fitted, Fitter, fit_together
from memorybank.features.compress.builtin.summariser import Summariser
from memorybank.features.compress.history import History, Policy, movable
from memorybank.features.compress.layout import lay_out
from memorybank.features.compress.undated import holds_history
from memorybank.markdown.dates import parse_day
from memorybank.markdown.tree import Tree
from memorybank.memory.closures import find_closed
from memorybank.memory.health import damaged_originals, unread
from memorybank.memory.memory import Memory
from memorybank.reports import Finding

Progress = Callable[[str, int, int], None]
"""Is told the name of a step, how much of it is done, and how much there is."""


def quietly(step: str, done: int, total: int) -> None:
    """Shows no progress."""


@dataclass(frozen=True)
class CompressRequest:
    files: Sequence[str] = ()
    budget: int | None = None
    keep: int = 1
    before: str | None = None
    undated: bool = False


def _skipped(memory: Memory, files: Sequence[BankFile]) -> Iterator[Finding]:
    paths = {file.path for file in files}
    yield from (
        finding for finding in unread(memory) if finding.file in paths or finding.code == "unreadable"
    )
    missing = {
        memory.reachable[ref].file for ref, damage in memory.damaged.items() if damage is Damage.MISSING
    }
    yield from (finding for finding in damaged_originals(memory) if finding.file in missing & paths)
    for file in files:
        for code, line, _ in memory.bank.outline(file).flaws:
            if code == "conflict-markers":
                message = "It has conflict markers, so it is left alone."
                yield Finding(code, file.path, line + 1, message, "mb check --repair")


class Workload:
    """One request, against one reading of the bank."""

    def __init__(
        self, bank: Bank, request: CompressRequest, today: datetime.date, progress: Progress = quietly
    ) -> None:
        if request.keep < 1 or (request.budget is not None and request.budget < 1):
            raise MbError("--budget and --keep must be 1 or more.", "Pass a larger number.")
        config = bank.workspace.config
        day = parse_day(request.before, config.conventions.date_order) if request.before else None
        files = list(dict.fromkeys(map(bank.resolve, request.files))) or bank.live_files
        if own := next((file for file in files if not file.live), None):
            what = "read on demand" if own.on_demand else "your own archive"
            raise MbError(f"{own.path} is {what}, so it is never compressed.", "Name a live file.")
        self.bank, self._progress, self._move_all = bank, progress, day is not None
        self.limits = {file.path: None if request.budget else bank.budget(file) for file in files}
        self.budget = request.budget or (None if request.files else config.bank_budget)
        self.undated = {
            f.path for f in files if request.undated and (request.files or holds_history(f.path, f.role))
        }
        self.before = bank.tokens(files)
        needed = files if self._move_all or self.over(self.before) else []
        # Read before the memory is, which then finds their outlines and need not parse them again.
        self._parsed: dict[str, Tree] = {}
        for done, file in enumerate(needed):
            progress("Reading", done, len(needed))
            if "mb:digest" not in file.text:
                bank.remember(file, self._parse(file.text).outline)
        self.memory = Memory(bank)
        self.floors: dict[str, int] = {}
        """Once fitted, the tokens that each file has with all else archived."""
        self.summariser = Summariser(bank.count)
        self.warnings = list(_skipped(self.memory, files))
        skipped = {finding.file for finding in self.warnings}
        files = [file for file in needed if file.path not in skipped]
        self.histories = self._histories(files)
        policy = Policy(today, request.keep, day, forgotten=self.memory.forgotten)
        self.movable = {
            path: movable(history, replace(policy, undated=path in self.undated))
            for path, history in self.histories.items()
        }

    def _parse(self, text: str) -> Tree:
        if text not in self._parsed:
            self._parsed[text] = Tree(text, self.bank.workspace.config.conventions)
        return self._parsed[text]

    def _histories(self, files: Sequence[BankFile]) -> dict[str, History]:
        """Each file with its digests expanded, since a digest is always rebuilt from the originals."""
        memory = self.memory
        expansions = {file.path: memory.expand(file) for file in files}
        parsed = {path: self._parse(expansion.text) for path, expansion in expansions.items()}
        outlines = {path: tree.outline for path, tree in parsed.items()}
        entries = [(path, entry) for path, outline in outlines.items() for entry in outline.entries]
        entries += [("", record.entry) for record in memory.records if record.file not in outlines]
        closed: dict[str, set[int]] = {path: set() for path in ("", *outlines)}
        for index in find_closed([entry for _, entry in entries], memory.forgotten).indexes:
            closed[entries[index][0]].add(entries[index][1].start)
        return {f.path: History(f.text, expansions[f.path], parsed[f.path], closed[f.path]) for f in files}

    def over(self, tokens: Mapping[str, int]) -> list[str]:
        """The files that keep a budget from being met, the largest first."""
        all_over = self.budget is not None and sum(tokens.values()) > self.budget
        paths = (path for path, size in tokens.items() if all_over or size > (self.limits[path] or size))
        return sorted(paths, key=lambda path: -tokens[path])

    def fit(self, *, reserve: bool = False) -> Iterator[tuple[str, Fitted]]:
        """The files that change. With `reserve`, their digests are empty, with room left for a model's."""
        count = self.bank.count
        count.learn(history.expansion.text for history in self.histories.values())
        fitters = {}
        for path, history in self.histories.items():
            layouts = functools.partial(lay_out, history, count=count)
            fitters[path] = Fitter(
                self.movable[path], layouts, self.before[path], count, move_all=self._move_all
            )
        self.floors = {path: fitter.floor for path, fitter in fitters.items()}
        others = sum(size for path, size in self.before.items() if path not in self.histories)
        budget = None if self.budget is None else self.budget - others
        done, total = 0, sum(fitter.size for fitter in fitters.values())
        self._progress("Summarising", done, total)
        for path, fitted in fit_together(fitters, self.limits, budget, None if reserve else self.summariser):
            if fitted:
                yield path, fitted
            done += fitters[path].size
            self._progress("Summarising", done, total)
