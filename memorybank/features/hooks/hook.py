"""`mb hook`: give a conversation the bank as it starts, and one reminder if it leaves work unrecorded."""

import contextlib
import datetime
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import read_text
from memorybank.bank.opening import open_workspace
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.connect.host_folder import host_folder
from memorybank.features.connect.hosts import HOSTS
from memorybank.features.connect.recipe import EVENTS
from memorybank.features.hooks.code_changes import changed_paths, code_state
from memorybank.features.hooks.conversations import Baseline, Conversation
from memorybank.features.hooks.protocols import HookCall, answer, has_protocol, read_call
from memorybank.git.run import head

MOST_BYTES = 9_800
"""Claude Code cuts at 10,000 characters, and Codex at 2,500 tokens, which it takes to be 4 bytes each."""
_REMINDER = (
    "Code has changed and the memory bank has not. If there is something that the next task should know, "
    'record it: mb update "TITLE" -m "RESULT"{flag}. If not, just finish.'
)


@dataclass(frozen=True)
class HookRequest:
    host: str
    event: str
    payload: bytes = b""
    bank: str | None = None


def hook(request: HookRequest, cwd: Path, today: datetime.date) -> object:
    """The answer in the host's shape, or None if there is nothing to say."""
    if not has_protocol(request.host) or request.event not in EVENTS:
        raise MbError(
            "A hook takes a host that has hooks, then start or stop.",
            "`mb connect NAME --hooks` writes the line.",
        )
    call = read_call(request.host, request.payload)
    workspace = _open_workspace(request, call, cwd)
    if not workspace.has_bank:
        return None
    runs_another_hosts_hook = call.host != request.host
    if runs_another_hosts_hook and _has_own_hook(workspace, call.host):
        return None
    if request.event == "start":
        memory = _start(workspace, call, today)
        return None if memory is None else answer(call.host, "start", memory)
    if _needs_reminder(workspace, call):
        flag = f" --bank {shlex.quote(str(workspace.bank))}" if request.bank else ""
        return answer(call.host, "stop", _REMINDER.format(flag=flag))
    return None


def _open_workspace(request: HookRequest, call: HookCall, cwd: Path) -> Workspace:
    folder = cwd / call.folder if os.path.isdir(cwd / call.folder) else cwd
    if request.bank:  # it is from the root, and the agent may have gone into a folder below
        for above in (folder, *folder.parents):
            if os.path.isdir(above / request.bank):
                folder = above
                break
    return open_workspace(request.bank, cwd=folder, required=False)


def _has_own_hook(workspace: Workspace, host_name: str) -> bool:
    host = HOSTS[host_name]
    for scope, recipe in host.scopes.items():
        if not recipe.hooks:
            continue
        with contextlib.suppress(MbError):
            settings = read_text(host_folder(workspace, host, scope).path(recipe.hooks.path))
            if f"mb hook {host_name} " in settings.text:
                return True
    return False


def _start(workspace: Workspace, call: HookCall, today: datetime.date) -> str | None:
    """The memory to hand over, or None for a resumed conversation that has it already."""
    from memorybank.features.context.context import context
    from memorybank.features.context.request import ContextRequest

    memory = context(workspace, ContextRequest(max_bytes=MOST_BYTES), today).text
    with contextlib.suppress(MbError, OSError):  # a read-only checkout still gets its context
        conversation = Conversation(workspace, call.conversation_id)
        bank_key = Bank(workspace).key
        # After compaction the same conversation starts again, and its earlier work still counts.
        has_begun = call.conversation_id and conversation.baseline()
        if not has_begun:
            conversation.set_baseline(_baseline_now(workspace, bank_key))
        # The text can change while the bank's files do not, as when a problem is opened.
        memory_key = content_key(bank_key, memory)
        if not conversation.was_last_given(memory_key):
            conversation.note_given(memory_key)
        elif has_begun and call.is_resumed:
            return None
    return memory


def _needs_reminder(workspace: Workspace, call: HookCall) -> bool:
    """Whether code has changed and the bank has not, and the conversation has yet to be told so."""
    conversation = Conversation(workspace, call.conversation_id)
    bank_key = Bank(workspace).key
    baseline = conversation.baseline() or _baseline_at_last_commit(workspace, bank_key)
    if bank_key != baseline.bank_key:
        # The work so far is recorded, so only what comes after it counts.
        conversation.set_baseline(_baseline_now(workspace, bank_key))
        return False
    code_has_changed = code_state(workspace, baseline.commit) not in ("", baseline.code_state)
    return call.may_remind and code_has_changed and conversation.claim_reminder(bank_key)


def _baseline_now(workspace: Workspace, bank_key: str) -> Baseline:
    commit = head(workspace.root)
    return Baseline(commit, code_state(workspace, commit), bank_key)


def _baseline_at_last_commit(workspace: Workspace, bank_key: str) -> Baseline:
    """For a conversation with no start on record, whose work is whatever is not committed."""
    commit = head(workspace.root)
    in_bank = f"{workspace.bank_name}/"
    bank_was_edited = any(path.startswith(in_bank) for path in changed_paths(workspace, commit))
    return Baseline(commit, code_state="", bank_key="" if bank_was_edited else bank_key)
