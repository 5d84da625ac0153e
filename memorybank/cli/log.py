"""`mb log`."""

import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output

if TYPE_CHECKING:
    from memorybank.features.browse.log import Logged


def whereabouts(entry: "Logged") -> str:
    states = [state for state, holds in (("archived", entry.archived), ("closed", entry.closed)) if holds]
    return ", ".join([entry.file if entry.file.startswith("git:") else f"{entry.file}:{entry.line}", *states])


def command(
    files: options.Files = None,
    days: options.Days = None,
    category: options.Category = None,
    spec: options.Spec = None,
    archived: Annotated[bool, typer.Option("--archived", help="Add the archived entries.")] = False,
    bank: options.Bank = None,
    as_json: options.Json = False,
) -> None:
    """List entries and notes with their ids, newest first.

    mb log --category decision --days 30
    """
    from memorybank.bank.opening import open_workspace
    from memorybank.features.browse.log import log
    from memorybank.memory.filters import make_filter

    wanted = make_filter(datetime.date.today(), days, category, spec)
    report = log(open_workspace(bank, required=False), wanted, files or (), archived=archived)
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
