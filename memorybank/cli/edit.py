"""`mb edit`."""

import datetime
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import completion, composing, options, output
from memorybank.errors import MbError

if TYPE_CHECKING:
    from memorybank.bank.workspace import Workspace
    from memorybank.features.edit.edit import EditReport, EditRequest

_HELP = "# Change the text above. Leave it empty, or as it is, to write nothing."


def from_editor(workspace: "Workspace", request: "EditRequest") -> "EditRequest":
    """The request, with the text that the user makes of what is there now."""
    from memorybank.features.edit.edit import present_text

    present = present_text(workspace, request, datetime.date.today())
    draft = present.strip("\n")
    text = composing.edit(draft, workspace.local("drafts"), _HELP)
    return replace(
        request, text=present.replace(draft, text) if draft else text, may_replace_file=True, as_read=present
    )


def present(report: "EditReport") -> None:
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


def command(
    target: Annotated[
        str,
        typer.Argument(
            metavar="ID|FILE",
            help="A block's id, or a role or a path.",
            show_default=False,
            autocompletion=completion.files_and_ids,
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
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Correct one block, one section or one piece of text. What it replaces is archived.

    mb edit techContext --old "Node 18" --new "Node 22"

    With no text, in a terminal, it opens your editor.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.edit.edit import EditRequest, edit

    if message and file:
        raise MbError("-m and -F both give the text.", "Pass one of them.")
    workspace = open_workspace(bank, dry_run=dry_run)
    text = "\n\n".join(map(composing.as_typed, message)) if message else None
    text = composing.read_input(file) if file else text
    request = EditRequest(
        target, text, section, old, new, reason, by, allow_secret, may_replace_file=bool(file)
    )
    if (text, old, new) == (None, None, None) and composing.in_terminal() and not dry_run:
        request = from_editor(workspace, request)
    report = edit(workspace, request, datetime.date.today(), dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        present(report)
    output.warn(report.warnings)
