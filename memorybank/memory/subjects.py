"""Find the earlier note or task that a new note is about, which it may repeat, reverse or finish."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Set

from memorybank.words.languages import phrases
from memorybank.words.likeness import SAME_SUBJECT, share_within
from memorybank.words.terms import terms

_TERSE = 2
"""Between texts of no more terms than this, one shared term is telling."""
_COMMON = 50
"""A term in more texts than this picks out none of them."""


@functools.cache
def _empty_terms() -> frozenset[str]:
    """Those that say that something was chosen or done, and not what."""
    cues = phrases("cue.choice") | phrases("cue.done") | {"use", "add", "implement"}
    return frozenset(terms(" ".join(cue for cue in cues if " " not in cue)))


@functools.lru_cache(maxsize=2**12)
def _subject(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - _empty_terms()


def _may_be_one(old: Set[str], new: Set[str]) -> bool:
    """`Limit 10` may become `Limit 20`, but `Redis for queue 1` says nothing of `NATS for queue 2`."""
    is_telling = len(old & new) > 1 or max(len(old), len(new)) <= _TERSE
    is_of_another = any(map(str.isdigit, old - new)) and len(old - new) > 1
    return is_telling and not is_of_another


class Subjects:
    """Short texts, indexed by their terms."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._subjects: list[frozenset[str]] = []
        self._having: dict[str, list[int]] = defaultdict(list)
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        for term in _subject(text):
            self._having[term].append(len(self._subjects))
        self._subjects.append(_subject(text))

    def _weigh(self, members: Set[str]) -> float:
        return sum(1 / len(self._having[term]) for term in sorted(members))

    def likest(self, text: str) -> int | None:
        """The index of the text that has most of its rare terms in this one, if that is enough."""
        new = _subject(text)
        near = {at for term in new if len(self._having[term]) <= _COMMON for at in self._having[term]}
        shares = [
            (share_within(self._subjects[at], new, self._weigh), at)
            for at in near
            if _may_be_one(self._subjects[at], new)
        ]
        share, at = max(shares, default=(0, None))
        return at if share >= SAME_SUBJECT else None
