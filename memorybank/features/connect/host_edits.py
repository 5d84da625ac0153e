"""Edits to hosts' files, gathered for one write, with the receipt that lets them be undone exactly."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.files import Change, TextFile, Touched, read_text
from memorybank.errors import MbError, newer_format
from memorybank.features.connect.recipe import HostFolder

# `connections.json`: what `mb connect --remove` must know and cannot see in the files themselves.
#
# Blocks and hook lines say that they are mb's. But a server does not say who registered it, and an emptied
# file, folder or pair of brackets does not say whether it was there before mb came. A project commits this.

_VERSION = 1
WHOLE = ""
"""The key in `Receipt.found` for a file or folder itself, as against a place in it."""


@dataclass
class Receipt:
    found: dict[str, dict[str, str]] = field(default_factory=dict)
    """By path, what was there and its exact text: `{".cursor/mcp.json": {"mcpServers": " "}}`.

    That is something empty, or the words of a block that a new owner has brought up to date.
    """
    servers: dict[str, list[str]] = field(default_factory=dict)
    """By path, the hosts for which mb registered its server in that file."""


def _parse_receipt(text: str | None, name: str) -> Receipt:
    """`name` is what errors call the file."""
    receipt = Receipt()
    try:
        stored = json.loads(text or "{}")
        if stored.get("version", _VERSION) > _VERSION:
            raise newer_format(name, stored["version"])
        for path, places in stored.get("found", {}).items():
            receipt.found[path] = {place: str(was) for place, was in places.items()}
        for path, hosts in stored.get("servers", {}).items():
            receipt.servers[path] = [str(host) for host in hosts]
    except (AttributeError, RecursionError, TypeError, ValueError):
        raise MbError(f"{name} is damaged.", "Restore it from git, or delete it.") from None
    return receipt


def _render_receipt(receipt: Receipt) -> str | None:
    """The file's text, or None if there is nothing to remember."""
    found = {path: places for path, places in receipt.found.items() if places}
    servers = {path: sorted(hosts) for path, hosts in receipt.servers.items() if hosts}
    if not (found or servers):
        return None
    stored = {"version": _VERSION, "found": found, "servers": servers}
    return json.dumps(stored, indent=2, sort_keys=True) + "\n"


# Edits to hosts' files, gathered for one write, with the receipt that lets them be undone exactly.


class FinishedEdits(NamedTuple):
    changes: list[Change]
    files: list[Touched]
    """What the changes do to each file."""
    emptied_folders: list[Path]
    """To be removed after the changes, the innermost first."""


def _receipt_path(folder: HostFolder) -> Path:
    if folder.workspace:
        return folder.workspace.state("connections.json")
    import platformdirs

    return (platformdirs.user_data_path("memorybank", appauthor=False) / "connections.json").resolve()


class HostEdits:
    """Nothing is written here: `finish` gives the changes for the one writer."""

    def __init__(self, folder: HostFolder) -> None:
        self.folder = folder
        self._originals: dict[Path, TextFile] = {}
        self._edited: dict[Path, str | None] = {}
        self._executable: set[Path] = set()
        self._receipt_path = _receipt_path(folder)
        self._receipt = _parse_receipt(self.text(self._receipt_path), folder.name(self._receipt_path))
        self._receipt_before = _render_receipt(self._receipt)

    def _original(self, path: Path) -> TextFile:
        if path not in self._originals:
            self._originals[path] = read_text(path, self.folder.name(path))
        return self._originals[path]

    def text(self, path: Path) -> str | None:
        """The file with the edits so far, or None if there is no such file."""
        if path in self._edited:
            return self._edited[path]
        original = self._original(path)
        return original.text if original.exists else None

    def put(self, path: Path, text: str | None, *, executable: bool = False) -> None:
        """Give the file this text, or with None delete it."""
        self._original(path)
        self._edited[path] = text
        if executable:
            self._executable.add(path)

    def found_empty(self, path: Path) -> dict[str, str]:
        """The receipt's notes on what was here before mb came, to read and to change."""
        return self._receipt.found.setdefault(self.folder.name(path), {})

    def server_owners(self, path: Path) -> list[str]:
        """The hosts for which mb registered its server in this file, to read and to change."""
        return self._receipt.servers.setdefault(self.folder.name(path), [])

    def finish(self) -> FinishedEdits:
        """The edits as changes, with that of the receipt among them."""
        deleted, written = [], []
        for change in self._changes():
            if change.after is not None:
                written.append(change.path)
                self._note_empty_folder_above(change.path)
            elif change.outcome == "removed":
                deleted.append(change.path)
        emptied = self._folders_emptied_by(deleted, written)

        receipt = _render_receipt(self._receipt)
        if receipt != self._receipt_before:
            self.put(self._receipt_path, receipt)
            if receipt is None and not self.folder.workspace:
                emptied += self._folders_emptied_by([self._receipt_path])

        changes = self._changes()
        files = [Touched(self.folder.name(change.path), change.outcome) for change in changes]
        return FinishedEdits(changes, files, emptied)

    def _changes(self) -> list[Change]:
        changes = []
        for path, text in self._edited.items():
            original = self._original(path)
            change = Change(path, original.data, None) if text is None else original.changed_to(text)
            changes.append(change._replace(executable=path in self._executable))
        return changes

    def _folders_above(self, path: Path) -> list[Path]:
        """Those that mb may have made, nearest first."""
        home = Path.home().resolve()
        if self.folder.workspace:
            limit = self.folder.top
        elif home in path.parents:
            limit = home
        else:
            places = (*self.folder.moved.values(), self.folder.top)
            limit = next((place for place in places if path.is_relative_to(place)), self.folder.top).parent
        return [folder for folder in path.parents if limit in folder.parents]

    def _note_empty_folder_above(self, path: Path) -> None:
        """An empty folder that gets a file of mb's must stay when that file goes."""
        existing = [folder for folder in self._folders_above(path) if folder.exists()]
        if existing and existing[0].is_dir() and not any(existing[0].iterdir()):
            self.found_empty(existing[0])[WHOLE] = ""

    def _folders_emptied_by(self, deleted: list[Path], written: Sequence[Path] = ()) -> list[Path]:
        """The folders that will hold nothing, less those that were empty before mb came."""
        above = {folder for path in deleted for folder in self._folders_above(path)}
        above -= {folder for path in written for folder in path.parents}
        emptied: list[Path] = []
        for folder in sorted(above, reverse=True):
            if set(folder.iterdir()) <= {*deleted, *emptied}:
                was_there = self.found_empty(folder).pop(WHOLE, None) is not None
                if not was_there:
                    emptied.append(folder)
        return emptied


def remove_folders(folders: list[Path]) -> None:
    """Remove those that are still empty."""
    for folder in folders:
        with contextlib.suppress(OSError):  # someone has just put a file in it
            folder.rmdir()
