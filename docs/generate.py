"""Write the parts of the docs that come from the program: commands.md and status.svg."""

import inspect
import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from memorybank.cli.main import build_app

DOCS = Path(__file__).resolve().parent
SHARED = ("--bank", "--json", "--dry-run")
OPENING = """\
# Commands

<!-- Written by docs/generate.py from the help texts. -->

| Shared flag | Meaning |
|---|---|
| `--bank PATH` | The bank's folder. Default: `$MB_BANK`, else the nearest. |
| `--json` | Print one JSON object. Paths are from the bank, and dates are ISO. |
| `--dry-run` | Show what would change, and touch nothing. |

| Exit code | Meaning |
|---|---|
| 0 | Done. |
| 1 | A budget, check or verification was not met. |
| 2 | Bad usage or input. Nothing was written. |
| 3 | A conflict: the lock timed out, or a version was stale. Nothing was written; try again. |

Results go to stdout and diagnostics to stderr. `FILE` is a role, a path inside the bank, or a path from
the working directory. `mb --install-completion` has your shell complete commands, flags, ids, roles and
categories.

On a terminal, lines wrap between words. What `log`, `search`, `show`, `diff` and `--dry-run` print
goes to a pager if it is longer than the screen: `$MB_PAGER`, else `$PAGER`, else `less` (on Windows, none).
Set `MB_PAGER` to nothing to do without. A pipe is never wrapped or paged, nor is a terminal that Cline,
Cursor's agent or Gemini CLI marks as its own.
"""


def _row(parameter: Any) -> str:
    choices = "|".join(map(str, getattr(parameter.type, "choices", ())))
    value = (
        "" if getattr(parameter, "is_flag", False) else parameter.metavar or choices or parameter.name.upper()
    )
    flags = ", ".join(sorted(parameter.opts, key=len)) if parameter.param_type_name == "option" else ""
    default = f" Default: {parameter.default}." if parameter.default not in (None, False, "") else ""
    cells = f"`{f'{flags} {value}'.strip()}`", f"{parameter.help or ''}{default}"
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _pages(name: str, command: Any) -> Iterator[str]:
    yield f"## {name}"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        yield (
            f"```sh\n{paragraph}\n```" if paragraph.startswith("mb ") and paragraph[-1] != "." else paragraph
        )
    if rows := [_row(p) for p in command.params if p.opts[0] not in SHARED and not p.hidden]:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])
    if shared := [f"`{p.opts[0]}`" for p in command.params if p.opts[0] in SHARED]:
        yield f"Also: {', '.join(shared)}."
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from _pages(f"{name} {inner}", subcommand)


def command_reference() -> str:
    commands = typer.main.get_command(build_app()).commands
    return (
        "\n\n".join([OPENING.rstrip(), *(p for n, c in commands.items() for p in _pages(f"mb {n}", c))])
        + "\n"
    )


def status_picture() -> str:
    """`mb status` on the example, as a terminal 80 columns wide gets it. Needs a pseudo-terminal."""
    import pty

    from rich.console import Console
    from rich.text import Text

    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(DOCS.parent / "examples/tidewatch", Path(folder, "tidewatch"))
        screen, terminal = pty.openpty()
        env = {"TERM": "xterm-256color", "COLUMNS": "80", "HOME": folder, "LANG": "C.UTF-8"}
        subprocess.run(
            [sys.executable, "-m", "memorybank", "status"], cwd=copy, stdout=terminal, env=env, check=True
        )
        output = os.read(screen, 2**16).decode().replace("\r\n", "\n").rstrip()
    console = Console(record=True, width=80, file=io.StringIO())
    console.print(Text.from_ansi(output))
    svg = console.export_svg(title="mb status", unique_id="mb")
    # The web fonts that Rich links to would be blocked wherever the picture is shown.
    return svg[: svg.index("@font-face")] + svg[svg.index(".mb-matrix") :]


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(command_reference(), encoding="utf-8")
    (DOCS / "status.svg").write_text(status_picture(), encoding="utf-8")
