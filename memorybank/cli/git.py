"""The commands for git: `mb check`, `commit`, `tag` and `merge-driver`."""

import datetime
import itertools
from pathlib import Path
from typing import Annotated, Literal

import typer

from memorybank.cli import composing, options, output
from memorybank.errors import UNMET
from memorybank.words.display import shorten

# `mb check`.

_REPAIRS = {
    "conflict-markers": "{file}: resolved conflicts. Stage it to finish a merge.",
    "lost-entry": "{file}: put back {blocks}.",
    "orphaned-archive": "{file}: reattached {entries} from the archive.",
    "forgotten-entry": "{file}: deleted {entries} that had been forgotten.",
    "missing-archive": "{file}: fetched from git history.",
}


def check_command(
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
    accept: Annotated[
        bool, typer.Option("--accept", help="The loss was meant: archive the lost text as closed.")
    ] = False,
    bank: options.BankPath = None,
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
        workspace,
        datetime.date.today(),
        only,
        base=base,
        staged=staged,
        repair=repair,
        accept=accept,
        dry_run=dry_run,
    )
    if as_json:
        output.say_json(report)
        raise typer.Exit(0 if report.ok else UNMET)
    output.say_diff(report.diff)
    for code, file, count in report.repaired:
        entries, blocks = output.counted(count, "entry", "entries"), output.counted(count, "block", "blocks")
        done = _REPAIRS[code].format(file=file, entries=entries, blocks=blocks)
        output.say(("Would repair " if dry_run else "Repaired ", "green"), done)
    for block in report.accepted:
        where = f" from {block.file}: {shorten(block.title, 60)}"
        output.say(("Would archive " if dry_run else "Archived ", "green"), (block.id, "cyan"), where)
    for fix, alike in itertools.groupby(report.failures, key=lambda finding: finding.fix):
        for finding in alike:
            output.say(("✗ ", "red"), finding.place, finding.message)
        output.say(("  → ", "dim"), fix)
    if not report.ok:
        raise typer.Exit(UNMET)
    if not staged:  # a hook is quiet when all is well
        output.say(("✓ ", "green"), "The bank passes.")


# `mb commit`.


def commit_command(
    context: typer.Context,
    message: Annotated[
        list[str],
        typer.Option(
            "--message", "-m", metavar="SUBJECT", help="The subject; each further one is a paragraph."
        ),
    ],
    spec: Annotated[str | None, typer.Option(metavar="ID", help="Default: that of the staged notes.")] = None,
    phase: Annotated[str | None, typer.Option(metavar="P", help="Such as PLAN, RUN-GREEN or SYNC.")] = None,
    decision: options.Decision = None,
    constraint: options.Constraint = None,
    principle: options.Principle = None,
    open: options.Open = None,
    next: options.Next = None,
    gotcha: options.Gotcha = None,
    risk: options.Risk = None,
    lesson: options.Lesson = None,
    pattern: options.Pattern = None,
    pref: options.Pref = None,
    done: options.Done = None,
    allow_secret: options.AllowSecret = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the message and commit nothing.")] = False,
) -> None:
    """Commit what is staged, with its notes in the message.

    mb commit -m "Add coupons" --spec CART-1 --decision "Integer cents"

    Notes that the staged change adds to the bank are included by themselves.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.commits import CommitRequest, commit

    text = "\n\n".join(map(composing.or_stdin, message))
    request = CommitRequest(text, options.notes_in(context.params), spec, phase, allow_secret)
    report = commit(open_workspace(bank, required=False, dry_run=dry_run), request, dry_run=dry_run)
    if as_json:
        output.say_json(report)
    elif report.commit is None:
        output.say(report.message.rstrip())
        output.say_diff("")
    else:
        output.tell(report.output)
        notes = output.counted(len(report.notes), "note")
        output.say(("Committed ", "green"), (report.commit[:7], "cyan"), f" with {notes}")


# `mb tag`.


def tag_command(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="The spec's id.", show_default=False)],
    phase: Annotated[
        str, typer.Argument(metavar="PHASE", help="Such as plan, run or sync.", show_default=False)
    ],
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the tag and make none.")] = False,
) -> None:
    """Tag HEAD as the end of a spec's phase.

    mb tag CART-1 plan

    The tag, mb/CART-1/plan-complete, counts the spec's notes and names the next step.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.commits import tag

    report = tag(open_workspace(bank, required=False, dry_run=dry_run), spec, phase, dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        output.say(("Would tag " if dry_run else "Tagged ", "green"), (report.tag, "cyan"))
        output.say("\n", report.message.rstrip())


# `mb merge-driver`.


def merge_driver_command(
    base: Annotated[Path, typer.Argument(help="The version that both sides began with.")],
    ours: Annotated[Path, typer.Argument(help="Our version, which the result replaces.")],
    theirs: Annotated[Path, typer.Argument(help="Their version.")],
    path: Annotated[Path, typer.Argument(help="The file's name in the repository.")],
    bank: options.BankPath = None,
) -> None:
    """Merge a bank's file entry by entry. Git runs this, once `mb connect git` has set it up.

    mb merge-driver %O %A %B %P

    Prints "merged", or "conflict" and exits 1.
    """
    from memorybank.features.merge.driver import merge_files

    conflicts = merge_files(base, ours, theirs, path, bank)
    # The line in users' git config reads these two words.
    output.say("conflict" if conflicts else "merged")
    raise typer.Exit(UNMET if conflicts else 0)
