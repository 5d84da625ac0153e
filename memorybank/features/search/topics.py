"""Turn a document into what the index holds: topics, and in each the passages with their terms."""

import bisect
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.features.search.documents import FILE, PROBLEM, Document, innermost
from memorybank.features.search.excerpts import WIDTH
from memorybank.features.search.passages import Passage, ancestors, passages_of
from memorybank.features.search.ranking import merit
from memorybank.markdown.tree import Tree
from memorybank.words.display import shorten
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
    block: str
    """The id of the block that it is part of."""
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


class _Rows:
    """Makes the rows of one document's passages."""

    def __init__(self, document: Document, tree: Tree, passages: list[Passage], language: str) -> None:
        self._document, self._passages, self._language = document, passages, language
        self._terms = [terms(passage.text, language) for passage in passages]
        starts = [block.start for block in tree.blocks]
        blocks = (tree.blocks[bisect.bisect(starts, passage.line) - 1] for passage in passages)
        self._block_ids = [tree.ids[block] for block in blocks]
        # What a text that has no file stood under is not among its passages.
        subject = document.entries[0].title if document.origin == PROBLEM else ""
        if document.stood_at:
            subject = " ".join(document.stood_at.scope)
        self._subject = terms(subject, language)[:_MOST_TERMS_ABOVE]

    def of(self, at: int, *, dated: bool, stale: bool) -> Iterator[Row]:
        passage = self._passages[at]
        parents = itertools.islice(ancestors(self._passages, at), _MOST_ABOVE)
        above = [term for parent in parents for term in self._terms[parent][:_MOST_TERMS_ABOVE]]
        # Only a file's lines count on from the document's, and only a problem has no blocks of its own.
        line = passage.line
        block = self._document.entries[0].id if self._document.origin == PROBLEM else self._block_ids[at]
        for text in _slices(passage.text):
            own = self._terms[at] if text == passage.text else terms(text, self._language)
            value = merit(passage.kind, len(own), worth(text).value, dated=dated, stale=stale)
            offset = line if self._document.origin == FILE else 0
            yield Row(at, offset, text, value, block, own, above + self._subject)
            line += text.count("\n")


def topics_of(document: Document, tree: Tree, language: str) -> Iterator[Topic]:
    """Each entry and each digest is a topic, and so is the other text under each heading."""
    passages = passages_of(tree)
    lines, closed = [passage.line for passage in passages], set(document.closed)
    owners, digests = innermost(document.entries, lines), innermost(document.digests, lines)
    headings = list(
        itertools.accumulate((at if p.kind == "heading" else -1 for at, p in enumerate(passages)), max)
    )
    rows = _Rows(document, tree, passages, language)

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
            [row for at in run for row in rows.of(at, dated=bool(entry), stale=stale)],
        )
