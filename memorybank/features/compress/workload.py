"""What a compress has to do: its files, their budgets, and the entries that move. It writes nothing."""

import datetime
import functools
import itertools
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.archive.contents import Damage
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.config import FITTED_SHARE
from memorybank.bank.files import Change
from memorybank.errors import Finding, MbError
from memorybank.features.compress.history import History, Policy, Source, holds_history, movable
from memorybank.features.compress.layout import Count, FileLayout, Summary, lay_out
from memorybank.features.compress.summariser import Summariser
from memorybank.markdown.dates import parse_day
from memorybank.memory.closures import find_closed
from memorybank.memory.health import damaged_originals, unread
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory

# Fit files to budgets: how much each may keep, and how many of its entries that takes.

Summarise = Callable[[Sequence[Source], int], Summary]
"""Says what is worth keeping of these entries, in at most so many tokens."""
LayOut = Callable[[Sequence[Source]], FileLayout]
"""Gives the layout of a file that archives these entries."""

DIGEST_SHARE = 0.3
"""The share of archived tokens that a digest is given before any old entry is kept whole."""
_LAST_RESORT_SHARE = 0.1
"""What digests get when the budget cannot be met anyway."""
_SPARED_NOTES = 5
"""And how many of the newest open notes then stay, since archiving them would not meet it either."""
_RECENT, _RECENT_SHARE = 3, 0.1
"""So many of the newest entries stay whole if together they take no more than this share of the room."""
_CLOSE, _UNNEEDED = 0.04, 0.2
"""A digest that leaves less than the first share of its room is full, and more than the second, done."""
_MOST_ROUNDS = 4


class Fitted(NamedTuple):
    """A file as it is to be."""

    layout: FileLayout
    summary: Summary
    tokens: int
    moved: int
    """How many entries leave the live file."""


def filled(layout: FileLayout, moved: int, target: int, summarise: Summarise | None, count: Count) -> Fitted:
    """The layout with the fullest digests that fit. With no summariser, their room is only reserved."""
    bare = count(layout.text({}))
    if summarise is None:
        return Fitted(layout, {}, max(bare, target) if layout.sources else bare, moved)

    def attempt(allowance: int) -> Fitted:
        summary = summarise(layout.sources, allowance) if allowance > 0 else {}
        return Fitted(layout, summary, count(layout.text(summary)) if summary else bare, moved)

    # A summariser can only estimate what its lines will cost once they are set out.
    allowance = target - bare - len(layout.placements)
    fitted = attempt(allowance)
    unused = target - fitted.tokens
    if _CLOSE * allowance < unused < _UNNEEDED * allowance:
        allowance += unused
        fitted = attempt(allowance)
    while fitted.tokens > target and fitted.summary:
        allowance -= fitted.tokens - target + allowance // 200
        fitted = attempt(allowance)
    return fitted


class Fitter:
    """One file, and the sizes that archiving more or fewer of its entries gives it."""

    def __init__(
        self, movable: Sequence[Source], lay_out: LayOut, size: int, count: Count, *, move_all: bool = False
    ) -> None:
        """`movable` is in the order of going. With `move_all` it goes whether or not the budget needs it."""
        self.movable, self.size, self._lay_out, self._count = movable, size, lay_out, count
        self._least_moved = len(movable) if move_all else 0
        self._sizes = [count(source.text) for source in movable]
        self._all_moved = lay_out(movable)
        self._history_tokens = sum(count(source.text) for source in self._all_moved.sources)
        self.bare = count(self._all_moved.text({}))
        """What is left with everything archived and nothing said about it."""
        self.floor = min(size, self.bare)

        last_notes = itertools.takewhile(lambda s: s.entry.category and not s.closed, reversed(movable))
        self._spared = 0 if move_all else min(len(list(last_notes)), _SPARED_NOTES)
        spared_tokens = sum(self._sizes[len(movable) - self._spared :])
        digests = int((self._history_tokens - spared_tokens) * _LAST_RESORT_SHARE)
        self.last_resort = min(size, self.bare + spared_tokens + digests)
        """The size to give it when its budget cannot be met."""

    def _how_many(self, target: int) -> int:
        """The fewest entries to move, so that the others and a digest of fair size fit."""
        room = target - self.bare
        staying = sum(self._sizes)
        for moved, source in enumerate(self.movable):
            digests = DIGEST_SHARE * (self._history_tokens - staying)
            if source.entry.category and not source.closed:  # a note is already as short as its summary
                digests = min(digests, room / 2)
            elif len(self.movable) - moved <= _RECENT and source.entry.date and not source.closed:
                digests = min(digests, room * (1 - _RECENT_SHARE))
            if moved >= self._least_moved and staying + digests <= room:
                return moved
            staying -= self._sizes[moved]
        return len(self.movable)

    def _moving(self, moved: int, target: int, summarise: Summarise | None) -> Fitted:
        moved = min(moved, len(self.movable))
        layout = self._all_moved if moved == len(self.movable) else self._lay_out(self.movable[:moved])
        return filled(layout, moved, target, summarise, self._count)

    def _giving_back(self, fitted: Fitted, target: int, summarise: Summarise | None) -> Fitted | None:
        """What fits stays: room that the digests did not need goes to the newest of the entries."""
        moved, spare = fitted.moved, target - fitted.tokens
        if spare < _CLOSE * (fitted.tokens - self._count(fitted.layout.text({}))):
            return None
        while moved > self._least_moved and self._sizes[moved - 1] < spare:
            moved -= 1
            spare -= self._sizes[moved] + 1
        better = self._moving(moved, target, summarise) if moved < fitted.moved else None
        return better if better and better.tokens <= target else None

    def within(self, target: int, summarise: Summarise | None, *, last_resort: bool = False) -> Fitted:
        """The file in at most `target` tokens, or as near to that as it can come."""
        moved = len(self.movable) - self._spared if last_resort else self._how_many(target)
        fitted, step = self._moving(moved, target, summarise), 1
        while fitted.tokens > target and fitted.moved < len(self.movable):
            fitted, step = self._moving(fitted.moved + step, target, summarise), step * 2
        for _ in range(_MOST_ROUNDS if summarise and not last_resort else 0):
            if not (better := self._giving_back(fitted, target, summarise)):
                break
            fitted = better
        return fitted

    def fit(self, target: int, summarise: Summarise | None, *, last_resort: bool = False) -> Fitted | None:
        """As `within`, but None where the file is best left as it is."""
        if self._least_moved:
            target = min(target, self.size - 1, self.bare + int(self._history_tokens * DIGEST_SHARE))
        elif self.size <= target:
            return None
        fitted = self.within(target, summarise, last_resort=last_resort)
        return fitted if fitted.tokens < self.size else None


class _Need(NamedTuple):
    """What one file needs of the budget, and what it could use."""

    path: str
    is_stuck: bool
    """Whether its budget cannot be met, so that it gets its last resort."""
    least: int
    most: int


def _fit_together(
    fitters: dict[str, Fitter], limits: dict[str, int | None], budget: int | None, summarise: Summarise | None
) -> Iterator[tuple[str, Fitted | None]]:
    """Fit each file to its own limit, if it has one, and all of them to the budget, if there is one."""
    needs = []
    for path, fitter in fitters.items():
        limit = limits[path]
        is_stuck = limit is not None and fitter.floor > limit
        least = fitter.last_resort if is_stuck else fitter.floor
        needs.append(_Need(path, is_stuck, least, min(fitter.size, limit or fitter.size)))
    spare = budget - sum(need.least for need in needs) if budget is not None else None
    if spare is not None and spare < 0:
        # The budget is out of reach, but a file that has a limit of its own can still meet that.
        needs = [need._replace(is_stuck=need.is_stuck or limits[need.path] is None) for need in needs]
        spare = None

    # From the file that needs least: each gets an equal share, and what it leaves goes to the others.
    needs.sort(key=lambda need: (not need.is_stuck, need.most - need.least))
    for done, (path, is_stuck, least, most) in enumerate(needs):
        fitter = fitters[path]
        if is_stuck:
            yield path, fitter.fit(fitter.last_resort, summarise, last_resort=True)
            continue
        share = most if spare is None else min(most, least + spare // (len(needs) - done))
        fitted = fitter.fit(share, summarise)
        if spare is not None:
            spare -= (fitted.tokens if fitted else fitter.size) - least
        yield path, fitted


# What a compress has to do: its files, their budgets and their histories. Nothing is written here.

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


def _aim(size: int, budget: int | None) -> int | None:
    return int(budget * FITTED_SHARE) if budget and size > budget else budget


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
        # Some room is left for the next updates, or each of them would be followed by a new archive.
        is_exact = request.budget and not any(bank.outline(file).digests for file in files)
        self.aim = self.budget if is_exact else _aim(sum(self.before.values()), self.budget)
        self.aims = {path: _aim(self.before[path], limit) for path, limit in self.limits.items()}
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
        back = [name for name, listing in memory.listings.items() if listing.is_back]
        return {
            f.path: History(
                f.text,
                expansions[f.path],
                trees[f.path],
                closed[f.path],
                back,
                has_role=bool(f.role),
                forgotten=memory.forgotten,
            )
            for f in files
        }

    def over(self, tokens: Mapping[str, int]) -> list[str]:
        """The files that keep a budget from being met, the largest first."""
        all_over = self.budget is not None and sum(tokens.values()) > self.budget
        paths = (path for path, size in tokens.items() if all_over or size > (self.limits[path] or size))
        return sorted(paths, key=lambda path: -tokens[path])


# `mb compress` without `--fit`: archive history alone, and say what is in the way if that is not enough.

_MOST_BLAMED = 3


def _policy(work: Workload, path: str) -> Policy:
    file, request = work.bank.files[path], work.request
    undated = request.undated and bool(request.files or holds_history(path, file.role))
    is_old = False
    if file.date and not file.role:
        latest = max(other.date or "" for other in work.bank.live_files)
        is_old = file.date < min(latest, work.cutoff.isoformat() if work.cutoff else latest)
    return Policy(work.today, request.keep, work.cutoff, undated, is_old)


def fit_command(request: CompressRequest) -> str:
    """The command that meets the same budget."""
    budget = ["--budget", str(request.budget)] if request.budget else []
    return shlex.join(["mb", "compress", "--fit", *request.files, *budget])


def _in_the_way(history: History, fitter: Fitter, tokens: int, count: Count, *, undated: bool) -> str:
    """How much of a file must stay, and what most of that is."""
    lines, entries, floor = history.tree.lines, history.outline.entries, min(fitter.floor, tokens)
    movable_entries = (source.entry for source in (*history.archived, *fitter.movable))
    covered = history.gone.union(*(range(entry.start, entry.end) for entry in (*entries, *movable_entries)))
    standing = (entry for entry in entries if entry.is_standing and entry.start not in history.closed)
    other_text = count("".join(line for at, line in enumerate(lines) if at not in covered))
    notes = count("".join(line for entry in standing for line in lines[entry.start : entry.end]))
    pins = count("".join(lines[at] for at in sorted(history.held)))
    size, cause = max(
        (pins, "pinned text"),
        (other_text - pins, "live state, headings and open tasks" if undated else "undated text"),
        (notes, "standing notes"),
        (floor - other_text - notes, "its newest entry, live state and open tasks"),
    )
    return f"{floor:,} of its {tokens:,} tokens must stay, {min(size, floor):,} of them {cause}."


def fit_history(work: Workload, summarise: Summarise | None) -> Outcome:
    """With no summariser the digests are empty, with room left for a model's summaries."""
    count, fitters = work.bank.count, {}
    policies = {path: _policy(work, path) for path in work.histories}
    for path, history in work.histories.items():
        layouts = functools.partial(lay_out, history, count=count)
        sources = movable(history, policies[path])
        fitters[path] = Fitter(sources, layouts, work.before[path], count, move_all=bool(work.cutoff))

    others = sum(size for path, size in work.before.items() if path not in fitters)
    budget = None if work.budget is None else work.budget - others
    if budget is not None and budget >= (floor := sum(fitter.floor for fitter in fitters.values())):
        budget = max(floor, (work.aim or 0) - others)
    limits = {
        path: limit and min(limit, max(fitters[path].floor, work.aims[path] or 0))
        for path, limit in work.limits.items()
        if path in fitters
    }
    fitted, done, total = {}, 0, sum(fitter.size for fitter in fitters.values())
    work.progress("Summarising", done, total)
    for path, result in _fit_together(fitters, limits, budget, summarise):
        if result:
            fitted[path] = result
        done += fitters[path].size
        work.progress("Summarising", done, total)

    after = work.before | {path: result.tokens for path, result in fitted.items()}
    warnings = []
    for path in [path for path in work.over(after) if path in fitters][:_MOST_BLAMED]:
        message = _in_the_way(
            work.histories[path], fitters[path], after[path], count, undated=policies[path].undated
        )
        fix = f"{fit_command(work.request)}, which thins that too; or raise the budget in .mb/config.toml"
        warnings.append(Finding("over-budget", path, 1, message, fix))
    return Outcome(fitted, [], warnings)
