"""Which kind of section a heading opens, whatever its emoji, number, synonym or language."""

import functools
import re
import unicodedata

from memorybank.words.languages import phrases
from memorybank.words.normal import heading_words

TITLES = {
    "focus": "Current Focus",
    "status": "Current Status",
    "recent": "Recent Changes",
    "next": "Next Steps",
    "decided": "Decided",
    "open": "Open Questions",
    "works": "What Works",
    "left": "What's Left",
    "issues": "Known Issues",
    "constraints": "Constraints",
    "principles": "Principles",
    "gotchas": "Gotchas",
    "lessons": "Lessons",
    "patterns": "Patterns",
    "preferences": "Preferences",
}
LIVE_STATE = ("focus", "status", "next", "decided", "open", "issues", "left")
"""The kinds that say how things stand now, as against what happened."""

_MOST_OTHER_WORDS = 1
_MOST_OTHER_CHARACTERS = 5


@functools.cache
def _kinds() -> dict[str, str]:
    return {name.replace("'", ""): kind for kind in TITLES for name in phrases(f"section.{kind}")}


@functools.cache
def _spaceless_names() -> list[str]:
    names = (name for name in _kinds() if len(name) > 3 and unicodedata.east_asian_width(name[0]) == "W")
    return sorted(names, key=lambda name: (-len(name), name))


def _kind_within(words: str) -> str:
    """The kind whose name is all but a little of the words, as in `Immediate Next Steps`."""
    kinds, each = _kinds(), words.split()
    if len(each) >= 2 + _MOST_OTHER_WORDS:
        for rest in (each[_MOST_OTHER_WORDS:], each[:-_MOST_OTHER_WORDS]):
            if kind := kinds.get(" ".join(rest)):
                return kind
    if not words.isascii():
        for name in _spaceless_names():
            if name in words and len(words) - len(name) <= _MOST_OTHER_CHARACTERS:
                return kinds[name]
    return ""


def _first_part(name: str) -> str:
    """The words of `Decisions` in `Decisions and Trade-offs` or `Decisions / Notes`."""
    conjunctions = "|".join(f" {word} " for word in phrases("conjunctions"))
    return heading_words(re.split(f"[/&,、]|{conjunctions}", name.casefold())[0])


@functools.lru_cache(maxsize=4096)
def section_kind(title: str) -> str:
    """The key in TITLES for this heading, or an empty string."""
    outside, *asides = re.split(r"[(（]", title[:200])
    name, *subjects = re.split(r"[:：]| [-–—|]+ ", outside)
    words = heading_words(name)
    if any(map(heading_words, subjects)) and " " not in words and words.isascii():
        return ""  # `Done: login page` is one piece of news, not a section
    kinds, first_part = _kinds(), _first_part(name)
    kind = kinds.get(words) or kinds.get(first_part) or _kind_within(words) or _kind_within(first_part)
    if not kind and asides and asides[0].rstrip("）) ").isascii() and not words.isascii():
        return section_kind(asides[0])  # a native title with its English name in brackets
    return kind
