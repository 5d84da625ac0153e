"""`mb show`."""

from typing import Annotated

import typer

from memorybank.cli import options, output
from memorybank.cli.log import whereabouts


def command(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="From mb log, mb search or a digest.", show_default=False)
    ],
    bank: options.Bank = None,
    as_json: options.Json = False,
) -> None:
    """Print an entry, or the originals behind a digest.

    mb show ab12cd34
    """
    from memorybank.bank.opening import open_workspace
    from memorybank.features.browse.show import show

    report = show(open_workspace(bank, required=False), id)
    if as_json:
        output.say_json(report)
        return
    for entry in report.entries:
        if entry.id == report.id:
            output.tell((whereabouts(entry), "dim"))
    output.say(report.text.rstrip("\n"))
