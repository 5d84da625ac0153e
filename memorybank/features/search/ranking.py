"""Score the index's rows for a query: by their own words, those around them and those of their topic.

A topic is an entry or a section. A row's number is its topic's number and then its place in the topic,
so that the number alone says which topic it is in and which rows are beside it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

TOPIC_BITS = 24

_BELOW = 1.1
"""What a term is worth to the rows below the heading or list item that has it: it names their subject."""
_BESIDE = {1: 0.6, 2: 0.4, 3: 0.2}
"""And to those so many places away."""
_TOPIC = 0.7
"""What the match of the whole topic is worth to each of its rows."""
_COMMON = 2000
"""A term in more rows than this says too little to be worth passing on to their neighbours."""
_SATURATION, _LENGTH = 1.2, 0.6
"""BM25's k1 and b."""
_FLATTENING = 0.6
"""A question's rarest word is often one that its answer lacks, so rarity counts for less than in BM25."""
_NOT_PROSE, _DATED, _STALE = 0.8, 1.05, 0.5
_WORTH = 0.35
"""The power of its odds of being worth keeping by which a row's match is multiplied."""
_USUAL_ODDS, _HIGHEST_ODDS = -4.0, -1.5
_HALVING_LENGTH = 3300
_MEANING = 0.7
"""What the closest meaning is worth, where the best match by words is worth 1."""
_TOPIC_MEANING = 0.5


class Postings(NamedTuple):
    """Where one form of a query's term is."""

    weight: float
    own: Sequence[int]
    """The rows that have the form."""
    below: Sequence[int]
    """The rows that stand below one that has it."""


class _Credit(NamedTuple):
    """What a term is worth to some rows."""

    value: float
    rows: Sequence[int]


def topic_of(row: int) -> int:
    return row >> TOPIC_BITS


def first_row(topic: int) -> int:
    return topic << TOPIC_BITS


def _rarity(having: int, total: int) -> float:
    inverse_frequency = math.log(1 + (max(total - having, 0) + 0.5) / (having + 0.5))
    return math.pow(inverse_frequency, _FLATTENING)


def _in_rows(forms: Iterable[Postings], total: int) -> dict[int, float]:
    """What one term is worth to each row: the most that any of its forms gives."""
    credits = []
    having: set[int] = set()
    for form in forms:
        having.update(form.own)  # a looser form is never rarer than a closer one
        value = form.weight * _rarity(len(having), total)
        credits += [_Credit(value, form.own), _Credit(value * _BELOW, form.below)]
        if len(form.own) <= _COMMON:
            for distance, share in _BESIDE.items():
                credits.append(_Credit(value * share, [row - distance for row in form.own]))
                credits.append(_Credit(value * share, [row + distance for row in form.own]))
    values: dict[int, float] = {}
    for credit in sorted(credits, key=lambda credit: credit.value):  # so that the highest is set last
        values.update(dict.fromkeys(credit.rows, credit.value))
    return values


def _in_topics(forms: Iterable[Postings], sizes: Mapping[int, int], usual: float) -> dict[int, float]:
    """What one term is worth to each topic, by BM25."""
    values: dict[int, float] = {}
    for form in forms:
        counts = Counter([row >> TOPIC_BITS for row in form.own])
        value = form.weight * _rarity(len(values.keys() | counts), len(sizes))
        for topic, count in counts.items():
            damping = _SATURATION * (1 - _LENGTH + _LENGTH * sizes.get(topic, usual) / usual)
            frequency = count * (_SATURATION + 1) / (count + damping)
            if value * frequency > values.get(topic, 0):
                values[topic] = value * frequency
    return values


def match(found: Iterable[Sequence[Postings]], rows: int, sizes: Mapping[int, int]) -> dict[int, float]:
    """How well each row matches. Some of the numbers, being beside a topic's last row, name none.

    `found` has the forms of each term, `rows` is how many there are, and `sizes` each topic's terms.
    """
    by_row: dict[int, float] = defaultdict(float)
    by_topic: dict[int, float] = defaultdict(float)
    usual_size = (sum(sizes.values()) + 1) / (len(sizes) + 1)
    for forms in found:
        for row, value in _in_rows(forms, rows).items():
            by_row[row] += value
        for topic, value in _in_topics(forms, sizes, usual_size).items():
            by_topic[topic] += value
    return {row: value + _TOPIC * by_topic[row >> TOPIC_BITS] for row, value in by_row.items()}


def merit(length: int, log_odds: float, *, prose: bool, dated: bool, stale: bool) -> float:
    """What a row's match is multiplied by, whatever the query.

    `log_odds` are those that it is worth keeping. `stale` is closed, or only a digest.
    """
    value = math.exp(_WORTH * (min(log_odds, _HIGHEST_ODDS) - _USUAL_ODDS))
    value /= 1 + length / _HALVING_LENGTH  # a long row has more words by chance
    if not prose:
        value *= _NOT_PROSE
    if dated:
        value *= _DATED
    if stale:
        value *= _STALE
    return value


def fuse(matches: Mapping[int, float], likeness: Mapping[int, float]) -> dict[int, float]:
    """Scores by words and by meaning as one. `likeness` has every row, from 0 to 1."""
    best_match = max(matches.values(), default=1.0)
    closest_in_topic: dict[int, float] = defaultdict(float)
    for row, value in likeness.items():
        closest_in_topic[topic_of(row)] = max(closest_in_topic[topic_of(row)], value)
    scores = {}
    for row, value in likeness.items():
        meaning = value + _TOPIC_MEANING * closest_in_topic[topic_of(row)]
        scores[row] = matches.get(row, 0.0) + best_match * _MEANING * meaning
    return scores
