"""Which project a tool call is for. A server that cannot tell asks, and never guesses."""

import os
from dataclasses import dataclass
from pathlib import Path

from memorybank.bank.bank import open_workspace
from memorybank.bank.workspace import Workspace, find_workspace
from memorybank.errors import MbError

_ASK = "Call again with project set to the absolute path of the root of the project that you are working in."


@dataclass(frozen=True)
class Projects:
    """Those that one server may reach."""

    cwd: Path
    bank: str | None = None
    """The one that was named at the start. It ties the server to its project."""
    listed: tuple[Path, ...] = ()
    """The roots given with `--project`. If there are any, the working directory counts for nothing."""
    closed: bool = False
    """Whether the server keeps to its own project, though none was named."""

    def open(self, project: str, *, trust_cwd: bool, required: bool) -> Workspace:
        """The workspace for a call whose `project` argument is this, or empty."""
        if self.bank or self.listed or self.closed:
            return self._open_one_of_ours(project, required)
        if not (project or trust_cwd):
            raise MbError("This server is shared by all of the user's projects, so nothing was done.", _ASK)
        folder = _folder(project) if project else self.cwd
        workspace = open_workspace(cwd=folder, required=False)
        if not _is_project(workspace):
            raise MbError(
                f"{folder} is not in a project: it has no memory bank and no git repository.",
                f"{_ASK} Run `mb init` there if it has no bank yet.",
            )
        if required:
            workspace.require_bank()
        return workspace

    def _open_one_of_ours(self, project: str, required: bool) -> Workspace:
        own = None
        if self.bank or not self.listed:
            own = find_workspace(self.bank, self.cwd, required=False).root
        roots = sorted({*self.listed, *([own] if own else [])})
        choices = f"Set project to one of: {', '.join(map(str, roots))}."
        if not project and len(roots) > 1:
            raise MbError("This server has several projects, so nothing was done.", choices)
        root = _absolute(project) if project else roots[0]
        if root not in roots:
            raise MbError("This server was not started for that project, so nothing was done.", choices)
        if root == own:
            return open_workspace(self.bank, cwd=self.cwd, required=required)
        return open_workspace(cwd=root, required=required)


def root_of(folder: Path) -> Path:
    """The root of the project that `--project` names."""
    return find_workspace(None, _folder(os.path.abspath(folder.expanduser())), required=False).root


def _absolute(project: str) -> Path:
    path = os.path.expanduser(project)
    if not os.path.isabs(path) or "\0" in path:
        raise MbError("project is not an absolute path, so nothing was done.", _ASK)
    return Path(os.path.realpath(path))


def _folder(project: str) -> Path:
    path = _absolute(project)
    if not os.path.isdir(path):
        raise MbError(f"There is no folder {path}.", "Give the path of a project's root.")
    return path


def _is_project(workspace: Workspace) -> bool:
    return workspace.has_bank or any((workspace.root / mark).exists() for mark in (".git", ".mb"))
