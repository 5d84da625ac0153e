"""`connections.json`: what `mb connect --remove` must know and cannot see in the files themselves.

Blocks and hook lines say that they are mb's. But a server does not say who registered it, and an emptied
file, folder or pair of brackets does not say whether it was there before mb came. A project commits this.
"""

import json
from dataclasses import dataclass, field

from memorybank.errors import MbError, newer_format

VERSION = 1
WHOLE = ""
"""The key in `Receipt.found` for a file or folder itself, as against a place in it."""


@dataclass
class Receipt:
    found: dict[str, dict[str, str]] = field(default_factory=dict)
    """By path, what was there and its exact text: `{".cursor/mcp.json": {"mcpServers": " "}}`.

    That is something empty, or the words of a block that a new owner has brought up to date.
    """
    servers: dict[str, list[str]] = field(default_factory=dict)
    """By path, the hosts for which mb registered its server in that file."""


def parse_receipt(text: str | None, name: str) -> Receipt:
    """`name` is what errors call the file."""
    receipt = Receipt()
    try:
        stored = json.loads(text or "{}")
        if stored.get("version", VERSION) > VERSION:
            raise newer_format(name, stored["version"])
        for path, places in stored.get("found", {}).items():
            receipt.found[path] = {place: str(was) for place, was in places.items()}
        for path, hosts in stored.get("servers", {}).items():
            receipt.servers[path] = [str(host) for host in hosts]
    except (AttributeError, RecursionError, TypeError, ValueError):
        raise MbError(f"{name} is damaged.", "Restore it from git, or delete it.") from None
    return receipt


def render_receipt(receipt: Receipt) -> str | None:
    """The file's text, or None if there is nothing to remember."""
    found = {path: places for path, places in receipt.found.items() if places}
    servers = {path: sorted(hosts) for path, hosts in receipt.servers.items() if hosts}
    if not (found or servers):
        return None
    stored = {"version": VERSION, "found": found, "servers": servers}
    return json.dumps(stored, indent=2, sort_keys=True) + "\n"
