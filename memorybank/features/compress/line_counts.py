"""Cache the token counts of the lines that a compress archives, so that a restore need not count them."""

from memorybank.bank.bank import Bank
from memorybank.words.tokens import chunks

_KIND = "original-lines"


def keep_line_counts(bank: Bank, path: str, text: str) -> None:
    """`text` is the file with its digests expanded, which the compress has counted."""
    known = bank.count.known
    bank.cache.put(_KIND, path, "", {chunk: known[chunk] for chunk in chunks(text) if chunk in known})


def recall_line_counts(bank: Bank, path: str) -> None:
    bank.count.known.update(bank.cache.get(_KIND, path, "") or {})
