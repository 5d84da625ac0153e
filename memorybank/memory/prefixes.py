"""Complete an id of which someone typed only the beginning."""

import re
from collections.abc import Callable, Iterable

from memorybank.errors import MbError

_PREFIX = re.compile(r"[0-9a-f]{4,7}")
_MOST_NAMED = 6


def complete_id(typed: str, ids: Callable[[], Iterable[str]]) -> str:
    """The one id that begins with the four or more digits typed, or else what was typed, in lower case.

    `ids` lists all that there are. It is called only for a prefix, since listing them can be slow.
    """
    typed = typed.strip().lower()
    if not _PREFIX.fullmatch(typed):
        return typed
    matches = sorted({id for id in ids() if id.startswith(typed)})
    if len(matches) > 1:
        named = ", ".join(matches[:_MOST_NAMED]) + (", …" if len(matches) > _MOST_NAMED else "")
        raise MbError(
            f"{len(matches)} ids begin with '{typed}': {named}.", "Type more of the one that you mean."
        )
    return matches[0] if matches else typed


def looks_like_id(typed: str) -> bool:
    """`9f3a`, `9f3a61c2`, or the second digest of an archive, `9f3a61c2.2`."""
    return bool(re.fullmatch(r"[0-9a-f]{4,8}(?:\.\d+)?", typed.lower()))
