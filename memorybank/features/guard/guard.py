"""The guard: what a commit had that is now neither live nor archived.

`mb status` asks each time, and mostly nothing is lost. So the parser is imported only when it is needed.
"""

import contextlib
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from memorybank.bank.bank import BankFile
from memorybank.bank.draft import SHARED_PATHS, has_draft
from memorybank.bank.files import decode
from memorybank.errors import Finding, MbError
from memorybank.git.repository import ignored_files
from memorybank.git.revisions import Repository, Snapshot, find_repository, is_blob
from memorybank.markdown.lines import only_grew
from memorybank.memory.memory import Memory
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.features.guard.held import Held

LOST = "lost-entry"


def _names(memory: Memory, repository: Repository) -> dict[str, BankFile]:
    """The bank's files by what git calls them."""
    folder = repository.workspace.bank
    return {repository.name(folder / path): file for path, file in memory.bank.files.items()}


def _unchanged(memory: Memory, repository: Repository, snapshot: Snapshot) -> dict[str, BankFile]:
    """The files that hold what they did. If any archive is missing or damaged, none is sure to."""
    if memory.faults or memory.damaged:
        return {}
    unchanged = {}
    for name, file in _names(memory, repository).items():
        if name in snapshot and is_blob(file.content.data or b"", snapshot[name]):
            unchanged[name] = file
    return unchanged


def _only_grew(memory: Memory, repository: Repository, snapshot: Snapshot) -> bool:
    """Whether each of the snapshot's files is still there with all of its lines, which needs no parsing."""
    files, unchanged = _names(memory, repository), _unchanged(memory, repository, snapshot)
    state_folder = repository.name(repository.workspace.root / ".mb") + "/"
    changed = [name for name in snapshot if name not in unchanged and not name.startswith(state_folder)]
    if memory.faults or not files.keys() >= set(changed):
        return False
    blobs = repository.read(snapshot[name] for name in changed)
    for name in changed:
        try:
            old_text = decode(blobs[snapshot[name]], name)
        except (KeyError, MbError):
            return False
        if not only_grew(old_text, files[name].text):
            return False
    return True


def compare_with(memory: Memory, repository: Repository, snapshot: Snapshot) -> list["Held"]:
    """The snapshot's blocks that the memory has lost, each at the place that it had.

    The files that have changed are compared first. The others can only show that what seems lost is a copy.
    """
    from memorybank.features.guard.held import distilled_since, holdings, holdings_in
    from memorybank.features.guard.losses import find_lost

    unchanged = _unchanged(memory, repository, snapshot)
    changed = {name: id for name, id in snapshot.items() if name not in unchanged}
    # A copy that git ignores does not stand in for what the team had.
    uncommitted = [file.path for name, file in _names(memory, repository).items() if name not in snapshot]
    private = ignored_files(memory.bank.workspace, uncommitted) if uncommitted else set()
    left_out = {file.path for file in unchanged.values()}
    old_archives = {PurePosixPath(name).stem for name in snapshot}
    left_out.update(path for path, archive in memory.archived_files.items() if archive in old_archives)
    distilled = [block for block in distilled_since(memory, old_archives) if block.file not in private]
    now = holdings(memory, left_out | private)
    now.blocks.extend(distilled)
    lost = find_lost(holdings_in(changed, repository, memory), now, memory.forgotten)
    if not lost or not left_out:
        return lost
    now = holdings(memory, private)  # first, so that the unchanged files are parsed only once
    now.blocks.extend(distilled)
    return find_lost(holdings_in(snapshot, repository, memory), now, memory.forgotten)


def lost_since(memory: Memory, repository: Repository, snapshot: Snapshot) -> list["Held"]:
    """As `compare_with`, but with a cache, and with no parsing where the files have only grown."""

    def compare() -> list["Held"]:
        return [] if _only_grew(memory, repository, snapshot) else compare_with(memory, repository, snapshot)

    rows = memory.bank.per_memory("lost", compare, snapshot) if snapshot else []
    if not rows:
        return []
    from memorybank.features.guard.held import held_from_json

    return list(map(held_from_json, rows))


def staged_draft(repository: Repository) -> Iterator[Finding]:
    """A draft that is committed would be a second, stale copy of the bank."""
    names = [repository.name(repository.workspace.root / path) for path in SHARED_PATHS]
    listing = ("diff", "--cached", "--name-only", "--diff-filter=d", "--", *names)
    if has_draft(repository.workspace) and repository.ask(*listing):
        fix = f"git rm -r --cached --ignore-unmatch {shlex.join(names)}; or mb distill --apply first"
        yield Finding("open-draft", None, None, "The draft of `mb distill` is staged.", fix)


def described(block: "Held") -> str:
    return " ".join(filter(None, (block.id, block.date, shorten(block.title, 60))))


def lost_since_head(memory: Memory) -> Iterator[Finding]:
    """One warning for each file that has lost text since the last commit. Without git there is none."""
    lost: list[Held] = []
    if repository := find_repository(memory.bank.workspace):
        with contextlib.suppress(MbError, OSError):  # `mb check` says why a commit cannot be read
            if snapshot := repository.snapshot("HEAD"):
                lost = lost_since(memory, repository, snapshot)
    if not lost:
        return
    from memorybank.features.guard.held import grouped, outermost

    for path, (first, *others) in grouped(outermost(lost), lambda block: block.file).items():
        more = f" and {len(others):,} more" if others else ""
        message = f"Lost since the last commit: {described(first)}{more}."
        yield Finding(LOST, path, 1, message, "mb check --accept if that was meant, or mb check --repair")
