"""`mb compress` and `mb restore`."""

import datetime
import functools
import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output
from memorybank.cli.composing import in_terminal
from memorybank.errors import UNMET, MbError
from memorybank.features.compress.report import Compressed, CompressReport, GivenUp
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.bank.workspace import Workspace
    from memorybank.features.compress.workload import CompressRequest
    from memorybank.features.restore import RestoreReport

# How `mb compress` tells a person what it did.

_REASONS = {
    "closed": "closed entries",
    "duplicates": "duplicates",
    "history": "history",
    "side": "details",
    "reference": "details",
    "state": "current state",
}
_MOST_THINNED, _MOST_FILES, _MOST_GIVEN_UP = 16, 10, 10


def _what_went(file: Compressed) -> str:
    """It gives no tokens for each reason. They would not add up, since digests take room too."""
    if not file.reasons:
        has_grown = file.tokens_after > file.tokens_before
        return "now lists the moved files" if has_grown else "digest shortened"
    if file.reasons.keys() == {"history"}:
        return f"{output.counted(file.archived, 'entry', 'entries')} archived"
    *others, last = (_REASONS[reason] for reason in file.reasons)
    return f"{', '.join(others)} and {last} archived" if others else f"{last} archived"


def _files(changed: Sequence[Compressed]) -> None:
    gone = sorted((file for file in changed if file.archive), key=lambda file: -file.tokens_before)
    thinned = [file for file in changed if not file.archive]
    for file in thinned[:_MOST_THINNED]:
        output.say(f"{file.path}: {file.tokens_before:,} → {file.tokens_after:,} tokens, {_what_went(file)}")
    _and_more(len(thinned) - _MOST_THINNED)
    if gone:
        files = output.counted(len(gone), "whole file")
        output.say((f"{files} moved out of the folder, to the archive:", "yellow"))
    for file in gone[:_MOST_FILES]:
        output.say((f"  {file.archive}", "cyan"), f" {file.path}: {file.tokens_before:,} tokens")
    _and_more(len(gone) - _MOST_FILES)


def _and_more(count: int) -> None:
    if count > 0:
        output.say((f"  and {count:,} more, which --json lists", "dim"))


def _given_up(given_up: Sequence[GivenUp]) -> None:
    """Every standing note is named. Live state and tasks may be hundreds."""
    if any(each.kind != "state" for each in given_up):
        output.say(("Archived for lack of room. mb context still gives the tasks and notes:", "yellow"))
    elif given_up:
        output.say(("Archived for lack of room. mb search still finds them:", "yellow"))
    most = max(_MOST_GIVEN_UP, sum(each.kind == "note" for each in given_up))
    for each in given_up[:most]:
        output.say(
            (f"  {each.id}", "cyan"), f" {each.kind:<5} {shorten(each.text, 70)}", (f"  {each.file}", "dim")
        )
    _and_more(len(given_up) - most)


def _ways_back(bank: str | None) -> None:
    where = f" --bank {shlex.quote(bank)}" if bank else ""
    output.say(
        ("To undo: ", "dim"),
        f"mb undo{where}",
        (" · To bring everything back: ", "dim"),
        f"mb restore{where}",
    )


def present(report: CompressReport, bank: str | None) -> None:
    output.say_diff(report.diff)
    changed = [file for file in report.files if file.tokens_after != file.tokens_before or file.reasons]
    if not changed:
        verdict = "Nothing to compress" if report.met else "Nothing more can be archived"
        if report.floor is None:
            output.say(f"{verdict}: {report.tokens_after:,} tokens, for a budget of {report.budget:,}.")
        return
    _files(changed)
    output.say(
        f"{report.tokens_before:,} → {report.tokens_after:,} tokens, for a budget of {report.budget:,}."
    )
    kept = [
        f"{n.live:,} of {n.total:,} {kind.replace('_', ' ')}" for kind, n in report.kept.items() if n.total
    ]
    if kept:
        output.say(f"Still in the files, word for word: {', '.join(kept)}.")
    if report.model_written:
        output.say(f"Model-written summaries used: {report.model_written:,}.")
    _given_up(report.given_up)
    if report.advice:
        output.say(report.advice)
    if report.diff is None:  # after a dry run, `mb undo` would take back some other write
        _ways_back(bank)


# `mb compress`.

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
    from memorybank.cli.output import progress_bar
    from memorybank.features.compress.compress import compress

    today = datetime.date.today()
    with progress_bar() as progress:
        if summarizer is None:
            return compress(workspace, request, today, dry_run=dry_run, progress=progress)
        from memorybank.features.compress.by_model import ask, compress_asking, split_command

        asker = functools.partial(ask, split_command(summarizer), timeout)
        return compress_asking(workspace, request, today, asker, dry_run=dry_run, progress=progress)


def _tell(report: "CompressReport", bank: str | None, as_json: bool) -> None:

    if as_json:
        output.say_json(report)
    else:
        present(report, bank)
    output.warn(report.warnings)


def compress_command(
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
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Fit the bank to its budget, moving text to the archive.

    mb compress --fit

    Without --fit only history goes, and digests take its place. mb restore undoes either.
    """
    from memorybank.features.compress.workload import CompressRequest

    if (summarizer is not None) + plan + (apply is not None) > 1:
        raise MbError("--summarizer, --plan and --apply do not go together.", "Pass one of them.")
    if page > 1 and not plan:
        raise MbError("--page goes with --plan.", "Pass both, or neither.")
    request, today = CompressRequest(files or (), budget, keep, before, undated, fit), datetime.date.today()
    workspace = options.open_to_write(bank, dry_run or plan)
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


# `mb restore`.


def _present(report: "RestoreReport") -> None:
    output.say_diff(report.diff)
    verb = "Restored" if report.diff is None else "Would restore"
    for file in report.files:
        what = "the file" if file.whole_file else f"{output.counted(file.restored, 'original')} to"
        if file.whole_file or file.restored or not report.files[1:]:  # else it only listed the others
            output.say((verb, "green"), f" {what} {file.path}")
    if not report.files:
        output.say("There is nothing archived to restore.")
    output.warn(report.warnings)


def restore_command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE|ID]...",
            help="Roles or paths, or the id of a block, digest or file. Default: everything.",
            show_default=False,
            autocompletion=options.files_and_ids,
        ),
    ] = None,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Undo compression, putting the originals back.

    mb restore progress

    Edits made since, around a digest or in it, are kept.
    """
    from memorybank.features.restore import restore

    report = restore(options.open_to_write(bank, dry_run), names or (), dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        _present(report)
    raise typer.Exit(0 if report.whole else UNMET)
