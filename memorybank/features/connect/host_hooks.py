"""For each host, its names for the events that mb answers, and the shape of its hook settings.

A path here is from the host's folder in the user's home, if it has hooks there.
"""

from memorybank.features.connect.hook_lines import (
    codex_handler,
    copilot_handler,
    cursor_handler,
    grouped_handler,
    kiro_handler,
)
from memorybank.features.connect.recipe import HookEvent, HookFile, HookScripts

CLAUDE = HookFile(
    "settings.json",
    (
        HookEvent("start", ("hooks", "SessionStart")),
        HookEvent("stop", ("hooks", "Stop")),
        HookEvent("before-tool", ("hooks", "PreToolUse"), tools="Write|Edit|MultiEdit"),
        HookEvent("after-tool", ("hooks", "PostToolUse"), tools="Read"),
    ),
    grouped_handler(timeout=30),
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
    codex_handler,
)

COPILOT = HookFile(
    "hooks/memory-bank.json",
    (
        HookEvent("start", ("hooks", "sessionStart")),
        HookEvent("stop", ("hooks", "agentStop")),
        HookEvent("before-tool", ("hooks", "preToolUse")),
        HookEvent("after-tool", ("hooks", "postToolUse")),
    ),
    copilot_handler,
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
    cursor_handler,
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
    grouped_handler(timeout=30_000),
)

# It refuses a call by the hook's exit code, so a hook that failed would block every write.
KIRO = HookFile(
    ".kiro/hooks/memory-bank.json",
    (HookEvent("start", ("hooks",)), HookEvent("stop", ("hooks",))),
    kiro_handler,
    defaults={"version": "v1"},
)
