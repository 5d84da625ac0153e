"""`mb restore`: put originals back: all of them, a file's, a digest's, or one block."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from memorybank.archive.contents import Damage, StandsFor
from memorybank.archive.expansion import Expanded, Expansion, expand_whole_file, with_block_closed
from memorybank.archive.folding import DigestLine, Fold, Folded, fold_of, stretches_of, without_empty_groups
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, TextFile, decode
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError
from memorybank.features.compress.thinning import thinned_lead
from memorybank.markdown.blocks import Block
from memorybank.markdown.digests import address, files_lead, history_lead
from memorybank.markdown.lines import heading_level, is_filler, split_lines
from memorybank.markdown.tree import Tree
from memorybank.memory.health import damaged_originals, overflow
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, looks_like_id

# Bring back some of what a file has archived, and leave its digests as they are but for that.


def _with_blank_lines(lines: Sequence[str], returning: range, archived: Collection[int]) -> Iterator[int]:
    """The lines, and on each side the archived blank line that set them apart, unless a live one does."""
    yield from returning
    for side in (range(returning.start - 1, -1, -1), range(returning.stop, len(lines))):
        nearest_live = next((at for at in side if at not in archived), None)
        if nearest_live is not None and lines[nearest_live].strip() and not lines[side[0]].strip():
            yield side[0]


def _lines_of(block: Block, tree: Tree, archived: set[int]) -> set[int]:
    """The archived lines of a block, with the headings and lead-ins above it. An entry comes back whole."""
    entries = [each for each in (block, *block.ancestors()) if each.entry and each.start in archived]
    whole = entries[0] if entries else block
    ranges = [range(whole.start, whole.end)]
    for outer in whole.ancestors():
        ranges.append(range(outer.start, outer.entry.lead_end if outer.entry else outer.own_end))
    returning: set[int] = set()
    for lines in ranges:
        if not archived.isdisjoint(lines):
            returning.update(_with_blank_lines(tree.lines, lines, archived - returning))
    return returning & archived


def _body_without(body: Sequence[DigestLine], returning: Collection[int]) -> list[DigestLine]:
    """Without the lines whose sources are all live again."""
    staying = [line for line in body if not line.sources or any(at not in returning for at in line.sources)]
    return without_empty_groups(staying)


def _list_without(fold: Fold, archives: Collection[str]) -> Fold | None:
    files = [name for name in fold.files if name not in archives]
    body = [line for line in fold.body if line.text and not any(name in line.text for name in archives)]
    lead = files_lead(len(files), len(body))
    return (
        fold._replace(files=files, lead=lead, body=[DigestLine(""), *body] if body else []) if files else None
    )


def _fold_without(fold: Fold, expanded: Expanded, tree: Tree, returning: Collection[int]) -> Fold | None:
    left = set().union(*fold.stretches).difference(returning)
    if all(is_filler(tree.lines[at]) for at in left):
        return None
    if len(left) == sum(map(len, fold.stretches)):
        return fold
    if fold.kind is StandsFor.THINNED:
        lead = thinned_lead(tree, left, with_names=True)
    else:
        pieces = [placed.original.piece for placed in expanded.placed if placed.start in left]
        dates = [piece.date for piece in pieces if piece.date]
        lead = history_lead(heading_level(fold.lead), sum(bool(piece.form) for piece in pieces), dates)
    return fold._replace(stretches=stretches_of(left), lead=lead, body=_body_without(fold.body, returning))


def _refolded(
    live: Sequence[str], expansion: Expansion, tree: Tree, returning: Collection[int], files: Collection[str]
) -> Folded:
    """The file with these lines of its expansion live again, and these archives' files off its list."""
    folds = []
    for expanded in expansion.digests:
        fold = fold_of(expanded, live)
        if fold.kind is StandsFor.FILES:
            folds.append(_list_without(fold, files))
        else:
            folds.append(_fold_without(fold, expanded, tree, returning))
    return Folded(expansion, tree, [fold for fold in folds if fold])


# Work out what `mb restore NAME...` is to bring back. Nothing is written here.


class Wanted:
    """What the names given to `mb restore` ask for."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._bank = memory, memory.bank
        self.in_full: dict[str, None] = {}
        """The live files that get all of their originals back."""
        self.lines: dict[str, set[int]] = defaultdict(set)
        """For other live files, the lines of the expansion that come back."""
        self.files: dict[str, None] = {}
        """The archives of the files that come back."""
        self._lookup = Lookup(memory)

    def unfolded(self, path: str) -> Unfolded:
        unfolded = self._lookup.unfolded(path)
        if fault := unfolded.fault:
            raise MbError(f"{path} cannot be restored. {fault.message}", fault.hint)
        return unfolded

    def expansion(self, path: str) -> Expansion:
        return self.unfolded(path).expansion

    def add_file(self, file: BankFile) -> None:
        """With the files that it lists, which nothing else would lead to."""
        if self._bank.outline(file).digests:
            self.in_full[file.path] = None
            for expanded in self.expansion(file.path).digests:
                self.files |= dict.fromkeys(expanded.record.part.files)

    def add(self, name: str) -> None:
        """A file, live or archived, or else an id."""
        inside = name.removeprefix(f"{self._bank.workspace.bank_name}/")
        archived = self._memory.archived_files
        if archive := archived.get(inside) or archived.get(f"{inside}.md"):
            self.files[archive] = None
        elif looks_like_id(name) and f"{name}.md" not in self._bank.files:
            self._add_id(name)
        else:
            self.add_file(self._bank.resolve(name))

    def _add_digest(self, id: str) -> bool:
        for path, file in self._bank.files.items():
            for at, digest in enumerate(self._bank.outline(file).digests):
                if address(digest.archive, digest.part) == id:
                    expanded = self.expansion(path).digests[at]
                    self.files |= dict.fromkeys(expanded.record.part.files)
                    for placed in expanded.placed:
                        self.lines[path].update(range(placed.start, placed.end))
                        self._add_block_at(path, placed.start, only_for_headings=True)
                    return True
        return False

    def _add_block_at(self, path: str, line: int, *, only_for_headings: bool = False) -> None:
        """With the headings above it. `only_for_headings` leaves alone a block whose headings are live."""

        tree, archived = self.unfolded(path).tree, self.unfolded(path).archived
        for block in tree.blocks_from(line, line + 1):
            above = {outer.start for outer in block.ancestors()}
            if not only_for_headings or (above & archived) - self.lines[path]:
                self.lines[path] |= _lines_of(block, tree, archived)

    def _add_id(self, typed: str) -> None:
        memory, lookup = self._memory, self._lookup
        id = lookup.full_id(typed)
        if id in memory.archived_files.values():
            self.files[id] = None
            return
        if self._add_digest(id):
            return
        targets = lookup.targets(id) or lookup.by_former_id(id)
        for target in targets:
            if target.unfolded.went_whole:
                self.files[memory.archived_files[target.file]] = None
            else:  # a live section may have lost some of its text
                self._add_block_at(target.file, target.block.start)
        if not targets:
            raise MbError(f"Nothing that is archived has the id '{typed}'.", "`mb search WORDS` gives ids.")


# `mb restore`: put originals back: all of them, a file's, a digest's, or one block.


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

        expansion, tree = self._wanted.expansion(file.path), self._wanted.unfolded(file.path).tree
        folded = _refolded(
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
