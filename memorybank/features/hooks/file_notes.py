"""Tell an agent the pitfalls and decisions about a file that it reads or edits, once in a conversation."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.features.by_path.code_file import Closeness, CodeFile
from memorybank.features.by_path.index import all_remarks
from memorybank.features.by_path.notes import PathNote, fitted, notes_about
from memorybank.features.hooks.conversations import Conversation
from memorybank.features.hooks.tool_calls import FileUse

MOST_TOKENS = 300
"""For each file."""
_MOST_FILES = 6
"""For one call, so that no host cuts the answer. The rest are told of when they are next used."""


def _code_paths(workspace: Workspace, uses: Sequence[FileUse]) -> Iterator[str]:
    for use in uses:
        real = Path(os.path.realpath(workspace.cwd / use.path))
        if real.is_relative_to(workspace.root) and (use.rewrite or os.path.isfile(real)):
            path = real.relative_to(workspace.root).as_posix()
            if not workspace.is_memory(path):
                yield path


def _is_news(note: PathNote, conversation: Conversation) -> bool:
    """What is said of a whole folder is not said again for each file in it."""
    return note.closeness is not Closeness.FOLDER or not conversation.was_told(note.remark.text)


def file_notes(workspace: Workspace, uses: Sequence[FileUse], conversation_id: str) -> str | None:
    """None where the bank has no such notes, or the conversation has had them."""
    conversation = Conversation(workspace, conversation_id)
    paths = [path for path in dict.fromkeys(_code_paths(workspace, uses)) if not conversation.was_told(path)]
    if not paths:
        return None
    bank = Bank(workspace)
    remarks = all_remarks(bank)
    texts: list[str] = []
    for path in paths:
        notes = notes_about([CodeFile(workspace, path)], remarks)
        notes = [note for note in notes if note.is_warning and _is_news(note, conversation)]
        if notes and len(texts) < _MOST_FILES and conversation.claim_telling(path):
            text, omitted = fitted(bank, [path], notes, MOST_TOKENS)
            texts.append(text)
            for note in notes:
                if note.closeness is Closeness.FOLDER and note not in omitted:
                    conversation.claim_telling(note.remark.text)
    return "\n".join(texts) or None
