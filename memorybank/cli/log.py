"""`mb log`."""

import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output

if TYPE_CHECKING:
    from memorybank.features.browse import Logged


def whereabouts(entry: "Logged") -> str:
    states = [state for state, holds in (("archived", entry.archived), ("closed", entry.closed)) if holds]
    return ", ".join([entry.file if entry.file.startswith("git:") else f"{entry.file}:{entry.line}", *states])


def command(
    files: options.Files = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, metavar="N", help="Only the newest N.")
    ] = None,
    days: options.Days = None,
    since: options.Since = None,
    category: options.Category = None,
    spec: options.Spec = None,
    by: Annotated[
        str | None, typer.Option("--by", metavar="AGENT", help="Only what this agent wrote.")
    ] = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only what is not closed.")] = False,
    archived: Annotated[bool, typer.Option("--archived", help="Add the archived entries.")] = False,
    bank: options.Bank = None,
    as_json: options.Json = False,
) -> None:
    """List entries and notes with their ids, newest first.

    mb log --category decision --open -n 10
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.browse import log
    from memorybank.memory.filters import make_filter

    workspace = open_workspace(bank, required=False)
    order = workspace.config.conventions.date_order
    wanted = make_filter(datetime.date.today(), days, category, spec, since=since, by=by, date_order=order)
    report = log(workspace, wanted, files or (), archived=archived, only_open=only_open, limit=limit)
    if as_json:
        output.say_json(report)
    elif not report.entries:
        output.tell("No entries match.")
    else:
        for entry in report.entries:
            output.say(
                (entry.id, "cyan"),
                f" {entry.date or 'undated':<10} ",
                (f"{entry.category}: " if entry.category else "", "bold"),
                (entry.title, "strike" if entry.closed else ""),
                (f"  ({whereabouts(entry)})", "dim"),
            )
    output.warn(report.warnings)
