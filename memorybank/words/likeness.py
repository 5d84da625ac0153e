"""The one measure of how alike two texts are, and every threshold that it is held to.

A text is first made a set: of its words, its pairs of words, its letters or its lines. `share_within`
says how much of one set is in another, and `likeness` is that share taken both ways at once.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Set
from typing import TypeVar

from memorybank.words.patterns import regex
from memorybank.words.terms import normal_words, without_markup, words_of

TYPO = 0.85
"""By letters: the same title, but for a slip of the keyboard."""
EDITED = 0.5
"""By words: two versions of one section or entry in a merge."""
REWORDED = 0.3
"""By rare words: a new block of the same date, or in the same place, is the old one in other words."""
REDATED = 0.6
"""By rare words: a new block of another date, and in another place, is the old one."""
REPEATED = 0.85
"""Of its pairs: with more than this said already, a statement adds nothing to a digest."""
SAME_SUBJECT = 0.5
"""Of its rare terms: a new note with so many of an open one's may repeat, reverse or finish it."""
NAMED = 0.7
"""Of a title's words: a statement with so many of them names the subject by itself."""
TRACE = 0.3
"""Of its rare terms: with fewer of them in a rewrite, that shows no trace of a statement."""
SURVIVING = 0.5
"""Of its lines: with so many of them in another text, that is a later wording of it."""
OVERTAKEN = 0.45
"""Of its rare terms: with so much of a statement in a later report of a change, it is what changed."""

_PARAGRAPH = regex(
    r"""
    ^\#.*                                        # a heading
    | ^.*\S.* (?: \n[ \t]*                       # or a line, and each that follows
        (?! [-*+][ ] | \d+[.)][ ] | [#|] ) \S.*  # but for an item, a heading or a row
    )*
    """,
    re.VERBOSE | re.MULTILINE,
)

One = TypeVar("One", bound=Hashable)
Other = TypeVar("Other", bound=Hashable)
Weigh = Callable[[Set[str]], float]


def word_set(text: str) -> set[str]:
    return set(words_of(text))


def pair_set(text: str) -> set[str]:
    """Each two neighbouring words, or the only word. Pairs tell a repeat from a text on the same subject."""
    words = words_of(text)
    return {f"{one} {other}" for one, other in itertools.pairwise(words)} or set(words)


def letter_set(text: str) -> set[str]:
    """Each letter and each two neighbouring letters, numbered so that every occurrence counts."""
    letters = normal_words(text)
    counts = Counter(letters) + Counter(one + other for one, other in itertools.pairwise(letters))
    return {f"{part}#{number}" for part, times in counts.items() for number in range(times)}


def line_set(text: str) -> set[str]:
    """The lines that have words, whatever their form."""
    return set(map(without_markup, text.splitlines())) - {""}


def paragraph_set(text: str) -> set[str]:
    """Like `line_set`, but with each paragraph or list item as one line, wherever it is wrapped."""
    return set(map(without_markup, _PARAGRAPH.findall("\n".join(text.splitlines())))) - {""}


def by_rarity(sets: Iterable[Set[str]]) -> Weigh:
    """Weighs less what many of these sets have. Texts that follow a template are alike in all of that."""
    holders = Counter(itertools.chain.from_iterable(sets))
    return lambda members: sum(1 / (holders[member] or 1) for member in members)


def share_within(part: Set[str], whole: Set[str], weigh: Weigh = len) -> float:
    """How much of `part` is in `whole`, from 0 to 1."""
    return weigh(part & whole) / weigh(part) if part else 0


def likeness(one: Set[str], other: Set[str], weigh: Weigh = len) -> float:
    """How much of the two together is in both, from 0 to 1: the Dice coefficient."""
    return 2 * weigh(one & other) / (weigh(one) + weigh(other)) if one or other else 0


def one_to_one(likeliest_first: Iterable[tuple[One, Other]]) -> dict[One, Other]:
    """The best of these pairs, with nothing in two of them."""
    pairs: dict[One, Other] = {}
    taken = set()
    for one, other in likeliest_first:
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs
