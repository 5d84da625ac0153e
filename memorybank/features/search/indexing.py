"""Bring the search index up to date, touching only the documents and the entries that have changed."""

import hashlib
import itertools
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from memorybank.archive.contents import UNDATED
from memorybank.bank.cache import content_key
from memorybank.bank.roles import role_named
from memorybank.errors import MbError
from memorybank.features.search.corpus import Corpus, Document, Provenance, innermost
from memorybank.features.search.ranking import WIDTH, first_row, merit
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.outline import Digest, Entry
from memorybank.markdown.passages import PassageKind, ancestors, passages_of
from memorybank.markdown.tree import Tree
from memorybank.markdown.units import superseded_ranges
from memorybank.memory.appraisal import Appraised, Survey, old_entries, old_lines, separable
from memorybank.memory.lookup import address_of
from memorybank.words.display import printable, shorten
from memorybank.words.terms import language_of, terms, words_of
from memorybank.words.worth import Head, log_odds

# Find the entries of a file whose rows in the index can outlast a change to the rest of it.


def _text_above(tree: Tree) -> dict[int, str]:
    """By each entry's first line, a hash of all above it that it could stand under."""
    hashed = hashlib.sha256()
    hashes = {}
    line = 0
    for entry in tree.outline.entries:
        hashed.update("".join(tree.lines[line : entry.start]).strip().encode("utf-8", "surrogatepass"))
        hashes[entry.start] = hashed.hexdigest()
        holds_others = entry.lead_end < entry.end
        line = entry.start if holds_others else entry.end
    return hashes


def _settled_entries(document: Document, tree: Tree, language: str) -> dict[int, str]:
    """By its first line, each such entry with a key to all that its rows are made from."""
    entries, lines = tree.outline.entries, tree.lines
    old = old_entries(entries, lines)
    above, closed = _text_above(tree), set(document.closed)
    keys = {}
    for entry in separable(entries, lines):
        line = entry.start
        about = document.file, language, entry.date, entry.category, line in closed, line in old
        keys[line] = content_key(repr(about), above[line], "".join(lines[line : entry.end + 1]))
    times = Counter(keys.values())
    return {line: key for line, key in keys.items() if times[key] == 1}


# Turn a document into what the index holds: topics, and in each the rows with their terms.
#
# A topic is an entry, a digest, or the other text under one heading. A row is a passage, or a part of one
# that is too long for a result.

_UNREAD_ODDS = -4.5
"""Those of a usual sentence in a log."""
_TITLE_WIDTH = 200
_MOST_ABOVE = 8
_MOST_TERMS_ABOVE = 60
"""With these two, neither deep nesting nor a huge heading makes the index grow faster than the text."""


class Row(NamedTuple):
    start: int
    """The line on which its passage begins. A long passage has several rows."""
    order_on_line: int
    line: int
    """What to add to the document's. Like `start`, it counts from its topic's."""
    text: str
    merit: float
    block: str
    """The id of the block that it is part of, or its address for `Corpus.id_at`."""
    header: str
    """That of its table, if it is a table's row."""
    own_terms: list[str]
    terms_above: list[str]
    """Those of the headings and list items that it stands under."""


class Topic(NamedTuple):
    id: str | None
    date: str | None
    title: str
    closed: bool
    digest: bool
    category: str | None
    line: int
    """Where it begins if it is an entry in a file, so that one number moves it; else 0."""
    rows: list[Row]


class _Home(NamedTuple):
    """What the passages of one topic have in common."""

    entry: Entry | None
    digest: Digest | None
    heading: int | None
    """The index of the last heading so far. In an entry, headings begin no new topic."""


def _slices(text: str) -> Iterator[str]:
    """The text in parts that each fit a result, cut after a line or else after a word."""
    start = 0
    while len(text) - start > WIDTH:
        end = start + WIDTH
        for mark in "\n 、，":
            if (found := text.rfind(mark, start + WIDTH // 2, end)) >= 0:
                end = found + 1
                break
        yield text[start:end]
        start = end
    yield text[start:]


def _subject(document: Document) -> str:
    """What a text that has no file stood under, which is not among its passages."""
    if document.scope:
        return " ".join(document.scope)
    return document.entries[0].title if document.provenance is Provenance.PROBLEM else ""


class _Indexer:
    """Makes the topics of one document."""

    def __init__(self, document: Document, tree: Tree, language: str) -> None:
        self._document = document
        self._tree = tree
        self._language = language
        self._closed = set(document.closed)
        self._passages = passages_of(tree)
        self._headers: dict[Block | None, str] = {
            each.block: each.text for each in self._passages if each.block.kind is Kind.TABLE
        }
        has_role = bool(role_named(document.file.rpartition("/")[2]))
        self._superseded = set().union(*superseded_ranges(tree, has_role=has_role))
        self._survey = Survey(Appraised(document.file, None, tree), self._passages)
        self._unread = old_lines(tree.outline.entries, tree.lines)
        self._terms = [terms(passage.text, language) for passage in self._passages]
        self._subject_terms = terms(_subject(document), language)[:_MOST_TERMS_ABOVE]

    def homes(self) -> Iterator[_Home]:
        """That of each passage."""
        lines = [passage.line for passage in self._passages]
        entries = innermost(self._document.entries, lines)
        digests = innermost(self._document.digests, lines)
        heading = None
        for at, passage in enumerate(self._passages):
            if passage.kind is PassageKind.HEADING:
                heading = at
            yield _Home(entries[at], digests[at], None if entries[at] else heading)

    def topic(self, home: _Home, ats: list[int]) -> Topic:
        entry = home.entry
        is_superseded = self._passages[ats[0]].line in self._superseded
        is_closed = is_superseded or (entry is not None and entry.start in self._closed)
        # A solved problem is as useful as ever. A line that only closes something quotes it.
        is_over = is_closed and self._document.provenance is not Provenance.PROBLEM
        is_stale = bool(home.digest or is_over or self._document.distilled or (entry and entry.only_closes))
        line = entry.start if entry and self._document.provenance is Provenance.FILE else 0
        rows = [row for at in ats for row in self._rows(at, line, dated=bool(entry), stale=is_stale)]
        return Topic(
            id=entry and (address_of(0, self._document.ref) if entry.form == UNDATED else entry.id),
            date=entry.date if entry else None,
            title=shorten(self._title(home).replace("**", ""), _TITLE_WIDTH),
            closed=is_closed,
            digest=bool(home.digest),
            category=entry.category if entry else None,
            line=line,
            rows=rows,
        )

    def _title(self, home: _Home) -> str:
        if home.entry:
            return home.entry.title
        return "" if home.heading is None else self._passages[home.heading].text.strip("#=- \n")

    def _terms_above(self, at: int) -> list[str]:
        above = []
        for outer in itertools.islice(ancestors(self._passages, at), _MOST_ABOVE):
            above += self._terms[outer][:_MOST_TERMS_ABOVE]
        return above + self._subject_terms

    def _block_id(self, at: int) -> str:
        if self._document.provenance is Provenance.PROBLEM:
            return self._document.entries[0].id  # an event has no blocks that `mb show` could find
        block, document = self._passages[at].block, self._document
        around = [block, *block.ancestors()]
        if digest := next((outer for outer in around if outer.digest), None):
            return self._tree.ids[digest]
        # The ids in an entry depend on it alone, but closed text keeps those that it had.
        is_local = block.nearest_entry and not (document.ref and document.closed)
        if block.entry or is_local or not (document.ref or document.digests):
            return self._tree.ids[block]
        return address_of(block.start, document.ref)

    def _log_odds(self, at: int) -> float:
        """That the passage is worth keeping. Its place does not count, since an archived one has none."""
        if self._passages[at].line in self._unread:
            return _UNREAD_ODDS
        return log_odds(self._survey.signs(at), Head.KEEP_ANYWHERE)

    def _rows(self, at: int, topic_line: int, *, dated: bool, stale: bool) -> Iterator[Row]:
        passage = self._passages[at]
        block, above = self._block_id(at), self._terms_above(at)
        header = self._headers.get(passage.block.parent, "")
        odds = self._log_odds(at)
        in_file = self._document.provenance is Provenance.FILE
        start = line = passage.line - topic_line
        for text in _slices(passage.text):
            own = self._terms[at] if text == passage.text else terms(text, self._language)
            value = merit(len(text), odds, prose=passage.kind is PassageKind.TEXT, dated=dated, stale=stale)
            yield Row(start, passage.order, line if in_file else 0, text, value, block, header, own, above)
            line += text.count("\n")


def _topics_of(document: Document, tree: Tree, language: str) -> Iterator[Topic]:
    indexer = _Indexer(document, tree, language)
    homes = list(indexer.homes())
    for home, ats in itertools.groupby(range(len(homes)), key=homes.__getitem__):
        yield indexer.topic(home, list(ats))


# Bring the search index up to date, touching only the documents and the entries that have changed.

_SAMPLE = 20_000
"""So many characters of a document say which language it is in."""
_TABLES = (
    "state (key TEXT, passages INTEGER)",
    "documents (key TEXT PRIMARY KEY, file TEXT, line INTEGER, archived INTEGER, language TEXT)",
    "topics (topic INTEGER PRIMARY KEY, document TEXT, size INTEGER, id TEXT, date TEXT, title TEXT,"
    " closed INTEGER, digest INTEGER, category TEXT, line INTEGER, settled TEXT)",
    "passages (row INTEGER PRIMARY KEY, start INTEGER, order_on_line INTEGER, line INTEGER, text TEXT,"
    " merit REAL, block TEXT, header TEXT)",
)
# The terms are cut beforehand, so FTS5 has only to split them at the spaces.
_WORDS = (
    """words USING fts5(own, above, tokenize = "ascii tokenchars '+#'", detail = column, columnsize = 0)"""
)


def _create(database: sqlite3.Connection) -> None:
    for table in _TABLES:
        database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    database.execute("CREATE INDEX IF NOT EXISTS topics_by_document ON topics (document)")
    try:
        database.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {_WORDS}")
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        raise MbError(
            "This Python's SQLite lacks FTS5.", "Install mb with another build of Python."
        ) from None


def _remove(database: sqlite3.Connection, key: str) -> None:
    for (topic,) in database.execute("SELECT topic FROM topics WHERE document = ?", (key,)).fetchall():
        rows = first_row(topic), first_row(topic + 1)
        database.execute("DELETE FROM words WHERE rowid >= ? AND rowid < ?", rows)
        database.execute("DELETE FROM passages WHERE row >= ? AND row < ?", rows)
    database.execute("DELETE FROM topics WHERE document = ?", (key,))
    database.execute("DELETE FROM documents WHERE key = ?", (key,))


def _add_topic(database: sqlite3.Connection, key: str, topic: Topic, settled: str | None) -> None:
    size = sum(len(row.own_terms) for row in topic.rows)
    about = topic.id, topic.date, topic.title, topic.closed, topic.digest, topic.category, topic.line
    added = database.execute(
        "INSERT INTO topics VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (key, size, *about, settled)
    )
    passages, words = [], []
    for number, row in enumerate(topic.rows, first_row(added.lastrowid or 0)):
        passages.append(
            (number, row.start, row.order_on_line, row.line, row.text, row.merit, row.block, row.header)
        )
        words.append((number, " ".join(row.own_terms), " ".join(row.terms_above)))
    database.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", passages)
    database.executemany("INSERT INTO words (rowid, own, above) VALUES (?, ?, ?)", words)


def _settled_topics(database: sqlite3.Connection, documents: Iterable[str]) -> dict[str, int]:
    """By their keys."""
    query = "SELECT settled, topic FROM topics WHERE document = ? AND settled NOT NULL"
    return {settled: topic for key in documents for settled, topic in database.execute(query, (key,))}


def _add(
    database: sqlite3.Connection, key: str, document: Document, tree: Tree, spare: Mapping[str, int]
) -> None:
    """`spare` are the settled topics of earlier versions. Those that it still has are taken over."""
    language = language_of(words_of(document.text[:_SAMPLE]))
    about = key, printable(document.file), document.line, document.archived, language
    database.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", about)

    settled = _settled_entries(document, tree, language)
    indexed = [entry for entry in document.entries if settled.get(entry.start) in spare]
    moves = [(key, entry.start, spare[settled[entry.start]]) for entry in indexed]
    database.executemany("UPDATE topics SET document = ?, line = ? WHERE topic = ?", moves)
    for topic in _topics_of(document, tree.without(indexed), language):
        _add_topic(database, key, topic, settled.get(topic.line))


def refresh(database: sqlite3.Connection, corpus: Corpus) -> None:
    """Call this in a transaction."""
    _create(database)
    indexed = dict(database.execute("SELECT key, line FROM documents"))
    gone = indexed.keys() - corpus.documents.keys()
    spare = _settled_topics(database, gone)
    for key, document in corpus.documents.items():
        if key not in indexed:
            _add(database, key, document, corpus.tree(document), spare)
        elif indexed[key] != document.line:
            database.execute("UPDATE documents SET line = ? WHERE key = ?", (document.line, key))
    for key in gone:
        _remove(database, key)
    database.execute("DELETE FROM state")
    database.execute("INSERT INTO state SELECT ?, count(*) FROM passages", (corpus.key,))
