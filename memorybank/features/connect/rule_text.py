"""The words of the rule that teaches an agent the routine, for one bank or for any."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.config import ENGLISH_NAME
from memorybank.bank.templates import render
from memorybank.bank.workspace import LOCATIONS, Workspace


class NamedBank(NamedTuple):
    """The bank that a rule points at. A rule for every project names none."""

    path: str = ""
    """From the root."""
    arguments: tuple[str, ...] = ()
    """What a command needs in order to find it."""
    roles: Mapping[str, str] = {}
    language: str = ENGLISH_NAME


def _is_found_unaided(workspace: Workspace) -> bool:
    """Whether a command that is run at the root, with no `--bank`, takes this bank."""
    candidates = [workspace.config.bank] if workspace.config.bank else LOCATIONS
    for name in candidates:
        folder = workspace.root / name
        if folder.is_dir() or folder == workspace.bank:
            return folder.resolve() == workspace.bank
    return False


def named_bank(workspace: Workspace, roles: Mapping[str, str], *, configured: bool = False) -> NamedBank:
    """The workspace's bank. `configured` says that the same write names it in the config."""
    needs_flag = not (configured or _is_found_unaided(workspace))
    arguments = ("--bank", workspace.bank_name) if needs_flag else ()
    return NamedBank(workspace.bank_name, arguments, roles, workspace.config.language)


def bank_for_scope(workspace: Workspace, scope: str) -> NamedBank:
    """The bank that a connection in this scope is for."""
    if scope != "project":
        return NamedBank()
    return named_bank(workspace, Bank(workspace, dry_run=True).roles)


def rule_text(bank: NamedBank, owners: frozenset[str]) -> str:
    """The rule, with the extra steps of those hosts among its owners that have any."""
    names = {
        "bank": bank.path,
        "flag": shlex.join(bank.arguments),
        "active": bank.roles.get("activeContext", "activeContext.md" if bank.path else ""),
        "language": bank.language,
        # Kiro loads its steering anyway.
        "brief": "" if bank.path == ".kiro/steering" else bank.roles.get("projectbrief", ""),
    }
    # A line end in a file's name must not start a line of the rule.
    values = {key: " ".join(name.split()) for key, name in names.items()}
    return render("rules/rule.md.j2", values | {"owners": owners})
