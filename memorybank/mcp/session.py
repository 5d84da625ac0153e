"""What the tools of one server share, and the forms of their answers."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from memorybank.bank.opening import open_workspace
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.reports import Finding, plain_data


@dataclass
class Session:
    bank: str | None
    cwd: Path
    remote: bool = False
    """Over HTTP, where many clients share the server and none of them need be on this machine."""
    chosen: str | None = None
    """The problem that the client last started or took up. Only a hint: the store is asked every time."""

    def workspace(self, *, required: bool = True) -> Workspace:
        """Found anew for each call, since the bank and its config change while the server runs."""
        return open_workspace(self.bank, cwd=self.cwd, required=required)

    def choose(self, id: str | None) -> None:
        # One client's choice must not steer the writes of another.
        self.chosen = None if self.remote else id

    def check_reach(self, all_projects: bool) -> None:
        if all_projects and self.remote:
            raise MbError("A token opens this bank only.", "Leave out all_projects.")


def as_json(report: object) -> str:
    """The command line's `--json`, without the spaces."""
    return json.dumps(plain_data(report), ensure_ascii=False, separators=(",", ":"))


def with_warnings(text: str, warnings: Iterable[Finding]) -> str:
    return "\n".join([text, *(f"warning: {w.place}{w.message} → {w.fix}" for w in warnings)])
