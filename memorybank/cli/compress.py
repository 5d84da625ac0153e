"""`mb compress`."""

import datetime
import functools
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output
from memorybank.cli.composing import in_terminal
from memorybank.errors import UNMET, MbError

if TYPE_CHECKING:
    from memorybank.bank.workspace import Workspace
    from memorybank.features.compress.report import CompressReport
    from memorybank.features.compress.workload import CompressRequest

_WRITTEN = "Summaries written by a model"


def _read_json(name: str) -> object:
    from memorybank.bank.files import decode

    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    name = "The input" if name == "-" else name
    text = decode(data, name).strip()
    if text.startswith("```"):  # as a model likes to hand JSON over
        text = text.partition("\n")[2].removesuffix("```")
    try:
        return json.loads(text, strict=False)
    except (RecursionError, ValueError) as error:
        hint = "Pass the `answer` from `mb compress --plan`, with its summaries filled in."
        raise MbError(f"{name} is not JSON: {error}.", hint) from None


def _compress(
    workspace: "Workspace", request: "CompressRequest", summarizer: str | None, timeout: float, dry_run: bool
) -> "CompressReport":
    from memorybank.cli.progress import progress_bar
    from memorybank.features.compress.compress import compress

    today = datetime.date.today()
    with progress_bar() as progress:
        if summarizer is None:
            return compress(workspace, request, today, dry_run=dry_run, progress=progress)
        from memorybank.features.compress.by_model import ask, compress_asking, split_command

        asker = functools.partial(ask, split_command(summarizer), timeout)
        return compress_asking(workspace, request, today, asker, dry_run=dry_run, progress=progress)


def _tell(report: "CompressReport", bank: str | None, as_json: bool) -> None:
    from memorybank.cli.compress_report import present

    if as_json:
        output.say_json(report)
    else:
        present(report, bank)
    output.warn(report.warnings)


def command(
    files: options.Files = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Tokens for these files together. Default: the configured budgets."
        ),
    ] = None,
    fit: Annotated[
        bool,
        typer.Option(
            "--fit", help="Always meet the budget: thin reference text and side files too, if need be."
        ),
    ] = False,
    keep: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many of each file's newest entries must stay.")
    ] = 1,
    before: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Archive the entries before this date, and no later ones."),
    ] = None,
    undated: Annotated[
        bool,
        typer.Option(
            "--undated",
            help="Archive undated history too: in the named files, or in activity files and logs.",
        ),
    ] = False,
    summarizer: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Send each prompt to this command's stdin, such as 'llm --no-log'. "
            "It runs in an empty folder, with no shell.",
            rich_help_panel=_WRITTEN,
        ),
    ] = None,
    timeout: Annotated[
        float,
        typer.Option(
            min=0.1,
            metavar="SECONDS",
            help="How long the command may take each time.",
            rich_help_panel=_WRITTEN,
        ),
    ] = 120,
    plan: Annotated[
        bool,
        typer.Option(
            "--plan",
            help="Print the summaries to write, as JSON, and change nothing.",
            rich_help_panel=_WRITTEN,
        ),
    ] = False,
    page: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="With --plan: the next jobs, which save less.", rich_help_panel=_WRITTEN
        ),
    ] = 1,
    apply: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Compress as planned, with these answers (- for stdin).",
            rich_help_panel=_WRITTEN,
        ),
    ] = None,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Fit the bank to its budget, moving text to the archive.

    mb compress --fit

    Without --fit only history goes, and digests take its place. mb restore undoes either.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.compress.workload import CompressRequest

    if (summarizer is not None) + plan + (apply is not None) > 1:
        raise MbError("--summarizer, --plan and --apply do not go together.", "Pass one of them.")
    if page > 1 and not plan:
        raise MbError("--page goes with --plan.", "Pass both, or neither.")
    request, today = CompressRequest(files or (), budget, keep, before, undated, fit), datetime.date.today()
    workspace = open_workspace(bank, dry_run=dry_run or plan)
    if plan:
        from memorybank.features.compress.by_model import plan_summaries

        planned = plan_summaries(workspace, request, today, page)
        output.say_json(planned)
        output.warn(planned.warnings)
        return
    if apply is not None:
        from memorybank.features.compress.by_model import apply_summaries

        report = apply_summaries(workspace, _read_json(apply), today, dry_run=dry_run, request=request)
    else:
        report = _compress(workspace, request, summarizer, timeout, dry_run)
    _tell(report, bank, as_json)
    could_fit = not (report.met or fit or before or apply or dry_run or as_json)
    if could_fit and in_terminal() and typer.confirm("Run it with --fit now?"):
        report = _compress(workspace, replace(request, fit=True), summarizer, timeout, dry_run)
        _tell(report, bank, as_json)
    raise typer.Exit(0 if report.met else UNMET)
