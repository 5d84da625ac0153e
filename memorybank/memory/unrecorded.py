"""Tell what work has gone on without the bank hearing of it."""

import datetime
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.git.run import ask_git, count_commits, head
from memorybank.markdown.chronology import recency
from memorybank.memory.memory import Record
from memorybank.reports import Finding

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


def unrecorded(bank: Bank, last: Record | None) -> Unrecorded | None:
    """The commits since the last entry, or None where nothing tells when that was."""
    root, folder = bank.workspace.root, str(bank.workspace.bank)

    def selected(*selection: str) -> Unrecorded:
        return Unrecorded(count_commits(root, *selection), selection)

    def after_its_day() -> list[Unrecorded]:
        date = last and last.entry.date
        return [selected(f"--since={(date + '-28')[:10]} 23:59:59", "HEAD")] if date else []

    edited = ask_git(root, "status", "--porcelain", "--ignored", "--", folder)
    if edited is None:
        return None
    if edited:
        noted = {bank.cache.get("head", file.path, file.key) for file in bank.live_files}
        since_written = [selected(f"{at}..HEAD" if at else "HEAD") for at in noted if isinstance(at, str)]
        return min(since_written or after_its_day(), default=None)
    committed = (ask_git(root, "rev-list", "-1", "HEAD", "--", folder) or "").strip()
    return max(after_its_day() + ([selected(f"{committed}..HEAD")] if committed else []), default=None)


def unrecorded_work(bank: Bank, last: Record | None) -> Iterator[Finding]:
    if (found := unrecorded(bank, last)) and found.commits >= _TOO_MANY:
        message = f"{found.commits} commits since the last {'entry' if last else 'change to the bank'}."
        file, line = (last.file, last.line) if last else (None, None)
        yield Finding("commits-since-entry", file, line, message, "mb update --from-git")
