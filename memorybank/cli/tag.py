"""`mb tag`."""

from typing import Annotated

import typer

from memorybank.cli import options, output


def command(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="The spec's id.", show_default=False)],
    phase: Annotated[
        str, typer.Argument(metavar="PHASE", help="Such as plan, run or sync.", show_default=False)
    ],
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the tag and make none.")] = False,
) -> None:
    """Tag HEAD as the end of a spec's phase.

    mb tag CART-1 plan

    The tag, mb/CART-1/plan-complete, counts the spec's notes and names the next step.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.commits import tag

    report = tag(open_workspace(bank, required=False, dry_run=dry_run), spec, phase, dry_run=dry_run)
    if as_json:
        output.say_json(report)
    else:
        output.say(("Would tag " if dry_run else "Tagged ", "green"), (report.tag, "cyan"))
        output.say("\n", report.message.rstrip())
