"""What someone typed to search for. It has no syntax, so none of it can be an error."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.features.search.thesaurus import synonyms, without_filler
from memorybank.words.display import printable
from memorybank.words.normal import normal_words
from memorybank.words.stems import ENGLISH
from memorybank.words.terms import highlights, terms

_RELATIVE = 0.6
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


def _forms(stems: Sequence[str], wanted: list[str]) -> list[Form]:
    """`stems` are those of one word in each language, with the English one first."""
    term = stems[0]
    forms = [Form(1.0, tuple(dict.fromkeys(stems)))]
    is_word = term.isalpha() and len(term) >= _SHORTEST_PREFIX
    if is_word:
        forms.append(Form(_RELATIVE, prefix=term))
    if len(wanted) >= _QUESTION:
        shorter = [term[:end] for end in range(_SHORTEST_PREFIX, min(len(term), _LONGEST_PREFIX)) if is_word]
        if others := tuple(other for other in (*synonyms(term), *shorter) if other not in wanted):
            forms.append(Form(_RELATIVE, others, guess=True))
    return forms


class Query:
    def __init__(self, text: str, languages: Sequence[str] = ()) -> None:
        """`languages` are those of the texts to be searched, besides English."""
        text = printable(text).strip()
        quoted = len(text) > 2 and text[0] == text[-1] and text[0] in "\"'`"
        self.text = text[1:-1] if quoted else text
        self.words = self.text[:_LONGEST_LITERAL].split()
        self._languages = list(dict.fromkeys((ENGLISH, *languages)))
        asked = self.text
        if len(terms(asked)) >= _QUESTION and terms(without_filler(asked)):
            asked = without_filler(asked)
        # A text has as many terms in one language as in another, since only their stems differ.
        by_word = zip(*(terms(asked, language) for language in self._languages), strict=True)
        stems = {found[0]: found for found in by_word}
        self.terms = list(stems)[:_MOST_TERMS]
        self.forms = [_forms(stems[term], self.terms) for term in self.terms]
        """For each term, from the closest to the loosest."""
        self._plain = normal_words(" ".join(self.words))
        # `ABC-12` is not in `ABC-123`, but `認証` is in any run of Japanese.
        before, after = (char.isascii() and char.isalnum() for char in (self._plain[:1], self._plain[-1:]))
        self._whole = re.compile("(?<![a-z0-9])" * before + re.escape(self._plain) + "(?![a-z0-9])" * after)

    def grade(self, text: str) -> int:
        """2 if the text has the query as it was typed, 1 if it has all of its terms, else 0."""
        if self._plain and self._whole.search(normal_words(text)):
            return 2
        if not 0 < len(self.terms) < _QUESTION:
            return 0
        present = {term for language in self._languages for term in terms(text, language)}
        return int(all(present.intersection(closest.terms) for closest, *_ in self.forms))

    def highlights(self, text: str) -> list[tuple[int, int]]:
        """The ranges of the text that have any form of a term, or failing those the query as typed."""
        forms = [form for forms in self.forms for form in forms]
        whole = {term for form in forms for term in form.terms}
        prefixes = tuple(form.prefix for form in forms if form.prefix)
        if found := highlights(
            text, lambda term: term in whole or term.startswith(prefixes), self._languages
        ):
            return found
        literal = r"[\s*`]+".join(map(re.escape, self.words))
        return [match.span() for match in re.finditer(literal, text, re.IGNORECASE) if literal]
