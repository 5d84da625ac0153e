"""Recognise credentials, so that they are refused in typed text and removed from captured output."""

import re
from collections.abc import Iterator

from memorybank.errors import MbError

REDACTED = "[REDACTED]"

_ASSIGNED = "a credential"
# Each kind has a cheap test, so that ordinary text compiles none of the patterns. Group 1 is the secret.
_KINDS = (
    (
        "a private key",
        "private key",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]+-----|\Z))",
    ),
    ("an AWS access key", "akia|asia", r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    ("a GitHub token", "gh|github_pat_", r"\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})"),
    ("a GitLab token", "glpat-", r"\b(glpat-[\w-]{20,})"),
    ("an API key", "sk-", r"\b(sk-(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,})"),
    ("a Stripe key", "k_live_|k_test_", r"\b([sr]k_(?:live|test)_[A-Za-z0-9]{16,})"),
    (
        "a Slack token",
        "xox|hooks.slack",
        r"\b(xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/\S{20,})",
    ),
    ("a Google API key", "aiza", r"\b(AIza[\w-]{35})"),
    ("a registry token", "npm_|hf_|pypi-", r"\b((?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,})"),
    ("a JSON web token", "eyj", r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})"),
    ("a password in a URL", "://", r"://[^\s/:@]{0,100}:(?![$<{*\[]|pass(?:word)?@)([^\s/@]{3,200})@"),
    (
        "an authorization header",
        "bearer|basic",
        r"(?i)(?:\bbearer|authorization\W{1,4}basic) +((?=[\w.~+/-]*[\d=])[\w.~+/=-]{16,})",
    ),
    ("a cookie", "cookie", r"(?i)\bcookie: *([\w.-]+=[^\s;]{12,}[^\r\n]*)"),
    (
        _ASSIGNED,
        "pass|pwd|secret|token|key",
        r"(?i)(?:passw(?:or)?d|pwd|secret|token|(?:api|access|private|secret)[_ -]?key)"
        r"[\"']? ?[:=] ?[\"']?([^\s\"'`,;]{8,})",
    ),
)


def _looks_random(value: str) -> bool:
    """Whether an assigned value is a secret, as against a variable, a path, a number or a word."""
    if value[0] in "$<{*%[/~." or "(" in value or "://" in value:
        return False
    if all(part.isalpha() or len(part) <= 5 for part in re.split(r"[-_.]", value)):
        return False
    return any(c.isdigit() for c in value) and any(c.isalpha() for c in value) and value.isascii()


def _secrets(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    lowered = text.lower()
    for kind, hints, pattern in _KINDS:
        if any(hint in lowered for hint in hints.split("|")):
            for match in re.finditer(pattern, text):
                if kind != _ASSIGNED or _looks_random(match[1]):
                    yield kind, match


def refuse_secrets(*texts: str | None) -> None:
    """Raise if any of the texts holds a credential, without repeating it."""
    for text in filter(None, texts):
        for kind, _ in _secrets(text):
            raise MbError(
                f"The text holds what looks like {kind}, so nothing was written.",
                "Say where the secret is kept instead. If it is no secret, pass --allow-secret.",
            )


def redact(text: str) -> str:
    parts, done = [], 0
    for start, end in sorted(match.span(1) for _, match in _secrets(text)):
        if start >= done:
            parts += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join(parts) + text[done:]
