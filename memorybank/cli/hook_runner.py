"""Run `mb hook` without Typer, whose import costs more than most hooks do in all."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from memorybank.errors import MbError
from memorybank.features.hooks.hook import HookRequest, hook


def _payload() -> bytes:
    with contextlib.suppress(OSError, ValueError):
        if sys.stdin and not sys.stdin.isatty():
            return sys.stdin.buffer.read()
    return b""


def _request(arguments: Sequence[str]) -> HookRequest:
    """Read `HOST EVENT [--bank PATH] [--plugin]`. Other flags are ignored, and a missing word is empty."""
    words = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    bank = None
    if "--bank" in words[:-1]:
        bank = words.pop(words.index("--bank") + 1)
    positional = (word for word in words if not word.startswith("-"))
    host = next(positional, "")
    event = next(positional, "")
    return HookRequest(host, event, _payload(), bank, from_plugin="--plugin" in words)


def _complain(error: MbError) -> None:
    from memorybank.cli import output

    output.prepare_streams()
    output.complain(error)


def _say(answer: object) -> None:
    from memorybank.cli import output

    output.prepare_streams()
    try:
        if isinstance(answer, str):
            output.say(answer)
        else:
            output.say_json(answer)
        output.flush()
    except output.ReaderGone:  # Python must not complain as it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def run_hook(arguments: Sequence[str]) -> None:
    """Answer the hook whose JSON is on stdin. It never raises."""
    try:
        if answer := hook(_request(arguments), Path.cwd(), _complain):
            _say(answer)
    except Exception as error:  # whatever is wrong, the conversation and the tool call must go on
        _complain(error if isinstance(error, MbError) else MbError(f"The hook failed: {error}"))
