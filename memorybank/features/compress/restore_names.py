"""Work out what `mb restore NAME...` is to bring back. Nothing is written here."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from memorybank.archive.expansion import Expansion
from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.markdown.digests import address
from memorybank.memory.memory import Memory

if TYPE_CHECKING:
    from memorybank.markdown.tree import Tree

_ID = re.compile(r"[0-9a-f]{4,8}(?:\.\d+)?")
"""`9f3a`, `9f3a61c2`, or the second digest of an archive, `9f3a61c2.2`."""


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
        self._expansions: dict[str, Expansion] = {}
        self._trees: dict[str, Tree] = {}

    def expansion(self, path: str) -> Expansion:
        if path not in self._expansions:
            try:
                self._expansions[path] = self._memory.expand(self._bank.files[path])
            except MbError as error:
                raise MbError(f"{path} cannot be restored. {error.message}", error.hint) from None
        return self._expansions[path]

    def tree(self, path: str) -> "Tree":
        from memorybank.markdown.tree import Tree

        if path not in self._trees:
            self._trees[path] = Tree(self.expansion(path).text, self._bank.workspace.config.conventions)
        return self._trees[path]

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
        elif _ID.fullmatch(name.lower()) and f"{name}.md" not in self._bank.files:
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

        archived = {at for placed in self.expansion(path).placed for at in range(placed.start, placed.end)}
        for block in self.tree(path).blocks_from(line, line + 1):
            above = {outer.start for outer in block.ancestors()}
            if not only_for_headings or (above & archived) - self.lines[path]:
                self.lines[path] |= lines_of(block, self.tree(path), archived)

    def _add_id(self, typed: str) -> None:
        from memorybank.memory.lookup import Lookup

        memory, lookup = self._memory, Lookup(self._memory)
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
