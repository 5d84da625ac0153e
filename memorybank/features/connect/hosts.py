"""One recipe for each coding agent: where it reads rules, hooks, MCP servers and skills."""

from memorybank.errors import MbError
from memorybank.features.connect import host_hooks
from memorybank.features.connect.recipe import (
    Host,
    Recipe,
    RuleFile,
    ServerFile,
)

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
            hooks=host_hooks.CLAUDE._replace(path=".claude/settings.json"),
            servers=(ServerFile(".mcp.json"),),
            skills=".claude/skills",
            notes={"mcp": "Claude Code asks you to approve the server when it next starts."},
        ),
        "user": Recipe(
            (RuleFile("CLAUDE.md"),),
            ("CLAUDE.md", "rules/**/*.md"),
            hooks=host_hooks.CLAUDE,
            skills="skills",
            notes={"mcp": "Claude Code keeps that list itself: claude mcp add -s user mb -- mb serve"},
        ),
        "org": Recipe((RuleFile("CLAUDE.md"),), ("CLAUDE.md",)),
    },
    home=".claude",
    moved_by={"CLAUDE_CONFIG_DIR": ".claude"},
    program="claude",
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
            scripts=host_hooks.CLINE,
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
    hooks=host_hooks.CODEX,
    servers=(ServerFile("config.toml", "mcp_servers"),),
    skills="skills",
    notes={"hooks": "Codex skips new or changed hooks until you trust them with /hooks."},
)
_CODEX = Host(
    "Codex",
    {
        "project": _CODEX_USER._replace(
            rule=(_existing("AGENTS.override.md"), AGENTS),
            hooks=host_hooks.CODEX._replace(path=".codex/hooks.json"),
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
            hooks=host_hooks.COPILOT._replace(path=".github/hooks/memory-bank.json"),
            servers=(ServerFile(".vscode/mcp.json", "servers"), ServerFile(".github/mcp.json")),
            skills=_SHARED_SKILLS,
            notes={"hooks": f"Copilot {_NO_RELOAD}"},
        ),
        "user": Recipe(
            (RuleFile("instructions/memory-bank.instructions.md", header='---\napplyTo: "**"\n---\n'),),
            ("instructions/*.instructions.md",),
            hooks=host_hooks.COPILOT,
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
            hooks=host_hooks.CURSOR,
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
    hooks=host_hooks.GEMINI,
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
            hooks=host_hooks.GEMINI._replace(path=".gemini/settings.json"),
            servers=(ServerFile(".gemini/settings.json"),),
        ),
        "user": _GEMINI_USER,
    },
    home=".gemini",
    moved_by={"GEMINI_CLI_HOME": "."},
    program="gemini",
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
            hooks=host_hooks.KIRO,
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
