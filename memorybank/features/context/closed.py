"""Find the lines that a context never serves: those of closed entries, and what digests quote from them."""

import functools

from memorybank.archive.contents import Ref
from memorybank.features.search.corpus import Corpus
from memorybank.features.search.documents import Document, Provenance
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Digest
from memorybank.words.terms import normal_words

_SHORTEST_ECHO = 12


def _in_closed_entries(document: Document) -> set[int]:
    """What is nested in a closed entry is closed with it, unless it is a note."""
    # A solved problem is as useful as ever.
    closed = set(document.closed) if document.provenance is not Provenance.PROBLEM else set()
    lines: set[int] = set()
    for entry in document.entries:
        if entry.start in closed or entry.only_closes:
            lines.update(range(entry.start, entry.end))
        elif entry.category:
            lines.difference_update(range(entry.start, entry.end))
    return lines


class ClosedLines:
    def __init__(self, corpus: Corpus) -> None:
        self._memory = corpus.memory
        records = (*corpus.memory.records, *corpus.memory.resurfaced, *corpus.memory.retired)
        self._closed_originals = {record.ref: record for record in records if record.closed and record.ref}

    @functools.cached_property
    def _closed_words(self) -> set[str]:
        from memorybank.markdown.passages import statements
        from memorybank.markdown.tree import fragment_tree

        texts = []
        for record in self._closed_originals.values():
            if record.entry.category:
                texts.append(record.entry.title)
            else:
                tree = fragment_tree(record.text)
                texts += [statement.text for statement in statements(tree, tree.blocks)]
        return {words for words in map(normal_words, texts) if len(words) >= _SHORTEST_ECHO}

    def _echoes_closed(self, text: str) -> bool:
        words = normal_words(text)
        return any(closed in words for closed in self._closed_words)

    def _is_closed(self, ref: Ref) -> bool:
        """Or is a copy of closed text, which a branch that did not know has archived. That loads as empty."""
        return ref in self._closed_originals or not self._memory.archives.lineage.piece(ref).text.strip()

    def _in_digest(self, lines: list[str], digest: Digest) -> set[int]:
        """A digest may have been written before its entries were closed."""
        from memorybank.archive.lineage import read_body

        closed: set[int] = set()
        for line in read_body(lines, digest, self._memory.archives.lineage.of_digest(digest)):
            sources = {cited.ref for telling in line.tellings for cited in telling}
            closed_sources = set(filter(self._is_closed, sources))
            if sources and len(closed_sources) in (0, len(sources)):
                is_closed = bool(closed_sources)
            else:  # it is from an older format, or a model wrote it from several entries
                is_closed = self._echoes_closed("".join(lines[line.start : line.end]))
            if is_closed:
                closed.update(range(line.start, line.end))
        return closed

    def of(self, document: Document) -> set[int]:
        closed = _in_closed_entries(document)
        if self._closed_originals and document.digests:
            lines = split_lines(document.text)
            unreadable = {fault.digest for fault in self._memory.faults}
            for digest in document.digests:
                if digest not in unreadable:
                    closed |= self._in_digest(lines, digest)
        return closed
