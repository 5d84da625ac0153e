"""Send a prompt to the user's own command and read its answer."""

import contextlib
import itertools
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from typing import IO

from memorybank.bank.files import MB
from memorybank.errors import MbError
from memorybank.words.display import shorten
from memorybank.words.secrets import redact

_GLANCE = 0.05
"""Seconds between looks at how much the command has printed."""


def split_command(command: str) -> list[str]:
    """The command's words, split as a shell would, though no shell is run."""
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise MbError(f"--summarizer cannot be read: {error}.", "Check its quotes.") from None
    if not words:
        raise MbError("--summarizer is empty.", "Name a command, such as 'ollama run MODEL'.")
    return [word.strip('"') for word in words] if os.name == "nt" else words


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With whatever it has started, where the system has process groups."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _wait(process: subprocess.Popen[bytes], outputs: list[IO[bytes]], timeout: float) -> int:
    deadline = time.monotonic() + timeout
    try:
        while time.monotonic() < deadline:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(_GLANCE)
            if sum(os.fstat(output.fileno()).st_size for output in outputs) > 10 * MB:
                raise MbError("the command printed over 10 MB")
        raise MbError(f"the command timed out after {timeout:g} s")
    finally:
        if process.poll() is None:
            _stop(process)


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MB).decode("utf-8-sig", "replace")


def _from_here(words: list[str]) -> list[str]:
    """The command with whole paths for the files that it names, since it runs in another folder."""
    program = shutil.which(words[0])  # finds `claude.cmd` on Windows
    arguments = (os.path.abspath(word) if os.path.isfile(word) else word for word in words[1:])
    return [os.path.abspath(program) if program else words[0], *arguments]


def _run(words: list[str], timeout: float, prompt: str) -> str:
    """In an empty folder, where an agent finds none of the project's hooks, servers or files."""
    environment = {**os.environ, "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    # Files and not pipes: a command that reads nothing, or leaves a child behind, cannot hang mb.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as source,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        source.write(prompt.encode("utf-8", "replace"))
        source.seek(0)
        try:
            process = subprocess.Popen(
                _from_here(words),
                stdin=source,
                stdout=out,
                stderr=err,
                cwd=folder,
                env=environment | {"PWD": folder},
                start_new_session=True,
            )
        except OSError as error:
            raise MbError(f"the command '{words[0]}' cannot be run ({error.strerror})") from None
        if code := _wait(process, [out, err], timeout):
            last = shorten(redact(_read(err).strip().rpartition("\n")[2]), 200)
            raise MbError(f"the command failed with exit code {code}" + (f" ({last})" if last else ""))
        return _read(out)


def ask(words: list[str], timeout: float, prompt: str) -> str:
    """What the command prints. A failure's message is a clause, to follow "rejected: ".

    Agents attach the file that an `@path` in their prompt names, so the command sees no `@`.
    """
    signs = itertools.chain("＠﹫", map(chr, itertools.count(0xE000)))
    stand_in = next(sign for sign in signs if sign not in prompt)
    return _run(words, timeout, prompt.replace("@", stand_in)).replace(stand_in, "@")
