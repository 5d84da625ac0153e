"""Find any block by its id, live or archived."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memorybank.archive.contents import Ref
from memorybank.archive.retired import Retired
from memorybank.archive.store import piece_tree
from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.markdown.blocks import Block
from memorybank.markdown.tree import Tree
from memorybank.memory.memory import Behind, Memory
from memorybank.memory.prefixes import complete_id


class FoundBlock(NamedTuple):
    block: Block
    tree: Tree
    """That of its file, or if it is archived of its original."""
    file: str
    line: int
    """From 1. For an archived block, the line of its digest."""
    ref: Ref | None = None


class Lookup:
    """The ids in each file and archive are cached, so only a text that has the wanted one is parsed."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._bank, self._archives = memory, memory.bank, memory.archives
        self._trees: dict[str, Tree] = {}

    def tree(self, file: BankFile) -> Tree:
        if file.path not in self._trees:
            self._trees[file.path] = self._bank.tree(file)
        return self._trees[file.path]

    def tree_of_original(self, ref: Ref) -> Tree:
        piece = self._archives.stored(ref.archive).pieces[ref.at]
        return piece_tree(piece, self._archives.entries(ref.archive)[ref.at])

    def _ids_in_file(self, file: BankFile) -> list[str]:
        key = file.key + repr(self._bank.workspace.config.conventions)
        ids: list[str] = self._bank.cache.memo("ids", file.path, key, lambda: [*self.tree(file).ids.values()])
        return ids

    def _ids_in_archive(self, name: str) -> list[list[str]]:
        def read() -> list[list[str]]:
            refs = (Ref(name, at) for at in range(len(self._archives.stored(name).pieces)))
            return [list(self.tree_of_original(ref).ids.values()) for ref in refs]

        ids: list[list[str]] = self._bank.cache.memo("archived-ids", name, self._archives.key(name), read)
        return ids

    @functools.cached_property
    def _archived_ids(self) -> dict[Ref, list[str]]:
        """Those in every original of this bank, whether or not a digest stands for it."""
        in_use = {ref.archive for ref in self._memory.reachable}
        found: dict[Ref, list[str]] = {}
        for name in self._archives.names:
            with contextlib.suppress(MbError):
                if name in in_use or self._archives.is_own(self._archives.stored(name)):
                    found |= {Ref(name, at): ids for at, ids in enumerate(self._ids_in_archive(name))}
        return found

    def all_ids(self) -> Iterator[str]:
        """Those of every block and note, and the names of the archives, which are their digests'."""
        yield from (record.entry.id for record in (*self._memory.records, *self._memory.retired))
        yield from self._memory.aliases
        yield from self._archives.names
        for file in self._bank.files.values():
            yield from (id for id in self._ids_in_file(file) if "." not in id)
        for ids in self._archived_ids.values():
            yield from ids

    def full_id(self, typed: str, others: Iterable[str] = ()) -> str:
        """The id that begins as typed. `others` are those of things that are no blocks, such as problems."""
        return complete_id(typed, lambda: [*self.all_ids(), *self._memory.forgotten, *others])

    def live(self, id: str) -> Iterator[FoundBlock]:
        for file in self._bank.files.values():
            if id in self._ids_in_file(file):
                tree = self.tree(file)
                for block in _having(id, tree):
                    yield FoundBlock(block, tree, file.path, block.start + 1)

    def archived(self, id: str) -> Iterator[FoundBlock]:
        """In every original, though it may have been restored or stored again since."""
        for ref, ids in self._archived_ids.items():
            if id in ids:
                tree = self.tree_of_original(ref)
                place = self._memory.reachable.get(ref) or Behind(self._archives.stored(ref.archive).file, 1)
                yield from (FoundBlock(block, tree, *place, ref) for block in _having(id, tree))

    def blocks(self, id: str) -> list[FoundBlock]:
        """Each block with this id that the bank holds now: live, behind a digest, or an orphan."""
        held = {*self._memory.reachable, *(record.ref for record in self._memory.orphans)}
        blocks = list(self.live(id))
        for found in self.archived(id):
            if found.ref and found.ref in held:
                blocks += self._as_it_is_read(found, found.ref, id)
        return blocks

    def _as_it_is_read(self, found: FoundBlock, ref: Ref, id: str) -> list[FoundBlock]:
        """The block in what is left of its original, once forgotten and closed text is taken out."""
        piece = self._memory.piece(ref)
        if piece.text == self._archives.stored(ref.archive).pieces[ref.at].text:
            return [found]
        tree = piece_tree(piece)
        return [found._replace(block=block, tree=tree) for block in _having(id, tree)]

    def retired(self, id: str) -> Retired | None:
        """The last closed or edited text that is, or holds, the block with this id."""
        newest_first = self._archives.retired[::-1]
        if itself := next((each for each in newest_first if each.entry.id == id), None):
            return itself
        return next((each for each in newest_first if id in self._archived_ids.get(each.ref, ())), None)


def _having(id: str, tree: Tree) -> list[Block]:
    return [block for block in tree.blocks if tree.ids[block] == id]
