"""`mb init`."""

import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from memorybank.cli import options, output
from memorybank.cli.connect import say_outcomes


def command(
    name: Annotated[
        str | None, typer.Option(metavar="N", help="The project's name. Default: what the repository says.")
    ] = None,
    brief: Annotated[str | None, typer.Option(metavar="TEXT", help="What the project is.")] = None,
    layout: Annotated[
        Literal["full", "core", "minimal"], typer.Option(help="Nine files, Cline's six, or five.")
    ] = "full",
    templates: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your own templates, named ROLE.md.j2.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|none", help="Connect this agent too (repeats), or with none write no rule."
        ),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="NAME", help="What agents are to write in. Default: English.")
    ] = None,
    register: Annotated[bool, typer.Option("--register", help="List this bank for --all-projects.")] = False,
    allow_secret: options.AllowSecret = False,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Start a bank, or add the files that one lacks.

    mb init --brief "Tide tables for harbour pilots" --agent claude

    A marked block in AGENTS.md teaches agents to read and update the bank.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.init import InitRequest, init

    request = InitRequest(name, brief, layout, templates, agent or (), allow_secret, register, language)
    workspace = open_workspace(bank, create=True, dry_run=dry_run)
    report = init(workspace, request, datetime.date.today(), dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    output.say_diff(report.diff)
    if report.kept:
        which = "the one file" if report.kept == 1 else f"all {report.kept:,} files"
        output.say((f"{'kept':>9} ", "dim"), f"{which} that {workspace.bank_name}/ had, unchanged")
    created = [(file.path, file.outcome) for file in report.files if file.outcome == "created"]
    say_outcomes(workspace.bank, created)
    say_outcomes(workspace.root, report.rules, report.notes)
    if language and not dry_run:
        output.say("The language is set in .mb/config.toml.")
    if register and not dry_run:
        output.say("The bank is listed for --all-projects.")
    if not dry_run and any(file.outcome == "created" for file in report.files):
        output.say()
        output.say('Fill in the prompts, or tell your agent "update memory bank". Then: mb status')
