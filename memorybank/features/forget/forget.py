"""`mb forget`: the one deliberate deletion, which leaves only the id."""

import contextlib
import functools
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace

from memorybank.archive.contents import UNDATED, Coverage, How, Piece, Ref, Retired
from memorybank.archive.folding import stretches_of
from memorybank.archive.lineage import DigestRecord, Lineage, read_body
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change
from memorybank.bank.tombstones import delete_copies, lay_tombstone
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import locked, write
from memorybank.errors import Finding, MbError
from memorybank.features.forget.erase import (
    Unsummarised,
    WordJudge,
    archive_without,
    emptied_groups,
    reanchored,
    rebuilt,
    tells_of,
    unquoted,
)
from memorybank.features.guard.held import Holdings, holdings, holdings_in, outermost
from memorybank.features.guard.losses import find_lost
from memorybank.git.revisions import base_snapshot
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import MODEL_WRITTEN, split_address
from memorybank.markdown.duplicates import SHORTEST_DUPLICATE
from memorybank.markdown.ids import Identity, identities
from memorybank.markdown.lines import BULLET, split_lines, with_gap, with_spacing
from memorybank.markdown.outline import Digest, Entry
from memorybank.markdown.tree import Tree
from memorybank.memory.closures import find_closed, typo_likeness
from memorybank.memory.health import credentials_left, unread
from memorybank.memory.lookup import Lookup, Target, end_of
from memorybank.memory.memory import Memory, with_current_ids
from memorybank.words.display import shorten
from memorybank.words.likeness import EDITED, SURVIVING, likeness, line_set, share_within, word_set
from memorybank.words.secrets import secret_values

# Work out all the text that forgetting some ids must take: live lines, and lines of originals.


def _own_lines(block: Block, tree: Tree) -> set[int]:
    lines = set(range(block.start, end_of(block, tree)))
    staying = [inner for inner in block.descendants() if inner.digest or (block.entry and inner.entry)]
    for inner in staying:
        lines.difference_update(range(inner.start, end_of(inner, tree)))
    return {at for at in lines if tree.lines[at].strip()} if staying else lines


class Targets:
    def __init__(self, lookup: Lookup, ids: Sequence[str], earlier_ids: Sequence[str] = ()) -> None:
        """`earlier_ids` are those that the same text had in a commit."""
        self._lookup, self._memory = lookup, lookup.memory
        self.live: dict[str, set[int]] = defaultdict(set)
        """By file, the lines that go."""
        self.erased: dict[Ref, set[int]] = defaultdict(set)
        ids = [*ids, *sorted(with_current_ids(ids, lookup.memory.aliases).difference(ids))]
        named = {id: lookup.to_change(id) for id in ids}
        self.named = [target for targets in named.values() for target in targets]
        self._ids = dict.fromkeys([*(id for id in ids if lookup.targets(id) or not named[id]), *earlier_ids])
        self._going: dict[Block, Target] = {}
        self._earlier: list[Ref] = []
        """The originals that were named, or are earlier wordings, and that no digest stands for."""
        for target in self.named:
            self._add_target(target)
        for id in (*(id for id in ids if not named[id]), *earlier_ids):
            self._add_shelved(id)
        going = set(self.ids)
        self._records = [r for r in self._memory.records if r.entry.id in going and r.entry.form != UNDATED]
        for record in self._records:
            self._ids |= dict.fromkeys(sorted(self._memory.commit_copies[record.entry.id]))
        self._add_earlier_wordings()
        self._add_copies_on_the_shelf()
        self._add_closed_copies()

    @property
    def ids(self) -> list[str]:
        """Those asked for and those of the blocks in them, less any that a block which stays has too."""
        return [id for id in self._ids if id not in self._ids_that_stay]

    @functools.cached_property
    def _ids_that_stay(self) -> set[str]:
        going = Counter(target.id for target in self._going.values())
        entries = Counter(r.entry.id for r in self._memory.records if r.entry.form not in (UNDATED, "commit"))
        staying = {id for id, times in entries.items() if times > going[id] > 0}
        for tree in {target.unfolded.tree for target in self.named}:
            staying.update(id for block, id in tree.ids.items() if block not in self._going)
        return staying

    def takes(self, block: Block) -> bool:
        return block in self._going

    def _add_target(self, target: Target) -> None:
        unfolded, tree = target.unfolded, target.unfolded.tree
        self._ids[target.id] = None
        lines = _own_lines(target.block, tree)
        for block in tree.blocks_from(target.block.start, max(lines) + 1):
            if block.start in lines:
                self._going[block] = target if block is target.block else Target(unfolded, block)
                if not target.block.entry:
                    self._ids[tree.ids[block]] = None
        live = unfolded.live_line | unfolded.typed_line
        for stretch in stretches_of(live[at] for at in lines if at in live):
            self.live[target.file].update(with_spacing(unfolded.live_lines, stretch.start, stretch.stop))
        for start, end, original in unfolded.expansion.placed:
            if going := [at - start for at in range(start, end) if at in lines]:
                self._erase(original.ref, going)

    def _erase(self, ref: Ref, going: Iterable[int]) -> None:
        """`going` count the original's lines as it is read, which is without any that were closed."""
        archive = self._memory.archives.stored(ref.archive)
        lines = split_lines(archive.pieces[ref.at].text)
        closed = self._memory.archives.coverage.covered_lines(archive.file, archive.pieces[ref.at])
        read = [at for at in range(len(lines)) if at not in closed]
        for stretch in stretches_of(read[at] for at in going if at < len(read)):
            self.erased[ref].update(with_gap(lines, stretch.start, stretch.stop))

    def _add_shelved(self, id: str) -> None:
        """Take the text with this id out of the originals that no digest stands for."""
        for ref, tree, block in self._lookup.shelved(id):
            self.erased[ref].update(
                with_gap(tree.lines, block.start, len(tree.lines) if block.entry else block.end)
            )
            self._earlier.append(ref)

    def _add_earlier_wordings(self) -> None:
        """What `mb edit` replaced with much the same words would still tell most of what is forgotten."""
        edits = defaultdict(list)
        for retired in self._memory.archives.retired:
            if retired.retirement.how == How.EDITED:
                edits[retired.retirement.successor].append(retired)
        waiting = [
            (id, each.text) for each in self._memory.archives.retired if (id := each.entry.id) in self._ids
        ]
        for block, target in self._going.items() if edits else ():
            tree = target.unfolded.tree
            waiting += [(target.id, tree.text(block)), (target.former_id, tree.text(block))]
        while waiting:
            id, text = waiting.pop()
            for earlier in edits.pop(id, ()):
                if likeness(word_set(earlier.text), word_set(text)) >= EDITED:
                    waiting.append((earlier.entry.id, earlier.text))
                    self._take_whole(earlier)

    def _take_whole(self, retired: Retired) -> None:
        self.erased[retired.ref].update(range(len(split_lines(self._memory.piece(retired.ref).text))))
        self._earlier.append(retired.ref)
        if not self._lookup.targets(retired.entry.id):
            self._ids[retired.entry.id] = None

    def _words_that_go(self) -> dict[str, set[Identity]]:
        """By file, the undated blocks of which it keeps no twin."""
        going: dict[str, set[Identity]] = defaultdict(set)
        for ref in self._earlier:
            tree = self._lookup.tree_of(ref)
            scope = self._memory.archives.stored(ref.archive).pieces[ref.at].scope
            found = list(identities(tree.blocks, tree.lines, scope))
            going[tree.file].update(identity for block, identity in found if block.start in self.erased[ref])
        files = {*going, *(target.file for target in self.named)}
        for path in files.intersection([*self._memory.bank.files, *self._memory.archived_files]):
            tree = self._lookup.unfolded(path).tree
            found = list(identities(tree.blocks, tree.lines))
            going[path].update(identity for block, identity in found if block in self._going)
            going[path].difference_update(identity for block, identity in found if block not in self._going)
        return going

    def _add_copies_on_the_shelf(self) -> None:
        """An original stays in its archive when it is restored, edited or stored again."""
        words, ids = self._words_that_go(), set(self.ids)
        of_any_file = set().union(*words.values())
        known = {record.entry.id for record in self._memory.records}
        for ref, piece in self._lookup.shelved_originals():
            file = self._memory.archives.stored(ref.archive).file
            entry = self._memory.archives.entries(ref.archive)[ref.at]
            is_renamed = file not in self._memory.bank.files and file not in self._memory.archived_files
            if entry and piece.form != UNDATED and self._is_meant(piece, entry, ids, known):
                self.erased[ref].update(range(len(split_lines(piece.text))))
            elif wanted := of_any_file if is_renamed else words.get(file):
                tree = self._lookup.tree_of(ref)
                copies = {
                    block
                    for block, words in identities(tree.blocks, tree.lines, piece.scope)
                    if words in wanted
                }
                for block in copies:
                    if block.kind is not Kind.SECTION or copies.issuperset(block.descendants()):
                        self.erased[ref].update(with_gap(tree.lines, block.start, block.own_end))

    def _add_closed_copies(self) -> None:
        """An original is read without closed text for only as long as the archive has that closure."""
        archives = self._memory.archives
        coverage = Coverage(retired for retired in archives.retired if retired.ref in self.erased)
        for name in self._lookup.own_archives() if coverage else ():
            archive = archives.stored(name)
            for at, piece in enumerate(archive.pieces):
                if lines := coverage.covered_lines(archive.file, piece):
                    self.erased[Ref(name, at)].update(lines)

    def _is_meant(self, piece: Piece, entry: Entry, ids: Set[str], known: Set[str]) -> bool:
        """The entry itself, or its wording before it was restored and edited by hand."""
        if not ids.isdisjoint(entry.all_ids):
            return True
        if entry.id in known:
            return False
        for record in self._records:
            if piece.retired:  # an earlier release closed it under its former id
                is_same = entry.id == record.entry.former_id and entry.title == record.entry.title
                is_same = is_same and entry.spec == record.entry.spec
            else:
                is_same = record.entry.date == entry.date and (
                    record.entry.title == entry.title
                    or share_within(line_set(piece.text), line_set(record.text)) >= SURVIVING
                )
            if is_same:
                return True
        return False

    @functools.cached_property
    def quotes(self) -> dict[str, str]:
        """For each id that a closure may name, the forgotten id that it means.

        It may name an entry by a former id, or by the one that it had before a typo in it was mended.
        """
        quotes = {id: id for id in self.ids}
        known = {record.entry.id for record in (*self._memory.records, *self._memory.retired)}
        for id, words in (closure for record in self._memory.records for closure in record.entry.closes):
            scored = [(typo_likeness(words, record.entry.title), record.entry.id) for record in self._records]
            score, meant = max(scored, default=(0, ""))
            if score and id not in known:
                quotes[id] = meant
        return quotes

    def credentials(self) -> set[str]:
        """Those in the text that goes."""
        texts = [target.unfolded.tree.own_text(block) for block, target in self._going.items()]
        for ref, gone in self.erased.items():
            lines = split_lines(self._memory.archives.stored(ref.archive).pieces[ref.at].text)
            texts.append("".join(line for at, line in enumerate(lines) if at in gone))
        return {value for text in texts for value in secret_values(text)}


# `mb forget`: the one deliberate deletion, which leaves only the id.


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
