"""Get an entry's text from a file, from stdin or from the user's editor."""

import os
import shlex
import sys
from pathlib import Path

from memorybank.bank.files import LARGEST_ENTRY, decode, refuse_long_entry
from memorybank.errors import MbError

_STDIN = ("-", "@-")
_SCISSORS = "# ------------------------ >8 ------------------------"
_HELP = "# The first line above is the title, and the rest is the body. Leave it empty to write nothing."


def in_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def read_input(name: str) -> str:
    """A file, or stdin for `-`. More than an entry may hold is not even read."""
    if name == "-":
        data = sys.stdin.buffer.read(LARGEST_ENTRY + 1)
    else:
        with open(name, "rb") as file:
            data = file.read(LARGEST_ENTRY + 1)
    refuse_long_entry(len(data))
    return decode(data, "The input" if name == "-" else name)


def _on_windows_path(name: str) -> str | None:
    """The program's file, such as `…/bin/code.cmd` for `code`. Windows itself tries only `.exe`.

    `shutil.which` would look in the working directory first, where a clone could have put one.
    """
    endings = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    names = [name] if name.lower().endswith(tuple(endings)) else [name + ending for ending in endings]
    folders = [""] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
    candidates = (os.path.join(folder, each) for folder in folders for each in names)
    return next(filter(os.path.isfile, candidates), None)


def windows_command(editor: str) -> list[str]:
    """The words of an `EDITOR` such as `"C:/Program Files/Vim/vim.exe" -f` or `code --wait`."""
    if program := _on_windows_path(editor):  # a path with spaces and no quotes
        return [program]
    name, *arguments = (word.strip("\"'") for word in shlex.split(editor, posix=False))
    return [_on_windows_path(name) or name, *arguments]


def program_words(setting: str) -> list[str]:
    """An `EDITOR` or a `PAGER`, as a program and its arguments."""
    return windows_command(setting) if os.name == "nt" else shlex.split(setting)


def or_stdin(text: str) -> str:
    """The argument, or what is piped in where it is `-` or curl's `@-`."""
    if text not in _STDIN:
        return text
    if not (piped := read_input("-")).strip():
        raise MbError(
            f"'{text}' stands for stdin, which has no text.", "Pipe the text in, or give it in quotes."
        )
    return piped.rstrip("\r\n")


def as_typed(text: str) -> str:
    r"""An argument as it was meant: `-` stands for stdin, and `\n` for a line break."""
    from memorybank.features.update.request import with_line_breaks

    return or_stdin(text) if text in _STDIN else with_line_breaks(text)


def edit(draft: str, folder: Path, help: str = _HELP) -> str:
    """The text as the user leaves it. The file stays in `folder`, in case the update is refused."""
    import subprocess

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    path = folder / "ENTRY.md"
    path.unlink(missing_ok=True)
    path.write_text(f"{draft}\n\n{_SCISSORS}\n{help}\n", encoding="utf-8")
    try:
        subprocess.run([*program_words(editor), str(path)], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise MbError(
            f"The editor '{editor}' failed, so nothing was written.", "Set $EDITOR, or pass the text."
        ) from None
    return read_input(str(path)).partition(_SCISSORS)[0].strip("\r\n")
