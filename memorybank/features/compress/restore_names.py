"""Work out what `mb restore NAME...` is to bring back. Nothing is written here."""

from collections import defaultdict

from memorybank.archive.expansion import Expansion
from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.markdown.digests import address
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, looks_like_id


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
        from memorybank.features.compress.restore_part import lines_of

        tree, archived = self.unfolded(path).tree, self.unfolded(path).archived
        for block in tree.blocks_from(line, line + 1):
            above = {outer.start for outer in block.ancestors()}
            if not only_for_headings or (above & archived) - self.lines[path]:
                self.lines[path] |= lines_of(block, tree, archived)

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
