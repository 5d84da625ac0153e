"""`mb context`."""

import datetime
from typing import Annotated

import typer

from memorybank.cli import options, output
from memorybank.errors import MbError


def command(
    budget: Annotated[
        int | None,
        typer.Option(
            "--budget", min=1, metavar="N", help="The most tokens. Default: the config's, else 5000."
        ),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="TEXT", help="Favour what bears on this task, archive included."),
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option("--files", metavar="PATH...", help="What the bank says about these files or folders."),
    ] = None,
    more_files: Annotated[list[str] | None, typer.Argument(metavar="--files PATH...", hidden=True)] = None,
    spec: options.Spec = None,
    category: options.Category = None,
    days: options.Days = None,
    summary: Annotated[bool, typer.Option("--summary", help="The short form.")] = False,
    reader: Annotated[
        str | None,
        typer.Option("--reader", metavar="R", help="architect, coder, reviewer, or a profile in the config."),
    ] = None,
    inject: Annotated[
        bool, typer.Option("--inject", help="Print a SessionStart hook's JSON; with no bank, nothing.")
    ] = False,
    bank: options.Bank = None,
    as_json: options.Json = False,
) -> None:
    """Print the memory that fits a token budget, the most needed first.

    mb context --task "rotate the refresh tokens" --budget 2000
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.context.context import HOOK_BYTES, context
    from memorybank.features.context.request import ContextRequest
    from memorybank.features.search.corpus import remembers

    if more_files and not files:
        raise MbError(f"Unexpected argument '{more_files[0]}'.", "Put --files before paths, or use --task.")
    workspace = open_workspace(bank, required=False, create=inject)
    if inject and not remembers(workspace):
        return
    paths = (*(files or ()), *(more_files or ()))
    request = ContextRequest(
        budget, task, spec, category, days, summary, reader, HOOK_BYTES if inject else None, files=paths
    )
    report = context(workspace, request, datetime.date.today())
    if inject:
        from memorybank.features.hooks.protocols import session_start

        output.say_json(session_start(report.text))
    elif as_json:
        output.say_json(report)
    elif report.text:
        output.say(report.text.removesuffix("\n"))
    if not report.text:
        output.tell(f"Nothing fits in {output.counted(report.budget, 'token')}. Raise --budget.")
    output.warn(report.warnings)
