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
from memorybank.features.connect.hook_settings import add_hooks, remove_hooks
from memorybank.features.connect.host_edits import FinishedEdits, HostEdits, remove_folders
from memorybank.features.connect.host_folder import host_folder
from memorybank.features.connect.hosts import host_named
from memorybank.features.connect.recipe import Host
from memorybank.features.connect.rule_text import NamedBank, named_bank
from memorybank.features.connect.rules import add_rule, remove_rule
from memorybank.features.connect.server_settings import add_server, remove_server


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


def connect(workspace: Workspace, request: ConnectRequest, *, dry_run: bool = False) -> ConnectReport:
    """Connect or disconnect one host in one scope. Either every file is written, or none."""
    host = host_named(request.host)
    if request.scope not in host.scopes:
        raise MbError(
            f"{host.title} has no rule file that mb can write in the {request.scope} scope.",
            f"Use --scope {' or '.join(host.scopes)}.",
        )
    folder = host_folder(workspace, host, request.scope)

    def plan() -> tuple[list[Change], tuple[FinishedEdits, list[str]]]:
        edits = HostEdits(folder)
        bank = NamedBank()
        if request.scope == "project":
            bank = named_bank(workspace, Bank(workspace, dry_run=True).roles)
        edit = _remove if request.remove else _add
        notes = edit(edits, host, request, bank)
        finished = edits.finish()
        return finished.changes, (finished, notes)

    with _workspace_for_writer(workspace, request.scope) as writers_workspace:
        (finished, notes), diff = write(writers_workspace, plan, dry_run=dry_run)
    if not dry_run:
        remove_folders(finished.emptied_folders)
    return ConnectReport(request.host, request.scope, finished.files, notes, diff)


def _add(edits: HostEdits, host: Host, request: ConnectRequest, bank: NamedBank) -> list[str]:
    """Returns notes for the user."""
    recipe = host.scopes[request.scope]
    notes = add_rule(edits, recipe, request.host, bank)
    if request.hooks and recipe.hooks:
        add_hooks(edits, recipe.hooks, request.host, bank.arguments)
    if request.mcp:
        for file in recipe.servers:
            notes += add_server(edits, file, request.host, bank.arguments)

    if request.hooks:
        notes += _notes_on_flag("hooks", host, request.scope, is_supported=bool(recipe.hooks))
    if request.mcp:
        notes += _notes_on_flag("mcp", host, request.scope, is_supported=bool(recipe.servers))
        if recipe.servers and not importlib.util.find_spec("mcp"):
            notes.append("The server needs mb's `mcp` extra, which is not installed.")
    return notes


def _notes_on_flag(flag: str, host: Host, scope: str, *, is_supported: bool) -> Iterator[str]:
    if not is_supported:
        yield f"--{flag} did nothing: it is not supported for {host.title} in the {scope} scope."
    if note := host.scopes[scope].notes.get(flag):
        yield note


def _remove(edits: HostEdits, host: Host, request: ConnectRequest, bank: NamedBank) -> list[str]:
    """Undo `_add`, in the opposite order. Returns notes for the user."""
    recipe = host.scopes[request.scope]
    everything = not (request.hooks or request.mcp)
    if everything or request.mcp:
        for file in recipe.servers:
            remove_server(edits, file, request.host)
    if (everything or request.hooks) and recipe.hooks:
        remove_hooks(edits, recipe.hooks, request.host)
    return remove_rule(edits, recipe, request.host, bank) if everything else []


@contextlib.contextmanager
def _workspace_for_writer(workspace: Workspace, scope: str) -> Iterator[Workspace]:
    """Where the writer keeps its lock and old versions. A project gets no copy of a personal file."""
    if scope == "project":
        yield workspace
        return
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        yield workspace._replace(root=root, bank=root / "bank")
