"""`mb diff`."""

import itertools
from typing import Annotated

import typer

from memorybank.cli import options, output
from memorybank.words.display import shorten

_STYLES = {"added": "green", "edited": "yellow", "closed": "magenta", "archived": "dim", "lost": "bold red"}
_MOST_ARCHIVED = 10
"""One compress can archive thousands of blocks, and loses none."""
_WIDTH = 100


def command(
    revision: Annotated[str, typer.Argument(metavar="[REV]", help="A commit, branch or tag.")] = "HEAD",
    bank: options.Bank = None,
    as_json: options.Json = False,
) -> None:
    """Show what the memory has gained, changed, closed, archived and lost since a commit.

    mb diff main
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.diff import diff

    report = diff(open_workspace(bank, required=False), revision)
    if as_json:
        output.say_json(report)
        return
    for kind, group in itertools.groupby(report.changes, key=lambda change: change.kind):
        changes = list(group)
        shown = changes[:_MOST_ARCHIVED] if kind == "archived" else changes
        output.say((f"{kind.capitalize()}: {output.counted(len(changes), 'block')}", _STYLES[kind]))
        for change in shown:
            output.say("  ", (change.id, "cyan"), (f"  {change.file}  ", "dim"), shorten(change.text, _WIDTH))
            if change.was:
                output.say((f"       was  {shorten(change.was, _WIDTH)}", "dim"))
        if len(shown) < len(changes):
            output.say((f"  and {len(changes) - len(shown):,} more, which --json lists", "dim"))
    if not report.changes:
        output.tell(f"The memory is as it was in {revision}.")
    output.warn(report.warnings)
