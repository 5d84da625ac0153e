"""How close each passage is in meaning to a query. Vectors are kept by content, so each is made once."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping

from memorybank.bank.cache import content_key
from memorybank.bank.workspace import Workspace
from memorybank.features.search.database import with_database
from memorybank.features.search.embedding_model import Embedder

_FORMAT = "1"
_MARKUP = re.compile(r"[*`#|>]|\[[ xX]\]|^\s*[-+] ")
"""Emphasis, heading and table marks, a task's box and a bullet."""
_SAVED_TOGETHER = 100


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", text).split())


def _change(database: sqlite3.Connection, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
    database.execute("BEGIN IMMEDIATE")
    database.executemany(statement, rows)
    database.execute("COMMIT")


def _vectors(
    database: sqlite3.Connection,
    texts: Mapping[str, str],
    embedder: Embedder,
    size: int,
    progress: Callable[[int, int], None],
) -> list[bytes]:
    """The vector of each text, in order. `texts` are by their keys, and a sound vector has `size` bytes."""
    database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
    sound = "SELECT key, vector FROM vectors WHERE typeof(vector) = 'blob' AND length(vector) = ?"
    known = dict(database.execute(sound, (size,)))
    new = [key for key in texts if key not in known]
    # A little at a time, so that an interrupted first run keeps its work.
    for start in range(0, len(new), _SAVED_TOGETHER):
        progress(start, len(new))
        made = {key: embedder.embed(_plain(texts[key])) for key in new[start : start + _SAVED_TOGETHER]}
        _change(database, "INSERT OR REPLACE INTO vectors VALUES (?, ?)", made.items())
        known |= made
    if gone := known.keys() - texts.keys():
        _change(database, "DELETE FROM vectors WHERE key = ?", [(key,) for key in gone])
    return [known[key] for key in texts]


def likeness_to(
    query: str,
    texts: Iterable[str],
    embedder: Embedder,
    workspace: Workspace,
    progress: Callable[[int, int], None],
) -> dict[str, float]:
    """From 0 for a text no closer than the average to at most 1 for the closest."""
    import numpy

    asked = embedder.embed(query)
    by_key = {content_key(text): text for text in texts}

    def work(database: sqlite3.Connection) -> list[bytes]:
        return _vectors(database, by_key, embedder, len(asked), progress)

    vectors = with_database(workspace, "vectors", _FORMAT + embedder.key, work)
    target = numpy.frombuffer(asked, numpy.float16).astype(numpy.float32)
    matrix = numpy.frombuffer(b"".join(vectors), numpy.float16).reshape(-1, len(target))
    cosines = numpy.nan_to_num(matrix @ target)
    average = cosines.sum() / (len(cosines) + 1)  # as if with one unrelated text, so that a lone one counts
    above_average = (cosines - average).clip(min=0)
    scaled = above_average * embedder.fluency(query) / (above_average.max(initial=0) or 1)
    return dict(zip(by_key.values(), scaled.tolist(), strict=True))
