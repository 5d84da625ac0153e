"""`mb close`."""

import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import completion, options, output
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.features.edit.close import CloseReport


def present(report: "CloseReport") -> None:
    output.say_diff(report.diff)
    close, tick = ("Closed ", "Ticked ") if report.diff is None else ("Would close ", "Would tick ")
    for block in report.closed:
        where = f" in {block.file}:{block.line}: {shorten(block.text, 70)}"
        output.say((tick if block.ticked else close, "green"), (block.id, "cyan"), where)
    for id in report.already:
        output.say(("Already closed: ", "dim"), (id, "cyan"))


def command(
    ids: Annotated[
        list[str],
        typer.Argument(
            metavar="ID...",
            help="From `mb review`, `search`, `log` or `show FILE`.",
            autocompletion=completion.ids,
        ),
    ],
    reason: Annotated[
        str, typer.Option("--message", "-m", metavar="REASON", help="Why, for `mb show`.", show_default=False)
    ] = "",
    by: options.By = None,
    allow_secret: options.AllowSecret = False,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Tick an open task, or move any other block out of its file and into the archive.

    mb close ab12 -m "We moved to Postgres"

    mb search and mb show still find it, marked as closed.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.edit.close import close

    workspace, today = open_workspace(bank, dry_run=dry_run), datetime.date.today()
    report = close(workspace, ids, today, reason=reason, by=by, allow_secret=allow_secret, dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        present(report)
    output.warn(report.warnings)
