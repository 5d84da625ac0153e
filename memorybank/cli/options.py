"""The flags that several commands share."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from memorybank.cli import completion
from memorybank.markdown.notes import CATEGORIES, Note

Bank = Annotated[
    str | None,
    typer.Option("--bank", metavar="PATH", help="The bank's folder. Default: $MB_BANK, else the nearest."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the diff and write nothing.")]
AllowSecret = Annotated[
    bool, typer.Option("--allow-secret", help="Accept text that looks like a credential.")
]
Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE]...",
        help="Roles or paths. Default: the whole bank.",
        show_default=False,
        autocompletion=completion.files,
    ),
]
By = Annotated[str | None, typer.Option("--by", metavar="AGENT", help="Who is writing.")]
Days = Annotated[int | None, typer.Option("--days", min=0, metavar="N", help="Only the last N days.")]
Since = Annotated[
    str | None, typer.Option("--since", metavar="DATE", help="Only what is dated this day or later.")
]
Category = Annotated[
    str | None,
    typer.Option(
        "--category", metavar="C", help="Only notes of this category.", autocompletion=completion.categories
    ),
]
Spec = Annotated[str | None, typer.Option("--spec", metavar="ID", help="Only what belongs to this spec.")]


def _note(flag: str, help: str) -> Any:
    return typer.Option(f"--{flag}", metavar="TEXT", help=help, rich_help_panel="Notes (each flag repeats)")


Decision = Annotated[list[str] | None, _note("decision", "What was chosen, and why.")]
Constraint = Annotated[list[str] | None, _note("constraint", "A limit that must be kept to.")]
Principle = Annotated[list[str] | None, _note("principle", "A general rule drawn from feedback.")]
Open = Annotated[list[str] | None, _note("open", "A question that is not settled.")]
Next = Annotated[list[str] | None, _note("next", "A next step.")]
Gotcha = Annotated[list[str] | None, _note("gotcha", "A trap that the next person would fall into.")]
Risk = Annotated[list[str] | None, _note("risk", "A known issue or risk.")]
Lesson = Annotated[list[str] | None, _note("lesson", "What a failure taught.")]
Pattern = Annotated[list[str] | None, _note("pattern", "How a kind of thing is done here.")]
Pref = Annotated[list[str] | None, _note("pref", "How the user likes it.")]
Done = Annotated[list[str] | None, _note("done", "Something that now works.")]


def notes_in(params: Mapping[str, Any]) -> list[Note]:
    """The notes among a command's parameters, each of which is named after its flag."""
    return [Note(c.name, text) for c in CATEGORIES.values() for text in params.get(c.flag) or ()]
