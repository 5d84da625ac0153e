"""`mb connect`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memorybank.bank.files import relative
from memorybank.cli import options, output
from memorybank.errors import MbError

if TYPE_CHECKING:
    from memorybank.features.connect.connect import ConnectReport, SurveyReport
    from memorybank.features.connect.git import GitConnection


def say_outcomes(folder: Path, files: Iterable[tuple[str, str]], notes: Iterable[str] = ()) -> None:
    """What became of each file, whose path is from the folder, and then the notes."""
    for path, outcome in files:
        style = "dim" if outcome in ("kept", "unchanged") else "green"
        shown = path if os.path.isabs(path) else relative(folder / path, Path.cwd())
        output.say((f"{outcome:>9} ", style), shown)
    for note in notes:
        output.say(("note: ", "yellow"), note)


def _say_survey(report: "SurveyReport") -> None:
    if not report.hosts:
        output.say("No coding agent was detected. Name yours: mb connect NAME")
    for state in report.hosts:
        name = f"{state.host:<9} {state.scope:<8} "
        if state.connected:
            output.say(name, (", ".join(state.connected), "green"))
        else:
            output.say(name, "detected, not connected", (f" → {state.command}", "dim"))
    output.warn(report.warnings)


def _survey(bank: str | None, as_json: bool) -> None:
    from memorybank.bank.bank import open_workspace
    from memorybank.features.connect.connect import survey

    report = survey(open_workspace(bank, required=False, dry_run=True))
    if as_json:
        output.say_json(report)
    else:
        _say_survey(report)


def command(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="agents, claude, cline, codex, copilot, cursor, gemini, kiro, opencode, roo, or git.",
            show_default=False,
        ),
    ] = None,
    hooks: Annotated[
        bool,
        typer.Option(
            "--hooks",
            help="Load the bank, guard it against overwrites, give notes on files and remind on stop. "
            "For git: guard commits against loss.",
        ),
    ] = False,
    mcp: Annotated[bool, typer.Option("--mcp", help="Register `mb serve` as an MCP server.")] = False,
    skill: Annotated[
        bool, typer.Option("--skill", help="Install the routines to initialise, review and compress.")
    ] = False,
    scope: Annotated[
        Literal["project", "user", "org"],
        typer.Option(help="This project, all of yours, or everyone's on this machine."),
    ] = "project",
    remove: Annotated[
        bool,
        typer.Option(
            "--remove", help="Take out what connect added; with --hooks, --mcp or --skill, only that."
        ),
    ] = False,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Have a coding agent read and update the bank, or git merge it by entry.

    mb connect claude --hooks --mcp

    Other content in the files is kept, and a second run changes nothing. With no name, it shows which agents
    are here, what is connected, and what is broken or out of date.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.connect.recipe import ConnectionPart

    parts = [part for part, wanted in zip(ConnectionPart, (hooks, mcp, skill), strict=True) if wanted]
    if name is None:
        if parts or remove or scope != "project":
            raise MbError("Those flags need the name of an agent.", "Run `mb connect` alone to see yours.")
        _survey(bank, as_json)
        return
    workspace = open_workspace(bank, required=scope == "project" and not remove, dry_run=dry_run)
    report: ConnectReport | GitConnection
    if name == "git":
        from memorybank.features.connect.git import connect_git

        if mcp or skill or scope != "project":
            raise MbError(
                "--mcp, --skill and --scope are for agents, not for git.", "Run: mb connect git --hooks"
            )
        report = connect_git(workspace, hooks=hooks, remove=remove, dry_run=dry_run)
    else:
        from memorybank.features.connect.connect import ConnectRequest, connect

        report = connect(workspace, ConnectRequest(name, parts, scope, remove), dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    output.say_diff(report.diff)
    say_outcomes(workspace.root, report.files, report.notes)
    if remove and not report.files:
        output.say("There is nothing to remove.")
