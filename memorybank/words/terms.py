"""The words that a text is found by, the same whatever their case, width or ending."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator

from memorybank.words.languages import phrases

# Kana, Han, Hangul and Thai, which put no spaces between words or glue their particles on.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_HIRAGANA, _HAN = ("\u3041", "\u309f"), ("\u3400", "\u9fff")
_WORD = re.compile(r"[^\W_]+(?:(?<=[A-Za-z])(?:\+\+|#)(?!\w))?")
_WORD_PART = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
_SHORTEST_STEM = 3
_ENDINGS = (
    ("ies:i", "sses:ss", "ss:ss", "us:us", "s:"),
    ("ied:i", "eed:eed", "ing:", "ed:", "ly:"),
    ("ification:ifi", "ization:", "isation:", "ation:", "ator:", "ment:", "ness:", "ility:le", "ity:"),
    ("ize:", "iz:", "ate:", "at:", "tion:t", "sion:s", "ence:", "ency:", "ent:", "ure:", "er:", "al:"),
    ("e:", "y:i"),
)
"""English endings and what replaces them. At most one of each row applies, in turn."""
_RUSSIAN_ENDING = re.compile(
    r"(?<=...)(?:[аяиы]ми|[ое]го|[ое]му|[аеиоуыя](?:ть?|л[аиоы]?)(?:с[ья])?|[аеиоуыюя]{1,2}[вймх]?|ь)$"
)


@functools.cache
def _rules() -> list[list[list[str]]]:
    return [[rule.split(":") for rule in row] for row in _ENDINGS]


def _stem(word: str) -> str:
    if not word.isascii():
        plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
        return _stem(plain) if plain.isascii() else _RUSSIAN_ENDING.sub("", word)
    if not word.isalpha():
        return word
    for step, row in enumerate(_rules()):
        # Endings that make one word from another need a longer stem: `comment` is not `com`.
        shortest = _SHORTEST_STEM + (step in (2, 3))
        for ending, instead in row:
            if word.endswith(ending) and len(word) - len(ending) + len(instead) >= shortest:
                word = word.removesuffix(ending) + instead
                break
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] else word


@functools.cache
def _unspaced() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)")


def _pairs(run: str) -> Iterator[tuple[str, int, int]]:
    """Each two neighbouring characters, and each Han character, which is often a word by itself."""
    for at, character in enumerate(run):
        if len(run) == 1 or _HAN[0] <= character <= _HAN[1]:
            yield character, at, at + 1
        # Hiragana alone is grammar.
        if len(pair := run[at : at + 2]) == 2 and (max(pair) > _HIRAGANA[1] or min(pair) < _HIRAGANA[0]):
            yield pair, at, at + 2


@functools.lru_cache(maxsize=50_000)
def _of_word(word: str) -> tuple[tuple[str, int, int], ...]:
    """The word's terms, each with where it starts and ends."""
    if max(word) >= _UNSPACED[0] and len(runs := _unspaced().split(word)) > 1:
        found, at = [], 0
        for index, run in enumerate(runs):
            inner = _pairs(run) if index % 2 else _of_word(run) if run else ()
            found += [(term, at + start, at + end) for term, start, end in inner]
            at += len(run)
        return tuple(found)
    spans = [(0, len(word))]
    if word.isascii() and not word.islower() and len(parts := list(_WORD_PART.finditer(word))) > 1:
        spans += [part.span() for part in parts if len(part[0]) > 1]
    words = ((word[start:end].casefold(), start, end) for start, end in spans)
    return tuple((_stem(each), start, end) for each, start, end in words if each not in phrases("stop"))


def terms(text: str) -> list[str]:
    """In order and with repeats: stems, the parts of `camelCase` names, and pairs of CJK characters."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text))
    return [term for word in words for term, _, _ in _of_word(word)]


def highlights(text: str, is_wanted: Callable[[str], bool]) -> list[tuple[int, int]]:
    """The ranges of the text that have a wanted term."""
    ranges: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        normal = unicodedata.normalize("NFKC", word[0])
        for start, end in sorted((start, end) for term, start, end in _of_word(normal) if is_wanted(term)):
            start, end = (word.start() + start, word.start() + end) if normal == word[0] else word.span()
            if ranges and start <= ranges[-1][1]:
                ranges[-1] = ranges[-1][0], max(end, ranges[-1][1])
            else:
                ranges.append((start, end))
    return ranges
