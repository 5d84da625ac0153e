"""`mb check --repair`: resolve leftover conflicts, and bring back what rewrites have dropped."""

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from memorybank.archive.anchors import line_hash
from memorybank.archive.contents import VERSION, Archive, Cited, Part, Piece, Ref, Slot, WrittenLine
from memorybank.archive.format import parse_archive
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, decode
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.check.put_back import attach, digest_lines, revive
from memorybank.features.forget.erase import unquoted
from memorybank.features.forget.forget import forget
from memorybank.features.guard.compare import find_lost
from memorybank.features.guard.guard import lost_since
from memorybank.features.guard.held import Held
from memorybank.features.guard.holdings import holdings, holdings_in
from memorybank.features.merge.conflict_markers import resolve, sides_of
from memorybank.git.revisions import Repository, Snapshot
from memorybank.markdown.digests import COSTLIEST_NAME, address, split_address
from memorybank.markdown.lines import heading_level, line_end
from memorybank.memory.memory import Memory

Stretch = list[tuple[Ref, Piece]]


class Repaired(NamedTuple):
    code: str
    """That of the finding which it mends."""
    file: str
    entries: int = 0
    """How many it concerns."""


def _needed_by(archive: Archive) -> set[str]:
    """The archives that its digests refer to."""
    names: set[str] = set()
    for part in filter(None, archive.parts):
        names.update(slot.ref.archive for slot in part.slots if isinstance(slot, Slot))
        names.update(part.files, (split_address(earlier)[0] for earlier in part.after))
    return names


def _missing_archives(
    memory: Memory, repository: Repository, snapshot: Snapshot
) -> Iterator[tuple[str, Change]]:
    """From git, each archive that a digest needs, and those that lost entries were in."""
    folder = repository.name(repository.workspace.root / ".mb/archive")
    wanted = [fault.digest.archive for fault in memory.faults]
    if lost_since(memory, repository, snapshot):
        wanted += [PurePosixPath(name).stem for name in snapshot if name.startswith(f"{folder}/")]
    for name in (wanted := list(dict.fromkeys(wanted))):
        with contextlib.suppress(MbError):
            file = memory.archives.file(name)
            if data := file.data or repository.last_version(f"{folder}/{name}.md"):
                wanted += sorted(_needed_by(parse_archive(name, decode(data, name))).difference(wanted))
                if not file.exists:
                    yield name, Change(file.path, None, data)


def _stretches(memory: Memory, path: str, keys: Collection[str]) -> Iterator[Stretch]:
    """The pieces with these keys and what lay between them, in the order of the digest that had most."""
    parts: list[list[Stretch]] = []
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            archive = memory.archives.load(name)
            for number in range(1, len(archive.parts) + 1) if archive.file == path else ():
                slots = memory.archives.lineage.at(address(name, number)).slots
                runs = itertools.groupby(slots, key=lambda slot: slot.anchors)
                parts.append([[(slot.ref, memory.piece(slot.ref)) for slot in run] for _, run in runs])
    parts.sort(key=lambda runs: -sum(piece.key in keys for run in runs for _, piece in run))
    taken: set[tuple[str, int]] = set()
    for run in itertools.chain(*parts):
        stretch: Stretch = []
        follows = False
        for ref, piece in run:
            wanted = piece.key in keys or (follows and not piece.form)
            follows = wanted and (piece.key, piece.copy) not in taken
            if follows:
                taken.add((piece.key, piece.copy))
                stretch.append((ref, piece))
        if stretch:
            yield stretch


def _part_for(group: Stretch) -> Part:
    """The record of a digest that says only what it stands for, and carries the open tasks."""
    written = []
    for text, source in digest_lines(COSTLIEST_NAME, [piece for _, piece in group]):
        sources = (Cited(group[source.piece][0], source.line),) if source else ()
        written += [WrittenLine(line_hash(text, VERSION), sources)] if text else []
    return Part([Slot((), ref) for ref, _ in group], written)


class _Repair:
    """Each step reads the bank as the last one has left it."""

    def __init__(self, bank: Bank, repository: Repository | None, snapshot: Snapshot) -> None:
        self._bank, self._repository, self._tree = bank, repository, snapshot
        self._conventions = bank.workspace.config.conventions
        self._before: dict[str, BankFile] = {}
        self._archives: list[Change] = []
        self.repaired: list[Repaired] = []

    @property
    def changes(self) -> list[Change]:
        files = self._bank.files
        return self._archives + [
            file.content.changed_to(files[path].text) for path, file in self._before.items()
        ]

    def _edit(self, file: BankFile, text: str, code: str, entries: int = 0) -> None:
        self._before.setdefault(file.path, file)
        self._bank.files[file.path] = self._bank.edited(file, text)
        self.repaired.append(Repaired(code, file.path, entries))

    def _conflicts(self, file: BankFile) -> list[int]:
        return [line for code, line, _ in self._bank.outline(file).flaws if code == "conflict-markers"]

    def _open(self, path: str) -> BankFile | None:
        """The file, if text can be added to it. An archive names its file, and cannot be trusted to."""
        with contextlib.suppress(MbError, ValueError):
            file = self._bank.file_at(path)
            within = path in self._bank.files or file.content.path == self._bank.workspace.bank / path
            if within and not PurePosixPath(path).is_absolute() and not self._conflicts(file):
                return file
        return None

    def _lost(self, memory: Memory) -> list[Held]:
        if not (self._repository and self._tree):
            return []
        return find_lost(
            holdings_in(self._tree, self._repository, memory), holdings(memory), memory.forgotten
        )

    def resolve_conflicts(self) -> None:
        repository = self._repository
        for file in list(self._bank.files.values()):
            if sides := sides_of(file.text, self._conflicts(file)):
                path = self._bank.workspace.bank / file.path
                base = repository.merge_base(repository.name(path), sides.marker) if repository else None
                if (text := resolve(sides, base, self._conventions)) is not None:
                    self._edit(file, text, "conflict-markers")

    def revive_lost(self) -> None:
        memory, repository = Memory(self._bank), self._repository
        if not repository or not (lost := self._lost(memory)):
            return
        # A digest may still say what has been forgotten since. Its other entries are then reattached.
        entries = holdings_in(self._tree, repository, memory).entries
        barred = {(entry.file, entry.line) for entry in entries if entry.id in memory.forgotten}
        for path in dict.fromkeys(entry.file for entry in lost):
            lines = [e.line - 1 for e in lost if e.file == path and (path, e.line) not in barred]
            if lines and (file := self._open(path)):
                id = self._tree[repository.name(self._bank.workspace.bank / path)]
                old = decode(repository.read([id])[id], path)
                old = unquoted(old, {id: id for id in memory.forgotten})
                if (text := revive(old, file.text, set(lines), self._conventions)) not in (None, file.text):
                    self._edit(file, text or "", "lost-entry", len(lines))

    def reattach_orphans(self) -> None:
        memory = Memory(self._bank)
        ids = {entry.id for entry in self._lost(memory)} | {record.entry.id for record in memory.orphans}
        keys: dict[str, set[str]] = defaultdict(set)
        for name in memory.archives.names if ids else ():
            with contextlib.suppress(MbError):
                archive = memory.archives.load(name)
                for piece, entry in zip(archive.pieces, memory.archives.entries(name), strict=True):
                    if entry and entry.id in ids:
                        keys[archive.file].add(piece.key)
        seen: set[str] = set()
        for path, wanted in keys.items():
            groups: dict[tuple[str, int], Stretch] = defaultdict(list)
            for stretch in _stretches(memory, path, wanted - seen):
                groups[stretch[0][1].section, heading_level(stretch[0][1].text)] += stretch
            seen |= wanted
            if groups and (file := self._open(path)):
                self._attach(memory, file, list(groups.values()))

    def _attach(self, memory: Memory, file: BankFile, groups: list[Stretch]) -> None:
        """The new archive holds no text: it only lists the pieces that older ones hold."""
        pieces = [[piece for _, piece in group] for group in groups]
        parts = [_part_for(group) for group in groups]
        bank = self._bank.workspace.bank_name
        name, stored = memory.archives.add(Archive(bank, file.path, line_end(file.text), [], parts))
        text: str | None = file.text
        for part, held in enumerate(pieces, 1):
            text = None if text is None else attach(text, address(name, part), held, self._conventions)
        if text is not None:
            self._archives.append(stored)
            self._edit(file, text, "orphaned-archive", sum(bool(p.form) for held in pieces for p in held))


def _fetch_archives(
    workspace: Workspace, repository: Repository, snapshot: Snapshot, *, dry_run: bool
) -> tuple[list[str], str | None]:
    def plan() -> tuple[list[Change], list[str]]:
        missing = dict(_missing_archives(Memory(Bank(workspace, dry_run=dry_run)), repository, snapshot))
        return list(missing.values()), list(missing)

    return write(workspace, plan, dry_run=dry_run)


def _forget_again(workspace: Workspace, *, dry_run: bool) -> tuple[list[Repaired], str]:
    """An archive from git or from another branch may hold what was forgotten. Live text is left alone."""
    back = Memory(Bank(workspace, dry_run=dry_run)).resurfaced
    live = {record.entry.id for record in back if not record.ref}
    files = {record.entry.id: record.file for record in back if record.entry.id not in live}
    diff = forget(workspace, sorted(files), dry_run=dry_run).diff if files else ""
    return [Repaired("forgotten-entry", *pair) for pair in Counter(files.values()).items()], diff or ""


def repair(
    workspace: Workspace,
    repository: Repository | None,
    snapshot: Snapshot,
    only: str | None,
    *,
    dry_run: bool,
) -> tuple[list[Repaired], str | None]:
    """What was mended, and for a dry run the diff. `snapshot` is what lost entries come back from."""
    names, diff = (
        _fetch_archives(workspace, repository, snapshot, dry_run=dry_run) if repository else ([], None)
    )
    fetched = [Repaired("missing-archive", f".mb/archive/{name}.md") for name in names]
    if fetched and dry_run:
        return fetched, diff  # the other steps would have to read them
    erased, erasure = _forget_again(workspace, dry_run=dry_run)

    def plan() -> tuple[list[Change], list[Repaired]]:
        work = _Repair(Bank(workspace, dry_run=dry_run), repository, snapshot)
        if only != "loss":
            work.resolve_conflicts()
        if only != "damage":
            work.revive_lost()
        work.reattach_orphans()
        return work.changes, fetched + erased + work.repaired

    repaired, diff = write(workspace, plan, dry_run=dry_run)
    return repaired, diff if diff is None else erasure + diff
