"""Recognise what a template leaves for someone to fill in."""

import re

from memorybank.words.patterns import regex

FILL_IN = "_To fill in:"

_PLACEHOLDER = regex(
    r"\s*(?:[-*+]\s*)?(?:"
    rf"{FILL_IN}.*"
    r"|\[?YYYY-MM-DD.*"
    r"|\[(?:describe|list|add|insert|explain|define|document|outline|your|what|todo|tbd)\b[^\]]*\]"
    r"|(?:todo|tbd|to be (?:filled|determined|defined)(?: in)?)\.?"
    r")\s*",
    re.IGNORECASE,
)


def is_prompt(line: str) -> bool:
    """Whether the line is a template's prompt, a placeholder or an empty bullet."""
    return line.strip() in ("-", "*") or bool(_PLACEHOLDER.fullmatch(line[:400]))
