"""`mb connect --mcp`: register `mb serve` in a host's list of MCP servers, and take it out."""

from collections.abc import Sequence

from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.json_settings import JsonSettings
from memorybank.features.connect.recipe import ServerFile
from memorybank.features.connect.toml_settings import TomlSettings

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


def has_server(edits: HostEdits, file: ServerFile, host: str) -> bool:
    """Whether mb has registered its server here for the host."""
    return host in _owners(edits, _in_use(edits, file))


def add_server(edits: HostEdits, file: ServerFile, host: str, bank_arguments: Sequence[str]) -> list[str]:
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


def remove_server(edits: HostEdits, file: ServerFile, host: str) -> None:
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
