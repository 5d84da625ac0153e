"""`mb forget`: the one deliberate deletion, which leaves only hashes."""

import functools
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace

from memorybank.archive.contents import UNDATED, How, Piece, Ref, Retired
from memorybank.archive.folding import Sharing, stretches_of
from memorybank.archive.old_formats import Coverage
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.draft import erase_from_draft, has_draft
from memorybank.bank.files import Change
from memorybank.bank.tombstones import delete_copies, lay_tombstone
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import locked, write
from memorybank.errors import Finding, MbError
from memorybank.features.compress.rebuild import Alteration, live_file, returning_files
from memorybank.features.forget.erase import archive_without, unquoted
from memorybank.features.guard.held import Holdings, distilled_since, holdings, holdings_in, outermost
from memorybank.features.guard.losses import find_lost
from memorybank.git.revisions import base_snapshot
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import markers_in, split_address
from memorybank.markdown.duplicates import SHORTEST_DUPLICATE
from memorybank.markdown.ids import Identity, identities
from memorybank.markdown.lines import BULLET, heading_level, split_lines, with_gap, with_spacing
from memorybank.markdown.notes import FORGOTTEN
from memorybank.markdown.outline import Entry
from memorybank.markdown.tree import Tree, block_hash, words_in_file
from memorybank.memory.closures import find_closed, typo_likeness
from memorybank.memory.health import credentials_left, unread
from memorybank.memory.lookup import Lookup, Target, Unfolded, end_of, no_such_id
from memorybank.memory.memory import Memory, with_current_ids
from memorybank.memory.related import related
from memorybank.memory.replacements import Replacement, Replacements, Why
from memorybank.memory.resurfaced import Remains
from memorybank.words.display import shorten
from memorybank.words.likeness import EDITED, SURVIVING, likeness, line_set, share_within, word_set
from memorybank.words.secrets import redact, secret_values
from memorybank.words.terms import without_markup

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
        self.lines: dict[str, set[int]] = defaultdict(set)
        """By file, the lines of its expansion that go."""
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

    @property
    def hashes(self) -> set[str]:
        return {block_hash(target.unfolded.tree, block) for block, target in self._going.items()}

    @functools.cached_property
    def words(self) -> dict[str, str]:
        """By id, the `words_in_file` of each block that goes, unless one that stays has them too."""
        trees = {target.unfolded.tree for target in self.named}
        kept = {words_in_file(tree, b) for tree in trees for b in tree.blocks if b not in self._going}
        going = {each.id: words_in_file(each.unfolded.tree, block) for block, each in self._going.items()}
        return {id: words for id, words in going.items() if words not in kept}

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
        for stretch in stretches_of(lines):
            self.lines[target.file].update(with_spacing(unfolded.lines, stretch.start, stretch.stop))
        for start, end, original, _ in unfolded.expansion.placed:
            if going := [at - start for at in range(start, end) if at in lines]:
                self._erase(original.ref, going)

    def _erase(self, ref: Ref, going: Iterable[int]) -> None:
        """`going` count the original's lines as it is read, which is without any that were closed."""
        archive = self._memory.archives.stored(ref.archive)
        lines = split_lines(archive.pieces[ref.at].text)
        coverage = self._memory.archives.coverage
        closed = coverage.covered_lines(archive, archive.pieces[ref.at]) if coverage else ()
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

    def _words_that_go(self) -> tuple[dict[str, set[Identity]], set[str]]:
        """By file, the undated blocks of which it keeps no twin. And the words that those files keep."""
        going: dict[str, set[Identity]] = defaultdict(set)
        for ref in self._earlier:
            tree = self._lookup.tree_of(ref)
            scope = self._memory.archives.stored(ref.archive).pieces[ref.at].scope
            found = list(identities(tree.blocks, tree.lines, scope))
            going[tree.file].update(identity for block, identity in found if block.start in self.erased[ref])
        files = {*going, *(target.file for target in self.named)}
        kept_words: set[str] = set()
        for path in files.intersection([*self._memory.bank.files, *self._memory.archived_files]):
            tree = self._lookup.unfolded(path).tree
            found = list(identities(tree.blocks, tree.lines))
            kept = {identity for block, identity in found if block not in self._going}
            going[path].update(identity for block, identity in found if block in self._going)
            going[path] -= kept
            kept_words.update(identity.words for identity in kept)
        return going, kept_words

    def _add_copies_on_the_shelf(self) -> None:
        """An original stays in its archive when it is restored, edited or stored again."""
        (words, kept_words), ids = self._words_that_go(), set(self.ids)
        of_any_file = set().union(*words.values())
        known = {record.entry.id for record in self._memory.records}
        for ref, piece in self._lookup.shelved_originals():
            file = self._memory.archives.stored(ref.archive).file
            entry = self._memory.archives.entries(ref.archive)[ref.at]
            is_renamed = file not in self._memory.bank.files and file not in self._memory.archived_files
            if entry and piece.form != UNDATED and self._is_meant(piece, entry, ids, known):
                self.erased[ref].update(range(len(split_lines(piece.text))))
            elif (
                wanted := of_any_file if is_renamed or ref in self._memory.distilled.refs else words.get(file)
            ):
                self._erase_copies(ref, piece, wanted, kept_words)

    def _erase_copies(self, ref: Ref, piece: Piece, wanted: Set[Identity], kept_words: Set[str]) -> None:
        """In a spare copy the words are enough, since the heading above them may have changed since."""
        tree = self._lookup.tree_of(ref)
        found = dict(identities(tree.blocks, tree.lines, piece.scope))
        copies = {block for block, identity in found.items() if identity in wanted}
        by_words = set() if piece.retired else {identity.words for identity in wanted} - kept_words
        for block, identity in found.items():
            is_whole = block.kind is not Kind.SECTION or copies.issuperset(block.descendants())
            # Distilled text is no spare copy, so a heading stays for the sake of what is under it.
            is_needed = not is_whole and ref in self._memory.distilled.refs
            if (identity.words in by_words and not is_needed) or (block in copies and is_whole):
                self.erased[ref].update(with_gap(tree.lines, block.start, block.own_end))

    def _add_closed_copies(self) -> None:
        """An old original is read without closed text only while the archive has that closure."""
        archives = self._memory.archives
        coverage = Coverage(retired for retired in archives.retired if retired.ref in self.erased)
        for name in self._lookup.own_archives() if archives.coverage else ():
            archive = archives.stored(name)
            for at, piece in enumerate(archive.pieces):
                if lines := coverage.covered_lines(archive, piece):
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

    @functools.cached_property
    def texts(self) -> list[str]:
        """All that goes."""
        texts = [target.unfolded.tree.own_text(block) for block, target in self._going.items()]
        for ref, gone in self.erased.items():
            lines = split_lines(self._memory.archives.stored(ref.archive).pieces[ref.at].text)
            texts.append("".join(line for at, line in enumerate(lines) if at in gone))
        return texts


# `mb forget`: the one deliberate deletion, which leaves only hashes.


@dataclass(frozen=True)
class ForgetReport:
    forgotten: list[str]
    """The ids asked for, those of the blocks in them, and those that the same entries had in the commit."""
    files: list[str]
    archives: list[str]
    warnings: list[Finding]
    diff: str | None = None


def _replacements(unfolded: Unfolded, targets: Targets) -> Iterator[Replacement]:
    """The lines that go, and those on which a closure quotes forgotten words."""
    why = Why(How.CLOSED)
    going = {at for at in targets.lines.get(unfolded.file.path, ()) if not markers_in(unfolded.lines[at])}
    yield from (Replacement(stretch.start, stretch.stop, [], why) for stretch in stretches_of(going))
    for at, line in enumerate(unfolded.lines):
        if at not in going and (changed := unquoted(line, targets.quotes)) != line:
            yield Replacement(at, at + 1, [changed], why)


def _files_without(
    lookup: Lookup, targets: Targets, unlisted: Collection[str]
) -> Iterator[tuple[BankFile, list[Change]]]:
    """Each live file as it will be, with the archive of any digest that is rebuilt."""
    memory = lookup.memory
    for path in dict.fromkeys([*memory.bank.files, *targets.lines]):
        unfolded = lookup.unfolded(path)
        replacements = Replacements(_replacements(unfolded, targets))
        if replacements.all or (targets.erased and unfolded.expansion.digests):
            text = "".join(replacements.applied_to(unfolded.lines))
            tree = Tree(text, memory.bank.workspace.config.conventions, file=path)
            alteration = Alteration(replacements, tree, unlisted=unlisted, erased=targets.erased)
            yield live_file(memory, unfolded, alteration)
        else:
            yield unfolded.file, []


def _archives_without(lookup: Lookup, targets: Targets, texts: Collection[str]) -> Iterator[Change]:
    """The changes to the archives that there are. `texts` are those of the live files as they will be."""
    archives = lookup.memory.archives
    gone = {without_markup(line) for text in targets.texts for line in split_lines(text)}
    gone -= {without_markup(line) for text in texts for line in split_lines(text) if heading_level(line)}
    remains = Remains(lookup)

    def unless_gone(file: str, heading: str) -> str:
        is_gone = without_markup(heading) in gone or remains.id_of_heading(file, heading)
        return f"{'#' * heading_level(heading)} {FORGOTTEN}" if is_gone else heading

    for name in lookup.own_archives():
        before = archives.stored(name)
        after = archive_without(name, before, targets.erased, targets.quotes)
        after = after.with_headings(functools.partial(unless_gone, before.file))
        if after != before:
            yield archives.rewrite(name, after)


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
        unknown = MbError(
            f"No entry has the id '{id}', and no other block has.",
            "`mb search WORDS` gives ids. For one that only an earlier commit has, add --base REV.",
        )
        raise no_such_id(memory.bank.workspace, id, unknown)
    return ids


def _targets(lookup: Lookup, ids: Sequence[str], before: Holdings | None) -> Targets:
    """With the ids of the commit's wordings of the same text, which the guard would miss."""
    targets = Targets(lookup, ids)
    if not before:
        return targets
    now = holdings(lookup.memory)
    now.blocks.extend(distilled_since(lookup.memory, before.archives))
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


def _on_the_same_subject(memory: Memory, targets: Targets) -> Iterator[Finding]:
    """A model may have said it again in other words, which only a reader can know."""
    if not (memory.distilled.marked or has_draft(memory.bank.workspace)):
        return
    for each in related(memory, "\n".join(targets.texts), without=targets.ids):
        message = f"{each.id} is on the same subject, and stays: {each.text}"
        yield Finding("old-words", each.file, each.line, message, "mb forget ID, if it says the same")
    where = "The draft" if has_draft(memory.bank.workspace) else "The text from before `mb distill`"
    fix = "read the draft" if has_draft(memory.bank.workspace) else "mb search WORDS, then mb forget ID"
    yield Finding("old-words", None, None, f"{where} may have it in other words.", fix)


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

    erased_lines: set[str] = set()
    erased_blocks: set[str] = set()

    def plan() -> tuple[list[Change], ForgetReport]:
        memory = Memory(Bank(workspace, dry_run=dry_run), commits=True)
        lookup = Lookup(memory)
        before = holdings_in(snapshot, repository, memory) if repository and snapshot else None
        targets = _targets(lookup, _full_ids(lookup, ids, before), before)
        credentials = {value for text in targets.texts for value in secret_values(text)}
        warnings = [*_reopened(memory, targets.ids), *_said_elsewhere(lookup, targets)]
        warnings += _on_the_same_subject(memory, targets)
        unlisted, restored = returning_files(memory, targets.lines)
        rebuilt = list(_files_without(lookup, targets, unlisted))
        texts = {file.path: file.text for file, _ in rebuilt}
        edits = {
            file.path: Change(file.content.path, old.data, file.content.data)
            for file, _ in rebuilt
            if (old := memory.bank.file_at(file.path).content).data != file.content.data
        }
        added = {change: file.path for file, changes in rebuilt for change in changes}
        archives = [*added, *_archives_without(lookup, targets, texts.values())]
        if credentials:
            archives = memory.archives.without_credentials(credentials, archives)
            warnings += credentials_left(credentials, texts)
        erased_blocks.update(targets.hashes)
        going, staying = "\n".join(targets.texts), {"", *line_set("\n".join(texts.values()))}
        lines = f"{going}\n{redact(going, by_line=True)}".splitlines()
        erased_lines.update(line for line in lines if without_markup(line) not in staying)
        changes = [lay_tombstone(workspace, id, targets.words.get(id)) for id in targets.ids]
        changes += Sharing(workspace, {change.path: path for change, path in added.items()}).keeping_private()
        changes += [*archives, *edits.values()]
        names = [change.path.stem for change in archives if change.before]
        warnings = list(dict.fromkeys([*_unread_archives(memory), *warnings, *restored]))
        return changes, ForgetReport(targets.ids, list(edits), names, warnings)

    report, diff = write(workspace, plan, dry_run=dry_run)
    if not dry_run:
        with locked(workspace):
            delete_copies(workspace)
            erase_from_draft(workspace, erased_lines, erased_blocks)
    return replace(report, diff=diff)
