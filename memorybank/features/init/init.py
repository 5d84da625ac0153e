"""`mb init`: start a bank, or add to one the roles that it lacks, and tell agents of it."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from memorybank.bank import config
from memorybank.bank.bank import Bank
from memorybank.bank.config import HOW_TO_NAME, language_name
from memorybank.bank.files import Change, Touched, read_text
from memorybank.bank.roles import LAYOUTS
from memorybank.bank.templates import BUILT_IN, render
from memorybank.bank.workspace import LOCATIONS, Workspace, registration
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.connect.host_edits import FinishedEdits, HostEdits, remove_folders
from memorybank.features.connect.host_folder import HostFolder
from memorybank.features.connect.hosts import INIT, host_named
from memorybank.features.connect.rule_text import NamedBank, named_bank
from memorybank.features.connect.rules import add_rule
from memorybank.features.init.likely_roles import role_notes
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
    language: str | None = None


class RoleFile(NamedTuple):
    """The file that has a role in the bank, and what `init` did about it."""

    path: str
    """From the bank."""
    role: str
    outcome: str
    """created or kept."""


@dataclass(frozen=True)
class InitReport:
    bank: str
    files: list[RoleFile]
    rules: list[Touched]
    notes: list[str]
    diff: str | None = None
    kept: int = 0
    """How many files the bank had, with a role or without."""


def init(
    workspace: Workspace, request: InitRequest, today: datetime.date, *, dry_run: bool = False
) -> InitReport:
    """Create the files of the layout that the bank lacks, and write the rule. No bank file is changed."""
    if request.layout not in LAYOUTS:
        raise MbError(f"Unknown layout '{request.layout}'.", f"Use one of: {', '.join(LAYOUTS)}.")
    team_templates = _team_templates(workspace.cwd / request.templates) if request.templates else {}
    if not request.allow_secret:
        refuse_secrets(request.name, request.brief)
    values = _template_values(workspace, request, today)
    settings = _settings(workspace, request)

    def plan() -> tuple[list[Change], tuple[InitReport, list[Path]]]:
        bank = Bank(workspace, dry_run=True)
        changes = [_config_change(workspace, settings)] if settings else []
        files = []
        for role in LAYOUTS[request.layout]:
            path = bank.roles.get(role, f"{role}.md")
            is_there = path in bank.files or path in bank.unreadable
            if not is_there:
                template = team_templates.get(role, BUILT_IN / "bank" / f"{role}.md.j2")
                text = render(template.name, values, template.parent)
                changes.append(bank.file_at(path).content.changed_to(text))
            files.append(RoleFile(path, role, "kept" if is_there else "created"))
        if request.register:
            changes.append(registration(workspace))

        roles = bank.roles | {file.role: file.path for file in files}
        named = named_bank(workspace, roles, configured="bank" in settings)
        named = named._replace(language=settings.get("language", named.language))
        rules, notes = _add_rules(workspace, request.agents, named)
        notes += role_notes(bank, [file.role for file in files if file.outcome == "created"])
        kept = len(bank.files) + len(bank.unreadable)
        report = InitReport(str(workspace.bank), files, rules.files, notes, kept=kept)
        return changes + rules.changes, (report, rules.emptied_folders)

    (report, emptied_folders), diff = write(workspace, plan, dry_run=dry_run)
    if not dry_run:
        remove_folders(emptied_folders)
    return replace(report, diff=diff)


def _team_templates(folder: Path) -> dict[str, Path]:
    """The templates in the folder given with `--templates`, by role."""
    templates: dict[str, Path] = {}
    for role in LAYOUTS["full"]:
        for name in (f"{role}.md.j2", f"{role}.md.jinja", f"{role}.md"):
            if (folder / name).exists():
                templates.setdefault(role, folder / name)
    if not templates:
        raise MbError(f"There are no templates in {folder}.", "Name each after its role: projectbrief.md.j2.")
    return templates


def _template_values(workspace: Workspace, request: InitRequest, today: datetime.date) -> dict[str, object]:
    """What a template may use. What the user typed outranks what the repository shows."""
    facts = read_facts(workspace)
    return facts._asdict() | {
        "name": " ".join((request.name or facts.name).split()),
        "description": (request.brief or facts.description).strip(),
        "layout": request.layout,
        "today": today.isoformat(),
    }


def _settings(workspace: Workspace, request: InitRequest) -> dict[str, str]:
    """What the config must say from now on, by key."""
    settings = {}
    if request.language is not None:
        if not (language := language_name(request.language)):
            raise MbError(f"'{request.language}' is not a language that mb can name.", f"Give {HOW_TO_NAME}.")
        settings["language"] = language
    # A first bank in a place of its own is named, so that later commands need no --bank.
    is_in_a_usual_place = workspace.bank_name in LOCATIONS
    is_outside = workspace.bank_name.startswith("..")
    has_a_bank = workspace.config.bank or any((workspace.root / name).is_dir() for name in LOCATIONS)
    if not (is_in_a_usual_place or is_outside or has_a_bank):
        settings["bank"] = workspace.bank_name
    return settings


def _config_change(workspace: Workspace, settings: Mapping[str, str]) -> Change:
    file = read_text(workspace.state("config.toml"), config.PATH)
    text = file.text
    for key, value in settings.items():
        text = config.with_setting(text, key, value)
    return file.changed_to(text)


def _add_rules(
    workspace: Workspace, agents: Sequence[str], bank: NamedBank
) -> tuple[FinishedEdits, list[str]]:
    """The rule in AGENTS.md and in each agent's own file, and notes for the user."""
    if "none" in agents:
        if set(agents) != {"none"}:
            raise MbError("--agent none cannot go with another --agent.", "Pass one or the other.")
        return FinishedEdits(changes=[], files=[], emptied_folders=[]), []
    hosts = {INIT: host_named("agents")} | {name: host_named(name) for name in agents}
    edits = HostEdits(HostFolder(workspace.root, workspace))
    notes = []
    try:
        for owner, host in hosts.items():
            notes += add_rule(edits, host.scopes["project"], owner, bank)
    except MbError as error:
        raise MbError(error.message, f"{error.hint} Or pass --agent none.") from None
    return edits.finish(), list(dict.fromkeys(notes))
