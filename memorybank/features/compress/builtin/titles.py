"""Say as little of a title or a label as still names its subject."""

import functools
import re

from memorybank.markdown.dates import after_date, find_dates
from memorybank.words.display import columns, shorten
from memorybank.words.languages import phrases
from memorybank.words.terms import heading_words

WIDTH = 72
"""In columns, which follow tokens better than characters do."""

_EDGES = " \t:：,;|-–—"
_PARTS = re.compile(r"(?: [-–—|]+ |: |：)(?=[^`]*(?:`[^`]*`[^`]*)*$)")  # outside code
_ASIDE = re.compile(r"(`[^`]*`)| ?[(（][^()（）]*[)）]|\[(?!v?\d[\d.]*\])[^\[\]]*\]")
_NUMBERED = re.compile(r"^\d{1,3}[.)] ")
_LOOKED_AT = 300
_OPENING = 60


def _says_nothing(part: str) -> bool:
    """Whether it is as `Key changes` or `Session 12` are. A version number says something."""
    words = heading_words(part).split()
    return all(w in phrases("label.plain") or len(w) < 2 for w in words) and not re.search(r"\d\.\d", part)


@functools.lru_cache(maxsize=4096)
def brief(title: str, widest: int = WIDTH) -> str:
    """Without dates, asides and parts that say nothing, so it may be empty. Beyond `widest` it is cut off."""
    text = _ASIDE.sub(r"\1", after_date(_NUMBERED.sub("", title[:_LOOKED_AT])))
    for found in reversed(find_dates(text)):
        if found.end == len(text) or not text[found.end :].strip(" ")[:1].isalnum():
            text = text[: found.start] + text[found.end :]
    parts = [part.strip(_EDGES).rstrip(".。") for part in _PARTS.split(text)]
    parts = [part for part in parts if not _says_nothing(part)]
    while columns(" - ".join(parts)) > WIDTH and columns(" - ".join(parts[:-1])) > WIDTH // 3:
        parts.pop()
    text = " - ".join(parts)
    text = shorten(text, widest * len(text) // max(1, columns(text)))
    return text.replace("`", "") if text.count("`") % 2 else text


def as_lead(title: str) -> str:
    """A title or lead-in as it stands above statements. Half a sentence would say too little there."""
    return brief(title, 2 * WIDTH)


def opening_of(text: str) -> str:
    """A lead and a statement that have the same opening read as a repeat."""
    return as_lead(text)[:_OPENING]
