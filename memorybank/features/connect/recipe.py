"""The parts that a host's recipe is made of. Paths are from the root, or from the host's own folder."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

SCOPES = ("project", "user", "org")
EVENTS = ("start", "stop")


class RuleFile(NamedTuple):
    """A file that can hold one of mb's blocks."""

    path: str
    needs: str = ""
    """A pattern that some file must match already, or the next rule file is tried."""
    header: str = ""
    """The front matter that a new file needs in order to be loaded always."""

    @property
    def always_line(self) -> str:
        """The header's last setting, which is the one that has the file loaded: `alwaysApply: true`."""
        return self.header.splitlines()[-2] if self.header else ""


class HookFile(NamedTuple):
    """A JSON file that lists the commands which a host runs at each event."""

    path: str
    lists: tuple[tuple[str, ...], tuple[str, ...]]
    """The keys that lead to the list of handlers, for each of `EVENTS`."""
    handler: Callable[[str, str], object]
    """An item for that list, given the event and mb's command."""
    defaults: Mapping[str, object] = {}
    """What a new file must hold besides."""


class ServerFile(NamedTuple):
    """A JSON or TOML file that lists MCP servers under `key`."""

    path: str
    key: str = "mcpServers"


class Recipe(NamedTuple):
    """How to connect one host in one scope."""

    rule: tuple[RuleFile, ...]
    """The rule goes in the first of these that can be used."""
    loaded: tuple[str, ...]
    """Patterns for the files that the host puts in every conversation. With `|`, the first that matches."""
    imports: tuple[RuleFile, ...] = ()
    """Files that hide AGENTS.md, and so must import it."""
    hooks: HookFile | None = None
    servers: tuple[ServerFile, ...] = ()
    notes: Mapping[str, str] = {}
    """What to tell someone who asks for `hooks` or `mcp`."""


class Host(NamedTuple):
    """A coding agent, with a recipe for each scope that it has."""

    title: str
    scopes: Mapping[str, Recipe]
    home: str = ""
    """Its folder in the user's home."""
    home_variable: str = ""
    """The environment variable that moves that folder."""
    org: Mapping[str, str] = {}
    """Its folder for the whole machine, by `sys.platform`."""
    reference: str = ""
    """A regular expression for the way that its rules pull in another file."""
