"""`mb check --repair`: resolve leftover conflicts, and bring back what rewrites have dropped."""

from collections import Counter
from pathlib import PurePosixPath
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import MbError
from memorybank.features.check.missing_archives import missing_archives
from memorybank.features.check.orphans import orphans_by_file, reattach
from memorybank.features.check.put_back import sources
from memorybank.features.forget.forget import forget
from memorybank.features.guard.guard import LOST, compare_with
from memorybank.features.guard.held import Held, outermost
from memorybank.features.guard.holdings import holdings_in
from memorybank.features.merge.conflict_markers import resolve, sides_of
from memorybank.git.revisions import Repository, Snapshot
from memorybank.memory.health import forgotten_but_back
from memorybank.memory.memory import Memory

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

    def reattach_orphans(self) -> None:
        memory = Memory(self._bank)
        lost = (id for block in self._lost(memory) for id in (block.id, block.former_id))
        ids = set(lost) | {record.entry.id for record in memory.orphans}
        if not ids:
            return
        for path, groups in list(orphans_by_file(memory, ids)):
            file = self._file_to_add_to(path)
            if file and (reattached := reattach(memory, file, groups)):
                self._new_archives.append(reattached.archive)
                entries = [orphan for group in groups for orphan in group if orphan.piece.form]
                self._edit(file, reattached.text, "orphaned-archive", len(entries))


def _fetch_archives(
    workspace: Workspace, repository: Repository | None, snapshot: Snapshot, *, dry_run: bool
) -> tuple[list[Repaired], str | None]:
    if not repository:
        return [], None

    def plan() -> tuple[list[Change], list[Repaired]]:
        missing = missing_archives(Memory(Bank(workspace, dry_run=dry_run)), repository, snapshot)
        fetched = [Repaired("missing-archive", f".mb/archive/{name}.md") for name in missing]
        return list(missing.values()), fetched

    return write(workspace, plan, dry_run=dry_run, deed=Deed("check --repair"))


def _forget_again(workspace: Workspace, *, dry_run: bool) -> tuple[list[Repaired], str]:
    """An archive from git or from another branch may hold what was forgotten. Live text is left alone."""
    resurfaced = forgotten_but_back(Memory(Bank(workspace, dry_run=dry_run)))
    live_ids = {record.entry.id for record in resurfaced if not record.ref}
    file_by_id = {record.entry.id: record.file for record in resurfaced if record.entry.id not in live_ids}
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
        work.reattach_orphans()
        return work.changes, work.repaired

    edited, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("check --repair"))
    return fetched + erased + edited, None if diff is None else erase_diff + diff
