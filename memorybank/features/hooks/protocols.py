"""What each host says to a hook, and the shape in which it wants the answer."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple


class Call(NamedTuple):
    host: str
    """Who is really calling: Copilot and Cursor also run the hooks written for Claude Code."""
    session: str
    folder: str
    may_remind: bool
    """False if a stop hook already kept this turn going, the user stopped it, or it can write nothing."""


def _text(payload: dict[str, Any], *keys: str) -> str:
    """The first of these that is a string, or a list that starts with one."""
    values = (payload.get(key) for key in keys)
    firsts = (value[0] if value and isinstance(value, list) else value for value in values)
    return next((value for value in firsts if value and isinstance(value, str)), "")


def read_call(host: str, data: bytes) -> Call:
    try:
        payload = dict(json.loads(data))
    except (RecursionError, TypeError, ValueError):
        payload = {}
    if host == "claude" and "cursor_version" in payload:
        host = "cursor"
    elif host == "claude" and "timestamp" in payload:
        host = "copilot"
    return Call(
        host,
        _text(payload, "conversation_id", "session_id", "sessionId"),
        _text(payload, "cwd", "workspace_roots"),
        not (payload.get("stop_hook_active") or payload.get("loop_count"))
        and payload.get("status") not in ("aborted", "error")
        and payload.get("permission_mode") != "plan",
    )


def session_start(text: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _block(text: str) -> dict[str, object]:
    return {"decision": "block", "reason": text}


_Shapes = dict[str, Callable[[str], object]]
_SHARED: _Shapes = {"start": session_start, "stop": _block}
_ANSWERS: dict[str, _Shapes] = {
    "claude": _SHARED,
    "codex": _SHARED,
    "gemini": _SHARED,
    # Its CLI reads the first key, and VS Code the other.
    "copilot": {"start": lambda text: {"additionalContext": text} | session_start(text), "stop": _block},
    "cursor": {
        "start": lambda text: {"additional_context": text},
        "stop": lambda text: {"followup_message": text},
    },
    "kiro": {"start": str, "stop": str},
}


def has_protocol(host: str) -> bool:
    return host in _ANSWERS


def answer(host: str, event: str, text: str) -> object:
    """A JSON object, or plain text."""
    return _ANSWERS[host][event](text)
