"""`mb connect --mcp`: register `mb serve` in a host's list of MCP servers, and take it out."""

from collections.abc import Sequence

from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.json_settings import JsonSettings
from memorybank.features.connect.recipe import ServerFile
from memorybank.features.connect.toml_settings import TomlSettings

_NAME = "mb"


def _settings(edits: HostEdits, file: ServerFile) -> JsonSettings | TomlSettings:
    path = edits.folder.path(file.path)
    name = edits.folder.name(path)
    if file.path.endswith(".toml"):
        return TomlSettings(name, edits.text(path), edits.found_empty(path))
    return JsonSettings(name, edits.text(path), edits.found_empty(path), defaults={})


def add_server(edits: HostEdits, file: ServerFile, host: str, bank_arguments: Sequence[str]) -> list[str]:
    """Register the server, unless the file has one of its name. Returns notes for the user."""
    path = edits.folder.path(file.path)
    settings = _settings(edits, file)
    wanted = {"command": "mb", "args": ["serve", *bank_arguments]}
    present = settings.get([file.key, _NAME])
    if present is None:
        settings.add([file.key], _NAME, wanted)
    edits.put(path, settings.text)

    owners = edits.server_owners(path)
    user_wrote_it = present is not None and not owners
    if not user_wrote_it and host not in owners:
        owners.append(host)
    if present in (None, wanted):
        return []
    return [f"{edits.folder.name(path)} has a different server named {_NAME}, which was left as it is."]


def remove_server(edits: HostEdits, file: ServerFile, host: str) -> None:
    """Take the host off the server's owners. The server goes with the last of them."""
    path = edits.folder.path(file.path)
    owners = edits.server_owners(path)
    if host not in owners:
        return
    owners.remove(host)
    settings = _settings(edits, file)
    if not owners and settings.get([file.key, _NAME]) is not None:
        settings.remove([file.key, _NAME])
        edits.put(path, settings.text)
