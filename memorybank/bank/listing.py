"""Which files below the bank's folder belong to it, and which are passed over."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from memorybank.bank.files import LARGEST_FILE, MB
from memorybank.bank.plain_links import LONGEST_TARGET, follow_links, plain_link_target
from memorybank.bank.roles import role_named
from memorybank.errors import Finding, MbError

_NEVER_ENTERED = (".git", ".mb", "node_modules")
_EDITORS_OWN = (".#", "._")
_MARK_OF_A_CONFLICT = r"""(?ix)
    [ ]? \( [^()]* (?:conflicted[ ]copy|case[ ]conflict|conflict[ ]\d) [^()]* \)  # Dropbox, Nextcloud
    | \.sync-conflict-\d{8}-\d{6} [\w-]*                                       # Syncthing
    | [_-]conflict-\d{8}-\d{6}                                                 # ownCloud
    | -(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8} (?:-\d+)?                              # OneDrive
    | _(?:BACKUP|BASE|LOCAL|REMOTE)_\d+                                        # git mergetool
"""
_MARK_OF_A_COPY = r"(?: \(\d\)| \d| copy(?: \d)?| - Copy)$"
"""Google Drive's `progress (1)` and iCloud's `progress 2`. People name files so too: `phase 2`."""


def _original_of(path: str, paths: Collection[str]) -> str | None:
    """The file of which this one is a sync tool's copy, if it is."""
    stem, suffix = path[: -len(".md")], path[-len(".md") :]
    if not any(sign in stem for sign in " _-"):
        return None
    original = re.sub(_MARK_OF_A_CONFLICT, "", stem)
    if original == stem:
        original = re.sub(_MARK_OF_A_COPY, "", stem)
        if not role_named(original.rpartition("/")[2]):
            return None
    return original + suffix if original != stem and original + suffix in paths else None


class Listing:
    """One walk of a bank's folder. Every path is from the bank, with `/`."""

    def __init__(self, bank: Path, most_files: int, most_bytes: int) -> None:
        """Raises as soon as the bank is seen to be over either limit."""
        self.paths: list[str] = []
        self.links: dict[str, Path] = {}
        """Where each of the files that are links leads."""
        self.unreadable: dict[str, MbError] = {}
        self.passed_over: list[Finding] = []
        """What looks like part of the bank, and is not read."""
        self._bank = bank
        self._find_files(most_files, most_bytes)
        self._drop_second_names()
        self._drop_conflicted_copies()

    def _walk(self, folder: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            items = sorted(os.scandir(folder), key=lambda item: item.name)
        except OSError as error:
            if folder.exists():
                problem = MbError(f"{prefix or 'The bank'} cannot be read: {error.strerror}.")
                self.unreadable[prefix or "."] = problem
            return
        for item in items:
            if item.name in _NEVER_ENTERED or item.name.startswith(_EDITORS_OWN):
                continue
            if item.is_dir(follow_symlinks=False):
                yield from self._walk(Path(item.path), f"{prefix}{item.name}/")
            elif item.name.lower().endswith(".md"):
                yield prefix + item.name, item
            elif _is_link(item):
                self._note_if_folder(prefix + item.name)

    def _note_if_folder(self, link: str) -> None:
        """Following one could lead in a circle, or take a whole tree of other people's files for memory."""
        target = follow_links(self._bank / link)
        if os.path.isdir(target) and not target.is_relative_to(self._bank):
            message = "This is a link to a folder, so the files in it are not read."
            fix = "move the folder into the bank, and link to it from its old place"
            self.passed_over.append(Finding("linked-folder", link, 1, message, fix))

    def _find_files(self, most_files: int, most_bytes: int) -> None:
        size = 0
        for path, item in self._walk(self._bank, ""):
            self.paths.append(path)
            if _is_link(item):
                self.links[path] = follow_links(Path(item.path))
            with contextlib.suppress(OSError):
                size += min(item.stat().st_size, LARGEST_FILE)
            if len(self.paths) > most_files or size > most_bytes:
                limit = f"{most_bytes // MB} MB" if size > most_bytes else f"{most_files:,} files"
                raise MbError(
                    f"{self._bank} is over the limit of {limit} for a bank.",
                    "Check that it is the right folder, or move old files out of it.",
                )

    def _drop_second_names(self) -> None:
        """A link to one of the bank's own files would have it counted and written twice."""
        if self.links:
            own = {self._bank / path for path in self.paths if path not in self.links}
            self.paths = [path for path in self.paths if self.links.get(path) not in own]

    def _drop_conflicted_copies(self) -> None:
        """Such a copy has an older state of its file, which would be served beside the true one."""
        everything, kept = set(self.paths), []
        for path in self.paths:
            if original := _original_of(path, everything):
                message = f"This looks like a sync tool's copy of {original}, so it is not read."
                fix = f"move what is missing into {original} and delete the copy, or rename it"
                self.passed_over.append(Finding("conflicted-copy", path, 1, message, fix))
            else:
                kept.append(path)
        self.paths = kept


def _is_link(item: os.DirEntry[str]) -> bool:
    """Whether it is a link, or one that was checked out as a plain file."""
    if item.is_symlink():
        return True
    with contextlib.suppress(OSError):
        return item.stat().st_size <= LONGEST_TARGET and plain_link_target(Path(item.path)) is not None
    return False
