"""Decide whether one line dates an entry, as against merely mentioning a date.

`### Add login (2025-03-17)` is a dateline. `Last updated: 2025-03-17` is a stamp and `Ship by 2025-03-17` a
deadline, and neither dates anything. There is one function for each place where a dateline can stand.
"""

import re
from typing import NamedTuple

from memorybank.markdown.date_titles import Aside, aside_around, has_words, title_without
from memorybank.markdown.dates import FoundDate, find_dates
from memorybank.markdown.inline import OPEN_BOXES, cells_of, split_box
from memorybank.words.languages import SPACELESS, phrases
from memorybank.words.normal import heading_words
from memorybank.words.patterns import regex

_AS_UPDATE_WRITES = regex(r"\d{4}([-/.])\d\d\1\d\d - (?=\S)")  # 2025/03/17 - Add login
_CODE_SPAN = regex(r"`[^`]*`")
_RANGE_WORDS = ("", "to", "→", "->", "~", "〜", "～", "..", "/", "至", "through")
_BEFORE_A_BARE_DATE = ("", "[", "**", "**[")
_BEFORE_A_LINKED_DATE = ("[[", "\\[[", "\\[\\[", "\\[")
"""Obsidian's link to a daily note, and brackets as a formatter escapes them."""
_LOOKED_AT = 2000
"""Dates further into a heading or bullet than this are in running text."""
_OPENING = 200
"""How much is looked at where the date must come early."""


class Dateline(NamedTuple):
    found: FoundDate
    title: str
    leads: bool = False
    """Whether the date comes first."""
    own: bool = False
    """Whether it is written as `mb update` writes."""
    is_new_form: bool = False
    """Whether the first release did not take it for a date that comes first. See `Entry.aliases`."""


def mentions(text: str, topic: str) -> bool:
    """Whether one of the phrases in a word list is in the text."""
    words = f" {heading_words(text)} "
    return any(_as_whole_words(phrase) in words for phrase in phrases(topic))


def _ends_with(text: str, topic: str) -> bool:
    """Whether one of the phrases in a word list ends the text. `Updated on` ends with `updated`."""
    words = f" {heading_words(text)} ".removesuffix("on ").removesuffix("at ").removesuffix("date ")
    needles = map(_as_whole_words, phrases(topic))
    return any(words.endswith((needle, needle + " ")) for needle in needles)


def _as_whole_words(phrase: str) -> str:
    return f" {phrase} " if phrase[0] < SPACELESS else phrase


def _dates(text: str, order: str) -> list[FoundDate]:
    """The dates outside code spans, with a range as one date: its first."""
    text = text[:_LOOKED_AT]
    if "`" in text:
        text = _CODE_SPAN.sub(lambda code: "x" * len(code[0]), text)
    dates: list[FoundDate] = []
    for found in find_dates(text, order):
        if dates and text[dates[-1].end : found.start].strip().strip("-–—") in _RANGE_WORDS:
            dates[-1] = dates[-1]._replace(end=max(found.end, dates[-1].end))
        else:
            dates.append(found)
    return dates


def _comes_first(text: str, found: FoundDate) -> bool:
    return not has_words(text[: found.start])


def _is_stamp_or_deadline(text: str, found: FoundDate) -> bool:
    before = text[: found.start]
    if _ends_with(before, "date.stamps") or _ends_with(before, "date.deadlines"):
        return True
    # Some languages put the word after the date: 2025年3月17日まで.
    return not text.isascii() and mentions(text[found.end : found.end + 3], "date.deadlines")


def _date_first(text: str, found: FoundDate) -> Dateline:
    if own := _AS_UPDATE_WRITES.match(text):
        return Dateline(found, text[own.end() :].strip(), leads=True, own=True)
    title = title_without(text, found.start, found.end)
    return Dateline(found, title, leads=True, is_new_form=found.opens_range)


def is_stamp(line: str) -> bool:
    """Whether the line is the likes of `Last updated: 2025-03-17`."""
    dates = _dates(line[:_OPENING], "")
    label = line[: dates[0].start] if dates else ""
    return len(label.split()) <= 4 and _ends_with(label, "date.stamps")


def in_heading(text: str, order: str) -> Dateline | None:
    """`2025-03-17 - Add login`, or a title with the date anywhere in it."""
    for found in _dates(text, order):
        if _comes_first(text, found):
            return _date_first(text, found)
        if _is_stamp_or_deadline(text, found):
            continue
        aside = aside_around(text, found)
        # `(completed 2025-03-17)` goes whole; `(2025-03-17, build 43)` keeps what it adds.
        if aside and not text[found.end : aside.end - 1].strip():
            return Dateline(found, title_without(text, aside.start, aside.end))
        return Dateline(found, title_without(text, found.start, found.end))
    return None


def _is_field(text: str) -> bool:
    """Whether the text opens with a label such as `Status:` or `Due:`, which names a part of an entry."""
    label = heading_words(re.split("[:：]", text)[0])
    topics = ("entry.fields", "date.labels", "date.deadlines")
    return any(label in phrases(topic) for topic in topics) or _ends_with(label, "date.stamps")


def _dates_the_bullet(text: str, aside: Aside) -> bool:
    """Whether the brackets end the bullet, or its bold title: `**Add login** (2025-03-17): It has…`."""
    before, after = text[: aside.start], text[aside.end :].strip()
    if not has_words(after):
        return True
    follows_bold = before.rstrip(" -").endswith("**")
    ends_bold = after.startswith(("**", ":**"))
    return before.startswith("**") and (follows_bold or ends_bold)


def in_bullet(text: str, order: str) -> Dateline | None:
    """`2025-03-17: Add login` or `Add login (2025-03-17)`."""
    box, text = split_box(text)
    if box in OPEN_BOXES:
        return None  # the date of an open task is when it is due
    for found in _dates(text, order):
        if _comes_first(text, found):
            # `March 2025 saw…` and `2025-03-17 is when…` are sentences.
            is_sentence = text[found.end :].lstrip()[:1].islower()
            return None if is_sentence else _date_first(text, found)
        aside = aside_around(text, found)
        if not aside or _is_stamp_or_deadline(text, found):
            continue
        if _is_field(text[: aside.start]):
            return None
        if _dates_the_bullet(text, aside):
            return Dateline(found, title_without(text, aside.start, aside.end))
    return None


def in_bare_line(text: str, order: str, *, opens_paragraph: bool) -> Dateline | None:
    """Roo's `[2025-03-17 14:02:11] - Add login`, and its relatives."""
    if not (text.startswith(("[", "\\[", "**")) or text[:1].isdigit()):
        return None
    dates = _dates(text[:_OPENING], order)
    if not dates:
        return None
    found = dates[0]
    opener, rest = text[: found.start], text[found.end :].strip()
    if rest.startswith("](") or heading_words(rest) in phrases("date.stamps"):
        return None  # a link's text, or `[2025-03-17] - Log of updates made`
    if opener.removeprefix("**") in _BEFORE_A_LINKED_DATE:
        is_sentence = rest.lstrip("\\] ")[:1].islower()
        return None if is_sentence else _date_first(text.strip(), found)._replace(is_new_form=True)
    if opener not in _BEFORE_A_BARE_DATE:
        return None
    is_separated = rest.startswith(("-", "–", "—", ":", "："))
    # Within a paragraph a line may begin with a date by chance, so there it needs a surer sign.
    is_sure = "[" in opener or (is_separated and bool(found.time))
    is_likely = is_separated or bool(opener)
    if is_sure or (opens_paragraph and is_likely):
        return _date_first(text.strip(), found)._replace(own=False)
    return None


def in_field(line: str, order: str) -> FoundDate | None:
    """The date in a line such as `**Date:** 2025-03-17`."""
    dates = _dates(line[:_OPENING], order)
    if not dates:
        return None
    label = line[: dates[0].start]
    has_colon = ":" in label or "：" in label
    return dates[0] if has_colon and heading_words(label) in phrases("date.labels") else None


def _date_alone(cell: str, order: str) -> FoundDate | None:
    dates = _dates(cell[:_OPENING], order)
    if dates and not has_words(cell[: dates[0].start] + cell[dates[0].end :]):
        return dates[0]
    return None


def in_row(row: str, header: str, order: str) -> Dateline | None:
    """A table row with a cell that holds only a date. The other cells make its title."""
    cells, column_names = cells_of(row), cells_of(header)
    row_name = cells[0] if len(cells) == 2 else ""  # | Deadline | 2025-03-17 |
    for index, cell in enumerate(cells):
        found = _date_alone(cell, order)
        if not found:
            continue
        column_name = column_names[index] if index < len(column_names) else ""
        is_stamp = _ends_with(column_name, "date.stamps") or _ends_with(row_name, "date.stamps")
        is_deadline = mentions(column_name, "date.deadlines") or _ends_with(row_name, "date.deadlines")
        if not (is_stamp or is_deadline):
            others = filter(None, cells[:index] + cells[index + 1 :])
            return Dateline(found, " | ".join(others).replace("**", ""))
    return None
