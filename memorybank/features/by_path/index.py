"""All the remarks of a bank, live or archived, less those that are closed.

A hook asks for them at most tool calls, so when they are cached nothing is parsed, or even imported.
"""

import functools
from typing import TYPE_CHECKING

from memorybank.bank.bank import Bank, BankFile
from memorybank.features.by_path.remark import Remark

if TYPE_CHECKING:
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Record


def _in_file(lookup: "Lookup", file: BankFile) -> list[Remark]:
    from memorybank.features.by_path.remarks import remarks_in

    bank = lookup.memory.bank
    tree = bank.tree(file)
    return list(remarks_in(tree, lookup.ids_in(tree), bank.workspace.config.conventions))


def _in_archived(lookup: "Lookup", record: "Record") -> list[Remark]:
    from memorybank.features.by_path.remarks import remarks_in
    from memorybank.markdown.tree import fragment_tree

    tree = fragment_tree(record.text, record.entry if record.entry.date else None, file=record.file)
    ids = (
        dict.fromkeys(tree.blocks, record.entry.id) if record.entry.date else lookup.ids_in(tree, record.ref)
    )
    remarks = remarks_in(tree, ids, lookup.memory.bank.workspace.config.conventions)
    return [remark._replace(file=record.file, archived=True) for remark in remarks]


def _all_open(bank: Bank) -> list[Remark]:
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Memory

    memory = Memory(bank)
    lookup = Lookup(memory)
    gone = [record for record in memory.records if record.closed or record.entry.id in memory.forgotten]
    gone_lines = {(record.file, record.line) for record in gone if not record.ref}
    found = []
    for file in bank.files.values():
        rows = bank.per_file("remarks", file, functools.partial(_in_file, lookup, file), archived=True)
        for remark in map(Remark._make, rows):
            if not any((file.path, line) in gone_lines for line in remark.entry_lines):
                found.append(remark._replace(file=file.path, archived=not file.live))
    with bank.cache.by_part("archived-remarks", "") as recall:
        for record in memory.records:
            if record.ref and not record.closed:
                ids = [record.entry.id] if record.entry.date else list(lookup.ids_of_original(record))
                grounds = f"{record.file} {record.entry.date} {ids} {record.text}"
                found += map(Remark._make, recall(grounds, functools.partial(_in_archived, lookup, record)))
    return found


def all_remarks(bank: Bank) -> list[Remark]:
    """In the bank's reading order, and then the archived ones."""
    return list(map(Remark._make, bank.per_memory("all-remarks", lambda: _all_open(bank))))
