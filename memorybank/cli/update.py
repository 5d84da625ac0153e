"""`mb update`."""

import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memorybank.cli import composing, options, output
from memorybank.errors import MbError
from memorybank.markdown.notes import CLOSED

if TYPE_CHECKING:
    from memorybank.features.update.drafting import Written
    from memorybank.features.update.update import UpdateReport


def _present(report: "UpdateReport", closes: list[str], entry: str) -> None:
    def say(verb: str, style: str, item: "Written", preposition: str) -> None:
        what = {None: entry, CLOSED: "closure"}.get(item.category, f"{item.category} note")
        where = f" {preposition} {item.file}:{item.line}, {item.section}"
        output.say((verb, style), f" {what} ", (item.id, "cyan"), where)

    output.say_diff(report.diff)
    real = report.diff is None
    for item in report.written:
        say("Wrote" if real else "Would write", "green", item, "to")
    for item in report.already:
        say("Already there:", "dim", item, "in")
    for id in dict.fromkeys(closes):
        verb = "Closed " if real else "Would close "
        full_id = next((closed for closed in report.closed if closed.startswith(id.lower())), None)
        output.say((verb, "green") if full_id else ("Already closed: ", "dim"), (full_id or id, "cyan"))
    for id in report.finished:
        verb = "replaces" if entry == "plan" else "finishes"
        output.say(f"It {verb} the plan ", (id, "cyan"))
    output.say_related(report.related)


def update_command(
    context: typer.Context,
    title: Annotated[
        str | None, typer.Argument(metavar="[TITLE]", help="What was planned or done.", show_default=False)
    ] = None,
    message: Annotated[
        list[str] | None,
        typer.Option(
            "--message", "-m", metavar="BODY", help="The body; each one is a paragraph, and - is stdin."
        ),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option("--file", "-F", metavar="FILE", help="Read the body from a file, or from stdin with -."),
    ] = None,
    phase: Annotated[
        Literal["plan", "partial", "act"],
        typer.Option(
            case_sensitive=False,
            help="A plan goes to Current Focus, a result to Recent Changes. Partial leaves the plan open.",
        ),
    ] = "act",
    to: Annotated[
        str | None,
        typer.Option(metavar="ROLE|FILE", help="Write to this file instead.", autocompletion=options.files),
    ] = None,
    section: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write to this section instead.")
    ] = None,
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
    closes: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID",
            help="Record that this is resolved or superseded.",
            autocompletion=options.entry_ids,
        ),
    ] = None,
    rank: Annotated[
        int | None, typer.Option(metavar="N", help="Put the --principle in this place. Default: last.")
    ] = None,
    date: Annotated[str | None, typer.Option(metavar="D", help="The entry's date. Default: today.")] = None,
    spec: Annotated[str | None, typer.Option(metavar="ID", help="The spec that this belongs to.")] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--files", metavar="GLOB", help="The files that this is about. Quote it; can be repeated."
        ),
    ] = None,
    by: options.By = None,
    from_git: Annotated[
        bool, typer.Option("--from-git", help="Draft the entry from the commits since the last one.")
    ] = False,
    allow_secret: options.AllowSecret = False,
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Record a plan, a result or notes. Existing text is never changed.

    mb update "Token refresh" -m "Tokens now rotate." --decision "EdDSA, for speed"

    With no text, in a terminal, it opens your editor.
    """
    from memorybank.features.update.request import UpdateRequest, may_hide_line_break, with_line_breaks
    from memorybank.features.update.update import UpdateReport, update

    if message and file:
        raise MbError("-m and -F both give the body.", "Pass one of them.")
    workspace = options.open_to_write(bank, dry_run, personal=personal, create=personal)
    title = title and composing.as_typed(title)
    notes = [note._replace(text=composing.as_typed(note.text)) for note in options.notes_in(context.params)]
    paragraphs = [composing.as_typed(text) for text in message or ()]
    body = composing.read_input(file) if file else "\n\n".join(paragraphs)
    today = datetime.date.today()
    bare = not (title or body or file or notes or closes)
    if from_git:
        from memorybank.features.update.from_git import draft_from_git

        if drafted := draft_from_git(workspace, today):
            title, body = title or drafted.title, f"{body}\n\n{drafted.body}".strip()
        elif bare:
            output.tell("Nothing has changed in git since the last entry.")
            if as_json:
                output.say_json(UpdateReport([], [], [], []))
            return
    if (bare or from_git) and composing.in_terminal() and not dry_run:
        title, body = (
            "",
            composing.edit(f"{title or ''}\n\n{body}".strip(), workspace.local("drafts")).strip(),
        )
    request = UpdateRequest(
        title or "",
        body,
        phase,
        to,
        section,
        notes,
        closes or (),
        date,
        spec,
        by,
        allow_secret,
        files or (),
        rank,
    )
    report = update(workspace, request, today, dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        _present(report, closes or [], "plan" if phase == "plan" else "entry")
    output.warn(report.warnings)
    if any(may_hide_line_break(with_line_breaks(text)) for text in message or ()):
        output.tell(("note: ", "yellow"), "\\n was kept as it is. For a new paragraph, give -m again.")
