"""Carry what was written into one version of a file over to another, which has other words for the rest.

A merge by lines would find nothing in common between a file and its rewrite. So a version is known by the
hashes of its blocks, and a block that is not among those was written since.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from memorybank.features.check.put_back import Returning, ready_for_more
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.ids import block_hash
from memorybank.markdown.lines import line_end, with_gap, with_line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.tree import Tree
from memorybank.memory.distilled import markers_in
from memorybank.words.terms import without_markup


def hashed_blocks(tree: Tree) -> dict[Block, str]:
    """All but mb's own marker."""
    blocks = (b for b in tree.blocks if b.kind is not Kind.HTML or not markers_in(tree.own_text(b)))
    return {block: block_hash(tree, block) for block in blocks}


def written_since(tree: Tree, earlier: Iterable[str]) -> list[Block]:
    """The blocks that the earlier version lacks. A new entry is new in full, whatever lines it repeats."""
    left, new = Counter(earlier), []
    new_until = 0
    for block, hashed in hashed_blocks(tree).items():
        if block.start >= new_until and left[hashed]:
            left[hashed] -= 1
        else:
            new.append(block)
            new_until = max(new_until, block.entry.end if block.entry else 0)
    return new


def with_blocks(text: str, tree: Tree, blocks: Sequence[Block], conventions: Conventions) -> str:
    """The text with these blocks of the tree, each under its own headings, or failing that at the end."""
    new = set(blocks)
    wanted = [block for block in blocks if block.kind is not Kind.FRONT_MATTER or not text]
    entries = {block.start for block in wanted if block.entry}
    undated = {b.start for b in wanted if not any(each.entry and each in new for each in (b, *b.ancestors()))}
    text = Returning("".join(tree.lines), entries, undated, []).put_into(text, conventions)

    words, end = without_markup(text), line_end(text)
    lost = [b for b in wanted if without_markup(tree.own_text(b).partition("\n")[0]) not in words]
    rest = with_line_end("".join(map(tree.own_text, lost)), end)
    return ready_for_more(text, end) + end + rest if lost else text


def without_blocks(tree: Tree, blocks: Collection[Block]) -> str:
    """The text without these blocks' own lines. A heading stays while it has other text under it."""
    going = {block for block in blocks if block.entry or all(each in blocks for each in block.descendants())}
    lines: set[int] = set()
    for block in going:
        lines.update(with_gap(tree.lines, block.start, block.own_end))
    return "".join(line for at, line in enumerate(tree.lines) if at not in lines)
