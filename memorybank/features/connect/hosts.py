"""One recipe for each coding agent: where it reads rules, hooks and MCP servers."""

from memorybank.errors import MbError
from memorybank.features.connect.hook_lines import (
    copilot_handler,
    cursor_handler,
    grouped_handler,
    kiro_handler,
)
from memorybank.features.connect.recipe import HookFile, Host, Recipe, RuleFile, ServerFile

_AGENTS = RuleFile("AGENTS.md")
_AT_IMPORT = r"(?<!\S)@([^\s`]+)"
"""`See @docs/style.md`"""
_KIRO_IMPORT = r"#\[\[file:([^\]\n]+)\]\]"
"""`#[[file:docs/style.md]]`"""
_NO_RELOAD = "has no hook that can reload the bank after compaction."


def _existing(path: str) -> RuleFile:
    """A file that is used only if the project has it already."""
    return RuleFile(path, needs=path)


def _event_lists(start: str, stop: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The keys to the handlers of two events, in a file shaped `{"hooks": {"EVENT": [...]}}`."""
    return ("hooks", start), ("hooks", stop)


_CLAUDE_FILES = (_existing("CLAUDE.md"), _existing(".claude/CLAUDE.md"))
_CLAUDE_HOOKS = HookFile("settings.json", _event_lists("SessionStart", "Stop"), grouped_handler(timeout=30))
_CLAUDE = Host(
    "Claude Code",
    {
        "project": Recipe(
            (_AGENTS,),
            ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/**/*.md"),
            imports=(*_CLAUDE_FILES, RuleFile("CLAUDE.md")),
            hooks=_CLAUDE_HOOKS._replace(path=".claude/settings.json"),
            servers=(ServerFile(".mcp.json"),),
            notes={"mcp": "Claude Code asks you to approve the server when it next starts."},
        ),
        "user": Recipe(
            (RuleFile("CLAUDE.md"),),
            ("CLAUDE.md", "rules/**/*.md"),
            hooks=_CLAUDE_HOOKS,
            notes={"mcp": "Claude Code keeps that list itself: claude mcp add -s user mb -- mb serve"},
        ),
        "org": Recipe((RuleFile("CLAUDE.md"),), ("CLAUDE.md",)),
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

_WHY_CLINE_HAS_NO_HOOKS = (
    "Cline does not pass a start hook's text to the model; the rule has it run `mb context`."
)
_CLINE = Host(
    "Cline",
    {
        "project": Recipe(
            # The last is never chosen, only cleared: Cline moves a `.clinerules` file there.
            (
                _existing(".clinerules"),
                RuleFile(".clinerules/memory-bank.md"),
                RuleFile(".clinerules/default-rules.md"),
            ),
            (".clinerules", ".clinerules/*.md", ".clinerules/*.txt", ".cline/rules/*.md", "AGENTS.md"),
            notes={
                "hooks": _WHY_CLINE_HAS_NO_HOOKS,
                "mcp": "Cline lists servers per user: mb connect cline --mcp --scope user",
            },
        ),
        "user": Recipe(
            # With the name of the project's rule, it would take that one's place.
            (RuleFile("rules/memory-bank-user.md"),),
            ("rules/*.md",),
            servers=(ServerFile("data/settings/cline_mcp_settings.json"),),
            notes={"hooks": _WHY_CLINE_HAS_NO_HOOKS},
        ),
    },
    home=".cline",
)

_CODEX_USER = Recipe(
    (_existing("AGENTS.override.md"), _AGENTS),
    ("AGENTS.override.md|AGENTS.md",),
    hooks=_CLAUDE_HOOKS._replace(path="hooks.json"),
    servers=(ServerFile("config.toml", "mcp_servers"),),
    notes={"hooks": "Codex skips new hooks until you trust them with /hooks."},
)
_CODEX = Host(
    "Codex",
    {
        "project": _CODEX_USER._replace(
            hooks=_CLAUDE_HOOKS._replace(path=".codex/hooks.json"),
            servers=(ServerFile(".codex/config.toml", "mcp_servers"),),
            notes={**_CODEX_USER.notes, "mcp": "Codex starts the server only in a project that you trust."},
        ),
        "user": _CODEX_USER,
    },
    home=".codex",
    home_variable="CODEX_HOME",
)

_COPILOT_HOOKS = HookFile(
    "hooks/memory-bank.json", _event_lists("sessionStart", "agentStop"), copilot_handler, {"version": 1}
)
_COPILOT = Host(
    "Copilot",
    {
        "project": Recipe(
            (RuleFile(".github/copilot-instructions.md"),),
            (".github/copilot-instructions.md", ".github/instructions/*.instructions.md", "AGENTS.md"),
            hooks=_COPILOT_HOOKS._replace(path=".github/hooks/memory-bank.json"),
            servers=(ServerFile(".vscode/mcp.json", "servers"), ServerFile(".github/mcp.json")),
            notes={"hooks": f"Copilot {_NO_RELOAD}"},
        ),
        "user": Recipe(
            (RuleFile("instructions/memory-bank.instructions.md", header='---\napplyTo: "**"\n---\n'),),
            ("instructions/*.instructions.md",),
            hooks=_COPILOT_HOOKS,
            notes={"hooks": f"Copilot {_NO_RELOAD}"},
        ),
    },
    home=".copilot",
    home_variable="COPILOT_HOME",
)

_CURSOR_HEADER = "---\ndescription: Read and update the memory bank\nalwaysApply: true\n---\n"
_CURSOR = Host(
    "Cursor",
    {
        "project": Recipe(
            (RuleFile(".cursor/rules/memory-bank.mdc", header=_CURSOR_HEADER),),
            (".cursor/rules/**/*.mdc", "AGENTS.md"),
            hooks=HookFile(
                ".cursor/hooks.json", _event_lists("sessionStart", "stop"), cursor_handler, {"version": 1}
            ),
            servers=(ServerFile(".cursor/mcp.json"),),
            notes={"hooks": f"Cursor {_NO_RELOAD}"},
        )
    },
)

_GEMINI_HOOKS = HookFile(
    "settings.json", _event_lists("SessionStart", "AfterAgent"), grouped_handler(timeout=30_000)
)
_GEMINI_USER = Recipe(
    (RuleFile("GEMINI.md"),),
    ("GEMINI.md",),
    hooks=_GEMINI_HOOKS,
    servers=(ServerFile("settings.json"),),
    notes={"hooks": f"Gemini CLI {_NO_RELOAD}"},
)
_GEMINI = Host(
    "Gemini CLI",
    {
        "project": _GEMINI_USER._replace(
            hooks=_GEMINI_HOOKS._replace(path=".gemini/settings.json"),
            servers=(ServerFile(".gemini/settings.json"),),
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
        "project": Recipe(
            (RuleFile(".kiro/steering/memory-bank.md", header=_KIRO_HEADER), _AGENTS),
            (".kiro/steering/**/*.md", "AGENTS.md"),
            hooks=HookFile(
                ".kiro/hooks/memory-bank.json", (("hooks",), ("hooks",)), kiro_handler, {"version": "v1"}
            ),
            servers=(ServerFile(".kiro/settings/mcp.json"),),
            notes={"hooks": "Kiro's hook protocol is unconfirmed: these hooks print plain text."},
        ),
        "user": Recipe((RuleFile("steering/memory-bank.md", header=_KIRO_HEADER),), ("steering/*.md",)),
    },
    home=".kiro",
    reference=_KIRO_IMPORT,
)

_ROO = Host(
    "Roo Code",
    {
        "project": Recipe(
            # Roo reads only the first of these that it finds, so a new `.roo/rules/` would hide the others.
            (
                RuleFile(".roo/rules/memory-bank.md", needs=".roo/rules/**/*"),
                _existing(".roorules"),
                _existing(".clinerules"),
                RuleFile("AGENTS.md", needs=".clinerules/*"),
                RuleFile(".roo/rules/memory-bank.md"),
            ),
            (".roo/rules/**/*|.roorules|.clinerules", "AGENTS.md"),
            servers=(ServerFile(".roo/mcp.json"),),
        ),
        "user": Recipe((RuleFile("rules/memory-bank.md"),), ("rules/**/*",)),
    },
    home=".roo",
)

_AGENTS_ONLY = Recipe((_AGENTS,), ("AGENTS.md",), imports=(*_CLAUDE_FILES, _existing("CLAUDE.local.md")))

HOSTS = {
    "agents": Host("AGENTS.md", {"project": _AGENTS_ONLY}),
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
    """The host that `mb connect NAME` means."""
    if name not in HOSTS:
        raise MbError(f"Unknown agent '{name}'.", f"Use one of: {', '.join(HOSTS)}.")
    return HOSTS[name]
