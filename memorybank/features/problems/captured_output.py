"""What may be kept of a command that mb ran: its line and the end of its output, with no credential."""

import itertools
import json
import re
import shlex
import urllib.parse
from collections.abc import Mapping, Sequence

from memorybank.words.display import harmless, shorten
from memorybank.words.secrets import REDACTED, is_secret_name, redact, secret_values

_MOST_LINES = 40
_MOST_CHARACTERS = 4000
_LONGEST_COMMAND = 1000
_SHORTEST_SECRET = 4
_SWITCHES = ("true", "false", "none", "null")
"""As in `USE_AUTH=true`."""
_TERMINAL_ESCAPE = re.compile(
    r"""\x1b (?:
        \[ [0-?]* [ -/]* [@-~]                # a colour or a move of the cursor: ESC [31m
      | \] [^\x07\x1b\n]* (?:\x07|\x1b\\)     # a window title or a link: ESC ]0;title BEL
      | \(B                                   # back to the usual character set
    )""",
    re.VERBOSE,
)


def secrets_given(command: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """The credentials in a command's environment and arguments, the longest first.

    In the output they have no label and need not look like one, so they are found by their values.
    """
    settings = list(environment.items())
    for previous, word in itertools.pairwise(["", *command]):
        name, _, value = word.partition("=")  # DB_PASS=… or --token=…
        settings.append(
            (previous, word) if previous.startswith("-") and "=" not in previous else (name, value)
        )
    secrets: set[str] = set()
    for name, value in settings:
        if is_secret_name(name) and not value.startswith("--"):
            secrets.update(line.strip() for line in value.splitlines())
        if name in ("-u", "--user"):
            secrets.add(value.partition(":")[2])
        secrets.update(secret_values(f"{name}={value}"))
    telling = (
        value for value in secrets if len(value) >= _SHORTEST_SECRET and value.lower() not in _SWITCHES
    )
    return sorted(telling, key=len, reverse=True)


def _spellings(secret: str) -> list[str]:
    """As it is, in an address, out of one, and in a traceback or JSON."""
    quoted = urllib.parse.quote(secret, safe="", errors="replace")
    return [secret, quoted, urllib.parse.unquote(secret), repr(secret)[1:-1], json.dumps(secret)[1:-1]]


def _clean(text: str, secrets: Sequence[str]) -> str:
    text = harmless(_TERMINAL_ESCAPE.sub("", text))
    for secret in secrets:
        for spelling in _spellings(secret):
            text = text.replace(spelling, REDACTED)
    return redact(text)


def command_line(command: Sequence[str], secrets: Sequence[str]) -> str:
    """The command as a shell would take it, with its credentials masked."""
    words = [_clean(word, secrets) for word in command]
    # Once more as a whole, since a credential and what marks it as one can be two words.
    line = redact(shlex.join(words)).encode("utf-8", "replace").decode()
    return shorten(line, _LONGEST_COMMAND)


def output_tail(output: str, secrets: Sequence[str]) -> str:
    """The end of the output. It is cleaned first, since a cut could take away what marks a credential."""
    lines = _clean(output, secrets).rstrip().split("\n")
    tail = "\n".join(line.rstrip() for line in lines[-_MOST_LINES:])
    return tail[-_MOST_CHARACTERS:].lstrip("\n")


def fenced(text: str) -> str:
    """The text in a fence that nothing in it can close."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{text}\n{fence}"
