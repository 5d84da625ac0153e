"""Get an entry's text from a file, from stdin or from the user's editor."""

import os
import sys
from pathlib import Path

from memorybank.bank.files import MB, decode
from memorybank.errors import MbError

_SCISSORS = "# ------------------------ >8 ------------------------"
_HELP = "# The first line above is the title, and the rest is the body. Leave it empty to write nothing."


def in_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def read_input(name: str) -> str:
    """A file, or stdin for `-`. More than an entry may hold is not even read."""
    if name == "-":
        data = sys.stdin.buffer.read(MB + 1)
    else:
        with open(name, "rb") as file:
            data = file.read(MB + 1)
    if len(data) > MB:
        raise MbError(
            "The text is over the limit of 1 MB for an entry.", "Keep it in a file and link to that."
        )
    return decode(data, "The input" if name == "-" else name)


def edit(draft: str, folder: Path) -> str:
    """The text as the user leaves it. The file stays in `folder`, in case the update is refused."""
    import shlex
    import subprocess

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    path = folder / "ENTRY.md"
    path.unlink(missing_ok=True)
    path.write_text(f"{draft}\n\n{_SCISSORS}\n{_HELP}\n", encoding="utf-8")
    try:
        subprocess.run([*shlex.split(editor, posix=os.name != "nt"), str(path)], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise MbError(
            f"The editor '{editor}' failed, so nothing was written.", "Set $EDITOR, or pass a TITLE."
        ) from None
    return read_input(str(path)).partition(_SCISSORS)[0].strip()
