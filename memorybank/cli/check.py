"""`mb check`."""

import datetime
import itertools
from typing import Annotated, Literal

import typer

from memorybank.cli import options, output
from memorybank.errors import UNMET

_REPAIRS = {
    "conflict-markers": "{file}: resolved conflicts. Stage it to finish a merge.",
    "lost-entry": "{file}: put back {blocks}.",
    "orphaned-archive": "{file}: reattached {entries} from the archive.",
    "forgotten-entry": "{file}: deleted {entries} that had been forgotten.",
    "missing-archive": "{file}: fetched from git history.",
}


def command(
    only: Annotated[
        Literal["budget", "damage", "loss"] | None, typer.Option(help="Run just this check.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="The commit to look for lost text in. Default: HEAD.")
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Check what is staged, not the files.")] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Resolve conflicts between entries and bring back lost text.")
    ] = False,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Exit 1 if the bank is over budget, is damaged or has lost text.

    mb check --base origin/main

    Text is lost if the commit had it and it is now neither live nor archived. Moving or rewording it is no
    loss, nor is rewriting a status, dropping a stale undated line, or `mb forget`.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.check.check import check

    workspace = open_workspace(bank, create=True, dry_run=dry_run)
    report = check(
        workspace, datetime.date.today(), only, base=base, staged=staged, repair=repair, dry_run=dry_run
    )
    if as_json:
        output.say_json(report)
        raise typer.Exit(0 if report.ok else UNMET)
    output.say_diff(report.diff)
    for code, file, count in report.repaired:
        entries, blocks = output.counted(count, "entry", "entries"), output.counted(count, "block", "blocks")
        done = _REPAIRS[code].format(file=file, entries=entries, blocks=blocks)
        output.say(("Would repair " if dry_run else "Repaired ", "green"), done)
    for fix, alike in itertools.groupby(report.failures, key=lambda finding: finding.fix):
        for finding in alike:
            output.say(("✗ ", "red"), finding.place, finding.message)
        output.say(("  → ", "dim"), fix)
    if not report.ok:
        raise typer.Exit(UNMET)
    if not staged:  # a hook is quiet when all is well
        output.say(("✓ ", "green"), "The bank passes.")
