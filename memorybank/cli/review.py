"""`mb review`."""

import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import close, completion, composing, edit, options, output
from memorybank.errors import MbError
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.bank.workspace import Workspace
    from memorybank.features.review import Doubt, ReviewReport

_WIDTH = 300
_CHOICES = "[c]lose, [e]dit, [d]ismiss, [s]kip or [q]uit"


def _show(doubt: "Doubt") -> None:
    output.say(
        (f"{doubt.file}:{doubt.line}", "green"), (f"  {doubt.id}", "cyan"), (f"  {doubt.code}", "yellow")
    )
    output.say(f"    {shorten(doubt.text, _WIDTH)}")
    output.say((f"    {doubt.why}", "dim"))
    output.say(("  → ", "dim"), doubt.fix)


def _act_on(doubt: "Doubt", choice: str, workspace: "Workspace") -> None:
    from memorybank.features import review
    from memorybank.features.edit import close as closing
    from memorybank.features.edit import edit as editing

    today = datetime.date.today()
    if choice == "c" and doubt.code in ("closed", "duplicate"):
        review.archive_one(workspace, doubt, today)
        output.say(("Archived ", "green"), (doubt.id, "cyan"))
    elif choice == "c":
        close.present(closing.close(workspace, [doubt.id], today, reason=doubt.why, allow_secret=True))
    elif choice == "e":
        edit.present(
            editing.edit(workspace, edit.from_editor(workspace, editing.EditRequest(doubt.id)), today)
        )
    elif choice == "d":
        review.review(workspace, review.ReviewRequest(dismiss=[doubt.id]), today)


def _ask() -> str:
    while True:
        try:
            choice = input(f"{_CHOICES}? [s] ").strip().lower()[:1] or "s"
        except EOFError:
            return "q"
        if choice in "cedsq":
            return choice


def _walk_through(findings: list["Doubt"], workspace: "Workspace") -> None:
    """Each answer is a write of its own, so `mb undo` takes back one at a time."""
    for doubt in findings:
        _show(doubt)
        if (choice := _ask()) == "q":
            return
        try:
            _act_on(doubt, choice, workspace)
        except MbError as error:
            output.complain(error)
        output.say()


def _say_what_was_done(report: "ReviewReport") -> None:
    output.say_diff(report.diff)
    archive, dismiss = (
        ("Archived ", "Dismissed ") if report.diff is None else ("Would archive ", "Would dismiss ")
    )
    for doubt in report.fixed:
        output.say((archive, "green"), (doubt.id, "cyan"), f" ({doubt.code}): {shorten(doubt.text, 70)}")
    for id in report.dismissed:
        output.say((dismiss, "green"), (id, "cyan"))


def command(
    files: options.Files = None,
    limit: Annotated[int, typer.Option("--limit", min=1, metavar="N", help="The most findings.")] = 20,
    fix: Annotated[
        bool, typer.Option("--fix", help="Archive what is closed, and exact copies. Nothing else.")
    ] = False,
    dismiss: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Silence a finding until its text changes.", autocompletion=completion.ids
        ),
    ] = None,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """List what is closed, repeated or overtaken in git, with the evidence and the command that mends it.

    mb review --fix

    In a terminal it walks through the findings: close, edit, dismiss or skip.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.review import ReviewRequest, review

    workspace = open_workspace(bank, dry_run=dry_run)
    request = ReviewRequest(files or (), limit, fix, dismiss or ())
    report = review(workspace, request, datetime.date.today(), dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    _say_what_was_done(report)
    if composing.in_terminal() and not (fix or dismiss or dry_run):
        _walk_through(report.findings, workspace)
    elif not dismiss:
        for doubt in report.findings:
            _show(doubt)
    if not report.total:
        output.say("Nothing to review.")
    elif not dismiss:
        more = f", of {report.total:,}: raise --limit for more" if report.total > limit else ""
        listed = output.counted(len(report.findings), "finding")
        output.say((f"{listed}{more}. If one is wrong: mb review --dismiss ID", "dim"))
    output.warn(report.warnings)
