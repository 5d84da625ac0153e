"""`mb check --repair`: resolve leftover conflicts, and bring back what rewrites have dropped."""

import contextlib
import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from memorybank.archive.contents import (
    Archive,
    Part,
    Piece,
    Place,
    Ref,
    Slot,
    WrittenLine,
    line_hash,
)
from memorybank.archive.format import parse_archive
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, decode
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import MbError
from memorybank.features.check.put_back import ready_for_more, sources
from memorybank.features.forget.forget import forget
from memorybank.features.guard.guard import LOST, compare_with, lost_since
from memorybank.features.guard.held import Held, holdings_in, outermost
from memorybank.features.merge.diff3 import Versions
from memorybank.features.merge.merge import reads_back, resolve, sides_of, with_ended_lines
from memorybank.features.merge.node_merge import Sibling, arrange
from memorybank.features.merge.nodes import TITLE, Node, NodeKind, read_nodes
from memorybank.git.revisions import Repository, Snapshot
from memorybank.markdown import digests
from memorybank.markdown.digests import split_address
from memorybank.markdown.lines import heading_level, line_end, with_line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.pins import with_marker
from memorybank.markdown.tree import Tree, fragment_tree, open_tasks
from memorybank.memory.memory import Memory
from memorybank.memory.orphans import find_orphans
from memorybank.memory.resurfaced import forgotten_but_back

# Fetch from git's history the archives that the bank needs and lacks, as after a cherry-pick.


def _needed_by(archive: Archive) -> set[str]:
    """The archives that its digests refer to."""
    names: set[str] = set()
    for part in filter(None, archive.parts):
        names.update(slot.ref.archive for slot in part.slots if isinstance(slot, Slot))
        names.update(part.files)
        names.update(split_address(earlier)[0] for earlier in part.after)
    return names


def _missing_archives(memory: Memory, repository: Repository, snapshot: Snapshot) -> dict[str, Change]:
    """By name, each archive that a marker needs, and if anything is lost, each that the snapshot had."""
    folder = repository.name(repository.workspace.root / ".mb/archive")
    wanted = deque(fault.digest.archive for fault in memory.faults)
    wanted += (name for path in memory.distilled.faults for name in memory.distilled.marked[path])
    if lost_since(memory, repository, snapshot):
        wanted += [PurePosixPath(name).stem for name in snapshot if name.startswith(f"{folder}/")]
    seen, missing = set(), {}
    while wanted:
        name = wanted.popleft()
        if name in seen:
            continue
        seen.add(name)
        try:
            file = memory.archives.file(name)
            data = file.data or repository.last_version(f"{folder}/{name}.md")
            if not data:
                continue
            wanted += sorted(_needed_by(parse_archive(name, decode(data, name))))
        except MbError:
            continue  # the check that follows names an archive that cannot be read
        if not file.exists:
            missing[name] = Change(file.path, None, data)
    return missing


# Give a new digest to archived text that no digest points at, as when a rewrite has dropped the markers.

_NO_SECTION = "Earlier Entries"
"""The heading for originals that stood in no known kind of section."""


class Orphan(NamedTuple):
    ref: Ref
    piece: Piece


Group = list[Orphan]
"""Those that get one digest: they stood in one kind of section, with one level of heading."""


class Reattached(NamedTuple):
    text: str
    archive: Change
    """It holds no text: it only lists the originals that older ones hold."""


def _keys_by_file(memory: Memory, ids: Collection[str]) -> dict[str, set[str]]:
    """The keys of the originals that have these ids. One that several files had goes to the first."""
    keys: dict[str, set[str]] = defaultdict(set)
    seen = set()
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            archive = memory.archives.load(name)
            for piece, entry in zip(archive.pieces, memory.archives.entries(name), strict=True):
                if entry and entry.id in ids and piece.key not in seen:
                    keys[archive.file].add(piece.key)
                    seen.add(piece.key)
    return keys


def _old_digests(memory: Memory, path: str) -> Iterator[list[list[Orphan]]]:
    """For each digest that the file ever had, its originals, in runs that stood together."""
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            archive = memory.archives.load(name)
            if archive.file != path:
                continue
            for number in range(1, len(archive.parts) + 1):
                slots = memory.archives.lineage.at(digests.address(name, number)).slots
                runs = []
                for _, together in itertools.groupby(slots, key=lambda slot: slot.place._replace(level=0)):
                    runs.append([Orphan(slot.ref, memory.piece(slot.ref)) for slot in together])
                yield runs


def _wanted_runs(memory: Memory, path: str, keys: Collection[str]) -> Iterator[list[Orphan]]:
    """The originals with these keys and what lay between them, in the order of the digest that had most."""

    def count_wanted(runs: list[list[Orphan]]) -> int:
        return sum(orphan.piece.key in keys for orphan in itertools.chain(*runs))

    taken = set()
    for run in itertools.chain(*sorted(_old_digests(memory, path), key=count_wanted, reverse=True)):
        wanted = []
        took_previous = False
        for ref, piece in run:
            is_wanted = piece.key in keys or (took_previous and not piece.form)
            took_previous = is_wanted and (piece.key, piece.copy) not in taken
            if took_previous:
                taken.add((piece.key, piece.copy))
                wanted.append(Orphan(ref, piece))
        if wanted:
            yield wanted


def _orphans_by_file(memory: Memory, ids: Collection[str]) -> Iterator[tuple[str, list[Group]]]:
    """The archived originals that have these ids, by the file that they came from."""
    for path, keys in _keys_by_file(memory, ids).items():
        groups: dict[tuple[str, int], Group] = defaultdict(list)
        for run in _wanted_runs(memory, path, keys):
            first = run[0].piece
            groups[first.section, heading_level(first.text)] += run
        if groups:
            yield path, list(groups.values())


def _lead(name: str, group: Group) -> str:
    dates = [piece.date for _, piece in group if piece.date]
    entries = sum(bool(piece.form) for _, piece in group)
    level = heading_level(group[0].piece.text)
    return digests.with_pointer(digests.history_lead(level, entries, dates), name)


def _tasks(group: Group) -> dict[str, Ref]:
    """The open tasks, which the digest carries, each with where it is from."""
    tasks: dict[str, Ref] = {}
    for ref, piece in group:
        tree = fragment_tree(piece.text)
        for task in open_tasks(tree, 0, len(tree.lines)):
            tasks.setdefault(digests.escape_markers(task.text), ref)
    return tasks


def _part(group: Group) -> Part:
    """What the archive says of the digest. A line's hash does not depend on the archive that it names."""
    written = [WrittenLine(line_hash(_lead(digests.COSTLIEST_NAME, group)))]
    written += [WrittenLine(line_hash(task), (source,)) for task, source in _tasks(group).items()]
    return Part([Slot(Place(), ref) for ref, _ in group], written)


def _digest(name: str, group: Group) -> str:
    """It says only what it stands for, and carries the open tasks."""
    tasks = list(_tasks(group))
    body = [_lead(name, group), "", *tasks] if tasks else [_lead(name, group)]
    return "\n".join([digests.begin_marker(name, ""), *body, digests.END, ""])


def _section_for(file: Node, first: Piece, conventions: Conventions) -> Node | None:
    """A section of the kind that this original came from, high enough to hold its heading."""
    level = heading_level(first.text)
    for node in file.below():
        if node.kind is NodeKind.SECTION and (not level or node.level < level):
            title = node.text.strip("#=- \r\n")
            if conventions.kind_of(title) == first.section if first.section else title == _NO_SECTION:
                return node
    return None


def _add_children(parent: Node, added: list[Node], newline: str) -> None:
    """Place the nodes by merging them in, as if another branch had added them."""
    versions = Versions([], parent.children, added)
    # The merge pairs nodes by a key. These are all different, so each is its own.
    siblings = versions.map(lambda nodes: [Sibling(node, node) for node in nodes])
    parent.children = arrange({node: node for node in (*parent.children, *added)}, siblings, newline)


def _with_digest(text: str, digest: str, first: Piece, conventions: Conventions) -> str | None:
    """None if the digest would not be read as one there. `first` is the first of its originals."""
    newline, level = line_end(text), heading_level(first.text)
    file = read_nodes(ready_for_more(text, newline), conventions)
    parent = _section_for(file, first, conventions)
    if parent is None:
        title = next((node for node in file.children if node.key == TITLE), None)
        parent = title if title and level != 1 else file
        if level not in (1, 2):
            heading = conventions.title_of(first.section) if first.section else _NO_SECTION
            digest = f"## {heading}\n\n{digest}"
    _add_children(parent, read_nodes(with_line_end(f"\n{digest}", newline), conventions).children, newline)
    return file.render() if reads_back(file, conventions) else None


def _reattach(memory: Memory, file: BankFile, groups: Sequence[Group]) -> Reattached | None:
    """The file with a digest for each group, if all of them can be added."""
    workspace = memory.bank.workspace
    archive = Archive(workspace.bank_name, file.path, line_end(file.text), [], list(map(_part, groups)))
    name, stored = memory.archives.add(archive)
    text = file.text
    for number, group in enumerate(groups, 1):
        digest = _digest(digests.address(name, number), group)
        added = _with_digest(text, digest, group[0].piece, workspace.config.conventions)
        if added is None:
            return None
        text = added
    return Reattached(text, stored)


# `mb check --repair`: resolve leftover conflicts, and bring back what rewrites have dropped.

_CONFLICT = "conflict-markers"


class Repaired(NamedTuple):
    code: str
    """That of the finding which it mends."""
    file: str
    entries: int = 0
    """How many entries or other blocks it concerns."""


class _Repair:
    """Changes the bank in memory. Each step reads it as the last one has left it."""

    def __init__(self, bank: Bank, repository: Repository | None, snapshot: Snapshot) -> None:
        self._bank, self._repository, self._snapshot = bank, repository, snapshot
        self._conventions = bank.workspace.config.conventions
        self._unedited: dict[str, BankFile] = {}
        self._new_archives: list[Change] = []
        self.repaired: list[Repaired] = []

    @property
    def changes(self) -> list[Change]:
        files = self._bank.files
        edits = [file.content.changed_to(files[path].text) for path, file in self._unedited.items()]
        return self._new_archives + edits

    def _edit(self, file: BankFile, text: str, code: str, entries: int = 0) -> None:
        self._unedited.setdefault(file.path, file)
        self._bank.files[file.path] = self._bank.edited(file, text)
        self.repaired.append(Repaired(code, file.path, entries))

    def _conflict_lines(self, file: BankFile) -> list[int]:
        return [flaw.line for flaw in self._bank.outline(file).flaws if flaw.kind == _CONFLICT]

    def _file_to_add_to(self, path: str) -> BankFile | None:
        """None if it has conflicts or is not the bank's: an archive names its file, and is not trusted."""
        try:
            file = self._bank.file_at(path)
        except (MbError, ValueError):
            return None
        is_in_bank = path in self._bank.files or file.content.path == self._bank.workspace.bank / path
        if not is_in_bank or PurePosixPath(path).is_absolute() or self._conflict_lines(file):
            return None
        return file

    def _lost(self, memory: Memory) -> list[Held]:
        if not self._repository or not self._snapshot:
            return []
        return compare_with(memory, self._repository, self._snapshot)

    def resolve_conflicts(self) -> None:
        repository = self._repository
        for file in list(self._bank.files.values()):
            sides = sides_of(file.text, self._conflict_lines(file))
            if not sides:
                continue
            path = self._bank.workspace.bank / file.path
            base = repository.merge_base(repository.name(path), sides.marker) if repository else None
            text = resolve(sides, base, self._conventions)
            if text is not None:
                self._edit(file, text, _CONFLICT)

    def put_back_lost(self) -> None:
        memory, repository = Memory(self._bank), self._repository
        lost = self._lost(memory)
        if not repository or not lost:
            return
        held_then = holdings_in(self._snapshot, repository, memory).blocks
        with repository.bank_of(self._snapshot) as then:
            wanted = sources(lost, Memory(then), held_then, memory.forgotten)
        for path, source in wanted.items():
            if file := self._file_to_add_to(path):
                text = source.put_into(file.text, self._conventions)
                if text != file.text:
                    self._edit(file, text, LOST, len(outermost(source.blocks)))

    def put_back_markers(self) -> None:
        """A distilled file that was written anew by hand has lost the one line that leads to its old text."""
        memory = Memory(self._bank)
        orphans = {record.ref for record in find_orphans(memory)}
        for replaced in memory.distilled.unmarked(orphans) if orphans else ():
            if memory.archives.is_own(replaced.archive) and (file := self._file_to_add_to(replaced.path)):
                tree = Tree(with_ended_lines(file.text, line_end(file.text)), self._conventions)
                self._edit(file, with_marker(tree, replaced.name), "orphaned-archive", 1)

    def reattach_orphans(self) -> None:
        memory = Memory(self._bank)
        lost = (id for block in self._lost(memory) for id in (block.id, block.former_id))
        ids = set(lost) | {record.entry.id for record in find_orphans(memory)}
        if not ids:
            return
        for path, groups in list(_orphans_by_file(memory, ids)):
            file = self._file_to_add_to(path)
            if file and (reattached := _reattach(memory, file, groups)):
                self._new_archives.append(reattached.archive)
                entries = [orphan for group in groups for orphan in group if orphan.piece.form]
                self._edit(file, reattached.text, "orphaned-archive", len(entries))


def _fetch_archives(
    workspace: Workspace, repository: Repository | None, snapshot: Snapshot, *, dry_run: bool
) -> tuple[list[Repaired], str | None]:
    if not repository:
        return [], None

    def plan() -> tuple[list[Change], list[Repaired]]:
        missing = _missing_archives(Memory(Bank(workspace, dry_run=dry_run)), repository, snapshot)
        fetched = [Repaired("missing-archive", f".mb/archive/{name}.md") for name in missing]
        return list(missing.values()), fetched

    return write(workspace, plan, dry_run=dry_run, deed=Deed("check --repair"))


def _forget_again(workspace: Workspace, *, dry_run: bool) -> tuple[list[Repaired], str]:
    """An archive from git or from another branch may hold what was forgotten. Live text is left alone."""
    resurfaced = forgotten_but_back(Memory(Bank(workspace, dry_run=dry_run)))
    live_ids = {each.id for each in resurfaced if not each.is_archived}
    file_by_id = {each.id: each.file for each in resurfaced if each.id not in live_ids}
    if not file_by_id:
        return [], ""
    diff = forget(workspace, sorted(file_by_id), dry_run=dry_run).diff
    counts = Counter(file_by_id.values())
    return [Repaired("forgotten-entry", file, count) for file, count in counts.items()], diff or ""


def repair(
    workspace: Workspace,
    repository: Repository | None,
    snapshot: Snapshot,
    *,
    damage: bool,
    loss: bool,
    dry_run: bool,
) -> tuple[list[Repaired], str | None]:
    """What was mended, and for a dry run the diff. `snapshot` is what lost text comes back from."""
    fetched, fetch_diff = _fetch_archives(workspace, repository, snapshot, dry_run=dry_run)
    if fetched and dry_run:
        return fetched, fetch_diff  # the other steps would have to read them
    erased, erase_diff = _forget_again(workspace, dry_run=dry_run)

    def plan() -> tuple[list[Change], list[Repaired]]:
        work = _Repair(Bank(workspace, dry_run=dry_run), repository, snapshot)
        if damage:
            work.resolve_conflicts()
        if loss:
            work.put_back_lost()
        work.put_back_markers()
        work.reattach_orphans()
        return work.changes, work.repaired

    edited, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("check --repair"))
    return fetched + erased + edited, None if diff is None else erase_diff + diff
