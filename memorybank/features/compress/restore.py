"""`mb restore`: put originals back: all of them, a file's, a digest's, or one block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from memorybank.archive.contents import Damage
from memorybank.archive.expansion import Expansion, expand_whole_file, with_block_closed
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, TextFile, decode
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError
from memorybank.features.compress.restore_names import Wanted
from memorybank.markdown.lines import split_lines
from memorybank.memory.health import damaged_originals, overflow
from memorybank.memory.memory import Memory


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


def _count_originals(expansion: Expansion, among: set[int] | None = None) -> int:
    """All of them, or those that have one of these lines. Blank lines between them do not count."""
    originals = [range(each.start, each.end) for each in expansion.placed if each.original.piece.form]
    return sum(among is None or not among.isdisjoint(lines) for lines in originals)


class _Restorer:
    """Makes the changes that bring back what is wanted."""

    def __init__(self, memory: Memory, wanted: Wanted) -> None:
        self._memory, self._bank, self._wanted = memory, memory.bank, wanted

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
        self._wanted.in_full.pop(file.path, None)
        since = self._wanted.expansion(file.path).text
        if text not in since:
            since = with_block_closed(text, expansion.line_end) + expansion.line_end + since
        return file.content.changed_to(since), restored

    def _in_part(self, file: BankFile) -> list[Change]:
        from memorybank.archive.folding import Cuts, Sharing, store_folded
        from memorybank.features.compress.restore_part import refolded

        expansion, tree = self._wanted.expansion(file.path), self._wanted.unfolded(file.path).tree
        folded = refolded(
            split_lines(file.text), expansion, tree, self._wanted.lines[file.path], self._wanted.files
        )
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
        if not self._wanted.files or not self._bank.outline(file).digests:
            return False
        listed = (
            name
            for expanded in self._wanted.expansion(file.path).digests
            for name in expanded.record.part.files
        )
        return any(name in self._wanted.files for name in listed)

    def changes(self) -> tuple[list[Change], list[Restored]]:
        """Files come back before the list of them goes, so that a crash leaves none of them nowhere."""
        returning = [self._whole_file(name) for name in self._wanted.files]
        changes, restored = [change for change, _ in returning], []
        for path, file in self._bank.files.items():
            if path in self._wanted.in_full:
                changes.append(file.content.changed_to(self._wanted.expansion(path).text))
                restored.append(Restored(path, _count_originals(self._wanted.expansion(path))))
            elif lines := self._wanted.lines.get(path):
                changes += self._in_part(file)
                restored.append(Restored(path, _count_originals(self._wanted.expansion(path), lines)))
            elif self._lists_any_returning_file(file):
                changes += self._in_part(file)
        return changes, restored + [each for _, each in returning]


def _budget_warnings(bank: Bank, changes: Sequence[Change], restored: Sequence[Restored]) -> list[Finding]:
    """Of all the files that change, since the one that lists archived files shrinks as they come back."""
    written = {change.path: change.after or b"" for change in changes}
    edited = {}
    for path in dict.fromkeys([*bank.files, *(each.path for each in restored)]):
        file = bank.file_at(path)
        if file.content.path in written:
            edited[path] = bank.edited(file, decode(written[file.content.path], path))
    return overflow(bank, edited) if edited else []


def restore(workspace: Workspace, names: Sequence[str] = (), *, dry_run: bool = False) -> RestoreReport:
    """`names` are roles, paths or ids. With none, everything comes back."""

    def plan() -> tuple[list[Change], RestoreReport]:
        # Only an id, which is one kind of name, needs the archived entries to be parsed.
        memory = Memory(Bank(workspace, dry_run=dry_run), archived=bool(names))
        wanted = Wanted(memory)
        for name in names:
            wanted.add(name)
        for file in () if names else memory.bank.files.values():
            wanted.add_file(file)
        changes, restored = _Restorer(memory, wanted).changes()
        paths = {file.path for file in restored}
        damage = [found for ref, found in memory.damaged.items() if memory.reachable[ref].file in paths]
        warnings = [warning for warning in damaged_originals(memory) if warning.file in paths]
        warnings += _budget_warnings(memory.bank, changes, restored)
        return changes, RestoreReport(restored, Damage.MISSING not in damage, warnings)

    report, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("restore"))
    return replace(report, diff=diff)
