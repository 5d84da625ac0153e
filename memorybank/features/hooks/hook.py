"""`mb hook`: find the bank for a host's call, and the answer to its event."""

import contextlib
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import open_workspace
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.hooks.protocols import HookCall, Saying, answer, can_say, has_protocol, read_call

_EVENTS = ("start", "stop", "before-tool", "after-tool")


class HookRequest(NamedTuple):
    host: str
    event: str
    payload: bytes = b""
    bank: str | None = None
    from_plugin: bool = False
    """Whether the line is the Claude Code plugin's, which runs besides any in the settings."""


def hook(request: HookRequest, cwd: Path, warn: Callable[[MbError], None]) -> object:
    """The answer in the host's shape, or None if there is nothing to say."""
    if not has_protocol(request.host) or request.event not in _EVENTS:
        raise MbError(
            "A hook takes a host that has hooks, then start or stop, or before-tool or after-tool.",
            "`mb connect NAME --hooks` writes the line.",
        )
    call = read_call(request.host, request.payload)
    if call.fault:
        warn(MbError(f"The hook's input {call.fault}.", "Nothing was blocked or recorded."))
        if request.event != "start":  # which needs no input to hand over the bank
            return None
    if request.event in ("start", "stop"):
        return _at_turn(request, call, cwd)
    return _at_tool(request, call, cwd)


def _at_turn(request: HookRequest, call: HookCall, cwd: Path) -> object:
    saying = Saying.MEMORY if request.event == "start" else Saying.REMINDER
    workspace = _workspace_to_answer_for(request, call, cwd)
    if not workspace or not workspace.has_bank or not can_say(call.host, saying):
        return None
    from memorybank.features.hooks import conversations

    if request.event == "start":
        return answer(call.host, saying, conversations.memory_at_start(workspace, call))
    if not conversations.needs_reminder(workspace, call):
        return None
    flag = f" --bank {shlex.quote(str(workspace.bank))}" if request.bank else ""
    return answer(call.host, saying, conversations.REMINDER.format(flag=flag))


def _at_tool(request: HookRequest, call: HookCall, cwd: Path) -> object:
    from memorybank.features.hooks import overwrites
    from memorybank.features.hooks.tool_calls import file_uses

    if not call.tool:
        raise MbError("The hook's input names no tool.", "Nothing was blocked or recorded.")
    uses = file_uses(call.tool, call.tool_arguments)
    workspace = _workspace_to_answer_for(request, call, cwd) if uses else None
    if not workspace:
        return None

    is_before = request.event == "before-tool"
    call_key = f"{call.conversation_id} {call.tool_arguments}"
    texts = []
    for written in overwrites.banks_written(workspace, uses):
        needs_flag = request.bank or written.bank != workspace.bank
        flag = f" Add --bank {shlex.quote(str(written.bank))} to each." if needs_flag else ""
        if can_say(call.host, Saying.REFUSAL):
            if is_before and (reason := overwrites.refusal(written, uses)):
                return answer(call.host, Saying.REFUSAL, reason + flag)
        elif is_before:
            overwrites.keep_copies(written, uses, call_key)
        elif loss := overwrites.report_of_loss(written, uses, call_key):
            texts.append(loss + flag)
    saying = Saying.BEFORE_TOOL if is_before else Saying.AFTER_TOOL
    of_code = [use for use in uses if not overwrites.name_in_bank(workspace, use.path)]
    of_code = [use for use in of_code if use.rewrite or not is_before]  # a read gets its notes afterwards
    if of_code and workspace.has_bank and can_say(call.host, saying):
        from memorybank.features.hooks.conversations import file_notes

        if notes := file_notes(workspace, of_code, f"{call.conversation_id} {call.agent_id}"):
            texts.append(notes)
    return answer(call.host, saying, "\n\n".join(texts) or None)


def _workspace_to_answer_for(request: HookRequest, call: HookCall, cwd: Path) -> Workspace | None:
    """None where another of mb's lines answers the same event. It may have no bank."""
    folder = cwd / call.folder if os.path.isdir(cwd / call.folder) else cwd
    start = folder
    if request.bank:  # it is from the root, and the agent may have gone into a folder below
        start = next((f for f in (folder, *folder.parents) if os.path.isdir(f / request.bank)), folder)
    workspace = open_workspace(request.bank, cwd=start, required=False)
    is_a_second_line = request.from_plugin or call.host != request.host
    if is_a_second_line and _has_own_hook(workspace, call.host, request.event):
        return None
    return workspace._replace(cwd=folder.resolve())


def _has_own_hook(workspace: Workspace, host_name: str, event: str) -> bool:
    from memorybank.bank.files import read_text
    from memorybank.features.connect.hosts import HOSTS
    from memorybank.features.connect.recipe import host_folder

    host = HOSTS[host_name]
    for scope, recipe in host.scopes.items():
        if not recipe.hooks:
            continue
        with contextlib.suppress(MbError):
            settings = read_text(host_folder(workspace, host, scope).path(recipe.hooks.path))
            if f"mb hook {host_name} {event}" in settings.text:
                return True
    return False
