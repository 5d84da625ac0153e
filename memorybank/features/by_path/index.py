"""All the remarks of a bank, live or archived, less those that are closed.

A hook asks for them at most tool calls, so when they are cached nothing is parsed, or even imported.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.cache import content_key
from memorybank.features.by_path.remark import Remark

if TYPE_CHECKING:
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Record


def _in_file(lookup: "Lookup", file: BankFile) -> list[Remark]:
    from memorybank.features.by_path.remarks import remarks_in

    bank = lookup.memory.bank
    tree = bank.tree(file)
    return list(remarks_in(tree, lookup.ids_in(tree), bank.workspace.config.conventions))


def _in_archived(lookup: "Lookup", records: Sequence["Record"]) -> Iterator[Remark]:
    from memorybank.features.by_path.remarks import remarks_in
    from memorybank.markdown.tree import fragment_tree

    for record in records:
        tree = fragment_tree(record.text, record.entry if record.entry.date else None, file=record.file)
        ids = (
            dict.fromkeys(tree.blocks, record.entry.id)
            if record.entry.date
            else lookup.ids_in(tree, record.ref)
        )
        for remark in remarks_in(tree, ids, lookup.memory.bank.workspace.config.conventions):
            yield remark._replace(file=record.file, archived=True)


def _all_open(bank: Bank) -> list[Remark]:
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Memory

    memory = Memory(bank)
    lookup = Lookup(memory)
    config = repr(bank.workspace.config) + bank.archives_key
    gone = [record for record in memory.records if record.closed or record.entry.id in memory.forgotten]
    gone_lines = {(record.file, record.line) for record in gone if not record.ref}
    found = []
    for file in bank.files.values():
        rows = bank.cache.memo(
            "remarks", file.path, file.key + config, functools.partial(_in_file, lookup, file)
        )
        for remark in map(Remark._make, rows):
            if not any((file.path, line) in gone_lines for line in remark.entry_lines):
                found.append(remark._replace(file=file.path, archived=not file.live))

    archived = [record for record in memory.records if record.ref and not record.closed]
    key = content_key(config, *(record.text for record in archived))
    rows = bank.cache.memo("archived-remarks", "", key, lambda: list(_in_archived(lookup, archived)))
    return found + list(map(Remark._make, rows))


def all_remarks(bank: Bank) -> list[Remark]:
    """In the bank's reading order, and then the archived ones."""
    key = content_key(bank.key, bank.archives_key)
    return list(map(Remark._make, bank.cache.memo("all-remarks", "", key, lambda: _all_open(bank))))
