"""Recognise an entry that says of itself that it no longer holds.

### 2025-01-10 - Queue storage

**Status:** Superseded by ADR-7
"""

import itertools
from collections.abc import Collection, Iterator, Sequence

from memorybank.markdown.inline import cells_of
from memorybank.words.languages import SPACELESS, phrases
from memorybank.words.normal import heading_words
from memorybank.words.patterns import regex

_STRUCK_OUT = regex(r"~~.*?~~")  # ~~Accepted~~ Superseded
_COLON = regex("[:：]")
_BEFORE_A_LABEL = regex(r"[.;,|(·]| [-–—] ")  # Date: 2025-01-10 | Status: …
_IN_BRACKETS = regex(r"[(\[（]([^()\[\]（）]{2,60})[)\]）]")
_LONGEST_STATUS_LINE = 300


def _is_past(status: str) -> bool:
    """`Superseded` and `Replaced by ADR-7` are. `Partly superseded` and `Replaced the cache` are not."""
    words = heading_words(_STRUCK_OUT.sub("", status))
    for phrase in phrases("status.past"):
        if words.startswith(phrase):
            rest = words.removeprefix(phrase)
            next_word = rest.split()[0] if rest.strip() else ""
            if not rest or phrase[0] >= SPACELESS or next_word in phrases("status.links"):
                return not rest.startswith(" in part")
    return False


def _is_status_label(text: str) -> bool:
    return heading_words(_BEFORE_A_LABEL.split(text)[-1]) in phrases("status.labels")


def _statuses(lines: Sequence[str]) -> Iterator[str]:
    """Each status that the lines give. One under a subheading such as `Option A` is not the entry's."""
    is_in_part = is_under_label = False
    for line in lines:
        if is_under_label and line.strip():
            yield line
            is_under_label = False
        elif len(line) < 30 and heading_words(line) in phrases("status.labels"):  # `## Status`
            is_under_label = True
        elif line.startswith("#"):
            is_in_part = heading_words(line) not in phrases("entry.parts")
        elif not is_in_part and len(line) < _LONGEST_STATUS_LINE:
            parts = cells_of(line) if line.startswith("|") and ":" not in line else _COLON.split(line)
            yield from (value for label, value in itertools.pairwise(parts) if _is_status_label(label))


def _may_say_so(lines: Sequence[str]) -> bool:
    """A quick test, which nearly every entry fails."""
    text = "".join(lines).lower()
    return any(phrase in text for phrase in phrases("status.past"))


def is_retired(lines: Sequence[str], code: Collection[int], start: int, end: int) -> bool:
    """Whether the entry on these lines is marked as past: in its title, in a cell, or by its every status."""
    if not _may_say_so(lines[start:end]):
        return False
    first_line = lines[start]
    tags = cells_of(first_line) if first_line.startswith("|") else _IN_BRACKETS.findall(first_line)
    if any(map(_is_past, tags)):
        return True
    body = [lines[at] for at in range(start + 1, end) if at not in code]
    statuses = list(_statuses([first_line.lstrip("#"), *body]))
    return bool(statuses) and all(map(_is_past, statuses))
