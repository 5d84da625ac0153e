"""What the tools of one server share: which project a call is for, and the forms of their answers."""

import json
import os
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from memorybank.bank.bank import open_workspace
from memorybank.bank.workspace import Workspace, find_workspace
from memorybank.errors import Finding, MbError, plain_data
from memorybank.words.secrets import masked, redact

# Which project a tool call is for. A server that cannot tell asks, and never guesses.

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


# What the tools of one server share, and the forms of their answers.


@dataclass
class ToolCall:
    """What every call says, whichever the tool."""

    project: str = ""
    client: str = ""
    root: Path | None = None
    """That of the bank which it has opened."""


CALL: ContextVar[ToolCall] = ContextVar("call")
"""The call that is being answered. The server sets it, so that no tool has to pass `project` along."""


@dataclass
class Session:
    projects: Projects
    remote: bool = False
    """Over HTTP, where many clients share the server and none of them need be on this machine."""
    ask_project: bool = False
    """Whether the host starts one server for all projects, in a folder that says nothing."""
    _chosen: dict[Path, str | None] = field(default_factory=dict)

    def workspace(self, *, required: bool = True, personal: bool = False, create: bool = False) -> Workspace:
        """Found anew for each call, since the bank and its config change while the server runs."""
        call = CALL.get()
        if personal and self.remote:
            raise MbError("A token opens this bank only.", "Leave out personal.")
        if personal:
            workspace = open_workspace(personal=True, create=create)
        else:
            # Cline's list of servers is per user, and an entry there may lack `--ask-project`.
            is_shared = self.ask_project or "cline" in call.client.lower()
            workspace = self.projects.open(call.project, trust_cwd=not is_shared, required=required)
        call.root = workspace.home
        return workspace._replace(is_alone=self.remote)

    @property
    def chosen(self) -> str | None:
        """The problem that the client last took up in this project. Only a hint: the store is asked too."""
        return self._chosen.get(self.workspace(required=False).root)

    def choose(self, id: str | None) -> None:
        # One client's choice must not steer the writes of another.
        if not self.remote:
            self._chosen[self.workspace(required=False).root] = id

    def check_reach(self, all_projects: bool) -> None:
        if all_projects and self.remote:
            raise MbError("A token opens this bank only.", "Leave out all_projects.")


def as_json(report: object) -> str:
    """The command line's `--json`, without the spaces and without credentials."""
    return json.dumps(plain_data(masked(report)), ensure_ascii=False, separators=(",", ":"))


def with_warnings(text: str, warnings: Iterable[Finding]) -> str:
    """The text and a line for each warning, without credentials."""
    return redact("\n".join([text, *(f"warning: {w.place}{w.message} → {w.fix}" for w in warnings)]))
