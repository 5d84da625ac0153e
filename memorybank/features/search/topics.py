"""Turn a document into what the index holds: topics, and in each the passages with their terms."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.features.search.documents import FILE, PROBLEM, Document, innermost
from memorybank.features.search.excerpts import WIDTH
from memorybank.features.search.passages import Passage, ancestors
from memorybank.features.search.ranking import merit
from memorybank.markdown.lines import shorten
from memorybank.words.terms import terms
from memorybank.words.worth import worth

_TITLE_WIDTH = 200
_MOST_ABOVE = 8
_MOST_TERMS_ABOVE = 60
"""With these two, neither deep nesting nor a huge heading makes the index grow faster than the text."""


class Row(NamedTuple):
    at: int
    """The index of its passage, which a long one shares among several rows."""
    line: int
    """What to add to the document's."""
    text: str
    merit: float
    own: list[str]
    above: list[str]


class Topic(NamedTuple):
    id: str | None
    date: str | None
    title: str
    closed: bool
    digest: bool
    rows: list[Row]


def _slices(text: str) -> Iterator[str]:
    """The text in parts that each fit a result, cut after a line or else after a word."""
    start = 0
    while len(text) - start > WIDTH:
        breaks = (text.rfind(mark, start + WIDTH // 2, start + WIDTH) + 1 for mark in "\n 、，")
        end = next(filter(None, breaks), start + WIDTH)
        yield text[start:end]
        start = end
    yield text[start:]


def topics_of(document: Document, passages: list[Passage]) -> Iterator[Topic]:
    lines, closed = [passage.line for passage in passages], set(document.closed)
    owners, digests = innermost(document.entries, lines), innermost(document.digests, lines)
    words = [terms(passage.text) for passage in passages]
    headings = list(
        itertools.accumulate((at if p.kind == "heading" else -1 for at, p in enumerate(passages)), max)
    )
    subject = terms(document.entries[0].title) if document.origin == PROBLEM else []

    def rows(at: int, *, dated: bool, stale: bool) -> Iterator[Row]:
        line, whole, kind, _ = passages[at]
        parents = itertools.islice(ancestors(passages, at), _MOST_ABOVE)
        above = [term for parent in parents for term in words[parent][:_MOST_TERMS_ABOVE]]
        for text in _slices(whole):
            own = words[at] if text == whole else terms(text)
            value = merit(kind, len(own), worth(text), dated=dated, stale=stale)
            yield Row(
                at, line * (document.origin == FILE), text, value, own, above + subject[:_MOST_TERMS_ABOVE]
            )
            line += text.count("\n")

    def place(at: int) -> tuple[int, int, int]:
        return owners[at], digests[at], headings[at] if owners[at] < 0 else -1

    for (owner, digest, heading), run in itertools.groupby(range(len(passages)), place):
        entry = document.entries[owner] if owner >= 0 else None
        title = entry.title if entry else passages[heading].text.strip("#=- \n") if heading >= 0 else ""
        is_closed = bool(entry and entry.start in closed)
        # A solved problem is as useful as ever. A line that only closes something quotes it.
        stale = digest >= 0 or (is_closed and document.origin != PROBLEM) or bool(entry and entry.only_closes)
        yield Topic(
            entry.id if entry else None,
            entry.date if entry else None,
            shorten(title.replace("**", ""), _TITLE_WIDTH),
            is_closed,
            digest >= 0,
            [row for at in run for row in rows(at, dated=bool(entry), stale=stale)],
        )
