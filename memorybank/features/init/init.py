"""`mb init`: start a bank, or add to one the roles that it lacks, and tell agents of it."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from memorybank.bank import config
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change, Touched, read_text
from memorybank.bank.registry import registration
from memorybank.bank.roles import LAYOUTS
from memorybank.bank.templates import BUILT_IN, render
from memorybank.bank.workspace import LOCATIONS, Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.hosts import INIT, host_named
from memorybank.features.connect.rules import Target, add_rule, target_of
from memorybank.features.connect.sites import Site
from memorybank.features.init.project_facts import read_facts
from memorybank.words.secrets import refuse_secrets


@dataclass(frozen=True)
class InitRequest:
    name: str | None = None
    brief: str | None = None
    layout: str = "full"
    templates: Path | None = None
    agents: Sequence[str] = ()
    """Hosts to connect besides AGENTS.md, or just "none" for no rule at all."""
    allow_secret: bool = False
    register: bool = False


class Outcome(NamedTuple):
    path: str
    """From the bank."""
    role: str
    outcome: str
    """created or kept."""


@dataclass(frozen=True)
class InitReport:
    bank: str
    files: list[Outcome]
    rules: list[Touched]
    notes: list[str]
    diff: str | None = None


def _template(role: str, folder: Path | None) -> tuple[str, Path]:
    """A team's template for the role if it has one, else mb's."""
    for name in (f"{role}.md.j2", f"{role}.md.jinja", f"{role}.md"):
        if folder and (folder / name).exists():
            return name, folder
    return f"{role}.md.j2", BUILT_IN / "bank"


def _remember_location(workspace: Workspace) -> Iterator[Change]:
    """A bank in a place of its own is named in the config, so that later commands need no --bank."""
    usual = any((workspace.root / location).is_dir() for location in LOCATIONS)
    if not (
        usual
        or workspace.bank_name in LOCATIONS
        or workspace.config.bank
        or workspace.bank_name.startswith("..")
    ):
        import tomlkit

        file = read_text(workspace.state("config.toml"), config.PATH)
        yield file.changed_to(tomlkit.dumps({"bank": workspace.bank_name}) + file.text)


def _rules(
    workspace: Workspace, agents: Sequence[str], target: Target
) -> tuple[list[Change], list[Touched], list[str]]:
    if "none" in agents:
        if set(agents) != {"none"}:
            raise MbError("--agent none cannot go with another --agent.", "Pass one or the other.")
        return [], [], []
    hosts = {INIT: host_named("agents")} | {name: host_named(name) for name in agents}
    draft, notes = HostEdits(Site(workspace.root, workspace)), []
    try:
        for owner, host in hosts.items():
            notes += add_rule(draft, host.scopes["project"], owner, target)
    except MbError as error:
        raise MbError(error.message, f"{error.hint} Or pass --agent none.") from None
    changes, touched, _ = draft.finish()
    return changes, touched, list(dict.fromkeys(notes))


def init(
    workspace: Workspace, request: InitRequest, today: datetime.date, *, dry_run: bool = False
) -> InitReport:
    if request.layout not in LAYOUTS:
        raise MbError(f"Unknown layout '{request.layout}'.", f"Use one of: {', '.join(LAYOUTS)}.")
    folder = request.templates and workspace.cwd / request.templates
    if folder and not any(_template(role, folder)[1] == folder for role in LAYOUTS["full"]):
        raise MbError(f"There are no templates in {folder}.", "Name each after its role: projectbrief.md.j2.")
    if not request.allow_secret:
        refuse_secrets(request.name, request.brief)
    facts = read_facts(workspace)
    values = facts._asdict() | {
        "name": " ".join((request.name or facts.name).split()),
        "description": (request.brief or facts.description).strip(),
        "layout": request.layout,
        "today": today.isoformat(),
    }

    def plan() -> tuple[list[Change], InitReport]:
        bank = Bank(workspace, dry_run=True)
        changes, outcomes = list(_remember_location(workspace)), []
        configured = bool(changes)
        for role in LAYOUTS[request.layout]:
            path = bank.roles.get(role, f"{role}.md")
            if not (kept := path in bank.files or path in bank.unreadable):
                name, source = _template(role, folder)
                changes.append(bank.file_at(path).content.changed_to(render(name, values, source)))
            outcomes.append(Outcome(path, role, "kept" if kept else "created"))
        if request.register:
            changes.append(registration(workspace))
        roles = bank.roles | {outcome.role: outcome.path for outcome in outcomes}
        edits, rules, notes = _rules(
            workspace, request.agents, target_of(workspace, roles, configured=configured)
        )
        return changes + edits, InitReport(str(workspace.bank), outcomes, rules, notes)

    report, diff = write(workspace, plan, dry_run=dry_run)
    return replace(report, diff=diff)
