"""Carry what was written into one version of a file over to another, which has other words for the rest.

A merge by lines would find nothing in common between a file and its rewrite. So a version is known by the
hashes of its blocks, and a block that is not among those was written since.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memorybank.features.check.put_back import Returning, ready_for_more
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import markers_in
from memorybank.markdown.lines import line_end, with_gap, with_line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.tree import Tree, block_hash


def hashed_blocks(tree: Tree) -> dict[Block, str]:
    """All but mb's own marker, each as `WORDS.HEADING`: a hash of its words, and one of its heading."""
    hashes: dict[Block, str] = {}
    for block in tree.blocks:
        if block.kind is not Kind.HTML or not markers_in(tree.own_text(block)):
            heading = next((hashes[outer][:4] for outer in block.ancestors() if outer.level > 1), "")
            hashes[block] = f"{block_hash(tree, block)}.{heading}"
    return hashes


def words_part(hashed: str) -> str:
    return hashed.partition(".")[0]


class Difference(NamedTuple):
    added: list[Block]
    gone: Counter[str]
    """Hashes."""


def difference(tree: Tree, earlier: Iterable[str]) -> Difference:
    """A block has stayed if it is under the same heading, or failing that, if it has moved to another."""
    hashes, gone = hashed_blocks(tree), Counter(earlier)
    known_words = set(map(words_part, gone))
    in_new_entries: set[Block] = set()  # which are new in full, whatever lines they repeat
    unmatched = []
    for block, hashed in hashes.items():
        if block.parent in in_new_entries or (block.entry and words_part(hashed) not in known_words):
            in_new_entries.add(block)
        elif gone[hashed]:
            gone[hashed] -= 1
        else:
            unmatched.append(block)
    by_words = defaultdict(list)
    for hashed in gone.elements():
        by_words[words_part(hashed)].append(hashed)
    added = set(in_new_entries)
    for block in unmatched:
        if elsewhere := by_words[words_part(hashes[block])]:
            gone[elsewhere.pop()] -= 1
        else:
            added.add(block)
    return Difference([block for block in hashes if block in added], +gone)


def with_blocks(text: str, tree: Tree, blocks: Sequence[Block], conventions: Conventions) -> str:
    """The text with these blocks of the tree, each under its own headings, or failing that at the end."""
    new = set(blocks)
    wanted = [block for block in blocks if block.kind is not Kind.FRONT_MATTER or not text]
    entries = {block.start for block in wanted if block.entry}
    undated = {b.start for b in wanted if not any(each.entry and each in new for each in (b, *b.ancestors()))}
    result = Returning("".join(tree.lines), entries, undated, []).put_into(text, conventions)

    before, after = (list(hashed_blocks(Tree(each, conventions)).values()) for each in (text, result))
    there_already, arrived = set(before), Counter(map(words_part, after)) - Counter(map(words_part, before))
    hashes, end = hashed_blocks(tree), line_end(result)
    lost = [
        b
        for b in wanted
        if not ((b.level and not b.entry) or hashes[b] in there_already or arrived[words_part(hashes[b])])
    ]
    with_headings = {each for block in lost for each in (block, *block.ancestors()) if each.level != 1}
    rest = "".join(tree.own_text(block) for block in tree.blocks if block in with_headings)
    return ready_for_more(result, end) + end + with_line_end(rest, end) if lost else result


def without_blocks(tree: Tree, blocks: Collection[Block]) -> str:
    """The text without these blocks' own lines. A heading stays while it has other text under it."""
    going = {block for block in blocks if block.entry or all(each in blocks for each in block.descendants())}
    lines: set[int] = set()
    for block in going:
        lines.update(with_gap(tree.lines, block.start, block.own_end))
    return "".join(line for at, line in enumerate(tree.lines) if at not in lines)
