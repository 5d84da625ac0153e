"""`mb update`: add an entry, notes and closures, all or none.

request.py      tidies and checks what was asked
drafting.py     makes a draft of each part, and splices in those that the bank does not have yet
hints.py        names what they seem to repeat, reverse or finish
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError
from memorybank.features.update.drafting import Addition, Drafter, Insertions, Written, find_repeat
from memorybank.features.update.request import UpdateRequest, checked
from memorybank.git.repository import is_more_private
from memorybank.markdown.outline import Entry
from memorybank.memory.health import note_head, overflow
from memorybank.memory.leftovers import closed_in_files, undismissed
from memorybank.memory.memory import Memory, Record, complete_id
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.memory.related import Related


@dataclass(frozen=True)
class UpdateReport:
    written: list[Written]
    already: list[Written]
    """What was asked for and was there before."""
    closed: list[str]
    warnings: list[Finding]
    diff: str | None = None
    finished: list[str] = field(default_factory=list)
    """The ids of the plans that this result has finished, or this plan has replaced."""
    related: list["Related"] = field(default_factory=list)
    """Other statements on the subjects of what it has closed, which may be past too."""


class _PlannedUpdate(NamedTuple):
    insertions: Insertions
    already: list[Written]
    closed: list[Record]
    finished: list[Record]
    hints: list[Finding]


def _still_open(memory: Memory, ids: Sequence[str]) -> list[Record]:
    """The latest open copy of each entry that `--closes` names."""
    if not ids:
        return []
    from memorybank.memory.lookup import Lookup

    lookup = Lookup(memory)
    found: dict[str, Record] = {}
    known = [*memory.aliases, *(record.entry.id for record in (*memory.records, *memory.retired))]
    for typed in ids:
        id = complete_id(typed, lambda: known)
        records = lookup.records(id)
        if not records and id not in known and not lookup.retired(id):
            raise _no_entry(memory, id)
        still_open = [record for record in records if not record.closed]
        if len(still_open) > 1 and not lookup.are_one_note(targets := lookup.of_records(still_open)):
            raise MbError(
                f"{len(still_open)} entries have the id {id}, so nothing was written.",
                f"Run `mb close` on the one that you mean: {lookup.listed(targets)}",
            )
        found |= {record.entry.id: record for record in still_open}
    return list(found.values())


def _no_entry(memory: Memory, id: str) -> MbError:
    if id in memory.forgotten:
        return MbError(
            f"The entry {id} was deleted with `mb forget`.", "Git history may still have its text."
        )
    from memorybank.memory.lookup import Lookup, no_such_id

    if (lookup := Lookup(memory)).before_distilling(id):
        return lookup.why_not_found(id)
    unknown = MbError(
        f"No entry has the id '{id}'.", "`mb log` lists the ids. For undated text, run `mb close`."
    )
    return no_such_id(memory.bank.workspace, id, unknown)


def _quotable(record: Record, addition: Addition, workspace: Workspace) -> Entry:
    """A closure quotes what it closes, but no words of a file that git ignores in one that it tracks."""
    is_private = is_more_private(workspace, record.file, than=addition.file.path)
    return record.entry._replace(title="") if is_private else record.entry


def _reminder_to_tidy(memory: Memory, just_closed: Sequence[Record]) -> list[Finding]:
    """An update only inserts, so what it closes still reads as current to an agent that has no mb."""
    in_files = [record for record in just_closed if record.entry.form != "commit"]
    if not undismissed(memory, [*closed_in_files(memory), *in_files]):
        return []
    message = "Finished plans or closed notes still read as current in the files."
    finding = Finding("needs-review", None, None, message, "mb review --fix")
    return memory.bank.workspace.config.heeded([finding])


def _plan(bank: Bank, request: UpdateRequest, today: datetime.date) -> _PlannedUpdate:
    drafter = Drafter(bank, request, today)
    memory = Memory(bank, commits=bool(request.closes))
    to_close = _still_open(memory, request.closes)
    closed_ids = [record.entry.id for record in to_close]

    additions, already = [], []
    for addition in drafter.entry_and_notes():
        repeat = find_repeat(addition, memory, closed_ids)
        if repeat:
            draft = addition.draft
            already.append(
                Written(repeat.entry.id, repeat.file, draft.section, repeat.line, draft.title, draft.category)
            )
        else:
            additions.append(addition)
    if additions:
        additions[0] = additions[0].closing(
            [_quotable(each, additions[0], bank.workspace) for each in to_close]
        )
    else:
        for record in to_close:
            line = drafter.closing_line(record.entry)
            additions.append(line.closing([_quotable(record, line, bank.workspace)]))

    staying_open = [r for r in memory.records if not r.closed and r.entry.id not in closed_ids]
    plans = [r for r in staying_open if r.entry.is_plan and additions and additions[0].follows(r.entry)]
    if plans and request.phase == "act":
        additions[0] = additions[0].finishing([record.entry for record in plans])

    insertions = Insertions(memory)
    for addition in additions:
        insertions.add(addition)
    ends_plans = request.phase == "act" or any(entry.is_plan for entry in insertions.entries)
    finished = plans if ends_plans else []

    findings = _reminder_to_tidy(memory, [*to_close, *finished]) if additions else []
    if request.notes:
        from memorybank.features.update.hints import hints

        findings = [*hints(staying_open, insertions, memory), *findings]
    return _PlannedUpdate(insertions, already, to_close, finished, findings)


def _deed(request: UpdateRequest) -> Deed:
    subject = request.title or (request.notes[0].text if request.notes else "")
    return Deed(f'update "{shorten(subject, 60)}"' if subject else "update --closes", request.by)


def _tied_to_files(workspace: Workspace, request: UpdateRequest) -> UpdateRequest:
    """The request with a `(files: …)` on its title and on each note."""
    from memorybank.features.by_path.remarks import from_root, with_files

    if workspace.is_personal:
        raise MbError("--files names a project's files, and the personal bank has none.", "Leave it out.")
    if not (request.title or request.notes):
        raise MbError("--files has no entry or note to go with.", "Add one, such as --gotcha TEXT.")
    globs = [from_root(workspace, typed) for typed in request.files]
    notes = [note._replace(text=with_files(note.text, globs)) for note in request.notes]
    return checked(request._replace(title=request.title and with_files(request.title, globs), notes=notes))


def _related(workspace: Workspace, planned: _PlannedUpdate, *, dry_run: bool) -> list["Related"]:
    if not planned.closed:
        return []
    from memorybank.memory.related import left_to_judge

    own = {each.id for each in (*planned.insertions.written, *planned.already)}
    own.update(record.entry.id for record in planned.closed)
    titles = [record.entry.title for record in planned.closed]
    return left_to_judge(Bank(workspace, dry_run=dry_run), titles, own)


def update(
    workspace: Workspace, request: UpdateRequest, today: datetime.date, *, dry_run: bool = False
) -> UpdateReport:
    request = checked(request)
    if request.files:
        request = _tied_to_files(workspace, request)

    def attempt() -> tuple[list[Change], _PlannedUpdate]:
        """The writer calls this again if a file changes meanwhile."""
        planned = _plan(Bank(workspace, dry_run=dry_run), request, today)
        ids = (written.id for written in planned.insertions.written)
        tombstones = Archives(planned.insertions.bank).remembering(ids)
        return planned.insertions.changes() + tombstones, planned

    planned, diff = write(workspace, attempt, dry_run=dry_run, deed=_deed(request))
    insertions = planned.insertions
    warnings = [*insertions.warnings, *planned.hints]
    if insertions.edited:
        note_head(insertions.bank, next(iter(insertions.edited.values())))
        warnings += overflow(insertions.bank, insertions.edited)
    closed, finished = ([record.entry.id for record in each] for each in (planned.closed, planned.finished))
    related = _related(workspace, planned, dry_run=dry_run)
    return UpdateReport(insertions.written, planned.already, closed, warnings, diff, finished, related)
