"""Every entry that a bank remembers, live or archived, and whether it is closed."""

import contextlib
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from memorybank.archive.contents import UNDATED, Damage, Piece, Ref
from memorybank.archive.store import Archives, is_named_whole
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import TextFile
from memorybank.errors import MbError
from memorybank.markdown.lines import split_lines, trimmed, with_line_end
from memorybank.markdown.notes import Closure, note_id, share_a_spec
from memorybank.markdown.outline import Digest, Entry
from memorybank.memory.closures import find_closed
from memorybank.memory.distilled import Distilled
from memorybank.words.patterns import regex
from memorybank.words.terms import words_of

if TYPE_CHECKING:
    from memorybank.archive.expansion import Expansion
    from memorybank.archive.lineage import Original

# Follow an id that the first release gave to the entries that now have its text. See `Entry.aliases`.


def _alias_table(entries: Iterable[Entry]) -> dict[str, list[str]]:
    """For each alias, the id of its entry, and then those of the additions that used to be part of it."""
    ids, aliased = set(), {}
    additions = defaultdict(list)
    for entry in entries:
        ids.add(entry.id)
        for alias in entry.aliases:
            aliased[alias] = entry.id
        if entry.within:
            additions[entry.within].append(entry.id)
    return {alias: [id, *additions[id]] for alias, id in aliased.items() if alias not in ids}


def with_current_ids(ids: Collection[str], table: Mapping[str, Sequence[str]]) -> frozenset[str]:
    """The ids, and all that the aliases among them stand for."""
    return frozenset(ids).union(*(table.get(id, ()) for id in ids))


# Complete an id of which someone typed only the beginning.

_PREFIX = regex(r"[0-9a-f]{4,7}")
_MOST_NAMED = 6


def complete_id(typed: str, ids: Callable[[], Iterable[str]]) -> str:
    """The one id that begins with the four or more digits typed, or else what was typed, in lower case.

    `ids` lists all that there are. It is called only for a prefix, since listing them can be slow.
    """
    typed = typed.strip().lower()
    if not _PREFIX.fullmatch(typed):
        return typed
    matches = sorted({id for id in ids() if id.startswith(typed)})
    if len(matches) > 1:
        named = ", ".join(matches[:_MOST_NAMED]) + (", …" if len(matches) > _MOST_NAMED else "")
        raise MbError(
            f"{len(matches)} ids begin with '{typed}': {named}.", "Type more of the one that you mean."
        )
    return matches[0] if matches else typed


def looks_like_id(typed: str) -> bool:
    """`9f3a`, `9f3a61c2`, or the second digest of an archive, `9f3a61c2.2`."""
    return bool(re.fullmatch(r"[0-9a-f]{4,8}(?:\.\d+)?", typed.lower()))


# Every entry that a bank remembers, live or archived, and whether it is closed.

_BEFORE_ANY_LIVE = -(10**9)
"""The `rank` from which archived entries are counted."""


class Record(NamedTuple):
    """An entry, and where it is."""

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


class Behind(NamedTuple):
    """Where an original belongs."""

    file: str
    line: int
    """That of its digest, from 1; or 1 in a file that went whole."""


class Listed(NamedTuple):
    """A file that went whole."""

    path: str
    host: str
    """The file that lists it."""
    is_back: bool
    """Whether it is live again, while a list from another branch still names it."""


class Memory:
    def __init__(
        self, bank: Bank, *, commits: bool = False, without: Collection[str] = (), archived: bool = True
    ) -> None:
        """With `commits`, `records` also has the notes that only commit messages hold.

        `without` names archives that are about to be deleted. With `archived` false, `records` lacks the
        archived entries, which saves parsing them where it only matters where the originals are.
        """
        self.bank = bank
        self._reads_archived = archived
        self.archives = Archives(bank, without)
        self.distilled = Distilled(bank, self.archives)
        self.forgotten = self.archives.forgotten
        self.faults: list[Fault] = []
        self.reachable: dict[Ref, Behind] = {}
        """Each original that a live digest stands for."""
        self.damaged: dict[Ref, Damage] = {}
        """Those of them that are not as they were archived."""
        self.listings: dict[str, Listed] = {}
        """By the name of its archive."""
        self.archived_files: dict[str, str] = {}
        """By its path, the archive of each file that went whole."""
        self.other_versions: set[Ref] = set()
        """The originals of those whose path now leads to other text: a live file, or another archive."""
        self.retired = [
            Record(each.entry, each.file, 1, each.text, True, True, each.ref)
            for each in self.archives.retired
        ]
        """What was closed or edited, and has left the files. It is not among `records`."""

        found = [record for file in bank.files.values() for record in self._records_of(file)]
        self.aliases = _alias_table(record.entry for record in found)
        self.forgotten = with_current_ids(self.forgotten, self.aliases)
        self.commit_copies: dict[str, set[str]] = defaultdict(set)
        """By a note's id, the ids of its copies in commits, which may name another spec or none."""
        in_bank = len(found)
        if commits or (archived and self._closes_a_commit(found)):
            found = self._with_commits(found)
        closed = find_closed([record.entry for record in found], self.forgotten, self.archives.retired)
        self.closer_of = closed.closer_of
        for at in closed.indexes:
            found[at] = found[at]._replace(closed=True)
        in_commits = found[in_bank:] if commits else []
        taken_in = self.distilled.commit_notes if in_commits else set()
        self._distilled_notes = [record for record in in_commits if record.entry.id in taken_in]
        self.records = found[:in_bank] + [record for record in in_commits if record.entry.id not in taken_in]
        self.unmatched: list[tuple[Record, Closure]] = [
            (found[at], closure) for at, closure in closed.unmatched
        ]

    def _records_of(self, file: BankFile) -> Iterator[Record]:
        outline = self.bank.outline(file)
        lines = split_lines(file.text) if outline.entries or outline.digests else []
        is_archive = file.is_archive
        for entry in outline.entries:
            text = with_line_end("".join(lines[entry.start : entry.end]))
            yield Record(entry, file.path, entry.start + 1, text, is_archive)
        if not outline.digests:
            return
        from memorybank.archive.lineage import Originals, live_copies

        lineage = self.archives.lineage
        originals = Originals(lineage, live_copies(lines, outline))
        for digest in outline.digests:
            try:
                record = lineage.of_digest(digest)
                place = Behind(file.path, digest.start + 1)
                yield from self._archived(originals.of(record), place, bool(outline.newest_first))
                for name in record.part.files:
                    yield from self._of_whole_file(name, file.path, digest)
            except MbError as error:
                self.faults.append(Fault(file.path, digest, error))

    def _with_retired(self, path: str, text: str) -> str:
        return "\n".join([text, *(record.text for record in self.retired if record.file == path)])

    def is_same_file(self, path: str, old_text: str, live_text: str) -> bool:
        """Whether the live file is a version of one that went whole, and not a new one of that name."""
        from memorybank.words.likeness import SURVIVING, pair_set, share_within

        return share_within(pair_set(old_text), pair_set(self._with_retired(path, live_text))) > SURVIVING

    def _has_come_back(self, name: str, old_text: str, live_text: str) -> bool:
        """Whether the live file came from this archive, so that dropping the archive undoes no one's work.

        If the file was archived another time too, it may have come from there, and lack a later deletion.
        """
        path, old_words = self.archives.load(name).file, words_of(old_text)
        if old_words == words_of(live_text):
            return True
        has_every_word = Counter(old_words) <= Counter(words_of(self._with_retired(path, live_text)))
        return has_every_word and self.archives.of_whole_file(path) == [name]

    def _text_of_whole_file(self, name: str) -> str:
        return "".join(original.text for original in self.archives.lineage.originals_of_file(name))

    def _of_whole_file(self, name: str, host: str, digest: Digest) -> Iterator[Record]:
        """After a merge, a file may be listed twice, or be live as well."""
        path, originals = self.archives.load(name).file, self.archives.lineage.originals_of_file(name)
        text, first = "".join(original.text for original in originals), self.archived_files.get(path)
        live_text = self.expand(self.bank.files[path]).text if path in self.bank.files else ""
        is_live = bool(live_text) and self.is_same_file(path, text, live_text)
        self.listings[name] = Listed(path, host, is_live and self._has_come_back(name, text, live_text))
        if self.listings[name].is_back or (first and text.split() == self._text_of_whole_file(first).split()):
            return
        if first or is_live:
            message = f"Two versions of {path} are archived."
            if is_live:
                message = f"Two versions of {path} exist: the live file, and one that is archived."
            self.faults.append(Fault(host, digest, MbError(message, f"`mb restore {path}` merges them.")))
        if first or path in self.bank.files:
            self.other_versions.update(original.ref for original in originals)
        self.archived_files.setdefault(path, name)
        yield from self._archived(originals, Behind(path, 1), newest_first=False)

    def _archived(
        self, originals: Iterable["Original"], place: Behind, newest_first: bool
    ) -> Iterator[Record]:
        for piece, ref, *_ in originals:
            self.reachable[ref] = place
            if piece.damage is not Damage.NONE:
                self.damaged[ref] = piece.damage
            if self._reads_archived and piece.form and (entry := self.archives.entries(ref.archive)[ref.at]):
                rank = _BEFORE_ANY_LIVE + len(self.reachable) * (-1 if newest_first else 1)
                yield Record(entry._replace(rank=rank), *place, text_of(piece), archived=True, ref=ref)

    def _closes_a_commit(self, records: list[Record]) -> bool:
        """Whether any of them closes an id that the bank does not have."""
        closed = {closure.id for record in records for closure in record.entry.closes}
        return bool(closed) and not closed.issubset(
            id for record in (*records, *self.retired) for id in record.entry.all_ids
        )

    def _with_commits(self, records: list[Record]) -> list[Record]:
        """A note that is in the bank too shows once, as the bank has it, but may gain the commit's spec."""
        from memorybank.git.notes import PREFIX, commit_entries

        in_commits = commit_entries(self.bank)
        known: dict[str, list[Entry]] = defaultdict(list)
        for record in (*records, *self.retired) if in_commits else ():
            if record.entry.category or record.file.startswith(PREFIX):
                known[_words_of_note(record.entry)].append(record.entry)
        specs: dict[str, str] = {}
        added: list[Record] = []
        for place, entry in in_commits:
            alike = known[_words_of_note(entry)]
            copies = [e for e in alike if not (e.spec and entry.spec) or share_a_spec(e.spec, entry.spec)]
            for copy in copies:
                self.commit_copies[copy.id].add(entry.id)
                if entry.spec:
                    specs[copy.id] = entry.spec
            if not copies:
                alike.append(entry)
                label = f"{entry.category}: " if entry.category else ""
                text = f"- {entry.date} - {label}{entry.title}\n"
                added.append(Record(entry._replace(rank=-len(added)), place, 1, text))
        for at, record in enumerate(records):
            if record.entry.id in specs and not record.entry.spec:
                records[at] = record._replace(entry=record.entry._replace(spec=specs[record.entry.id]))
        return records + added

    def file_at(self, path: str) -> BankFile:
        """One that went whole is named by its archive, which is not trusted, so no disk is asked for it."""
        if path in self.archived_files and path not in self.bank.files:
            return BankFile(path, None, TextFile(self.bank.workspace.bank / path, None), "")
        return self.bank.file_at(path)

    def returning(self, path: str, archive: str = "") -> BankFile:
        """What a file that went whole is written over: nothing, or its byte order mark."""
        name = archive or self.archived_files[path]
        pure = PurePosixPath(path)
        if pure.is_absolute() or ".." in pure.parts or pure.suffix.lower() != ".md":
            raise MbError(f".mb/archive/{name}.md names a file outside the bank.", "Get it back from git.")
        file, mark = self.bank.file_at(path), bytes.fromhex(self.archives.load(name).byte_order_mark)
        return file if file.content.exists else file._replace(content=TextFile(file.content.path, mark))

    def expand(self, file: BankFile) -> "Expansion":
        from memorybank.archive.expansion import expand

        return expand(file.text, self.bank.outline(file), self.archives.lineage)

    def piece(self, ref: Ref) -> Piece:
        return self.archives.lineage.piece(ref)

    @functools.cached_property
    def resurfaced(self) -> list[Record]:
        """Forgotten entries that a merge has brought back: live, or in an archive, which hides them."""
        found = [record for record in self.records if record.entry.id in self.forgotten and not record.ref]
        for name in self.archives.names if self.forgotten else ():
            with contextlib.suppress(MbError):
                archive = self.archives.stored(name)
                for at, entry in enumerate(self.archives.entries(name)):
                    is_named = entry and is_named_whole(archive.pieces[at])
                    if (
                        entry
                        and is_named
                        and self.forgotten.intersection(entry.all_ids)
                        and self.archives.is_own(archive)
                    ):
                        text = text_of(archive.pieces[at])
                        found.append(Record(entry, archive.file, 1, text, True, True, Ref(name, at)))
        return found

    @functools.cached_property
    def before_distilling(self) -> list[Record]:
        """What `mb distill` has replaced, less the entries that it kept. It is not among `records`."""
        found = [record._replace(archived=True) for record in self._distilled_notes]
        for ref, replaced in self.distilled.refs.items():
            if (piece := self.piece(ref)).form and (entry := self.archives.entries(ref.archive)[ref.at]):
                entry = entry._replace(rank=_BEFORE_ANY_LIVE + len(found))
                found.append(Record(entry, replaced.path, 1, text_of(piece), archived=True, ref=ref))
        if not found:
            return []
        entries = [record.entry for record in (*found, *self.records)]
        closed = find_closed(entries, self.forgotten, self.archives.retired).indexes
        known = {record.entry.id for record in (*self.records, *self.retired)} | self.forgotten
        records = []
        for at, record in enumerate(found):
            if record.entry.form == UNDATED or record.entry.id not in known:
                records.append(record._replace(closed=at in closed))
                known.add(record.entry.id)
        return records


def _words_of_note(entry: Entry) -> str:
    """What its copies share, whatever their spec. A commit's note may have no category."""
    return note_id(entry.category or "", entry.title)


def text_of(piece: Piece) -> str:
    """An original without the blank lines around it, and with LF line ends."""
    lines = split_lines(piece.text)
    start, end = trimmed(lines, 0, len(lines))
    return with_line_end("".join(lines[start:end]))
