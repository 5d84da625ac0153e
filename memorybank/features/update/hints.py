"""Say what a new note seems to repeat, reverse or finish, so that the writer can close it.

These are guesses from shared rare words, so `mb update` only names them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from memorybank.errors import Finding
from memorybank.features.update.drafting import Insertions, Written
from memorybank.markdown.lines import BULLET, has_open_box, is_open_task, split_box, split_lines
from memorybank.markdown.notes import CLOSED, share_a_spec
from memorybank.memory.memory import Memory, Record
from memorybank.memory.related import subject_of
from memorybank.words.display import shorten
from memorybank.words.likeness import SAME_SUBJECT, share_within

# Find the earlier note or task that a new note is about, which it may repeat, reverse or finish.

_TERSE = 2
"""Between texts of no more terms than this, one shared term is telling."""
_COMMON = 50
"""A term in more texts than this picks out none of them."""


def _may_be_one(old: Set[str], new: Set[str]) -> bool:
    """`Limit 10` may become `Limit 20`, but `Redis for queue 1` says nothing of `NATS for queue 2`."""
    is_telling = len(old & new) > 1 or max(len(old), len(new)) <= _TERSE
    is_of_another = any(map(str.isdigit, old - new)) and len(old - new) > 1
    return is_telling and not is_of_another


class Subjects:
    """Short texts, indexed by their terms."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._subjects: list[frozenset[str]] = []
        self._having: dict[str, list[int]] = defaultdict(list)
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        subject = subject_of(text)
        for term in subject:
            self._having[term].append(len(self._subjects))
        self._subjects.append(subject)

    def _weigh(self, members: Set[str]) -> float:
        return sum(1 / len(self._having[term]) for term in sorted(members))

    def likest(self, text: str) -> int | None:
        """The index of the text that has most of its rare terms in this one, if that is enough."""
        new = subject_of(text)
        near = {at for term in new if len(self._having[term]) <= _COMMON for at in self._having[term]}
        shares = [
            (share_within(self._subjects[at], new, self._weigh), at)
            for at in near
            if _may_be_one(self._subjects[at], new)
        ]
        share, at = max(shares, default=(0, None))
        return at if share >= SAME_SUBJECT else None


# Say what a new note seems to repeat, reverse or finish, so that the writer can close it.


class _OpenItem(NamedTuple):
    """An open note, task or next step."""

    file: str
    line: int
    text: str
    id: str = ""
    """Undated text has none until its file is parsed."""


def _likest(text: str, candidates: Sequence[_OpenItem]) -> _OpenItem | None:
    at = Subjects(each.text for each in candidates).likest(text) if candidates else None
    return None if at is None else candidates[at]


def _undated_work(insertions: Insertions) -> Iterator[_OpenItem]:
    """The open tasks and next steps, at the lines that they have after the update."""
    bank = insertions.bank
    for file in (bank.files | insertions.edited).values():
        if not file.live:
            continue
        work = {mark.line: mark.text for mark in bank.outline(file).items if mark.kind == "next"}
        for at, line in enumerate(split_lines(file.text) if has_open_box(file.text) else ()):
            if is_open_task(line):
                work[at] = split_box(BULLET.sub("", line, count=1))[1]
        yield from (_OpenItem(file.path, at + 1, text) for at, text in work.items())


def _id_of(item: _OpenItem, insertions: Insertions, memory: Memory) -> str:
    """Nothing for a line in a digest or in code."""
    from memorybank.memory.lookup import Unfolded

    unfolded = Unfolded(memory, (insertions.bank.files | insertions.edited)[item.file])
    block = unfolded.live_block(item.line - 1)
    return unfolded.tree.ids[block] if block else ""


def _open_notes(records: Sequence[Record], category: str, spec: str | None) -> list[_OpenItem]:
    """Less those of another spec."""
    notes = (record for record in records if record.entry.category == category)
    notes = (note for note in notes if not (spec and note.entry.spec) or share_a_spec(spec, note.entry.spec))
    return [_OpenItem(note.file, note.line, note.entry.title, note.entry.id) for note in notes]


def _hint(
    note: Written, records: Sequence[Record], insertions: Insertions, memory: Memory
) -> Iterator[Finding]:
    spec = next(entry.spec for entry in insertions.entries if entry.id == note.id)
    if note.category == "Done":
        match = _likest(note.title, [*_open_notes(records, "Next", spec), *_undated_work(insertions)])
        code, seems_to = "finishes-task", "finish"
    else:
        match = _likest(note.title, _open_notes(records, note.category or "", spec))
        code, seems_to = "similar-note", "repeat or reverse"
    id = match and (match.id or _id_of(match, insertions, memory))
    if match and id and id != note.id:  # the same words on another subject
        message = f"This seems to {seems_to} {id}, which is still open: {shorten(match.text, 80)}"
        yield Finding(code, note.file, note.line, message, f"mb close {id}")


def hints(open_records: Sequence[Record], insertions: Insertions, memory: Memory) -> Iterator[Finding]:
    """`open_records` are those that were open before the update, and that it does not close."""
    for written in insertions.written:
        if written.category not in (None, CLOSED):
            yield from _hint(written, open_records, insertions, memory)
