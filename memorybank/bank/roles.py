"""The roles that a bank's files play, and how a file's name tells its role."""

import contextlib
import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from memorybank.words.patterns import regex

LAYER_OF = {
    "projectbrief": "foundation",
    "productContext": "context",
    "systemPatterns": "context",
    "techContext": "context",
    "activeContext": "activity",
    "progress": "activity",
    "userFeedback": "learning",
    "metaLearning": "learning",
    "principleHierarchy": "learning",
}
ROLES = tuple(LAYER_OF)
LAYOUTS = {"full": ROLES, "core": ROLES[:6], "minimal": ROLES[:5]}

_DATE_IN_PATH = regex(r"(?<!\d)(20\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")
_BACKUP_FOLDER = regex(r"(?i).*?backup[^/]*/")
_CLINE_NAMES = {role.lower(): role for role in ROLES}
# Kilo's and Kiro's names, the better match first.
_OTHER_NAMES = {
    "brief": "projectbrief",
    "product": "productContext",
    "architecture": "systemPatterns",
    "structure": "systemPatterns",
    "tech": "techContext",
    "context": "activeContext",
}
_NAMES = _CLINE_NAMES | _OTHER_NAMES
_DECISION_LOGS = ("decisionlog", "decisionslog", "decisions")


def _bare(name: str) -> str:
    return re.sub(r"^[\d\W_]+|[\W_]+", "", name.lower().removesuffix(".md"))


def role_named(name: str) -> str | None:
    """The role that a word or a file name stands for, whatever its case, separators or number."""
    return _NAMES.get(_bare(name))


def decision_log(paths: Iterable[str]) -> str | None:
    """The file at the top of the bank that is named for decisions, such as Roo's `decisionLog.md`."""
    named = [path for path in paths if "/" not in path and _bare(path) in _DECISION_LOGS]
    return min(named, key=lambda path: _DECISION_LOGS.index(_bare(path)), default=None)


def is_live(path: str) -> bool:
    """Whether the file is read as memory, as against the user's own archive."""
    return "archive" not in path.lower()


def in_backups(paths: Collection[str]) -> set[str]:
    """The files in each folder that has `backup` in its name, and holds a copy of a file with a role."""
    folders: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        backup = _BACKUP_FOLDER.match(path)
        folders[backup[0] if backup else ""].append(path)
    others = folders.pop("", [])
    roles = set(assign_roles(others, {})) if folders else set()
    backups = (
        files for files in folders.values() if any(role_named(f.rpartition("/")[2]) in roles for f in files)
    )
    return {path for files in backups for path in files}


def assign_roles(paths: Iterable[str], configured: Mapping[str, str]) -> dict[str, str]:
    """The file for each role: the configured one, else the shallowest, with Cline's name before others."""
    preference = list(_NAMES)
    candidates = []
    for path in filter(is_live, paths):
        name = _bare(path.rpartition("/")[2])
        nested = "/" in path
        # Words as common as "context" name a role only at the top of the bank.
        if name in (_CLINE_NAMES if nested else _NAMES) and path not in configured.values():
            candidates.append((path.count("/"), preference.index(name), len(path), path, _NAMES[name]))
    return {role: path for *_, path, role in sorted(candidates, reverse=True)} | dict(configured)


def date_in_path(path: str) -> str | None:
    """The last year-first date in a path: `2025-03-17-login.md`, `log_20250317.md`, `2025/03/17.md`."""
    for year, _, month, day in reversed(_DATE_IN_PATH.findall(path)):
        with contextlib.suppress(ValueError):
            return datetime.date(int(year), int(month), int(day)).isoformat()
    return None
