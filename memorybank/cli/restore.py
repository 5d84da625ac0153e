"""`mb restore`."""

from memorybank.cli import options, output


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
        return
    output.say_diff(report.diff)
    for file in report.files:
        entries = output.counted(file.restored, "entry", "entries")
        output.say(("Would restore" if dry_run else "Restored", "green"), f" {entries} to {file.path}")
    if not report.files:
        output.say("There is no digest to restore.")
