"""The `mb` command: its table of subcommands, and the one place where errors become messages."""

import contextlib
import errno
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
import typer.core

from memorybank import __version__
from memorybank.cli import output
from memorybank.errors import MbError, from_os_error
from memorybank.words.secrets import masked

_PANELS = {
    "Main commands": ("init", "update", "distill", "compress", "status"),
    "Reading": ("context", "search", "log", "show"),
    "Keeping it true": ("edit", "close", "review", "diff", "undo"),
    "Upkeep": ("check", "restore", "forget"),
    "Git": ("commit", "tag"),
    "Agents": ("connect", "problem", "spec", "serve"),
    "": ("hook", "merge-driver"),
}
"""The commands as the help lists them. Those with no panel are run by other programs, and hidden."""
_MODULES = {
    "reading": ("context", "search", "log", "show"),
    "keeping": ("edit", "close", "review", "diff", "undo", "forget"),
    "compress": ("compress", "restore"),
    "git": ("check", "commit", "tag", "merge-driver"),
    "setup": ("init", "connect", "spec", "serve"),
}
"""Where each `NAME_command` is, unless it has a module of its own. It is a function, or a Typer."""
_PAGED = ("log", "search", "show", "diff")
"""Not a command that asks questions, nor `context`: an agent runs that, and could not end a pager."""


def _version(asked: bool) -> None:
    if asked:
        output.say(f"mb {__version__}")
        raise typer.Exit


def _mb(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_version, is_eager=True)
    ] = False,
) -> None:
    """Keep a coding agent's Memory Bank current, within budget and whole.

    mb init, then mb status before work, mb update after it, and mb distill when over budget.
    """


class _Commands(typer.core.TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Typer prints a usage error itself, and quotes the arguments in it."""
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            vars(error).update(masked(vars(error)))
            raise


def _command(name: str) -> Any:
    module = next((module for module, names in _MODULES.items() if name in names), name)
    return getattr(importlib.import_module(f"memorybank.cli.{module}"), f"{name.replace('-', '_')}_command")


def build_app(args: Sequence[str] = ()) -> typer.Typer:
    """The application. If the arguments name a command, only that one is imported."""
    panels = {name: panel for panel, names in _PANELS.items() for name in names}
    named = bool(args) and args[0] in panels
    app = typer.Typer(
        cls=_Commands,
        callback=_mb,
        add_completion=not named,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in args[:1] if named else panels:
        command = _command(name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panels[name])
        else:
            app.command(name, rich_help_panel=panels[name], hidden=not panels[name])(command)
    return app


def run(args: Sequence[str]) -> int:
    """Run one command line and give its exit code."""
    try:
        try:
            with output.paged() if args and args[0] in _PAGED else contextlib.nullcontext():
                build_app(args)(list(args), prog_name="mb")
        except SystemExit as ended:
            output.flush()
            return ended.code if isinstance(ended.code, int) else 0
        except OSError as error:
            # Typer prints the help itself, and Windows reports a closed pipe as an invalid argument.
            if error.errno == errno.EINVAL and (not args or args[-1] in ("-h", "--help")):
                raise output.ReaderGone from None
            raise
    except (output.ReaderGone, BrokenPipeError):
        # `mb log | head -1` is no failure, and Python must not complain as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (MbError, OSError) as error:
        failure = error if isinstance(error, MbError) else from_os_error(error)
        output.complain(failure)
        return failure.exit_code
    return 0
