"""The commands that read: `mb context`, `search`, `log` and `show`."""

import datetime
import functools
import itertools
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output
from memorybank.cli.output import Show, progress_bar
from memorybank.errors import MbError
from memorybank.words.patterns import regex

if TYPE_CHECKING:
    from memorybank.features.browse import Logged
    from memorybank.features.search.search import Result

# `mb context`.


def context_command(
    budget: Annotated[
        int | None,
        typer.Option(
            "--budget", min=1, metavar="N", help="The most tokens. Default: the config's, else 5000."
        ),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="TEXT", help="Favour what bears on this task, archive included."),
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option("--files", metavar="PATH...", help="What the bank says about these files or folders."),
    ] = None,
    more_files: Annotated[list[str] | None, typer.Argument(metavar="--files PATH...", hidden=True)] = None,
    spec: options.Spec = None,
    category: options.Category = None,
    days: options.Days = None,
    summary: Annotated[bool, typer.Option("--summary", help="The short form.")] = False,
    reader: Annotated[
        str | None,
        typer.Option("--reader", metavar="R", help="architect, coder, reviewer, or a profile in the config."),
    ] = None,
    page: Annotated[
        int | None,
        typer.Option(
            "--page", min=1, metavar="N", help="One page of 7,000 bytes, for a host that cuts long output."
        ),
    ] = None,
    inject: Annotated[
        bool, typer.Option("--inject", help="Print a SessionStart hook's JSON; with no bank, nothing.")
    ] = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
) -> None:
    """Print the memory that fits a token budget, the most needed first.

    mb context --task "rotate the refresh tokens" --budget 2000
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.context.context import HOOK_BYTES, context, page_command, paged
    from memorybank.features.context.request import ContextRequest
    from memorybank.features.search.corpus import remembers

    if more_files and not files:
        raise MbError(f"Unexpected argument '{more_files[0]}'.", "Put --files before paths, or use --task.")
    if page and inject:
        raise MbError("--page and --inject do not go together.", "Pass one of them.")
    workspace = open_workspace(bank, required=False, create=inject)
    if inject and not remembers(workspace):
        return
    paths = (*(files or ()), *(more_files or ()))
    request = ContextRequest(
        budget, task, spec, category, days, summary, reader, HOOK_BYTES if inject else None, files=paths
    )
    report = context(workspace, request, datetime.date.today())
    if page:
        report = paged(report, page, functools.partial(page_command, request, bank))
    if inject:
        from memorybank.features.hooks.protocols import session_start

        output.say_json(session_start(report.text))
    elif as_json:
        output.say_json(report)
    elif report.text:
        output.say(report.text.removesuffix("\n"))
    if not report.text:
        output.tell(f"Nothing fits in {output.counted(report.budget, 'token')}. Raise --budget.")
    output.warn(report.warnings)


# `mb search`.

_NEW_LINE = regex(r"\n(?!\n)")
_WORTH_MENTIONING = 200
"""Embedding fewer passages than this takes only a moment."""


def _embedding(bar: Show, done: int, total: int) -> None:
    """A bar on a terminal, and one line elsewhere."""
    bar("Embedding", done, total)
    if not done and total >= _WORTH_MENTIONING and not sys.stderr.isatty():
        output.tell(f"Embedding {output.counted(total, 'passage')}; they are kept for next time.")


def _show(result: "Result", *, with_project: bool) -> None:
    states = [state for state, holds in (("archived", result.archived), ("closed", result.closed)) if holds]
    output.say(
        (f"[{result.project}] " if with_project else "", "magenta"),
        (f"{result.file}:{result.line}", "green"),
        (f"  {result.block}", "cyan"),
        (f" in {result.id}" if result.id not in (None, result.block) else "", "dim"),
        f"  {result.date}" if result.date else "",
        (f"  {result.title}" if result.title and result.title not in result.text else "", "bold"),
        (f"  ({', '.join(states)})" if states else "", "yellow"),
    )
    edges = [0, *(edge for span in result.highlights for edge in span), len(result.text)]
    parts = (_NEW_LINE.sub("\n    ", result.text[start:end]) for start, end in itertools.pairwise(edges))
    output.say("    ", *zip(parts, itertools.cycle(("", "bold red"))))


def search_command(
    query: Annotated[
        list[str],
        typer.Argument(metavar="QUERY", help="Words, a name or a question.", show_default=False),
    ],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="The most results.")] = 10,
    category: options.Category = None,
    since: options.Since = None,
    live: Annotated[bool, typer.Option("--live", help="Leave out what is archived or closed.")] = False,
    semantic: Annotated[
        bool, typer.Option("--semantic", help="Match by meaning too. Downloads the model on first use.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="NAME|FOLDER",
            help="The model for --semantic. Default: $MB_EMBEDDING_MODEL, else Xenova/all-MiniLM-L6-v2.",
        ),
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Add the banks listed by mb init --register.")
    ] = False,
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
) -> None:
    """Find anything ever written: live, archived, in commits or in problems.

    mb search "why did we drop RSA?"
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.search.search import SearchRequest, search
    from memorybank.memory.filters import make_filter

    if model and not semantic:
        raise MbError("--model is only for --semantic.", "Add --semantic, or leave --model out.")
    workspace = open_workspace(bank, required=False, personal=personal)
    order = workspace.config.conventions.date_order
    wanted = make_filter(datetime.date.today(), category=category, since=since, date_order=order)
    request = SearchRequest(" ".join(query), limit, semantic, all_projects, model, wanted, live)
    with progress_bar() as bar:
        report = search(workspace, request, functools.partial(_embedding, bar))
    if as_json:
        output.say_json(report)
    elif not report.results:
        output.say("No matches.")
    else:
        for at, result in enumerate(report.results):
            if at:
                output.say()
            _show(result, with_project=all_projects)
    output.warn(report.warnings)


# `mb log`.


def _whereabouts(entry: "Logged") -> str:
    states = [state for state, holds in (("archived", entry.archived), ("closed", entry.closed)) if holds]
    return ", ".join([entry.file if entry.file.startswith("git:") else f"{entry.file}:{entry.line}", *states])


def log_command(
    files: options.Files = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, metavar="N", help="Only the newest N.")
    ] = None,
    days: options.Days = None,
    since: options.Since = None,
    category: options.Category = None,
    spec: options.Spec = None,
    by: Annotated[
        str | None, typer.Option("--by", metavar="AGENT", help="Only what this agent wrote.")
    ] = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only what is not closed.")] = False,
    archived: Annotated[bool, typer.Option("--archived", help="Add the archived entries.")] = False,
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
) -> None:
    """List entries and notes with their ids, newest first.

    mb log --category decision --open -n 10
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.browse import log
    from memorybank.memory.filters import make_filter

    workspace = open_workspace(bank, required=False, personal=personal)
    order = workspace.config.conventions.date_order
    wanted = make_filter(datetime.date.today(), days, category, spec, since=since, by=by, date_order=order)
    report = log(workspace, wanted, files or (), archived=archived, only_open=only_open, limit=limit)
    if as_json:
        output.say_json(report)
    elif not report.entries:
        output.tell("No entries match.")
    else:
        for entry in report.entries:
            output.say(
                (entry.id, "cyan"),
                f" {entry.date or 'undated':<10} ",
                (f"{entry.category}: " if entry.category else "", "bold"),
                (entry.title, "strike" if entry.closed else ""),
                (f"  ({_whereabouts(entry)})", "dim"),
            )
    output.warn(report.warnings)


# `mb show`.


def show_command(
    id: Annotated[
        str,
        typer.Argument(
            metavar="ID|FILE",
            help="An id, or four or more of its first digits; or a role or a path.",
            show_default=False,
            autocompletion=options.files_and_ids,
        ),
    ],
    personal: options.Personal = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
) -> None:
    """Print any block, a file with its blocks' ids, or the originals behind a digest.

    mb show ab12

    Ids come from mb search, mb log, a digest, or mb show FILE.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.browse import show

    report = show(open_workspace(bank, required=False, personal=personal), id)
    if as_json:
        output.say_json(report)
        return
    places = [_whereabouts(entry) for entry in report.entries if entry.id == report.id]
    for block in report.blocks if not places else ():
        if block.id == report.id:
            places.append(f"{block.file}:{block.line}{', archived' if block.archived else ''}")
    for place in places:
        output.tell((place, "dim"))
    if report.closed:
        output.say((report.closing_note, "yellow"), "\n")
    output.say(report.text.rstrip("\n"))
