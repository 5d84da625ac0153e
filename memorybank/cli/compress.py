"""`mb compress`."""

import datetime
import functools
import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output
from memorybank.errors import UNMET, MbError

if TYPE_CHECKING:
    from memorybank.features.compress.compress import CompressReport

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


def _present(report: "CompressReport", bank: str | None) -> None:
    output.say_diff(report.diff)
    changed = [file for file in report.files if file.tokens_after != file.tokens_before]
    for file in changed:
        moved = output.counted(file.archived, "entry", "entries")
        output.say(f"{file.path}: {file.tokens_before:,} → {file.tokens_after:,} tokens, {moved} archived")
    if not changed:
        verdict = "Nothing to compress" if report.met else "Nothing more can be archived"
        output.say(f"{verdict}: {report.tokens_after:,} tokens, for a budget of {report.budget:,}.")
        return
    output.say(
        f"{report.tokens_before:,} → {report.tokens_after:,} tokens, for a budget of {report.budget:,}."
    )
    if kept := [
        f"{n.live:,} of {n.total:,} {kind.replace('_', ' ')}" for kind, n in report.kept.items() if n.total
    ]:
        output.say(f"Still live, word for word: {', '.join(kept)}.")
    if report.model_written:
        output.say(f"Model-written summaries used: {report.model_written:,}.")
    names = [file.path for file in changed] if len(changed) < len(report.files) or len(changed) < 4 else []
    output.say(
        ("To undo: ", "dim"), shlex.join(["mb", "restore", *names, *(["--bank", bank] if bank else [])])
    )


def command(
    files: options.Files = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Tokens for these files together. Default: the configured budgets."
        ),
    ] = None,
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
            help="Send each prompt to this command's stdin, such as 'claude -p'. No shell is run.",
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
    """Fit the bank to its budget, moving old entries to the archive.

    mb compress progress --budget 2000

    A digest of what matters takes their place, and mb restore undoes it.
    """
    from memorybank.bank.opening import open_workspace
    from memorybank.cli.progress import progress_bar
    from memorybank.features.compress.by_model import plan_and_apply as summaries
    from memorybank.features.compress.compress import compress
    from memorybank.features.compress.workload import CompressRequest

    if (summarizer is not None) + plan + (apply is not None) > 1:
        raise MbError("--summarizer, --plan and --apply do not go together.", "Pass one of them.")
    request, today = CompressRequest(files or (), budget, keep, before, undated), datetime.date.today()
    workspace = open_workspace(bank, dry_run=dry_run or plan)
    if plan:
        planned = summaries.plan_summaries(workspace, request, today)
        output.say_json(planned)
        output.warn(planned.warnings)
        return
    if apply is not None:
        report = summaries.apply_summaries(
            workspace, _read_json(apply), today, dry_run=dry_run, request=request
        )
    else:
        with progress_bar() as progress:
            if summarizer is None:
                report = compress(workspace, request, today, dry_run=dry_run, progress=progress)
            else:
                from memorybank.features.compress.by_model.ask_command import ask, split_command

                asker = functools.partial(ask, split_command(summarizer), timeout)
                report = summaries.compress_asking(
                    workspace, request, today, asker, dry_run=dry_run, progress=progress
                )
    if as_json:
        output.say_json(report)
    else:
        _present(report, bank)
    output.warn(report.warnings)
    raise typer.Exit(0 if report.met else UNMET)
