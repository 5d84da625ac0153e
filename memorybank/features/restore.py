"""`mb restore`: put originals back: all of them, a file's, a digest's, or one block."""

import datetime
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memorybank.archive.contents import Damage
from memorybank.archive.expansion import Expansion, expand_whole_file, with_block_closed
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, TextFile, decode
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError, NewerFormatError
from memorybank.features.merge.diff3 import merge_two
from memorybank.markdown.blocks import Block
from memorybank.markdown.digests import address
from memorybank.markdown.lines import line_end, with_line_end
from memorybank.markdown.tree import Tree
from memorybank.memory.health import damaged_originals, files_of_originals, overflow
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, looks_like_id
from memorybank.memory.replacements import Replacements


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
        self.distilled: dict[str, None] = {}
        """The files that get back what they said before `mb distill`, or that it took out."""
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
        if file.path in self._memory.distilled.marked:
            self.distilled[file.path] = None
        if self._bank.outline(file).digests:
            self.in_full[file.path] = None
            for expanded in self.expansion(file.path).digests:
                self.files |= dict.fromkeys(expanded.record.part.files)

    def add_all(self) -> list[Finding]:
        """A file whose archive is missing or damaged is only named, if there is anything else to restore."""
        faults = {fault.file: fault.error for fault in self._memory.faults if fault.file in self._bank.files}
        faults = {path: error for path, error in faults.items() if self._lookup.unfolded(path).fault}
        faults |= self._memory.distilled.faults
        for path, file in self._bank.files.items():
            if path not in faults:
                self.add_file(file)
        for path, error in faults.items():
            if isinstance(error, NewerFormatError) or not (self.in_full or self.distilled):
                raise MbError(f"{path} cannot be restored. {error.message}", error.hint)
        return [
            Finding("missing-archive", path, 1, error.message, error.hint) for path, error in faults.items()
        ]

    def _add_whole_file(self, archive: str) -> None:
        """With any other version of it."""
        listings = self._memory.listings
        self.files |= dict.fromkeys(
            name for name in listings if listings[name].path == listings[archive].path
        )

    def add(self, name: str) -> None:
        """A file, live or archived, or else an id."""
        inside = name.removeprefix(f"{self._bank.workspace.bank_name}/")
        archived = self._memory.archived_files
        removed = self._memory.distilled.removed.keys() - self._bank.files.keys()
        if archive := archived.get(inside) or archived.get(f"{inside}.md"):
            self._add_whole_file(archive)
        elif gone := next((path for path in (inside, f"{inside}.md") if path in removed), None):
            self.distilled[gone] = None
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
        if id in memory.listings:
            self._add_whole_file(id)
            return
        if self._add_digest(id):
            return
        targets = lookup.targets(id) or lookup.by_former_id(id)
        for target in targets:
            if target.unfolded.went_whole:
                self._add_whole_file(memory.archived_files[target.file])
            else:  # a live section may have lost some of its text
                self._add_block_at(target.file, target.block.start)
        if not targets and (found := lookup.before_distilling(id)):
            raise MbError(
                f"{id} is text that `mb distill` has replaced, which comes back only with its whole file.",
                f"Run `mb restore {found[0].path}`, or copy it from `mb show {id}`.",
            )
        if not targets:
            raise MbError(f"Nothing that is archived has the id '{typed}'.", "`mb search WORDS` gives ids.")


# `mb restore`: put originals back: all of them, a file's, a digest's, or one block.


class Restored(NamedTuple):
    path: str
    restored: int
    """How many originals came back: entries, and stretches of undated text."""
    whole_file: bool = False
    """Whether the file itself had been archived, or distilled."""
    removed: bool = False
    """Whether `mb distill` had made it, so that it goes."""


@dataclass(frozen=True)
class RestoreReport:
    files: list[Restored]
    whole: bool
    """False if an archive is missing, or has lost some of their originals."""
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
        self.warnings: list[Finding] = []

    def _merged(self, path: str, one: str, other: str) -> str:
        text, conflicts = merge_two(one, with_line_end(other, line_end(one)), line_end(one))
        if conflicts:
            message = "Its versions differ in places, which are now between conflict markers."
            self.warnings.append(Finding("conflict-markers", path, 1, message, "resolve them by hand"))
        return text

    def _whole_file(self, path: str, names: Sequence[str]) -> tuple[Change, Restored]:
        """Its versions are merged. A new file that has taken its name goes below the text that comes back."""
        file = self._memory.returning(path)
        first, *others = (expand_whole_file(name, self._memory.archives.lineage) for name in names)
        text, end = first.text, first.line_end
        for other in others:
            text = self._merged(path, text, other.text)
        if path in self._bank.files:
            self._wanted.in_full.pop(path, None)
            live_text = self._wanted.expansion(path).text
            if self._memory.is_same_file(path, text, live_text):
                text = self._merged(path, live_text, text)
            else:
                text = with_block_closed(text, end) + end + live_text
        change = file.content.changed_to(text)._replace(before=self._bank.file_at(path).content.data)
        return change, Restored(path, _count_originals(first), whole_file=True)

    def _whole_files(self) -> Iterator[tuple[Change, Restored]]:
        names = defaultdict(list)
        for name in self._wanted.files:
            self._memory.archives.load(name)  # which says if it is missing
            if not (listing := self._memory.listings[name]).is_back:
                names[listing.path].append(name)
        return itertools.starmap(self._whole_file, names.items())

    def _in_part(self, file: BankFile) -> list[Change]:
        from memorybank.archive.folding import Sharing
        from memorybank.features.compress.rebuild import Alteration, live_file

        unfolded = self._wanted.unfolded(file.path)
        alteration = Alteration(
            Replacements([]), unfolded.tree, self._wanted.lines[file.path], self._wanted.files
        )
        after, archives = live_file(self._memory, unfolded, alteration)
        private = Sharing(self._bank.workspace, {each.path: file.path for each in archives}).keeping_private()
        return [*private, *archives, file.content.changed_to(after.text)]

    def changes(self) -> tuple[list[Change], list[Restored]]:
        """Files come back before the list of them goes, so that a crash leaves none of them nowhere."""
        returning = list(self._whole_files())
        hosts = {self._memory.listings[name].host for name in self._wanted.files}
        changes, restored = [change for change, _ in returning], []
        for path, file in self._bank.files.items():
            if path in self._wanted.in_full:
                changes.append(file.content.changed_to(self._wanted.expansion(path).text))
                restored.append(Restored(path, _count_originals(self._wanted.expansion(path))))
            elif lines := self._wanted.lines.get(path):
                changes += self._in_part(file)
                restored.append(Restored(path, _count_originals(self._wanted.expansion(path), lines)))
            elif path in hosts:
                changes += self._in_part(file)
        return changes, restored + [each for _, each in returning]


def _before_distilling(
    memory: Memory, paths: Collection[str], changes: Sequence[Change], today: datetime.date
) -> tuple[list[Change], list[Restored], list[Finding]]:
    """A second step, on the bank as the `changes` leave it. Gives the changes of both."""
    from memorybank.features.distill.applying import Reversal

    bank = Bank(memory.bank.workspace, dry_run=True)
    by_path = {change.path: change for change in changes}
    for path in (*memory.bank.files, *memory.archived_files):
        if change := by_path.get((file := bank.file_at(path)).content.path):
            text = decode(change.after or b"", path)
            bank.files[path] = bank.edited(file._replace(content=TextFile(change.path, change.after)), text)
    later = Memory(bank, archived=False)
    reversal = Reversal(later, today)
    for path in paths:
        if path in bank.files:
            reversal.add_file(path)
        else:
            reversal.add_removed(later.distilled.removed[path])
    for change in reversal.changes():
        by_path[change.path] = change._replace(before=by_path.pop(change.path, change).before)
    restored = [Restored(path, 1, True, text is None) for path, text in reversal.texts.items()]
    return list(by_path.values()), restored, reversal.warnings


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
        skipped = [] if names else wanted.add_all()
        restorer = _Restorer(memory, wanted)
        changes, restored = restorer.changes()
        warnings: list[Finding] = []
        if wanted.distilled:
            changes, whole, warnings = _before_distilling(
                memory, wanted.distilled, changes, datetime.date.today()
            )
            restored = list({file.path: file for file in (*restored, *whole)}.values())
        paths = {file.path for file in restored}
        damage = [
            memory.piece(ref).damage for ref, path in files_of_originals(memory).items() if path in paths
        ]
        warnings += [warning for warning in damaged_originals(memory) if warning.file in paths]
        warnings += _budget_warnings(memory.bank, changes, restored)
        return changes, RestoreReport(
            restored, not skipped and Damage.MISSING not in damage, [*skipped, *restorer.warnings, *warnings]
        )

    report, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("restore"))
    return replace(report, diff=diff)
