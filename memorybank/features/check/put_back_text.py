"""Put lost undated blocks back among the new text, which stays as it is.

Each goes below the nearest of its old siblings that is still there. It brings along the headings, lead-ins
and table headers above it that are gone.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from memorybank.features.check.put_back_entries import ready_for_more
from memorybank.features.merge.merge import with_ended_lines
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import BULLET, is_filler, line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.tree import Tree
from memorybank.words.terms import without_markup


def _by_unique_words(tree: Tree) -> dict[str, Block]:
    """The blocks whose words no other has. An entry goes by its date and title, since its body may differ."""
    blocks: dict[str, list[Block]] = defaultdict(list)
    for block in tree.blocks:
        entry = block.entry
        blocks[f"{entry.date} {entry.title}" if entry else without_markup(tree.own_text(block))].append(block)
    return {words: alike[0] for words, alike in blocks.items() if len(alike) == 1}


def _title(tree: Tree) -> Block | None:
    return next((block for block in tree.top_blocks if block.level == 1 and not block.entry), None)


def _counterparts(old: Tree, now: Tree) -> dict[Block, Block]:
    """For each old block that is still in the file, that block."""
    old_words, new_words = _by_unique_words(old), _by_unique_words(now)
    found = {block: new_words[words] for words, block in old_words.items() if words in new_words}
    by_id = {id: block for block, id in now.place_ids.items()}
    for block, id in old.place_ids.items():
        if id in by_id:
            found.setdefault(block, by_id[id])
    old_title, new_title = _title(old), _title(now)
    if old_title and new_title:
        found.setdefault(old_title, new_title)
    # A heading that was renamed, or a lead-in that was reworded, is known by what it still holds.
    taken = set(found.values())
    for block in reversed(old.blocks):
        was, is_now = block.parent, found[block].parent if block in found else None
        if was and is_now and was not in found and is_now not in taken and was.kind is is_now.kind:
            found[was] = is_now
            taken.add(is_now)
    return found


def _continues(line: str, kind: Kind) -> bool:
    """Whether the line may stand right next to a block of this kind, as part of one list or table."""
    if kind is Kind.ITEM:
        return bool(BULLET.match(line))
    return kind is Kind.ROW and line.lstrip().startswith("|")


class _Returner:
    def __init__(self, old: Tree, now: Tree, end: str) -> None:
        self._old, self._now, self._end = old, now, end
        self._counterparts = _counterparts(old, now)

    def _parent(self, block: Block) -> Block | None:
        """What was typed into a digest that is gone comes back without it."""
        for outer in block.ancestors():
            if outer in self._counterparts or not outer.is_in_digest:
                return outer
        return None

    def _with_missing_parents(self, lost: Sequence[Block]) -> set[Block]:
        returning: set[Block] = set()
        for first in lost:
            block: Block | None = first
            while block and block not in self._counterparts:
                returning.add(block)
                block = self._parent(block)
        return returning

    def _index_among(self, siblings: list[Block], block: Block) -> int:
        """Where the block goes among its new siblings."""
        indexes = {sibling: index for index, sibling in enumerate(siblings)}
        index = len(siblings)
        old_siblings = block.parent.children if block.parent else self._old.top_blocks
        for sibling in old_siblings:
            counterpart = self._counterparts.get(sibling)
            if counterpart not in indexes:
                continue
            if sibling.start > block.start:
                index = min(index, indexes[counterpart])
                break
            index = indexes[counterpart] + 1
        # A heading takes what follows for its body, so text goes above headings, and a heading below text.
        if not block.level:
            first_heading = next((at for at, sibling in enumerate(siblings) if sibling.level), index)
            return min(index, first_heading)
        while index < len(siblings) and not 0 < siblings[index].level <= block.level:
            index += 1
        return index

    def _line_for(self, block: Block) -> int:
        """Where in the new text a block goes whose parent is there."""
        old_parent = self._parent(block)
        parent = self._counterparts[old_parent] if old_parent else None
        siblings = parent.children if parent else self._now.top_blocks
        if index := self._index_among(siblings, block):
            return siblings[index - 1].end
        return parent.own_end if parent else 0

    def _gap_above(self, block: Block) -> list[str]:
        """The blank lines and rules that stood above it."""
        lines, start = self._old.lines, block.start
        while start and is_filler(lines[start - 1]):
            start -= 1
        if start and start < block.start and lines[start].strip():
            start += 1  # a rule right under text underlines a heading or ends front matter
        return lines[start : block.start]

    def _append(self, lines: list[str], blocks: Sequence[Block], below: Sequence[str]) -> None:
        """Add the blocks as they stood, apart from any new neighbour. `below` has the next line, if any."""
        old = self._old.lines
        for block in blocks:
            gap = self._gap_above(block) if lines else []
            is_new_neighbour = bool(lines) and lines[-1] != old[block.start - 1]
            if is_new_neighbour and not gap and block.kind not in (Kind.ITEM, Kind.ROW):
                gap = [self._end]
            lines += gap + old[block.start : block.own_end]
        last = blocks[-1]
        is_new_neighbour = list(below) != old[last.own_end : last.own_end + 1]
        if below and below[0].strip() and is_new_neighbour and not _continues(below[0], last.kind):
            lines.append(self._end)

    def text_with(self, lost: Sequence[Block]) -> str:
        returning = self._with_missing_parents(lost)
        lines_for: dict[Block | None, int] = {}
        by_line: dict[int, list[Block]] = defaultdict(list)
        for block in self._old.blocks:
            if block in returning:
                parent = self._parent(block)
                lines_for[block] = lines_for[parent] if parent in returning else self._line_for(block)
                by_line[lines_for[block]].append(block)

        now, lines, done = self._now.lines, [], 0
        for at, blocks in sorted(by_line.items()):
            lines += now[done:at]
            self._append(lines, blocks, now[at : at + 1])
            # In a file that was cut short, the last blank lines were the gap above what has come back.
            done = len(now) if now[at:] == self._gap_above(blocks[0])[: len(now) - at] else at
        return "".join(lines + now[done:])


def put_back_text(old: str, now: str, starts: Collection[int], conventions: Conventions) -> str:
    """`now` with the undated blocks that begin at these lines of `old`."""
    end = line_end(now or old)
    old_tree = Tree(with_ended_lines(old, end), conventions)
    lost = [block for block in old_tree.blocks if block.start in starts]
    return _Returner(old_tree, Tree(ready_for_more(now, end), conventions), end).text_with(lost)
