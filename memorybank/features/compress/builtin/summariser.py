"""The built-in summariser: choose the whole statements that are most worth their tokens."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.features.compress.builtin.candidates import (
    Candidate,
    candidates_of,
    corrects,
    names,
    paragraphs_of,
    promise_of,
)
from memorybank.features.compress.history import Source
from memorybank.features.compress.summary import Count, Summary
from memorybank.markdown.outline import recency
from memorybank.words.likeness import REPEATED, pair_set, share_within
from memorybank.words.tokens import best_first
from memorybank.words.worth import keep_chance

_LEAST_VALUE, _MOST_VALUE = -1.1, 8.0
_DATE_TOKENS, _BULLET_TOKENS = 8, 2
_FRAME_SHARE = 0.6
"""How much of a date's or a title's cost counts against the first statement under it: more may follow."""
_READING = 8
"""Added to every statement's cost, so that scraps do not win by being short."""
_CHARACTERS_A_TOKEN = 4
_MOST_MISFITS = 300
"""Once so many statements in a row do not fit, the digest is full."""
_MOST_READ, _ALWAYS_READ = 12, 200_000
"""Of a longer history than so many characters, only so many times the digest's room is read closely."""


class _Offer(NamedTuple):
    """A statement with all that it needs and the digest does not have yet."""

    indexes: list[int]
    frames: dict[object, int]
    """Its date, title, labels and bullet, with their costs."""
    tokens: int
    rate: float


def _gain(candidate: Candidate) -> float:
    return 0 if candidate.value is None else math.exp(min(candidate.value, _MOST_VALUE))


@functools.lru_cache(maxsize=2**12)
def _pairs(candidate: Candidate) -> set[str]:
    """Neighbouring words, by which a repeat is known."""
    return pair_set(candidate.text or candidate.path[-1])


class _Choice:
    """The statements chosen so far, and what a further one would cost and add."""

    def __init__(self, sources: Sequence[Source], read: Sequence[list[Candidate]], count: Count) -> None:
        self.chosen: dict[int, set[int]] = {}
        self._sources, self._read, self._count = sources, read, count
        self._paid: set[object] = set()
        self._said: set[str] = set()
        self._revisions = [
            (at, index)
            for at, found in enumerate(read)
            for index, candidate in enumerate(found)
            if candidate.revises and candidate.value is not None
        ]

    def missing_correction(self, at: int, index: int) -> tuple[int, int] | None:
        """The newest statement that corrects this one, unless it is chosen. Sources are newest first."""
        text, date = self._read[at][index].text, self._sources[at].entry.date or ""
        for later, its_index in self._revisions:
            if (self._sources[later].entry.date or "") <= date:
                return None
            if corrects(self._read[later][its_index].text, text):
                return None if its_index in self.chosen.get(later, ()) else (later, its_index)
        return None

    def offer(self, at: int, index: int) -> _Offer:
        found, date = self._read[at], self._sources[at].entry.date
        indexes = [i for i in range(found[index].needs, index + 1) if i not in self.chosen.get(at, ())]
        frames: dict[object, int] = {date: _DATE_TOKENS} if date else {}
        tokens, value = 0, 0.0
        for candidate in map(found.__getitem__, indexes):
            for depth, lead in enumerate(candidate.path, 1):
                if not names(candidate.text, lead):
                    frames[at, candidate.path[:depth]] = self._count(f" {lead}:") + 1
            frames[at, candidate.line] = _BULLET_TOKENS
            tokens += candidate.tokens
            value += _gain(candidate)
        frames = {key: cost for key, cost in frames.items() if key not in self._paid}
        framing = sum(frames.values())
        share = _FRAME_SHARE if tokens else 1
        return _Offer(indexes, frames, tokens + framing, value / (tokens + framing * share + _READING))

    def novelty(self, at: int, index: int) -> float:
        """The share of the statement that is not said yet. Notes that differ in one word both count."""
        new = 1 - share_within(_pairs(self._read[at][index]), self._said)
        return math.ceil(new) if self._sources[at].entry.category else new

    def rate(self, place: tuple[int, int]) -> float:
        return self.offer(*place).rate * self.novelty(*place)

    def hoped(self, place: tuple[int, int]) -> float:
        candidate = self._read[place[0]][place[1]]
        return _gain(candidate) / (candidate.tokens + _READING)

    def take(self, at: int, offer: _Offer) -> None:
        self._paid.update(offer.frames)
        self.chosen.setdefault(at, set()).update(offer.indexes)
        self._said.update(*(_pairs(self._read[at][index]) for index in offer.indexes))


class Summariser:
    """Remembers what it has read, since fitting a file asks about the same entries several times."""

    def __init__(self, count: Count) -> None:
        self._count = functools.cache(count)
        self._read: dict[Source, list[Candidate]] = {}
        self._promise = functools.cache(promise_of)

    def forget(self) -> None:
        """Let go of all that it has read, and so of the files' trees."""
        self._read.clear()
        self._promise.cache_clear()
        self._count.cache_clear()

    def candidates(self, source: Source) -> list[Candidate]:
        if source not in self._read:
            self._read[source] = candidates_of(source, self._count)
        return self._read[source]

    def _shortlist(self, sources: list[Source], allowance: int) -> list[Source]:
        """In their order, the entries that promise most."""
        room = max(_ALWAYS_READ, _MOST_READ * allowance * _CHARACTERS_A_TOKEN)
        if sum(len(source.text) for source in sources) <= room:
            return sources
        best = sorted(sources, key=lambda source: -self._promise(source))
        before = itertools.accumulate((len(source.text) for source in best), initial=0)
        listed = {source for source, size in zip(best, before, strict=False) if size < room}
        return [source for source in sources if source in listed]

    def best_statements(self, sources: Sequence[Source], allowance: int) -> Iterator[tuple[int, float]]:
        """The tokens and the chance of mattering of about those that a digest of this size would say."""
        read = map(self.candidates, self._shortlist([s for s in sources if not s.closed], allowance))
        usable = [
            c for found in read for c in found if c.value is not None and c.value > _LEAST_VALUE and c.text
        ]
        said = set()
        for candidate in sorted(usable, key=lambda each: -_gain(each) / (each.tokens + _READING)):
            if allowance > 0 and candidate.text not in said:
                said.add(candidate.text)
                allowance -= candidate.tokens
                yield candidate.tokens, keep_chance(candidate.value or 0)

    def __call__(self, sources: Sequence[Source], allowance: int) -> Summary:
        """Greedily, by value for each token. Of two equals the newer wins. Closed entries get none."""
        sources = sorted((s for s in sources if not s.closed), key=lambda s: recency(s.entry), reverse=True)
        sources = self._shortlist(sources, allowance)
        read = [self.candidates(source) for source in sources]
        choice = _Choice(sources, read, self._count)
        places = [
            (at, index)
            for at, found in enumerate(read)
            for index, candidate in enumerate(found)
            if candidate.value is not None and candidate.value > _LEAST_VALUE
        ]
        misfits = 0
        for at, index in best_first(places, choice.rate, hoped=choice.hoped):
            if allowance <= _BULLET_TOKENS or misfits >= _MOST_MISFITS:
                break
            if index in choice.chosen.get(at, ()) or choice.novelty(at, index) < 1 - REPEATED:
                continue
            # Alone a statement would mislead, so its correction goes in first, or neither does.
            for place in filter(None, (choice.missing_correction(at, index), (at, index))):
                offer = choice.offer(*place)
                if offer.tokens > allowance:
                    misfits += 1
                    break
                choice.take(place[0], offer)
                allowance, misfits = allowance - offer.tokens, 0
        return {
            sources[at].entry.start: paragraphs_of(
                sources[at].entry.date, [(i, read[at][i]) for i in sorted(chosen)]
            )
            for at, chosen in choice.chosen.items()
        }
