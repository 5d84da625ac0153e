"""SQLite files in `.mb/local/index/`. They are caches: a damaged one is made again, in memory if need be."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from memorybank.bank.cache import content_key
from memorybank.bank.tombstones import read_tombstones
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError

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


def seal(database: sqlite3.Connection) -> None:
    """Call this as the last change of a transaction."""
    database.execute("SAVEPOINT flush")  # or FTS5 holds its new terms back until the commit
    database.execute(f"PRAGMA user_version = {_checksum(database)}")


def check_seal(database: sqlite3.Connection) -> None:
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
