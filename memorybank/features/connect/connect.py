"""`mb connect`: give a coding agent the rule, the hooks and the server, or take them away."""

import contextlib
import importlib.util
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memorybank.bank.bank import Bank
from memorybank.bank.files import Change, Touched
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.connect.hooks_and_server import add_hooks, add_server, remove_hooks, remove_server
from memorybank.features.connect.host_edits import HostEdits, remove_folders
from memorybank.features.connect.hosts import host_named
from memorybank.features.connect.recipe import Host, Setup
from memorybank.features.connect.rules import Target, add_rule, remove_rule, target_of
from memorybank.features.connect.sites import site_of


@dataclass(frozen=True)
class ConnectRequest:
    host: str
    hooks: bool = False
    mcp: bool = False
    scope: str = "project"
    remove: bool = False
    """Everything, or with `hooks` or `mcp` only that."""


@dataclass(frozen=True)
class ConnectReport:
    host: str
    scope: str
    files: list[Touched]
    notes: list[str]
    diff: str | None = None


def _add(draft: HostEdits, host: Host, request: ConnectRequest, target: Target) -> Iterator[str]:
    setup = host.scopes[request.scope]
    yield from add_rule(draft, setup, request.host, target)
    if request.hooks and setup.hooks:
        add_hooks(draft, setup.hooks, request.host, target.arguments)
    for server in setup.servers if request.mcp else ():
        yield from add_server(draft, server, request.host, target.arguments)
    for flag, asked, able in (("hooks", request.hooks, setup.hooks), ("mcp", request.mcp, setup.servers)):
        if asked and not able:
            yield f"--{flag} did nothing: it is not supported for {host.title} in the {request.scope} scope."
        if asked and flag in setup.notes:
            yield setup.notes[flag]
    if request.mcp and setup.servers and not importlib.util.find_spec("mcp"):
        yield "The server needs mb's `mcp` extra, which is not installed."


def _remove(draft: HostEdits, setup: Setup, request: ConnectRequest, target: Target) -> list[str]:
    everything = not (request.hooks or request.mcp)
    for server in setup.servers if everything or request.mcp else ():
        remove_server(draft, server, request.host)
    if setup.hooks and (everything or request.hooks):
        remove_hooks(draft, setup.hooks, request.host)
    return remove_rule(draft, setup, request.host, target) if everything else []


@contextlib.contextmanager
def _desk(workspace: Workspace, scope: str) -> Iterator[Workspace]:
    """Where the writer keeps its lock and old versions. A project gets no copy of a personal file."""
    if scope == "project":
        yield workspace
        return
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        yield workspace._replace(root=root, bank=root / "bank")


def connect(workspace: Workspace, request: ConnectRequest, *, dry_run: bool = False) -> ConnectReport:
    host = host_named(request.host)
    if request.scope not in host.scopes:
        raise MbError(
            f"{host.title} has no rule file that mb can write in the {request.scope} scope.",
            f"Use --scope {' or '.join(host.scopes)}.",
        )
    site = site_of(workspace, host, request.scope)

    def plan() -> tuple[list[Change], tuple[list[Touched], list[str], list[Path]]]:
        draft = HostEdits(site)
        target = target_of(workspace, Bank(workspace, dry_run=True).roles) if site.workspace else Target()
        if request.remove:
            notes = _remove(draft, host.scopes[request.scope], request, target)
        else:
            notes = list(_add(draft, host, request, target))
        changes, files, emptied = draft.finish()
        return changes, (files, notes, emptied)

    with _desk(workspace, request.scope) as desk:
        (files, notes, emptied), diff = write(desk, plan, dry_run=dry_run)
    if not dry_run:
        remove_folders(emptied)
    return ConnectReport(request.host, request.scope, files, notes, diff)
