"""Bring back from a commit what the guard has found to be lost."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memorybank.archive.expansion import with_block_closed
from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.features.forget.erase import unquoted
from memorybank.features.guard.held import Held
from memorybank.features.merge.diff3 import Style, Versions
from memorybank.features.merge.merge import reads_back, with_ended_lines
from memorybank.features.merge.node_merge import merge_nodes
from memorybank.features.merge.nodes import Node, NodeKind, read_nodes
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import BULLET, ending, is_filler, line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.tree import Tree
from memorybank.memory.memory import Memory
from memorybank.words.terms import without_markup

# Put lost entries and digests back among the new text, which stays as it is.
#
# That is a merge, which knows how to order entries by date and to bring their sections along:
#
#     base     the old file's headings, and whatever of it is still there
#     ours     the file as it is now
#     theirs   the base, plus what is lost


def ready_for_more(text: str, end: str) -> str:
    """The text with its last line ended and no code fence left open, so that more can follow."""
    return with_block_closed(with_ended_lines(text, end), end)


def _table_header(siblings: Sequence[Node], row: int) -> Iterator[Node]:
    """The undated lines of the table that this row is in, from the row upwards."""
    for node in reversed(siblings[:row]):
        if not node.text.lstrip().startswith("|"):
            break
        if not node.entry:
            yield node


class _OldFile:
    """Makes the base and their side out of the old file."""

    def __init__(self, old: Node, now: Node, starts: Collection[int]) -> None:
        self._present = {node.key for node in now.below()}
        self._lost: set[Node] = set()
        for parent in (old, *old.below()):
            for at, node in enumerate(parent.children):
                found = node.entry or node.digest
                if found and found.start in starts and node.key not in self._present:
                    self._lost.add(node)
                    if node.entry and node.entry.form == "row":
                        self._add_header(_table_header(parent.children, at))

    def _add_header(self, lines: Iterator[Node]) -> None:
        for line in lines:
            if line.key not in self._present:
                line.kind = NodeKind.ENTRY  # as prose, it would clash with any new prose there
                self._lost.add(line)

    def _contents(self, entry: Node) -> Iterator[Node]:
        """What goes back with a lost entry: not the entries in it that live on elsewhere."""
        for node in entry.children:
            if node.is_prose or node in self._lost:
                yield replace(node, children=list(self._contents(node)))
            else:
                yield from (inner for inner in self._contents(node) if not inner.is_prose)

    def children(self, parent: Node, *, with_lost: bool) -> Iterator[Node]:
        """The sections and what is still there, which say where the lost belongs."""
        for node in parent.children:
            if node in self._lost:
                if with_lost:
                    yield replace(node, children=list(self._contents(node)))
            elif node.kind is NodeKind.SECTION or node.key in self._present:
                yield replace(node, children=list(self.children(node, with_lost=with_lost)))
            else:
                yield from self.children(node, with_lost=with_lost)


def _put_back_entries(old: str, now: str, starts: Collection[int], conventions: Conventions) -> str:
    """`now` with the entries and digests that begin at these lines of `old`, if they read back there."""
    end = line_end(now or old)
    old_file = read_nodes(with_ended_lines(old, end), conventions)
    ours = read_nodes(ready_for_more(now, end), conventions)
    old_nodes = _OldFile(old_file, ours, starts)
    base = Node(NodeKind.FILE, children=list(old_nodes.children(old_file, with_lost=False)))
    theirs = Node(NodeKind.FILE, children=list(old_nodes.children(old_file, with_lost=True)))
    merged = merge_nodes(Versions(base, ours, theirs), Style(end))
    return merged.render() if reads_back(merged, conventions) else now


# Put lost undated blocks back among the new text, which stays as it is.
#
# Each goes below the nearest of its old siblings that is still there. It brings along the headings, lead-ins
# and table headers above it that are gone.


def _by_unique_words(tree: Tree) -> dict[str, Block]:
    """The blocks whose words no other has. An entry goes by its date and title, since its body may differ."""
    blocks: dict[str, list[Block]] = defaultdict(list)
    for block in tree.blocks:
        entry = block.entry
        blocks[f"{entry.date} {entry.title}" if entry else without_markup(tree.own_text(block))].append(block)
    return {words: alike[0] for words, alike in blocks.items() if len(alike) == 1}


def _counterparts(old: Tree, now: Tree) -> dict[Block, Block]:
    """For each old block that is still in the file, that block."""
    old_words, new_words = _by_unique_words(old), _by_unique_words(now)
    found = {block: new_words[words] for words, block in old_words.items() if words in new_words}
    by_id = {id: block for block, id in now.place_ids.items()}
    for block, id in old.place_ids.items():
        if id in by_id:
            found.setdefault(block, by_id[id])
    old_title, new_title = old.title, now.title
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


def _put_back_text(old: str, now: str, starts: Collection[int], conventions: Conventions) -> str:
    """`now` with the undated blocks that begin at these lines of `old`."""
    end = line_end(now or old)
    old_tree = Tree(with_ended_lines(old, end), conventions)
    lost = [block for block in old_tree.blocks if block.start in starts]
    return _Returner(old_tree, Tree(ready_for_more(now, end), conventions), end).text_with(lost)


# Bring back from a commit what the guard has found to be lost.


class Returning(NamedTuple):
    """One file of the commit, and what is wanted from it."""

    text: str
    entry_lines: set[int]
    """Where the entries and digests begin."""
    text_lines: set[int]
    """Where the undated blocks begin."""
    blocks: list[Held]

    def put_into(self, now: str, conventions: Conventions) -> str:
        """Entries first, since undated text may stand between them."""
        if self.entry_lines:
            now = _put_back_entries(self.text, now, self.entry_lines, conventions)
        if self.text_lines:
            now = _put_back_text(self.text, now, self.text_lines, conventions)
        return now


class _Line(NamedTuple):
    file: str
    at: int


def _listings(then: Memory) -> Iterator[tuple[str, _Line]]:
    """Each file that was archived whole, and the digest that listed it."""
    for file in then.bank.files.values():
        for digest in then.bank.outline(file).digests:
            with contextlib.suppress(MbError):
                for name in then.archives.lineage.of_digest(digest).part.files:
                    yield then.archives.load(name).file, _Line(file.path, digest.start)


def _without_forgotten(file: BankFile, forgotten: frozenset[str], conventions: Conventions) -> str:
    """What was forgotten since must not come back inside a lost entry. Every line keeps its number."""
    tree = Tree(file.text, conventions, file=file.path)
    lines = list(tree.lines)
    for block in tree.blocks if forgotten else ():
        is_forgotten = tree.ids[block] in forgotten or tree.place_ids[block] in forgotten
        if is_forgotten and not block.entry and block.kind is not Kind.SECTION:
            for at in range(block.start, block.own_end):
                lines[at] = ending(lines[at])
    return unquoted("".join(lines), {id: id for id in forgotten})


def sources(
    lost: Sequence[Held], then: Memory, held_then: Sequence[Held], forgotten: frozenset[str]
) -> dict[str, Returning]:
    """By the file that it goes into, what must come back from the commit's memory."""
    listings = dict(_listings(then))

    def line_of(block: Held) -> _Line:
        own = _Line(block.file, block.line - 1)
        return listings.get(block.file, own) if block.file not in then.bank.files else own

    # A digest may still say what has been forgotten since. It stays away, and its originals get a new one.
    archived = (block for block in held_then if block.archived)
    barred = {line_of(block) for block in archived if block.id in forgotten or block.former_id in forgotten}
    by_file: dict[str, list[Held]] = defaultdict(list)
    for block in lost:
        if line_of(block) not in barred:
            by_file[line_of(block).file].append(block)

    conventions = then.bank.workspace.config.conventions
    found = {}
    for path, blocks in by_file.items():
        text = _without_forgotten(then.bank.files[path], forgotten, conventions)
        entry_lines = {line_of(block).at for block in blocks if block.date or block.archived}
        text_lines = {line_of(block).at for block in blocks} - entry_lines
        found[path] = Returning(text, entry_lines, text_lines, blocks)
    return found
