"""Tokens: exact `o200k_base` counts, offline, and the one way to spend a budget of them."""

import binascii
import functools
import heapq
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from memorybank.words.patterns import regex
from memorybank.words.sorted_table import SortedTable

if TYPE_CHECKING:
    from tiktoken import Encoding

# The table of `o200k_base`: every token, with the rank by which it is merged.
#
# The file is OpenAI's, a token in base64 and its rank on each line, but sorted and with a blank line
# first. So a few tokens can be looked up without going through all 200,000.

ENCODING = "o200k_base"
TABLE = Path(__file__).parent.parent / "tokenizer" / f"{ENCODING}.tiktoken"


@functools.cache
def _table() -> SortedTable:
    return SortedTable(TABLE, b" ")


def ranks_of(candidates: Iterable[bytes]) -> dict[bytes, int]:
    """Of those that are tokens."""
    table = _table()
    ranks = {}
    for candidate in candidates:
        if rank := table.get(binascii.b2a_base64(candidate, newline=False)):
            ranks[candidate] = int(rank)
    return ranks


def all_ranks() -> dict[bytes, int]:
    cells = TABLE.read_bytes().split()
    return dict(zip(map(binascii.a2b_base64, cells[::2]), map(int, cells[1::2]), strict=True))


# Exact `o200k_base` token counts, offline, loading no more of the tokenizer than the text needs.

_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PATTERN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
"""How the encoding cuts text before merging bytes. tiktoken gives it out only with a download."""

# PATTERN never matches across these places, so counts on either side of one add up exactly.
_BETWEEN_LINES = regex(r"(?<=\n)(?=[ \t]*+\S)(?!/)")
_BETWEEN_WORDS = regex(r"(?<=\S)(?= )")
_NOT_ZERO = regex("[1-9]")
_LONGEST_TOKEN = 128
_LONGEST_RUN = 960_000
"""tiktoken's regular expression overflows its stack on a run of a million blanks, so those are cut."""
_MOST_PARTIAL_LOADS = 2
_MOST_SUBSTRINGS = 150_000
"""Beyond this, finding the ranks that a text needs is slower than loading them all."""


def _encoding(ranks: dict[bytes, int]) -> "Encoding":
    from tiktoken import Encoding

    return Encoding(ENCODING, pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})


@functools.cache
def full_encoding() -> "Encoding":
    return _encoding(all_ranks())


def _words(texts: Iterable[str]) -> set[bytes]:
    return {word.encode("utf-8", "replace") for text in texts for word in _BETWEEN_WORDS.split(text)}


def _is_little(texts: Sequence[str]) -> bool:
    """Whether these can be counted without the full tokenizer."""
    if sum(map(len, texts)) >= _MOST_SUBSTRINGS:
        return False
    substrings = sum(len(word) * min(len(word) // 2 + 1, _LONGEST_TOKEN) for word in _words(texts))
    return substrings < _MOST_SUBSTRINGS


def _substrings(texts: Iterable[str]) -> set[bytes]:
    """All that could be a token of the texts."""
    found = set()
    for word in _words(texts) | {"\ufffd".encode()}:
        for start in range(len(word)):
            for end in range(start + 1, min(len(word), start + _LONGEST_TOKEN) + 1):
                found.add(word[start:end])
    return found


def partial_encoding(texts: Iterable[str]) -> "Encoding":
    """An encoding of just the ranks that occur in the texts, which counts those texts the same."""
    return _encoding(ranks_of(_substrings(texts)))


def _count(encoding: "Encoding", text: str) -> int:
    if len(text) <= _LONGEST_RUN:
        return len(encoding.encode_ordinary(text))
    cuts = [0]
    for run in re.finditer(r"[^\S\r\n]{1000,}", text):
        cuts += range(run.start() + _LONGEST_RUN, run.end(), _LONGEST_RUN)
    return sum(len(encoding.encode_ordinary(text[a:b])) for a, b in itertools.pairwise([*cuts, len(text)]))


def chunks(text: str) -> list[str]:
    """The text in parts, mostly lines, whose counts add up to its own."""
    return _BETWEEN_LINES.split(text) if text else []


def with_zeros(text: str) -> str:
    """A text of the same count, with 0 for each digit. Any run of up to three digits is one token."""
    return _NOT_ZERO.sub("0", text)


class TokenCounter:
    """Counts by chunk and remembers each, so that after an edit only the new lines are tokenised."""

    def __init__(self) -> None:
        self.known: dict[str, int] = {}
        self._asked = 0

    def _unknown(self, texts: Iterable[str]) -> list[str]:
        parts = {chunk for text in texts if text not in self.known for chunk in chunks(text)}
        return list(parts.difference(self.known))

    def learn(self, texts: Iterable[str]) -> None:
        """Count many texts in one go. A counter that keeps being asked loads the full tokenizer."""
        new = self._unknown(texts)
        if not new:
            return
        is_loaded = full_encoding.cache_info().currsize > 0
        needs_all = is_loaded or self._asked >= _MOST_PARTIAL_LOADS or not _is_little(new)
        encoding = full_encoding() if needs_all else partial_encoding(new)
        self._asked += 1
        self.known.update((chunk, _count(encoding, chunk)) for chunk in new)

    def __call__(self, text: str) -> int:
        if text in self.known:
            return self.known[text]
        if "\n" not in text and self._asked > _MOST_PARTIAL_LOADS:
            return _count(full_encoding(), text)  # a statement or a title, which is not worth remembering
        parts = chunks(text)
        try:
            return sum(map(self.known.__getitem__, parts))
        except KeyError:
            self.learn([text])
            return sum(map(self.known.__getitem__, parts))

    def bounds(self, text: str) -> tuple[int, int]:
        """The least and the most that the text can count, from what is known: a token is a byte at least."""
        parts = chunks(text)
        return (
            sum(self.known.get(chunk, 1) for chunk in parts),
            sum(self.known.get(chunk) or len(chunk.encode("utf-8", "replace")) for chunk in parts),
        )


# The one way to spend a budget of tokens: on what is worth most for its cost, again and again.

Item = TypeVar("Item", bound=Hashable)


def best_first(
    items: Sequence[Item],
    rate: Callable[[Item], float],
    missing: Callable[[Item], Sequence[Hashable]] = lambda item: (),
    hoped: Callable[[Item], float] = lambda item: math.inf,
) -> Iterator[Item]:
    """Each item once, by its `rate`: its value for each token. Of two equals the earlier comes first.

    The caller takes an item or leaves it before asking for the next, so rates change on the way. One may fall
    at any time. It rises only when the caller takes what the item was `missing`, such as its heading.
    `hoped` is a cheap bound on the rate, which spares most items a closer look.
    """
    queue = [(-hoped(item), at) for at, item in enumerate(items)]
    heapq.heapify(queue)
    given: set[int] = set()
    waiting_for: dict[Hashable, set[int]] = defaultdict(set)
    while queue:
        expected, at = heapq.heappop(queue)
        if at in given:
            continue
        needs = missing(items[at])
        if (now := rate(items[at])) < -expected:
            heapq.heappush(queue, (-now, at))
            for need in needs:
                waiting_for[need].add(at)
            continue
        given.add(at)
        yield items[at]
        for taken in set(needs).difference(missing(items[at])):
            for cheaper in waiting_for.pop(taken, ()):
                heapq.heappush(queue, (-hoped(items[cheaper]), cheaper))
