"""Recognise a draft that the bank already has, so that running an update twice writes it once."""

import re
from collections.abc import Collection, Sequence

from memorybank.features.update.drafting import Addition
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.drafts import Draft, as_body
from memorybank.markdown.inline import is_table_rule
from memorybank.markdown.lines import is_rule, split_lines
from memorybank.markdown.notes import note_id, split_suffixes
from memorybank.memory.memory import Record

_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)")  # the backslash in `\*`
_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")


def _body_of(record: Record) -> str:
    indent = "  " if record.entry.form == "bullet" else ""
    return "".join(line.removeprefix(indent) for line in split_lines(record.text)[1:])


def _unformatted(text: str) -> str:
    """The text in a form that is the same before and after a Markdown formatter has been over it."""
    text = _ESCAPE.sub("", text).replace("&lt;", "<").replace("_", "*")
    return " ".join(text.split())


def _words(body: str) -> str:
    """A body as it is under any heading level, indentation or formatter."""
    lines = []
    for line in split_lines(as_body(body, 5)):
        if not is_rule(line) and not is_table_rule(line):
            lines.append(_LIST_MARKER.sub("- ", line).replace("|", " | "))
    return _unformatted(" ".join(lines))


def _same_note(draft: Draft, records: Sequence[Record], closing: Collection[str]) -> Record | None:
    """An open note with these words. An archived one counts only on its own day: later it is news again."""
    text = split_suffixes(draft.title)[0]
    id, words = note_id(draft.category or "", text), _unformatted(text)
    for record in records:
        if record.entry.category != draft.category or record.closed or record.entry.id in closing:
            continue
        if record.entry.id != id and _unformatted(record.entry.title) != words:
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
        is_there_that_day = record.file == addition.file.path and entry.date == draft.date.isoformat()
        if not is_there_that_day or _unformatted(entry.title) != _unformatted(title):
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
