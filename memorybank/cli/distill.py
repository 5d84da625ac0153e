"""`mb distill`."""

import datetime
import functools
import shlex
from typing import Annotated

import typer

from memorybank.cli import options, output
from memorybank.errors import UNMET, MbError

_BY_COMMAND = "With no agent"


def distill_command(
    files: options.Files = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Tokens for the whole draft. Default: what mb context gives whole."
        ),
    ] = None,
    page: Annotated[int | None, typer.Option(min=1, metavar="N", help="Print a page of the sources.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Say what is wrong with the draft.")] = False,
    apply: Annotated[bool, typer.Option("--apply", help="Check the draft, and make it the bank.")] = False,
    discard: Annotated[bool, typer.Option("--discard", help="Delete the draft.")] = False,
    summarizer: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Have this command write the draft, from a prompt on its stdin. "
            "It runs in an empty folder, with no shell.",
            rich_help_panel=_BY_COMMAND,
        ),
    ] = None,
    timeout: Annotated[
        float,
        typer.Option(
            min=0.1,
            metavar="SECONDS",
            help="How long the command may take each time.",
            rich_help_panel=_BY_COMMAND,
        ),
    ] = 600,
    allow_secret: options.AllowSecret = False,
    bank: options.BankPath = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Have your agent rewrite the bank small and true. mb checks it, and keeps the original.

    mb distill

    That starts a draft, and prints what the agent is to do. mb undo or mb restore takes the result back.
    """
    from memorybank.features.distill.distill import DistillRequest, distill, one_step
    from memorybank.features.distill.writers import as_page, distill_asking

    command = shlex.join(["mb", "distill", *(("--bank", bank) if bank else ())])
    step, today = one_step(check, apply, discard), datetime.date.today()
    request = DistillRequest(step, files or (), budget, page, allow_secret, command=command)
    workspace = options.open_to_write(bank, dry_run)
    if summarizer is None:
        report = distill(workspace, request, today, dry_run=dry_run)
    elif check or discard or page or dry_run:
        raise MbError(
            "--summarizer does not go with --check, --discard, --page or --dry-run.",
            "Without --apply it only writes the draft, and leaves the bank as it is.",
        )
    else:
        from memorybank.features.compress.by_model import ask, split_command

        report = distill_asking(
            workspace, request, today, functools.partial(ask, split_command(summarizer), timeout)
        )

    if as_json:
        output.say_json(report)
    else:
        output.say_diff(report.diff)
        output.say((report.text or as_page(report, request)).rstrip("\n"))
    output.warn(report.warnings)
    raise typer.Exit(0 if report.ok else UNMET)
