"""Work out all the text that forgetting some ids must take: live lines, and lines of originals."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from memorybank.archive.contents import How, Piece, Ref
from memorybank.archive.store import is_named_whole
from memorybank.errors import MbError
from memorybank.features.forget.erase import with_gap_above
from memorybank.markdown.blocks import Kind
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Entry
from memorybank.memory.aliases import with_current_ids
from memorybank.memory.closures import typo_likeness
from memorybank.memory.lookup import FoundBlock, Lookup
from memorybank.memory.memory import Memory
from memorybank.words.likeness import EDITED, SURVIVING, likeness, line_set, share_within, word_set


def own_archives(memory: Memory) -> Iterator[str]:
    """The readable archives of this bank. Another bank with the same root keeps its own copy of a text."""
    in_use = {ref.archive for ref in memory.reachable}
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            if memory.archives.is_own(memory.archives.stored(name)) or name in in_use:
                yield name


def _between_additions(entry: Entry, entries: Sequence[Entry], lines: Sequence[str]) -> set[int]:
    """The entry's own text below the first of the dated bullets that were added in its body."""
    nested = [other for other in entries if entry.start < other.start < entry.end]
    if not any(other.within == entry.id for other in nested):
        return set()
    own = {at for at in range(entry.lead_end, entry.end) if lines[at].strip()}
    return own.difference(*(range(other.start, other.end) for other in nested))


class Targets:
    def __init__(self, memory: Memory, lookup: Lookup, ids: Collection[str]) -> None:
        self._memory = memory
        ids = [*ids, *sorted(with_current_ids(ids, memory.aliases).difference(ids))]
        self.ids = dict.fromkeys(ids)
        """Those asked for, and those of the blocks in them."""
        self.live: dict[str, set[int]] = defaultdict(set)
        """By file, the lines that go."""
        self.erased: dict[Ref, set[int]] = defaultdict(set)

        entry_ids = {record.entry.id for record in memory.records if record.entry.form != "undated"}
        for id in ids:
            for found in () if id in entry_ids else (*lookup.live(id), *lookup.archived(id)):
                self._add_block(found)
        self._add_earlier_wordings(lookup)
        self._known = {record.entry.id for record in memory.records}
        self._records = [record for record in memory.records if record.entry.id in self.ids]
        self._add_live_entries()
        for name in own_archives(memory):
            self._add_originals(name)
        self.quotes = {id: id for id in self.ids} | dict(self._misquoted())
        """For each id that a closure may name, the forgotten id that it means."""

    def _add_block(self, found: FoundBlock) -> None:
        """A block goes with all that is in it, but for digests, whose originals have ids of their own."""
        block, tree = found.block, found.tree
        if block.entry:
            return
        if any(outer.digest for outer in (block, *block.ancestors())):
            raise MbError(
                f"{tree.ids[block]} is a digest, or a line of one, which only stands for other text.",
                "`mb search WORDS` gives the id of the original. Delete a line of your own by hand.",
            )
        lines = set(with_gap_above(tree.lines, block.start, block.end))
        for inner in block.descendants():
            if inner.kind is Kind.DIGEST:
                lines.difference_update(range(inner.start, inner.end))
            elif inner.start in lines:
                self.ids[tree.ids[inner]] = None
        (self.erased[found.ref] if found.ref else self.live[found.file]).update(lines)

    def _add_earlier_wordings(self, lookup: Lookup) -> None:
        """What `mb edit` replaced with much the same words would still tell most of what is forgotten."""
        edits = defaultdict(list)
        for retired in self._memory.archives.retired:
            if retired.retirement.how == How.EDITED:
                edits[retired.retirement.successor].append(retired)
        waiting = [id for id in self.ids if id in edits]
        while waiting:
            id = waiting.pop()
            texts = [found.tree.text(found.block) for found in (*lookup.live(id), *lookup.archived(id))]
            for earlier in edits.pop(id, ()):
                if any(likeness(word_set(earlier.text), word_set(text)) >= EDITED for text in texts):
                    self.ids[earlier.entry.id] = None
                    waiting.append(earlier.entry.id)
                    for found in lookup.archived(earlier.entry.id):
                        self._add_block(found)

    def _add_live_entries(self) -> None:
        """An entry goes with its own text, but not with the entries nested in it."""
        for path, file in self._memory.bank.files.items():
            all_entries = self._memory.bank.outline(file).entries
            entries = [entry for entry in all_entries if entry.id in self.ids]
            lines = split_lines(file.text) if entries else []
            for entry in entries:
                self.live[path].update(with_gap_above(lines, entry.start, entry.lead_end))
                self.live[path].update(_between_additions(entry, all_entries, lines))

    def _add_originals(self, name: str) -> None:
        archives = self._memory.archives
        for at, (piece, entry) in enumerate(
            zip(archives.stored(name).pieces, archives.entries(name), strict=True)
        ):
            is_retired_as = piece.retired.id if piece.retired else ""
            if entry and (
                piece.copy_of in self.ids
                or is_retired_as in self.ids
                or (is_named_whole(piece) and self._is_meant(piece, entry))
            ):
                self.erased[Ref(name, at)].update(range(len(split_lines(piece.text))))

    def _is_meant(self, piece: Piece, entry: Entry) -> bool:
        """The entry itself, or its wording before it was restored and edited."""
        if entry.id in self.ids or entry.id in self._known:
            return entry.id in self.ids
        for record in self._records:
            if record.entry.date == entry.date and (
                record.entry.title == entry.title
                or share_within(line_set(piece.text), line_set(record.text)) >= SURVIVING
            ):
                return True
        return False

    def _misquoted(self) -> Iterator[tuple[str, str]]:
        """Closures that name an entry by the id that it had before a typo in it was mended."""
        closures = (closure for record in self._memory.records for closure in record.entry.closes)
        for id, words in closures:
            scored = [(typo_likeness(words, record.entry.title), record.entry.id) for record in self._records]
            score, meant = max(scored, default=(0, ""))
            if score and id not in self._known:
                yield id, meant
