"""Recognise a draft that the bank already has, so that running an update twice writes it once."""

import re
from collections.abc import Collection, Iterator, Sequence

from memorybank.features.update.drafting import Addition
from memorybank.features.update.insertions import Insertions
from memorybank.git.repository import is_more_private
from memorybank.markdown.lines import is_rule, is_table_rule, split_lines
from memorybank.markdown.notes import note_id, split_suffixes
from memorybank.markdown.outline import Conventions
from memorybank.markdown.splice import Draft, as_body
from memorybank.memory.memory import Memory, Record
from memorybank.words.terms import unescaped

_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")


def _body_of(record: Record) -> str:
    indent = "  " if record.entry.form == "bullet" else ""
    return "".join(line.removeprefix(indent) for line in split_lines(record.text)[1:])


def _unformatted(text: str) -> str:
    """The text in a form that is the same before and after a Markdown formatter has been over it."""
    text = unescaped(text).replace("_", "*")
    return " ".join(text.split())


def _words(body: str) -> str:
    """A body as it is under any heading level, indentation or formatter."""
    lines = []
    for line in split_lines(as_body(body, 5)):
        if not is_rule(line) and not is_table_rule(line):
            lines.append(_LIST_MARKER.sub("- ", line).replace("|", " | "))
    return _unformatted(" ".join(lines))


def _same_notes(draft: Draft, records: Sequence[Record], closing: Collection[str]) -> Iterator[Record]:
    """The open notes with these words. An archived one counts only on its own day: later it is news again."""
    text, typed = split_suffixes(draft.title)
    spec = draft.suffixes.spec or typed.spec
    id, words = note_id(draft.category or "", text, spec), _unformatted(text)
    for record in records:
        entry = record.entry
        if entry.category != draft.category or record.closed or entry.id in closing:
            continue
        is_same = entry.id == id or (entry.spec == spec and _unformatted(entry.title) == words)
        if is_same and (not record.archived or entry.date == draft.date.isoformat()):
            yield record


def _same_entries(
    addition: Addition, records: Sequence[Record], conventions: Conventions
) -> Iterator[Record]:
    """The entries of that day in that file, with the same title, attribution and body."""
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
            yield record


def _has_its_subject(record: Record, addition: Addition, memory: Memory) -> bool:
    """Whether the record stands under what the addition would, so that the two are duplicates."""
    from memorybank.markdown.duplicates import Wordings
    from memorybank.memory.lookup import Lookup

    trial = Insertions(memory.bank)
    trial.add(addition)
    file = trial.edited[addition.file.path]
    tree = memory.bank.tree(file)
    (block,) = tree.blocks_in(trial.written[0].line - 1, trial.written[0].line)
    subject = Wordings(tree, has_role=bool(file.role)).subject(block)
    target = Lookup(memory).of_record(record)
    return not target or target.unfolded.wordings.subject(target.block) == subject


def find_repeat(addition: Addition, memory: Memory, closing: Collection[str]) -> Record | None:
    """What makes the addition a repeat. `closing` has the ids that the same update closes."""
    workspace = memory.bank.workspace
    in_bank = [record for record in memory.records if record.entry.form != "commit"]
    if addition.draft.category:
        alike = _same_notes(addition.draft, in_bank, closing)
    else:
        alike = _same_entries(addition, in_bank, workspace.config.conventions)
    for record in alike:
        is_private = is_more_private(workspace, record.file, than=addition.file.path)
        if not is_private and _has_its_subject(record, addition, memory):
            return record
    return None
