"""What git's history proves: how old a line is, and what became of a path."""

import datetime
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.checkout import ask_git, ignored_among
from memorybank.git.notes import history_key
from memorybank.git.repository import own_paths
from memorybank.words.patterns import regex

# How many commits ago a file's lines were last changed.

_MOST_COUNTED = 10_000
_DAY = 24 * 60 * 60
_BLAMED = regex(r"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)  # the commit, the line then, the line now


class LineAge(NamedTuple):
    commits: int
    days: int
    """Up to the newest commit, so a project at rest does not age."""
    commit: str


def commit_ages(root: Path) -> dict[str, LineAge]:
    """For each recent commit of the project, how much has come since."""
    options = ("--topo-order", "--timestamp", f"-{_MOST_COUNTED}")
    listed = (ask_git(root, "rev-list", *options, "HEAD", *own_paths(root)) or "").split()
    times, commits = [int(time) for time in listed[::2]], listed[1::2]
    return {
        commit: LineAge(since, (times[0] - times[since]) // _DAY, commit[:7])
        for since, commit in enumerate(commits)
    }


def line_ages(file: Path, ages: dict[str, LineAge]) -> dict[int, LineAge]:
    """By line, from 1. One that is not committed yet is left out. A change of spacing does not count."""
    blame = ask_git(file.parent, "blame", "--porcelain", "--no-textconv", "-w", "--", file.name) or ""
    oldest = max(ages.values())
    return {
        int(line): ages.get(commit, oldest) for commit, line in _BLAMED.findall(blame) if commit.strip("0")
    }


def line_days(file: Path) -> dict[int, str]:
    """By line, from 1, the day on which it was written. One that is not committed yet counts as today's."""
    blame = ask_git(file.parent, "blame", "--line-porcelain", "--no-textconv", "-w", "--", file.name) or ""
    times = re.findall(r"(?m)^author-time (\d{1,11})$", blame)
    return {line: datetime.date.fromtimestamp(int(time)).isoformat() for line, time in enumerate(times, 1)}


# The paths that git once had and has no more, and what became of them.

_MOST_COMMITS = 5000
_MOST_RENAMES = 10
_LISTING = ("-z", "--relative", "--no-show-signature", "--no-ext-diff")


class Deletion(NamedTuple):
    commit: str
    renamed_to: str
    """Where the file or folder is now, if git can follow it."""


def names_of(path: str) -> Iterator[str]:
    """All the ways to name a file or its folders: `a/b/c` gives `a`, `a/b`, `b`, `b/c`, `c` and so on."""
    parts = path.split("/")
    for start in range(len(parts)):
        for end in range(start + 1, len(parts) + 1):
            yield "/".join(parts[start:end])


def _index(paths: Iterable[str]) -> dict[str, str]:
    """By each name, the first path that has it."""
    index: dict[str, str] = {}
    for path in paths:
        for name in names_of(path):
            index.setdefault(name, path)
    return index


class Deletions:
    def __init__(self, bank: Bank) -> None:
        self._bank, self._root = bank, bank.workspace.root
        self._renames_in = functools.cache(self._read_renames)

    def _read_deleted(self) -> dict[str, str]:
        options = ("--no-renames", "--diff-filter=D", "--name-only", "--format=%x01%h", f"-{_MOST_COMMITS}")
        deleted: dict[str, str] = {}
        for record in (ask_git(self._root, "log", *_LISTING, *options) or "").split("\x01")[1:]:
            commit, *paths = (field.strip("\n") for field in record.split("\0"))
            for path in filter(None, paths):
                deleted.setdefault(path, commit)
        return deleted

    @functools.cached_property
    def _deleted(self) -> dict[str, str]:
        """By path, the last commit that deleted it, the newest first."""
        key = history_key(self._bank.workspace)
        return dict(self._bank.cache.memo("deleted", "", key, self._read_deleted)) if key else {}

    @functools.cached_property
    def _gone(self) -> dict[str, str]:
        return _index(self._deleted)

    @functools.cached_property
    def _present(self) -> dict[str, str]:
        listed = ask_git(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
        return _index(listed.split("\0"))

    def _read_renames(self, commit: str) -> dict[str, str]:
        options = ("-M", "--diff-filter=R", "--name-status", "--format=")
        fields = (ask_git(self._root, "show", *_LISTING, *options, commit) or "").split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=False))

    def _followed(self, path: str) -> str:
        """A deleted file's present path, or nothing."""
        for _ in range(_MOST_RENAMES):
            path = self._renames_in(self._deleted[path]).get(path, "") if path in self._deleted else ""
            if not path or path in self._present:
                return path
        return ""

    def of(self, name: str) -> Deletion | None:
        """`name` is a file or a folder, from the root or from any folder below it.

        There is no proof for a bare `config.json` that was not at the root, which may be any such file.
        Nor is there for what git now ignores, which a build may write and a fresh clone lacks.
        """
        path = self._gone.get(name)
        if not path or name in self._present or (self._root / name).exists():
            return None
        if "/" not in name and path.partition("/")[0] != name:
            return None
        if ignored_among(self._root, [self._root / path]):
            return None
        within = f"/{path}/".partition(f"/{name}/")[2].rstrip("/")  # for a folder, the file in it
        now = self._followed(path)
        if within:
            now = now.removesuffix(f"/{within}") if now.endswith(f"/{within}") else ""
        return Deletion(self._deleted[path], now)
