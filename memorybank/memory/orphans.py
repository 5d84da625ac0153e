"""Find archived text that is neither live nor behind a digest, as when a rewrite drops the markers.

An archive keeps its text after a restore, and people may then reword that. An entry is still known by its
date and title. Undated text is not, nor is an item or a row, whose title is all that it says. So those are
only missed where most of a digest has gone at once.
"""

import contextlib
import functools
from collections.abc import Collection, Iterator

from memorybank.archive.contents import UNDATED, Archive, Piece, Ref, StandsFor
from memorybank.archive.store import piece_tree
from memorybank.errors import MbError
from memorybank.markdown.digests import address
from memorybank.memory.memory import Memory, Record, text_of
from memorybank.words.likeness import SURVIVING, line_set, paragraph_set, share_within


def _archives(memory: Memory) -> Iterator[tuple[str, Archive]]:
    """What an earlier distillation wrote is not missed once the text before that is restored."""
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            archive = memory.archives.load(name)
            was_distilled = any(p and p.kind is StandsFor.DISTILLED and p.after for p in archive.parts)
            if memory.archives.is_own(archive) and not was_distilled:
                yield name, archive


def _loose(memory: Memory) -> dict[Ref, Record]:
    """The originals that nothing leads to."""
    loose = {}
    for name, archive in _archives(memory):
        for at, piece in enumerate(archive.pieces):
            ref = Ref(name, at)
            is_reached = ref in memory.reachable or ref in memory.distilled.refs or piece.retired
            if not is_reached and (entry := memory.archives.entries(name)[at]):
                loose[ref] = Record(entry, archive.file, 1, text_of(piece), archived=True, ref=ref)
    return loose


class _Known:
    """What the bank holds: live, behind a digest, distilled or retired."""

    def __init__(self, memory: Memory) -> None:
        pieces = [memory.piece(ref) for ref in (*memory.reachable, *memory.distilled.refs)]
        self._keys = {piece.key for piece in pieces}
        self._ids = {record.entry.id for record in (*memory.records, *memory.retired)} | memory.forgotten
        self._titles = {(r.entry.date, r.entry.title) for r in memory.records if r.entry.title}
        self._texts = [file.text for file in memory.bank.files.values()] + [piece.text for piece in pieces]
        self._texts += [record.text for record in memory.retired]
        self._forgotten_words = memory.bank.tombstones.id_by_words

    @functools.cached_property
    def _lines(self) -> set[str]:
        return line_set("\n".join(self._texts))

    @functools.cached_property
    def _paragraphs(self) -> set[str]:
        return paragraph_set("\n\n".join(self._texts))

    def _unforgotten(self, record: Record, piece: Piece) -> str:
        """Another branch's copy may have blocks that were forgotten here, and those are not missed."""
        if not self._forgotten_words:
            return piece.text
        from memorybank.markdown.tree import words_in_file

        tree = piece_tree(piece, record.entry, record.file)
        left = (block for block in tree.blocks if words_in_file(tree, block) not in self._forgotten_words)
        return "\n".join(map(tree.own_text, left))

    def has(self, record: Record, piece: Piece) -> bool:
        """Even if it has been reworded in part, or wrapped anew."""
        entry = record.entry
        if piece.key in self._keys or entry.id in self._ids or (entry.date, entry.title) in self._titles:
            return True
        text = self._unforgotten(record, piece)
        lines = line_set(text)
        return (
            not lines
            or share_within(lines, self._lines) > SURVIVING
            or share_within(paragraph_set(text), self._paragraphs) > SURVIVING
        )


def _of_dropped_digests(memory: Memory, loose: Collection[Ref], gone: Collection[Ref]) -> Iterator[Ref]:
    """The originals of each digest that no later one has replaced, and of which too little came back."""
    parts = {
        address(name, number): part
        for name, archive in _archives(memory)
        for number, part in enumerate(archive.parts, 1)
        if part
    }
    replaced = {earlier for part in parts.values() for earlier in part.after}
    for each in parts.keys() - replaced:
        with contextlib.suppress(MbError):
            refs = [slot.ref for slot in memory.archives.lineage.at(each).slots if slot.ref in loose]
            if sum(ref in gone for ref in refs) > SURVIVING * len(refs):
                yield from refs


def find_orphans(memory: Memory) -> list[Record]:
    if not (loose := _loose(memory)):
        return []
    known = _Known(memory)
    gone = {ref: record for ref, record in loose.items() if not known.has(record, memory.piece(ref))}
    dropped = set(_of_dropped_digests(memory, loose, gone)) if gone else set()
    by_key = {
        memory.piece(ref).key: record
        for ref, record in gone.items()
        if record.entry.form not in (UNDATED, "bullet", "row") or ref in dropped
    }
    return list(by_key.values())
