"""What each host says to a hook, and the shape in which it wants the answer."""

import json
from collections.abc import Callable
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


def read_call(host: str, data: bytes) -> HookCall:
    """Read the JSON on a hook's stdin. Anything else counts as an empty object."""
    try:
        payload = dict(json.loads(data))
    except (RecursionError, TypeError, ValueError):
        payload = {}
    return HookCall(
        host=_real_caller(host, payload),
        conversation_id=_first_string(payload, "conversation_id", "session_id", "sessionId"),
        folder=_first_string(payload, "cwd", "workspace_roots"),
        is_resumed=payload.get("source") == "resume",
        may_remind=_may_remind(payload),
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


def session_start(text: str) -> dict[str, object]:
    """The answer with which a SessionStart hook adds text to the conversation."""
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _keep_going(text: str) -> dict[str, object]:
    return {"decision": "block", "reason": text}


_ShapeByEvent = dict[str, Callable[[str], object]]
_USUAL: _ShapeByEvent = {"start": session_start, "stop": _keep_going}
_ANSWERS: dict[str, _ShapeByEvent] = {
    "claude": _USUAL,
    "codex": _USUAL,
    "gemini": _USUAL,
    "copilot": {
        # Its CLI reads the first key, and VS Code the other.
        "start": lambda text: {"additionalContext": text} | session_start(text),
        "stop": _keep_going,
    },
    "cursor": {
        "start": lambda text: {"additional_context": text},
        "stop": lambda text: {"followup_message": text},
    },
    "kiro": {"start": str, "stop": str},
}


def has_protocol(host: str) -> bool:
    """Whether mb can answer this host's hooks."""
    return host in _ANSWERS


def answer(host: str, event: str, text: str) -> object:
    """The text in the shape that the host wants for this event: a JSON object, or plain text."""
    return _ANSWERS[host][event](text)
