"""`mb context --files`: all that the bank says about some files, as far as it fits."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.features.by_path.code_file import CodeFile
from memorybank.features.by_path.index import all_remarks
from memorybank.features.by_path.names import from_root
from memorybank.features.by_path.notes import PathNote, fitted, notes_about
from memorybank.memory.filters import Filter
from memorybank.words.display import printable, shorten


class Served(NamedTuple):
    text: str
    omitted_by_file: dict[str, int]


def _is_wanted(note: PathNote, wanted: Filter) -> bool:
    return wanted.category in ("", note.remark.kind) and note.remark.date >= wanted.since


def served(
    bank: Bank, typed_paths: Sequence[str], wanted: Filter, budget: int, max_bytes: int | None
) -> Served:
    """The text is within the budget, and shorter than `max_bytes`."""
    paths = list(dict.fromkeys(from_root(bank.workspace, typed) for typed in typed_paths))
    files = [CodeFile(bank.workspace, path) for path in paths]
    notes = [note for note in notes_about(files, all_remarks(bank)) if _is_wanted(note, wanted)]
    if not notes:
        what = "What could be read of the memory bank" if bank.unreadable else "The memory bank"
        nothing = printable(f"{what} says nothing about {shorten(', '.join(paths), 120)}.\n")
        return Served(nothing if bank.count(nothing) <= budget else "", {})
    text, omitted = fitted(bank, paths, notes, budget)
    while max_bytes and len(text.encode()) >= max_bytes:
        text, omitted = fitted(bank, paths, notes, bank.count(text) * 3 // 4)
    return Served(text, dict(Counter(printable(note.remark.file) for note in omitted)))
