"""Weigh a context's text against its budget, loading as little of the tokenizer as will do."""

from collections.abc import Sequence

from memorybank.bank.bank import Bank
from memorybank.words.tokens import TokenCounter, with_zeros

_MOST_REMEMBERED = 20_000


class Scales:
    """Weighs text in tokens, or by its share of the bytes allowed if that is more.

    Lines are remembered without their numbers: those in marks and in the last lines change with every edit.
    """

    def __init__(self, bank: Bank, budget: int, max_bytes: int | None) -> None:
        self._cache = bank.cache
        self._count = TokenCounter()
        self._count.known = self._cache.get("context-lines", "", "") or {}
        self._tokens_a_byte = 0.0 if max_bytes is None else budget / max(max_bytes - 1, 1)

    def prepare(self, texts: Sequence[str]) -> None:
        """Count many texts in one go. A few new lines then need only a little of the tokenizer."""
        fresh = TokenCounter()  # one that has been asked before would load all of it
        fresh.known = self._count.known
        fresh.learn(map(with_zeros, texts))

    def tokens(self, text: str) -> int:
        return self._count(with_zeros(text))

    def weigh(self, text: str) -> float:
        return max(self.tokens(text), len(text.encode()) * self._tokens_a_byte)

    def save(self) -> None:
        known = self._count.known
        self._cache.put("context-lines", "", "", known if len(known) < _MOST_REMEMBERED else {})
