"""Edits to hosts' files, gathered for one write, with the receipt that lets them be undone exactly.

Blocks and hook lines say themselves that they are mb's. The receipt holds what files cannot say: who
registered a server, and which files, folders and brackets were already there, empty. A project commits it.
"""

import contextlib
import json
from pathlib import Path

from memorybank.bank.files import Change, TextFile, Touched, read_text
from memorybank.errors import MbError, newer_format
from memorybank.features.connect.sites import Site

VERSION = 1


def _receipt_path(site: Site) -> Path:
    if site.workspace:
        return site.workspace.state("connections.json")
    import platformdirs

    return (platformdirs.user_data_path("memorybank", appauthor=False) / "connections.json").resolve()


class HostEdits:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._read: dict[Path, TextFile] = {}
        self._edited: dict[Path, str | None] = {}
        self._receipt = _receipt_path(site)
        self._found: dict[str, dict[str, str]] = {}
        self._servers: dict[str, list[str]] = {}
        self._load()
        self._loaded = self._dump()

    def _load(self) -> None:
        name = self.site.name(self._receipt)
        try:
            stored = json.loads(self.text(self._receipt) or "{}")
            if stored.get("version", VERSION) > VERSION:
                raise newer_format(name, stored["version"])
            for path, parts in stored.get("found", {}).items():
                self._found[path] = {keys: str(text) for keys, text in parts.items()}
            self._servers = {path: list(map(str, hosts)) for path, hosts in stored.get("servers", {}).items()}
        except (AttributeError, RecursionError, TypeError, ValueError):
            raise MbError(f"{name} is damaged.", "Restore it from git, or delete it.") from None

    def _dump(self) -> str | None:
        found = {path: parts for path, parts in self._found.items() if parts}
        servers = {path: sorted(hosts) for path, hosts in self._servers.items() if hosts}
        stored = {"version": VERSION, "found": found, "servers": servers}
        return json.dumps(stored, indent=2, sort_keys=True) + "\n" if found or servers else None

    def text(self, path: Path) -> str | None:
        """The file as it stands in this draft, or None if there is none."""
        if path not in self._read:
            self._read[path] = read_text(path, self.site.name(path))
        return self._edited.get(path, self._read[path].text if self._read[path].exists else None)

    def put(self, path: Path, text: str | None) -> None:
        self.text(path)
        self._edited[path] = text

    def found(self, path: Path) -> dict[str, str]:
        """The receipt's notes on what was empty here before mb came, to read and to change."""
        return self._found.setdefault(self.site.name(path), {})

    def server_owners(self, path: Path) -> list[str]:
        """The hosts for which mb registered its server in this file, to read and to change."""
        return self._servers.setdefault(self.site.name(path), [])

    def _folders_above(self, path: Path) -> list[Path]:
        """Those that mb may have made, nearest first."""
        home = Path.home().resolve()
        outside = home if home in path.parents else self.site.folder.parent
        top = self.site.folder if self.site.workspace else outside
        return [folder for folder in path.parents if top in folder.parents]

    def _emptied(self, deleted: list[Path]) -> list[Path]:
        """The folders that will hold nothing, less those that were empty before mb came."""
        gone = list(deleted)
        for folder in sorted({f for path in deleted for f in self._folders_above(path)}, reverse=True):
            if set(folder.iterdir()) <= set(gone) and self.found(folder).pop("", None) is None:
                gone.append(folder)
        return gone[len(deleted) :]

    def _changes(self) -> list[Change]:
        return [
            Change(path, self._read[path].data, None) if text is None else self._read[path].changed_to(text)
            for path, text in self._edited.items()
        ]

    def finish(self) -> tuple[list[Change], list[Touched], list[Path]]:
        """The changes, what they do to each file, and the folders to remove after them."""
        for change in self._changes():
            nearest = next(filter(Path.exists, self._folders_above(change.path)), None)
            if change.after is not None and nearest and nearest.is_dir() and not any(nearest.iterdir()):
                self.found(nearest)[""] = ""
        emptied = self._emptied([change.path for change in self._changes() if change.outcome == "removed"])
        if (receipt := self._dump()) != self._loaded:
            self.put(self._receipt, receipt)
            if receipt is None and not self.site.workspace:
                emptied += self._emptied([self._receipt])
        changes = self._changes()
        return changes, [Touched(self.site.name(c.path), c.outcome) for c in changes], emptied


def remove_folders(folders: list[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):  # someone has just put a file in it
            folder.rmdir()
