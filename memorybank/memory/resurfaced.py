"""Find forgotten text that a merge has brought back: live, behind a digest, or only in an archive.

A branch that did not know may have archived the text again, even under another heading, or have named a
forgotten heading to say where its own originals go.
"""

import functools
from collections.abc import Iterator, Set
from typing import NamedTuple

from memorybank.archive.contents import Piece, Ref
from memorybank.markdown.ids import scope_words
from memorybank.markdown.tree import words_hash, words_in_file
from memorybank.memory.lookup import Lookup
from memorybank.memory.memory import Memory


class Resurfaced(NamedTuple):
    id: str
    file: str
    line: int
    is_archived: bool


class Remains:
    """What the archives still have of forgotten text, where no digest stands for it."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._memory, self._archives = lookup, lookup.memory, lookup.memory.archives
        self._id_by_words = lookup.memory.bank.tombstones.id_by_words
        self._undated = functools.cache(self._read_undated)
        self._kept = functools.cache(self._read_kept)

    def _read_undated(self, name: str) -> list[dict[str, str]]:
        """For each original of an archive, the words of its undated blocks, by the ids that they had."""

        def of_original(ref: Ref, piece: Piece) -> dict[str, str]:
            tree = self._lookup.tree_of(ref)
            ids = self._lookup.shelved_ids(ref, tree) if piece.retired and piece.retired.ids else tree.ids
            return {ids[block]: words_in_file(tree, block) for block in tree.blocks if not block.entry}

        def read() -> list[dict[str, str]]:
            pieces = self._archives.stored(name).pieces
            return [of_original(Ref(name, at), piece) for at, piece in enumerate(pieces)]

        cache = self._memory.bank.cache
        found: list[dict[str, str]] = cache.memo("undated", name, self._archives.key(name), read)
        return found

    def _read_kept(self, path: str) -> set[str]:
        """The words of the blocks that a file has now, live or behind a digest."""
        if path not in self._lookup.paths:
            return set()
        tree = self._lookup.unfolded(path).tree
        return {words_in_file(tree, block) for block in tree.blocks}

    def _is_gone(self, path: str, words: str) -> bool:
        return words in self._id_by_words and words not in self._kept(path)

    def _with_forgotten_words(self, ref: Ref) -> Iterator[str]:
        """The ids of such blocks in an original, less any that may hold the only copy of other text."""
        tree = self._lookup.tree_of(ref)
        for block in tree.blocks:
            if self._is_gone(tree.file, words_in_file(tree, block)):
                inner = {words_in_file(tree, each) for each in block.descendants()}
                if all(words in self._id_by_words for words in inner - self._kept(tree.file)):
                    yield tree.ids[block]

    def blocks(self, ids: Set[str]) -> Iterator[Resurfaced]:
        """The undated ones with these ids. In a spare copy the words are enough."""
        for ref, piece in self._lookup.shelved_originals():
            undated = self._undated(ref.archive)[ref.at]
            found = [id for id in undated if id in ids]
            is_spare = not piece.retired and ref not in self._memory.distilled.refs
            if is_spare and any(words in self._id_by_words for words in undated.values()):
                found += self._with_forgotten_words(ref)
            file = self._archives.stored(ref.archive).file
            yield from (Resurfaced(id, file, 1, is_archived=True) for id in found)

    def id_of_heading(self, file: str, heading: str) -> str | None:
        """If it was forgotten."""
        words = words_hash(file, scope_words(heading))
        return self._id_by_words[words] if self._is_gone(file, words) else None

    def headings(self) -> Iterator[Resurfaced]:
        """Those that an archive names in its places and scopes."""
        if not self._id_by_words:
            return
        for archive in map(self._archives.stored, self._lookup.own_archives()):
            for heading in archive.named_headings():
                if id := self.id_of_heading(archive.file, heading):
                    yield Resurfaced(id, archive.file, 1, is_archived=True)


def forgotten_but_back(memory: Memory) -> list[Resurfaced]:
    if not memory.forgotten:
        return []
    lookup = Lookup(memory)
    found = [Resurfaced(r.entry.id, r.file, r.line, bool(r.ref)) for r in memory.resurfaced]
    targets = lookup.undated_among(memory.forgotten)
    blocks = {target.block for target in targets}
    for target in targets:
        if blocks.isdisjoint(target.block.ancestors()):
            found.append(Resurfaced(target.id, target.file, target.line, target.is_archived))
    remains = Remains(lookup)
    found += remains.blocks(memory.forgotten - {target.id for target in targets})
    found += remains.headings()
    return list(dict.fromkeys(found))
