"""The one term splitter: a text's words, and the terms that they are found by."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memorybank.words.languages import SPACELESS, phrases_for
from memorybank.words.normal import normal_form
from memorybank.words.patterns import regex
from memorybank.words.stems import ENGLISH, stem

# Thai, kana, Han and Hangul, which put no spaces between words or glue their particles on.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_HIRAGANA, _HAN = ("\u3041", "\u309f"), ("\u3400", "\u9fff")
# Accents and vowel signs, which `\w` leaves out.
_COMBINING = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0b82-\u0bcd\u3099\u309a"
_WORD = regex(
    rf"""
    [^\W_]++ (?> (?: [{_COMBINING}]++ [^\W_]*+ )* )
    (?: (?<=[A-Za-z]) (?: \+\+ | \# | ['’]t ) (?!\w) )?    # C++, C#, can't
    """,
    re.VERBOSE,
)
_NAME_PART = regex(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
"""`parseURLs2` is `parse`, `URLs` and `2`."""


class Term(NamedTuple):
    """A term, and the part of a word that it comes from."""

    text: str
    start: int
    end: int


@functools.cache
def _unspaced_runs() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)")


def words_of(text: str) -> list[str]:
    """All of the words, in lower case. In scripts that have no spaces, each character counts as one."""
    text = normal_form(text).casefold()
    if not text.isascii():
        text = _unspaced_runs().sub(lambda run: f" {' '.join(run[0])} ", text.replace("’", "'"))
    return _WORD.findall(text)


def stems_of(text: str) -> list[str]:
    """The stem of each of the words."""
    return list(map(stem, words_of(text)))


def _character_pairs(run: str) -> Iterator[Term]:
    """Each two neighbouring characters, and each Han character, which is often a word by itself."""
    for at, character in enumerate(run):
        if len(run) == 1 or _HAN[0] <= character <= _HAN[1]:
            yield Term(character, at, at + 1)
        pair = run[at : at + 2]
        only_grammar = _HIRAGANA[0] <= min(pair) and max(pair) <= _HIRAGANA[1]
        if len(pair) == 2 and not only_grammar:
            yield Term(pair, at, at + 2)


def _is_acronym(word: str) -> bool:
    """`MIT` and `IT` are names, though they spell small words."""
    return len(word) > 1 and word.isupper()


def _spaced_terms(word: str, language: str | None) -> Iterator[Term]:
    """The stem of the word and, if it is a name such as `retryJob`, of each of its parts."""
    if word.endswith(("'t", "’t")):
        return
    places = [(0, len(word))]
    parts = list(_NAME_PART.finditer(word)) if word.isascii() and not word.islower() else []
    if len(parts) > 1:
        places += [part.span() for part in parts if len(part[0]) > 1]
    for start, end in places:
        written = word[start:end]
        lower = written.casefold()
        if lower not in phrases_for("stop", language) or _is_acronym(written):
            yield Term(stem(lower, language or ENGLISH), start, end)


@functools.lru_cache(maxsize=50_000)
def _terms_of_word(word: str, language: str | None) -> tuple[Term, ...]:
    """A word may mix scripts, as `JWT認証` does."""
    runs = _unspaced_runs().split(word) if max(word) >= _UNSPACED[0] else [word]
    found, offset = [], 0
    for index, run in enumerate(runs):
        if run:
            is_unspaced = index % 2 == 1
            inner = _character_pairs(run) if is_unspaced else _spaced_terms(run, language)
            found += [Term(text, offset + start, offset + end) for text, start, end in inner]
        offset += len(run)
    return tuple(found)


def terms(text: str, language: str | None = None) -> list[str]:
    """What the text is found by, in order and with repeats. Stop words have no terms.

    Where the language is not known, words are stemmed as English, and every language's stop words go.
    """
    words = _WORD.findall(normal_form(text))
    return [term.text for word in words for term in _terms_of_word(word, language)]


def terms_in_each(text: str, languages: Sequence[str]) -> list[tuple[str, ...]]:
    """Each term of the text, as each of the languages stems it. One language's stop word is left out."""
    found = []
    for word in _WORD.findall(normal_form(text)):
        stems_at = defaultdict(list)
        for language in languages:
            for term in _terms_of_word(word, language):
                stems_at[term.start, term.end].append(term.text)
        found += [tuple(stems) for stems in stems_at.values() if len(stems) == len(languages)]
    return found


def without_filler(question: str, languages: Sequence[str]) -> str:
    """The question less the words that it has only because it is one, such as `actually` or `为什么`."""
    filler: set[str] = set()
    for language in languages:
        filler |= phrases_for("asking", language)
    question = normal_form(question)
    spaceless = [phrase for phrase in filler if phrase >= SPACELESS]
    for phrase in sorted(spaceless, key=lambda phrase: (-len(phrase), phrase)):
        question = question.replace(phrase, " ")

    def unless_filler(word: re.Match[str]) -> str:
        return "" if word[0].casefold() in filler and not _is_acronym(word[0]) else word[0]

    return _WORD.sub(unless_filler, question)


def _wanted_parts(
    word: re.Match[str], is_wanted: Callable[[str], bool], languages: Sequence[str]
) -> list[tuple[int, int]]:
    normal = normal_form(word[0])
    parts = []
    for language in languages:
        for term in _terms_of_word(normal, language):
            if is_wanted(term.text):
                parts.append((word.start() + term.start, word.start() + term.end))
    if parts and normal != word[0]:
        return [word.span()]  # places in the normal form are no places in the text
    return sorted(parts)


def highlights(
    text: str, is_wanted: Callable[[str], bool], languages: Sequence[str] = (ENGLISH,)
) -> list[tuple[int, int]]:
    """The ranges of the text, as it is written, that have a wanted term in any of the languages."""
    ranges: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        for start, end in _wanted_parts(word, is_wanted, languages):
            if ranges and start <= ranges[-1][1]:  # it touches the range before it, so they become one
                start, end_before = ranges.pop()
                end = max(end, end_before)
            ranges.append((start, end))
    return ranges
