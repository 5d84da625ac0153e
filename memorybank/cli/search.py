"""`mb search`."""

import datetime
import functools
import itertools
import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output
from memorybank.cli.progress import Show, progress_bar
from memorybank.errors import MbError

if TYPE_CHECKING:
    from memorybank.features.search.search import Result

_NEW_LINE = re.compile(r"\n(?!\n)")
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


def command(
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
    bank: options.Bank = None,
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
    workspace = open_workspace(bank, required=False)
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
