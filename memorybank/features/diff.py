"""`mb diff`: what the memory has gained, changed, closed, archived and lost since a commit.

Blocks are compared by their own words, so text that has only moved, or was reformatted, is no change.
Only the files that have changed are read.
"""

import datetime
import enum
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from memorybank.archive.contents import How
from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.guard.held import Held, Holdings, files_alike, grouped, held_in_retired, holdings
from memorybank.features.guard.losses import Comparison, find_lost, unmatched
from memorybank.git.repository import ignored_files
from memorybank.git.revisions import Repository, Snapshot, base_snapshot, need_repository
from memorybank.markdown.dates import parse_day
from memorybank.markdown.digests import markers_in
from memorybank.markdown.lines import is_prompt
from memorybank.memory.health import unread
from memorybank.memory.memory import Memory
from memorybank.words.likeness import by_rarity, word_set

_FIRST_DAY = datetime.date(1970, 1, 3)
"""Git, and on Windows Python, can count no earlier time."""


class Fate(enum.StrEnum):
    ADDED = "added"
    EDITED = "edited"
    CLOSED = "closed"
    ARCHIVED = "archived"
    LOST = "lost"


class BlockChange(NamedTuple):
    kind: Fate
    id: str
    file: str
    text: str
    """The block's own words, without those of the blocks in it."""
    was: str | None = None
    """For an edited block, its words before."""


class FileChange(NamedTuple):
    """A file that a distillation has rewritten or removed. Its blocks are not listed."""

    kind: Literal["distilled", "removed"]
    file: str
    tokens_before: int
    tokens_after: int


@dataclass(frozen=True)
class DiffReport:
    changes: list[BlockChange]
    warnings: list[Finding]
    files: list[FileChange] = field(default_factory=list)


def _change(kind: Fate, block: Held, was: Held | None = None) -> BlockChange:
    return BlockChange(kind, block.id, block.file, block.text, was.text if was else None)


def _successors(
    comparison: Comparison, gone: Sequence[Held], new: Sequence[Held], is_kept: Callable[[Held], bool]
) -> dict[Held, Held]:
    """What each block became: a new one with much the same words, or if it is kept the one in its place."""
    words = {block: word_set(block.text) for block in (*gone, *new)}
    became = comparison.rewordings(gone, new, words, by_rarity(words[block] for block in gone))
    taken = set(became.values())
    at_spot = grouped(
        (block for block in new if block not in taken), lambda block: comparison.new_spots[block]
    )
    for block in gone:
        in_its_place = at_spot[comparison.old_spots[block]]
        if in_its_place and block not in became and is_kept(block):
            became[block] = in_its_place.pop(0)
    return became


def _how_retired(before: Holdings, now: Holdings, gone: Sequence[Held]) -> dict[Held, str]:
    """For each block that went to the archive as closed or edited, which of those."""
    by_key: dict[str, str] = {}
    by_id: dict[str, str] = {}
    for retired in now.retired_since(before):
        by_id[retired.entry.id] = retired.retirement.how  # masked text has another key
        by_key |= {block.key: retired.retirement.how for block in held_in_retired(retired)}
    hows = {}
    for block in gone:
        candidates = [by_key.get(block.key), *map(by_id.get, (block.id, *block.within[:1]))]
        if how := next(filter(None, candidates), None):
            hows[block] = how
    return hows


def _lost_ids(before: Holdings, now: Holdings, memory: Memory, alike: set[str]) -> set[str]:
    """The files that have not changed are read too, since they may show that what went was a copy."""
    rest = holdings(memory, without={*memory.bank.files, *memory.archived_files} - alike)

    def whole(part: Holdings) -> Holdings:
        return part._replace(
            blocks=part.blocks + rest.blocks, digest_lines=part.digest_lines + rest.digest_lines
        )

    return {block.id for block in find_lost(whole(before), whole(now), now.forgotten, minor=True)}


def _came_and_went(
    before: Holdings, now: Holdings, lost_ids: Callable[[], set[str]]
) -> Iterator[BlockChange]:
    gone = [block for block in unmatched(before.blocks, now.blocks) if not is_prompt(block.text)]
    new = unmatched(now.blocks, before.blocks)
    retired = _how_retired(before, now, gone)

    def is_kept(block: Held) -> bool:
        return block in retired or lost_ids().isdisjoint([block.id, *block.within])

    may_live_on = [block for block in gone if retired.get(block, How.EDITED) == How.EDITED]
    became = _successors(Comparison(before, now), may_live_on, new, is_kept)
    was = {successor: block for block, successor in became.items()}
    for block in new:
        yield _change(Fate.EDITED if block in was else Fate.ADDED, block, was.get(block))
    for block in gone:
        if block not in became:
            yield _change(Fate.CLOSED if block in retired else Fate.LOST, block)


def _changed_state(before: Holdings, now: Holdings, closed_since: set[str]) -> Iterator[BlockChange]:
    """The blocks whose words are the same, but which have been ticked, closed or archived."""
    new = set(unmatched(now.blocks, before.blocks))
    staying = [block for block in now.blocks if block not in new]
    ticked = unmatched([b for b in staying if b.is_ticked], [b for b in before.blocks if b.is_ticked])
    closed = set(ticked).union(block for block in staying if block.id in closed_since)
    archived = set(unmatched([b for b in staying if b.archived], [b for b in before.blocks if b.archived]))
    for block in staying:
        if block in closed or block in archived:
            yield _change(Fate.CLOSED if block in closed else Fate.ARCHIVED, block)


def _open_ids(memory: Memory) -> set[str]:
    return {record.entry.id for record in memory.records if not record.closed}


class _Earlier(NamedTuple):
    """What a diff needs of the commit's bank."""

    changed: Holdings
    alike: set[str]
    """The paths of the files that are left out of `changed`."""
    closed_since: set[str]
    distilled: list[FileChange]
    """These are left out too."""


def _distilled(then: Bank, now: Bank) -> list[FileChange]:
    """The files whose marker is new, and if there are any, those that are gone."""
    changes = []
    for path, file in now.files.items():
        old = then.files[path].text if path in then.files else ""
        if set(markers_in(file.text)).difference(markers_in(old)):
            changes.append(FileChange("distilled", path, now.count(old), now.count(file.text)))
    gone = [file for path, file in then.files.items() if changes and path not in now.files]
    return changes + [FileChange("removed", file.path, now.count(file.text), 0) for file in gone]


def _read_earlier(repository: Repository, snapshot: Snapshot, memory: Memory) -> _Earlier:
    with repository.bank_of(snapshot) as bank:
        then = Memory(bank)
        closed_since = _open_ids(then) - _open_ids(memory)
        # What one file says can close an entry in another.
        with_closed = {record.file for record in memory.records if record.entry.id in closed_since}
        alike = files_alike(then, memory) - with_closed
        distilled = _distilled(bank, memory.bank)
        changed = holdings(then, without=alike.union(each.file for each in distilled))
        return _Earlier(changed.without(memory.forgotten), alike, closed_since, distilled)


def _snapshot_before(repository: Repository, typed: str) -> Snapshot:
    """The bank as this branch had it when that day began. Empty if it had no commit yet."""
    day = parse_day(typed, repository.workspace.config.conventions.date_order)
    midnight = datetime.datetime.combine(max(day, _FIRST_DAY), datetime.time()).timestamp()
    commit = repository.ask(
        "rev-list", "-1", "--first-parent", f"--min-age={int(midnight) - 1}", "HEAD", "--"
    )
    if commit:
        return repository.snapshot(commit.strip())
    if repository.ask("rev-parse", "--is-shallow-repository") == "true\n":
        raise MbError(f"This clone has no commit from before {day}.", "Run `git fetch --unshallow`.")
    return {}


def for_a_pull_request(workspace: Workspace, report: DiffReport) -> DiffReport:
    """Without the files that git ignores, which no pull request has."""
    private = ignored_files(
        workspace, {each.file for each in report.changes} | {each.file for each in report.files}
    )
    changes = [change for change in report.changes if change.file not in private]
    return DiffReport(changes, report.warnings, [file for file in report.files if file.file not in private])


def diff(workspace: Workspace, revision: str = "HEAD", since: str | None = None) -> DiffReport:
    """What `mb forget` has deleted is not shown. In a repository with no commit, everything is added."""
    repository = need_repository(workspace)
    if since is None:
        _, snapshot = base_snapshot(workspace, None if revision == "HEAD" else revision)
    elif revision == "HEAD":
        snapshot = _snapshot_before(repository, since)
    else:
        raise MbError("REV and --since both say where to start.", "Pass one of them.")
    if not snapshot:
        workspace.require_bank()
    memory = Memory(Bank(workspace))
    before, alike, closed_since, distilled = _read_earlier(repository, snapshot, memory)
    now = holdings(memory, without=alike.union(each.file for each in distilled))
    lost_ids = functools.cache(lambda: _lost_ids(before, now, memory, alike))
    changes = [*_came_and_went(before, now, lost_ids), *_changed_state(before, now, closed_since)]
    changes.sort(key=lambda change: list(Fate).index(change.kind))
    return DiffReport(changes, list(unread(memory)), distilled)
