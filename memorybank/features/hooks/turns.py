"""Give a conversation the bank as it starts, and one reminder if it leaves work unrecorded."""

import contextlib

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.hooks.code_changes import changed_paths, code_state
from memorybank.features.hooks.conversations import Baseline, Conversation
from memorybank.features.hooks.protocols import HookCall
from memorybank.git.repository import head

MOST_BYTES = 9_800
"""Claude Code cuts at 10,000 characters, and Codex at 2,500 tokens, which it takes to be 4 bytes each."""
REMINDER = (
    "Code has changed and the memory bank has not. If there is something that the next task should know, "
    'record it: mb update "TITLE" -m "RESULT"{flag}. If not, just finish.'
)


def memory_at_start(workspace: Workspace, call: HookCall) -> str | None:
    """The memory to hand over, or None for a resumed conversation that has it already."""
    import datetime

    from memorybank.features.context.context import context
    from memorybank.features.context.request import ContextRequest

    memory = context(workspace, ContextRequest(max_bytes=MOST_BYTES), datetime.date.today()).text
    if call.fault:
        return memory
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


def needs_reminder(workspace: Workspace, call: HookCall) -> bool:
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
