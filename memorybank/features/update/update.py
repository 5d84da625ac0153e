"""`mb update`: add an entry, notes and closures, all or none.

request.py      tidies and checks what was asked
drafting.py     makes a draft of each part, and chooses its file
repeats.py      finds those that the bank already has
insertions.py   splices the others in
hints.py        names what they seem to repeat, reverse or finish
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.tombstones import lift_tombstone
from memorybank.bank.undo_history import Deed
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.update.budget_warning import overflow
from memorybank.features.update.drafting import Drafter
from memorybank.features.update.insertions import Insertions, Written
from memorybank.features.update.repeats import find_repeat
from memorybank.features.update.request import UpdateRequest, checked
from memorybank.markdown.outline import Entry
from memorybank.memory.memory import Memory
from memorybank.memory.unrecorded import note_head
from memorybank.reports import Finding
from memorybank.words.display import shorten


@dataclass(frozen=True)
class UpdateReport:
    written: list[Written]
    already: list[Written]
    """What was asked for and was there before."""
    closed: list[str]
    warnings: list[Finding]
    diff: str | None = None


class _PlannedUpdate(NamedTuple):
    insertions: Insertions
    already: list[Written]
    closed: list[str]
    hints: list[Finding]


def _still_open(memory: Memory, ids: Sequence[str]) -> list[Entry]:
    """The latest open copy of each entry that `--closes` names."""
    entries = {}
    for id in ids:
        for record in memory.with_id(id):
            if not record.closed:
                entries[record.entry.id] = record.entry
    return list(entries.values())


def _plan(bank: Bank, request: UpdateRequest, today: datetime.date) -> _PlannedUpdate:
    drafter = Drafter(bank, request, today)
    memory = Memory(bank, commits=bool(request.closes))
    to_close = _still_open(memory, request.closes)
    closed_ids = [entry.id for entry in to_close]

    additions, already = [], []
    for addition in drafter.entry_and_notes():
        repeat = find_repeat(addition, memory.records, closed_ids, bank.workspace.config.conventions)
        if repeat:
            draft = addition.draft
            already.append(
                Written(repeat.entry.id, repeat.file, draft.section, repeat.line, draft.title, draft.category)
            )
        else:
            additions.append(addition)
    if additions:
        additions[0] = additions[0].closing(to_close)
    else:
        additions = [drafter.closing_line(entry) for entry in to_close]

    staying_open = [r for r in memory.records if not r.closed and r.entry.id not in closed_ids]
    if additions and request.phase == "act":
        additions[0] = additions[0].finishing(
            [record.entry for record in staying_open if record.entry.is_plan]
        )

    insertions = Insertions(bank)
    for addition in additions:
        insertions.add(addition)
    if not request.notes:
        return _PlannedUpdate(insertions, already, closed_ids, [])
    from memorybank.features.update.hints import hints

    return _PlannedUpdate(insertions, already, closed_ids, list(hints(staying_open, insertions)))


def _lifted_tombstones(bank: Bank, written: Sequence[Written]) -> list[Change]:
    """To write again what was forgotten is to remember it."""
    archives = Archives(bank)
    ids = archives.forgotten.intersection(item.id for item in written)
    return [lift_tombstone(bank.workspace, id, archives.other_banks()) for id in sorted(ids)]


def _deed(request: UpdateRequest) -> Deed:
    subject = request.title or (request.notes[0].text if request.notes else "")
    return Deed(f'update "{shorten(subject, 60)}"' if subject else "update --closes", request.by)


def _tied_to_files(workspace: Workspace, request: UpdateRequest) -> UpdateRequest:
    """The request with a `(files: …)` on its title and on each note."""
    from memorybank.features.by_path.names import from_root, with_files

    if not (request.title or request.notes):
        raise MbError("--files has no entry or note to go with.", "Add one, such as --gotcha TEXT.")
    globs = [from_root(workspace, typed) for typed in request.files]
    notes = [note._replace(text=with_files(note.text, globs)) for note in request.notes]
    return checked(request._replace(title=request.title and with_files(request.title, globs), notes=notes))


def update(
    workspace: Workspace, request: UpdateRequest, today: datetime.date, *, dry_run: bool = False
) -> UpdateReport:
    request = checked(request)
    if request.files:
        request = _tied_to_files(workspace, request)

    def attempt() -> tuple[list[Change], _PlannedUpdate]:
        """The writer calls this again if a file changes meanwhile."""
        planned = _plan(Bank(workspace, dry_run=dry_run), request, today)
        tombstones = _lifted_tombstones(planned.insertions.bank, planned.insertions.written)
        return planned.insertions.changes() + tombstones, planned

    planned, diff = write(workspace, attempt, dry_run=dry_run, deed=_deed(request))
    insertions = planned.insertions
    warnings = [*insertions.warnings, *planned.hints]
    if insertions.edited:
        note_head(insertions.bank, next(iter(insertions.edited.values())))
        warnings += overflow(insertions.bank, insertions.edited)
    return UpdateReport(insertions.written, planned.already, planned.closed, warnings, diff)
