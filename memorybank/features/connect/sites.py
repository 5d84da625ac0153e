"""Where a host's files are: in the project, in the user's home, or in the organisation's folder."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.workspace import Workspace
from memorybank.features.connect.recipe import Host


class Site(NamedTuple):
    folder: Path
    """What the recipe's paths start from."""
    workspace: Workspace | None = None
    """For the project only. The user's own files may link anywhere; a clone's may not."""

    def path(self, name: Path | str) -> Path:
        return self.workspace.inside(name) if self.workspace else Path(os.path.realpath(self.folder / name))

    def name(self, path: Path) -> str:
        """From the root in a project, and whole elsewhere."""
        return (Path(os.path.relpath(path, self.folder)) if self.workspace else path).as_posix()

    def matches(self, pattern: str) -> list[Path]:
        """The files that match, with links not followed."""
        found = sorted(self.folder.glob(pattern)) if "*" in pattern else [self.folder / pattern]
        return [path for path in found if os.path.isfile(path)]


def site_of(workspace: Workspace, host: Host, scope: str) -> Site:
    if scope == "project":
        return Site(workspace.root, workspace)
    if scope == "user":
        folder = os.environ.get(host.home_variable) or os.path.expanduser(f"~/{host.home}")
    else:
        folder = os.environ.get("MB_ORG_DIR") or host.org.get(sys.platform, host.org["linux"])
    return Site(Path(os.path.abspath(folder)))
