"""`mb log`: the entries, newest first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.archive.contents import UNDATED
from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.markdown.outline import recency
from memorybank.memory.filters import Filter
from memorybank.memory.health import unread
from memorybank.memory.memory import Memory, Record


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


def listed(memory: Memory, records: Sequence[Record]) -> list[Logged]:
    if all(record.entry.form != UNDATED for record in records):
        return list(map(logged, records))
    from memorybank.memory.lookup import Lookup

    lookup = Lookup(memory)
    return [logged(record)._replace(id=lookup.id_of(record)) for record in records]


def _is_open(record: Record) -> bool:
    """A line that only closes something is a receipt, and not open itself."""
    return not record.closed and not record.entry.only_closes


def _is_current(record: Record) -> bool:
    """Live, or a standing note that `compress --fit` archived for lack of room: that still holds."""
    if not record.archived:
        return True
    return record.ref is not None and record.entry.is_standing and not record.closed


def log(
    workspace: Workspace,
    wanted: Filter,
    files: Sequence[str] = (),
    *,
    archived: bool = False,
    only_open: bool = False,
    limit: int | None = None,
) -> LogReport:
    if limit is not None and limit < 1:
        raise MbError("The limit must be 1 or more.", "Leave it out to list everything.")
    bank = Bank(workspace)
    memory = Memory(bank, commits=True)
    if not memory.records:
        workspace.require_bank()
    paths = {bank.resolve(name).path for name in files}
    records = [
        record
        for record in (*memory.records, *memory.retired)
        if (archived or _is_current(record))
        and (not only_open or _is_open(record))
        and (not paths or record.file in paths)
        and wanted.admits(record.entry)
    ]
    records.sort(key=lambda record: recency(record.entry), reverse=True)
    return LogReport(listed(memory, records[:limit]), list(unread(memory)))
