"""The parts of a connection besides the rule: which a host has, and how to add or remove them."""

import importlib.util
from collections.abc import Collection

from memorybank.features.connect.hook_scripts import add_scripts, own_scripts, remove_scripts
from memorybank.features.connect.hook_settings import add_hooks, has_hooks, remove_hooks
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.recipe import ConnectionPart, Recipe
from memorybank.features.connect.rule_text import NamedBank
from memorybank.features.connect.server_settings import add_server, has_server, remove_server
from memorybank.features.connect.skill import add_skill, has_skill, remove_skill


def installed_parts(edits: HostEdits, recipe: Recipe, host: str) -> list[ConnectionPart]:
    """Those that mb wrote for the host, in this release or an earlier one."""
    has_lines = recipe.hooks and has_hooks(edits, recipe.hooks, host)
    has_scripts = recipe.scripts and own_scripts(edits, recipe.scripts, host)
    is_installed = {
        ConnectionPart.HOOKS: has_lines or has_scripts,
        ConnectionPart.MCP: any(has_server(edits, file, host) for file in recipe.servers),
        ConnectionPart.SKILL: recipe.skills and has_skill(edits, recipe.skills, host),
    }
    return [part for part in ConnectionPart if is_installed[part]]


def add_parts(
    edits: HostEdits, recipe: Recipe, host: str, bank: NamedBank, parts: Collection[ConnectionPart]
) -> list[str]:
    """Write these parts, or bring them up to date. Returns notes for the user."""
    notes = []
    if ConnectionPart.HOOKS in parts and recipe.hooks:
        add_hooks(edits, recipe.hooks, host, bank.arguments)
    if ConnectionPart.HOOKS in parts and recipe.scripts:
        notes += add_scripts(edits, recipe.scripts, host, bank.arguments)
    if ConnectionPart.MCP in parts and recipe.servers:
        for file in recipe.servers:
            notes += add_server(edits, file, host, bank.arguments)
        if not importlib.util.find_spec("mcp"):
            notes.append("The server needs mb's `mcp` extra, which is not installed.")
    if ConnectionPart.SKILL in parts and recipe.skills:
        add_skill(edits, recipe.skills, host)
    return notes


def remove_parts(edits: HostEdits, recipe: Recipe, host: str, parts: Collection[ConnectionPart]) -> None:
    """Undo `add_parts`, in the opposite order."""
    if ConnectionPart.SKILL in parts and recipe.skills:
        remove_skill(edits, recipe.skills, host)
    if ConnectionPart.MCP in parts:
        for file in recipe.servers:
            remove_server(edits, file, host)
    if ConnectionPart.HOOKS in parts and recipe.scripts:
        remove_scripts(edits, recipe.scripts, host)
    if ConnectionPart.HOOKS in parts and recipe.hooks:
        remove_hooks(edits, recipe.hooks, host)
