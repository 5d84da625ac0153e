"""How many commits ago a file's lines were last changed."""

import re
from pathlib import Path
from typing import NamedTuple

from memorybank.git.run import ask_git, own_paths

_MOST_COUNTED = 10_000
_DAY = 24 * 60 * 60
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)  # the commit, the line then, the line now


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
