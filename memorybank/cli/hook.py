"""`mb hook`."""

import contextlib
import datetime
import sys
from pathlib import Path
from typing import Annotated

import typer

from memorybank.cli import output
from memorybank.errors import MbError

# Hosts take exit code 2 to mean "do not stop", so no argument may be a usage error.
command = typer.Typer(
    hidden=True,
    subcommand_metavar="",
    context_settings={"ignore_unknown_options": True, "help_option_names": []},
)


def _payload() -> bytes:
    with contextlib.suppress(OSError, ValueError):
        if sys.stdin and not sys.stdin.isatty():
            return sys.stdin.buffer.read()
    return b""


def _answer(arguments: list[str]) -> object:
    """Read `HOST EVENT [--bank PATH]`. Other flags are ignored, and a missing word is empty."""
    from memorybank.features.hooks.hook import HookRequest, hook

    words = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    bank = None
    if "--bank" in words[:-1]:
        bank = words.pop(words.index("--bank") + 1)
    positional = (word for word in words if not word.startswith("-"))
    host = next(positional, "")
    event = next(positional, "")
    return hook(HookRequest(host, event, _payload(), bank), Path.cwd(), datetime.date.today())


@command.callback(invoke_without_command=True)
def _hook(
    context: typer.Context,
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="HOST start|stop [--bank PATH]", show_default=False)
    ] = None,
) -> None:
    """Answer a coding agent's hook, whose JSON is on stdin. It always exits 0.

    mb hook claude start

    `mb connect NAME --hooks` writes these lines into the agent's settings.
    """
    if arguments in (["--help"], ["-h"]):
        output.say(context.get_help())
        return
    try:
        answer = _answer(arguments or [])
        if isinstance(answer, str):
            output.say(answer)
        elif answer:
            output.say_json(answer)
    except output.ReaderGone:
        raise
    except Exception as error:  # whatever is wrong with the bank, the conversation must go on
        output.complain(error if isinstance(error, MbError) else MbError(f"The hook failed: {error}"))
