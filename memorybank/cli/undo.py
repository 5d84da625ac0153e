"""`mb undo`."""

import datetime

from memorybank.cli import options, output


def command(
    bank: options.Bank = None, as_json: options.Json = False, dry_run: options.DryRun = False
) -> None:
    """Take back the last write to the bank in this checkout. Run it again for the one before.

    mb undo --dry-run

    What it removes is archived as closed, and edits made by hand since are kept.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.undo import undo

    report = undo(open_workspace(bank, dry_run=dry_run), datetime.date.today(), dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        output.say_diff(report.diff)
        whose = f" by {report.by}" if report.by else ""
        where = f", in {', '.join(report.files)}" if report.files else ""
        output.say(
            ("Would undo " if dry_run else "Undid ", "green"),
            f"`{report.write}`{whose} at {report.at}{where}",
        )
        if report.closed and not dry_run:
            output.say((f"What it had written is archived: mb show {report.closed[0]}", "dim"))
    output.warn(report.warnings)
