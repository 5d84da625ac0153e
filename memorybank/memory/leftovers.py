"""What is closed, or written twice, and still stands in a live file. No file is parsed to find it."""

from collections import defaultdict
from collections.abc import Iterator

from memorybank.archive.contents import Ref
from memorybank.memory.memory import Memory, Record
from memorybank.reports import Finding

DISMISSED = "dismissed"
"""The folder in `.mb/` with an empty file for each block whose findings are silenced."""
_SHORTEST_ENTRY = 40
"""A shorter one, such as `- 2025-03-17: Done`, means something else under each heading."""


def _live(memory: Memory) -> Iterator[Record]:
    files = memory.bank.files
    return (r for r in memory.records if not r.ref and r.file in files and files[r.file].live)


def closed_in_files(memory: Memory) -> list[Record]:
    """Closed entries, and lines that only close one. An entry stays while one in it is open."""
    leftovers: list[Record] = []
    for record in _live(memory):
        entry, last = record.entry, leftovers[-1] if leftovers else None
        is_nested = last and last.file == record.file and entry.start < last.entry.end
        if record.closed or (entry.only_closes and not any(record is each for each, _ in memory.unmatched)):
            if not is_nested:
                leftovers.append(record)
        elif is_nested:
            leftovers.pop()
    return leftovers


def closed_in_digests(memory: Memory) -> list[Record]:
    """Archived entries that were closed after a digest had quoted them."""
    closed = {record.ref: record for record in memory.records if record.closed and record.ref}
    quoted: set[Ref] = set()
    for path in {record.file for record in closed.values()} & memory.bank.files.keys():
        from memorybank.archive.digest_body import read_body
        from memorybank.markdown.lines import split_lines

        file = memory.bank.files[path]
        unreadable = {fault.digest for fault in memory.faults}
        for digest in set(memory.bank.outline(file).digests) - unreadable:
            for line in read_body(split_lines(file.text), digest, memory.archives.lineage.of_digest(digest)):
                quoted.update(source.ref for telling in line.tellings for source in telling)
    return [record for ref, record in closed.items() if ref in quoted]


def repeated_entries(memory: Memory) -> list[list[Record]]:
    """The copies of each open entry or note that has several, the one to keep first: the newest."""
    copies = defaultdict(list)
    for record in _live(memory):
        entry = record.entry
        says_much = bool(entry.category) or len(record.text) > _SHORTEST_ENTRY
        if says_much and not (record.closed or entry.only_closes) and entry.lead_end == entry.end:
            copies[entry.id, entry.spec, entry.closes].append(record)
    repeated = (same for same in copies.values() if len(same) > 1)
    return [sorted(same, key=lambda record: record.entry.date or "", reverse=True) for same in repeated]


def leftover_count(memory: Memory) -> int:
    """How many of the findings of `mb review` cost nothing to count."""
    ids = [record.entry.id for record in closed_in_files(memory)]
    ids += [record.entry.id for same in repeated_entries(memory) for record in same[1:]]
    dismissed = set(memory.bank.workspace.listing(DISMISSED)) if ids else set()
    return sum(id not in dismissed for id in ids)


def needs_review(count: int) -> Iterator[Finding]:
    if count:
        subject = "1 entry is" if count == 1 else f"{count:,} entries are"
        message = f"{subject} closed or repeated, but still in the files."
        yield Finding("needs-review", None, None, message, "mb review --fix; mb review looks for more")
