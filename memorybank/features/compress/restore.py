"""`mb restore`: put originals back: all of them, a file's, a digest's, or one block."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from memorybank.archive.contents import Damage
from memorybank.archive.expansion import Expansion, expand_whole_file
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, TextFile
from memorybank.bank.undo_history import Deed
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.markdown.digests import address
from memorybank.markdown.lines import ending, split_lines
from memorybank.memory.health import damaged_originals
from memorybank.memory.memory import Memory
from memorybank.reports import Finding

if TYPE_CHECKING:
    from memorybank.markdown.tree import Tree

_ID = re.compile(r"[0-9a-f]{4,8}(?:\.\d+)?")


class Restored(NamedTuple):
    path: str
    restored: int
    """How many originals came back: entries, and stretches of undated text."""
    whole_file: bool = False
    """Whether the file itself had been archived."""


@dataclass(frozen=True)
class RestoreReport:
    files: list[Restored]
    whole: bool
    """False if an archive has lost some of their originals."""
    warnings: list[Finding]
    diff: str | None = None


class _Restorer:
    """Gathers what is asked for, and then makes the changes that bring it back."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._bank = memory, memory.bank
        self._in_full: dict[str, None] = {}
        """The live files that get all of their originals back."""
        self._lines: dict[str, set[int]] = defaultdict(set)
        """For other live files, the lines of the expansion that come back."""
        self._files: dict[str, None] = {}
        """The archives of the files that come back."""
        self._expansions: dict[str, Expansion] = {}
        self._trees: dict[str, Tree] = {}

    def _expansion(self, path: str) -> Expansion:
        if path not in self._expansions:
            try:
                self._expansions[path] = self._memory.expand(self._bank.files[path])
            except MbError as error:
                raise MbError(f"{path} cannot be restored. {error.message}", error.hint) from None
        return self._expansions[path]

    def _tree(self, path: str) -> "Tree":
        from memorybank.markdown.tree import Tree

        if path not in self._trees:
            self._trees[path] = Tree(self._expansion(path).text, self._bank.workspace.config.conventions)
        return self._trees[path]

    def add_file(self, file: BankFile) -> None:
        """With the files that it lists, which nothing else would lead to."""
        if self._bank.outline(file).digests:
            self._in_full[file.path] = None
            for expanded in self._expansion(file.path).digests:
                self._files |= dict.fromkeys(expanded.record.part.files)

    def add(self, name: str) -> None:
        """A file, live or archived, or else an id."""
        inside = name.removeprefix(f"{self._bank.workspace.bank_name}/")
        archived = self._memory.archived_files
        if archive := archived.get(inside) or archived.get(f"{inside}.md"):
            self._files[archive] = None
        elif _ID.fullmatch(name.lower()) and f"{name}.md" not in self._bank.files:
            self._add_id(name)
        else:
            self.add_file(self._bank.resolve(name))

    def _add_digest(self, id: str) -> bool:
        for path, file in self._bank.files.items():
            for at, digest in enumerate(self._bank.outline(file).digests):
                if address(digest.archive, digest.part) == id:
                    expanded = self._expansion(path).digests[at]
                    self._files |= dict.fromkeys(expanded.record.part.files)
                    for placed in expanded.placed:
                        self._lines[path].update(range(placed.start, placed.end))
                        self._add_blocks_at(path, placed.start, only_above=True)
                    return True
        return False

    def _add_blocks_at(self, path: str, line: int, *, only_above: bool = False) -> None:
        from memorybank.features.compress.restore_part import lines_of

        archived = {at for placed in self._expansion(path).placed for at in range(placed.start, placed.end)}
        for block in self._tree(path).blocks_from(line, line + 1):
            if not only_above or any(
                outer.start in archived - self._lines[path] for outer in block.ancestors()
            ):
                self._lines[path] |= lines_of(block, self._tree(path), archived)

    def _add_id(self, typed: str) -> None:
        from memorybank.memory.lookup import Lookup

        memory, lookup = self._memory, Lookup(self._memory)
        id = lookup.full_id(typed)
        if id in memory.archived_files.values():
            self._files[id] = None
            return
        if self._add_digest(id):
            return
        places = {(found.ref, found.block.start) for found in lookup.archived(id)}
        places |= {(record.ref, 0) for record in memory.records if record.entry.id == id}
        wanted = [(ref, line) for ref, line in places if ref in memory.reachable]
        for ref, line in wanted:
            path = memory.reachable[ref].file
            if path in memory.archived_files:
                self._files[memory.archived_files[path]] = None
                continue
            for placed in self._expansion(path).placed:
                if placed.original.ref == ref:
                    self._add_blocks_at(path, placed.start + line)
        # A live section may have lost some of its text.
        live = list(lookup.live(id))
        for path in {found.file for found in live}:
            for block in (block for block, its_id in self._tree(path).ids.items() if its_id == id):
                self._add_blocks_at(path, block.start)
        if not wanted and not live:
            raise MbError(f"Nothing that is archived has the id '{typed}'.", "`mb search WORDS` gives ids.")

    def _whole_file(self, name: str) -> tuple[Change, Restored]:
        """A file that has been made under its name since goes below the text that comes back."""
        archive = self._memory.archives.load(name)
        path = PurePosixPath(archive.file)
        if path.is_absolute() or ".." in path.parts or path.suffix.lower() != ".md":
            raise MbError(f".mb/archive/{name}.md names a file outside the bank.", "Get it back from git.")
        expansion = expand_whole_file(name, self._memory.archives.lineage)
        file, text = self._bank.file_at(archive.file), expansion.text
        restored = Restored(archive.file, _count_originals(expansion), whole_file=True)
        if not file.content.exists:
            with_mark = TextFile(file.content.path, bytes.fromhex(archive.byte_order_mark))
            return with_mark.changed_to(text)._replace(before=None), restored
        self._in_full.pop(file.path, None)
        since = self._expansion(file.path).text
        gap = expansion.line_end if ending(text[-1:]) else expansion.line_end * 2
        return file.content.changed_to(since if text in since else text + gap + since), restored

    def _in_part(self, file: BankFile) -> list[Change]:
        from memorybank.archive.pieces import Cuts
        from memorybank.archive.privacy import Sharing
        from memorybank.archive.writing import store_folded
        from memorybank.features.compress.restore_part import refolded

        expansion, tree = self._expansion(file.path), self._tree(file.path)
        folded = refolded(split_lines(file.text), expansion, tree, self._lines[file.path], self._files)
        if not folded.folds:
            return [file.content.changed_to(expansion.text)]
        stored = store_folded(self._bank, self._memory.archives, file, folded, Cuts())
        if not stored:
            raise MbError(
                f"That part of {file.path} cannot come back alone.", f"Run `mb restore {file.path}`."
            )
        private = Sharing(self._bank.workspace, {stored.archive.path: file.path}).keeping_private()
        return [*private, stored.archive, file.content.changed_to(stored.file.text)]

    def _lists_any_returning_file(self, file: BankFile) -> bool:
        if not self._files or not self._bank.outline(file).digests:
            return False
        listed = (
            name for expanded in self._expansion(file.path).digests for name in expanded.record.part.files
        )
        return any(name in self._files for name in listed)

    def changes(self) -> tuple[list[Change], list[Restored]]:
        """Files come back before the list of them goes, so that a crash leaves none of them nowhere."""
        returning = [self._whole_file(name) for name in self._files]
        changes, restored = [change for change, _ in returning], []
        for path, file in self._bank.files.items():
            if path in self._in_full:
                changes.append(file.content.changed_to(self._expansion(path).text))
                restored.append(Restored(path, _count_originals(self._expansion(path))))
            elif lines := self._lines.get(path):
                changes += self._in_part(file)
                placed = self._expansion(path).placed
                restored.append(
                    Restored(
                        path,
                        sum(
                            not lines.isdisjoint(range(p.start, p.end)) and bool(p.original.piece.form)
                            for p in placed
                        ),
                    )
                )
            elif self._lists_any_returning_file(file):
                changes += self._in_part(file)
        return changes, restored + [each for _, each in returning]


def _count_originals(expansion: Expansion) -> int:
    return sum(bool(placed.original.piece.form) for placed in expansion.placed)


def restore(workspace: Workspace, names: Sequence[str] = (), *, dry_run: bool = False) -> RestoreReport:
    """`names` are roles, paths or ids. With none, everything comes back."""

    def plan() -> tuple[list[Change], RestoreReport]:
        memory = Memory(Bank(workspace, dry_run=dry_run))
        restorer = _Restorer(memory)
        for name in names:
            restorer.add(name)
        for file in () if names else memory.bank.files.values():
            restorer.add_file(file)
        changes, restored = restorer.changes()
        paths = {file.path for file in restored}
        damage = [found for ref, found in memory.damaged.items() if memory.reachable[ref].file in paths]
        warnings = [warning for warning in damaged_originals(memory) if warning.file in paths]
        return changes, RestoreReport(restored, Damage.MISSING not in damage, warnings)

    report, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("restore"))
    return replace(report, diff=diff)
