"""The table of `o200k_base`: every token, with the rank by which it is merged.

The file is OpenAI's, a token in base64 and its rank on each line, but sorted and with a blank line
first. So a few tokens can be looked up without going through all 200,000.
"""

import binascii
import functools
from collections.abc import Iterable
from pathlib import Path

from memorybank.words.sorted_table import SortedTable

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
