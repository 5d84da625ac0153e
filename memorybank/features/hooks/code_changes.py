"""Ask git whether code has changed, for the reminder that the stop hook gives."""

import contextlib
import os

from memorybank.bank.cache import content_key
from memorybank.bank.workspace import Workspace
from memorybank.git.repository import ask_git


def _paths_from_git(workspace: Workspace, *arguments: str) -> set[str]:
    answer = ask_git(workspace.root, *arguments) or ""
    return {path for path in answer.split("\0") if path}


def changed_paths(workspace: Workspace, commit: str) -> list[str]:
    """What differs from the commit, whether or not it has been committed since. With no commit, all."""
    if commit:
        diff = ("diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--")
        tracked = _paths_from_git(workspace, *diff)
    else:
        tracked = _paths_from_git(workspace, "ls-files", "-z")
    untracked = _paths_from_git(workspace, "ls-files", "-z", "--others", "--exclude-standard")
    return sorted(tracked | untracked)


def _paths_that_connect_writes() -> set[str]:
    from memorybank.features.connect.hosts import HOSTS

    paths = set()
    for host in HOSTS.values():
        recipe = host.scopes["project"]
        for file in (*recipe.rule, *recipe.imports, *recipe.servers, recipe.hooks):
            if file:
                paths.add(file.path)
        paths.add(f"{recipe.skills}/memory-bank/SKILL.md")
        if recipe.scripts:
            paths.update(
                f"{f}/{name}" for f in recipe.scripts.folders for name in recipe.scripts.names.values()
            )
    return paths


def code_state(workspace: Workspace, commit: str) -> str:
    """A hash of how the code differs from the commit, or nothing if it does not.

    The bank, and the files that connect agents to it, are not code.
    """
    changed = changed_paths(workspace, commit)
    not_code = _paths_that_connect_writes() if changed else set()
    stamps = []
    for path in changed:
        if path in not_code or workspace.is_memory(path):
            continue
        stamps.append(path)
        with contextlib.suppress(OSError):  # it was deleted
            status = os.lstat(workspace.root / path)
            stamps.append(f"{status.st_size} {status.st_mtime_ns}")
    return content_key(*stamps) if stamps else ""
