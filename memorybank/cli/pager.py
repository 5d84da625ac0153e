"""Show long output in the user's pager."""

import os
import signal
import subprocess

from memorybank.cli.composing import program_words

_LESS = "FRX"
"""As git has it: quit if the text fits, pass colours on, and leave the text on the screen."""


def _pager() -> str:
    if os.environ.get("TERM") == "dumb":
        return ""
    return os.environ.get("MB_PAGER", os.environ.get("PAGER", "" if os.name == "nt" else "less")).strip()


def page(text: bytes) -> bool:
    """Wait until the user has read the text. False if there is no pager, or it cannot be started."""
    if not (pager := _pager()):
        return False
    try:
        process = subprocess.Popen(
            program_words(pager), stdin=subprocess.PIPE, env={"LESS": _LESS, **os.environ}
        )
    except (OSError, ValueError):
        return False
    # Ctrl-C is the pager's to handle. If mb ended on it, the pager and the shell would share the terminal.
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        process.communicate(text)
    finally:
        signal.signal(signal.SIGINT, usual)
    return True
