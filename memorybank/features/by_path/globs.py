"""Globs as in `.gitignore`, and braces: `*.sql`, `src/auth/**`, `app/*/page.{js,tsx}`."""

import re
from fnmatch import fnmatchcase

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 64


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name or bool(_BRACES.search(name))


def _without_braces(glob: str) -> list[str]:
    """`a.{js,ts}` as `a.js` and `a.ts`."""
    globs = [""]
    for at, piece in enumerate(_BRACES.split(glob)):
        choices = piece.split(",") if at % 2 else [piece]
        globs = [start + choice for start in globs for choice in choices][:_MOST_ALTERNATIVES]
    return globs


def _matches(patterns: list[str], parts: list[str]) -> bool:
    used = {0}  # how many of the path's parts the patterns so far can have matched
    for pattern in patterns:
        if not used:
            return False
        if pattern == "**":
            used = set(range(min(used), len(parts) + 1))
        else:
            # A folder can really be called `[id]`.
            fitting = {n for n, part in enumerate(parts) if part == pattern or fnmatchcase(part, pattern)}
            used = {n + 1 for n in used & fitting}
    return len(parts) in used


def covers(glob: str, path: str) -> bool:
    """Whether the glob matches this path from the root. One with no slash inside matches at any depth."""
    for one in _without_braces(glob):
        patterns = one.strip("/").split("/")
        if "/" not in one.rstrip("/"):
            patterns.insert(0, "**")
        if one.endswith("/"):
            patterns += ["*", "**"]
        if _matches(patterns, path.split("/")):
            return True
    return False
