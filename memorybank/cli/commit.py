"""`mb commit`."""

from typing import Annotated

import typer

from memorybank.cli import options, output


def command(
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
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the message and commit nothing.")] = False,
) -> None:
    """Commit what is staged, with its notes in the message.

    mb commit -m "Add coupons" --spec CART-1 --decision "Integer cents"

    Notes that the staged change adds to the bank are included by themselves.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.commits import CommitRequest, commit

    request = CommitRequest("\n\n".join(message), options.notes_in(context.params), spec, phase, allow_secret)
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
