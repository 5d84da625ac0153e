"""Find the words that signal a reason, a rule, a failure or routine, in any of the listed languages."""

import functools
import re
from collections import defaultdict

from memorybank.words.languages import LANGUAGES, SPACELESS, phrases

_WORD = re.compile(r"[^\W_]+(?:'\w+)?")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ly|es|(?<!s)s|e)$")


@functools.lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def stems(text: str) -> list[str]:
    """The words in lower case, without their English endings."""
    return list(map(_stem, _WORD.findall(text.lower().replace("’", "'"))))


def terms(text: str) -> list[str]:
    """The stems, with each character of a spaceless script as one."""
    return stems(text if text.isascii() else re.sub(f"[{SPACELESS}-\ud7ff]", r" \g<0> ", text))


class _Lexicon:
    """The topics of one family. Looked up word by word, since one pattern for all is slow to compile."""

    def __init__(self, family: str) -> None:
        self.by_first: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self.spaceless: dict[str, list[str]] = defaultdict(list)
        for topic in (topic for topic in LANGUAGES["en"] if topic.startswith(f"{family}.")):
            name = topic.partition(".")[2]
            for phrase in phrases(topic):
                if phrase[0] >= SPACELESS:
                    self.spaceless[phrase].append(name)
                else:
                    words = stems(phrase)
                    self.by_first[words[0]].append((words, name))

    @functools.cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(sorted(self.spaceless, key=lambda phrase: (-len(phrase), phrase))))


_lexicon = functools.cache(_Lexicon)


def cues(text: str, family: str = "cue") -> dict[str, int]:
    """For each topic of the family, such as `reason` for `cue.reason`, how many of its phrases occur."""
    lexicon, words = _lexicon(family), stems(text)
    found = {
        (topic, word)
        for at, word in enumerate(words)
        if word in lexicon.by_first
        for phrase, topic in lexicon.by_first[word]
        if words[at : at + len(phrase)] == phrase
    }
    if not text.isascii() and max(text) >= SPACELESS:
        found.update(
            (t, phrase) for phrase in lexicon.pattern.findall(text) for t in lexicon.spaceless[phrase]
        )
    counts: dict[str, int] = {}
    for topic, _ in found:
        counts[topic] = counts.get(topic, 0) + 1
    return counts


@functools.cache
def _openers(topic: str) -> tuple[str, ...]:
    return tuple(phrase if phrase[0] >= SPACELESS else f"{phrase} " for phrase in phrases(topic))


def opens_with(text: str, topic: str) -> bool:
    return re.sub("[,'’]", " ", text[:20].lower()).startswith(_openers(topic))
