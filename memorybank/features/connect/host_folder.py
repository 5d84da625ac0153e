"""Where a host's files are: in the project, in the user's home, or in the organisation's folder."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.files import follow_links, plain_link_target
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.connect.recipe import Host


class HostFolder(NamedTuple):
    """The folder that a recipe's paths start from."""

    top: Path
    workspace: Workspace | None = None
    """For the project only. The user's own files may link anywhere; a clone's may not."""
    moved: Mapping[Path, Path] = {}
    """What the environment has moved out of the folder, and where to."""

    def follow(self, name: Path | str) -> Path:
        """Where the name leads through any links, even out of the project."""
        return follow_links(_after_moves(self.top / name, self.moved))

    def path(self, name: Path | str) -> Path:
        """The file to read or write for this name. One outside the project is refused."""
        path = self.follow(name)
        if plain_link_target(path):
            raise MbError(
                f"{self.name(path)} is a link, checked out as a plain file, that leads in a circle.",
                "Replace the link with a file or folder.",
            )
        if not self.workspace:
            return path
        self.workspace.inside(name)  # so that an error names a real link, and not its target
        return self.workspace.inside(path)

    def name(self, path: Path) -> str:
        """What messages call the file: from the root in a project, and whole elsewhere."""
        if self.workspace:
            path = Path(os.path.relpath(path, self.top))
        return path.as_posix()

    def matches(self, pattern: str) -> list[Path]:
        """The files that match, each under its own name though it be a link."""
        found = sorted(self.top.glob(pattern)) if "*" in pattern else [self.top / pattern]
        return [path for path in found if os.path.isfile(self.follow(path))]


def _after_moves(path: Path, moves: Mapping[Path, Path]) -> Path:
    for usual, actual in moves.items():
        if path.is_relative_to(usual):
            return actual / path.relative_to(usual)
    return path


def _users_folder(host: Host) -> HostFolder:
    home = Path(os.path.abspath(os.path.expanduser("~")))
    moves = {}
    for variable, usual in host.moved_by.items():
        if actual := os.environ.get(variable, "").strip():
            moves[home / usual] = Path(os.path.abspath(actual))
    usual_top = home / host.home
    top = _after_moves(usual_top, moves)
    inner = [usual for usual in moves if usual_top in usual.parents]
    return HostFolder(top, moved={top / usual.relative_to(usual_top): moves[usual] for usual in inner})


def host_folder(workspace: Workspace, host: Host, scope: str) -> HostFolder:
    """The folder in which the host looks for its files of this scope."""
    if scope == "project":
        return HostFolder(workspace.root, workspace)
    if scope == "user":
        return _users_folder(host)
    top = os.environ.get("MB_ORG_DIR") or host.org.get(sys.platform, host.org["linux"])
    return HostFolder(Path(os.path.abspath(top)))
