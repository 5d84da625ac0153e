"""`mb forget`: the one deliberate deletion, which leaves only the id."""

import contextlib
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from memorybank.archive.contents import Ref
from memorybank.archive.lineage import DigestRecord, Lineage, read_body
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change
from memorybank.bank.tombstones import delete_copies, lay_tombstone
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import locked, write
from memorybank.errors import Finding, MbError
from memorybank.features.forget.erase import (
    WordJudge,
    archive_without,
    emptied_groups,
    reanchored,
    tells_of,
    unquoted,
)
from memorybank.features.forget.rebuild import Unsummarised, rebuilt
from memorybank.features.forget.targets import Targets
from memorybank.features.guard.compare import find_lost
from memorybank.features.guard.held import Holdings, outermost
from memorybank.features.guard.holdings import holdings, holdings_in
from memorybank.git.revisions import base_snapshot
from memorybank.markdown.digests import MODEL_WRITTEN, split_address
from memorybank.markdown.duplicates import SHORTEST_DUPLICATE
from memorybank.markdown.lines import BULLET, split_lines
from memorybank.markdown.outline import Digest
from memorybank.memory.closures import find_closed
from memorybank.memory.health import credentials_left, unread
from memorybank.memory.lookup import Lookup
from memorybank.memory.memory import Memory
from memorybank.words.display import shorten


@dataclass(frozen=True)
class ForgetReport:
    forgotten: list[str]
    """The ids asked for, those of the blocks in them, and those that the same entries had in the commit."""
    files: list[str]
    archives: list[str]
    warnings: list[Finding]
    diff: str | None = None


class _Eraser:
    """Makes the new text of each file and each archive."""

    def __init__(self, lookup: Lookup, targets: Targets) -> None:
        memory = lookup.memory
        self._memory, self._targets = memory, targets
        self._lineage = Lineage(memory.archives.stored)
        self._archives = {name: memory.archives.stored(name) for name in lookup.own_archives()}
        self.gaps: dict[str, dict[str, Unsummarised]] = defaultdict(dict)
        """By file and address, the digests that lose lines which a model wrote."""

    def _word_judge(self, record: DigestRecord) -> WordJudge:
        erased, kept = [], []
        for slot in record.slots:
            piece, gone = self._lineage.piece(slot.ref), self._targets.erased.get(slot.ref, set())
            lines = split_lines(piece.text)
            if gone:
                erased.append(
                    "".join(line for at, line in enumerate(lines) if at in gone) + (piece.date or "")
                )
            if len(gone) < len(lines):
                kept.append(
                    "".join(line for at, line in enumerate(lines) if at not in gone) + (piece.date or "")
                )
        return WordJudge(erased, kept)

    def _lines_to_drop(self, path: str, before: list[str], digest: Digest, record: DigestRecord) -> set[int]:
        """A line that was changed would be restored as someone's own text, so lines go whole."""
        body = list(read_body(before, digest, record))
        judge = self._word_judge(record) if record.version == 1 else None
        is_by_model = any(MODEL_WRITTEN in line for line in before[digest.start : digest.end])
        gone: set[int] = set()
        sources: set[Ref] = set()
        # The list of archived files quotes their titles, which may be among what is erased.
        retitled = {ref.archive for ref in self._targets.erased}.intersection(record.part.files)
        for line in body[1:]:
            text = "".join(before[line.start : line.end])
            quotes = unquoted(text, self._targets.quotes) != text
            told = judge.tells_of_erased(text) if judge else tells_of(line, self._targets.erased, is_by_model)
            if (told or quotes or any(name in text for name in retitled)) and not line.is_added:
                gone.update(range(line.start, line.end))
                sources.update(source.ref for telling in line.tellings for source in telling)
        gone.update(list(emptied_groups(body, before, gone)))
        if is_by_model and sources:
            size = self._memory.bank.count("".join(before[at] for at in sorted(gone)))
            self.gaps[path][record.address] = Unsummarised(sources, size)
        return gone

    def text_of(self, file: BankFile) -> str:
        digests, before = self._memory.bank.outline(file).digests, split_lines(file.text)
        gone = self._targets.live.get(file.path, set())
        after = ["" if at in gone else unquoted(line, self._targets.quotes) for at, line in enumerate(before)]
        for digest in digests:
            with contextlib.suppress(MbError, KeyError):  # a digest with no archive is among the warnings
                record = self._lineage.of_digest(digest)
                for at in self._lines_to_drop(file.path, before, digest, record):
                    after[at] = ""
                parts = list(self._archives[digest.archive].parts)
                parts[digest.part - 1] = reanchored(before, after, digests, digest, record)
                self._archives[digest.archive] = self._archives[digest.archive]._replace(parts=parts)
        return "".join(after)

    def archive_changes(self) -> Iterator[Change]:
        """Complete once `text_of` has seen every file."""
        for name, archive in self._archives.items():
            after = archive_without(name, archive, self._targets.erased, self._targets.quotes)
            if after != self._memory.archives.stored(name):
                yield self._memory.archives.rewrite(name, after)


def _unread_archives(memory: Memory) -> Iterator[Finding]:
    """Those that may still hold the text."""
    yield from unread(memory)
    yield from memory.bank.passed_over
    for name in memory.archives.names:
        try:
            memory.archives.stored(name)
        except MbError as error:
            yield Finding("missing-archive", None, None, error.message, error.hint)


def _full_ids(lookup: Lookup, typed: Sequence[str], before: Holdings | None) -> list[str]:
    """Each must be that of some text: in the bank, in an archive or in the commit."""
    memory = lookup.memory
    known = {record.entry.id for record in memory.records} | memory.forgotten
    known |= {block.id for block in (before.blocks if before else ())}
    ids = list(dict.fromkeys(lookup.full_id(each, known) for each in typed))
    for id in ids:
        if id in known or lookup.records(id) or lookup.to_change(id) or any(lookup.shelved(id)):
            continue
        if split_address(id)[0] in memory.archives.names:
            raise lookup.why_not_found(id)
        raise MbError(
            f"No entry has the id '{id}', and no other block has.",
            "`mb search WORDS` gives ids. For one that only an earlier commit has, add --base REV.",
        )
    return ids


def _targets(lookup: Lookup, ids: Sequence[str], before: Holdings | None) -> Targets:
    """With the ids of the commit's wordings of the same text, which the guard would miss."""
    targets = Targets(lookup, ids)
    if not before:
        return targets
    now = holdings(lookup.memory)
    already_lost = set(find_lost(before, now, minor=True))
    newly_lost = outermost(find_lost(before, now.without(targets.ids), targets.ids, minor=True))
    earlier_ids = [block.id for block in newly_lost if block not in already_lost]
    return Targets(lookup, ids, earlier_ids) if earlier_ids else targets


def _said_elsewhere(lookup: Lookup, targets: Targets) -> Iterator[Finding]:
    """Only what was named is deleted, so any other block with its very words is for the user to judge."""
    for target in targets.named:
        text = target.unfolded.tree.text(target.block)
        words = "" if target.block.children else BULLET.sub("", text, count=1).strip()
        for path in lookup.paths if len(words) >= SHORTEST_DUPLICATE else ():
            unfolded = lookup.unfolded(path)
            for block in unfolded.tree.blocks if words in unfolded.expansion.text else ():
                if words in unfolded.tree.own_text(block) and not targets.takes(block):
                    line, fix = unfolded.shown_line(block.start), f"mb show {shlex.quote(path)}"
                    yield Finding("old-words", path, line, "This has the same words, and stays.", fix)


def _reopened(memory: Memory, ids: Collection[str]) -> Iterator[Finding]:
    """What only the forgotten text had closed. Whether it holds again is for the user to say."""
    staying = [record for record in memory.records if record.entry.id not in ids]
    retired = [each for each in memory.archives.retired if each.entry.id not in ids]
    closed = find_closed([record.entry for record in staying], {*memory.forgotten, *ids}, retired).indexes
    for at, record in enumerate(staying):
        if record.closed and at not in closed:
            id, title = record.entry.id, shorten(record.entry.title, 60)
            message = f"{id} is open again, since what closed it is forgotten: {title}"
            yield Finding(
                "reopened", record.file, record.line, message, f"mb close {id}, if it is still past"
            )


def forget(
    workspace: Workspace, ids: Sequence[str], *, base: str | None = None, dry_run: bool = False
) -> ForgetReport:
    """An entry that is already gone can be forgotten too, if `base` or else HEAD has it."""
    repository, snapshot = base_snapshot(workspace, base)
    gaps: dict[str, dict[str, Unsummarised]] = {}

    def plan() -> tuple[list[Change], ForgetReport]:
        memory = Memory(Bank(workspace, dry_run=dry_run), commits=True)
        lookup = Lookup(memory)
        before = holdings_in(snapshot, repository, memory) if repository and snapshot else None
        targets = _targets(lookup, _full_ids(lookup, ids, before), before)
        credentials = targets.credentials()
        warnings = [*_reopened(memory, targets.ids), *_said_elsewhere(lookup, targets)]
        eraser = _Eraser(lookup, targets)
        files = memory.bank.files
        texts = {path: eraser.text_of(file) for path, file in files.items()}
        edits = {
            path: files[path].content.changed_to(text)
            for path, text in texts.items()
            if text != files[path].text
        }
        archives = list(eraser.archive_changes())
        if credentials:
            archives = memory.archives.without_credentials(credentials, archives)
            warnings += credentials_left(credentials, texts)
        changes = [lay_tombstone(workspace, id) for id in targets.ids]
        changes += [*edits.values(), *archives]
        names = [change.path.stem for change in archives]
        warnings = list(dict.fromkeys([*_unread_archives(memory), *warnings]))
        gaps.update(eraser.gaps)
        return changes, ForgetReport(targets.ids, list(edits), names, warnings)

    report, diff = write(workspace, plan, dry_run=dry_run)
    if not dry_run:
        with locked(workspace):
            delete_copies(workspace)
        if gaps:
            write(workspace, lambda: (list(rebuilt(Bank(workspace), gaps)), None))
    return replace(report, diff=diff)
