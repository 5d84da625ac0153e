"""Bring the search index up to date, touching only the documents and the entries that have changed."""

import sqlite3
from collections.abc import Iterable, Mapping

from memorybank.errors import MbError
from memorybank.features.search.corpus import Corpus
from memorybank.features.search.documents import Document
from memorybank.features.search.ranking import first_row
from memorybank.features.search.settled import settled_entries
from memorybank.features.search.topics import Topic, topics_of
from memorybank.markdown.tree import Tree
from memorybank.words.display import printable
from memorybank.words.terms import language_of, words_of

_SAMPLE = 20_000
"""So many characters of a document say which language it is in."""
_TABLES = (
    "state (key TEXT, passages INTEGER)",
    "documents (key TEXT PRIMARY KEY, file TEXT, line INTEGER, archived INTEGER, language TEXT)",
    "topics (topic INTEGER PRIMARY KEY, document TEXT, size INTEGER, id TEXT, date TEXT, title TEXT,"
    " closed INTEGER, digest INTEGER, category TEXT, line INTEGER, settled TEXT)",
    "passages (row INTEGER PRIMARY KEY, start INTEGER, order_on_line INTEGER, line INTEGER, text TEXT,"
    " merit REAL, block TEXT)",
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
        passages.append((number, row.start, row.order_on_line, row.line, row.text, row.merit, row.block))
        words.append((number, " ".join(row.own_terms), " ".join(row.terms_above)))
    database.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)", passages)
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

    settled = settled_entries(document, tree, language)
    indexed = [entry for entry in document.entries if settled.get(entry.start) in spare]
    moves = [(key, entry.start, spare[settled[entry.start]]) for entry in indexed]
    database.executemany("UPDATE topics SET document = ?, line = ? WHERE topic = ?", moves)
    for topic in topics_of(document, tree.without(indexed), language):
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
