"""`mb restore`."""

from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import completion, options, output
from memorybank.errors import UNMET

if TYPE_CHECKING:
    from memorybank.features.compress.restore import RestoreReport


def _present(report: "RestoreReport") -> None:
    output.say_diff(report.diff)
    verb = "Restored" if report.diff is None else "Would restore"
    for file in report.files:
        what = "the file" if file.whole_file else f"{output.counted(file.restored, 'original')} to"
        output.say((verb, "green"), f" {what} {file.path}")
    if not report.files:
        output.say("There is nothing archived to restore.")
    output.warn(report.warnings)


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE|ID]...",
            help="Roles or paths, or the id of a block, digest or file. Default: everything.",
            show_default=False,
            autocompletion=completion.files_and_ids,
        ),
    ] = None,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Undo compression, putting the originals back.

    mb restore progress

    Edits made since, around a digest or in it, are kept.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.compress.restore import restore

    report = restore(open_workspace(bank, dry_run=dry_run), names or (), dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        _present(report)
    raise typer.Exit(0 if report.whole else UNMET)
