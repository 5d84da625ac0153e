"""Find the words that signal a reason, a rule, a failure or routine, in any of the listed languages."""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

from memorybank.words.languages import LANGUAGES, SPACELESS, phrases
from memorybank.words.normal import normal_form
from memorybank.words.terms import stems_of

_LONGEST_OPENER = 24


class _Cue(NamedTuple):
    stems: str
    """With a space before and after each, so that only whole words match."""
    topic: str


class _Lexicon:
    """The phrases of one family. Looked up word by word, since one pattern for all is slow to compile."""

    def __init__(self, family: str) -> None:
        self.by_first_stem: dict[str, list[_Cue]] = defaultdict(list)
        self.topics_of_spaceless: dict[str, list[str]] = defaultdict(list)
        for name in LANGUAGES["en"]:
            if name.startswith(f"{family}."):
                for phrase in phrases(name):
                    self._add(phrase, name.removeprefix(f"{family}."))

    def _add(self, phrase: str, topic: str) -> None:
        if phrase[0] >= SPACELESS:
            self.topics_of_spaceless[phrase].append(topic)
        else:
            stems = stems_of(phrase)
            self.by_first_stem[stems[0]].append(_Cue(f" {' '.join(stems)} ", topic))

    @functools.cached_property
    def spaceless(self) -> re.Pattern[str]:
        longest_first = sorted(self.topics_of_spaceless, key=lambda phrase: (-len(phrase), phrase))
        return re.compile("|".join(longest_first))


_lexicon = functools.cache(_Lexicon)


def cues(text: str, family: str = "cue", stems: list[str] | None = None) -> dict[str, int]:
    """For each topic of the family, such as `reason` for `cue.reason`, how many of its phrases occur.

    `stems` are the text's, for a caller that has them already.
    """
    lexicon = _lexicon(family)
    stems = stems_of(text) if stems is None else stems
    spaced = f" {' '.join(stems)} "
    found = set()
    for first in lexicon.by_first_stem.keys() & stems:
        for phrase, topic in lexicon.by_first_stem[first]:
            if phrase in spaced:
                found.add((topic, first))
    if not text.isascii() and max(filter(str.isalpha, set(text)), default="") >= SPACELESS:
        for spaceless in lexicon.spaceless.findall(normal_form(text)):
            found.update((topic, spaceless) for topic in lexicon.topics_of_spaceless[spaceless])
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
