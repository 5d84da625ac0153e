"""The commands that set things up: `mb connect`, `init`, `spec` and `serve`."""

import contextlib
import datetime
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memorybank.bank.files import relative
from memorybank.cli import options, output
from memorybank.errors import MbError
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.features.connect.connect import ConnectReport, SurveyReport
    from memorybank.features.connect.git import GitConnection
    from memorybank.features.specs import SpecProgress

# `mb connect`.


def _say_outcomes(folder: Path, files: Iterable[tuple[str, str]], notes: Iterable[str] = ()) -> None:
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


def connect_command(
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
    bank: options.BankPath = None,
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
    _say_outcomes(workspace.root, report.files, report.notes)
    if remove and not report.files:
        output.say("There is nothing to remove.")


# `mb init`.


def init_command(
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
    bank: options.BankPath = None,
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
    _say_outcomes(workspace.bank, created)
    _say_outcomes(workspace.root, report.rules, report.notes)
    if language and not dry_run:
        output.say("The language is set in .mb/config.toml.")
    if register and not dry_run:
        output.say("The bank is listed for --all-projects.")
    if not dry_run and any(file.outcome == "created" for file in report.files):
        output.say()
        output.say('Fill in the prompts, or tell your agent "update memory bank". Then: mb status')


# `mb spec`.

_BAR_WIDTH = 10

spec_command = typer.Typer(
    no_args_is_help=True,
    help="Start Kiro specs and follow their tasks.\n\nmb spec new login, then mb context --spec login",
)


@spec_command.command("new")
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The spec's folder in .kiro/specs/.")],
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Scaffold a spec's requirements, design and tasks.

    mb spec new user-login

    Documents that the spec already has are kept.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.specs import new_spec

    workspace = open_workspace(bank, required=False, dry_run=dry_run)
    report = new_spec(workspace, name, dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    output.say_diff(report.diff)
    _say_outcomes(workspace.root, report.files)


@spec_command.command("list")
def list_(bank: options.BankPath = None, as_json: options.Json = False) -> None:
    """Show how far each spec's tasks have come.

    mb spec list
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.specs import list_specs

    report = list_specs(open_workspace(bank, required=False))
    if as_json:
        output.say_json(report)
        return
    if not report.specs:
        output.say("There are no specs in .kiro/specs/. Start one with: mb spec new NAME")
    width = max((len(spec.name) for spec in report.specs), default=0)
    for spec in report.specs:
        _say_progress(spec, width)


def _say_progress(spec: "SpecProgress", name_width: int) -> None:
    """tides  ██░░░░░░░░ 1/5 done  now: 3.1 Cache tables"""
    name = (f"{spec.name:<{name_width}}  ", "cyan")
    if spec.error:
        output.say(name, (spec.error, "yellow"))
        return
    if not spec.tasks:
        output.say(name, ("no tasks yet", "dim"))
        return
    filled = _BAR_WIDTH * spec.done // spec.tasks
    bar = ("█" * filled, "green"), ("░" * (_BAR_WIDTH - filled), "dim")
    when = "now" if spec.in_progress else "next"
    task = f"  {when}: {shorten(spec.next, 60)}" if spec.next else ""
    output.say(name, *bar, f" {spec.done}/{spec.tasks} done", (task, "dim"))


# `mb serve`.

_PORT = 8765


def serve_command(
    http: Annotated[
        bool,
        typer.Option(
            "--http", help="Serve on loopback, to holders of $MB_TOKEN or the read-only $MB_READ_TOKEN."
        ),
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help=f"For --http; 0 takes a free one. Default: {_PORT}."
        ),
    ] = None,
    project: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Serve this project and no unnamed one. Can be repeated."),
    ] = None,
    ask_project: Annotated[
        bool,
        typer.Option("--ask-project", help="Ignore the working directory: each call must name its project."),
    ] = False,
    bank: options.BankPath = None,
) -> None:
    """Offer the bank and its problems to agents, over MCP.

    mb serve

    It speaks on stdin and stdout, for a host to start: mb connect NAME --mcp registers it.
    """
    from memorybank.bank.bank import open_workspace

    if port is not None and not http:
        raise MbError("--port goes with --http.", "Pass both, or neither.")
    if ask_project and (http or project or bank):
        raise MbError(
            "--ask-project is for a server that may reach any project.",
            "Leave it out, and list the projects with --project.",
        )
    # Left in the environment, it would be taken for the bank of every project.
    bank_from_environment = os.environ.pop("MB_BANK", None)
    bank = bank or bank_from_environment
    if bank:  # it must be there. Otherwise `mb init` may yet be run while the server is up.
        open_workspace(bank)
    try:
        from memorybank.mcp.http import serve_http
        from memorybank.mcp.server import Server
        from memorybank.mcp.session import Projects, Session, root_of
    except ImportError as error:
        if (error.name or "").startswith("memorybank"):
            raise
        raise MbError(
            "mb serve needs the MCP SDK, version 2, which is an extra.",
            "In mb's checkout, run: pip install '.[mcp]'",
        ) from None
    projects = Projects(Path.cwd(), bank, tuple(map(root_of, project or ())), closed=http)
    session = Session(projects, remote=http, ask_project=ask_project)
    with contextlib.suppress(KeyboardInterrupt):
        if http:
            port = _PORT if port is None else port
            serve_http(session, port, os.environ, lambda url: output.tell(f"Serving {url}"))
        else:
            Server(session).run()
