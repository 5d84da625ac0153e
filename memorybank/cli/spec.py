"""`mb spec`."""

from typing import Annotated

import typer

from memorybank.cli import options, output
from memorybank.cli.connect import say_outcomes
from memorybank.words.display import shorten

_BAR = 10

command = typer.Typer(
    no_args_is_help=True,
    help="Start Kiro specs and follow their tasks.\n\nmb spec new login, then mb context --spec login",
)


@command.command("new")
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The spec's folder in .kiro/specs/.")],
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Scaffold a spec's requirements, design and tasks.

    mb spec new user-login

    Documents that the spec already has are kept.
    """
    from memorybank.bank.opening import open_workspace
    from memorybank.features.specs.spec import new_spec

    workspace = open_workspace(bank, required=False, dry_run=dry_run)
    report = new_spec(workspace, name, dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    output.say_diff(report.diff)
    say_outcomes(workspace.root, report.files)


@command.command("list")
def list_(bank: options.Bank = None, as_json: options.Json = False) -> None:
    """Show how far each spec's tasks have come.

    mb spec list
    """
    from memorybank.bank.opening import open_workspace
    from memorybank.features.specs.spec import list_specs

    report = list_specs(open_workspace(bank, required=False))
    if as_json:
        output.say_json(report)
        return
    if not report.specs:
        output.say("There are no specs in .kiro/specs/. Start one with: mb spec new NAME")
    width = max((len(spec.name) for spec in report.specs), default=0)
    for spec in report.specs:
        name = (f"{spec.name:<{width}}  ", "cyan")
        if not spec.tasks:
            output.say(name, (spec.error, "yellow") if spec.error else ("no tasks yet", "dim"))
            continue
        filled = _BAR * spec.done // spec.tasks
        following = (
            f"  {'now' if spec.in_progress else 'next'}: {shorten(spec.next, 60)}" if spec.next else ""
        )
        bar = ("█" * filled, "green"), ("░" * (_BAR - filled), "dim")
        output.say(name, *bar, f" {spec.done}/{spec.tasks} done", (following, "dim"))
