"""`mb problem`."""

import datetime
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memorybank.cli import composing, options, output
from memorybank.errors import UNMET, MbError
from memorybank.features.problems.problem import KINDS, MOVES, NOTE_TYPES

if TYPE_CHECKING:
    from memorybank.bank.workspace import Workspace
    from memorybank.features.problems.show import ProblemReport
    from memorybank.features.problems.write import WriteOptions

problem_command = typer.Typer(
    no_args_is_help=True,
    help="""Hand a problem to the next agent, with its dead ends and its evidence.

    mb problem start "Login fails after a deploy"

    Then add what you try, verify the fix, and set the state. Whoever comes next runs show.
    """,
)

Id = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="From mb problem list.", show_default=False, autocompletion=options.problem_ids
    ),
]
Key = Annotated[str | None, typer.Option(metavar="K", help="A retry with the same key writes nothing.")]
Expect = Annotated[
    str | None, typer.Option(metavar="VERSION", help="Exit 3 if the problem has changed since this version.")
]


def _message(help: str) -> object:
    return typer.Option(
        "--message", "-m", metavar="TEXT", help=help, show_default=False, callback=composing.or_stdin
    )


def _workspace(bank: str | None, dry_run: bool = False) -> "Workspace":
    from memorybank.bank.bank import open_workspace

    return open_workspace(bank, required=False, dry_run=dry_run)


def _write_options(context: typer.Context) -> "WriteOptions":
    """The flags that all writes share, from the command's parameters."""
    from memorybank.features.problems.write import WriteOptions

    names = ("by", "key", "expect", "allow_secret", "dry_run")
    shared = {name: value for name, value in context.params.items() if name in names}
    return WriteOptions(datetime.datetime.now().astimezone(), **shared)


def _say_markdown(text: str) -> None:
    for line in text.split("\n"):
        if line.startswith("#"):
            output.say((line, "bold"))
        elif line.startswith("      "):  # a command's output
            output.say((line, "dim"))
        else:
            output.say(line)


def _say_receipt(report: "ProblemReport", as_json: bool) -> None:
    if as_json:
        output.say_json(report)
        return
    output.say_diff(report.diff)
    _say_markdown(report.receipt())
    output.warn(report.warnings)


def _watch(data: bytes) -> None:
    sys.stderr.buffer.write(data)
    sys.stderr.buffer.flush()


@problem_command.command()
def start(
    context: typer.Context,
    title: Annotated[str, typer.Argument(metavar="TITLE", help="What goes wrong.", show_default=False)],
    message: Annotated[str, _message("The symptoms, and how to reproduce them.")] = "",
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Look for similar problems in registered banks too.")
    ] = False,
    by: options.By = None,
    key: Key = None,
    allow_secret: options.AllowSecret = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Open a problem, and see similar earlier ones.

    mb problem start "Login fails after a deploy" --by cline
    """
    from memorybank.features.problems.write import start_problem

    report = start_problem(
        _workspace(bank, dry_run), title, message, _write_options(context), all_projects=all_projects
    )
    _say_receipt(report, as_json)


@problem_command.command()
def add(
    context: typer.Context,
    id: Id,
    type: Annotated[str, typer.Argument(metavar="TYPE", help=", ".join(NOTE_TYPES), show_default=False)],
    text: Annotated[
        str,
        typer.Argument(
            metavar="TEXT", help="What it was, and why.", show_default=False, callback=composing.or_stdin
        ),
    ],
    by: options.By = None,
    key: Key = None,
    expect: Expect = None,
    allow_secret: options.AllowSecret = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Record what was supposed, tried, found or fixed.

    mb problem add ab12cd34 dead_end "A longer timeout changes nothing"
    """
    from memorybank.features.problems.write import add_event

    _say_receipt(add_event(_workspace(bank, dry_run), id, type, text, _write_options(context)), as_json)


@problem_command.command()
def verify(
    context: typer.Context,
    id: Id,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- COMMAND...]", help="The check, run with no shell.", show_default=False),
    ] = None,
    kind: Annotated[str, typer.Option(metavar="K", help=", ".join(KINDS))] = "TEST",
    reported: Annotated[
        Literal["pass", "fail"] | None,
        typer.Option(case_sensitive=False, help="Record the result of a check that mb cannot run."),
    ] = None,
    message: Annotated[str, _message("Who checked what. A report needs it.")] = "",
    by: options.By = None,
    key: Key = None,
    expect: Expect = None,
    allow_secret: options.AllowSecret = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Run a check and record its result. Exits 1 if the command fails.

    mb problem verify ab12cd34 -- pytest tests/test_login.py

    A dry run does not run the command.
    """
    from memorybank.features.problems import write as problem_verify

    if bool(words) == bool(reported):
        raise MbError(
            "A verification is either a command or a report.",
            "End with `-- COMMAND`, or pass `--reported pass|fail -m TEXT`.",
        )
    workspace, write_options = _workspace(bank, dry_run), _write_options(context)
    if not words:
        passed = reported == "pass"
        report = problem_verify.report_verification(workspace, id, passed, message, write_options, kind=kind)
        _say_receipt(report, as_json)
        return
    watch = _watch if sys.stderr.isatty() else None
    report = problem_verify.verify(workspace, id, words, write_options, kind=kind, note=message, watch=watch)
    if report.event and report.event.output and not (watch or as_json):
        output.tell(report.event.output)
    _say_receipt(report, as_json)
    if report.event and report.event.result == "fail":
        raise typer.Exit(UNMET)


@problem_command.command("set")
def set_(
    context: typer.Context,
    id: Id,
    state: Annotated[str, typer.Argument(metavar="STATE", help=", ".join(MOVES), show_default=False)],
    message: Annotated[str, _message("Why, or where to go on.")] = "",
    accept_reported: Annotated[
        bool, typer.Option("--accept-reported", help="Let a reported pass count for VERIFIED.")
    ] = False,
    by: options.By = None,
    key: Key = None,
    expect: Expect = None,
    allow_secret: options.AllowSecret = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Move a problem to another state.

    mb problem set ab12cd34 fix_candidate

    VERIFIED needs a pass after the latest FIX, with no failure since.
    """
    from memorybank.features.problems.write import set_state

    workspace, write_options = _workspace(bank, dry_run), _write_options(context)
    report = set_state(workspace, id, state, write_options, reason=message, accept_reported=accept_reported)
    _say_receipt(report, as_json)


@problem_command.command()
def show(
    id: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]",
            help="Default: the only open problem.",
            show_default=False,
            autocompletion=options.problem_ids,
        ),
    ] = None,
    bank: options.BankPath = None,
    as_json: options.Json = False,
) -> None:
    """Brief whoever comes next: what is known, has failed and is unverified.

    mb problem show ab12cd34
    """
    from memorybank.features.problems.show import show_problem

    report = show_problem(_workspace(bank), id)
    if as_json:
        output.say_json(report)
    else:
        _say_markdown(report.briefing)
        output.warn(report.warnings)


@problem_command.command("list")
def list_(
    only_open: Annotated[bool, typer.Option("--open", help="Leave out the closed ones.")] = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
) -> None:
    """List the problems, the open ones first.

    mb problem list --open
    """
    from memorybank.features.problems.show import list_problems

    report = list_problems(_workspace(bank), only_open=only_open)
    if as_json:
        output.say_json(report)
        return
    for row in report.problems:
        state = f"{row.state} (report)" if row.reported else row.state
        dead_ends = f"  ({output.counted(row.dead_ends, 'dead end')})" if row.dead_ends else ""
        output.say(
            (row.id, "cyan"), f" {row.updated} ", (f"{state:<18}", "bold"), row.title, (dead_ends, "dim")
        )
    if not report.problems:
        which = "open problems" if only_open else "problems"
        output.tell(f"There are no {which}. `mb problem start TITLE` begins one.")
    output.warn(report.warnings)
