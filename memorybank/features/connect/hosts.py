"""One recipe for each coding agent: where it reads rules, hooks and MCP servers."""

from memorybank.errors import MbError
from memorybank.features.connect.hook_lines import (
    copilot_handler,
    cursor_handler,
    grouped_handler,
    kiro_handler,
)
from memorybank.features.connect.recipe import Hooks, Host, Place, ServerEntry, Setup

_AGENTS = Place("AGENTS.md")
_AT_IMPORT = r"(?<!\S)@([^\s`]+)"
_START_ONLY = "has no hook that can reload the bank after compaction."


def _existing(path: str) -> Place:
    return Place(path, needs=path)


def _hooks(start: str, stop: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return ("hooks", start), ("hooks", stop)


_CLAUDE_FILES = (_existing("CLAUDE.md"), _existing(".claude/CLAUDE.md"))
_CLAUDE_HOOKS = Hooks("settings.json", _hooks("SessionStart", "Stop"), grouped_handler(timeout=30))
_CLAUDE = Host(
    "Claude Code",
    {
        "project": Setup(
            (_AGENTS,),
            ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/**/*.md"),
            imports=(*_CLAUDE_FILES, Place("CLAUDE.md")),
            hooks=_CLAUDE_HOOKS._replace(path=".claude/settings.json"),
            servers=(ServerEntry(".mcp.json"),),
            notes={"mcp": "Claude Code asks you to approve the server when it next starts."},
        ),
        "user": Setup(
            (Place("CLAUDE.md"),),
            ("CLAUDE.md", "rules/**/*.md"),
            hooks=_CLAUDE_HOOKS,
            notes={"mcp": "Claude Code keeps that list itself: claude mcp add -s user mb -- mb serve"},
        ),
        "org": Setup((Place("CLAUDE.md"),), ("CLAUDE.md",)),
    },
    home=".claude",
    home_variable="CLAUDE_CONFIG_DIR",
    org={
        "linux": "/etc/claude-code",
        "darwin": "/Library/Application Support/ClaudeCode",
        "win32": "C:/Program Files/ClaudeCode",
    },
    reference=_AT_IMPORT,
)

_CLINE_HOOKS = "Cline does not pass a start hook's text to the model; the rule has it run `mb context`."
_CLINE = Host(
    "Cline",
    {
        "project": Setup(
            # The last is never chosen, only cleared: Cline moves a `.clinerules` file there.
            (
                _existing(".clinerules"),
                Place(".clinerules/memory-bank.md"),
                Place(".clinerules/default-rules.md"),
            ),
            (".clinerules", ".clinerules/*.md", ".clinerules/*.txt", ".cline/rules/*.md", "AGENTS.md"),
            notes={
                "hooks": _CLINE_HOOKS,
                "mcp": "Cline lists servers per user: mb connect cline --mcp --scope user",
            },
        ),
        "user": Setup(
            # With the name of the project's rule, it would take that one's place.
            (Place("rules/memory-bank-user.md"),),
            ("rules/*.md",),
            servers=(ServerEntry("data/settings/cline_mcp_settings.json"),),
            notes={"hooks": _CLINE_HOOKS},
        ),
    },
    home=".cline",
)

_CODEX_USER = Setup(
    (_existing("AGENTS.override.md"), _AGENTS),
    ("AGENTS.override.md|AGENTS.md",),
    hooks=_CLAUDE_HOOKS._replace(path="hooks.json"),
    servers=(ServerEntry("config.toml", "mcp_servers"),),
    notes={"hooks": "Codex skips new hooks until you trust them with /hooks."},
)
_CODEX = Host(
    "Codex",
    {
        "project": _CODEX_USER._replace(
            hooks=_CLAUDE_HOOKS._replace(path=".codex/hooks.json"),
            servers=(ServerEntry(".codex/config.toml", "mcp_servers"),),
            notes={**_CODEX_USER.notes, "mcp": "Codex starts the server only in a project that you trust."},
        ),
        "user": _CODEX_USER,
    },
    home=".codex",
    home_variable="CODEX_HOME",
)

_COPILOT_HOOKS = Hooks(
    "hooks/memory-bank.json", _hooks("sessionStart", "agentStop"), copilot_handler, {"version": 1}
)
_COPILOT = Host(
    "Copilot",
    {
        "project": Setup(
            (Place(".github/copilot-instructions.md"),),
            (".github/copilot-instructions.md", ".github/instructions/*.instructions.md", "AGENTS.md"),
            hooks=_COPILOT_HOOKS._replace(path=".github/hooks/memory-bank.json"),
            servers=(ServerEntry(".vscode/mcp.json", "servers"), ServerEntry(".github/mcp.json")),
            notes={"hooks": f"Copilot {_START_ONLY}"},
        ),
        "user": Setup(
            (Place("instructions/memory-bank.instructions.md", header='---\napplyTo: "**"\n---\n'),),
            ("instructions/*.instructions.md",),
            hooks=_COPILOT_HOOKS,
            notes={"hooks": f"Copilot {_START_ONLY}"},
        ),
    },
    home=".copilot",
    home_variable="COPILOT_HOME",
)

_CURSOR_HEADER = "---\ndescription: Read and update the memory bank\nalwaysApply: true\n---\n"
_CURSOR = Host(
    "Cursor",
    {
        "project": Setup(
            (Place(".cursor/rules/memory-bank.mdc", header=_CURSOR_HEADER),),
            (".cursor/rules/**/*.mdc", "AGENTS.md"),
            hooks=Hooks(".cursor/hooks.json", _hooks("sessionStart", "stop"), cursor_handler, {"version": 1}),
            servers=(ServerEntry(".cursor/mcp.json"),),
            notes={"hooks": f"Cursor {_START_ONLY}"},
        )
    },
)

_GEMINI_HOOKS = Hooks("settings.json", _hooks("SessionStart", "AfterAgent"), grouped_handler(timeout=30_000))
_GEMINI_USER = Setup(
    (Place("GEMINI.md"),),
    ("GEMINI.md",),
    hooks=_GEMINI_HOOKS,
    servers=(ServerEntry("settings.json"),),
    notes={"hooks": f"Gemini CLI {_START_ONLY}"},
)
_GEMINI = Host(
    "Gemini CLI",
    {
        "project": _GEMINI_USER._replace(
            hooks=_GEMINI_HOOKS._replace(path=".gemini/settings.json"),
            servers=(ServerEntry(".gemini/settings.json"),),
        ),
        "user": _GEMINI_USER,
    },
    home=".gemini",
    reference=_AT_IMPORT,
)

_KIRO_HEADER = "---\ninclusion: always\n---\n"
_KIRO = Host(
    "Kiro",
    {
        "project": Setup(
            (Place(".kiro/steering/memory-bank.md", header=_KIRO_HEADER), _AGENTS),
            (".kiro/steering/**/*.md", "AGENTS.md"),
            hooks=Hooks(
                ".kiro/hooks/memory-bank.json", (("hooks",), ("hooks",)), kiro_handler, {"version": "v1"}
            ),
            servers=(ServerEntry(".kiro/settings/mcp.json"),),
            notes={"hooks": "Kiro's hook protocol is unconfirmed: these hooks print plain text."},
        ),
        "user": Setup((Place("steering/memory-bank.md", header=_KIRO_HEADER),), ("steering/*.md",)),
    },
    home=".kiro",
    reference=r"#\[\[file:([^\]\n]+)\]\]",
)

_ROO = Host(
    "Roo Code",
    {
        "project": Setup(
            # Roo reads only the first of these that it finds, so a new `.roo/rules/` would hide the others.
            (
                Place(".roo/rules/memory-bank.md", needs=".roo/rules/**/*"),
                _existing(".roorules"),
                _existing(".clinerules"),
                Place("AGENTS.md", needs=".clinerules/*"),
                Place(".roo/rules/memory-bank.md"),
            ),
            (".roo/rules/**/*|.roorules|.clinerules", "AGENTS.md"),
            servers=(ServerEntry(".roo/mcp.json"),),
        ),
        "user": Setup((Place("rules/memory-bank.md"),), ("rules/**/*",)),
    },
    home=".roo",
)

_PLAIN = Setup((_AGENTS,), ("AGENTS.md",), imports=(*_CLAUDE_FILES, _existing("CLAUDE.local.md")))

HOSTS = {
    "agents": Host("AGENTS.md", {"project": _PLAIN}),
    "claude": _CLAUDE,
    "cline": _CLINE,
    "codex": _CODEX,
    "copilot": _COPILOT,
    "cursor": _CURSOR,
    "gemini": _GEMINI,
    "kiro": _KIRO,
    "roo": _ROO,
}

INIT = "init"
"""The owner of what `mb init` writes of its own accord, by the recipe `agents`."""


def host_named(name: str) -> Host:
    if name not in HOSTS:
        raise MbError(f"Unknown agent '{name}'.", f"Use one of: {', '.join(HOSTS)}.")
    return HOSTS[name]
