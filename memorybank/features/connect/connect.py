"""`mb connect`: give a coding agent the rule, hooks, the server and the skill, or take them away."""

import contextlib
import importlib.util
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.files import Change, Touched
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import Finding, MbError
from memorybank.features.connect.host_edits import FinishedEdits, HostEdits, remove_folders
from memorybank.features.connect.hosts import HOSTS, INIT, host_named
from memorybank.features.connect.marked_blocks import find_block
from memorybank.features.connect.parts import add_parts, installed_parts, own_scripts, remove_parts
from memorybank.features.connect.recipe import ConnectionPart, Host, Recipe, host_folder
from memorybank.features.connect.rules import NamedBank, add_rule, bank_for_scope, owners_of, remove_rule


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


# `mb connect` with no name: which hosts are here, what is connected, and what needs mending.


class HostState(NamedTuple):
    host: str
    scope: str
    detected: bool
    """Whether its program, its folder in the user's home or its files in the project are there."""
    connected: list[str]
    """Any of rule, hooks, mcp and skill."""
    command: str
    """The one that connects all that it can have."""


@dataclass(frozen=True)
class SurveyReport:
    hosts: list[HostState]
    warnings: list[Finding]


def survey(workspace: Workspace) -> SurveyReport:
    """Every host that is detected or connected. Nothing is written, and no host is run."""
    report = SurveyReport([], [])
    for name, host in HOSTS.items():
        is_detected = _is_detected(workspace, host)
        for scope, recipe in host.scopes.items():
            connection = _HostInScope(workspace, name, scope, recipe)
            connected: list[str] = []
            try:
                for part in connection.connected():
                    connected.append(part)
                report.warnings.extend(connection.faults())
            except MbError as error:
                if is_detected or connected:
                    report.warnings.append(Finding("broken", None, None, error.message, error.hint))
            if connected or (is_detected and scope == "project"):
                command = connection.command(*(f"--{part}" for part in recipe.parts))
                report.hosts.append(HostState(name, scope, is_detected, connected, command))
    in_use = {part for state in report.hosts for part in state.connected}
    return SurveyReport(report.hosts, list(dict.fromkeys(report.warnings + _missing_programs(in_use))))


def _is_detected(workspace: Workspace, host: Host) -> bool:
    in_project = any(os.path.lexists(workspace.root / trace) for trace in host.traces)
    in_home = bool(host.home) and os.path.isdir(host_folder(workspace, host, "user").top)
    return in_project or in_home or bool(host.program and shutil.which(host.program))


def _missing_programs(in_use: set[str]) -> list[Finding]:
    found = []
    if in_use and not shutil.which("mb"):
        message = "mb is not on the PATH, so agents cannot run it."
        found.append(Finding("broken", None, None, message, "In mb's checkout, run: pipx install ."))
    if ConnectionPart.MCP in in_use and not importlib.util.find_spec("mcp"):
        message = "The server needs mb's `mcp` extra, which is not installed."
        found.append(Finding("broken", None, None, message, "In mb's checkout, run: pip install '.[mcp]'"))
    return found


class _HostInScope:
    def __init__(self, workspace: Workspace, name: str, scope: str, recipe: Recipe) -> None:
        self._name, self._scope, self._recipe = name, scope, recipe
        self._workspace = workspace
        self._folder = host_folder(workspace, HOSTS[name], scope)

    def command(self, *flags: str) -> str:
        scope = () if self._scope == "project" else ("--scope", self._scope)
        bank = bank_for_scope(self._workspace, self._scope).arguments
        return shlex.join(["mb", "connect", self._name, *flags, *scope, *bank])

    def _rule_owner(self, edits: HostEdits) -> str | None:
        """The name under which the host has the rule, if it has it."""
        owners = {owner for file in self._recipe.rule for owner in owners_of(edits, file, "rule")}
        if self._name in owners:
            return self._name
        return INIT if self._name == "agents" and INIT in owners else None

    def connected(self) -> Iterator[str]:
        """The rule comes first, so that it is known though the settings cannot be parsed."""
        edits = HostEdits(self._folder)
        if self._rule_owner(edits):
            yield "rule"
        yield from map(str, installed_parts(edits, self._recipe, self._name))

    def faults(self) -> list[Finding]:
        """A file is outdated if connecting again would change it. Raises if one cannot be parsed."""
        edits = HostEdits(self._folder)
        for file in self._recipe.rule:
            if self._folder.matches(file.path):
                find_block(edits.text(self._folder.path(file.path)) or "", "rule", file.path)
        owner = self._rule_owner(edits)
        parts = installed_parts(edits, self._recipe, self._name)
        if not (owner or parts):
            return []
        found = self._scripts_that_cannot_run(edits)
        bank = bank_for_scope(self._workspace, self._scope)
        add_rule(edits, self._recipe, owner or self._name, bank)
        add_parts(edits, self._recipe, self._name, bank, parts)
        for path, outcome in edits.finish().files:
            if outcome == "created":
                found.append(Finding("broken", path, None, "It is missing.", self.command()))
            elif outcome != "unchanged":
                found.append(Finding("outdated", path, None, "It is out of date.", self.command()))
        return found

    def _scripts_that_cannot_run(self, edits: HostEdits) -> list[Finding]:
        found = []
        for path in own_scripts(edits, self._recipe.scripts, self._name) if self._recipe.scripts else ():
            if not os.access(path, os.X_OK):
                fix = shlex.join(["chmod", "+x", str(path)])
                found.append(Finding("broken", self._folder.name(path), None, "It is not executable.", fix))
        return found
