"""Other words that a note may have for a question's words."""

import functools
from collections import defaultdict

from memorybank.words.languages import phrases
from memorybank.words.terms import stem


@functools.cache
def _synonyms_by_term() -> dict[str, set[str]]:
    """Each phrase of the topic is a group of words that people use for one another."""
    by_term: dict[str, set[str]] = defaultdict(set)
    for group in phrases("synonyms"):
        stems = set(map(stem, group.split()))
        for term in stems:
            by_term[term] |= stems - {term}
    return by_term


def synonyms(term: str) -> list[str]:
    return sorted(_synonyms_by_term().get(term, ()))
