"""`mb connect --hooks` for Cline, whose hooks are scripts in a folder, each named after its event."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.features.connect.hook_lines import is_installed, shell_line
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.recipe import HookScripts
from memorybank.markdown.lines import with_line_end

_OPENING = "#!/bin/sh\n# Made by mb connect --hooks.\n"


class _Script(NamedTuple):
    path: Path
    command: str
    """Without any bank."""


def _scripts_in(edits: HostEdits, folder: str, hooks: HookScripts, host: str) -> Iterator[_Script]:
    for event, name in hooks.names.items():
        yield _Script(edits.folder.path(f"{folder}/{name}"), f"mb hook {host} {event}")


def _is_as_written(edits: HostEdits, script: _Script) -> bool:
    text = with_line_end(edits.text(script.path) or "")
    return text.startswith(_OPENING) and is_installed(text.removeprefix(_OPENING).strip(), script.command)


def own_scripts(edits: HostEdits, hooks: HookScripts, host: str) -> list[Path]:
    """Those that mb wrote, and that nobody has added to."""
    paths = []
    for folder in hooks.folders:
        with contextlib.suppress(MbError):  # what cannot be read is no place where mb has written
            paths += [s.path for s in _scripts_in(edits, folder, hooks, host) if _is_as_written(edits, s)]
    return paths


def _best_folder(edits: HostEdits, hooks: HookScripts) -> str:
    """The first that no file is in the way of, as a `.clinerules` file is of `.clinerules/hooks`."""
    for folder in hooks.folders:
        if not os.path.isfile(edits.folder.follow(folder.partition("/")[0])):
            return folder
    return hooks.folders[0]


def add_scripts(edits: HostEdits, hooks: HookScripts, host: str, bank_arguments: Sequence[str]) -> list[str]:
    """Write a script for each event that has none of the user's. Returns notes for the user."""
    remove_scripts(edits, hooks, host)
    notes = []
    for script in _scripts_in(edits, _best_folder(edits, hooks), hooks, host):
        command = f"{script.command} {shlex.join(bank_arguments)}".strip()
        users_text = edits.text(script.path)
        if users_text is None:
            edits.put(script.path, f"{_OPENING}{shell_line(command)}\n", executable=True)
        elif script.command not in users_text:
            name = edits.folder.name(script.path)
            notes.append(f"{name} is yours, so it was left as it is. Have it pass its input to: {command}")
    return notes


def remove_scripts(edits: HostEdits, hooks: HookScripts, host: str) -> None:
    """Delete the scripts that `add_scripts` wrote."""
    for path in own_scripts(edits, hooks, host):
        edits.put(path, None)
