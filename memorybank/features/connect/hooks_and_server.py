"""Register mb's hooks and its MCP server in a host's settings, and take them out."""

import shlex
from collections.abc import Sequence

from memorybank.features.connect.hook_lines import is_installed, lines_in, shell_line
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.recipe import EVENTS, Hooks, ServerEntry
from memorybank.features.connect.settings import JsonSettings, TomlSettings

_SERVER = "mb"


def _hook_settings(draft: HostEdits, hooks: Hooks) -> JsonSettings:
    path = draft.site.path(hooks.path)
    return JsonSettings(draft.site.name(path), draft.text(path), draft.found(path), hooks.defaults)


def _installed(handlers: object, command: str) -> list[str | int]:
    """The keys from a list to a handler of mb's in it, which may share a group with someone else's."""
    for at, handler in enumerate(handlers if isinstance(handlers, list) else ()):
        ours = [is_installed(line, command) for line in lines_in(handler)]
        if ours and all(ours):
            return [at]
        if any(ours) and isinstance(handler, dict) and (inner := _installed(handler.get("hooks"), command)):
            return [at, "hooks", *inner]
    return []


def _uninstall(settings: JsonSettings, keys: Sequence[str], command: str) -> None:
    while found := _installed(settings.get(keys), command):
        settings.remove([*keys, *found])


def add_hooks(draft: HostEdits, hooks: Hooks, host: str, arguments: Sequence[str]) -> None:
    settings = _hook_settings(draft, hooks)
    for event, keys in zip(EVENTS, hooks.lists, strict=True):
        bare = f"mb hook {host} {event}"
        command = f"{bare} {shlex.join(arguments)}".strip()
        if shell_line(command) not in lines_in(settings.get(keys)):
            _uninstall(settings, keys, bare)
            # A line that the user wrote for the same hook is enough.
            if not any(bare in line for line in lines_in(settings.get(keys))):
                settings.add(keys, None, hooks.handler(event, command))
    draft.put(draft.site.path(hooks.path), settings.text)


def remove_hooks(draft: HostEdits, hooks: Hooks, host: str) -> None:
    settings = _hook_settings(draft, hooks)
    if f"mb hook {host} " in (settings.text or ""):
        for event, keys in reversed(list(zip(EVENTS, hooks.lists, strict=True))):
            _uninstall(settings, keys, f"mb hook {host} {event}")
        draft.put(draft.site.path(hooks.path), settings.text)


def _server_settings(draft: HostEdits, server: ServerEntry) -> JsonSettings | TomlSettings:
    path = draft.site.path(server.path)
    file = draft.site.name(path), draft.text(path), draft.found(path)
    return TomlSettings(*file) if server.path.endswith(".toml") else JsonSettings(*file, {})


def add_server(draft: HostEdits, server: ServerEntry, host: str, arguments: Sequence[str]) -> list[str]:
    """Returns notes for the user."""
    path, settings = draft.site.path(server.path), _server_settings(draft, server)
    owners = draft.server_owners(path)
    entry = {"command": "mb", "args": ["serve", *arguments]}
    present = settings.get([server.key, _SERVER])
    if present is None:
        settings.add([server.key], _SERVER, entry)
    if (present is None or owners) and host not in owners:
        owners.append(host)
    draft.put(path, settings.text)
    if present in (None, entry):
        return []
    return [f"{draft.site.name(path)} has a different server named {_SERVER}, which was left as it is."]


def remove_server(draft: HostEdits, server: ServerEntry, host: str) -> None:
    path = draft.site.path(server.path)
    owners = draft.server_owners(path)
    if host in owners:
        owners.remove(host)
        settings = _server_settings(draft, server)
        if not owners and settings.get([server.key, _SERVER]) is not None:
            settings.remove([server.key, _SERVER])
            draft.put(path, settings.text)
