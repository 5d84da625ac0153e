"""What the tools of one server share, and the forms of their answers."""

import json
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError, plain_data
from memorybank.mcp.projects import Projects
from memorybank.words.secrets import masked, redact


class ToolCall(NamedTuple):
    """What every call says, whichever the tool."""

    project: str = ""
    client: str = ""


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

    def workspace(self, *, required: bool = True) -> Workspace:
        """Found anew for each call, since the bank and its config change while the server runs."""
        call = CALL.get()
        # Cline's list of servers is per user, and an entry there may lack `--ask-project`.
        is_shared = self.ask_project or "cline" in call.client.lower()
        return self.projects.open(call.project, trust_cwd=not is_shared, required=required)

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
