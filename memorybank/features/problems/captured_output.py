"""What may be kept of a command that mb ran: its line and the end of its output, with no credential."""

import re
import shlex
from collections.abc import Mapping, Sequence

from memorybank.words.display import harmless, shorten
from memorybank.words.secrets import REDACTED, redact

_MOST_LINES = 40
_MOST_CHARACTERS = 4000
_LONGEST_COMMAND = 1000
_SHORTEST_SECRET = 8
_TERMINAL_ESCAPE = re.compile(
    r"""\x1b (?:
        \[ [0-?]* [ -/]* [@-~]                # a colour or a move of the cursor: ESC [31m
      | \] [^\x07\x1b\n]* (?:\x07|\x1b\\)     # a window title or a link: ESC ]0;title BEL
      | \(B                                   # back to the usual character set
    )""",
    re.VERBOSE,
)
_SECRET_NAME = re.compile(r"(?i)(?:token|secret|passw(?:or)?d|[_-]key)$")
"""`GITHUB_TOKEN`, `--password`, `--api-key`."""


def _clean(text: str, environment: Mapping[str, str]) -> str:
    """A secret from the environment need not look like one, so it is also found by its value."""
    secrets = [value for name, value in environment.items() if _SECRET_NAME.search(name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, REDACTED)
    return redact(harmless(_TERMINAL_ESCAPE.sub("", text)))


def command_line(command: Sequence[str], environment: Mapping[str, str]) -> str:
    """The command as a shell would take it, with its credentials masked."""
    words = []
    previous = ""
    for word in command:
        follows_secret_flag = previous.startswith("--") and _SECRET_NAME.search(previous)
        words.append(REDACTED if follows_secret_flag else _clean(word, environment))
        previous = word
    # Once more as a whole, since a credential and what marks it as one can be two words.
    line = redact(shlex.join(words)).encode("utf-8", "replace").decode()
    return shorten(line, _LONGEST_COMMAND)


def output_tail(output: str, environment: Mapping[str, str]) -> str:
    """The end of the output. It is cleaned first, since a cut could take away what marks a credential."""
    lines = _clean(output, environment).rstrip().split("\n")
    tail = "\n".join(line.rstrip() for line in lines[-_MOST_LINES:])
    return tail[-_MOST_CHARACTERS:].lstrip("\n")


def fenced(text: str) -> str:
    """The text in a fence that nothing in it can close."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{text}\n{fence}"
