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
from memorybank.features.connect.hosts import HOSTS
from memorybank.features.connect.recipe import EVENTS
from memorybank.features.connect.sites import site_of
from memorybank.features.hooks.conversations import Baseline, Conversation
from memorybank.features.hooks.protocols import Call, answer, has_protocol, read_call
from memorybank.git.run import ask_git, head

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


def _changed(workspace: Workspace, commit: str) -> list[str]:
    """What differs from the commit, whether or not it has been committed since."""
    tracked = (
        ("diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--")
        if commit
        else ("ls-files", "-z")
    )
    questions = (tracked, ("ls-files", "-z", "--others", "--exclude-standard"))
    return sorted(
        {path for args in questions for path in (ask_git(workspace.root, *args) or "").split("\0") if path}
    )


def _code_state(workspace: Workspace, changed: list[str]) -> str:
    """Empty if no code changed. The bank, and the files that connect agents to it, are not code."""
    setups = [host.scopes["project"] for host in HOSTS.values()]
    own = {part.path for s in setups for part in (*s.rule, *s.imports, *s.servers, s.hooks) if part}
    stamps = []
    for path in changed:
        if path not in own and not workspace.is_memory(path):
            stamps.append(path)
            with contextlib.suppress(OSError):
                found = os.lstat(workspace.root / path)
                stamps.append(f"{found.st_size} {found.st_mtime_ns}")
    return content_key(*stamps) if stamps else ""


def _now(workspace: Workspace, bank: str) -> Baseline:
    commit = head(workspace.root)
    return Baseline(commit, _code_state(workspace, _changed(workspace, commit)), bank)


def _start(workspace: Workspace, call: Call, today: datetime.date) -> str:
    from memorybank.features.context.context import context
    from memorybank.features.context.request import ContextRequest

    with contextlib.suppress(MbError, OSError):  # a read-only checkout still gets its context
        session = Conversation(workspace, call.session)
        # After compaction the same session starts again, and its earlier work still counts.
        if not (call.session and session.baseline()):
            session.begin(_now(workspace, Bank(workspace).key))
    return context(workspace, ContextRequest(max_bytes=MOST_BYTES), today).text


def _is_unrecorded(workspace: Workspace, call: Call) -> bool:
    session, bank = Conversation(workspace, call.session), Bank(workspace).key
    if not (baseline := session.baseline()):
        # With no start on record, the work is whatever is not committed.
        commit = head(workspace.root)
        edited = any(path.startswith(f"{workspace.bank_name}/") for path in _changed(workspace, commit))
        baseline = Baseline(commit, "", "" if edited else bank)
    if bank != baseline.bank:
        session.begin(_now(workspace, bank))
        return False
    code = _code_state(workspace, _changed(workspace, baseline.commit))
    return call.may_remind and code not in ("", baseline.code) and session.claim_reminder(bank)


def _has_own_hook(workspace: Workspace, name: str) -> bool:
    for scope, setup in HOSTS[name].scopes.items():
        with contextlib.suppress(MbError):
            site = site_of(workspace, HOSTS[name], scope)
            if setup.hooks and f"mb hook {name} " in read_text(site.path(setup.hooks.path)).text:
                return True
    return False


def _workspace(request: HookRequest, call: Call, cwd: Path) -> Workspace:
    folder = cwd / call.folder if os.path.isdir(cwd / call.folder) else cwd
    if request.bank:  # it is from the root, and the agent may have gone into a folder below
        folder = next((up for up in (folder, *folder.parents) if os.path.isdir(up / request.bank)), folder)
    return open_workspace(request.bank, cwd=folder, required=False)


def hook(request: HookRequest, cwd: Path, today: datetime.date) -> object:
    """The answer in the host's shape, or None if there is nothing to say."""
    if not has_protocol(request.host) or request.event not in EVENTS:
        raise MbError(
            "A hook takes a host that has hooks, then start or stop.",
            "`mb connect NAME --hooks` writes the line.",
        )
    call = read_call(request.host, request.payload)
    workspace = _workspace(request, call, cwd)
    if not workspace.has_bank or (call.host != request.host and _has_own_hook(workspace, call.host)):
        return None
    if request.event == "start":
        return answer(call.host, "start", _start(workspace, call, today))
    if _is_unrecorded(workspace, call):
        flag = f" --bank {shlex.quote(str(workspace.bank))}" if request.bank else ""
        return answer(call.host, "stop", _REMINDER.format(flag=flag))
    return None
