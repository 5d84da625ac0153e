"""`mb forget`: the one deliberate deletion, which leaves only the id."""

import contextlib
import difflib
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from memorybank.archive.expansion import part_of
from memorybank.archive.format import Archive, Piece, render_archive
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, read_bytes
from memorybank.bank.lock import locked
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.forget.erase import blanked, entry_lines, reanchored, statement_lines, unquoted
from memorybank.features.guard.compare import find_lost, outermost
from memorybank.features.guard.holdings import holdings, holdings_in
from memorybank.git.revisions import Repository, Snapshot, base_snapshot
from memorybank.markdown.lines import line_end, split_lines, with_line_end
from memorybank.markdown.notes import first_words
from memorybank.markdown.outline import Digest, Entry
from memorybank.memory.health import unread
from memorybank.memory.memory import Memory
from memorybank.reports import Finding

_COPIES = ("cache", "index", "previous", "drafts")
"""The folders in `.mb/local/` that hold the bank's text."""
_QUOTED = 0.85


@dataclass(frozen=True)
class ForgetReport:
    forgotten: list[str]
    """The ids asked for, and those that the same entries had in the commit compared with."""
    files: list[str]
    archives: list[str]
    warnings: list[Finding]
    diff: str | None = None


class _Eraser:
    def __init__(self, memory: Memory, ids: Collection[str]) -> None:
        self._memory, self._ids = memory, ids
        self._known = {record.entry.id for record in memory.records}
        self._records = [record for record in memory.records if record.entry.id in ids]
        self._quotes = {id: id for id in ids} | dict(self._misquoted())
        self._blank: dict[str, set[int]] = {}
        self._archives: dict[str, Archive] = {}
        self.warnings = list(unread(memory))
        used = {ref.archive for ref in memory.reachable}
        for name in memory.archives.names:
            try:
                archive = memory.archives.stored(name)
                if name not in used and not memory.archives.is_own(archive):
                    continue
            except MbError as error:
                self.warnings.append(Finding("missing-archive", None, None, error.message, error.hint))
                continue
            held = enumerate(zip(archive.pieces, memory.archives.entries(name), strict=True))
            self._blank[name] = {at for at, (piece, entry) in held if entry and self._is_meant(piece, entry)}
            self._archives[name] = blanked(archive, self._blank[name], self._quotes)

    def _misquoted(self) -> Iterator[tuple[str, str]]:
        """Closures that name the entry by the id that it had before a typo in it was mended."""
        openings = {first_words(record.entry.title): record.entry.id for record in self._records}
        for id, words in (closure for record in self._memory.records for closure in record.entry.closes):
            if id not in self._known and (like := difflib.get_close_matches(words, openings, 1, _QUOTED)):
                yield id, openings[like[0]]

    def _is_meant(self, piece: Piece, entry: Entry) -> bool:
        """The entry itself, or its wording before it was restored and edited."""
        if entry.id in self._ids or entry.id in self._known:
            return entry.id in self._ids
        lines = [line.strip() for line in split_lines(piece.text) if line.strip()]
        return any(
            record.entry.date == entry.date
            and (
                record.entry.title == entry.title
                or 2 * sum(line in record.text for line in lines) >= len(lines)
            )
            for record in self._records
        )

    def _mend_digest(
        self, before: list[str], after: list[str], digests: list[Digest], digest: Digest
    ) -> None:
        load = self._memory.archives.stored
        part = part_of(digest, load)
        pieces: dict[bool, list[Piece]] = {True: [], False: []}
        for name, at in (ref for run in part.runs for ref in run.refs_in(digest.archive)):
            pieces[at in self._blank.get(name, ())] += load(name).pieces[at : at + 1]
        quoting = re.compile(f"closes (?:{'|'.join(self._quotes)}):")
        # A line that was changed would be restored as someone's own text, so these go whole.
        for at in statement_lines(before, digest, part, pieces[True], pieces[False]):
            after[at] = ""
        for at in range(digest.start, digest.end):
            after[at] = "" if quoting.search(before[at]) else after[at]
        parts = list(self._archives[digest.archive].parts)
        parts[digest.part - 1] = reanchored(before, after, digests, digest.start, part)
        self._archives[digest.archive] = self._archives[digest.archive]._replace(parts=parts)

    def text_of(self, file: BankFile) -> str:
        outline, before = self._memory.bank.outline(file), split_lines(file.text)
        after = [unquoted(line, self._quotes) for line in before]
        for entry in outline.entries:
            for at in entry_lines(before, entry) if entry.id in self._ids else ():
                after[at] = ""
        for digest in outline.digests:
            with contextlib.suppress(MbError, KeyError):  # a digest with no archive is among the warnings
                self._mend_digest(before, after, outline.digests, digest)
        return "".join(after)

    def archive_changes(self) -> Iterator[Change]:
        """Complete once `text_of` has seen every file."""
        for name, archive in self._archives.items():
            if archive != self._memory.archives.stored(name):
                file = self._memory.archives.file(name)
                yield file.changed_to(with_line_end(render_archive(archive), line_end(file.text)))


def _all_ids(
    memory: Memory, ids: Sequence[str], repository: Repository | None, snapshot: Snapshot
) -> list[str]:
    """The ids, which must exist, and those of any wordings in the snapshot that the guard would miss next."""
    known = {entry.id for entry in (*(r.entry for r in memory.records), *memory.archives.all_entries())}
    earlier = []
    if repository and snapshot:
        before, now = holdings_in(snapshot, repository, memory), holdings(memory)
        known |= {block.id for block in before.blocks}
        after = now.without(ids)
        lost = set(find_lost(before, now, minor=True))
        earlier = [b.id for b in outermost(find_lost(before, after, ids, minor=True)) if b not in lost]
    for id in ids:
        if id not in known | memory.forgotten or not re.fullmatch("[0-9a-f]{8}", id):
            raise MbError(
                f"No entry has the id '{id}'.",
                "`mb log --archived` lists the ids. For one that only an earlier commit has, add --base REV.",
            )
    return [*ids, *earlier]


def _delete_copies(workspace: Workspace) -> None:
    with locked(workspace):
        for folder in (workspace.local("") / name for name in _COPIES):
            if folder.is_symlink() or folder.is_file():
                folder.unlink()
            elif folder.exists():
                shutil.rmtree(folder)


def forget(
    workspace: Workspace, ids: Sequence[str], *, base: str | None = None, dry_run: bool = False
) -> ForgetReport:
    """An entry that is already gone can be forgotten too, if `base` or else HEAD has it."""
    asked = list(dict.fromkeys(id.strip().lower() for id in ids))
    repository, snapshot = base_snapshot(workspace, base)

    def plan() -> tuple[list[Change], ForgetReport]:
        bank = Bank(workspace, dry_run=dry_run)
        memory = Memory(bank, commits=True)
        forgotten = _all_ids(memory, asked, repository, snapshot)
        eraser = _Eraser(memory, forgotten)
        edits = {path: file.content.changed_to(eraser.text_of(file)) for path, file in bank.files.items()}
        edits = {path: change for path, change in edits.items() if change.after != (change.before or b"")}
        archives = list(eraser.archive_changes())
        graves = (workspace.state(f"forgotten/{id}") for id in forgotten)
        changes = [*(Change(path, read_bytes(path), b"") for path in graves), *edits.values(), *archives]
        names = [change.path.stem for change in archives]
        return changes, ForgetReport(forgotten, list(edits), names, list(dict.fromkeys(eraser.warnings)))

    report, diff = write(workspace, plan, dry_run=dry_run)
    if not dry_run:
        _delete_copies(workspace)
    return replace(report, diff=diff)
