"""What a conversation is told: the bank as it starts, notes on the files it touches, and one reminder."""

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.checkout import ask_git
from memorybank.bank.journal import write_durably
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.by_path.notes import Closeness, CodeFile, PathNote, banks_to_ask, fitted, notes_about
from memorybank.features.by_path.remarks import all_remarks
from memorybank.features.hooks.protocols import HookCall
from memorybank.features.hooks.tool_calls import FileUse
from memorybank.git.repository import head

# What a conversation found at its start, was given and was reminded of. Kept in `.mb/local/sessions/`.

_KEPT_SECONDS = 30 * 24 * 3600


class Baseline(NamedTuple):
    """The project as a conversation found it, or as it was when the bank was last written."""

    commit: str
    """Empty before the first commit."""
    code_state: str
    """A hash of how the code differed from that commit."""
    bank_key: str


class Conversation:
    """One conversation of an agent, by the id that its host gives it."""

    def __init__(self, workspace: Workspace, id: str) -> None:
        self._path = workspace.local("sessions") / content_key(workspace.bank_name, id)
        self._given_path = self._path.with_suffix(".given")

    def baseline(self) -> Baseline | None:
        """None if there is none on record, or what is there is damaged."""
        with contextlib.suppress(OSError, RecursionError, TypeError, ValueError):
            baseline = Baseline(*json.loads(_read(self._path)))
            # It is passed to git, and the folder can come with a clone.
            return baseline if re.fullmatch("[0-9a-f]*", baseline.commit) else None
        return None

    def set_baseline(self, baseline: Baseline) -> None:
        """Count the conversation's work from here on."""
        _delete_old_files(self._path.parent)
        write_durably(self._path, json.dumps(baseline).encode())

    def was_last_given(self, memory_key: str) -> bool:
        """Whether this is the memory that the start hook last handed over."""
        return _read(self._given_path) == memory_key.encode()

    def note_given(self, memory_key: str) -> None:
        """Remember which memory the start hook is handing over."""
        write_durably(self._given_path, memory_key.encode())

    def claim_reminder(self, bank_key: str) -> bool:
        """True only once for this state of the bank, even for two hooks that run at the same moment."""
        return _claim(self._path.with_suffix(f".{bank_key}"))

    def _mark_of(self, subject: str) -> Path:
        return self._path.with_suffix(f".told-{content_key(subject)}")

    def was_told(self, subject: str) -> bool:
        """Whether it has had the notes on this file, or this one note."""
        return self._mark_of(subject).exists()

    def claim_telling(self, subject: str) -> bool:
        """True only once for each subject."""
        if not self.was_told(""):  # a host with no start hook must not pile up files either
            _delete_old_files(self._path.parent)
            _claim(self._mark_of(""))
        return _claim(self._mark_of(subject))


def _claim(mark: Path) -> bool:
    try:
        mark.touch(exist_ok=False)
    except OSError:
        return False
    return True


def _read(path: Path) -> bytes:
    """Nothing, unless it is a plain file."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _delete_old_files(folder: Path) -> None:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            if path.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


# Ask git whether code has changed, for the reminder that the stop hook gives.


def _paths_from_git(workspace: Workspace, *arguments: str) -> set[str]:
    answer = ask_git(workspace.root, *arguments) or ""
    return {path for path in answer.split("\0") if path}


def _changed_paths(workspace: Workspace, commit: str) -> list[str]:
    """What differs from the commit, whether or not it has been committed since. With no commit, all."""
    if commit:
        diff = ("diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--")
        tracked = _paths_from_git(workspace, *diff)
    else:
        tracked = _paths_from_git(workspace, "ls-files", "-z")
    untracked = _paths_from_git(workspace, "ls-files", "-z", "--others", "--exclude-standard")
    return sorted(tracked | untracked)


def _paths_that_connect_writes() -> set[str]:
    from memorybank.features.connect.hosts import HOSTS

    paths = set()
    for host in HOSTS.values():
        recipe = host.scopes["project"]
        for file in (*recipe.rule, *recipe.imports, *recipe.servers, recipe.hooks):
            if file:
                paths.add(file.path)
        paths.add(f"{recipe.skills}/memory-bank/SKILL.md")
        if recipe.scripts:
            paths.update(
                f"{f}/{name}" for f in recipe.scripts.folders for name in recipe.scripts.names.values()
            )
    return paths


def _only_moved_since(workspace: Workspace, commit: str) -> bool:
    """Whether HEAD has left the commit by pulls, checkouts and the like, with no commit made here."""
    log = ask_git(workspace.root, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "-200")
    for line in (log or "").splitlines():
        reached, _, action = line.partition(" ")
        if reached == commit:
            return True
        if not action.startswith(("pull", "merge", "checkout", "rebase", "reset")):
            return False
    return False


def _code_state(workspace: Workspace, commit: str) -> str:
    """A hash of how the code differs from the commit, or nothing if it does not.

    The bank, and the files that connect agents to it, are not code.
    """
    changed = _changed_paths(workspace, commit)
    not_code = _paths_that_connect_writes() if changed else set()
    stamps = []
    for path in changed:
        if path in not_code or workspace.is_memory(path):
            continue
        stamps.append(path)
        with contextlib.suppress(OSError):  # it was deleted
            status = os.lstat(workspace.root / path)
            stamps.append(f"{status.st_size} {status.st_mtime_ns}")
    return content_key(*stamps) if stamps else ""


# Give a conversation the bank as it starts, and one reminder if it leaves work unrecorded.

_MOST_BYTES = 9_800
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

    memory = context(workspace, ContextRequest(max_bytes=_MOST_BYTES), datetime.date.today()).text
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
    # What a pull has brought is other people's work.
    commit = head(workspace.root) if _only_moved_since(workspace, baseline.commit) else baseline.commit
    code_has_changed = _code_state(workspace, commit) not in ("", baseline.code_state)
    return call.may_remind and code_has_changed and conversation.claim_reminder(bank_key)


def _baseline_now(workspace: Workspace, bank_key: str) -> Baseline:
    commit = head(workspace.root)
    return Baseline(commit, _code_state(workspace, commit), bank_key)


def _baseline_at_last_commit(workspace: Workspace, bank_key: str) -> Baseline:
    """For a conversation with no start on record, whose work is whatever is not committed."""
    commit = head(workspace.root)
    in_bank = f"{workspace.bank_name}/"
    bank_was_edited = any(path.startswith(in_bank) for path in _changed_paths(workspace, commit))
    return Baseline(commit, code_state="", bank_key="" if bank_was_edited else bank_key)


# Tell an agent the pitfalls and decisions about a file that it reads or edits, once in a conversation.

_MOST_TOKENS = 300
"""For each file."""
_MOST_FILES = 6
"""For one call, so that no host cuts the answer. The rest are told of when they are next used."""


def _code_paths(workspace: Workspace, uses: Sequence[FileUse]) -> Iterator[str]:
    for use in uses:
        real = Path(os.path.realpath(workspace.cwd / use.path))
        if real.is_relative_to(workspace.root) and (use.rewrite or os.path.isfile(real)):
            path = real.relative_to(workspace.root).as_posix()
            if not workspace.is_memory(path) and "`" not in path and path.isprintable():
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
    texts: list[str] = []
    for other, its_paths, flag in banks_to_ask(workspace, [str(workspace.root / path) for path in paths])[0]:
        bank = Bank(other)
        remarks = all_remarks(bank)
        for path in its_paths:
            notes = notes_about([CodeFile(other, path)], remarks)
            notes = [note for note in notes if note.is_warning and _is_news(note, conversation)]
            if notes and len(texts) < _MOST_FILES and conversation.claim_telling(flag + path):
                text, omitted = fitted(bank, [path], notes, _MOST_TOKENS, flag)
                texts.append(text)
                for note in notes:
                    if note.closeness is Closeness.FOLDER and note not in omitted:
                        conversation.claim_telling(note.remark.text)
    return "\n".join(texts) or None
