"""Decide whether one line dates an entry, as against merely mentioning a date, and take its title."""

import re
from typing import NamedTuple

from memorybank.markdown.dates import Found, find_dates
from memorybank.words.languages import SPACELESS, phrases
from memorybank.words.normal import heading_words

_OWN = re.compile(r"\d{4}([-/.])\d\d\1\d\d - (?=\S)")
_SEPARATORS = " \t\u00a0\u3000-–—:：|·,，、"
_RANGE_WORDS = ("", "to", "→", "->", "~", "〜", "～", "..", "/", "至", "through")
_OPENERS, _CLOSERS = "([（【", ")]）】"
_AFTER_A_DATE = " \t:：,;|-–—"
_UNFILLED = re.compile(r"\[YYYY-MM-DD[ HMS:]*\]")
_LOOKED_AT = 2000
"""Dates further into a line than this are in running text."""


class Dateline(NamedTuple):
    found: Found
    title: str
    leads: bool = False
    """Whether the date comes first."""
    own: bool = False


def mentions(text: str, topic: str, *, at_end: bool = False) -> bool:
    """Whether one of the topic's phrases is in the text, or ends it."""
    words = f" {heading_words(text)} "
    needles = (f" {phrase} " if phrase[0] < SPACELESS else phrase for phrase in phrases(topic))
    if at_end:
        words = words.removesuffix("on ").removesuffix("at ").removesuffix("date ")
        return any(words.endswith((needle, needle + " ")) for needle in needles)
    return any(needle in words for needle in needles)


def _dates(text: str, order: str) -> list[Found]:
    """The dates outside code spans, with a range as one date: its first."""
    text = re.sub(r"`[^`]*`", lambda code: "x" * len(code[0]), text[:_LOOKED_AT])
    dates: list[Found] = []
    for found in find_dates(text, order):
        if dates and text[dates[-1].end : found.start].strip().strip("-–—") in _RANGE_WORDS:
            dates[-1] = dates[-1]._replace(end=max(found.end, dates[-1].end))
        else:
            dates.append(found)
    return dates


def _leads(text: str, found: Found) -> bool:
    return not any(character.isalnum() for character in text[: found.start])


def _title_around(text: str, start: int, end: int) -> str:
    before, after = (part.replace("**", "").strip(_SEPARATORS) for part in (text[:start], text[end:]))
    if before[-1:] in tuple(_OPENERS) and after[:1] in tuple(_CLOSERS):
        before, after = before[:-1].strip(_SEPARATORS), after[1:].strip(_SEPARATORS)
    if not any(character.isalnum() for character in before) and before[-1:] not in tuple(_OPENERS):
        before = ""
    tight = before[-1:] in tuple(_OPENERS) or after[:1] in tuple(_CLOSERS)
    return f"{before}{'' if tight else ' '}{after}".strip()


def _aside(text: str, found: Found) -> tuple[int, int] | None:
    """The brackets around the date, if they hold little else: `(completed 2025-03-17)`."""
    start = max(text.rfind(opener, 0, found.start) for opener in "(（")
    ends = [at for closer in ")）" if (at := text.find(closer, found.end)) >= 0]
    if start < 0 or not ends or any(closer in text[start : found.start] for closer in ")）"):
        return None
    others = text[start + 1 : found.start] + text[found.end : min(ends)]
    return (start, min(ends) + 1) if len(others.split()) <= 2 and len(others) <= 24 else None


def _is_stamp_or_deadline(text: str, found: Found) -> bool:
    before = text[: found.start]
    return (
        mentions(before, "date.stamps", at_end=True)
        or mentions(before, "date.deadlines", at_end=True)
        or (not text.isascii() and mentions(text[found.end : found.end + 3], "date.deadlines"))
    )


def _leading(text: str, found: Found) -> Dateline:
    if own := _OWN.match(text):
        return Dateline(found, text[own.end() :].strip(), leads=True, own=True)
    return Dateline(found, _title_around(text, found.start, found.end), leads=True)


def in_heading(text: str, order: str) -> Dateline | None:
    for found in _dates(text, order):
        if _leads(text, found):
            return _leading(text, found)
        if not _is_stamp_or_deadline(text, found):
            aside = _aside(text, found)
            # `(completed 2025-03-17)` goes whole; `(2025-03-17, build 43)` keeps what it adds.
            whole = aside and not text[found.end : aside[1] - 1].strip()
            return Dateline(found, _title_around(text, *(aside if aside and whole else found[:2])))
    return None


def in_bullet(text: str, order: str) -> Dateline | None:
    if text.startswith(("[ ]", "[-]", "[~]")):
        return None  # the date of an open task is when it is due
    text = text[4:] if text.startswith(("[x] ", "[X] ")) else text
    for found in _dates(text, order):
        if _leads(text, found):
            rest = text[found.end :].lstrip()
            # `March 2025 saw…` and `2025-03-17 is when…` are sentences.
            return None if rest[:1].islower() else _leading(text, found)
        if not (aside := _aside(text, found)) or _is_stamp_or_deadline(text, found):
            continue
        before, after = text[: aside[0]], text[aside[1] :].strip()
        label = heading_words(re.split("[:：]", before)[0])
        if (
            label in phrases("entry.fields")
            or label in phrases("date.labels")
            or mentions(label, "date.stamps", at_end=True)
        ):
            return None
        if label in phrases("date.deadlines"):
            return None
        ends_line = not any(character.isalnum() for character in after)
        if ends_line or (
            before.startswith("**")
            and (before.rstrip(" -").endswith("**") or after.startswith(("**", ":**")))
        ):
            return Dateline(found, _title_around(text, *aside))
    return None


def in_bare_line(text: str, order: str, *, opens_paragraph: bool) -> Dateline | None:
    """Roo's `[2025-03-17 14:02:11] - Add login`, and its relatives."""
    if not (text[:1] in ("[", "*") or text[:1].isdigit()) or (text[1:2] == " " and text[0] == "*"):
        return None
    dates = _dates(text[:200], order)
    if not dates or text[: dates[0].start] not in ("", "[", "**", "**["):
        return None
    found = dates[0]
    opener, rest = text[: found.start], text[found.end :].strip()
    if rest.startswith("](") or heading_words(rest) in phrases("date.stamps"):
        return None
    separated = rest[:1] in ("-", "–", "—", ":", "：")
    marked = "[" in opener or (separated and bool(found.time))
    if marked or (opens_paragraph and (separated or bool(opener))):
        return _leading(text.strip(), found)._replace(own=False)
    return None


def in_field(line: str, order: str) -> Found | None:
    """The date in a line such as `**Date:** 2025-03-17`."""
    dates = _dates(line[:200], order)
    if dates and re.search("[:：]", label := line[: dates[0].start]):
        return dates[0] if heading_words(label) in phrases("date.labels") else None
    return None


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def in_row(row: str, header: str, order: str) -> Dateline | None:
    cells, names = cells_of(row), cells_of(header)
    for index, cell in enumerate(cells):
        dates = _dates(cell[:200], order)
        if not dates or any(c.isalnum() for c in cell[: dates[0].start] + cell[dates[0].end :]):
            continue
        labels = [names[index] if index < len(names) else "", cells[0] if len(cells) == 2 else ""]
        stamp = any(mentions(label, "date.stamps", at_end=True) for label in labels)
        if (
            not stamp
            and not mentions(labels[0], "date.deadlines")
            and not mentions(labels[1], "date.deadlines", at_end=True)
        ):
            others = [other.replace("**", "") for other in cells[:index] + cells[index + 1 :] if other]
            return Dateline(dates[0], " | ".join(others))
    return None


def after_date(text: str) -> str:
    """The text without the date that opens it, if one does."""
    if unfilled := _UNFILLED.match(text):
        return text[unfilled.end() :].lstrip(_AFTER_A_DATE)
    dates = find_dates(text[:60])
    if not dates or any(map(str.isalnum, text[: dates[0].start])):
        return text
    bold = "**" * (text[: dates[0].start].count("**") % 2)
    rest = text[dates[0].end :].lstrip(_AFTER_A_DATE + "])")
    return rest[2:].lstrip(_AFTER_A_DATE) if bold and rest.startswith(bold) else bold + rest
