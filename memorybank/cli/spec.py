"""`mb spec`."""

from typing import TYPE_CHECKING, Annotated

import typer

from memorybank.cli import options, output
from memorybank.cli.connect import say_outcomes
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.features.specs import SpecProgress

_BAR_WIDTH = 10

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
    from memorybank.bank.bank import open_workspace
    from memorybank.features.specs import new_spec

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
    from memorybank.bank.bank import open_workspace
    from memorybank.features.specs import list_specs

    report = list_specs(open_workspace(bank, required=False))
    if as_json:
        output.say_json(report)
        return
    if not report.specs:
        output.say("There are no specs in .kiro/specs/. Start one with: mb spec new NAME")
    width = max((len(spec.name) for spec in report.specs), default=0)
    for spec in report.specs:
        _say_progress(spec, width)


def _say_progress(spec: "SpecProgress", name_width: int) -> None:
    """tides  ██░░░░░░░░ 1/5 done  now: 3.1 Cache tables"""
    name = (f"{spec.name:<{name_width}}  ", "cyan")
    if spec.error:
        output.say(name, (spec.error, "yellow"))
        return
    if not spec.tasks:
        output.say(name, ("no tasks yet", "dim"))
        return
    filled = _BAR_WIDTH * spec.done // spec.tasks
    bar = ("█" * filled, "green"), ("░" * (_BAR_WIDTH - filled), "dim")
    when = "now" if spec.in_progress else "next"
    task = f"  {when}: {shorten(spec.next, 60)}" if spec.next else ""
    output.say(name, *bar, f" {spec.done}/{spec.tasks} done", (task, "dim"))
