"""Score passages for a query: by their own words, those around them and those of their whole topic.

A topic is an entry or a section. A passage's id is its topic's id and then its place in the topic, so
that an id alone says which topic it is in and which passages are beside it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

TOPIC_BITS = 24

_BELOW = 0.9
"""What a term is worth to the passages below the heading or list item that has it."""
_BESIDE = (0.6, 0.4, 0.2)
"""And to those one, two and three places away."""
_TOPIC = 0.5
_COMMON = 2000
"""A term in more passages than this says too little to be worth passing on to their neighbours."""
_SATURATION, _LENGTH = 1.2, 0.6
"""BM25's k1 and b."""
_KINDS = {"heading": 0.7, "label": 0.7, "code": 0.8, "comment": 0.8, "front": 0.8}
_USUAL_TERMS = 12
_MEANING = 0.7
"""What the closest meaning is worth, where the best match by words is worth 1."""
_TOPIC_MEANING = 0.5


class Postings(NamedTuple):
    """Where one form of a query's term is."""

    weight: float
    own: Sequence[int]
    """The passages that have the form."""
    below: Sequence[int]
    """The passages that stand below one that has it."""


def _rarity(having: int, total: int) -> float:
    return math.log(1 + (max(total - having, 0) + 0.5) / (having + 0.5))


def _in_passages(forms: Iterable[Postings], total: int) -> dict[int, float]:
    """What one term is worth to each passage: the most that any of its forms gives."""
    offers: list[tuple[float, int, Sequence[int]]] = []
    having: set[int] = set()
    for weight, own, below in forms:
        having.update(own)
        value = weight * _rarity(len(having), total)
        offers += [(value, 0, own), (value * _BELOW, 0, below)]
        for distance, share in enumerate(_BESIDE if len(own) <= _COMMON else (), 1):
            offers += [(value * share, distance, own), (value * share, -distance, own)]
    offers.sort(key=lambda offer: offer[0])
    return {id + shift: value for value, shift, ids in offers for id in ids}


def _in_topics(forms: Iterable[Postings], sizes: Mapping[int, int], usual: float) -> dict[int, float]:
    values: dict[int, float] = {}
    for weight, own, _ in forms:
        counts = Counter(id >> TOPIC_BITS for id in own)
        value = weight * _rarity(len(values.keys() | counts), len(sizes))
        for topic, count in counts.items():
            damping = _SATURATION * (1 - _LENGTH + _LENGTH * sizes.get(topic, usual) / usual)
            values[topic] = max(values.get(topic, 0), value * count * (_SATURATION + 1) / (count + damping))
    return values


def match(found: Iterable[Sequence[Postings]], passages: int, sizes: Mapping[int, int]) -> dict[int, float]:
    """How well each passage matches. `sizes` has each topic's number of terms. Some ids may name nothing."""
    near: dict[int, float] = defaultdict(float)
    topics: dict[int, float] = defaultdict(float)
    usual = (sum(sizes.values()) + 1) / (len(sizes) + 1)
    for forms in found:
        for id, value in _in_passages(forms, passages).items():
            near[id] += value
        for topic, value in _in_topics(forms, sizes, usual).items():
            topics[topic] += value
    return {id: value + _TOPIC * topics[id >> TOPIC_BITS] for id, value in near.items()}


def merit(kind: str, size: int, worth: float, *, dated: bool, stale: bool) -> float:
    """What a passage's match is multiplied by, whatever the query. `stale` is closed, or only a digest."""
    # A long passage has more words by chance.
    brevity = 1 / (0.95 + 0.05 * max(1, size / _USUAL_TERMS))
    value = 1 + 0.1 * min(max(worth, -1), 3)
    return _KINDS.get(kind, 1) * brevity * value * (1.2 if dated else 1) * (0.6 if stale else 1)


def fuse(matches: Mapping[int, float], likeness: Mapping[int, float]) -> dict[int, float]:
    """Scores by words and by meaning as one. `likeness` has every passage, from 0 to 1."""
    best = max(matches.values(), default=1.0)
    closest: dict[int, float] = defaultdict(float)
    for id, value in likeness.items():
        closest[id >> TOPIC_BITS] = max(closest[id >> TOPIC_BITS], value)
    return {
        id: matches.get(id, 0.0) + best * _MEANING * (value + _TOPIC_MEANING * closest[id >> TOPIC_BITS])
        for id, value in likeness.items()
    }
