"""`mb status`: how big the bank is, what is open in it, and what is wrong with it."""

import datetime
import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.config import FITTED_SHARE
from memorybank.bank.draft import open_draft
from memorybank.bank.workspace import Workspace, flag_for, other_banks, second_bank, unreadable_bank
from memorybank.errors import Finding, MbError
from memorybank.features.connect.connections import Connection, connections
from memorybank.features.guard.guard import LOST, lost_since_head
from memorybank.markdown.notes import calls_itself_settled
from memorybank.markdown.outline import recency
from memorybank.memory import health
from memorybank.memory.health import newest, unrecorded_work
from memorybank.memory.leftovers import leftover_count, needs_review
from memorybank.memory.memory import Memory, Record
from memorybank.words.tokens import ENCODING


class FileStatus(NamedTuple):
    path: str
    role: str | None
    layer: str
    live: bool
    tokens: int
    budget: int | None
    entries: int
    last_update: str | None
    on_demand: bool


class Item(NamedTuple):
    id: str | None
    """None for a plain bullet, which is closed by editing it."""
    file: str
    line: int
    text: str


class OpenProblem(NamedTuple):
    id: str
    title: str
    state: str
    dead_ends: list[str]


class OtherBank(NamedTuple):
    """One that `mb context` draws on too."""

    bank: str
    personal: bool
    flag: str
    """What makes a command use it."""


@dataclass(frozen=True)
class StatusReport:
    bank: str
    encoding: str
    tokens: int
    budget: int
    entries: int
    archived: int
    last_update: str | None
    files: list[FileStatus]
    open_questions: list[Item]
    next_steps: list[Item]
    problems: list[OpenProblem]
    hosts: list[Connection]
    findings: int
    """Those of `mb review` that cost nothing to count."""
    warnings: list[Finding]
    context_tokens: int
    """About what `mb context` would print."""
    fitted_tokens: int
    """About what `mb compress --fit` would leave."""
    other_banks: list[OtherBank]
    shared: bool
    """Whether this is a worktree, and the bank is the main checkout's."""


def _items(bank: Bank, live: Sequence[Record], category: str) -> list[Item]:
    """Notes of the category, the newest first, and then the plain bullets in its section."""
    notes = [record for record in live if record.entry.category == category and not record.closed]
    notes = [note for note in notes if not (category == "Open" and calls_itself_settled(note.entry.title))]
    notes.sort(key=lambda record: recency(record.entry), reverse=True)
    items = [Item(record.entry.id, record.file, record.line, record.entry.title) for record in notes]
    for file in bank.live_files:
        if file.layer == "activity":
            marks = (mark for mark in bank.outline(file).items if mark.kind == category.lower())
            items += [Item(None, file.path, mark.line + 1, mark.text) for mark in marks]
    return items


def _fitted_tokens(files: Sequence[FileStatus], bank_budget: int) -> int:
    """From the budgets alone, since a fit uses the room that it has."""

    def cut_to(tokens: int, budget: int) -> int:
        return tokens if tokens <= budget else int(budget * FITTED_SHARE)

    sizes = [(file.tokens, file.budget) for file in files if file.budget]
    as_a_whole = cut_to(sum(tokens for tokens, _ in sizes), bank_budget)
    file_by_file = sum(cut_to(tokens, budget) for tokens, budget in sizes)
    return min(as_a_whole, file_by_file)


def _problems(bank: Bank) -> tuple[list[OpenProblem], list[Finding]]:
    """The open ones, and what is wrong with any. Most projects have none, and are spared the import."""
    if not os.path.lexists(bank.workspace.root / ".mb/problems"):
        return [], []
    from memorybank.features.problems.store import read_problems, warnings_of

    problems = read_problems(bank.workspace, bank.cache)
    still_open = [
        OpenProblem(problem.id, problem.title, problem.state, [event.summary for event in problem.dead_ends])
        for problem in problems
        if problem.events and problem.is_open
    ]
    return still_open, [finding for problem in problems for finding in warnings_of(problem)]


def status(workspace: Workspace, today: datetime.date) -> StatusReport:
    bank = Bank(workspace)
    memory = Memory(bank)
    tokens = bank.tokens(list(bank.files.values()))
    live = [record for record in memory.records if not record.archived]
    by_file = itertools.groupby(live, key=lambda record: record.file)
    latest = {path: record for path, records in by_file if (record := newest(records, today))}
    last = health.last_written(memory, today)
    files = [
        FileStatus(
            file.path,
            file.role,
            file.layer,
            file.live,
            tokens[file.path],
            bank.budget(file) if file.live else None,
            len(bank.outline(file).entries),
            latest[file.path].entry.date if file.path in latest else file.date,
            file.on_demand,
        )
        for file in bank.files.values()
    ]
    problems, faults_in_problems = _problems(bank)
    findings = leftover_count(memory)
    others = list(other_banks(workspace))
    warnings = [
        *(unreadable_bank(other) for other in others if isinstance(other, MbError)),
        *lost_since_head(memory),
        *open_draft(workspace),
        *second_bank(workspace),
        *health.over_budget(bank, tokens),
        *health.crowding(memory, tokens),
        *health.in_memory(memory),
        *needs_review(findings),
        *health.unshared_archives(memory),
        *faults_in_problems,
        *unrecorded_work(bank, last),
        *bank.passed_over,
        *health.in_files(memory, today),
        *health.archived_credentials(memory),
    ]
    total = sum(file.tokens for file in files if file.live)
    return StatusReport(
        bank=str(workspace.bank),
        encoding=ENCODING,
        tokens=total,
        budget=workspace.config.bank_budget,
        entries=len(live),
        archived=len(memory.records) - len(live),
        last_update=last.entry.date if last else None,
        files=files,
        open_questions=_items(bank, live, "Open"),
        next_steps=_items(bank, live, "Next"),
        problems=problems,
        hosts=connections(bank),
        findings=findings,
        warnings=sorted(
            workspace.config.heeded(warnings),
            key=lambda finding: finding.code not in (LOST, *health.DAMAGE, "credential"),
        ),
        context_tokens=min(total, workspace.config.context_budget),
        fitted_tokens=_fitted_tokens(files, workspace.config.bank_budget),
        other_banks=[
            OtherBank(str(other.bank), other.is_personal, flag_for(other, workspace.cwd))
            for other in others
            if isinstance(other, Workspace)
        ],
        shared=workspace.main is not None,
    )
