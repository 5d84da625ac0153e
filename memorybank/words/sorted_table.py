"""Look a few keys up in a large file of sorted lines, without reading each line."""

import bisect
from pathlib import Path

_PAGE_BYTES = 2048


class SortedTable:
    """It is searched as a printed dictionary is: by the first key of each page, and then within one page.

    Every line is a key, a separator and a value, and ends in LF. The first is a header, and may be empty.
    """

    def __init__(self, file: Path, separator: bytes) -> None:
        self._data = data = file.read_bytes()
        self._separator = separator
        self.header = data[: data.index(b"\n")]
        page_breaks = range(len(self.header) + 1, len(data), _PAGE_BYTES)
        self._starts = [data.rfind(b"\n", 0, at) for at in page_breaks]
        self._first_keys = [data[start + 1 : data.find(separator, start)] for start in self._starts]
        self._starts.append(len(data))

    def get(self, key: bytes) -> bytes | None:
        page = max(0, bisect.bisect(self._first_keys, key) - 1)
        opening = b"\n" + key + self._separator
        found = self._data.find(opening, self._starts[page], self._starts[page + 1])
        if found < 0:
            return None
        start = found + len(opening)
        return self._data[start : self._data.find(b"\n", start)]
