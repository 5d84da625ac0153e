"""Find the words that signal a reason, a rule, a failure or routine, in any of the listed languages."""

import functools
import re
from collections import defaultdict

from memorybank.words.languages import LANGUAGES, SPACELESS, phrases
from memorybank.words.normal import normal_form
from memorybank.words.terms import stems_of

_LONGEST_OPENER = 24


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
                    words = stems_of(phrase)
                    self.by_first[words[0]].append((words, name))

    @functools.cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(sorted(self.spaceless, key=lambda phrase: (-len(phrase), phrase))))


_lexicon = functools.cache(_Lexicon)


def cues(text: str, family: str = "cue") -> dict[str, int]:
    """For each topic of the family, such as `reason` for `cue.reason`, how many of its phrases occur."""
    lexicon, words = _lexicon(family), stems_of(text)
    found = set()
    for at, word in enumerate(words):
        for phrase, topic in lexicon.by_first.get(word, ()):
            if words[at : at + len(phrase)] == phrase:
                found.add((topic, word))
    if not text.isascii() and max(text) >= SPACELESS:
        for spaceless in lexicon.pattern.findall(text):
            found.update((topic, spaceless) for topic in lexicon.spaceless[spaceless])
    counts: dict[str, int] = {}
    for topic, _ in found:
        counts[topic] = counts.get(topic, 0) + 1
    return counts


@functools.cache
def _openers(topic: str) -> tuple[str, ...]:
    return tuple(phrase if phrase[0] >= SPACELESS else f"{phrase} " for phrase in phrases(topic))


def opens_with(text: str, topic: str) -> bool:
    """Whether the text begins with one of the topic's phrases."""
    opening = normal_form(text[:_LONGEST_OPENER]).lower()
    return re.sub("[,'’]", " ", opening).startswith(_openers(topic))
