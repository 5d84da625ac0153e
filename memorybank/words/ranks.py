"""The table of `o200k_base`: every token, with the rank by which it is merged.

The file is OpenAI's, a token in base64 and its rank on each line, but sorted and with a blank line
first. So a few tokens can be looked up without going through all 200,000.
"""

import binascii
import bisect
import functools
from collections.abc import Iterable
from pathlib import Path

ENCODING = "o200k_base"
TABLE = Path(__file__).parent.parent / "tokenizer" / f"{ENCODING}.tiktoken"

_PAGE_BYTES = 2048


class _Pages:
    """The table as a dictionary is printed: in pages, each headed by its first token."""

    def __init__(self) -> None:
        self._table = table = TABLE.read_bytes()
        self._starts = [table.rfind(b"\n", 0, at) for at in range(1, len(table), _PAGE_BYTES)]
        self._heads = [table[start : table.find(b" ", start) + 1] for start in self._starts]
        self._starts.append(len(table))

    def rank(self, token: bytes) -> int | None:
        opening = b"\n%b " % binascii.b2a_base64(token, newline=False)
        page = max(0, bisect.bisect(self._heads, opening) - 1)
        found = self._table.find(opening, self._starts[page], self._starts[page + 1])
        if found < 0:
            return None
        number = found + len(opening)
        return int(self._table[number : self._table.find(b"\n", number)])


_pages = functools.cache(_Pages)


def ranks_of(candidates: Iterable[bytes]) -> dict[bytes, int]:
    """Of those that are tokens."""
    pages = _pages()
    return {token: rank for token in candidates if (rank := pages.rank(token)) is not None}


def all_ranks() -> dict[bytes, int]:
    cells = TABLE.read_bytes().split()
    return dict(zip(map(binascii.a2b_base64, cells[::2]), map(int, cells[1::2]), strict=True))
