"""Every entry that a bank remembers, live or archived, and whether it is closed."""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.archive.expansion import Expansion, Originals, expand
from memorybank.archive.format import Piece, Ref
from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank, BankFile
from memorybank.errors import MbError
from memorybank.markdown.lines import split_lines, trimmed, with_line_end
from memorybank.markdown.notes import Closure
from memorybank.markdown.outline import Digest, Entry
from memorybank.memory.closures import find_closed

_BEFORE_ANY_LIVE = -(10**9)


class Record(NamedTuple):
    entry: Entry
    file: str
    """Its path in the bank, or `git:` and a commit."""
    line: int
    """From 1. For an archived entry, the line of its digest."""
    text: str
    """With LF line ends."""
    archived: bool = False
    closed: bool = False
    ref: Ref | None = None
    """Where it is in `.mb/archive/`."""


class Fault(NamedTuple):
    """A digest whose originals cannot be had."""

    file: str
    digest: Digest
    error: MbError


class Memory:
    def __init__(self, bank: Bank, *, commits: bool = False) -> None:
        """With `commits`, `records` also has the notes that only commit messages hold."""
        self.bank = bank
        self.archives = Archives(bank)
        self.forgotten = self.archives.forgotten
        self.faults: list[Fault] = []
        self.reachable: dict[Ref, tuple[BankFile, Digest]] = {}
        """Each archived piece, with the live digest that stands for it."""
        found = [record for file in bank.files.values() for record in self._records_of(file)]
        in_bank, ids = len(found), {record.entry.id for record in found}
        if commits or any(closure.id not in ids for record in found for closure in record.entry.closes):
            found = self._with_commits(found)
        closed = find_closed([record.entry for record in found], self.forgotten)
        self.records = [r._replace(closed=True) if at in closed.indexes else r for at, r in enumerate(found)]
        del self.records[len(found) if commits else in_bank :]
        self.unmatched: list[tuple[Record, Closure]] = [
            (found[at], closure) for at, closure in closed.unmatched
        ]

    @functools.cached_property
    def resurfaced(self) -> list[Record]:
        """Forgotten entries that a merge has brought back: live, or in an archive, which hides them."""
        found = [record for record in self.records if record.entry.id in self.forgotten]
        for name in self.archives.names if self.forgotten else ():
            with contextlib.suppress(MbError):
                archive = self.archives.stored(name)
                for at, entry in enumerate(self.archives.entries(name)):
                    if entry and entry.id in self.forgotten and self.archives.is_own(archive):
                        text = _text(archive.pieces[at])
                        found.append(Record(entry, archive.file, 1, text, True, True, Ref(name, at)))
        return found

    def _records_of(self, file: BankFile) -> Iterator[Record]:
        outline = self.bank.outline(file)
        lines = split_lines(file.text) if outline.entries or outline.digests else []
        for entry in outline.entries:
            text = with_line_end("".join(lines[entry.start : entry.end]))
            yield Record(entry, file.path, entry.start + 1, text, archived=not file.live)
        if not outline.digests:
            return
        originals = Originals(lines, outline, self.archives.load)
        for digest in outline.digests:
            try:
                for piece, ref, *_ in originals.of(digest):
                    self.reachable[ref] = file, digest
                    if piece.form and (held := self.archives.entries(ref.archive)[ref.at]):
                        rank = _BEFORE_ANY_LIVE + len(self.reachable) * (-1 if outline.newest_first else 1)
                        entry, line = held._replace(rank=rank), digest.start + 1
                        yield Record(entry, file.path, line, _text(piece), archived=True, ref=ref)
            except MbError as error:
                self.faults.append(Fault(file.path, digest, error))

    def _with_commits(self, records: list[Record]) -> list[Record]:
        """A note that is in the bank too shows once, as the bank has it, but may gain the commit's spec."""
        from memorybank.git.commit_notes import commit_entries

        known = {record.entry.id for record in records} | self.forgotten
        specs: dict[str, str] = {}
        added: list[Record] = []
        for place, entry in commit_entries(self.bank):
            if entry.spec:
                specs[entry.id] = entry.spec
            if entry.id not in known:
                known.add(entry.id)
                label = f"{entry.category}: " if entry.category else ""
                text = f"- {entry.date} - {label}{entry.title}\n"
                added.append(Record(entry._replace(rank=-len(added)), place, 1, text))
        return [
            r._replace(entry=r.entry._replace(spec=specs[r.entry.id]))
            if r.entry.id in specs and not r.entry.spec
            else r
            for r in records
        ] + added

    def with_id(self, id: str) -> list[Record]:
        """Every copy of the entry or note. Raises if there is none."""
        found = [record for record in self.records if record.entry.id == id.strip().lower()]
        if not found and id in self.forgotten:
            raise MbError(
                f"The entry {id} was deleted with `mb forget`.", "Git history may still have its text."
            )
        if not found:
            raise MbError(f"No entry has the id '{id}'.", "`mb log --archived` lists the ids.")
        return found

    def expand(self, file: BankFile) -> Expansion:
        return expand(file.text, self.bank.outline(file), self.archives.load)

    @functools.cached_property
    def orphans(self) -> list[Record]:
        """Archived text that is neither live nor behind a digest, as when a rewrite drops the markers."""
        loose = list(self._unreachable())
        if not loose:
            return []
        kept = {self.archives.load(ref.archive).pieces[ref.at].key for ref in self.reachable}
        ids = {record.entry.id for record in self.records} | self.forgotten
        titles = {(record.entry.date, record.entry.title) for record in self.records if record.entry.title}
        texts = [file.text for file in self.bank.files.values()]
        texts += [self.archives.load(ref.archive).pieces[ref.at].text for ref in self.reachable]
        lines = {" ".join(line.split()) for text in texts for line in split_lines(text)}
        orphans = {}
        for ref, file, piece in loose:
            own = [words for line in split_lines(piece.text) if (words := " ".join(line.split()))]
            # Text that was restored and then reworded is not lost.
            if piece.key in kept or 2 * sum(line in lines for line in own) > len(own):
                continue
            entry = self.archives.entries(ref.archive)[ref.at]
            if entry and entry.id not in ids and (entry.date, entry.title) not in titles:
                orphans[piece.key] = Record(entry, file, 1, _text(piece), archived=True, ref=ref)
        return list(orphans.values())

    def _unreachable(self) -> Iterator[tuple[Ref, str, Piece]]:
        for name in self.archives.names:
            with contextlib.suppress(MbError):
                archive = self.archives.load(name)
                if self.archives.is_own(archive):
                    for at, piece in enumerate(archive.pieces):
                        if Ref(name, at) not in self.reachable:
                            yield Ref(name, at), archive.file, piece


def _text(piece: Piece) -> str:
    lines = split_lines(piece.text)
    return with_line_end("".join(lines[slice(*trimmed(lines, 0, len(lines)))]))
