"""`mb update --from-git`: draft an entry from the commits and changed files since the last one."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.checkout import ask_git
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.git.repository import own_paths, require_git
from memorybank.memory.health import last_written, unrecorded
from memorybank.memory.memory import Memory
from memorybank.words.display import shorten

_MOST_COMMITS, _MOST_FILES = 20, 15
_LOG = ("log", "-z", "--no-merges", "--no-show-signature", "--relative")


class Drafted(NamedTuple):
    title: str
    body: str


def _ask(workspace: Workspace, *args: str) -> list[str]:
    """What git lists, each item once."""
    answer = ask_git(workspace.root, *args, *own_paths(workspace.root)) or ""
    items = (item.strip() for item in answer.split("\0"))
    return list(dict.fromkeys(filter(None, items)))


def _file_list(workspace: Workspace, label: str, paths: Sequence[str]) -> str:
    """A sentence that names the project's own files among these; empty if there are none."""
    code = sorted(path for path in paths if not workspace.is_memory(path))
    if not code:
        return ""
    names = ", ".join(f"`{path}`" for path in code[:_MOST_FILES])
    more = f" and {len(code) - _MOST_FILES} more" if len(code) > _MOST_FILES else ""
    return f"{label}: {names}{more}."


def _commit_list(commits: Sequence[str]) -> str:
    bullets = [f"- {commit}" for commit in commits[-_MOST_COMMITS:]]
    if len(commits) > _MOST_COMMITS:
        bullets.append(f"- and {len(commits) - _MOST_COMMITS} earlier commits")
    return "\n".join(bullets)


def _title(commits: Sequence[str]) -> str:
    if not commits:
        return "Work in progress"
    latest_subject = shorten(commits[-1].rpartition(" (")[0], 70)
    return latest_subject + (f", and {len(commits) - 1} more" if len(commits) > 1 else "")


def draft_from_git(workspace: Workspace, today: datetime.date) -> Drafted | None:
    """None where nothing has happened since the last entry."""
    if workspace.is_personal:
        raise MbError("--from-git tells of a project, and the personal bank has none.", "Leave it out.")
    require_git(workspace.root)
    bank = Bank(workspace, dry_run=True)
    last = last_written(Memory(bank), today)
    since_last = unrecorded(bank, last)
    log = (*_LOG, *since_last.selection) if since_last else _LOG

    commits = _ask(workspace, *log, "--format=%s (%h)")[::-1]
    committed_paths = _ask(workspace, *log, f"-{_MOST_COMMITS}", "--format=", "--name-only")
    edited_paths = _ask(workspace, "diff", "-z", "--name-only", "--relative", "HEAD")
    new_paths = _ask(workspace, "ls-files", "-z", "-o", "--exclude-standard")
    changed = _file_list(workspace, "Changed", committed_paths)
    uncommitted = _file_list(workspace, "Not yet committed", edited_paths + new_paths)
    if not commits and (not uncommitted or (last and uncommitted in last.text)):
        return None
    return Drafted(_title(commits), "\n\n".join(filter(None, (_commit_list(commits), changed, uncommitted))))
