"""Tell what work has gone on without the bank hearing of it."""

import datetime
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.errors import Finding
from memorybank.git.run import ask_git, count_commits, head
from memorybank.markdown.outline import recency
from memorybank.memory.memory import Record

_TOO_MANY = 3


class Unrecorded(NamedTuple):
    commits: int
    selection: tuple[str, ...]
    """The arguments that make git list them."""


def newest(records: Iterable[Record], today: datetime.date) -> Record | None:
    """The last entry written, not counting any that is dated in the future."""
    past = (r for r in records if r.entry.date and r.entry.date <= today.isoformat() and not r.archived)
    return max(past, key=lambda record: recency(record.entry), default=None)


def note_head(bank: Bank, file: BankFile) -> None:
    """Remember the commit at which a file was written: until it is committed, git cannot say."""
    bank.cache.put("head", file.path, file.key, head(bank.workspace.root))


def _selected(bank: Bank, *selection: str) -> Unrecorded:
    return Unrecorded(count_commits(bank.workspace.root, *selection), selection)


def _after_its_day(bank: Bank, last: Record | None) -> list[Unrecorded]:
    if not last or not last.entry.date:
        return []
    day = f"{last.entry.date}-28"[: len("2025-03-17")]  # late in the month, where it names no day
    return [_selected(bank, f"--since={day} 23:59:59", "HEAD")]


def _since_written(bank: Bank) -> list[Unrecorded]:
    """The commits since each uncommitted write that `note_head` knows of."""
    noted = {bank.cache.get("head", file.path, file.key) for file in bank.live_files}
    commits = [commit for commit in noted if isinstance(commit, str)]
    return [_selected(bank, f"{commit}..HEAD" if commit else "HEAD") for commit in commits]


def _since_committed(bank: Bank) -> list[Unrecorded]:
    answer = ask_git(bank.workspace.root, "rev-list", "-1", "HEAD", "--", str(bank.workspace.bank))
    commit = (answer or "").strip()
    return [_selected(bank, f"{commit}..HEAD")] if commit else []


def unrecorded(bank: Bank, last: Record | None) -> Unrecorded | None:
    """The commits since the last entry, or None where nothing tells when that was."""
    uncommitted = ask_git(
        bank.workspace.root, "status", "--porcelain", "--ignored", "--", str(bank.workspace.bank)
    )
    if uncommitted is None:
        return None
    if uncommitted:
        return min(_since_written(bank) or _after_its_day(bank, last), default=None)
    # The bank's last commit may have mended a typo and recorded nothing, so the longer gap counts.
    return max(_after_its_day(bank, last) + _since_committed(bank), default=None)


def unrecorded_work(bank: Bank, last: Record | None) -> Iterator[Finding]:
    found = unrecorded(bank, last)
    if found and found.commits >= _TOO_MANY:
        message = f"{found.commits} commits since the last {'entry' if last else 'change to the bank'}."
        file, line = (last.file, last.line) if last else (None, None)
        yield Finding("commits-since-entry", file, line, message, "mb update --from-git")
