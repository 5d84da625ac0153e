"""Find the entries of a file whose rows in the index can outlast a change to the rest of it."""

import hashlib
from collections import Counter

from memorybank.bank.cache import content_key
from memorybank.features.search.documents import Document
from memorybank.markdown.tree import Tree
from memorybank.memory.appraisal import old_entries, separable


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
    """By its first line, each such entry with a key to all that its rows are made from."""
    entries, lines = tree.outline.entries, tree.lines
    old = old_entries(entries, lines)
    above, closed = _text_above(tree), set(document.closed)
    keys = {}
    for entry in separable(entries, lines):
        line = entry.start
        about = document.file, language, entry.date, entry.category, line in closed, line in old
        keys[line] = content_key(repr(about), above[line], "".join(lines[line : entry.end + 1]))
    times = Counter(keys.values())
    return {line: key for line, key in keys.items() if times[key] == 1}
