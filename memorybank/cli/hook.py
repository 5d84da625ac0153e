"""`mb hook`."""

from typing import Annotated

import typer

from memorybank.cli import output

# Hosts take exit code 2 to mean "do not stop", so no argument may be a usage error.
hook_command = typer.Typer(
    hidden=True,
    subcommand_metavar="",
    context_settings={"ignore_unknown_options": True, "help_option_names": []},
)


@hook_command.callback(invoke_without_command=True)
def _hook(
    context: typer.Context,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="HOST start|stop|before-tool|after-tool [--bank PATH]", show_default=False),
    ] = None,
) -> None:
    """Answer a coding agent's hook, whose JSON is on stdin. It always exits 0.

    mb hook claude start

    `mb connect NAME --hooks` writes these lines into the agent's settings.
    """
    if arguments in (["--help"], ["-h"]):
        output.say(context.get_help())
        return
    from memorybank.cli.hook_runner import run_hook

    run_hook(arguments or [])
