"""Links that were checked out as plain files, as git does on Windows and a zip of the repository can.

Such a `CLAUDE.md` holds just `AGENTS.md`, with no line end. Git would commit any added text as part of the
link's target, so mb follows it as the link that it is in every other checkout.
"""

import os
import re
from pathlib import Path

LONGEST_TARGET = 1024
_MOST_LINKS_IN_A_ROW = 8
_CLEARLY_A_PATH = re.compile(r"\.\.?/\S+|[\w./-]+\.md")
"""`../shared/rules` or `AGENTS.md`, which may be yet to come. Other text must name something that exists."""


def plain_link_target(path: Path) -> str | None:
    """Where the file points, if it is such a link."""
    try:
        if not path.is_file() or path.stat().st_size > LONGEST_TARGET:
            return None
        target = path.read_bytes().decode()
    except (OSError, ValueError):
        return None
    if not target.strip() or not target.isprintable():
        return None
    is_link = _CLEARLY_A_PATH.fullmatch(target) or os.path.lexists(path.parent / target)
    return target if is_link else None


def follow_links(path: Path) -> Path:
    """Where a whole path leads, through real links and plain ones. A circle ends on one of its links."""
    for _ in range(_MOST_LINKS_IN_A_ROW):
        path = Path(os.path.realpath(path))
        # Nothing is below a file, so only the last part that exists can be a plain link.
        existing = path
        while not os.path.exists(existing) and existing.name:
            existing = existing.parent
        target = plain_link_target(existing)
        if target is None:
            return path
        path = existing.parent / target / path.relative_to(existing)
    return Path(os.path.realpath(path))
