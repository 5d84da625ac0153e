"""How far along a statement says that its work is.

The cues go by stems, so to them `Implement X` and `Implemented X` are alike, and `Next.js` is pending. Here
the words count as they are written.
"""

import functools
import re

from memorybank.markdown.inline import BULLET, label_of, split_box
from memorybank.words.languages import phrases
from memorybank.words.terms import words_of

_CODE = re.compile(r"`[^`]*`|\]\([^)]*\)|\b[A-Za-z]\w*(?:[./_]\w+)+")
"""`retry()`, a link's target, or a name such as Next.js."""
_LONGEST_READ = 400
_GIST = 12
"""Words further on than this tell of details, as in `… so that agents built with it can be found`."""


@functools.cache
def _spaced_phrases(*topics: str) -> tuple[str, ...]:
    sure = frozenset().union(*map(phrases, topics)) - phrases("work.unsure")
    return tuple(f" {' '.join(words_of(phrase))} " for phrase in sure)


def _has(words: list[str], *topics: str) -> bool:
    return any(map(f" {' '.join(words)} ".__contains__, _spaced_phrases(*topics)))


def _openings(text: str) -> list[str]:
    """The first word of `- [ ] **Login**: Add a form`, and the first after its label."""
    bullet = BULLET.match(text)
    text = split_box(text[bullet.end() :] if bullet else text)[1]
    return [word for part in (text, text[len(label_of(text)) :]) for word in words_of(part)[:1]]


def _is_past_tense(word: str) -> bool:
    return word.endswith("ed") and not word.endswith("eed") and not _has([word], "work.open", "work.not_past")


def traits_of_wording(text: str) -> list[str]:
    text = _CODE.sub(" ", text[:_LONGEST_READ])
    words, openings = words_of(text), _openings(text)
    gist = words[:_GIST]
    # `Complete the form` asks for what `The form is complete` reports.
    ends_complete = any(word in gist and word not in openings for word in phrases("work.whole"))
    found = {
        "says finished": ends_complete
        or _has(gist, "cue.done", "work.finished")
        or any(map(_is_past_tense, openings)),
        "says open": _has(words, "cue.pending", "work.open"),
        "says wanted": _has(words, "work.wanted"),
        "only names a change": _has(words, "work.changes") and not _has(words, "cue.replaced"),
        "says partial": _has(gist, "work.partial"),
        "asks for more": _has(words, "work.more"),
        "asks for a check": _has(openings, "work.check"),
        "tells of a check": _has(words, "work.check", "work.checked"),
        "under way": any(word.endswith("ing") for word in openings) or _has(words, "work.ongoing"),
    }
    return [trait for trait, is_there in found.items() if is_there]


traits_of_lead = functools.lru_cache(maxsize=2**10)(traits_of_wording)
"""A heading is read again for each statement under it."""
