"""What a host's recipe is made of, and where its files are."""

import enum
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.files import follow_links, plain_link_target
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError

# The parts that a host's recipe is made of. Paths are from the root, or from the host's own folder.

SCOPES = ("project", "user", "org")


class ConnectionPart(enum.StrEnum):
    """What a connection can have besides the rule, by its flag."""

    HOOKS = "hooks"
    MCP = "mcp"
    SKILL = "skill"


class RuleFile(NamedTuple):
    """A file that can hold one of mb's blocks."""

    path: str
    needs: str = ""
    """A pattern that some file must match already, or the next rule file is tried."""
    header: str = ""
    """The front matter that a new file needs in order to be loaded always."""
    hides: tuple[str, ...] = ()
    """The project's files that some host reads only while this one does not exist."""
    beside_agents: bool = False
    """Whether its host loads AGENTS.md too."""

    @property
    def always_line(self) -> str:
        """The header's last setting, which is the one that has the file loaded: `alwaysApply: true`."""
        return self.header.splitlines()[-2] if self.header else ""


class HookEvent(NamedTuple):
    """One moment at which a host is to run `mb hook`."""

    name: str
    """What `mb hook` calls it: start, stop, before-tool or after-tool."""
    keys: tuple[str, ...]
    """Those that lead to its list of handlers."""
    tools: str = ""
    """A pattern for the names of the tools that it is for."""


class HookFile(NamedTuple):
    """A JSON file that lists the commands which a host runs at each event."""

    path: str
    events: tuple[HookEvent, ...]
    handler: Callable[[HookEvent, str], object]
    """An item for an event's list, given mb's command."""
    defaults: Mapping[str, object] = {}
    """What a new file must hold besides."""


class HookScripts(NamedTuple):
    """A folder with a script for each event."""

    folders: tuple[str, ...]
    """The first that can be made is used."""
    names: Mapping[str, str]
    """By mb's name for the event, the script's."""


class ServerFile(NamedTuple):
    """A JSON or TOML file that lists MCP servers under `key`."""

    path: str
    key: str = "mcpServers"
    other_paths: tuple[str, ...] = ()
    """What else the user may have called it."""
    flags: tuple[str, ...] = ()
    """For `mb serve`."""
    is_one_list: bool = False
    """Whether a server's program and arguments are one list, as in OpenCode."""


class Recipe(NamedTuple):
    """How to connect one host in one scope."""

    rule: tuple[RuleFile, ...]
    """The rule goes in the first of these that can be used."""
    loaded: tuple[str, ...]
    """Patterns for the files that the host puts in every conversation. With `|`, the first that matches."""
    imports: tuple[RuleFile, ...] = ()
    """Files that hide AGENTS.md, and so must import it."""
    hooks: HookFile | None = None
    scripts: HookScripts | None = None
    servers: tuple[ServerFile, ...] = ()
    skills: str = ""
    """The folder in which the host looks for Agent Skills."""
    notes: Mapping[str, str] = {}
    """What to tell someone who asks for a part."""

    @property
    def parts(self) -> list[ConnectionPart]:
        """Those that it can have."""
        places = {
            ConnectionPart.HOOKS: self.hooks or self.scripts,
            ConnectionPart.MCP: self.servers,
            ConnectionPart.SKILL: self.skills,
        }
        return [part for part, place in places.items() if place]


class Host(NamedTuple):
    """A coding agent, with a recipe for each scope that it has."""

    title: str
    scopes: Mapping[str, Recipe]
    home: str = ""
    """Its folder in the user's home."""
    moved_by: Mapping[str, str] = {}
    """By environment variable, the path from the user's home that it replaces. The innermost comes first."""
    program: str = ""
    traces: tuple[str, ...] = ()
    """What a project that uses it may have at its root."""
    org: Mapping[str, str] = {}
    """Its folder for the whole machine, by `sys.platform`."""
    reference: str = ""
    """A regular expression for the way that its rules pull in another file."""
    keeps_long_output: bool = False
    """Whether it is known to hand a whole briefing to its model. Other hosts read one in pages."""


# Where a host's files are: in the project, in the user's home, or in the organisation's folder.


class HostFolder(NamedTuple):
    """The folder that a recipe's paths start from."""

    top: Path
    workspace: Workspace | None = None
    """For the project only. The user's own files may link anywhere; a clone's may not."""
    moved: Mapping[Path, Path] = {}
    """What the environment has moved out of the folder, and where to."""

    def follow(self, name: Path | str) -> Path:
        """Where the name leads through any links, even out of the project."""
        return follow_links(_after_moves(self.top / name, self.moved))

    def path(self, name: Path | str) -> Path:
        """The file to read or write for this name. One outside the project is refused."""
        path = self.follow(name)
        if plain_link_target(path):
            raise MbError(
                f"{self.name(path)} is a link, checked out as a plain file, that leads in a circle.",
                "Replace the link with a file or folder.",
            )
        if not self.workspace:
            return path
        self.workspace.inside(name)  # so that an error names a real link, and not its target
        return self.workspace.inside(path)

    def name(self, path: Path) -> str:
        """What messages call the file: from the root in a project, and whole elsewhere."""
        if self.workspace:
            path = Path(os.path.relpath(path, self.top))
        return path.as_posix()

    def matches(self, pattern: str) -> list[Path]:
        """The files that match, each under its own name though it be a link."""
        found = sorted(self.top.glob(pattern)) if "*" in pattern else [self.top / pattern]
        return [path for path in found if os.path.isfile(self.follow(path))]


def _after_moves(path: Path, moves: Mapping[Path, Path]) -> Path:
    for usual, actual in moves.items():
        if path.is_relative_to(usual):
            return actual / path.relative_to(usual)
    return path


def _users_folder(host: Host) -> HostFolder:
    home = Path(os.path.abspath(os.path.expanduser("~")))
    moves = {}
    for variable, usual in host.moved_by.items():
        if actual := os.environ.get(variable, "").strip():
            moves[home / usual] = Path(os.path.abspath(actual))
    usual_top = home / host.home
    top = _after_moves(usual_top, moves)
    inner = [usual for usual in moves if usual_top in usual.parents]
    return HostFolder(top, moved={top / usual.relative_to(usual_top): moves[usual] for usual in inner})


def host_folder(workspace: Workspace, host: Host, scope: str) -> HostFolder:
    """The folder in which the host looks for its files of this scope."""
    if scope == "project":
        return HostFolder(workspace.root, workspace)
    if scope == "user":
        return _users_folder(host)
    top = os.environ.get("MB_ORG_DIR") or host.org.get(sys.platform, host.org["linux"])
    return HostFolder(Path(os.path.abspath(top)))
