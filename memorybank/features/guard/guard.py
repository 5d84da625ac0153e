"""The guard: what a commit had that is now neither live nor archived."""

import contextlib
from collections.abc import Iterator

from memorybank.bank.cache import content_key
from memorybank.bank.files import decode
from memorybank.errors import MbError
from memorybank.features.guard.compare import find_lost, only_inserted, outermost
from memorybank.features.guard.held import Held, grouped, held_from_json
from memorybank.features.guard.holdings import holdings, holdings_in
from memorybank.git.revisions import Repository, Snapshot, find_repository, is_blob
from memorybank.markdown.lines import short_hash
from memorybank.memory.memory import Memory
from memorybank.reports import Finding
from memorybank.words.display import shorten

LOST = "lost-entry"


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines()]


def _only_grew(memory: Memory, repository: Repository, snapshot: Snapshot) -> bool:
    """Whether each of the snapshot's files is still there with all of its lines, which needs no parsing."""
    workspace = repository.workspace
    files = {repository.name(workspace.bank / path): file for path, file in memory.bank.files.items()}
    state_folder = repository.name(workspace.root / ".mb") + "/"
    had = {name: id for name, id in snapshot.items() if not name.startswith(state_folder)}
    if memory.faults or not had.keys() <= files.keys():
        return False
    changed = {name: id for name, id in had.items() if not is_blob(files[name].content.data or b"", id)}
    blobs = repository.read(changed.values())
    for name, id in changed.items():
        try:
            old_text = decode(blobs[id], name)
        except (KeyError, MbError):
            return False
        if not only_inserted(_lines(old_text), _lines(files[name].text)):
            return False
    return True


def _key_but_for_files(memory: Memory, snapshot: Snapshot) -> str:
    """Changes with all that a comparison depends on, other than the text of the bank's files."""
    archived = [record.entry.id for record in memory.records if record.ref]
    return content_key(repr(snapshot), repr(list(memory.reachable)), *archived, *sorted(memory.forgotten))


def lost_since(memory: Memory, repository: Repository, snapshot: Snapshot) -> list[Held]:
    """The snapshot's blocks that the memory has lost, each at the place that it had."""

    def compare() -> list[Held]:
        if _only_grew(memory, repository, snapshot):
            return []
        now = holdings(memory)  # first, so that the files which have not changed are parsed only once
        return find_lost(holdings_in(snapshot, repository, memory), now, memory.forgotten)

    if not snapshot:
        return []
    key = content_key(_key_but_for_files(memory, snapshot), memory.bank.key)
    return list(map(held_from_json, memory.bank.cache.memo("lost", "", key, compare)))


def _lost_unless_grown(memory: Memory, repository: Repository, snapshot: Snapshot) -> list[Held]:
    """As `lost_since`, but a bank that passed is not parsed again while it only grows, as by `update`."""
    if _only_grew(memory, repository, snapshot):
        return []
    cache, key = memory.bank.cache, _key_but_for_files(memory, snapshot)
    hashes = {}
    for path, file in memory.bank.files.items():
        hashes[path] = [short_hash(line, 8) for line in _lines(file.text)]
    passed = cache.get("passed", "", key)
    if passed and all(only_inserted(lines, hashes.get(path, [])) for path, lines in passed.items()):
        return []
    lost = lost_since(memory, repository, snapshot)
    if not lost:
        cache.put("passed", "", key, hashes)
    return lost


def described(block: Held) -> str:
    return " ".join(filter(None, (block.id, block.date, shorten(block.title, 60))))


def lost_since_head(memory: Memory) -> Iterator[Finding]:
    """One warning for each file that has lost text since the last commit. Without git there is none."""
    lost: list[Held] = []
    if repository := find_repository(memory.bank.workspace):
        with contextlib.suppress(MbError, OSError):  # `mb check` says why a commit cannot be read
            if snapshot := repository.snapshot("HEAD"):
                lost = outermost(_lost_unless_grown(memory, repository, snapshot))
    for path, (first, *others) in grouped(lost, lambda block: block.file).items():
        more = f" and {len(others):,} more" if others else ""
        message = f"Lost since the last commit: {described(first)}{more}."
        yield Finding(LOST, path, 1, message, "mb check --repair, or mb forget ID if that was meant")
