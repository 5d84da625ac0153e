"""How each host is told to run `mb hook`, and how mb knows those lines again.

Every line is silent and successful for a teammate who has no mb.
"""

import re
from collections.abc import Callable, Iterator

from memorybank.features.connect.recipe import HookEvent

_SH = "command -v mb >/dev/null 2>&1 && {} || true"
_POWERSHELL = "if (Get-Command mb -ErrorAction SilentlyContinue) {{ {} }}"
_BEFORE_SH, _AFTER_SH = "echo \\' >/dev/null; ", " # ' | Out-Null; "
"""To sh, an escaped quote and then a comment. To PowerShell, the two ends of a string that it throws away."""
_PLAIN_COMMAND = re.compile(r"[\w ./-]+(?:'[\w ./-]+')?")
"""One that both shells read alike: `mb hook claude start --bank 'my notes'`."""
_LINE_KEYS = ("command", "bash", "powershell", "commandWindows")


def shell_line(command: str) -> str:
    """For a POSIX shell."""
    return _SH.format(command)


def _powershell_line(command: str) -> str:
    # PowerShell would exit 1 for want of mb, which Copilot takes for a refusal.
    return f"{_POWERSHELL.format(command)}; exit 0"


def _line_for_either_shell(command: str) -> str:
    """For a host that has one line for all systems, and gives it to PowerShell on Windows."""
    if not _PLAIN_COMMAND.fullmatch(command):
        return shell_line(command)
    return f"{_BEFORE_SH}{shell_line(command)}{_AFTER_SH}{_powershell_line(command)}"


def _matcher(event: HookEvent) -> dict[str, str]:
    return {"matcher": event.tools} if event.tools else {}


def grouped_handler(timeout: int) -> Callable[[HookEvent, str], object]:
    """The shape of Claude Code and Gemini, whose unit of time differs."""

    def handler(event: HookEvent, command: str) -> object:
        hook = {"type": "command", "command": _line_for_either_shell(command), "timeout": timeout}
        return _matcher(event) | {"hooks": [hook]}

    return handler


def codex_handler(event: HookEvent, command: str) -> object:
    hook = {"type": "command", "command": shell_line(command), "timeout": 30}
    if _PLAIN_COMMAND.fullmatch(command):
        # Codex gives this to the user's shell, which may be cmd.
        hook["commandWindows"] = f'powershell -NoProfile -Command "{_powershell_line(command)}"'
    return _matcher(event) | {"hooks": [hook]}


def cursor_handler(event: HookEvent, command: str) -> object:
    return {"command": _line_for_either_shell(command), "timeout": 30} | _matcher(event)


def copilot_handler(_event: HookEvent, command: str) -> object:
    lines = {"bash": shell_line(command), "powershell": _powershell_line(command)}
    return {"type": "command", **lines, "timeoutSec": 30}


def kiro_handler(event: HookEvent, command: str) -> object:
    return {
        "name": f"memory-bank-{event.name}",
        "trigger": "SessionStart" if event.name == "start" else "Stop",
        "action": {"type": "command", "command": _line_for_either_shell(command)},
    }


def lines_in(handler: object) -> Iterator[str]:
    """The shell lines of a handler in any of these shapes."""
    if isinstance(handler, list):
        for inner in handler:
            yield from lines_in(inner)
    elif isinstance(handler, dict):
        for key, inner in handler.items():
            if key in _LINE_KEYS and isinstance(inner, str):
                yield inner
            else:
                yield from lines_in(inner)


def is_installed(line: str, command: str) -> bool:
    """Whether this or an earlier release of mb wrote the line for the command, with any bank."""
    found = re.search(rf"{re.escape(command)}(?: --bank .+?)?(?= \|\| true| }})", line)
    if not found:
        return False
    whole_command, event = found[0], HookEvent("", ())
    written_now = [codex_handler(event, whole_command), copilot_handler(event, whole_command)]
    written_once = _POWERSHELL.format(whole_command)
    return line in (_line_for_either_shell(whole_command), *lines_in(written_now), written_once)
