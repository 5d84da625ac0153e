"""What is closed, or written twice, and still stands in a live file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import Ref
from memorybank.bank.bank import Bank, BankFile
from memorybank.errors import Finding
from memorybank.git.repository import ignored_files
from memorybank.memory.memory import Memory, Record

DISMISSED = "dismissed"
"""The folder in `.mb/` with an empty file for each block whose findings are silenced."""


class Copy(NamedTuple):
    """A block that may have duplicates."""

    key: str
    """From `Wordings.key`."""
    file: str
    line: int
    date: str = ""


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
        from memorybank.archive.lineage import read_body
        from memorybank.markdown.lines import split_lines

        file = memory.bank.files[path]
        unreadable = {fault.digest for fault in memory.faults}
        for digest in set(memory.bank.outline(file).digests) - unreadable:
            for line in read_body(split_lines(file.text), digest, memory.archives.lineage.of_digest(digest)):
                quoted.update(*line.tellings)
    return [record for ref, record in closed.items() if ref in quoted]


def duplicates(
    bank: Bank, blocks: Iterable[Copy], preferred: Callable[[Copy], bool] = lambda copy: False
) -> list[list[Copy]]:
    """Each set of duplicates, with the copy to keep first.

    That is one which git tracks, then one that is `preferred`, the newest, and the first in reading order.
    """
    by_key = defaultdict(list)
    for block in blocks:
        if block.key:
            by_key[block.key].append(block)
    repeated = [copies for copies in by_key.values() if len(copies) > 1]
    spread = {copy.file for copies in repeated for copy in copies if copy.file != copies[0].file}
    ignored = ignored_files(bank.workspace, bank.files) if spread else set()

    def merit(copy: Copy) -> tuple[bool, bool, str]:
        return copy.file not in ignored, preferred(copy), copy.date

    return [sorted(copies, key=merit, reverse=True) for copies in repeated]


def repeated_entries(memory: Memory) -> list[list[Record]]:
    """The copies of each open entry or note that has several, the one to keep first."""
    records = [record for record in _live(memory) if not (record.closed or record.entry.only_closes)]
    times = Counter(record.entry.id for record in records)
    by_file = defaultdict(list)
    for record in records:
        if times[record.entry.id] > 1:  # so that most banks need no file parsed
            by_file[record.file].append(record)
    copies = {}
    for path, in_file in by_file.items():
        keys = _keys_of_entries(memory.bank, memory.bank.files[path])
        for record in in_file:
            key = keys.get(str(record.entry.start), "")
            key = key and f"{key} {record.entry.closes}"
            copies[Copy(key, path, record.line, record.entry.date or "")] = record
    return [[copies[copy] for copy in same] for same in duplicates(memory.bank, copies)]


def _keys_of_entries(bank: Bank, file: BankFile) -> dict[str, str]:
    """By their first lines."""

    def read() -> dict[str, str]:
        from memorybank.markdown.duplicates import Wordings

        tree = bank.tree(file)
        wordings = Wordings(tree, has_role=bool(file.role))
        return {str(block.start): wordings.key(block) for block in tree.blocks if block.entry}

    keys: dict[str, str] = bank.per_file("entry-keys", file, read)
    return keys


def undismissed(memory: Memory, records: Sequence[Record]) -> list[Record]:
    dismissed = set(memory.bank.workspace.listing(DISMISSED)) if records else set()
    return [record for record in records if dismissed.isdisjoint([record.entry.id, record.entry.former_id])]


def leftover_count(memory: Memory) -> int:
    """How many of the findings of `mb review` cost nothing to count."""
    copies = [record for same in repeated_entries(memory) for record in same[1:]]
    return len(undismissed(memory, closed_in_files(memory) + copies))


def needs_review(count: int) -> Iterator[Finding]:
    if count:
        subject = "1 entry is" if count == 1 else f"{count:,} entries are"
        message = f"{subject} closed or repeated, but still in the files."
        yield Finding("needs-review", None, None, message, "mb review --fix; mb review looks for more")
