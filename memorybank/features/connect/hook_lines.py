"""How each host is told to run `mb hook`, and how mb knows those lines again."""

import re
from collections.abc import Callable, Iterator

_IF_INSTALLED = "command -v mb >/dev/null 2>&1 && "


def shell_line(command: str) -> str:
    """Silent and successful for a teammate who has no mb."""
    return f"{_IF_INSTALLED}{command} || true"


def grouped_handler(timeout: int) -> Callable[[str, str], object]:
    """The shape of Claude Code, Codex and Gemini, whose unit of time differs."""

    def handler(_event: str, command: str) -> object:
        return {"hooks": [{"type": "command", "command": shell_line(command), "timeout": timeout}]}

    return handler


def cursor_handler(_event: str, command: str) -> object:
    return {"command": shell_line(command), "timeout": 30}


def copilot_handler(_event: str, command: str) -> object:
    powershell = f"if (Get-Command mb -ErrorAction SilentlyContinue) {{ {command} }}"
    return {"type": "command", "bash": shell_line(command), "powershell": powershell, "timeoutSec": 30}


def kiro_handler(event: str, command: str) -> object:
    return {
        "name": f"memory-bank-{event}",
        "trigger": "SessionStart" if event == "start" else "Stop",
        "action": {"type": "command", "command": shell_line(command)},
    }


def lines_in(handler: object) -> Iterator[str]:
    """The shell lines of a handler in any of these shapes."""
    if isinstance(handler, list):
        for inner in handler:
            yield from lines_in(inner)
    elif isinstance(handler, dict):
        for key, inner in handler.items():
            if key in ("command", "bash") and isinstance(inner, str):
                yield inner
            else:
                yield from lines_in(inner)


def is_installed(line: str, command: str) -> bool:
    """Whether mb wrote this line for the command, with any bank.

    command -v mb >/dev/null 2>&1 && mb hook claude start --bank notes || true
    """
    return bool(re.fullmatch(rf"{re.escape(_IF_INSTALLED + command)}(?: --bank .+)? \|\| true", line))
