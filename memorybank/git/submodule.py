"""A bank that has a repository of its own inside the project's, which records only one commit of it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.git.objects import GitFile, read_objects, rows_of
from memorybank.git.run import ask_git

# In a hook, the environment names the project's repository. These name the one in the current folder.
_ITS_OWN = ("--git-dir=.git", "--work-tree=.")


class Submodule(NamedTuple):
    folder: Path
    name: str
    """Its path from the top of the project."""

    def commit_in(self, rows: Sequence[GitFile], *, or_later: bool) -> str | None:
        """The commit that these rows of the project point at.

        `or_later` allows its own last commit, while there is work in it that is in no commit yet, or if the
        project does not track it at all. Else what was committed there since would go unguarded.
        """
        recorded = next((row.id for row in rows if row.path == self.name), None)
        if recorded:
            return "HEAD" if or_later and self._has_changes() else recorded
        was_plain_folder = any(row.path.startswith(f"{self.name}/") for row in rows)
        return "HEAD" if or_later and not was_plain_folder else None

    def _has_changes(self) -> bool:
        return bool(ask_git(self.folder, *_ITS_OWN, "diff", "--name-only", "--no-ext-diff", "HEAD"))

    def rows_at(self, commit: str | None) -> list[GitFile]:
        """Its files in that commit, by their paths from the top of the project."""
        listing = ask_git(self.folder, *_ITS_OWN, "ls-tree", "-r", "-z", commit) if commit else None
        return [row._replace(path=f"{self.name}/{row.path}") for row in rows_of(listing)]

    def read(self, objects: Sequence[str]) -> dict[str, bytes]:
        return read_objects(self.folder, objects, *_ITS_OWN)


def find_submodule(top: Path, bank: Path) -> Submodule | None:
    """The repository that is the bank, or holds it, below the project's top."""
    for folder in (bank, *bank.parents):
        if folder == top:
            break
        if os.path.lexists(folder / ".git"):
            return Submodule(folder, folder.relative_to(top).as_posix())
    return None
