"""Summarise again what a model's summary stood for, once that summary has had to go.

A model may have put the forgotten text in any words and on any line, so all that it wrote for one job is
dropped. The built-in summariser then uses the room for the job's other entries.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memorybank.archive.contents import Ref
from memorybank.archive.folding import Cuts, Fold, Folded, Sharing, fold_of, store_folded
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change
from memorybank.features.compress.builtin.summariser import Summariser
from memorybank.features.compress.history import History
from memorybank.features.compress.summary import set_out
from memorybank.markdown.lines import split_lines
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory


class Unsummarised(NamedTuple):
    """What one digest has lost."""

    sources: set[Ref]
    size: int
    """The tokens of the lines that went."""


def _folds(memory: Memory, file: BankFile, unsummarised: Mapping[str, Unsummarised]) -> Folded:
    unfolded = Unfolded(memory, file)
    expansion, tree = unfolded.expansion, unfolded.tree
    closed_refs = {record.ref for record in memory.records if record.closed}
    closed = {placed.start for placed in expansion.placed if placed.original.ref in closed_refs}
    history = History(file.text, expansion, tree, closed)
    folds: list[Fold] = []
    for expanded in expansion.digests:
        fold = fold_of(expanded, split_lines(file.text))
        if missing := unsummarised.get(expanded.record.address):
            starts = {placed.start for placed in expanded.placed if placed.original.ref in missing.sources}
            sources = [source for source in history.archived if source.entry.start in starts]
            summary = Summariser(memory.bank.count)(sources, missing.size)
            statements = [each for source in sources for each in summary.get(source.entry.start, ())]
            fold = fold._replace(body=[*fold.body, *set_out(statements)])
        folds.append(fold)
    return Folded(expansion, tree, folds)


def rebuilt(bank: Bank, unsummarised: Mapping[str, Mapping[str, Unsummarised]]) -> Iterator[Change]:
    """`unsummarised` are by file, and then by the digest's address."""
    memory = Memory(bank)
    for path, in_file in unsummarised.items():
        file = bank.files[path]
        is_sound = all(fault.file != path for fault in memory.faults)
        stored = is_sound and store_folded(bank, memory.archives, file, _folds(memory, file, in_file), Cuts())
        if stored:
            yield from Sharing(bank.workspace, {stored.archive.path: path}).keeping_private()
            yield stored.archive
            yield file.content.changed_to(stored.file.text)
