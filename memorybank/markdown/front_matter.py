"""Tell YAML front matter from text that merely opens with a rule."""

import re
from collections.abc import Sequence

from memorybank.words.patterns import regex

_YAML_LINE = regex(
    r"""
    ["']? [\w.$-] [\w .$-]* ["']? : (?:\s|$)   # key: value
    | [\s#\]}]                                 # an indented line, a comment or a closing bracket
    | -[ ]                                     # an item of a list
    | $
    """,
    re.VERBOSE,
)


def _opens_with_key(lines: Sequence[str]) -> bool:
    for line in lines:
        if line.strip() and not line.startswith("#"):
            return ":" in line and not line.startswith("- ")
    return False


def front_matter_end(lines: Sequence[str]) -> int:
    """The line after the front matter, or 0. A record of Cline's reflection log is not front matter."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    for at, line in enumerate(lines[1:], 1):
        line = line.rstrip("\r\n")
        if line.rstrip() in ("---", "..."):
            return at + 1 if _opens_with_key(lines[1:at]) else 0
        if line.startswith(("TaskRef:", "## ")) or not _YAML_LINE.match(line):
            break
    return 0
