"""Tell the files that agents read only when they need them, which are never budgeted or compressed."""

import fnmatch
import re

from memorybank.bank.workspace import Workspace

_INCLUSION = re.compile(r"""^inclusion[ \t]*:[ \t]*["']?(\w+)""", re.MULTILINE)


def _kiro_inclusion(text: str) -> str:
    """What the front matter says: always, fileMatch, manual or auto."""
    front_matter = text.partition("\n---")[0] if text.startswith("---") and "\n---" in text else ""
    found = _INCLUSION.search(front_matter)
    return found[1].lower() if found else "always"


def is_on_demand(workspace: Workspace, path: str, text: str) -> bool:
    """By the config's `on_demand`, where a folder's name means all in it, or by Kiro's `inclusion`."""
    for pattern in workspace.config.on_demand:
        spellings = (pattern, f"{pattern}.md", f"{pattern}/*")
        if any(fnmatch.fnmatchcase(path.casefold(), spelling.casefold()) for spelling in spellings):
            return True
    return workspace.bank.parts[-2:] == (".kiro", "steering") and _kiro_inclusion(text) != "always"
