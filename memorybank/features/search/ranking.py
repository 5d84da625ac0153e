"""From a query to results: its terms, the score of each row of the index, and the text shown for the best."""

import enum
import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.words.display import printable
from memorybank.words.languages import phrases
from memorybank.words.terms import ENGLISH, highlights, normal_words, stem, terms_in_each, without_filler

# Other words that a note may have for a question's words.


@functools.cache
def _synonyms_by_term() -> dict[str, set[str]]:
    """Each phrase of the topic is a group of words that people use for one another."""
    by_term: dict[str, set[str]] = defaultdict(set)
    for group in phrases("synonyms"):
        stems = set(map(stem, group.split()))
        for term in stems:
            by_term[term] |= stems - {term}
    return by_term


def _synonyms(term: str) -> list[str]:
    return sorted(_synonyms_by_term().get(term, ()))


# What someone typed to search for. It has no syntax, so none of it can be an error.

_RELATIVE = 0.7
"""What a synonym, or a longer or shorter word with the same beginning, is worth."""
_SHORTEST_PREFIX, _LONGEST_PREFIX = 4, 12
_QUESTION = 3
"""With fewer terms than this, the words are taken to be the very ones that are wanted."""
_MOST_TERMS = 200
_LONGEST_LITERAL = 700


class Form(NamedTuple):
    """One way in which a term may be written: as any of `terms`, or as any that starts with `prefix`."""

    weight: float
    terms: tuple[str, ...] = ()
    prefix: str = ""
    guess: bool = False
    """A guess helps to rank, but is no match by itself."""


class Grade(enum.IntEnum):
    """How literally a text has the query. A higher grade comes first, whatever the score."""

    SOME_TERMS = 0
    ALL_TERMS = 1
    AS_TYPED = 2


def _forms(stems: Sequence[str], wanted: Collection[str]) -> list[Form]:
    """From the closest to the loosest. `stems` are those of one word in each language, English first."""
    term = stems[0]
    forms = [Form(1.0, tuple(dict.fromkeys(stems)))]
    guesses = []
    if term.isalpha() and len(term) >= _SHORTEST_PREFIX:
        forms.append(Form(_RELATIVE, prefix=term))  # `auth` finds `authentication`
        guesses = [term[:end] for end in range(_SHORTEST_PREFIX, min(len(term), _LONGEST_PREFIX))]
    if len(wanted) >= _QUESTION:
        guesses = [guess for guess in (*_synonyms(term), *guesses) if guess not in wanted]
        if guesses:
            forms.append(Form(_RELATIVE, tuple(guesses), guess=True))
    return forms


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 2 and text[0] == text[-1] and text[0] in "\"'`"
    return text[1:-1] if is_quoted else text


def _as_whole_words(literal: str) -> re.Pattern[str]:
    """`ABC-12` is not in `ABC-123`, but `認証` is in any run of Japanese."""
    pattern = re.escape(literal)
    if re.match("[a-z0-9]", literal[:1]):
        pattern = f"(?<![a-z0-9]){pattern}"
    if re.match("[a-z0-9]", literal[-1:]):
        pattern = f"{pattern}(?![a-z0-9])"
    return re.compile(pattern)


def _wanted(text: str, languages: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Each term with its stem in each language. A question loses the words that only make it one."""
    found = terms_in_each(text, languages)
    if len(found) >= _QUESTION:
        found = terms_in_each(without_filler(text, languages), languages) or found
    return {stems[0]: stems for stems in found[:_MOST_TERMS]}


class Query:
    def __init__(self, text: str, languages: Sequence[str] = ()) -> None:
        """`languages` are those of the texts to be searched, besides English."""
        self.text = _unquoted(printable(text).strip())
        self.words = self.text[:_LONGEST_LITERAL].split()
        self._languages = list(dict.fromkeys((ENGLISH, *languages)))
        self._literal = _as_whole_words(normal_words(" ".join(self.words)))
        wanted = _wanted(self.text, self._languages)
        self.terms = list(wanted)
        self.forms = [_forms(stems, wanted) for stems in wanted.values()]
        """Those of each term."""
        self.is_exact = 0 < len(self.terms) < _QUESTION
        """Whether these are the very words that are wanted, as against a question."""

    def grade(self, text: str, *, has_all_terms: bool) -> Grade:
        if self._literal.pattern and self._literal.search(normal_words(text)):
            return Grade.AS_TYPED
        if has_all_terms:
            return Grade.ALL_TERMS
        return Grade.SOME_TERMS

    def highlights(self, text: str) -> list[tuple[int, int]]:
        """The ranges of the text that have any form of a term, or failing those the query as typed."""
        forms = [form for forms in self.forms for form in forms]
        whole = {term for form in forms for term in form.terms}
        prefixes = tuple(form.prefix for form in forms if form.prefix)

        def is_wanted(term: str) -> bool:
            return term in whole or term.startswith(prefixes)

        found = highlights(text, is_wanted, self._languages)
        if found or not self.words:
            return found
        across_markup = r"[\s*`]+".join(map(re.escape, self.words))
        return [match.span() for match in re.finditer(across_markup, text, re.IGNORECASE)]


# Score the index's rows for a query: by their own words, those around them and those of their topic.
#
# A topic is an entry or a section. A row's number is its topic's number and then its place in the topic,
# so that the number alone says which topic it is in and which rows are beside it.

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


def _topic_of(row: int) -> int:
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
        closest_in_topic[_topic_of(row)] = max(closest_in_topic[_topic_of(row)], value)
    scores = {}
    for row, value in likeness.items():
        meaning = value + _TOPIC_MEANING * closest_in_topic[_topic_of(row)]
        scores[row] = matches.get(row, 0.0) + best_match * _MEANING * meaning
    return scores


# Make results of ranked passages: each with as much of the text around it as fits, and none twice.

WIDTH = 700
"""The most characters in a result. Only a long table row with its header has more."""


class Hit(NamedTuple):
    """A row of the index, with what its topic and its document say of it."""

    row: int
    text: str
    merit: float
    document: str
    """The key of its document."""
    start: int
    """The line in that document, from 0, on which its passage begins."""
    order_on_line: int
    file: str
    line: int
    archived: bool
    id: str | None
    date: str | None
    title: str
    closed: bool
    digest: bool
    block: str
    header: str
    """That of its table, if it is a table's row."""
    score: float = 0.0

    def order(self) -> tuple[object, ...]:
        """The best first, then the newest. No tie is left to the order in which the index was built."""
        day = int((self.date or "").replace("-", "").ljust(8, "0"))
        return -round(self.score, 9), -day, self.file, self.line, self.document, self.row


def _grown(hit: Hit, beside: Mapping[int, str], scores: Mapping[int, float]) -> range:
    """The rows around the hit that fit, taken from whichever side matches better."""
    first = last = hit.row
    room = WIDTH - len(hit.text) - len(hit.header)
    while True:
        fitting = [row for row in (last + 1, first - 1) if row in beside and len(beside[row]) <= room]
        if not fitting:
            return range(first, last + 1)
        best = max(fitting, key=lambda row: scores.get(row, 0))
        first, last = min(first, best), max(last, best)
        room -= len(beside[best])


def excerpts(hits: Sequence[Hit], around: Callable[[int], Iterable[tuple[int, str]]]) -> Iterator[Hit]:
    """The hits in their order, with longer texts. `around` gives the rows near one, with their texts."""
    scores = {hit.row: hit.score for hit in hits}
    files_with_originals = {hit.file for hit in hits if hit.archived}
    shown: set[int] = set()
    said: set[tuple[str, str]] = set()
    for hit in hits:
        is_repeat = hit.row in shown or (not hit.id and (hit.title, hit.text.strip()) in said)
        original_is_better = hit.digest and hit.file in files_with_originals
        if is_repeat or original_is_better:
            continue
        texts = {row: text for row, text in around(hit.row) if row not in shown}
        rows = _grown(hit, texts, scores)
        shown.update(rows)
        said.update((hit.title, texts[row].strip()) for row in rows if not hit.id)
        text = "".join(texts[row] for row in rows)
        if hit.header not in text:
            text = hit.header + text
        yield hit._replace(text=text.strip("\n").rstrip())
