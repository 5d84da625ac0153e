"""Follow the undated text that was removed into the new version, and see of which there is no trace."""

from collections.abc import Iterator, Sequence

from memorybank.features.guard.comparison import Comparison, phrases_of
from memorybank.features.guard.held import Held, Nature, grouped, size_of
from memorybank.words.likeness import (
    ABSORBED,
    REPEATED,
    REWRITTEN,
    by_rarity,
    likeness,
    pair_set,
    share_within,
)
from memorybank.words.terms import terms

MOST_SHRINKAGE = 2
"""A rewrite may be so many times shorter than the text that it replaces."""
_SLACK = 40
"""A block may be cut by so many words, however few that leaves."""


class Tracer:
    def __init__(self, comparison: Comparison, removed: Sequence[Held]) -> None:
        self._comparison, self._removed = comparison, removed
        self._added = [block for block in comparison.written if not block.is_heading]
        # What many blocks of these files share, as those that follow a template do, proves little.
        files = {block.file for block in removed}
        old = [block for block in comparison.before.blocks if block.file in files]
        self._words = {block: set(terms(block.text)) for block in (*old, *self._added)}
        self._weigh_words = by_rarity(self._words[block] for block in old)
        self._weigh_phrases = by_rarity(pair_set(block.text) for block in old)

    def _share_in(self, phrases: set[str], block: Held) -> float:
        return share_within(pair_set(block.text), phrases, self._weigh_phrases)

    def _words_in(self, blocks: Sequence[Held]) -> set[str]:
        return set().union(*(self._words[block] for block in blocks))

    def _reworded(self) -> Iterator[Held]:
        became = self._comparison.rewordings(self._removed, self._added, self._words, self._weigh_words)
        for old, new in became.items():
            was, now = size_of([old]), size_of([new])
            if was <= max(MOST_SHRINKAGE * now, now + _SLACK):
                yield old

    def _worked_into_new_text(self) -> Iterator[Held]:
        """As when a paragraph is split into a list, or a list joined into a table."""
        phrases = phrases_of(self._added)
        return (block for block in self._removed if self._share_in(phrases, block) >= ABSORBED)

    def _rewritten_as_a_passage(self) -> Iterator[Held]:
        """Blocks that gave way to about as much text on the same subject, though not one for one."""
        added_at = grouped(self._added, self._comparison.new_spots.__getitem__)
        for spot, old in grouped(self._removed, self._comparison.old_spots.__getitem__).items():
            new = added_at[spot]
            is_long_enough = size_of(old) <= MOST_SHRINKAGE * size_of(new)
            subject_shared = likeness(self._words_in(old), self._words_in(new), self._weigh_words)
            if is_long_enough and subject_shared >= REWRITTEN:
                yield from (block for block in old if block.nature is not Nature.NOTE)

    def untraced(self) -> list[Held]:
        """The removed blocks that have not become new text."""
        traced = {*self._reworded(), *self._worked_into_new_text(), *self._rewritten_as_a_passage()}
        return [block for block in self._removed if block not in traced]

    def without_copies(self, blocks: Sequence[Held]) -> list[Held]:
        """Less those that only repeated what the bank still says elsewhere."""
        if not blocks:
            return []
        now = self._comparison.now.blocks
        phrases = phrases_of(block for block in now if not self._comparison.is_from_digest(block))
        return [block for block in blocks if self._share_in(phrases, block) < REPEATED]
