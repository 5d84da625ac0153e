"""Add the guard's line to the pre-commit hook, or take it out."""

import os
import re
import shlex
from pathlib import Path

from memorybank.bank.files import Change, TextFile, confine, read_text
from memorybank.bank.workspace import find_workspace
from memorybank.errors import MbError
from memorybank.features.connect.single_lines import with_line, without_line
from memorybank.git.hook_places import GUARD_COMMAND, HookPlace, former_places
from memorybank.git.revisions import Repository

# Only a loss stops the commit: not a missing or broken mb, nor another program of that name.
_GUARD = (
    'case "$(mb --version 2>/dev/null)" in "mb "*) mb check --only loss --staged{bank} '
    "|| [ $? -ne 1 ] || exit 1 ;; esac # added by mb connect git"
)
_KEPT = "pre-commit.before-mb"
"""Where a hook goes that is no shell script, and so cannot be given a line."""
_NEW_HOOK = "#!/bin/sh\n# Made by mb connect git --hooks.\n"
_RUN_KEPT = f'exec "$(dirname "$0")/{_KEPT}" "$@"\n'
_SHELL = re.compile(r"#!.*[/ ](?:ba|da|k|z)?sh\b")
"""`#!/bin/sh` or `#!/usr/bin/env bash`."""


def _guard_line(repository: Repository) -> str:
    """It names the bank only where mb would not find it from the top."""
    bank = repository.workspace.bank
    if "MB_BANK" not in os.environ and find_workspace(None, repository.top, create=True).bank == bank:
        return _GUARD.format(bank="")
    return _GUARD.format(bank=f" --bank={shlex.quote(repository.name(bank))}")


def _read_hook(repository: Repository, path: Path) -> TextFile:
    path = Path(os.path.abspath(path))
    git_folder = repository.git_path("config").parent.resolve()
    # Hooks kept in the working tree come with a clone, and so could a link that leads out of it.
    if path.is_relative_to(repository.top) and not path.is_relative_to(git_folder):
        path = confine(path, repository.top)
    return read_text(path)


def _with_guard_first(hook: TextFile, guard: str) -> Change:
    """Before the hook's own commands, any of which may end it."""
    if hook.text.startswith(_NEW_HOOK):
        opening_lines = _NEW_HOOK.count("\n")
    else:
        opening_lines = 1 if hook.text.startswith("#!") and "\n" in hook.text else 0
    return hook.changed_to(with_line(hook.text, guard, at=opening_lines))


def add_guard(repository: Repository, place: HookPlace) -> list[Change]:
    hook, guard = _read_hook(repository, place.path), _guard_line(repository)
    if not hook.exists:
        return [hook.changed_to(with_line(_NEW_HOOK, guard))._replace(executable=True)]
    if place.run_by_shell:
        return [_with_guard_first(hook, guard)]
    if not os.access(hook.path, os.X_OK):
        raise MbError(
            f"{hook.path} is not executable, so git does not run it.", "Make it executable, or delete it."
        )
    if _SHELL.match(hook.text) and "\n" in hook.text:
        return [_with_guard_first(hook, guard)]  # in place, because hook managers go by their script's name
    kept = _read_hook(repository, place.path.with_name(_KEPT))
    if kept.exists or place.path.is_symlink():
        raise MbError(
            f"{hook.path} is not a shell script, and cannot be moved to {_KEPT}.",
            f"Make it run: {GUARD_COMMAND}",
        )
    return [
        Change(kept.path, None, hook.data, executable=True),
        Change(hook.path, hook.data, (with_line(_NEW_HOOK, guard) + _RUN_KEPT).encode()),
    ]


def _remove_from(repository: Repository, path: Path, guard: str) -> list[Change]:
    try:
        hook = _read_hook(repository, path)
    except MbError:
        return []  # one that cannot be read was never given the line
    rest = without_line(hook.text, guard)
    if rest == hook.text:
        return []
    if rest == _NEW_HOOK:
        return [Change(hook.path, hook.data, None)]
    if rest == _NEW_HOOK + _RUN_KEPT:
        kept = _read_hook(repository, path.with_name(_KEPT))
        return [Change(hook.path, hook.data, kept.data), Change(kept.path, kept.data, None)]
    return [hook.changed_to(rest)]


def remove_guard(repository: Repository) -> list[Change]:
    guard = _guard_line(repository)
    changes: dict[Path, Change] = {}  # two places may be one file
    for path in former_places(repository):
        changes.update((change.path, change) for change in _remove_from(repository, path, guard))
    return list(changes.values())
