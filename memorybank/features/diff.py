"""`mb diff`: what the memory has gained, changed, closed, archived and lost since a commit.

Blocks are compared by their own words, so text that has only moved, or was reformatted, is no change.
Only the files that have changed are read.
"""

import enum
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding
from memorybank.features.guard.held import Held, Holdings, files_alike, grouped, held_in_retired, holdings
from memorybank.features.guard.losses import Comparison, find_lost, unmatched
from memorybank.git.revisions import Repository, Snapshot, base_snapshot, need_repository
from memorybank.markdown.lines import is_prompt
from memorybank.memory.health import unread
from memorybank.memory.memory import Memory
from memorybank.words.likeness import by_rarity, word_set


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


@dataclass(frozen=True)
class DiffReport:
    changes: list[BlockChange]
    warnings: list[Finding]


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


def _read_earlier(repository: Repository, snapshot: Snapshot, memory: Memory) -> _Earlier:
    with repository.bank_of(snapshot) as bank:
        then = Memory(bank)
        closed_since = _open_ids(then) - _open_ids(memory)
        # What one file says can close an entry in another.
        with_closed = {record.file for record in memory.records if record.entry.id in closed_since}
        alike = files_alike(then, memory) - with_closed
        return _Earlier(holdings(then, without=alike).without(memory.forgotten), alike, closed_since)


def diff(workspace: Workspace, revision: str = "HEAD") -> DiffReport:
    """What `mb forget` has deleted is not shown. In a repository with no commit, everything is added."""
    repository = need_repository(workspace)
    _, snapshot = base_snapshot(workspace, None if revision == "HEAD" else revision)
    if not snapshot:
        workspace.require_bank()
    memory = Memory(Bank(workspace))
    before, alike, closed_since = _read_earlier(repository, snapshot, memory)
    now = holdings(memory, without=alike)
    lost_ids = functools.cache(lambda: _lost_ids(before, now, memory, alike))
    changes = [*_came_and_went(before, now, lost_ids), *_changed_state(before, now, closed_since)]
    changes.sort(key=lambda change: list(Fate).index(change.kind))
    return DiffReport(changes, list(unread(memory)))
