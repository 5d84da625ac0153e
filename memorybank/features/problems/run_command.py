"""Run a command that the user typed, keeping its exit status and the last of its output."""

import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.errors import MbError

_KEPT_BYTES = 2**18
_DRAIN_SECONDS = 2


class CommandResult(NamedTuple):
    exit_status: int
    output: str
    """stdout and stderr, in the order written."""


def run_command(
    command: Sequence[str], cwd: Path, watch: Callable[[bytes], object] | None = None
) -> CommandResult:
    """Run it to its end, with no shell and no input. `watch` is given the output as it comes."""
    # Windows finds `npm.cmd` only by its whole name.
    program = (os.name == "nt" and shutil.which(command[0])) or command[0]
    reading, writing = os.pipe()
    try:
        process = subprocess.Popen(
            [program, *command[1:]], cwd=cwd, stdin=subprocess.DEVNULL, stdout=writing, stderr=writing
        )
    except OSError as error:
        os.close(reading)
        raise MbError(
            f"The command could not be started: {error.strerror}. Nothing was recorded.",
            "Give the program and each argument as separate words. For pipes or &&, use `sh -c '…'`.",
        ) from None
    finally:
        os.close(writing)
    kept = bytearray()

    def collect() -> None:
        with open(reading, "rb", buffering=0) as pipe:
            while chunk := pipe.read(2**16):
                kept.extend(chunk)
                del kept[:-_KEPT_BYTES]
                if watch:
                    watch(chunk)

    # In a thread, since a server that the command leaves running can hold the pipe open for ever.
    collector = threading.Thread(target=collect, daemon=True)
    collector.start()
    with process:
        exit_status = process.wait()
    collector.join(_DRAIN_SECONDS)
    return CommandResult(exit_status, bytes(kept).decode("utf-8", "replace"))
