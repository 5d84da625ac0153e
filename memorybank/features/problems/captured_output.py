"""What may be kept of a command that mb ran: its line and the end of its output, with no credential."""

import re
import shlex
from collections.abc import Mapping, Sequence

from memorybank.words.display import harmless, shorten
from memorybank.words.secrets import REDACTED, redact

_LINES, _CHARACTERS = 40, 4000
_LONGEST_COMMAND = 1000
_SHORTEST_SECRET = 8
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)")
_SECRET_NAME = re.compile(r"(?i)(?:token|secret|passw(?:or)?d|[_-]key)$")


def _clean(text: str, environment: Mapping[str, str]) -> str:
    """A secret from the environment need not look like one, so it is also found by its value."""
    values = [value for name, value in environment.items() if _SECRET_NAME.search(name)]
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, REDACTED)
    return redact(harmless(_ESCAPE.sub("", text)))


def command_line(command: Sequence[str], environment: Mapping[str, str]) -> str:
    words = [
        REDACTED if before.startswith("--") and _SECRET_NAME.search(before) else _clean(word, environment)
        for before, word in zip(["", *command], command, strict=False)
    ]
    # Once more as a whole, since a credential and what marks it as one can be two words.
    line = redact(shlex.join(words)).encode("utf-8", "replace").decode()
    return shorten(line, _LONGEST_COMMAND)


def output_tail(output: str, environment: Mapping[str, str]) -> str:
    """Cleaned before it is cut, since the cut could take away what marks a credential as one."""
    lines = [line.rstrip() for line in _clean(output, environment).rstrip().split("\n")]
    return "\n".join(lines[-_LINES:])[-_CHARACTERS:].lstrip("\n")


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
