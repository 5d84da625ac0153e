"""Word lists, one module a language. Each maps a topic to lower-case phrases, separated by commas."""

import functools

from memorybank.words.languages import de, en, es, fr, ja, ko, pt, ru, vi, zh

LANGUAGES = {
    module.__name__.rpartition(".")[2]: module.WORDS for module in (en, ja, zh, ko, ru, es, pt, de, fr, vi)
}
SPACELESS = "\u2e80"
"""From here on, Unicode has the scripts whose words are not told apart by spaces."""


def phrases_in(language: str, topic: str) -> list[str]:
    return [phrase.strip() for phrase in LANGUAGES[language].get(topic, "").split(",") if phrase.strip()]


@functools.cache
def phrases(topic: str) -> frozenset[str]:
    """The topic's phrases in every language."""
    return frozenset(phrase for language in LANGUAGES for phrase in phrases_in(language, topic))
