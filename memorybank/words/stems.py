"""The one stemmer: Snowball's, for the language of the text that a word stands in."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Iterable

ENGLISH = "english"

_OF_OTHER_SCRIPTS = {
    "CYRILLIC": ("russian", "serbian"),
    "GREEK": ("greek",),
    "ARMENIAN": ("armenian",),
    "HEBREW": ("yiddish",),
    "ARABIC": ("arabic", "persian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "TAMIL": ("tamil",),
}
"""The languages of each script but Latin, the likeliest first."""
_NOT_LATIN = {language for languages in _OF_OTHER_SCRIPTS.values() for language in languages}
_LEAST_EVIDENCE = 3
"""A text with fewer different small words of a language than this is not taken to be in it."""


def language_of(words: Iterable[str]) -> str:
    """The language whose commonest words are the most frequent among these, or else English."""
    from memorybank.words.languages.commonest import COMMONEST

    counts = Counter(words)
    scores = {ENGLISH: 0}
    for language, commonest in COMMONEST.items():
        found = [counts[word] for word in commonest.split() if word in counts]
        if language == ENGLISH or len(found) >= _LEAST_EVIDENCE:
            scores[language] = sum(found)
    return max(scores, key=scores.__getitem__)


def _snowball(word: str, language: str) -> str:
    import Stemmer

    # Making a stemmer is cheap, and one may not be shared among threads, which the MCP server has.
    return str(Stemmer.Stemmer(language, 0).stemWord(word))


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    return "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))


@functools.lru_cache(maxsize=2**16)
def stem(word: str, language: str = ENGLISH) -> str:
    """The stem of a word in lower case. A word in another script than the language's goes by its script."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if languages := _OF_OTHER_SCRIPTS.get(script):
        return _snowball(word, language if language in languages else languages[0]) or word
    if script != "LATIN":
        return word
    return _without_accents(_snowball(word, ENGLISH if language in _NOT_LATIN else language)) or word
