"""The guard: which dated entries a commit had that are now neither live nor archived."""

import contextlib
from collections.abc import Iterator

from memorybank.bank.cache import content_key
from memorybank.bank.files import decode
from memorybank.errors import MbError
from memorybank.features.guard.compare import Held, Holdings, find_lost, only_inserted
from memorybank.git.revisions import Repository, Snapshot, find_repository, is_blob
from memorybank.markdown.lines import split_lines
from memorybank.memory.memory import Memory
from memorybank.reports import Finding
from memorybank.words.display import shorten

LOST = "lost-entry"


def holdings(memory: Memory) -> Holdings:
    entries, prose, digests = [], [], []
    for entry, file, line, text, _, _, ref in memory.records:
        if entry.date and entry.form != "commit":
            body = split_lines(text)[1 : None if ref else entry.lead_end - entry.start]
            entries.append(Held(entry.id, file, line, entry.date, entry.title, "".join(body)))
    for live in memory.bank.files.values():
        outline = memory.bank.outline(live)
        spans = [(e.start, e.lead_end) for e in outline.entries if e.date]
        spans += [(digest.start, digest.end) for digest in outline.digests]
        taken = {at for start, end in spans for at in range(start, end)}
        lines = split_lines(live.text)
        prose += [words for at, words in enumerate(lines) if at not in taken]
        digests += [words.strip() for digest in outline.digests for words in lines[digest.start : digest.end]]
    for name, at in memory.reachable:
        if not (piece := memory.archives.load(name).pieces[at]).date:
            prose += split_lines(piece.text)
    return Holdings(entries, [line.strip() for line in prose if line.strip()], digests)


def _only_grew(memory: Memory, repository: Repository, snapshot: Snapshot) -> bool:
    """Whether each of the snapshot's files is still there with all of its lines, which needs no parsing."""
    folder = repository.name(repository.workspace.bank)
    files = {f"{folder}/{path}".removeprefix("./"): file for path, file in memory.bank.files.items()}
    state = repository.name(repository.workspace.root / ".mb") + "/"
    had = {name: id for name, id in snapshot.items() if not name.startswith(state)}
    if memory.faults or not had.keys() <= files.keys():
        return False
    changed = {name: id for name, id in had.items() if not is_blob(files[name].content.data or b"", id)}
    blobs = repository.read(changed.values())
    try:
        return all(only_inserted(decode(blobs[id], name), files[name].text) for name, id in changed.items())
    except (KeyError, MbError):
        return False


def holdings_in(snapshot: Snapshot, repository: Repository, memory: Memory) -> Holdings:
    cache, key = memory.bank.cache, content_key(repr(snapshot), repr(repository.workspace.config))
    if cached := cache.get("holdings", "", key):
        return Holdings(list(map(Held._make, cached[0])), *cached[1:])
    with repository.bank_of(snapshot) as bank:
        then = Memory(bank)
        held, quotes_forgotten = holdings(then), bool(then.resurfaced)
    # What was forgotten must not come back from git into a cache.
    if not quotes_forgotten and not any(entry.id in memory.forgotten for entry in held.entries):
        cache.put("holdings", "", key, held)
    return held


def lost_since(memory: Memory, repository: Repository, snapshot: Snapshot) -> list[Held]:
    """The snapshot's entries that the memory has lost, each at the place that it had."""

    def compare() -> list[Held]:
        if _only_grew(memory, repository, snapshot):
            return []
        return find_lost(holdings_in(snapshot, repository, memory), holdings(memory), memory.forgotten)

    if not snapshot:
        return []
    archived = " ".join(record.entry.id for record in memory.records if record.ref)
    key = content_key(repr(snapshot), memory.bank.key, archived, *sorted(memory.forgotten))
    return list(map(Held._make, memory.bank.cache.memo("lost", "", key, compare)))


def described(entry: Held) -> str:
    return f"{entry.id} {entry.date} {shorten(entry.title, 60)}".rstrip()


def lost_since_head(memory: Memory) -> Iterator[Finding]:
    """One warning for each file that has lost entries since the last commit. Without git there is none."""
    lost: list[Held] = []
    if repository := find_repository(memory.bank.workspace):
        with contextlib.suppress(MbError, OSError):  # `mb check` says why a commit cannot be read
            lost = lost_since(memory, repository, repository.snapshot("HEAD"))
    for path in dict.fromkeys(entry.file for entry in lost):
        first, *others = (entry for entry in lost if entry.file == path)
        more = f" and {len(others):,} more" if others else ""
        message = f"Lost since the last commit: {described(first)}{more}."
        yield Finding(LOST, path, 1, message, "mb check --repair, or mb forget ID if that was meant")
