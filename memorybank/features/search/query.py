"""What someone typed to search for. It has no syntax, so none of it can be an error."""

import enum
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memorybank.features.search.thesaurus import synonyms
from memorybank.words.display import printable
from memorybank.words.terms import ENGLISH, highlights, normal_words, terms_in_each, without_filler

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
        guesses = [guess for guess in (*synonyms(term), *guesses) if guess not in wanted]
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
