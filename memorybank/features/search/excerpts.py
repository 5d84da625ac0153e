"""Make results of ranked passages: each with as much of the text around it as fits, and none twice."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

WIDTH = 700
"""The most characters in a result."""


class Hit(NamedTuple):
    """A row of the index, with what its topic and its document say of it."""

    row: int
    text: str
    merit: float
    document: str
    """The key of its document."""
    start: int
    """The line in that document, from 0, on which its passage begins."""
    order_on_line: int
    file: str
    line: int
    archived: bool
    id: str | None
    date: str | None
    title: str
    closed: bool
    digest: bool
    block: str
    score: float = 0.0

    def order(self) -> tuple[object, ...]:
        """The best first, then the newest. No tie is left to the order in which the index was built."""
        day = int((self.date or "").replace("-", "").ljust(8, "0"))
        return -round(self.score, 9), -day, self.file, self.line, self.document, self.row


def _grown(hit: Hit, beside: Mapping[int, str], scores: Mapping[int, float]) -> range:
    """The rows around the hit that fit, taken from whichever side matches better."""
    first = last = hit.row
    room = WIDTH - len(hit.text)
    while True:
        fitting = [row for row in (last + 1, first - 1) if row in beside and len(beside[row]) <= room]
        if not fitting:
            return range(first, last + 1)
        best = max(fitting, key=lambda row: scores.get(row, 0))
        first, last = min(first, best), max(last, best)
        room -= len(beside[best])


def excerpts(hits: Sequence[Hit], around: Callable[[int], Iterable[tuple[int, str]]]) -> Iterator[Hit]:
    """The hits in their order, with longer texts. `around` gives the rows near one, with their texts."""
    scores = {hit.row: hit.score for hit in hits}
    files_with_originals = {hit.file for hit in hits if hit.archived}
    shown: set[int] = set()
    said: set[tuple[str, str]] = set()
    for hit in hits:
        is_repeat = hit.row in shown or (not hit.id and (hit.title, hit.text.strip()) in said)
        original_is_better = hit.digest and hit.file in files_with_originals
        if is_repeat or original_is_better:
            continue
        texts = {row: text for row, text in around(hit.row) if row not in shown}
        rows = _grown(hit, texts, scores)
        shown.update(rows)
        said.update((hit.title, texts[row].strip()) for row in rows if not hit.id)
        text = "".join(texts[row] for row in rows)
        yield hit._replace(text=text.strip("\n").rstrip())
