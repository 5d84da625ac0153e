"""`mb show`."""

from typing import Annotated

import typer

from memorybank.cli import completion, options, output
from memorybank.cli.log import whereabouts


def command(
    id: Annotated[
        str,
        typer.Argument(
            metavar="ID|FILE",
            help="An id, or four or more of its first digits; or a role or a path.",
            show_default=False,
            autocompletion=completion.files_and_ids,
        ),
    ],
    bank: options.Bank = None,
    as_json: options.Json = False,
) -> None:
    """Print any block, a file with its blocks' ids, or the originals behind a digest.

    mb show ab12

    Ids come from mb search, mb log, a digest, or mb show FILE.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.browse import show

    report = show(open_workspace(bank, required=False), id)
    if as_json:
        output.say_json(report)
        return
    places = [whereabouts(entry) for entry in report.entries if entry.id == report.id]
    for block in report.blocks if not places else ():
        if block.id == report.id:
            places.append(f"{block.file}:{block.line}{', archived' if block.archived else ''}")
    for place in places:
        output.tell((place, "dim"))
    if report.closed:
        output.say((report.closing_note, "yellow"), "\n")
    output.say(report.text.rstrip("\n"))
