"""Which hosts are connected, and what the files that they always load cost. Cheap enough for `mb status`."""

import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import read_text
from memorybank.errors import MbError
from memorybank.features.connect.hosts import HOSTS, INIT
from memorybank.features.connect.marked_blocks import find_block
from memorybank.features.connect.recipe import SCOPES, Host, Setup
from memorybank.features.connect.sites import Site, site_of

_MOST_FILES = 200


class Connection(NamedTuple):
    host: str
    scope: str
    files: list[str]
    """Those that are in every conversation, with what they import. From the root; whole, outside it."""
    tokens: int


def _read(site: Site, name: Path | str) -> tuple[Path, str] | None:
    with contextlib.suppress(MbError, OSError, ValueError):
        if os.path.isfile(site.folder / name):
            return (path := site.path(name)), read_text(path).text
    return None


def _is_connected(site: Site, setup: Setup, name: str) -> bool:
    for place in setup.rule:
        with contextlib.suppress(MbError):
            block = (file := _read(site, place.path)) and find_block(file[1], "rule", place.path)
            if block and (name in block.owners or (name == "agents" and INIT in block.owners)):
                return True
    return False


def _is_always(path: Path, text: str) -> bool:
    """Whether a rule is loaded unconditionally, going by each host's front matter."""
    front = text[: max(0, text.find("\n---", 3))] if text.startswith("---") else ""
    rows = (line.partition(":") for line in front.splitlines())
    keys = {key: value.strip(" \"'") for key, _, value in rows}
    if path.suffix == ".mdc":
        return keys.get("alwaysApply") == "true"
    if path.name.endswith(".instructions.md"):
        return keys.get("applyTo") in ("**", "**/*")
    return "paths" not in keys and keys.get("inclusion", "always") == "always"


def _loaded(site: Site, host: Host, setup: Setup) -> dict[Path, str]:
    texts: dict[Path, str] = {}
    for patterns in setup.loaded:
        with contextlib.suppress(OSError):
            names = next(filter(None, map(site.matches, patterns.split("|"))), [])
            files = filter(None, (_read(site, name) for name in names[:_MOST_FILES]))
            texts.update(file for file in files if _is_always(*file))
    waiting = list(texts) if host.reference else []
    while waiting and len(texts) < _MOST_FILES:
        path = waiting.pop(0)
        for name in re.findall(host.reference, texts[path])[:_MOST_FILES]:
            file = _read(site, path.parent / name) or _read(site, name)
            if file and file[0] not in texts:
                texts[file[0]] = file[1]
                waiting.append(file[0])
    return texts


def connections(bank: Bank) -> list[Connection]:
    """By scope, then by host. A file that cannot be read is left out."""
    found = []
    for scope in SCOPES:
        for name, host in HOSTS.items():
            if setup := host.scopes.get(scope):
                site = site_of(bank.workspace, host, scope)
                if _is_connected(site, setup, name):
                    found.append((name, scope, site, _loaded(site, host, setup)))
    texts = {path: text for *_, files in found for path, text in files.items()}
    counts = {path: bank.cache.get("rule", str(path), content_key(text)) for path, text in texts.items()}
    new = [path for path, count in counts.items() if count is None]
    bank.count.learn(texts[path] for path in new)
    for path in new:
        counts[path] = bank.count(texts[path])
        bank.cache.put("rule", str(path), content_key(texts[path]), counts[path])
    return [
        Connection(name, scope, [site.name(path) for path in files], sum(counts[path] for path in files))
        for name, scope, site, files in found
    ]
