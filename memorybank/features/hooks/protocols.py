"""What each host says to a hook, and the shape in which it wants the answer."""

import enum
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class HookCall(NamedTuple):
    """What a host says to a hook, in whichever words."""

    host: str
    """Who is really calling: Copilot and Cursor also run the hooks written for Claude Code."""
    conversation_id: str
    folder: str
    is_resumed: bool
    """Whether it goes on with all that it had, as against starting anew, cleared or compacted."""
    may_remind: bool
    agent_id: str
    """Tells a subagent, which has its parent's conversation id but none of its text."""
    tool: str
    tool_arguments: object
    fault: str
    """What is wrong with the input, if anything."""


def _parsed(data: bytes) -> tuple[dict[str, Any], str]:
    """The object, and what is wrong with it. Some hosts send nothing, which is no fault."""
    try:
        payload = json.loads(data) if data.strip() else {}
    except (RecursionError, ValueError):
        return {}, "is not valid JSON"
    return (payload, "") if isinstance(payload, dict) else ({}, "is not a JSON object")


def read_call(host: str, data: bytes) -> HookCall:
    """Read the JSON on a hook's stdin."""
    payload, fault = _parsed(data)
    of_cline = payload.get("preToolUse") or payload.get("postToolUse")
    use = of_cline if isinstance(of_cline, dict) else payload
    return HookCall(
        host=_real_caller(host, payload),
        conversation_id=_first_string(payload, "conversation_id", "session_id", "sessionId", "taskId"),
        folder=_first_string(payload, "cwd", "workspace_roots", "workspaceRoots"),
        is_resumed=payload.get("source") == "resume",
        may_remind=_may_remind(payload),
        agent_id=_first_string(payload, "agent_id"),
        tool=_first_string(use, "tool_name", "toolName"),
        tool_arguments=use.get("tool_input") or use.get("toolArgs") or use.get("parameters"),
        fault=fault,
    )


def _real_caller(host: str, payload: dict[str, Any]) -> str:
    if host == "claude" and "cursor_version" in payload:
        return "cursor"
    if host == "claude" and "timestamp" in payload:
        return "copilot"
    return host


def _first_string(payload: dict[str, Any], *keys: str) -> str:
    """The first of these keys' values that is a string, or a list that starts with one."""
    for key in keys:
        value = payload.get(key)
        if value and isinstance(value, list):
            value = value[0]
        if value and isinstance(value, str):
            return value
    return ""


def _may_remind(payload: dict[str, Any]) -> bool:
    kept_going_by_a_hook = payload.get("stop_hook_active") or payload.get("loop_count")
    cut_short = payload.get("status") in ("aborted", "error")
    read_only = payload.get("permission_mode") == "plan"
    return not (kept_going_by_a_hook or cut_short or read_only)


class Saying(enum.Enum):
    """What a hook can have to say."""

    MEMORY = enum.auto()
    REMINDER = enum.auto()
    REFUSAL = enum.auto()
    """Of one tool call. There is no saying for "allow", which could skip the user's approval."""
    BEFORE_TOOL = enum.auto()
    AFTER_TOOL = enum.auto()


_Shape = Callable[[str], dict[str, object]]


def _for_event(event: str, **fields: object) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def _added_at(event: str) -> _Shape:
    return lambda text: _for_event(event, additionalContext=text)


session_start = _added_at("SessionStart")
"""The answer with which a SessionStart hook adds text to the conversation."""


def _keep_going(text: str) -> dict[str, object]:
    return {"decision": "block", "reason": text}


def _deny(text: str) -> dict[str, object]:
    return {"permissionDecision": "deny", "permissionDecisionReason": text}


def _for_both_copilots(event: str, shape: _Shape) -> _Shape:
    """Its CLI reads the fields at the top, and VS Code those for the event."""
    return lambda text: shape(text) | _for_event(event, **shape(text))


def _under(key: str) -> _Shape:
    return lambda text: {key: text}


_CLAUDE = {
    Saying.MEMORY: session_start,
    Saying.REMINDER: _added_at("Stop"),  # it would show a `decision` to the user as an error
    Saying.REFUSAL: lambda text: _for_event("PreToolUse", **_deny(text)),
    Saying.BEFORE_TOOL: _added_at("PreToolUse"),
    Saying.AFTER_TOOL: _added_at("PostToolUse"),
}
_ANSWERS: dict[str, Mapping[Saying, Callable[[str], object]]] = {
    "claude": _CLAUDE,
    "cline": dict.fromkeys(
        (Saying.BEFORE_TOOL, Saying.AFTER_TOOL), lambda text: {"cancel": False, "contextModification": text}
    ),
    "codex": _CLAUDE | {Saying.REMINDER: _keep_going},
    "copilot": {
        Saying.MEMORY: _for_both_copilots("SessionStart", _under("additionalContext")),
        Saying.REMINDER: _for_both_copilots("Stop", _keep_going),
        Saying.REFUSAL: _for_both_copilots("PreToolUse", _deny),
        Saying.AFTER_TOOL: _for_both_copilots("PostToolUse", _under("additionalContext")),
    },
    "cursor": {
        Saying.MEMORY: _under("additional_context"),
        Saying.REMINDER: _under("followup_message"),
        Saying.REFUSAL: lambda text: {"permission": "deny", "agent_message": text, "user_message": text},
        Saying.AFTER_TOOL: _under("additional_context"),
    },
    "gemini": {
        Saying.MEMORY: session_start,
        Saying.REMINDER: _keep_going,
        Saying.REFUSAL: lambda text: {"decision": "deny", "reason": text},
        Saying.AFTER_TOOL: _added_at("AfterTool"),
    },
    "kiro": {Saying.MEMORY: str, Saying.REMINDER: _keep_going},
}


def has_protocol(host: str) -> bool:
    """Whether mb can answer this host's hooks."""
    return host in _ANSWERS


def can_say(host: str, saying: Saying) -> bool:
    return saying in _ANSWERS[host]


def answer(host: str, saying: Saying, text: str | None) -> object:
    """The text, if there is any, in the shape that the host wants: a JSON object, or plain text."""
    return None if text is None else _ANSWERS[host][saying](text)
