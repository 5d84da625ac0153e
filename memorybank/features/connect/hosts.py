"""One recipe for each coding agent: where it reads rules, hooks, MCP servers and skills."""

import re
from collections.abc import Callable, Collection, Iterator

from memorybank.errors import MbError
from memorybank.features.connect.recipe import (
    HookEvent,
    HookFile,
    HookScripts,
    Host,
    Recipe,
    RuleFile,
    ServerFile,
)
from memorybank.words.patterns import regex

# How each host is told to run `mb hook`, and how mb knows those lines again.
#
# Every line is silent and successful for a teammate who has no mb.

_SH = "command -v mb >/dev/null 2>&1 && {} || true"
_POWERSHELL = "if (Get-Command mb -ErrorAction SilentlyContinue) {{ {} }}"
_BEFORE_SH, _AFTER_SH = "echo \\' >/dev/null; ", " # ' | Out-Null; "
"""To sh, an escaped quote and then a comment. To PowerShell, the two ends of a string that it throws away."""
_PLAIN_COMMAND = regex(r"[\w ./-]+(?:'[\w ./-]+')?")
"""One that both shells read alike: `mb hook claude start --bank 'my notes'`."""
_LINE_KEYS = ("command", "bash", "powershell", "commandWindows")


def shell_line(command: str) -> str:
    """For a POSIX shell."""
    return _SH.format(command)


def _powershell_line(command: str) -> str:
    # PowerShell would exit 1 for want of mb, which Copilot takes for a refusal.
    return f"{_POWERSHELL.format(command)}; exit 0"


def _line_for_either_shell(command: str) -> str:
    """For a host that has one line for all systems, and gives it to PowerShell on Windows."""
    if not _PLAIN_COMMAND.fullmatch(command):
        return shell_line(command)
    return f"{_BEFORE_SH}{shell_line(command)}{_AFTER_SH}{_powershell_line(command)}"


def _matcher(event: HookEvent) -> dict[str, str]:
    return {"matcher": event.tools} if event.tools else {}


def _grouped_handler(timeout: int) -> Callable[[HookEvent, str], object]:
    """The shape of Claude Code and Gemini, whose unit of time differs."""

    def handler(event: HookEvent, command: str) -> object:
        hook = {"type": "command", "command": _line_for_either_shell(command), "timeout": timeout}
        return _matcher(event) | {"hooks": [hook]}

    return handler


def _codex_handler(event: HookEvent, command: str) -> object:
    hook = {"type": "command", "command": shell_line(command), "timeout": 30}
    if _PLAIN_COMMAND.fullmatch(command):
        # Codex gives this to the user's shell, which may be cmd.
        hook["commandWindows"] = f'powershell -NoProfile -Command "{_powershell_line(command)}"'
    return _matcher(event) | {"hooks": [hook]}


def _cursor_handler(event: HookEvent, command: str) -> object:
    return {"command": _line_for_either_shell(command), "timeout": 30} | _matcher(event)


def _copilot_handler(_event: HookEvent, command: str) -> object:
    lines = {"bash": shell_line(command), "powershell": _powershell_line(command)}
    return {"type": "command", **lines, "timeoutSec": 30}


def _kiro_handler(event: HookEvent, command: str) -> object:
    return {
        "name": f"memory-bank-{event.name}",
        "trigger": "SessionStart" if event.name == "start" else "Stop",
        "action": {"type": "command", "command": _line_for_either_shell(command)},
    }


def lines_in(handler: object) -> Iterator[str]:
    """The shell lines of a handler in any of these shapes."""
    if isinstance(handler, list):
        for inner in handler:
            yield from lines_in(inner)
    elif isinstance(handler, dict):
        for key, inner in handler.items():
            if key in _LINE_KEYS and isinstance(inner, str):
                yield inner
            else:
                yield from lines_in(inner)


def is_installed(line: str, command: str) -> bool:
    """Whether this or an earlier release of mb wrote the line for the command, with any bank."""
    found = re.search(rf"{re.escape(command)}(?: --bank .+?)?(?= \|\| true| }})", line)
    if not found:
        return False
    whole_command, event = found[0], HookEvent("", ())
    written_now = [_codex_handler(event, whole_command), _copilot_handler(event, whole_command)]
    written_once = _POWERSHELL.format(whole_command)
    return line in (_line_for_either_shell(whole_command), *lines_in(written_now), written_once)


# For each host, its names for the events that mb answers, and the shape of its hook settings.
#
# A path here is from the host's folder in the user's home, if it has hooks there.

CLAUDE = HookFile(
    "settings.json",
    (
        HookEvent("start", ("hooks", "SessionStart")),
        HookEvent("stop", ("hooks", "Stop")),
        HookEvent("before-tool", ("hooks", "PreToolUse"), tools="Write|Edit|MultiEdit"),
        HookEvent("after-tool", ("hooks", "PostToolUse"), tools="Read"),
    ),
    _grouped_handler(timeout=30),
)

# It does not pass a start hook's text to the model, so there the rule has the agent run `mb context`.
CLINE = HookScripts(
    (".clinerules/hooks", ".cline/hooks"), {"before-tool": "PreToolUse", "after-tool": "PostToolUse"}
)

CODEX = HookFile(
    "hooks.json",
    (
        HookEvent("start", ("hooks", "SessionStart")),
        HookEvent("stop", ("hooks", "Stop")),
        HookEvent("before-tool", ("hooks", "PreToolUse"), tools="apply_patch"),
        HookEvent("after-tool", ("hooks", "PostToolUse"), tools="Bash"),  # it reads files with the shell
    ),
    _codex_handler,
)

COPILOT = HookFile(
    "hooks/memory-bank.json",
    (
        HookEvent("start", ("hooks", "sessionStart")),
        HookEvent("stop", ("hooks", "agentStop")),
        HookEvent("before-tool", ("hooks", "preToolUse")),
        HookEvent("after-tool", ("hooks", "postToolUse")),
    ),
    _copilot_handler,
    defaults={"version": 1},
)

CURSOR = HookFile(
    ".cursor/hooks.json",
    (
        HookEvent("start", ("hooks", "sessionStart")),
        HookEvent("stop", ("hooks", "stop")),
        HookEvent("before-tool", ("hooks", "preToolUse"), tools="Write|Delete"),
        HookEvent("after-tool", ("hooks", "postToolUse"), tools="Read|Write"),
    ),
    _cursor_handler,
    defaults={"version": 1},
)

GEMINI = HookFile(
    "settings.json",
    (
        HookEvent("start", ("hooks", "SessionStart")),
        HookEvent("stop", ("hooks", "AfterAgent")),
        HookEvent("before-tool", ("hooks", "BeforeTool"), tools="write_file|replace"),
        HookEvent("after-tool", ("hooks", "AfterTool"), tools="read_file|write_file|replace"),
    ),
    _grouped_handler(timeout=30_000),
)

# It refuses a call by the hook's exit code, so a hook that failed would block every write.
KIRO = HookFile(
    ".kiro/hooks/memory-bank.json",
    (HookEvent("start", ("hooks",)), HookEvent("stop", ("hooks",))),
    _kiro_handler,
    defaults={"version": "v1"},
)


# One recipe for each coding agent: where it reads rules, hooks, MCP servers and skills.

AGENTS = RuleFile("AGENTS.md", hides=("CLAUDE.md", "AGENT.md"))
"""OpenCode falls back on the first of those, and Roo and Kilo on the second."""
_SHARED_SKILLS = ".agents/skills"
_AT_IMPORT = r"(?<!\S)@([^\s`]+)"
"""`See @docs/style.md`"""
_KIRO_IMPORT = r"#\[\[file:([^\]\n]+)\]\]"
"""`#[[file:docs/style.md]]`"""
_NO_RELOAD = "has no hook that can reload the bank after compaction."


def _existing(path: str) -> RuleFile:
    """A file that is used only if the project has it already."""
    return RuleFile(path, needs=path)


def _beside_agents(path: str, *, needs: str = "", header: str = "") -> RuleFile:
    """A file of a host that loads AGENTS.md too."""
    return RuleFile(path, needs, header, beside_agents=True)


_CLAUDE_FILES = (_existing("CLAUDE.md"), _existing(".claude/CLAUDE.md"))
_CLAUDE = Host(
    "Claude Code",
    {
        "project": Recipe(
            (AGENTS,),
            ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/**/*.md"),
            imports=(*_CLAUDE_FILES, RuleFile("CLAUDE.md")),
            hooks=CLAUDE._replace(path=".claude/settings.json"),
            servers=(ServerFile(".mcp.json"),),
            skills=".claude/skills",
            notes={"mcp": "Claude Code asks you to approve the server when it next starts."},
        ),
        "user": Recipe(
            (RuleFile("CLAUDE.md"),),
            ("CLAUDE.md", "rules/**/*.md"),
            hooks=CLAUDE,
            skills="skills",
            notes={"mcp": "Claude Code keeps that list itself: claude mcp add -s user mb -- mb serve"},
        ),
        "org": Recipe((RuleFile("CLAUDE.md"),), ("CLAUDE.md",)),
    },
    home=".claude",
    moved_by={"CLAUDE_CONFIG_DIR": ".claude"},
    program="claude",
    keeps_long_output=True,
    traces=("CLAUDE.md", ".claude"),
    org={
        "linux": "/etc/claude-code",
        "darwin": "/Library/Application Support/ClaudeCode",
        "win32": "C:/Program Files/ClaudeCode",
    },
    reference=_AT_IMPORT,
)

_CLINERULES_FILE = _beside_agents(".clinerules", needs=".clinerules")
_CLINE_SERVERS = "data/settings/cline_mcp_settings.json"
_CLINE = Host(
    "Cline",
    {
        "project": Recipe(
            # The last is never chosen, only cleared: Cline moves a `.clinerules` file there.
            (
                _CLINERULES_FILE,
                _beside_agents(".clinerules/memory-bank.md"),
                _beside_agents(".clinerules/default-rules.md"),
            ),
            (".clinerules", ".clinerules/*.md", ".clinerules/*.txt", ".cline/rules/*.md", "AGENTS.md"),
            scripts=CLINE,
            skills=_SHARED_SKILLS,
            notes={
                "hooks": "In Cline's extension, turn on Enable Hooks in the settings.",
                "mcp": "Cline lists servers per user: mb connect cline --mcp --scope user",
            },
        ),
        "user": Recipe(
            # With the name of the project's rule, it would take that one's place.
            (RuleFile("rules/memory-bank-user.md"),),
            ("rules/*.md",),
            servers=(ServerFile(_CLINE_SERVERS, flags=("--ask-project",)),),
            skills="skills",
        ),
    },
    home=".cline",
    moved_by={
        "CLINE_MCP_SETTINGS_PATH": f".cline/{_CLINE_SERVERS}",
        "CLINE_DATA_DIR": ".cline/data",
        "CLINE_DIR": ".cline",
    },
    program="cline",
    traces=(".clinerules", ".cline"),
)

_CODEX_USER = Recipe(
    (_existing("AGENTS.override.md"), RuleFile("AGENTS.md")),
    ("AGENTS.override.md|AGENTS.md",),
    hooks=CODEX,
    servers=(ServerFile("config.toml", "mcp_servers"),),
    skills="skills",
    notes={"hooks": "Codex skips new or changed hooks until you trust them with /hooks."},
)
_CODEX = Host(
    "Codex",
    {
        "project": _CODEX_USER._replace(
            rule=(_existing("AGENTS.override.md"), AGENTS),
            hooks=CODEX._replace(path=".codex/hooks.json"),
            servers=(ServerFile(".codex/config.toml", "mcp_servers"),),
            skills=_SHARED_SKILLS,
            notes={**_CODEX_USER.notes, "mcp": "Codex starts the server only in a project that you trust."},
        ),
        "user": _CODEX_USER,
    },
    home=".codex",
    moved_by={"CODEX_HOME": ".codex"},
    program="codex",
    traces=(".codex",),
)

_COPILOT = Host(
    "Copilot",
    {
        "project": Recipe(
            (_beside_agents(".github/copilot-instructions.md"),),
            (".github/copilot-instructions.md", ".github/instructions/*.instructions.md", "AGENTS.md"),
            hooks=COPILOT._replace(path=".github/hooks/memory-bank.json"),
            servers=(ServerFile(".vscode/mcp.json", "servers"), ServerFile(".github/mcp.json")),
            skills=_SHARED_SKILLS,
            notes={"hooks": f"Copilot {_NO_RELOAD}"},
        ),
        "user": Recipe(
            (RuleFile("instructions/memory-bank.instructions.md", header='---\napplyTo: "**"\n---\n'),),
            ("instructions/*.instructions.md",),
            hooks=COPILOT,
            skills="skills",
            notes={"hooks": f"Copilot {_NO_RELOAD}"},
        ),
    },
    home=".copilot",
    moved_by={"COPILOT_HOME": ".copilot"},
    program="copilot",
    traces=(".github/copilot-instructions.md", ".github/instructions"),
)

_CURSOR_HEADER = "---\ndescription: Read and update the memory bank\nalwaysApply: true\n---\n"
_CURSOR = Host(
    "Cursor",
    {
        "project": Recipe(
            (_beside_agents(".cursor/rules/memory-bank.mdc", header=_CURSOR_HEADER),),
            (".cursor/rules/**/*.mdc", "AGENTS.md"),
            hooks=CURSOR,
            servers=(ServerFile(".cursor/mcp.json"),),
            skills=_SHARED_SKILLS,
            notes={"hooks": f"Cursor {_NO_RELOAD}"},
        )
    },
    home=".cursor",
    program="cursor",
    traces=(".cursor", ".cursorrules"),
)

_GEMINI_USER = Recipe(
    (RuleFile("GEMINI.md"),),
    ("GEMINI.md",),
    hooks=GEMINI,
    servers=(ServerFile("settings.json"),),
    skills="skills",
    notes={"hooks": f"Gemini CLI {_NO_RELOAD}"},
)
_GEMINI = Host(
    "Gemini CLI",
    {
        "project": _GEMINI_USER._replace(
            # Copilot's CLI loads GEMINI.md too, so that only imports the rule. One that is there is cleared.
            rule=(AGENTS, RuleFile("GEMINI.md")),
            imports=(RuleFile("GEMINI.md"),),
            skills=_SHARED_SKILLS,
            hooks=GEMINI._replace(path=".gemini/settings.json"),
            servers=(ServerFile(".gemini/settings.json"),),
        ),
        "user": _GEMINI_USER,
    },
    home=".gemini",
    moved_by={"GEMINI_CLI_HOME": "."},
    program="gemini",
    keeps_long_output=True,
    traces=("GEMINI.md", ".gemini"),
    reference=_AT_IMPORT,
)

_KIRO_HEADER = "---\ninclusion: always\n---\n"
_KIRO = Host(
    "Kiro",
    {
        "project": Recipe(
            (_beside_agents(".kiro/steering/memory-bank.md", header=_KIRO_HEADER), AGENTS),
            (".kiro/steering/**/*.md", "AGENTS.md"),
            hooks=KIRO,
            servers=(ServerFile(".kiro/settings/mcp.json"),),
            skills=".kiro/skills",
            notes={"hooks": "Kiro gets the start and stop hooks, but no overwrite guard or notes by path."},
        ),
        "user": Recipe((RuleFile("steering/memory-bank.md", header=_KIRO_HEADER),), ("steering/*.md",)),
    },
    home=".kiro",
    program="kiro",
    traces=(".kiro",),
    reference=_KIRO_IMPORT,
)

_ROO = Host(
    "Roo Code",
    {
        "project": Recipe(
            # Roo reads only the first of these that it finds, so a new `.roo/rules/` would hide the others.
            (
                _beside_agents(".roo/rules/memory-bank.md", needs=".roo/rules/**/*"),
                _beside_agents(".roorules", needs=".roorules"),
                _CLINERULES_FILE,
                AGENTS._replace(needs=".clinerules/*"),
                AGENTS._replace(needs=".kilocoderules"),
                _beside_agents(".roo/rules/memory-bank.md"),
            ),
            (".roo/rules/**/*|.roorules|.clinerules", "AGENTS.md"),
            servers=(ServerFile(".roo/mcp.json"),),
            skills=".roo/skills",
        ),
        "user": Recipe(
            (RuleFile("rules/memory-bank.md", hides=(".roorules", ".clinerules")),), ("rules/**/*",)
        ),
    },
    home=".roo",
    traces=(".roo", ".roorules"),
)

_OPENCODE_OTHER_SETTINGS = ("opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_OPENCODE = Host(
    "OpenCode",
    {
        "project": Recipe(
            (AGENTS._replace(needs="AGENTS.md"), _existing("CLAUDE.md"), AGENTS),
            ("AGENTS.md|CLAUDE.md",),
            servers=(ServerFile("opencode.json", "mcp", _OPENCODE_OTHER_SETTINGS, is_one_list=True),),
            skills=".opencode/skills",
        )
    },
    home=".config/opencode",
    program="opencode",
    keeps_long_output=True,
    traces=("opencode.json", "opencode.jsonc", ".opencode"),
)

_AGENTS_ONLY = Recipe(
    (AGENTS,), ("AGENTS.md",), imports=(*_CLAUDE_FILES, _existing("CLAUDE.local.md")), skills=_SHARED_SKILLS
)

HOSTS = {
    "agents": Host("AGENTS.md", {"project": _AGENTS_ONLY}),
    "claude": _CLAUDE,
    "cline": _CLINE,
    "codex": _CODEX,
    "copilot": _COPILOT,
    "cursor": _CURSOR,
    "gemini": _GEMINI,
    "kiro": _KIRO,
    "opencode": _OPENCODE,
    "roo": _ROO,
}

INIT = "init"
"""The owner of what `mb init` writes of its own accord, by the recipe `agents`."""


def host_named(name: str) -> Host:
    """The host that `mb connect NAME` means."""
    if name not in HOSTS:
        raise MbError(f"Unknown agent '{name}'.", f"Use one of: {', '.join(HOSTS)}.")
    return HOSTS[name]


def needs_pages(owners: Collection[str]) -> bool:
    """Whether a rule that these owners share must ask for pages. That of `init` may be read by any host."""
    return not (owners and all(owner in HOSTS and HOSTS[owner].keeps_long_output for owner in owners))


def client_needs_pages(client: str) -> bool:
    """Whether an MCP client, such as `codex-mcp-client`, is a host that would cut a long answer."""
    words = re.findall(r"[a-z]+", client.lower().replace("visual studio code", "copilot"))
    return any(not host.keeps_long_output for name, host in HOSTS.items() if name in words)
