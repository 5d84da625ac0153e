"""`mb connect`: give a coding agent the rule, hooks, the server and the skill, or take them away."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memorybank.bank.files import Change, Touched
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.connect.host_edits import FinishedEdits, HostEdits, remove_folders
from memorybank.features.connect.host_folder import host_folder
from memorybank.features.connect.hosts import host_named
from memorybank.features.connect.parts import add_parts, installed_parts, remove_parts
from memorybank.features.connect.recipe import ConnectionPart, Host
from memorybank.features.connect.rule_text import NamedBank, bank_for_scope
from memorybank.features.connect.rules import add_rule, remove_rule


@dataclass(frozen=True)
class ConnectRequest:
    host: str
    parts: Sequence[ConnectionPart] = ()
    """What is wanted besides the rule."""
    scope: str = "project"
    remove: bool = False
    """Everything, or with `parts` only those."""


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
        bank = bank_for_scope(workspace, request.scope)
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
    """Write what is asked for, and bring what is there up to date. Returns notes for the user."""
    recipe = host.scopes[request.scope]
    parts = {*request.parts, *installed_parts(edits, recipe, request.host)}
    notes = add_rule(edits, recipe, request.host, bank)
    notes += add_parts(edits, recipe, request.host, bank, parts)
    for part in request.parts:
        if part not in recipe.parts:
            where = f"for {host.title} in the {request.scope} scope"
            notes.append(f"--{part} did nothing: it is not supported {where}.")
        if part in recipe.notes:
            notes.append(recipe.notes[part])
    return notes


def _remove(edits: HostEdits, host: Host, request: ConnectRequest, bank: NamedBank) -> list[str]:
    """Undo `_add`. Returns notes for the user."""
    recipe = host.scopes[request.scope]
    remove_parts(edits, recipe, request.host, request.parts or list(ConnectionPart))
    return [] if request.parts else remove_rule(edits, recipe, request.host, bank)


@contextlib.contextmanager
def _workspace_for_writer(workspace: Workspace, scope: str) -> Iterator[Workspace]:
    """Where the writer keeps its lock and old versions. A project gets no copy of a personal file."""
    if scope == "project":
        yield workspace
        return
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        yield workspace._replace(root=root, bank=root / "bank")
