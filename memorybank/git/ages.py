"""How many commits ago a file's lines were last changed."""

import re
from pathlib import Path
from typing import NamedTuple

from memorybank.git.run import ask_git, own_paths

_MOST_COUNTED = 10_000
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)  # the commit, the line then, the line now


class LineAge(NamedTuple):
    commits: int
    commit: str


def commit_ages(root: Path) -> dict[str, int]:
    """For each recent commit of the project, how many have come since."""
    listed = ask_git(root, "rev-list", "--topo-order", f"-{_MOST_COUNTED}", "HEAD", *own_paths(root)) or ""
    return {commit: since for since, commit in enumerate(listed.split())}


def line_ages(file: Path, ages: dict[str, int]) -> dict[int, LineAge]:
    """By line, from 1. One that is not committed yet is left out. A change of spacing does not count."""
    blame = ask_git(file.parent, "blame", "--porcelain", "--no-textconv", "-w", "--", file.name) or ""
    return {
        int(line): LineAge(ages.get(commit, len(ages)), commit[:7])
        for commit, line in _BLAMED.findall(blame)
        if commit.strip("0")
    }
