"""Two versions of a bank side by side: which blocks went, which came, and which became which."""

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from memorybank.features.guard.held import Held, Holdings, grouped
from memorybank.features.guard.placeholders import is_placeholder
from memorybank.markdown.lines import is_prompt
from memorybank.words.likeness import REDATED, REWORDED, Weigh, likeness, one_to_one, pair_set, word_set

_MOST_CANDIDATES = 20
"""A word, a date or a spot that more new blocks share than this picks out none of them."""

Words = Mapping[Held, set[str]]


class Spot(NamedTuple):
    """Where a block stands. Text that was rewritten in place has the spot of the text that it replaced."""

    file: str
    below: str
    """The key of the nearest block above it that both versions of the file have exactly once."""


def _spots(before: Sequence[Held], now: Sequence[Held]) -> tuple[dict[Held, Spot], dict[Held, Spot]]:
    """Only in the files that differ, since no block of another has gone or come."""
    old_files, new_files = (grouped(blocks, lambda block: block.file) for blocks in (before, now))
    alike = {file for file, blocks in old_files.items() if blocks == new_files[file]}
    before = [block for block in before if block.file not in alike]
    now = [block for block in now if block.file not in alike]
    times_before = Counter(Spot(block.file, block.key) for block in before)
    times_now = Counter(Spot(block.file, block.key) for block in now)

    def spots_of(blocks: Sequence[Held]) -> dict[Held, Spot]:
        spots, spot = {}, Spot("", "")
        for block in blocks:
            if spot.file != block.file:
                spot = Spot(block.file, "")
            spots[block] = spot
            below_it = Spot(block.file, block.key)
            if times_before[below_it] == times_now[below_it] == 1:
                spot = below_it
        return spots

    return spots_of(before), spots_of(now)


def unmatched(blocks: Sequence[Held], others: Sequence[Held]) -> list[Held]:
    """The blocks that have no counterpart with the same words. Those in place are matched first."""
    spare = Counter(block.key for block in others)
    places = {(block.file, block.id, block.key) for block in others}
    found = set()
    for block in sorted(blocks, key=lambda block: (block.file, block.id, block.key) not in places):
        spare[block.key] -= 1
        if spare[block.key] < 0:
            found.add(block)
    return [block for block in blocks if block in found]


def phrases_of(blocks: Iterable[Held]) -> set[str]:
    """Each two neighbouring words in any of the blocks."""
    phrases: set[str] = set()
    for block in blocks:
        phrases |= pair_set(block.text)
    return phrases


class Comparison:
    def __init__(self, before: Holdings, now: Holdings) -> None:
        self.before, self.now = before, now
        self.removed = unmatched(before.blocks, now.blocks)
        self.old_spots, self.new_spots = _spots(before.blocks, now.blocks)
        self._digested = pair_set("\n".join(before.digest_lines))

    @functools.cached_property
    def added(self) -> list[Held]:
        added = unmatched(self.now.blocks, self.before.blocks)
        return [block for block in added if not self.is_from_digest(block)]

    @functools.cached_property
    def written(self) -> list[Held]:
        """The added blocks that say something: no placeholder, and no template's prompt."""
        return [block for block in self.added if not is_prompt(block.text) and not is_placeholder(block.text)]

    def is_from_digest(self, block: Held) -> bool:
        """A digest that has lost its markers reads as new text, but is no rewording of its originals."""
        return bool(self._digested) and pair_set(block.text) <= self._digested

    def _may_be_one(self, old: Held, new: Held, score: float, weigh: Weigh) -> bool:
        """Blocks that share only some of their words need more in common: a date, a spot or a title."""
        if not old.date:
            return score >= REDATED or self.old_spots[old] == self.new_spots[new]
        if old.date == new.date:
            return True
        return score >= REDATED and likeness(word_set(old.title), word_set(new.title), weigh) >= REWORDED

    def rewordings(
        self, missing: Sequence[Held], new: Sequence[Held], words: Words, weigh: Weigh
    ) -> dict[Held, Held]:
        """For each missing block, the new one that it became, if any. No block is in two pairs."""
        index: dict[Hashable, list[Held]] = defaultdict(list)
        for block in new:
            for sign in _signs(block, self.new_spots[block], words[block]):
                index[sign].append(block)
        scored = []
        for old in missing:
            for block in _candidates(index, _signs(old, self.old_spots[old], words[old])):
                score = likeness(words[old], words[block], weigh)
                if score >= REWORDED and self._may_be_one(old, block, score, weigh):
                    scored.append((score, old, block))
        return one_to_one((old, block) for _, old, block in sorted(scored, reverse=True))


def _signs(block: Held, spot: Spot, words: set[str]) -> list[Hashable]:
    """What a block may share with its rewording."""
    return [spot, *words, *([block.date] if block.date else [])]


def _candidates(index: Mapping[Hashable, list[Held]], signs: Iterable[Hashable]) -> set[Held]:
    """The new blocks that share a telling sign, so that not every block is compared with every other."""
    found: set[Held] = set()
    for sign in signs:
        sharing = index.get(sign, [])
        if len(sharing) <= _MOST_CANDIDATES:
            found.update(sharing)
    return found
