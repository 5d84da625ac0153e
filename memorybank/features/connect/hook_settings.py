"""`mb connect --hooks`: put mb's hook lines into a host's settings, and take them out."""

import shlex
from collections.abc import Sequence

from memorybank.errors import MbError
from memorybank.features.connect.hook_lines import is_installed, lines_in
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.json_settings import JsonSettings
from memorybank.features.connect.recipe import HookFile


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


def has_hooks(edits: HostEdits, hooks: HookFile, host: str) -> bool:
    """Whether the settings have a line that mb wrote. Raises if they may, but cannot be parsed."""
    try:
        settings = _hook_settings(edits, hooks)
    except MbError:  # what cannot be read is no place where mb has written
        return False
    if f"mb hook {host} " not in (settings.text or ""):
        return False
    return any(_keys_to_own_handler(settings.get(e.keys), f"mb hook {host} {e.name}") for e in hooks.events)


def add_hooks(edits: HostEdits, hooks: HookFile, host: str, bank_arguments: Sequence[str]) -> None:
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


def remove_hooks(edits: HostEdits, hooks: HookFile, host: str) -> None:
    """Take out the lines that `add_hooks` wrote. Those that the user wrote stay."""
    settings = _hook_settings(edits, hooks)
    if f"mb hook {host} " not in (settings.text or ""):
        return
    for event in reversed(hooks.events):
        _uninstall(settings, event.keys, f"mb hook {host} {event.name}")
    edits.put(edits.folder.path(hooks.path), settings.text)
