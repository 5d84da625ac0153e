"""The blocks that a change takes out of a file, as originals for the archive.

An entry's id comes from all of its text, so an entry that changes anywhere goes whole. Of undated text,
only the blocks go that are no longer there word for word.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, How, Piece, Retirement
from memorybank.features.edit.replacements import Replacement, Replacements
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.ids import Identity, identities, scope_of, scope_words
from memorybank.markdown.lines import fingerprint, is_prompt
from memorybank.markdown.tree import Tree
from memorybank.words.likeness import REWORDED, likeness, word_set

_MOST_COMPARED = 100
_COVERING = (How.CLOSED, How.EDITED, How.SWEPT)
"""These close the copies that other branches have archived, too."""


class Gone(NamedTuple):
    block: Block
    end: int
    cause: Replacement


def _own_end(block: Block) -> int:
    return block.entry.lead_end if block.entry else block.own_end


def _wording(tree: Tree, block: Block) -> str:
    return " ".join("".join(tree.lines[block.start : _own_end(block)]).split())


def _likeness(tree: Tree, block: Block) -> tuple[str, ...]:
    """All that an archive knows a block by."""
    scope = [] if block.entry else scope_of(block, tree.lines)
    return (*map(scope_words, scope), fingerprint(tree.lines[block.start : _own_end(block)]))


class Replaced:
    def __init__(self, old: Tree, new: Tree, replacements: Replacements) -> None:
        self._old, self._new, self._replacements = old, new, replacements

    def _written(self, replacement: Replacement) -> list[Block]:
        lines = self._replacements.new_lines(replacement)
        return self._new.blocks_in(lines.start, lines.stop)

    @functools.cached_property
    def _causes(self) -> dict[Block, Replacement]:
        """Each block whose own text is not there any more. One that has only moved is not among them."""
        written = (block for each in self._replacements.all for block in self._written(each))
        still_there = Counter(_wording(self._new, block) for block in written)
        causes = {}
        for block in self._old.blocks:
            cause = self._replacements.touching(block.start, _own_end(block))
            if not cause or (block.entry and cause.why.how is How.TICKED and cause.start > block.start):
                continue
            wording = _wording(self._old, block)
            if still_there[wording]:
                still_there[wording] -= 1
            elif not is_prompt(wording):
                causes[block] = cause
        return causes

    def gone(self) -> Iterator[Gone]:
        """A block that went with all that is in it is one original."""
        done = 0
        for block, cause in self._causes.items():
            if block.start >= done:
                went_whole = all(each in self._causes and not each.entry for each in block.descendants())
                done = block.end if went_whole and not block.entry else _own_end(block)
                is_bare_heading = block.kind is Kind.SECTION and not block.entry and done == block.own_end
                if not (is_bare_heading and cause.why.how is How.UNDONE):  # `update` had added its section
                    yield Gone(block, done, cause)

    def successor(self, gone: Gone) -> Block | None:
        """The block that stands in its place."""
        block, cause = gone.block, gone.cause
        if block.start < cause.start:  # its first line has stayed
            line = self._replacements.moved(block.start)
            return next(iter(self._new.blocks_in(line, line + 1)), None)
        written = self._written(cause)[:_MOST_COMPARED]
        words = (
            word_set(_wording(self._old, block)) if len(written) > 1 and block.start > cause.start else None
        )
        if words:
            scores = {each: likeness(words, word_set(_wording(self._new, each))) for each in written}
            written = [each for each in written if scores[each] >= max(REWORDED, *scores.values())] or written
        return written[0] if written else None

    @functools.cached_property
    def _twin_orders(self) -> dict[Block, int]:
        seen: Counter[Identity] = Counter()
        orders = {}
        for block, identity in identities(self._old.blocks, self._old.lines):
            seen[identity] += 1
            if seen[identity] > 1:
                orders[block] = seen[identity]
        return orders

    @functools.cached_property
    def _by_first_line(self) -> dict[str, list[Block]]:
        blocks = defaultdict(list)
        for block in self._new.blocks:
            blocks[self._new.lines[block.start].strip()].append(block)
        return blocks

    def _has_a_twin_left(self, block: Block) -> bool:
        """Then a copy in an archive may be that twin, and must not be closed with this one."""
        alike = self._by_first_line[self._old.lines[block.start].strip()]
        return any(_likeness(self._new, other) == _likeness(self._old, block) for other in alike)

    def piece(self, gone: Gone, on: str, by: str) -> Piece:
        block, (how, reason, successor_id) = gone.block, gone.cause.why
        if not successor_id and how is not How.UNDONE and (successor := self.successor(gone)):
            successor_id = successor.entry.id if successor.entry else self._new.ids[successor]
            how = How.EDITED if how is How.CLOSED else how  # as an entry is, when a block in it is closed
        lines = self._old.lines[block.start : gone.end]
        id = block.entry.id if block.entry else self._old.ids[block]
        key = fingerprint(lines) if how in _COVERING and not self._has_a_twin_left(block) else ""
        inside = self._old.blocks_in(block.start, gone.end)
        ids = " ".join(self._old.ids[each] for each in inside)
        retirement = Retirement(on, reason, successor_id, by, how, id, key, ids=ids)
        piece = Piece("", "", apart=True, retired=retirement).with_text("".join(lines))
        if entry := block.entry:
            return piece._replace(
                form=entry.form, date=entry.date, section=entry.section, aliases=entry.aliases
            )
        twins = {
            each.start - block.start: self._twin_orders[each] for each in inside if each in self._twin_orders
        }
        return piece._replace(form=UNDATED, scope=tuple(scope_of(block, self._old.lines)), twins=twins)
