"""Warn, straight after a write, that a budget is exceeded, without loading the full tokenizer."""

from collections.abc import Iterator, Mapping, Sequence

from memorybank.bank.bank import Bank, BankFile
from memorybank.reports import Finding
from memorybank.words.tokens import is_little


def overflow(bank: Bank, edited: Mapping[str, BankFile]) -> Iterator[Finding]:
    """`bank` is as it was before the write, and `edited` has the files that it changed."""
    files = [file for file in (bank.files | dict(edited)).values() if file.live]
    known = {file.path: bank.cached_tokens(file) for file in files}

    def bounds(group: Sequence[BankFile]) -> tuple[int, int]:
        pairs = [bank.count.bounds(f.text) if (n := known[f.path]) is None else (n, n) for f in group]
        return sum(low for low, _ in pairs), sum(high for _, high in pairs)

    def was_over(group: Sequence[BankFile], budget: int) -> bool:
        before = (bank.files[file.path] for file in group if file.path in bank.files)
        return sum(known[f.path] or bank.count.bounds(f.text)[0] for f in before) > budget

    scopes: list[tuple[str | None, list[BankFile], int]] = [
        (p, [f], bank.budget(f)) for p, f in edited.items()
    ]
    scopes.append((None, files, bank.workspace.config.bank_budget))
    unsure = []
    for path, group, budget in scopes:
        if was_over(group, budget):
            yield _finding(path, f"is still over its budget of {budget:,} tokens.")
        elif bounds(group)[1] > budget:
            unsure.append((path, group, budget))

    uncounted = {file.path: file for _, group, _ in unsure for file in group if known[file.path] is None}
    if exact := is_little(bank.count.unknown(file.text for file in uncounted.values())):
        known.update(bank.tokens(list(uncounted.values())))
    for path, group, budget in unsure:
        tokens = sum(known[file.path] or bank.count.estimate(file.text) for file in group)
        if tokens > budget:
            count = f"{tokens:,} tokens" if exact else f"about {round(tokens, -1):,} tokens (an estimate)"
            yield _finding(path, f"now has {count}, over its budget of {budget:,}.")


def _finding(path: str | None, says: str) -> Finding:
    return Finding(
        "over-budget", path, 1 if path else None, f"{'It' if path else 'The bank'} {says}", "mb compress"
    )
