"""Warn, straight after a write, that a budget is exceeded. Files are counted only where that is in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.errors import Finding


class _Budgeted(NamedTuple):
    """One file, or with no path the whole bank."""

    path: str | None
    files: list[BankFile]
    budget: int

    def finding(self, says: str) -> Finding:
        if self.path:
            return Finding("over-budget", self.path, 1, f"It {says}", "mb compress --fit")
        return Finding("over-budget", None, None, f"The bank {says}", "mb compress --fit")


class _Sizes:
    """What is known of the files' counts without the tokenizer."""

    def __init__(self, bank: Bank, files: Sequence[BankFile]) -> None:
        self._bank = bank
        self._bounds: dict[str, tuple[int, int]] = {}
        """By a file's key, the least and the most that it can count."""
        for file in files:
            if (tokens := bank.cached_tokens(file)) is not None:
                self._bounds[file.key] = (tokens, tokens)

    def _of(self, file: BankFile) -> tuple[int, int]:
        if file.key not in self._bounds:
            self._bounds[file.key] = self._bank.count.bounds(file.text)
        return self._bounds[file.key]

    def least(self, files: Sequence[BankFile]) -> int:
        return sum(self._of(file)[0] for file in files)

    def most(self, files: Sequence[BankFile]) -> int:
        return sum(self._of(file)[1] for file in files)


def _overflow(bank: Bank, edited: Mapping[str, BankFile]) -> Iterator[Finding]:
    live_files = [file for file in (bank.files | dict(edited)).values() if file.live]
    sizes = _Sizes(bank, live_files)
    each_file = [_Budgeted(path, [file], bank.budget(file)) for path, file in edited.items() if file.live]
    whole_bank = _Budgeted(None, live_files, bank.workspace.config.bank_budget)
    to_count, has_named_a_file = [], False
    for budgeted in (*each_file, whole_bank):
        before = [bank.files[file.path] for file in budgeted.files if file.path in bank.files]
        if sizes.least(budgeted.files) > budgeted.budget and sizes.least(before) > budgeted.budget:
            if has_named_a_file and not budgeted.path:  # in the same words, it would read as a repeat
                yield budgeted.finding(f"as a whole is over too: its budget is {budgeted.budget:,} tokens.")
            else:
                yield budgeted.finding(f"is still over its budget of {budgeted.budget:,} tokens.")
            has_named_a_file = True
        elif sizes.most(budgeted.files) > budgeted.budget:
            to_count.append(budgeted)

    # On a cold cache this loads the full tokenizer, and fills the cache so that the next write need not.
    counts = bank.tokens(list({file.path: file for each in to_count for file in each.files}.values()))
    for budgeted in to_count:
        tokens = sum(counts[file.path] for file in budgeted.files)
        if tokens > budgeted.budget:
            yield budgeted.finding(f"now has {tokens:,} tokens, over its budget of {budgeted.budget:,}.")


def overflow(bank: Bank, edited: Mapping[str, BankFile]) -> list[Finding]:
    """`bank` is as it was before the write, and `edited` has the files that it changed."""
    return bank.workspace.config.heeded(_overflow(bank, edited))
