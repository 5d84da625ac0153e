"""What a compress has to do: its files, their budgets and their histories. Nothing is written here."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.archive.contents import Damage
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change
from memorybank.errors import Finding, MbError
from memorybank.features.compress.budgeting import Fitted
from memorybank.features.compress.builtin.summariser import Summariser
from memorybank.features.compress.history import History
from memorybank.markdown.dates import parse_day
from memorybank.memory.closures import find_closed
from memorybank.memory.health import damaged_originals, unread
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory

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
    fit: bool = False


class GoneFile(NamedTuple):
    """A file that leaves the bank whole."""

    path: str
    archive: str
    stored: Change


class Outcome(NamedTuple):
    """What a compress has decided."""

    fitted: dict[str, Fitted]
    """By path, the files that change."""
    gone: Sequence[GoneFile] = ()
    warnings: Sequence[Finding] = ()
    """Why a budget is not met."""
    floor: int | None = None
    """The least budget that `--fit` could meet, where it was given less."""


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


def _chosen_files(bank: Bank, request: CompressRequest) -> list[BankFile]:
    if request.keep < 1 or (request.budget is not None and request.budget < 1):
        raise MbError("--budget and --keep must be 1 or more.", "Pass a larger number.")
    if request.fit and request.before:
        raise MbError("--fit archives whatever it must, so it cannot keep to --before.", "Pass one of them.")
    files = list(dict.fromkeys(map(bank.resolve, request.files))) or bank.live_files
    for file in files:
        if not file.live:
            what = "read on demand" if file.on_demand else "your own archive"
            raise MbError(f"{file.path} is {what}, so it is never compressed.", "Name a live file.")
    return files


class Workload:
    """One request, against one reading of the bank."""

    def __init__(
        self, bank: Bank, request: CompressRequest, today: datetime.date, progress: Progress = quietly
    ) -> None:
        self.bank, self.request, self.today, self.progress = bank, request, today, progress
        config, files = bank.workspace.config, _chosen_files(bank, request)
        self.cutoff = parse_day(request.before, config.conventions.date_order) if request.before else None
        self.limits = {file.path: None if request.budget else bank.budget(file) for file in files}
        """The budget of each file, unless one was given for them all."""
        self.budget = request.budget or (None if request.files else config.bank_budget)
        self.before = bank.tokens(files)
        self.summariser = Summariser(bank.count)

        needed = files if self.cutoff or self.over(self.before) else []
        self.memory = Memory(bank)
        self.warnings = list(_skipped(self.memory, files))
        skipped = {finding.file for finding in self.warnings}
        self.histories = self._histories([file for file in needed if file.path not in skipped])
        bank.count.learn(history.expansion.text for history in self.histories.values())

    def _histories(self, files: Sequence[BankFile]) -> dict[str, History]:
        """Each file with its digests expanded, since a digest is always rebuilt from the originals."""
        memory = self.memory
        expansions, trees = {}, {}
        for done, file in enumerate(files):
            self.progress("Reading", done, len(files))
            unfolded = Unfolded(memory, file)
            tree = trees[file.path] = unfolded.tree
            expansions[file.path] = unfolded.expansion._replace(lines=tree.lines)  # held only once
        # One file may close what another holds, so the other files' entries are passed too.
        own = [(path, entry) for path, tree in trees.items() for entry in tree.outline.entries]
        others = [record.entry for record in memory.records if record.file not in trees]
        closed: dict[str, set[int]] = {path: set() for path in trees}
        entries = [entry for _, entry in own] + others
        for index in find_closed(entries, memory.forgotten, memory.archives.retired).indexes:
            if index < len(own):
                path, entry = own[index]
                closed[path].add(entry.start)
        return {f.path: History(f.text, expansions[f.path], trees[f.path], closed[f.path]) for f in files}

    def over(self, tokens: Mapping[str, int]) -> list[str]:
        """The files that keep a budget from being met, the largest first."""
        all_over = self.budget is not None and sum(tokens.values()) > self.budget
        paths = (path for path, size in tokens.items() if all_over or size > (self.limits[path] or size))
        return sorted(paths, key=lambda path: -tokens[path])
