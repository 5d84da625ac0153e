"""Find the block that an id names, and the id of a block, live or archived.

Ids are those that a file would have if it had never been compressed, so archiving changes none.
"""

import contextlib
import functools
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, How, Piece, Ref, Retired
from memorybank.archive.expansion import Expansion, archived_lines, expand_whole_file
from memorybank.archive.store import piece_tree
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.cache import content_key
from memorybank.bank.checkout import ask_git
from memorybank.bank.workspace import LOCATIONS, Workspace, find_workspace, flag_for, nearest_to, other_banks
from memorybank.errors import MbError
from memorybank.markdown.blocks import Block
from memorybank.markdown.digests import split_address
from memorybank.markdown.duplicates import Wordings
from memorybank.markdown.lines import line_end, short_hash, split_lines
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import Tree
from memorybank.memory.distilled import ReplacedFile
from memorybank.memory.memory import Memory, Record, complete_id
from memorybank.memory.orphans import find_orphans
from memorybank.words.display import shorten

# A file as if it had never been compressed.


class Unfolded:
    """Line numbers are those of the expansion, unless they are called live."""

    def __init__(self, memory: Memory, file: BankFile) -> None:
        self.file, self._bank = file, memory.bank
        self.went_whole = file.path in memory.archived_files and not file.content.exists
        self.live_lines = split_lines(file.text)
        self.fault: MbError | None = None
        """Why its digests cannot be expanded. Then they stay as they are."""
        try:
            self.expansion = self._expand(memory)
        except MbError as error:
            self.fault = error
            self.expansion = Expansion(
                self.live_lines, line_end(file.text), origins=range(len(self.live_lines))
            )
        self.lines = self.expansion.lines

    @functools.cached_property
    def tree(self) -> Tree:
        if self.expansion.text == self.file.text:
            return self._bank.tree(self.file)
        return Tree(self.expansion.text, self._bank.workspace.config.conventions, file=self.file.path)

    @functools.cached_property
    def archived(self) -> set[int]:
        """The lines that are in the archive."""
        return archived_lines(self.expansion.placed)

    def _expand(self, memory: Memory) -> Expansion:
        if self.went_whole:
            return expand_whole_file(memory.archived_files[self.file.path], memory.archives.lineage)
        return memory.expand(self.file)

    @functools.cached_property
    def wordings(self) -> Wordings:
        return Wordings(self.tree, has_role=bool(self.file.role))

    @functools.cached_property
    def live_line(self) -> dict[int, int]:
        """For each line that is live, even if it was typed into a digest, its live number."""
        return {at: live for at, live in enumerate(self.expansion.origins) if live >= 0}

    @functools.cached_property
    def line_of_live(self) -> dict[int, int]:
        return {live: at for at, live in self.live_line.items()}

    @functools.cached_property
    def _line_of_original(self) -> dict[Ref, int]:
        return {placed.original.ref: placed.start for placed in self.expansion.placed}

    def block_at(self, line: int) -> Block | None:
        return next(iter(self.tree.blocks_in(line, line + 1)), None)

    def live_block(self, live_line: int) -> Block | None:
        """The block that begins on this live line. None for a digest, and for what mb wrote in one."""
        return self.block_at(self.line_of_live[live_line]) if live_line in self.line_of_live else None

    def archived_block(self, ref: Ref, line: int = 0) -> Block | None:
        """The block that begins so many lines into an original."""
        return self.block_at(self._line_of_original[ref] + line) if ref in self._line_of_original else None

    def shown_line(self, line: int) -> int:
        """Where a reader finds a line: its live number from 1, or that of its digest."""
        if line in self.live_line:
            return self.live_line[line] + 1
        for expanded in self.expansion.digests:
            if any(placed.start <= line < placed.end for placed in expanded.placed):
                return expanded.digest.start + 1
        return 1


def end_of(block: Block, tree: Tree) -> int:
    """The line after a block and all that is in it. The file's footer is no part of its last section."""
    end = block.entry.end if block.entry else block.end
    for footer in tree.outline.footers:
        if block.start < footer < end and end == tree.blocks[-1].end:
            inner = tree.blocks_in(block.start, footer)
            end = max(
                (each.entry.end if each.entry and each is not block else each.own_end) for each in inner
            )
    return end


# Find the block that an id names, and the id of a block, live or archived.

_MOST_LISTED = 8


class Target(NamedTuple):
    """A block that the bank holds now."""

    unfolded: Unfolded
    block: Block
    record: Record | None = None
    """If it is an entry."""

    @property
    def id(self) -> str:
        return self.record.entry.id if self.record else self.unfolded.tree.ids[self.block]

    @property
    def former_id(self) -> str:
        """What an earlier release called it."""
        return self.block.entry.former_id if self.block.entry else self.unfolded.tree.place_ids[self.block]

    @property
    def file(self) -> str:
        return self.unfolded.file.path

    @property
    def line(self) -> int:
        """From 1. For an archived block, the line of its digest."""
        return self.unfolded.shown_line(self.block.start)

    @property
    def is_archived(self) -> bool:
        return self.block.start in self.unfolded.archived


class Shelved(NamedTuple):
    """A block of an original that no digest stands for: it was retired, restored or orphaned."""

    ref: Ref
    tree: Tree
    block: Block


class _FileIds(NamedTuple):
    """What is cached of a file, so that only one which has the wanted id is parsed."""

    ids: list[str]
    place_ids: list[str]
    by_address: dict[str, str]
    """Empty where nothing of the file is archived."""


def address_of(line: int, ref: Ref | None = None) -> str:
    """Names the block on a line of a live file or of an original, for `Lookup.id_at`."""
    return f"{ref.archive}/{ref.at}:{line}" if ref else f":{line}"


def _archived_addresses(expansion: Expansion, tree: Tree) -> Iterator[tuple[str, Block]]:
    for start, end, original, _ in expansion.placed:
        for block in tree.blocks_from(start, end):
            yield address_of(block.start - start, original.ref), block


def _addresses(unfolded: Unfolded) -> Iterator[tuple[str, Block]]:
    live = unfolded.live_line
    yield from ((address_of(live[b.start]), b) for b in unfolded.tree.blocks if b.start in live)
    yield from _archived_addresses(unfolded.expansion, unfolded.tree)


class Lookup:
    def __init__(self, memory: Memory) -> None:
        self.memory, self._bank, self._archives = memory, memory.bank, memory.archives
        self._unfolded: dict[str, Unfolded] = {}
        self._file_ids: dict[str, _FileIds] = {}
        self._distilled_ids: dict[str, dict[str, str]] = {}
        self.paths = list(dict.fromkeys([*self._bank.files, *memory.archived_files]))
        """Those of the live files, and of those that went whole."""

    def unfolded(self, path: str) -> Unfolded:
        if path not in self._unfolded:
            self._unfolded[path] = Unfolded(self.memory, self.memory.file_at(path))
        return self._unfolded[path]

    def _ids_of(self, path: str) -> _FileIds:
        def read() -> _FileIds:
            unfolded = self.unfolded(path)
            tree = unfolded.tree
            is_folded = unfolded.went_whole or self._bank.outline(unfolded.file).digests
            addresses = _addresses(unfolded) if is_folded else ()
            return _FileIds(
                [tree.ids[block] for block in tree.blocks],
                [tree.place_ids[block] for block in tree.blocks],
                {address: tree.ids[block] for address, block in addresses},
            )

        if path not in self._file_ids:
            self._file_ids[path] = _FileIds(
                *self._bank.per_file("ids", self.memory.file_at(path), read, archived=True)
            )
        return self._file_ids[path]

    # From a block to its id

    def id_at(self, path: str, address: str) -> str:
        """The id of a block of a file that is partly archived. Empty for a line that mb wrote in a digest."""
        name, _, place = address.partition("/")
        if place and self._is_shelved(ref := Ref(name, int(place.partition(":")[0]))):
            ids = self.shelved_ids(ref)
            return next((id for block, id in ids.items() if address_of(block.start, ref) == address), "")
        return self._ids_of(path).by_address.get(address, "")

    def ids_in(self, tree: Tree, ref: Ref | None = None) -> dict[Block, str]:
        """Those of the blocks of a live file's tree, or of an original's."""
        if not ref and not tree.outline.digests:
            return tree.ids
        return {
            block: tree.ids[block]
            if block.entry or block.digest
            else self.id_at(tree.file, address_of(block.start, ref))
            for block in tree.blocks
        }

    def ids_of_original(self, record: Record) -> Iterator[str]:
        """Those of the blocks in an original that a digest stands for."""
        addresses = (address_of(line, record.ref) for line in range(record.text.count("\n") + 1))
        return filter(None, (self.id_at(record.file, address) for address in addresses))

    def id_of(self, record: Record) -> str:
        """Undated text that is archived goes by its first block."""
        has_a_file = record.ref in self.memory.reachable or record.ref in self.memory.distilled.refs
        if record.entry.form != UNDATED or not has_a_file:
            return record.entry.id
        return self.id_at(record.file, address_of(0, record.ref)) or record.entry.id

    # From an id to its block

    def all_ids(self) -> Iterator[str]:
        """Those of every block and note, and the names of the archives, which are their digests'."""
        yield from (record.entry.id for record in (*self.memory.records, *self.memory.retired))
        yield from self.memory.aliases
        yield from self._archives.names
        for path in self.paths:
            yield from (id for id in self._ids_of(path).ids if "." not in id)
        for retired in self._archives.retired:
            yield from retired.retirement.ids.split()
        for replaced in self.memory.distilled.replaced.values():
            yield from self._ids_before_distilling(replaced).values()

    def full_id(self, typed: str, others: Iterable[str] = ()) -> str:
        """The id that begins as typed. `others` are those of things that are no blocks, such as problems."""
        id = complete_id(typed, lambda: [*self.all_ids(), *self.memory.forgotten, *others])
        return complete_id(id, self._former_ids)

    def _former_ids(self) -> Iterator[str]:
        yield from (record.entry.former_id for record in self.memory.records)
        for path in self.paths:
            yield from self._ids_of(path).place_ids

    def records(self, id: str) -> list[Record]:
        """The entries and notes with this id. Finding them parses no file."""
        dated = [record for record in self.memory.records if record.entry.form != UNDATED]
        found = [record for record in dated if id in record.entry.all_ids]
        if found or self.is_spent(id):
            return found
        return [record for record in dated if record.entry.former_id == id]

    def of_record(self, record: Record) -> Target | None:
        if record.entry.form == "commit":
            return None
        unfolded = self.unfolded(record.file)
        block = unfolded.archived_block(record.ref) if record.ref else unfolded.live_block(record.line - 1)
        return Target(unfolded, block, record if record.entry.form != UNDATED else None) if block else None

    def of_records(self, records: Iterable[Record]) -> list[Target]:
        return list(filter(None, map(self.of_record, records)))

    def _where(self, ids_in: Callable[[str], Sequence[str]], id: str) -> list[Target]:
        """`ids_in` gives an id for each block of a file."""
        targets = []
        for path in self.paths:
            for at in (at for at, each in enumerate(ids_in(path)) if each == id):
                unfolded = self.unfolded(path)
                if not (block := unfolded.tree.blocks[at]).is_in_digest:
                    targets.append(Target(unfolded, block))
        return targets

    def _ids_by_position(self, path: str) -> list[str]:
        """These tell apart blocks that share an id, for as long as the file does not change."""
        version = self._bank.unfolded_key(self.memory.file_at(path))
        return [short_hash(f"{path} {version} {at}", 8) for at in range(len(self._ids_of(path).ids))]

    def _with_record(self, target: Target) -> Target:
        records = self.records(target.block.entry.id) if target.block.entry else []
        same = (each for each in map(self.of_record, records) if each and each.block is target.block)
        return next(same, target)

    def targets(self, id: str) -> list[Target]:
        """Each block with this id, live or behind a digest."""
        if records := self.records(id):
            return self.of_records(records)
        targets = self._where(lambda path: self._ids_of(path).ids, id)
        return targets or list(map(self._with_record, self._where(self._ids_by_position, id)))

    def undated_among(self, ids: Set[str]) -> list[Target]:
        """The blocks with these ids that are no entries, live or behind a digest."""
        found = {id for path in self.paths for id in self._ids_of(path).ids if id in ids}
        targets = (each for id in sorted(found) for each in self._where(lambda p: self._ids_of(p).ids, id))
        return [target for target in targets if not target.block.entry]

    def by_former_id(self, id: str) -> list[Target]:
        """The undated blocks that an earlier release would have given this id."""
        if self.is_spent(id):
            return []
        records = (record for record in self.memory.records if record.entry.id == id)
        found = self.of_records(records)
        found += self._where(lambda path: self._ids_of(path).place_ids, id)
        return list({target.block: target for target in found}.values())

    def is_spent(self, id: str) -> bool:
        """Whether what had this id was closed, edited or forgotten."""
        retired = (each for each in self._archives.retired if each.retirement.how != How.TICKED)
        return id in self.memory.forgotten or any(id in (each.entry.id, each.place_id) for each in retired)

    def to_change(self, id: str) -> list[Target]:
        """The one block that a write may take this id to mean, or the copies of one note. Else it raises."""
        if targets := self.targets(id):
            if len(targets) > 1 and not self.are_one_note(targets):
                raise self.too_many(id, targets)
        elif (targets := self.by_former_id(id)) and (targets[1:] or targets[0].block.children):
            raise MbError(
                f"{id} does not say which text it means, so nothing was written.",
                f"Pass the id that the text has now: {self.listed(targets)}",
            )
        return targets

    def are_one_note(self, targets: Sequence[Target]) -> bool:
        are_notes = all(target.record and target.record.entry.category for target in targets)
        return are_notes and len({target.unfolded.wordings.key(target.block) for target in targets}) == 1

    def too_many(self, id: str, targets: Sequence[Target]) -> MbError:
        return MbError(
            f"{len(targets)} blocks have the id {id}, so nothing was written.",
            f"Pass the id of the one that you mean: {self.listed(targets)}",
        )

    def listed(self, targets: Sequence[Target]) -> str:
        """`ab12cd34 (techContext.md:7, under Staging)` for the first few, with an id that only it has."""
        places = []
        for target in targets[:_MOST_LISTED]:
            tree, id = target.unfolded.tree, target.id
            if len(self.targets(id)) > 1:
                id = self._ids_by_position(target.file)[tree.blocks.index(target.block)]
            about = [f"{target.file}:{target.line}"]
            if heading := next((outer for outer in target.block.ancestors() if outer.level), None):
                about.append(f"under {shorten(own_words(tree, heading), 40)}")
            about += ["archived"] if target.is_archived else []
            about += ["closed"] if target.record and target.record.closed else []
            places.append(f"{id} ({', '.join(about)})")
        return ", ".join(places) + (", …" if targets[_MOST_LISTED:] else "")

    # Text that no digest stands for

    def own_archives(self) -> Iterator[str]:
        """The readable archives of this bank, and not those of another with the same root."""
        in_use = {ref.archive for ref in self.memory.reachable}
        for name in self._archives.names:
            with contextlib.suppress(MbError):
                if self._archives.is_own(self._archives.stored(name)) or name in in_use:
                    yield name

    def _is_shelved(self, ref: Ref) -> bool:
        return ref not in self.memory.reachable or ref in self.memory.other_versions

    def shelved_originals(self) -> Iterator[tuple[Ref, Piece]]:
        for name in self.own_archives():
            for at, piece in enumerate(self._archives.stored(name).pieces):
                if piece.form and self._is_shelved(Ref(name, at)):
                    yield Ref(name, at), piece

    def tree_of(self, ref: Ref) -> Tree:
        """That of an original, as it is stored."""
        archive = self._archives.stored(ref.archive)
        return piece_tree(archive.pieces[ref.at], self._archives.entries(ref.archive)[ref.at], archive.file)

    def _ids_before_distilling(self, replaced: ReplacedFile) -> dict[str, str]:
        """By address, the ids that the blocks had in their file."""

        def read() -> dict[str, str]:
            expansion = self.memory.distilled.expansion(replaced.name)
            tree = Tree(expansion.text, self._bank.workspace.config.conventions, file=replaced.path)
            return {address: tree.ids[block] for address, block in _archived_addresses(expansion, tree)}

        if replaced.name not in self._distilled_ids:
            key = content_key(repr(self._bank.archive_keys))
            self._distilled_ids[replaced.name] = self._bank.cache.memo("old-ids", replaced.name, key, read)
        return self._distilled_ids[replaced.name]

    def shelved_ids(self, ref: Ref, tree: Tree | None = None) -> dict[Block, str]:
        """Retired and distilled text keep the ids that they had. Any other has only its place ids."""
        tree = tree or self.tree_of(ref)
        if replaced := self.memory.distilled.refs.get(ref):
            by_address = self._ids_before_distilling(replaced)
            return {block: by_address.get(address_of(block.start, ref), "") for block in tree.blocks}
        retirement = self._archives.stored(ref.archive).pieces[ref.at].retired
        had = retirement.ids.split() if retirement else []
        return dict(zip(tree.blocks, had, strict=True)) if len(had) == len(tree.blocks) else tree.place_ids

    def shelved(self, id: str) -> Iterator[Shelved]:
        for ref, _ in self.shelved_originals():
            tree = self.tree_of(ref)
            ids = self.shelved_ids(ref, tree)
            yield from (Shelved(ref, tree, b) for b in tree.blocks if id in (ids[b], tree.ids[b]))

    def before_distilling(self, id: str) -> tuple[ReplacedFile, Tree, Block] | None:
        """The block with this id in the text that `mb distill` has replaced, with its file."""
        for replaced in self.memory.distilled.replaced.values():
            if id in self._ids_before_distilling(replaced).values():
                text = self.memory.distilled.expansion(replaced.name).text
                tree = Tree(text, self._bank.workspace.config.conventions, file=replaced.path)
                return replaced, tree, next(block for block in tree.blocks if tree.ids[block] == id)
        return None

    def retired(self, id: str) -> Retired | None:
        """The last closed or edited text that is, or holds, the block with this id."""
        newest_first = self._archives.retired[::-1]
        for each in newest_first:
            if id in (each.entry.id, each.entry.former_id, each.place_id):
                return each
        for each in newest_first:
            if id in (each.retirement.ids.split() or self.tree_of(each.ref).place_ids.values()):
                return each
        return None

    def why_not_found(self, id: str) -> MbError:
        if retired := self.retired(id):
            return _changed_since(id, retired)
        if id in self.memory.forgotten:
            return MbError(f"{id} was deleted with `mb forget`.", "Git history may still have its text.")
        if split_address(id)[0] in self._archives.names:
            return MbError(
                f"{id} is a digest, which only stands for other text.",
                "`mb search WORDS` gives the id of the original, and the digest then follows it.",
            )
        for record in self.records(id):
            if record.ref and (fault := self.unfolded(record.file).fault):
                return MbError(f"{record.file} cannot be changed. {fault.message}", fault.hint)
            return MbError(
                f"{id} is a note in a commit's message, which cannot be edited.",
                f"Write it anew with `mb update`, and add --closes {id}.",
            )
        if self.before_distilling(id):
            return MbError(
                f"{id} is text that `mb distill` has replaced. It is no longer served, and stays as it was.",
                "`mb search --live WORDS` gives the id of what the bank says now.",
            )
        if any(record.entry.id == id for record in find_orphans(self.memory)):
            return MbError(f"{id} is archived, but no digest points at it.", "Run `mb check --repair` first.")
        unknown = MbError(
            f"No block has the id '{id}'. An id changes with the block's text.",
            "`mb search WORDS` and `mb show FILE` give ids.",
        )
        return no_such_id(self._bank.workspace, id, unknown)


def _changed_since(id: str, retired: Retired) -> MbError:
    retirement = retired.retirement
    if retirement.how == How.EDITED:
        hint = f"Read it again: mb show {retirement.successor or shlex.quote(retired.file)}"
        return MbError(f"{id} has changed since it was read: it was edited on {retirement.on}.", hint)
    return MbError(f"{id} was closed on {retirement.on}.", f"`mb show {id}` has its text.")


# An id that another bank has.


def _banks_in_reach(workspace: Workspace) -> Iterator[Workspace | MbError | None]:
    """Those that `mb context` may have drawn on here. The packages' are found by their tracked files."""
    if workspace.is_personal:
        workspace = find_workspace(None, Path.cwd(), required=False)
        yield workspace
    yield from other_banks(workspace)
    patterns = (f"*/{location}/*.md" for location in LOCATIONS)
    listed = "" if workspace.is_alone else ask_git(workspace.root, "ls-files", "-z", "--", *patterns)
    for folder in {(workspace.root / path).parent for path in (listed or "").split("\0") if path}:
        yield nearest_to(workspace, folder)


def no_such_id(workspace: Workspace, id: str, otherwise: MbError) -> MbError:
    """The error that says which flag the id needs, if another bank has it."""
    seen = {workspace.bank}
    with contextlib.suppress(MbError):
        for other in _banks_in_reach(workspace):
            if isinstance(other, Workspace) and other.has_bank and other.bank not in seen:
                seen.add(other.bank)
                if any(each.startswith(id) for each in Lookup(Memory(Bank(other, dry_run=True))).all_ids()):
                    whose = "your personal bank" if other.is_personal else str(other.bank)
                    flag = flag_for(other, Path.cwd() if workspace.is_personal else workspace.cwd)
                    instead = " in place of --personal" if workspace.is_personal else ""
                    return MbError(f"{id} is in {whose}, and not in this bank.", f"Pass {flag}{instead}.")
    return otherwise
