"""The commands that keep the bank true: `mb edit`, `close`, `review`, `diff`, `undo` and `forget`."""

import datetime
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import composing, options, output
from memorybank.errors import MbError
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.bank.workspace import Workspace
    from memorybank.features.edit.close import CloseReport
    from memorybank.features.edit.edit import EditReport, EditRequest
    from memorybank.features.review import Doubt, ReviewReport

# `mb edit`.

_HELP = "# Change the text above. Leave it empty, or as it is, to write nothing."


def _from_editor(workspace: "Workspace", request: "EditRequest") -> "EditRequest":
    """The request, with the text that the user makes of what is there now."""
    from memorybank.features.edit.edit import present_text

    present = present_text(workspace, request, datetime.date.today())
    draft = present.strip("\n")
    text = composing.edit(draft, workspace.local("drafts"), _HELP)
    return replace(
        request, text=present.replace(draft, text) if draft else text, may_replace_file=True, as_read=present
    )


def _present_edit(report: "EditReport") -> None:
    output.say_diff(report.diff)
    if not report.changed:
        output.say(("Already so: ", "dim"), f"{report.file}:{report.line}")
        return
    verb = "Edited " if report.diff is None else "Would edit "
    output.say(
        (verb, "green"),
        f"{report.file}:{report.line}",
        ", now " if report.id else "",
        (report.id or "", "cyan"),
    )
    if report.replaced and report.diff is None:
        more = f" (and {len(report.replaced) - 1} more)" if report.replaced[1:] else ""
        output.say((f"The old text is archived: mb show {report.replaced[0]}{more}", "dim"))
    output.say_related(report.related)


def edit_command(
    target: Annotated[
        str,
        typer.Argument(
            metavar="ID|FILE",
            help="A block's id, or a role or a path.",
            show_default=False,
            autocompletion=options.files_and_ids,
        ),
    ],
    message: Annotated[
        list[str] | None,
        typer.Option("--message", "-m", metavar="TEXT", help="The new text; each one is a paragraph."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option("--file", "-F", metavar="FILE", help="Read the text from a file, or from stdin with -."),
    ] = None,
    section: Annotated[
        str | None, typer.Option(metavar="NAME", help="The section of FILE. A missing one is added.")
    ] = None,
    old: Annotated[str | None, typer.Option(metavar="TEXT", help="The exact text to replace.")] = None,
    new: Annotated[str | None, typer.Option(metavar="TEXT", help="What replaces --old.")] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for `mb show`.", show_default=False)] = "",
    by: options.By = None,
    allow_secret: options.AllowSecret = False,
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Correct one block, one section or one piece of text. What it replaces is archived.

    mb edit techContext --old "Node 18" --new "Node 22"

    With no text, in a terminal, it opens your editor.
    """
    from memorybank.features.edit.edit import EditRequest, edit

    if message and file:
        raise MbError("-m and -F both give the text.", "Pass one of them.")
    workspace = options.open_to_write(bank, dry_run, personal=personal)
    text = "\n\n".join(map(composing.as_typed, message)) if message else None
    text = composing.read_input(file) if file else text
    request = EditRequest(
        target, text, section, old, new, reason, by, allow_secret, may_replace_file=bool(file)
    )
    if (text, old, new) == (None, None, None) and composing.in_terminal() and not dry_run:
        request = _from_editor(workspace, request)
    report = edit(workspace, request, datetime.date.today(), dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        _present_edit(report)
    output.warn(report.warnings)


# `mb close`.


def _present_close(report: "CloseReport") -> None:
    output.say_diff(report.diff)
    close, tick = ("Closed ", "Ticked ") if report.diff is None else ("Would close ", "Would tick ")
    for block in report.closed:
        where = f" in {block.file}:{block.line}: {shorten(block.text, 70)}"
        output.say((tick if block.ticked else close, "green"), (block.id, "cyan"), where)
    for id in report.already:
        output.say(("Already closed: ", "dim"), (id, "cyan"))
    output.say_related(report.related)


def close_command(
    ids: Annotated[
        list[str],
        typer.Argument(
            metavar="ID...",
            help="From `mb review`, `search`, `log` or `show FILE`.",
            autocompletion=options.ids,
        ),
    ],
    reason: Annotated[
        str, typer.Option("--message", "-m", metavar="REASON", help="Why, for `mb show`.", show_default=False)
    ] = "",
    dropped: Annotated[
        bool, typer.Option("--dropped", help="The task was abandoned: take it out, and do not tick it.")
    ] = False,
    by: options.By = None,
    allow_secret: options.AllowSecret = False,
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Tick an open task, or move any other block out of its file and into the archive.

    mb close ab12 -m "We moved to Postgres"

    mb search and mb show still find it, marked as closed.
    """
    from memorybank.features.edit.close import close

    workspace, today = options.open_to_write(bank, dry_run, personal=personal), datetime.date.today()
    reason = composing.or_stdin(reason)
    report = close(
        workspace,
        ids,
        today,
        reason=reason,
        dropped=dropped,
        by=by,
        allow_secret=allow_secret,
        dry_run=dry_run,
    )
    if as_json:
        output.say_json(report)
    else:
        _present_close(report)
    output.warn(report.warnings)


# `mb review`.

_FINDING_WIDTH = 300
_CHOICES = "[c]lose, [e]dit, [d]ismiss, [s]kip or [q]uit"


def _show(doubt: "Doubt") -> None:
    output.say(
        (f"{doubt.file}:{doubt.line}", "green"), (f"  {doubt.id}", "cyan"), (f"  {doubt.code}", "yellow")
    )
    output.say(f"    {shorten(doubt.text, _FINDING_WIDTH)}")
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
        _present_close(closing.close(workspace, [doubt.id], today, reason=doubt.why, allow_secret=True))
    elif choice == "e":
        _present_edit(editing.edit(workspace, _from_editor(workspace, editing.EditRequest(doubt.id)), today))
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


def _list_findings(report: "ReviewReport", workspace: "Workspace", *, ask: bool) -> None:
    if ask:
        _walk_through(report.findings, workspace)
    else:
        for doubt in report.findings:
            _show(doubt)
    if report.total:
        more = f", of {report.total:,}: raise --limit for more" if report.total > len(report.findings) else ""
        listed = output.counted(len(report.findings), "finding")
        output.say((f"{listed}{more}. If one is wrong: mb review --dismiss ID", "dim"))
    else:
        output.say("Nothing to review.")
    if not workspace.is_personal:
        output.say(("For what has stopped being true in meaning, ask a model to run mb distill.", "dim"))


def review_command(
    files: options.Files = None,
    limit: Annotated[int, typer.Option("--limit", min=1, metavar="N", help="The most findings.")] = 20,
    fix: Annotated[
        bool, typer.Option("--fix", help="Archive what is closed, and exact copies. Nothing else.")
    ] = False,
    dismiss: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Silence a finding until its text changes.", autocompletion=options.ids
        ),
    ] = None,
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """List what is closed, repeated or overtaken in git, with the evidence and the command that mends it.

    mb review --fix

    In a terminal it walks through the findings: close, edit, dismiss or skip.
    """
    from memorybank.features.review import ReviewRequest, review

    workspace = options.open_to_write(bank, dry_run, personal=personal)
    request = ReviewRequest(files or (), limit, fix, dismiss or ())
    report = review(workspace, request, datetime.date.today(), dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    _say_what_was_done(report)
    if fix or dismiss:  # an agent runs --fix after each task, so it is not told the rest each time
        left = output.counted(report.total, "finding is", "findings are")
        output.say((f"{left} left for a full review." if report.total else "Nothing to review.", "dim"))
    else:
        _list_findings(report, workspace, ask=composing.in_terminal() and not dry_run)
    output.warn(report.warnings)


# `mb diff`.


def diff_command(
    revision: Annotated[str, typer.Argument(metavar="[REV]", help="A commit, branch or tag.")] = "HEAD",
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Start from the bank as committed before this day.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print it for a pull request.")] = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
) -> None:
    """Show what the memory has gained, changed, closed, archived and lost since a commit or a day.

    mb diff main --markdown
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.cli import changes
    from memorybank.features.diff import diff, for_a_pull_request

    if markdown and as_json:
        raise MbError("--markdown and --json both say how to print it.", "Pass one of them.")
    workspace = open_workspace(bank, required=False)
    report = diff(workspace, revision, since)
    if as_json:
        output.say_json(report)
        return
    if markdown:
        for line in changes.markdown_lines(for_a_pull_request(workspace, report)):
            output.say(line)
    elif report.changes or report.files:
        changes.say_for_a_terminal(report)
    else:
        output.tell(f"The memory is as it was {f'before {since}' if since else f'in {revision}'}.")
    output.warn(report.warnings)


# `mb undo`.


def undo_command(
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Take back the last write to the bank in this checkout. Run it again for the one before.

    mb undo --dry-run

    What it removes is archived as closed, and edits made by hand since are kept.
    """
    from memorybank.features.undo import undo

    report = undo(
        options.open_to_write(bank, dry_run, personal=personal), datetime.date.today(), dry_run=dry_run
    )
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


# `mb forget`.


def forget_command(
    ids: Annotated[
        list[str],
        typer.Argument(
            metavar="ID...", help="From `mb log`, `search` or `check`.", autocompletion=options.ids
        ),
    ],
    base: Annotated[
        str | None,
        typer.Option(metavar="REV", help="Also know the ids that this commit has. Default: HEAD."),
    ] = None,
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Delete an entry or any other block for good: from the files, digests, archive and index.

    mb forget ab12cd34

    Only hashes stay, so that `mb check` does not take it for lost. Git history still has the text.
    """
    from memorybank.features.forget.forget import forget

    report = forget(options.open_to_write(bank, dry_run, personal=personal), ids, base=base, dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    output.say_diff(report.diff)
    archives = [output.counted(len(report.archives), "archive")] if report.archives else []
    places = ", ".join([*report.files, *archives])
    verb = "Would forget " if dry_run else "Forgot "
    output.say((verb, "green"), ", ".join(report.forgotten), f" in {places}." if places else ".")
    output.say("Git history still has any text that was committed. If it was a secret, revoke it.")
    output.warn(report.warnings)
