"""Recognise a draft that the bank already has, so that running an update twice writes it once."""

from collections.abc import Collection, Sequence

from memorybank.features.update.drafting import Addition
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.drafts import Draft, as_body
from memorybank.markdown.lines import split_lines
from memorybank.markdown.notes import note_id, split_suffixes
from memorybank.memory.memory import Record


def _body_of(record: Record) -> str:
    indent = "  " if record.entry.form == "bullet" else ""
    return "".join(line.removeprefix(indent) for line in split_lines(record.text)[1:])


def _words(body: str) -> list[str]:
    """A body as it is under any heading level or indentation."""
    return as_body(body, 5).split()


def _same_note(draft: Draft, records: Sequence[Record], closing: Collection[str]) -> Record | None:
    """An open note with these words. An archived one counts only on its own day: later it is news again."""
    id = note_id(draft.category or "", split_suffixes(draft.title)[0])
    if id in closing:
        return None
    for record in records:
        if record.entry.id != id or record.closed:
            continue
        is_current = not record.archived or record.entry.date == draft.date.isoformat()
        if is_current and draft.suffixes.spec in (None, record.entry.spec):
            return record
    return None


def _same_entry(addition: Addition, records: Sequence[Record], conventions: Conventions) -> Record | None:
    """An entry of that day in that file, with the same title, attribution and body."""
    draft = addition.draft
    title = split_suffixes(draft.title)[0]
    is_plan = conventions.kind_of(draft.section) == "focus"
    for record in records:
        entry = record.entry
        if (record.file, entry.date, entry.title) != (addition.file.path, draft.date.isoformat(), title):
            continue
        if entry.is_plan != is_plan or (is_plan and record.closed):
            continue
        if title == draft.title:
            is_attributed_alike = (draft.suffixes.spec, draft.suffixes.by) == (entry.spec, entry.by)
        else:  # the title itself ends in the likes of `(by: Ana)`
            is_attributed_alike = draft.suffixes.spec in (None, entry.spec)
        if is_attributed_alike and _words(_body_of(record)) == _words(draft.body):
            return record
    return None


def find_repeat(
    addition: Addition, records: Sequence[Record], closing: Collection[str], conventions: Conventions
) -> Record | None:
    """What makes the addition a repeat. `closing` has the ids that the same update closes."""
    in_bank = [record for record in records if record.entry.form != "commit"]
    if addition.draft.category:
        return _same_note(addition.draft, in_bank, closing)
    return _same_entry(addition, in_bank, conventions)
