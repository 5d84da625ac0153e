"""Which hosts are connected, and what the files that they always load cost. Cheap enough for `mb status`."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import TextFile, read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.connect.hosts import HOSTS, INIT
from memorybank.features.connect.marked_blocks import find_block
from memorybank.features.connect.recipe import SCOPES, HostFolder, Recipe, host_folder

_MOST_FILES = 200


class Connection(NamedTuple):
    host: str
    scope: str
    files: list[str]
    """Those that are in every conversation, with what they import. From the root; whole, outside it."""
    tokens: int


class _ConnectedHost(NamedTuple):
    name: str
    scope: str
    folder: HostFolder
    loaded_texts: dict[Path, str]


def connections(bank: Bank) -> list[Connection]:
    """The hosts that have mb's rule, by scope and then by name. A file that cannot be read is left out."""
    hosts = list(_connected_hosts(bank.workspace))
    all_texts: dict[Path, str] = {}
    for host in hosts:
        all_texts |= host.loaded_texts
    counts = _token_counts(bank, all_texts)
    found = []
    for host in hosts:
        files = [host.folder.name(path) for path in host.loaded_texts]
        tokens = sum(counts[path] for path in host.loaded_texts)
        found.append(Connection(host.name, host.scope, files, tokens))
    return found


def _connected_hosts(workspace: Workspace) -> Iterator[_ConnectedHost]:
    for scope in SCOPES:
        for name, host in HOSTS.items():
            recipe = host.scopes.get(scope)
            if not recipe:
                continue
            folder = host_folder(workspace, host, scope)
            if not _has_rule(folder, recipe, name):
                continue
            texts = _always_loaded(folder, recipe)
            if host.reference:
                texts = _with_imported(folder, texts, host.reference)
            yield _ConnectedHost(name, scope, folder, texts)


def _read(folder: HostFolder, name: Path | str) -> TextFile | None:
    with contextlib.suppress(MbError, OSError, ValueError):
        if os.path.isfile(folder.follow(name)):
            return read_text(folder.path(name))
    return None


def _has_rule(folder: HostFolder, recipe: Recipe, host_name: str) -> bool:
    owners = {host_name, INIT} if host_name == "agents" else {host_name}
    for rule_file in recipe.rule:
        file = _read(folder, rule_file.path)
        if not file:
            continue
        with contextlib.suppress(MbError):
            block = find_block(file.text, "rule", rule_file.path)
            if block and block.owners & owners:
                return True
    return False


def _front_matter(text: str) -> dict[str, str]:
    """Its `key: value` lines. `mb status` must not wait for a YAML parser to load."""
    if not text.startswith("---") or "\n---" not in text:
        return {}
    settings = {}
    for line in text.partition("\n---")[0].splitlines():
        key, _, value = line.partition(":")
        settings[key] = value.strip(" \"'")
    return settings


def _is_unconditional(file: TextFile) -> bool:
    """Whether a rule is in every conversation, going by each host's front matter."""
    settings = _front_matter(file.text)
    if file.path.suffix == ".mdc":
        return settings.get("alwaysApply") == "true"
    if file.path.name.endswith(".instructions.md"):
        return settings.get("applyTo") in ("**", "**/*")
    return "paths" not in settings and settings.get("inclusion", "always") == "always"


def _first_matches(folder: HostFolder, alternatives: str) -> list[Path]:
    """The files of the first pattern that has any, in `AGENTS.override.md|AGENTS.md`."""
    with contextlib.suppress(OSError):
        for pattern in alternatives.split("|"):
            if paths := folder.matches(pattern):
                return paths[:_MOST_FILES]
    return []


def _always_loaded(folder: HostFolder, recipe: Recipe) -> dict[Path, str]:
    texts = {}
    for alternatives in recipe.loaded:
        for path in _first_matches(folder, alternatives):
            file = _read(folder, path)
            if file and _is_unconditional(file):
                texts[file.path] = file.text
    return texts


def _with_imported(folder: HostFolder, texts: dict[Path, str], reference: str) -> dict[Path, str]:
    """These files, those that they pull in, and so on."""
    texts = dict(texts)
    waiting = list(texts)
    while waiting and len(texts) < _MOST_FILES:
        importer = waiting.pop(0)
        for name in re.findall(reference, texts[importer])[:_MOST_FILES]:
            file = _read(folder, importer.parent / name) or _read(folder, name)
            if file and file.path not in texts:
                texts[file.path] = file.text
                waiting.append(file.path)
    return texts


def _token_counts(bank: Bank, texts: dict[Path, str]) -> dict[Path, int]:
    """Those that the cache lacks are counted in one go, which spares loading the full tokenizer."""
    counts = {path: bank.cache.get("rule", str(path), content_key(text)) for path, text in texts.items()}
    uncounted = [path for path, count in counts.items() if count is None]
    bank.count.learn(texts[path] for path in uncounted)
    for path in uncounted:
        counts[path] = bank.count(texts[path])
        bank.cache.put("rule", str(path), content_key(texts[path]), counts[path])
    return counts


def project_rules(workspace: Workspace) -> dict[Path, str]:
    """The project's rule files that any host always loads, whether or not mb is connected to it."""
    texts: dict[Path, str] = {}
    for host in HOSTS.values():
        texts |= _always_loaded(host_folder(workspace, host, "project"), host.scopes["project"])
    return texts
