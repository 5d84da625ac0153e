"""Warn, straight after a write, that a budget is exceeded, without loading the full tokenizer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.reports import Finding
from memorybank.words.tokens import is_little

_KnownCounts = Mapping[str, int | None]
"""By path, a file's exact count if that costs nothing."""


class _Budgeted(NamedTuple):
    """One file, or with no path the whole bank."""

    path: str | None
    files: list[BankFile]
    budget: int

    def finding(self, says: str) -> Finding:
        if self.path:
            return Finding("over-budget", self.path, 1, f"It {says}", "mb compress --fit")
        return Finding("over-budget", None, None, f"The bank {says}", "mb compress --fit")


def _was_over(bank: Bank, budgeted: _Budgeted, known: _KnownCounts) -> bool:
    """Whether even the least that it can have had before the write is too much."""
    before = [bank.files[file.path] for file in budgeted.files if file.path in bank.files]
    return sum(known[file.path] or bank.count.bounds(file.text)[0] for file in before) > budgeted.budget


def _may_be_over(bank: Bank, budgeted: _Budgeted, known: _KnownCounts) -> bool:
    return (
        sum(known[file.path] or bank.count.bounds(file.text)[1] for file in budgeted.files) > budgeted.budget
    )


def _count_closely(bank: Bank, in_doubt: Sequence[_Budgeted], known: _KnownCounts) -> Iterator[Finding]:
    """Exactly where little text is uncounted, and otherwise by an estimate that says it is one."""
    uncounted = {}
    for budgeted in in_doubt:
        uncounted.update({file.path: file for file in budgeted.files if known[file.path] is None})
    is_exact = is_little(bank.count.unknown(file.text for file in uncounted.values()))
    if is_exact:
        known = {**known, **bank.tokens(list(uncounted.values()))}
    for budgeted in in_doubt:
        tokens = sum(known[file.path] or bank.count.estimate(file.text) for file in budgeted.files)
        if tokens > budgeted.budget:
            count = f"{tokens:,} tokens" if is_exact else f"about {round(tokens, -1):,} tokens (an estimate)"
            yield budgeted.finding(f"now has {count}, over its budget of {budgeted.budget:,}.")


def _overflow(bank: Bank, edited: Mapping[str, BankFile]) -> Iterator[Finding]:
    live_files = [file for file in (bank.files | dict(edited)).values() if file.live]
    known = {file.path: bank.cached_tokens(file) for file in live_files}
    each_file = [_Budgeted(path, [file], bank.budget(file)) for path, file in edited.items() if file.live]
    whole_bank = _Budgeted(None, live_files, bank.workspace.config.bank_budget)
    in_doubt = []
    for budgeted in (*each_file, whole_bank):
        if _was_over(bank, budgeted, known):
            yield budgeted.finding(f"is still over its budget of {budgeted.budget:,} tokens.")
        elif _may_be_over(bank, budgeted, known):
            in_doubt.append(budgeted)
    yield from _count_closely(bank, in_doubt, known)


def overflow(bank: Bank, edited: Mapping[str, BankFile]) -> list[Finding]:
    """`bank` is as it was before the write, and `edited` has the files that it changed."""
    return bank.workspace.config.heeded(_overflow(bank, edited))
