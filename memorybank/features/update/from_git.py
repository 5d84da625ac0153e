"""`mb update --from-git`: draft an entry from the commits and changed files since the last one."""

import datetime
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.git.run import ask_git, own_paths, require_git
from memorybank.memory.memory import Memory
from memorybank.memory.unrecorded import newest, unrecorded
from memorybank.words.display import shorten

_MOST_COMMITS, _MOST_FILES = 20, 15


class Drafted(NamedTuple):
    title: str
    body: str


def _listed(label: str, paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_FILES} more" if len(paths) > _MOST_FILES else ""
    return f"{label}: {', '.join(f'`{path}`' for path in paths[:_MOST_FILES])}{more}." if paths else ""


def draft_from_git(workspace: Workspace, today: datetime.date) -> Drafted | None:
    """None where nothing has happened since the last entry."""
    require_git(workspace.root)
    bank = Bank(workspace, dry_run=True)
    last = newest(Memory(bank).records, today)
    found = unrecorded(bank, last)

    def git(*args: str) -> list[str]:
        lines = (ask_git(workspace.root, *args, *own_paths(workspace.root)) or "").split("\0")
        return list(dict.fromkeys(filter(None, map(str.strip, lines))))

    def code(paths: list[str]) -> list[str]:
        return sorted(path for path in paths if not workspace.is_memory(path))

    log = (
        "log",
        "-z",
        "--no-merges",
        "--no-show-signature",
        "--relative",
        *(found.selection if found else ()),
    )
    commits = git(*log, "--format=%s (%h)")[::-1]
    changed = _listed("Changed", code(git(*log, f"-{_MOST_COMMITS}", "--format=", "--name-only")))
    edited = git("diff", "-z", "--name-only", "--relative", "HEAD") + git(
        "ls-files", "-z", "-o", "--exclude-standard"
    )
    uncommitted = _listed("Not yet committed", code(edited))
    if not commits and (not uncommitted or (last and uncommitted in last.text)):
        return None

    title = shorten(commits[-1].rpartition(" (")[0], 70) if commits else "Work in progress"
    earlier = (
        [f"- and {len(commits) - _MOST_COMMITS} earlier commits"] if len(commits) > _MOST_COMMITS else []
    )
    bullets = "\n".join([*(f"- {line}" for line in commits[-_MOST_COMMITS:]), *earlier])
    more = f", and {len(commits) - 1} more" if len(commits) > 1 else ""
    return Drafted(title + more, "\n\n".join(filter(None, (bullets, changed, uncommitted))))
