"""Results kept in `.mb/local/cache/`. A missing, stale or damaged one is simply worked out again.

There is one rule: a result is stale once the text that it was made from changes, or the config, what is
forgotten, or mb itself. `Bank.per_file` and `Bank.per_memory` know that text, so most callers make no key.
"""

import contextlib
import functools
import hashlib
import json
import os
import stat
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from memorybank.bank.tombstones import read_tombstones
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError

Recall = Callable[[str, Callable[[], object]], Any]
"""Takes all that a result depends on, as a text, and a function to work the result out if it is new."""


def content_key(*parts: bytes | str) -> str:
    """Keys come from content, never from times or sizes, so that no edit is missed."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass"))
        hashed.update(b"\0")
    return hashed.hexdigest()[:32]


def _stamps(folder: str) -> Iterator[str]:
    """The name and time of each module in it."""
    for found in os.scandir(folder):
        if found.name.endswith(".py"):
            yield f"{found.name}{found.stat().st_mtime_ns}"
        elif found.name != "__pycache__" and found.is_dir():
            yield from _stamps(found.path)


@functools.cache
def code_version() -> str:
    """Changes with any of mb's modules, since another build may read the same text differently."""
    return content_key("".join(sorted(_stamps(os.path.dirname(os.path.dirname(__file__))))))


class Cache:
    """One slot per kind and name, so the cache does not grow with the number of edits."""

    def __init__(self, workspace: Workspace, *, writable: bool = True) -> None:
        self._workspace, self.writable = workspace, writable

    @functools.cached_property
    def _folder(self) -> Path | None:
        with contextlib.suppress(MbError, OSError):
            return self._workspace.local("cache") if self.writable else self._workspace.state("local/cache")
        self.writable = False
        return None

    @functools.cached_property
    def version(self) -> str:
        """What every result depends on."""
        workspace = self._workspace
        return content_key(code_version(), repr(workspace.config), *sorted(read_tombstones(workspace).ids))

    def _header(self, key: str, data: bytes) -> bytes:
        return f"{content_key(self.version, key)} {zlib.crc32(data)}".encode()

    def _slot(self, kind: str, name: str) -> Path | None:
        return self._folder and self._folder / f"{kind}-{content_key(str(self._workspace.bank), name)[:16]}"

    def get(self, kind: str, name: str, key: str) -> Any:
        """The value as JSON gives it back, or None."""
        with contextlib.suppress(OSError, ValueError):
            if (slot := self._slot(kind, name)) and stat.S_ISREG(slot.lstat().st_mode):
                header, _, data = slot.read_bytes().partition(b"\n")
                if header == self._header(key, data):
                    return json.loads(data)
        return None

    def put(self, kind: str, name: str, key: str, value: object) -> None:
        if (slot := self._slot(kind, name)) and self.writable:
            data = json.dumps(value, separators=(",", ":")).encode()
            temporary = slot.with_suffix(f".{os.urandom(6).hex()}")
            try:
                with temporary.open("xb") as file:
                    file.write(self._header(key, data) + b"\n" + data)
                temporary.replace(slot)
            except OSError:
                with contextlib.suppress(OSError):
                    temporary.unlink()

    def memo(self, kind: str, name: str, key: str, compute: Callable[[], object]) -> Any:
        """The cached value, or the computed one. Either way tuples may come back as lists."""
        if (value := self.get(kind, name, key)) is None:
            self.put(kind, name, key, value := compute())
        return value

    @contextlib.contextmanager
    def by_part(self, kind: str, name: str) -> Iterator[Recall]:
        """As `memo`, for the many parts of one file, so that an edit costs only the parts that it changes.

        The slot keeps just those that were asked for.
        """
        cached, used = self.get(kind, name, "") or {}, {}

        def recall(part: str, compute: Callable[[], object]) -> Any:
            key = content_key(part)
            if key not in used:
                used[key] = cached[key] if key in cached else compute()
            return used[key]

        yield recall
        if used.keys() != cached.keys():
            self.put(kind, name, "", used)


def afresh(part: str, compute: Callable[[], object]) -> Any:
    """A `Recall` that remembers nothing."""
    return compute()
