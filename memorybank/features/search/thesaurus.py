"""Bridge a question's words and a note's: drop what only asks, and find other words for the rest."""

import functools
import re

from memorybank.words.languages import SPACELESS, phrases
from memorybank.words.terms import terms


def without_filler(question: str) -> str:
    """The question less the words that it has only because it is one."""
    filler = phrases("asking")
    for phrase in sorted((p for p in filler if p >= SPACELESS), key=lambda p: (-len(p), p)):
        question = question.replace(phrase, " ")
    return re.sub(r"[^\W_]+", lambda word: "" if word[0].casefold() in filler else word[0], question)


@functools.cache
def _groups() -> list[list[str]]:
    """Each phrase of the topic is a group of words that people use for one another."""
    return [[max(found, key=len) for found in map(terms, g.split()) if found] for g in phrases("synonyms")]


def synonyms(term: str) -> list[str]:
    return sorted({other for group in _groups() if term in group for other in group} - {term})
