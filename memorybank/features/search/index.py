"""Ask the search index for the passages that best match a query."""

import contextlib
import heapq
import json
import os
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from memorybank.bank.cache import code_version, content_key
from memorybank.bank.tombstones import read_tombstones
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.search.corpus import Corpus
from memorybank.features.search.ranking import TOPIC_BITS, Form, Hit, Postings, Query, match
from memorybank.markdown.notes import CLOSED
from memorybank.memory.filters import EVERYTHING, Filter

# SQLite files in `.mb/local/index/`. They are caches: a damaged one is made again, in memory if need be.

T = TypeVar("T")

_PATIENCE = 60
"""Seconds to wait for another process that is writing."""
_HEADER_BYTES = 100


def _path(workspace: Workspace, kind: str, version: str) -> Path:
    """The file for this version. A new tombstone starts a new file, which has no trace of the text."""
    folder = workspace.local("index")
    family = f"{kind}-{content_key(str(workspace.bank))[:8]}-"
    path = folder / f"{family}{content_key(version, *sorted(read_tombstones(workspace).ids))[:16]}.db"
    for name in os.listdir(folder):
        is_outdated = not name.startswith(path.name)  # the current file has a journal beside it
        if name.startswith(family) and (is_outdated or (folder / name).is_symlink()):
            (folder / name).unlink(missing_ok=True)
    return path


def _checksum(database: sqlite3.Connection) -> int:
    """Of all but the header, which holds it. SQLite keeps none, so it misses damage to a value."""
    if not hasattr(database, "serialize"):  # before SQLite 3.36
        return 0
    return zlib.crc32(memoryview(database.serialize())[_HEADER_BYTES:]) >> 1


def _seal(database: sqlite3.Connection) -> None:
    """Call this as the last change of a transaction."""
    database.execute("SAVEPOINT flush")  # or FTS5 holds its new terms back until the commit
    database.execute(f"PRAGMA user_version = {_checksum(database)}")


def _check_seal(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA user_version").fetchone() != (_checksum(database),):
        raise sqlite3.DatabaseError("the checksum does not match")


def _run(path: Path | str, work: Callable[[sqlite3.Connection], T]) -> T:
    with contextlib.closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as database:
        database.execute("PRAGMA secure_delete = ON")
        database.execute("PRAGMA temp_store = MEMORY")
        return work(database)


def with_database(
    workspace: Workspace, kind: str, version: str, work: Callable[[sqlite3.Connection], T]
) -> T:
    """What `work` gives. It may be started again on an empty database."""
    try:
        path = _path(workspace, kind, version)
    except (MbError, OSError):
        return _run(":memory:", work)
    for _ in range(2):
        try:
            return _run(path, work)
        # Damage that SQLite does not notice comes back as values of the wrong type.
        except (sqlite3.Error, TypeError, ValueError, LookupError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                break
            with contextlib.suppress(OSError):
                path.unlink()
    return _run(":memory:", work)


# Ask the search index for the passages that best match a query.

_HITS = f"""
    SELECT row, text, merit, key, topics.line + start, order_on_line,
        file, documents.line + topics.line + passages.line, archived, id, date, title, closed, digest, block,
        header
    FROM passages JOIN topics ON topic = row >> {TOPIC_BITS} JOIN documents ON key = document"""
_REACH = 24
"""How many rows on either side of a hit may join it in a result."""


def _expression(form: Form) -> str:
    """Terms are letters, digits, `+` and `#`, so in quotes none is read as syntax."""
    return f'"{form.prefix}"*' if form.prefix else " OR ".join(f'"{term}"' for term in form.terms)


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._left_out: set[int] = set()
        """Topics that give no hits."""

    def narrow(self, wanted: Filter, *, live: bool) -> None:
        """Leave out of all later hits what the filter does not admit, and with `live` what is past."""
        if wanted == EVERYTHING and not live:
            return
        query = "SELECT topic, date, category, closed, archived FROM topics JOIN documents ON key = document"
        for topic, date, category, closed, archived in self._database.execute(query):
            is_wanted = wanted.admits_date(date) and wanted.category in ("", category)
            is_past = closed or archived or category == CLOSED
            if not is_wanted or (live and is_past):
                self._left_out.add(topic)

    def _having(self, column: str, form: Form) -> list[int]:
        query = "SELECT json_group_array(rowid) FROM words(?)"  # one value crosses over faster than many
        (found,) = self._database.execute(query, (f"{column} : ({_expression(form)})",)).fetchone()
        rows: list[int] = json.loads(found)
        return rows

    def query(self, text: str) -> Query:
        """What was typed, stemmed for each language that a document is in."""
        found = self._database.execute("SELECT DISTINCT language FROM documents ORDER BY language")
        return Query(text, [language for (language,) in found])

    def matches(self, query: Query) -> dict[int, float]:
        """How well each row matches the query's terms."""
        found: list[list[Postings]] = []
        any_match = False
        for forms in query.forms:
            found.append([])
            for form in forms:
                postings = Postings(form.weight, self._having("own", form), self._having("above", form))
                # A looser form that is in just the same rows would change no score.
                if not any(closer[1:] == postings[1:] for closer in found[-1]):
                    found[-1].append(postings)
                any_match |= bool(postings.own) and not form.guess
        if not any_match:
            return {}
        (rows,) = self._database.execute("SELECT passages FROM state").fetchone()
        sizes = dict(self._database.execute("SELECT topic, size FROM topics"))
        return match(found, rows, sizes)

    def with_all_terms(self, query: Query) -> set[int]:
        """The rows that have each of its terms, in its closest form."""
        return set.intersection(*(set(self._having("own", forms[0])) for forms in query.forms))

    def containing(self, words: Sequence[str]) -> set[int]:
        """The rows that have these words in this order, whatever the case of their ASCII letters."""
        if not words:
            return set()
        escaped = [re.sub(r"[\\%_]", r"\\\g<0>", word) for word in words]
        pattern = "%" + "%".join(escaped) + "%"
        query = r"SELECT row FROM passages WHERE text LIKE ? ESCAPE '\'"
        return {row for (row,) in self._database.execute(query, (pattern,))}

    def hits(self, scores: Mapping[int, float], most: int) -> list[Hit]:
        """The passages that match best, each with its score times its merit, the highest first."""
        if self._left_out:
            scores = {row: score for row, score in scores.items() if row >> TOPIC_BITS not in self._left_out}
        rows = json.dumps(heapq.nlargest(most, scores, key=scores.__getitem__))
        found = self._database.execute(f"{_HITS} WHERE row IN (SELECT value FROM json_each(?))", (rows,))
        unscored = [Hit(*values) for values in found]
        hits = [hit._replace(score=scores[hit.row] * hit.merit) for hit in unscored]
        return sorted(hits, key=Hit.order)

    def around(self, row: int) -> Iterator[tuple[int, str]]:
        query = "SELECT row, text FROM passages WHERE row BETWEEN ? AND ?"
        return self._database.execute(query, (row - _REACH, row + _REACH))

    def texts(self) -> dict[int, str]:
        return dict(self._database.execute("SELECT row, text FROM passages"))


def _indexed_key(database: sqlite3.Connection) -> str | None:
    """That of the corpus which the index was made from."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchall():
        return None
    (key,) = database.execute("SELECT key FROM state").fetchone()
    return str(key)


def consult(corpus: Corpus, ask: Callable[[Index], T]) -> T:
    """Bring the index up to date and ask it, in one transaction, so that no other process comes between."""

    def work(database: sqlite3.Connection) -> T:
        database.execute("BEGIN")
        if _indexed_key(database) != corpus.key:
            # Take the write lock, and look again: another process may have done the work meanwhile.
            database.execute("ROLLBACK")
            database.execute("BEGIN IMMEDIATE")
        indexed = _indexed_key(database)
        if indexed is not None:
            _check_seal(database)
        if indexed != corpus.key:
            from memorybank.features.search.indexing import refresh

            refresh(database, corpus)
            _seal(database)
        answer = ask(Index(database))
        database.execute("COMMIT")
        return answer

    return with_database(corpus.bank.workspace, "search", code_version(), work)
