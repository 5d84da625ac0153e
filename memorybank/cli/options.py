"""The flags that several commands share, and what the shell offers for their values."""

import contextlib
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memorybank.cli import output
from memorybank.errors import MbError
from memorybank.markdown.notes import CATEGORIES, Note
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.bank.bank import Bank
    from memorybank.bank.workspace import Workspace

# What the shell offers for an id, a file or a category. The bank is opened only when Tab is pressed.

Offers = list[tuple[str, str]]
"""Each word with its description, which zsh, fish and PowerShell show beside it."""

_DESCRIPTION = 50
_UNSAFE = r"[^\w./-]+"
"""A shell evaluates what it is offered, and a clone is not trusted. So it gets no quote or `$`."""


def _described(word: str, description: str) -> tuple[str, str]:
    return word, shorten(re.sub(_UNSAFE, " ", description), _DESCRIPTION)


def _bank(ctx: typer.Context) -> "Bank":
    from memorybank.bank.bank import Bank, open_workspace

    return Bank(
        open_workspace(ctx.params.get("bank"), personal=bool(ctx.params.get("personal")), dry_run=True)
    )


def _categories(incomplete: str) -> list[str]:
    """As their flags, such as `pref`; or by name, such as `UserPref`, after a capital."""
    by_name = incomplete[:1].isupper()
    return [category.name if by_name else category.flag for category in CATEGORIES.values()]


def files(ctx: typer.Context) -> Offers:
    """The roles, and the paths in the bank."""
    with contextlib.suppress(MbError, OSError):
        bank = _bank(ctx)
        offers = [_described(role, path) for role, path in bank.roles.items()]
        for path, file in bank.files.items():
            if not file.role and not re.search(_UNSAFE, path):
                offers.append((path, ""))
        return offers
    return []


def entry_ids(ctx: typer.Context) -> Offers:
    """Those of the live entries and notes that are not closed."""
    from memorybank.memory.memory import Memory

    with contextlib.suppress(MbError, OSError):
        live = [record for record in Memory(_bank(ctx)).records if not record.archived and not record.closed]
        titles = {record.entry.id: record.entry.title for record in live if not record.entry.only_closes}
        return [_described(id, title) for id, title in titles.items()]
    return []


def ids(ctx: typer.Context, incomplete: str) -> Offers:
    """Once a digit is typed, that of any block. Before, the thousands of them would help nobody."""
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Memory

    offers = dict(entry_ids(ctx))
    if re.fullmatch(r"[0-9a-f]+", incomplete):
        with contextlib.suppress(MbError, OSError):
            for id in Lookup(Memory(_bank(ctx))).all_ids():
                if not re.search(_UNSAFE, id):
                    offers.setdefault(id, "")
    return list(offers.items())


def files_and_ids(ctx: typer.Context, incomplete: str) -> Offers:
    return files(ctx) + ids(ctx, incomplete)


def problem_ids(ctx: typer.Context) -> Offers:
    from memorybank.bank.bank import open_workspace
    from memorybank.bank.cache import Cache
    from memorybank.features.problems.store import read_problems

    with contextlib.suppress(MbError, OSError):
        workspace = open_workspace(ctx.params.get("bank"), required=False, dry_run=True)
        problems = read_problems(workspace, Cache(workspace, writable=False))
        return [_described(problem.id, problem.title) for problem in problems if problem.events]
    return []


# The flags that several commands share.

BankPath = Annotated[
    str | None,
    typer.Option("--bank", metavar="PATH", help="The bank's folder. Default: $MB_BANK, else the nearest."),
]
Personal = Annotated[bool, typer.Option("--personal", help="Use your own bank, which all your projects get.")]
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
        autocompletion=files,
    ),
]
By = Annotated[str | None, typer.Option("--by", metavar="AGENT", help="Who is writing.")]
Days = Annotated[int | None, typer.Option("--days", min=0, metavar="N", help="Only the last N days.")]
Since = Annotated[
    str | None, typer.Option("--since", metavar="DATE", help="Only what is dated this day or later.")
]
Category = Annotated[
    str | None,
    typer.Option("--category", metavar="C", help="Only notes of this category.", autocompletion=_categories),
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


def open_to_write(
    bank: str | None, dry_run: bool, *, personal: bool = False, create: bool = False
) -> "Workspace":
    """Open the bank, and where another might have been meant, say which it is."""
    from memorybank.bank.bank import open_workspace
    from memorybank.bank.workspace import banks_above

    workspace = open_workspace(bank, personal=personal, create=create, dry_run=dry_run)
    if personal:
        output.tell(("In your personal bank. Add --personal to any command that follows.", "dim"))
    elif workspace.main or any(banks_above(workspace)):
        output.tell((f"In {workspace.bank}", "dim"))
    return workspace
