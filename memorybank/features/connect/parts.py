"""The parts of a connection besides the rule: which a host has, and how to add or remove them."""

import contextlib
import importlib.util
import os
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.templates import render
from memorybank.errors import MbError
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.hosts import is_installed, lines_in, shell_line
from memorybank.features.connect.recipe import (
    ConnectionPart,
    HookFile,
    HookScripts,
    Recipe,
    RuleFile,
    ServerFile,
)
from memorybank.features.connect.rules import NamedBank, OwnedBlock, add_owner, owners_of, remove_owner
from memorybank.features.connect.settings import JsonSettings, TomlSettings
from memorybank.markdown.lines import with_line_end

# `mb connect --hooks`: put mb's hook lines into a host's settings, and take them out.


def _hook_settings(edits: HostEdits, hooks: HookFile) -> JsonSettings:
    path = edits.folder.path(hooks.path)
    return JsonSettings(edits.folder.name(path), edits.text(path), edits.found_empty(path), hooks.defaults)


def _keys_to_own_handler(handlers: object, command: str) -> list[str | int]:
    """The way from a list to a handler that mb put in it, or nothing if it has none.

    That is `[2]` for the third, or `[2, "hooks", 0]` where it shares a group with someone else's.
    """
    if not isinstance(handlers, list):
        return []
    for index, handler in enumerate(handlers):
        is_own = [is_installed(line, command) for line in lines_in(handler)]
        if not any(is_own):
            continue
        if all(is_own):
            return [index]
        if isinstance(handler, dict) and (inner := _keys_to_own_handler(handler.get("hooks"), command)):
            return [index, "hooks", *inner]
    return []


def _uninstall(settings: JsonSettings, list_keys: Sequence[str], command: str) -> None:
    while handler_keys := _keys_to_own_handler(settings.get(list_keys), command):
        settings.remove([*list_keys, *handler_keys])


def _has_hooks(edits: HostEdits, hooks: HookFile, host: str) -> bool:
    """Whether the settings have a line that mb wrote. Raises if they may, but cannot be parsed."""
    try:
        settings = _hook_settings(edits, hooks)
    except MbError:  # what cannot be read is no place where mb has written
        return False
    if f"mb hook {host} " not in (settings.text or ""):
        return False
    return any(_keys_to_own_handler(settings.get(e.keys), f"mb hook {host} {e.name}") for e in hooks.events)


def _add_hooks(edits: HostEdits, hooks: HookFile, host: str, bank_arguments: Sequence[str]) -> None:
    """Have the host run `mb hook` at each event. An older line of mb's, or one for another bank, goes."""
    settings = _hook_settings(edits, hooks)
    for event in hooks.events:
        bare_command = f"mb hook {host} {event.name}"
        handler = hooks.handler(event, f"{bare_command} {shlex.join(bank_arguments)}".strip())
        if set(lines_in(handler)) <= set(lines_in(settings.get(event.keys))):
            continue
        _uninstall(settings, event.keys, bare_command)
        user_wrote_one = any(bare_command in line for line in lines_in(settings.get(event.keys)))
        if not user_wrote_one:
            settings.add(event.keys, None, handler)
    edits.put(edits.folder.path(hooks.path), settings.text)


def _remove_hooks(edits: HostEdits, hooks: HookFile, host: str) -> None:
    """Take out the lines that `_add_hooks` wrote. Those that the user wrote stay."""
    settings = _hook_settings(edits, hooks)
    if f"mb hook {host} " not in (settings.text or ""):
        return
    for event in reversed(hooks.events):
        _uninstall(settings, event.keys, f"mb hook {host} {event.name}")
    edits.put(edits.folder.path(hooks.path), settings.text)


# `mb connect --hooks` for Cline, whose hooks are scripts in a folder, each named after its event.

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


def _add_scripts(edits: HostEdits, hooks: HookScripts, host: str, bank_arguments: Sequence[str]) -> list[str]:
    """Write a script for each event that has none of the user's. Returns notes for the user."""
    _remove_scripts(edits, hooks, host)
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


def _remove_scripts(edits: HostEdits, hooks: HookScripts, host: str) -> None:
    """Delete the scripts that `_add_scripts` wrote."""
    for path in own_scripts(edits, hooks, host):
        edits.put(path, None)


# `mb connect --mcp`: register `mb serve` in a host's list of MCP servers, and take it out.

_NAME = "mb"


def _server_settings(edits: HostEdits, file: ServerFile) -> JsonSettings | TomlSettings:
    path = edits.folder.path(file.path)
    name = edits.folder.name(path)
    if file.path.endswith(".toml"):
        return TomlSettings(name, edits.text(path), edits.found_empty(path))
    return JsonSettings(name, edits.text(path), edits.found_empty(path), defaults={})


def _owners(edits: HostEdits, file: ServerFile) -> list[str]:
    return edits.server_owners(edits.folder.follow(file.path))


def _in_use(edits: HostEdits, file: ServerFile) -> ServerFile:
    """The file under the name that mb has written to, else under one that exists, else under its usual."""
    spellings = [file._replace(path=path) for path in (file.path, *file.other_paths)]
    written = [spelling for spelling in spellings if _owners(edits, spelling)]
    existing = [spelling for spelling in spellings if edits.folder.matches(spelling.path)]
    return (written or existing or spellings)[0]


def _entry(file: ServerFile, arguments: Sequence[str]) -> dict[str, object]:
    if file.is_one_list:
        return {"type": "local", "command": ["mb", "serve", *arguments]}
    return {"command": "mb", "args": ["serve", *arguments]}


def _starts_as(present: object, entry: dict[str, object]) -> bool:
    """Whether the server is this one, with any settings that its host or the user has added."""
    return isinstance(present, dict) and all(present.get(key) == value for key, value in entry.items())


def _has_server(edits: HostEdits, file: ServerFile, host: str) -> bool:
    """Whether mb has registered its server here for the host."""
    return host in _owners(edits, _in_use(edits, file))


def _add_server(edits: HostEdits, file: ServerFile, host: str, bank_arguments: Sequence[str]) -> list[str]:
    """Register the server, unless the file has one of its name. Returns notes for the user."""
    file = _in_use(edits, file)
    path = edits.folder.path(file.path)
    settings = _server_settings(edits, file)
    owners = _owners(edits, file)
    wanted = _entry(file, [*bank_arguments, *file.flags])
    present = settings.get([file.key, _NAME])
    user_wrote_it = present is not None and not owners
    if present is None:
        settings.add([file.key], _NAME, wanted)
    elif owners and isinstance(settings, JsonSettings) and _starts_as(present, _entry(file, bank_arguments)):
        for flag in file.flags:  # which the first release did not pass
            settings.add([file.key, _NAME, "args"], None, flag)
    edits.put(path, settings.text)

    if not user_wrote_it and host not in owners:
        owners.append(host)
    if _starts_as(settings.get([file.key, _NAME]), wanted):
        return []
    return [f"{edits.folder.name(path)} has a different server named {_NAME}, which was left as it is."]


def _remove_server(edits: HostEdits, file: ServerFile, host: str) -> None:
    """Take the host off the server's owners. The server goes with the last of them."""
    file = _in_use(edits, file)
    owners = _owners(edits, file)
    if host not in owners:
        return
    owners.remove(host)
    settings = _server_settings(edits, file)
    if not owners and settings.get([file.key, _NAME]) is not None:
        settings.remove([file.key, _NAME])
        edits.put(edits.folder.path(file.path), settings.text)


# `mb connect --skill`: the longer routines as an Agent Skill, which a host loads only when it is needed.
#
# It is a marked block like the rule, since several hosts read one folder of skills.

HEADER = """\
---
name: memory-bank
description: Set up, review or distill a project's memory bank with the mb command. Use when asked to \
initialize, update, review, compress or distill the memory bank, when mb status warns, or when a write to a \
bank file was refused.
---
"""


def skill_text() -> str:
    """All that is below the front matter."""
    return render("skills/memory-bank.md.j2", {})


def _file(folder: str) -> RuleFile:
    return RuleFile(f"{folder}/memory-bank/SKILL.md", header=HEADER)


def _block(host: str) -> OwnedBlock:
    return OwnedBlock("skill", host, lambda _owners: skill_text())


def _has_skill(edits: HostEdits, folder: str, host: str) -> bool:
    """Whether mb has put the skill into this folder of skills for the host."""
    return host in owners_of(edits, _file(folder), "skill")


def _add_skill(edits: HostEdits, folder: str, host: str) -> None:
    add_owner(edits, _file(folder), _block(host))


def _remove_skill(edits: HostEdits, folder: str, host: str) -> None:
    remove_owner(edits, _file(folder), _block(host))


# The parts of a connection besides the rule: which a host has, and how to add or remove them.


def installed_parts(edits: HostEdits, recipe: Recipe, host: str) -> list[ConnectionPart]:
    """Those that mb wrote for the host, in this release or an earlier one."""
    has_lines = recipe.hooks and _has_hooks(edits, recipe.hooks, host)
    has_scripts = recipe.scripts and own_scripts(edits, recipe.scripts, host)
    is_installed = {
        ConnectionPart.HOOKS: has_lines or has_scripts,
        ConnectionPart.MCP: any(_has_server(edits, file, host) for file in recipe.servers),
        ConnectionPart.SKILL: recipe.skills and _has_skill(edits, recipe.skills, host),
    }
    return [part for part in ConnectionPart if is_installed[part]]


def add_parts(
    edits: HostEdits, recipe: Recipe, host: str, bank: NamedBank, parts: Collection[ConnectionPart]
) -> list[str]:
    """Write these parts, or bring them up to date. Returns notes for the user."""
    notes = []
    if ConnectionPart.HOOKS in parts and recipe.hooks:
        _add_hooks(edits, recipe.hooks, host, bank.arguments)
    if ConnectionPart.HOOKS in parts and recipe.scripts:
        notes += _add_scripts(edits, recipe.scripts, host, bank.arguments)
    if ConnectionPart.MCP in parts and recipe.servers:
        for file in recipe.servers:
            notes += _add_server(edits, file, host, bank.arguments)
        if not importlib.util.find_spec("mcp"):
            notes.append("The server needs mb's `mcp` extra, which is not installed.")
    if ConnectionPart.SKILL in parts and recipe.skills:
        _add_skill(edits, recipe.skills, host)
    return notes


def remove_parts(edits: HostEdits, recipe: Recipe, host: str, parts: Collection[ConnectionPart]) -> None:
    """Undo `add_parts`, in the opposite order."""
    if ConnectionPart.SKILL in parts and recipe.skills:
        _remove_skill(edits, recipe.skills, host)
    if ConnectionPart.MCP in parts:
        for file in recipe.servers:
            _remove_server(edits, file, host)
    if ConnectionPart.HOOKS in parts and recipe.scripts:
        _remove_scripts(edits, recipe.scripts, host)
    if ConnectionPart.HOOKS in parts and recipe.hooks:
        _remove_hooks(edits, recipe.hooks, host)
