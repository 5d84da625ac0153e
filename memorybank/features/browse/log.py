"""`mb log`: the entries, newest first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.markdown.chronology import recency
from memorybank.memory.filters import Filter
from memorybank.memory.health import unread
from memorybank.memory.memory import Memory, Record
from memorybank.reports import Finding


class Logged(NamedTuple):
    id: str
    file: str
    line: int
    date: str | None
    title: str
    category: str | None
    archived: bool
    closed: bool
    spec: str | None
    by: str | None


@dataclass(frozen=True)
class LogReport:
    entries: list[Logged]
    warnings: list[Finding]


def logged(record: Record) -> Logged:
    entry = record.entry
    title = "; ".join(f"{id} {words}" for id, words in entry.closes) if entry.only_closes else entry.title
    return Logged(
        entry.id,
        record.file,
        record.line,
        entry.date,
        title,
        entry.category,
        record.archived,
        record.closed,
        entry.spec,
        entry.by,
    )


def log(
    workspace: Workspace, wanted: Filter, files: Sequence[str] = (), *, archived: bool = False
) -> LogReport:
    bank = Bank(workspace)
    memory = Memory(bank, commits=True)
    if not memory.records:
        workspace.require_bank()
    paths = {bank.resolve(name).path for name in files}
    records = [
        record
        for record in (*memory.records, *memory.retired)
        if (archived or not record.archived)
        and (not paths or record.file in paths)
        and wanted.admits(record.entry)
    ]
    records.sort(key=lambda record: recency(record.entry), reverse=True)
    return LogReport(list(map(logged, records)), list(unread(memory)))
