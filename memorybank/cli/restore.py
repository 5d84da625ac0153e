"""`mb restore`."""

import typer

from memorybank.cli import options, output
from memorybank.errors import UNMET


def command(
    files: options.Files = None,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Undo compression, putting the originals back.

    mb restore progress

    Edits made since, around a digest or in it, are kept.
    """
    from memorybank.bank.opening import open_workspace
    from memorybank.features.compress.restore import restore

    report = restore(open_workspace(bank, dry_run=dry_run), files or (), dry_run=dry_run)
    if as_json:
        output.say_json(report)
        raise typer.Exit(0 if report.whole else UNMET)
    output.say_diff(report.diff)
    for file in report.files:
        entries = output.counted(file.restored, "entry", "entries")
        output.say(("Would restore" if dry_run else "Restored", "green"), f" {entries} to {file.path}")
    if not report.files:
        output.say("There is no digest to restore.")
    output.warn(report.warnings)
    raise typer.Exit(0 if report.whole else UNMET)
