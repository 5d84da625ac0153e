"""Word lists, one module a language. Each maps a topic to lower-case phrases, separated by commas."""

import functools

from memorybank.words.languages import de, en, es, fr, ja, ko, pt, ru, vi, zh

LANGUAGES = {
    module.__name__.rpartition(".")[2]: module.WORDS for module in (en, ja, zh, ko, ru, es, pt, de, fr, vi)
}
_BY_STEMMER = {"english": "en", "spanish": "es", "portuguese": "pt", "german": "de", "french": "fr"}
SPACELESS = "\u2e80"
"""From here on, Unicode has the scripts whose words are not told apart by spaces."""


def phrases_in(language: str, topic: str) -> list[str]:
    return [phrase.strip() for phrase in LANGUAGES[language].get(topic, "").split(",") if phrase.strip()]


@functools.cache
def phrases(topic: str) -> frozenset[str]:
    """The topic's phrases in every language."""
    return frozenset(phrase for language in LANGUAGES for phrase in phrases_in(language, topic))


@functools.cache
def phrases_for(topic: str, language: str | None) -> frozenset[str]:
    """The topic's phrases for a text in the language that a stemmer has this name for, or in any.

    `die` is a stop word in German, but not in English. A phrase with a letter that English lacks is
    taken for no other word, so it holds everywhere.
    """
    if language is None:
        return phrases(topic)
    own = {*phrases_in("en", topic), *phrases_in(_BY_STEMMER.get(language, "en"), topic)}
    return frozenset(phrase for phrase in phrases(topic) if phrase in own or not phrase.isascii())
