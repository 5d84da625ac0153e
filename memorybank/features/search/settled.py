"""Find the entries of a long log whose rows in the index can outlast a change to their file."""

import hashlib
from collections import Counter

from memorybank.bank.cache import content_key
from memorybank.features.search.documents import Document
from memorybank.markdown.ids import scope_words
from memorybank.markdown.tree import Tree
from memorybank.memory.old_history import old_entries, separable


def _text_above(tree: Tree) -> dict[int, str]:
    """By each entry's first line, a hash of all above it that it could stand under."""
    hashed = hashlib.sha256()
    hashes = {}
    line = 0
    for entry in tree.outline.entries:
        hashed.update("".join(tree.lines[line : entry.start]).strip().encode("utf-8", "surrogatepass"))
        hashes[entry.start] = hashed.hexdigest()
        holds_others = entry.lead_end < entry.end
        line = entry.start if holds_others else entry.end
    return hashes


def settled_entries(document: Document, tree: Tree, language: str) -> dict[int, str]:
    """By its first line, each such entry with a key to all that its rows are made from.

    They are old, so they are not scored by their place.
    """
    entries, lines = tree.outline.entries, tree.lines
    if not (old := old_entries(entries, lines)):
        return {}
    above, closed = _text_above(tree), set(document.closed)
    # Where two entries open alike, the ids of the blocks in one depend on the other.
    openings = {entry.start: scope_words(lines[entry.start]) for entry in entries}
    times = Counter(openings.values())
    keys = {}
    for entry in separable(entries, lines):
        if entry.start in old and times[openings[entry.start]] == 1:
            about = f"{document.file} {language} {entry.date} {entry.start in closed} {above[entry.start]}"
            keys[entry.start] = content_key(about, "".join(lines[entry.start : entry.end + 1]))
    return keys
