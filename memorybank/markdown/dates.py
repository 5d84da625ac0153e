"""Dates: find them in the spellings that people use, and decide whether a line dates an entry."""

import datetime
import functools
import re
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.markdown.lines import OPEN_BOXES, cells_of, split_box
from memorybank.words.languages import LANGUAGES, SPACELESS, phrases, phrases_in
from memorybank.words.patterns import regex
from memorybank.words.terms import heading_words

# Find dates in text, in the spellings that people use.

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_NARROW = dict(zip("０１２３４５６７８９／－．：‐‑−\u00a0\u3000", "0123456789/-.:---  ", strict=True))
_WIDE = regex(f"[{''.join(_NARROW)}]")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# A date that is part of a file name, a version or a URL dates nothing: `notes-2025-03-17.md`.
_NOTHING_BEFORE = r"(?<![A-Za-z0-9]) (?<![A-Za-z0-9][-_./])"
_NOTHING_AFTER = r"(?! \d | [-_./][A-Za-z0-9] )"

_ANY_YEAR = regex(_YEAR)
_YEAR_FIRST = regex(
    rf"""
    {_NOTHING_BEFORE} {_YEAR}
    (?: (?P<separator>[-/.]) (?P<month>\d\d?) (?P=separator) (?P<day>\d\d?)  # 2025-03-17, 2025/3/17
      | - (?P<month_alone>0[1-9]|1[0-2])                                     # 2025-03
    ) {_NOTHING_AFTER}
    """,
    re.VERBOSE,
)
_YEAR_LAST = regex(
    rf"""
    (?=\d) {_NOTHING_BEFORE}
    (?P<first>\d\d?) (?P<separator>[-/.]) (?P<second>\d\d?) (?P=separator) {_YEAR}  # 17.03.2025, 3/17/2025
    {_NOTHING_AFTER}
    """,
    re.VERBOSE,
)
_EAST_ASIAN = regex(
    rf"""
    {_YEAR} [ ]?[年년]                       # 2025年
    [ ]? (?P<month>\d\d?) [ ]?[月월]         # 3月
    (?: [ ]? (?P<day>\d\d?) [ ]?[日일号] )?  # 17日
    """,
    re.VERBOSE,
)
_NAMED_MONTH = regex(
    rf"""
    \b
    (?: (?P<day_before>\d\d?) (?:st|nd|rd|th|er|\.)? [ -] (?:de[ ]|of[ ])? )?  # 17th of
    (?P<month>[^\W\d]{{3,10}}) \.? ,? [ -]                                     # March
    (?: (?P<day_after>\d\d?) (?:st|nd|rd|th)? (?:[ ]?[-–][ ]?\d\d?)? ,? [ ]    # 17-19,
      | de[ ]
    )?
    {_YEAR} {_NOTHING_AFTER}
    (?: [ ]г\. | [ ]года )?                                                    # "year", in Russian
    """,
    re.VERBOSE,
)
_RANGE_START = regex(
    r"""
    (?<![\w:./\#-])
    (?: (?P<month_before>[^\W\d]{3,10}) \.? [ ] )?    # March 28 -
    (?P<day>\d\d?) (?:st|nd|rd|th|er|\.)?             # 17-
    (?: [ ] (?P<month_after>[^\W\d]{3,10}) \.? )?     # 28 February to
    (?P<joint> [ ]?[-–—~&][ ]? | [ ](?:to|and|au|bis|al|a)[ ] ) $
    """,
    re.VERBOSE,
)
_TIME = regex(
    r"""
    (?: T | ,?[ ]+ (?:at[ ])? )                                   # what joins it to the date
    (?P<half_before>上午|下午)?
    (?P<hour>\d\d?) : (?P<minute>\d\d) (?P<seconds>:\d\d)? (?:\.\d+)?  # 14:02:11.5
    (?: [ ]? (?P<half_after>[AaPp]) [Mm]\b )?                     # pm
    (?: [ ]? (?:Z|UTC|[A-Z]{2,3}T)\b )?                           # CEST
    (?: [ ]? [+-]\d\d:?\d\d\b )?                                  # +02:00
    """,
    re.VERBOSE,
)
_AFTERNOON = ("下午", "P", "p")
_DOUBTS = {"ambiguous": "could be day first or month first", "impossible": "is not a day in the calendar"}


class FoundDate(NamedTuple):
    start: int
    end: int
    date: str | None
    """ISO, as `2025-03-17` or `2025-03`. None where `doubt` says why."""
    time: str = ""
    doubt: str = ""
    """Empty, `ambiguous` or `impossible`."""
    opens_range: bool = False
    """Whether it takes its year from the last day of a range: `17-19 March 2025`."""


@functools.cache
def _month_numbers() -> dict[str, int]:
    numbers: dict[str, int] = {}
    for language in LANGUAGES:
        for number, names in enumerate(phrases_in(language, "months"), 1):
            numbers |= dict.fromkeys(names.split(), number)
    return numbers


def _narrowed(text: str) -> str:
    """The text with `２０２５／０３` as `2025/03`. Every character keeps its place."""
    return text if text.isascii() else _WIDE.sub(lambda wide: _NARROW[wide[0]], text)


def _in_calendar(match: re.Match[str], month: str | int, day: str | None) -> FoundDate:
    try:
        date = datetime.date(int(match["year"]), int(month), int(day or 1)).isoformat()
    except ValueError:
        return FoundDate(*match.span(), None, doubt="impossible")
    return FoundDate(*match.span(), date if day else date[: len("2025-03")])


def _order_of(match: re.Match[str], usual: str) -> str:
    """Which way to read the likes of 03/04/2025; empty if nothing says."""
    first, second = int(match["first"]), int(match["second"])
    if second > 12:
        return MONTH_FIRST
    if first > 12 or first == second or match["separator"] == ".":
        return DAY_FIRST
    return usual


def _year_last(match: re.Match[str], usual_order: str) -> FoundDate:
    order = _order_of(match, usual_order)
    if order == MONTH_FIRST:
        return _in_calendar(match, month=match["first"], day=match["second"])
    if order == DAY_FIRST:
        return _in_calendar(match, month=match["second"], day=match["first"])
    return FoundDate(*match.span(), None, doubt="ambiguous")


def _from_first_day(last: FoundDate, text: str) -> FoundDate:
    """The whole range, if this date ends one whose first day has no year: `28 Feb - 2 March 2025`."""
    match = _RANGE_START.search(text, max(0, last.start - 30), last.start)
    if not match or not last.date or len(last.date) < len("2025-03-17"):
        return last
    last_day = datetime.date.fromisoformat(last.date)
    month_before = _month_numbers().get((match["month_before"] or "").lower())
    month_after = _month_numbers().get((match["month_after"] or "").lower())
    start = match.start() if month_before else match.start("day")
    month = month_before or month_after
    if not month:
        is_day_first = bool(re.match(rf"0?{last_day.day}\D", text[last.start : last.end]))
        # `Phase 2 - 19 March 2025` is no range.
        numbers_a_thing = " " in match["joint"] and text[:start].rstrip()[-1:].isalnum()
        if match["month_after"] or numbers_a_thing or not is_day_first:
            return last
        month = last_day.month
    year = last_day.year - 1 if month > last_day.month else last_day.year
    try:
        first_day = datetime.date(year, month, int(match["day"]))
    except ValueError:
        return last
    if first_day >= last_day:
        return last
    return FoundDate(start, last.end, first_day.isoformat(), opens_range=True)


def _with_time(found: FoundDate, text: str) -> FoundDate:
    """The date with the time that follows it, if one does, on the 24-hour clock."""
    match = _TIME.match(text, found.end)
    if not match:
        return found
    hour = int(match["hour"])
    if half := match["half_before"] or match["half_after"]:
        hour = hour % 12 + (12 if half in _AFTERNOON else 0)
    return found._replace(end=match.end(), time=f"{hour:02}:{match['minute']}{match['seconds'] or ''}")


def find_dates(text: str, order: str = "") -> list[FoundDate]:
    """Every date in the text, from left to right. `order` settles the likes of 03/04/2025."""
    text = _narrowed(text)
    if not _ANY_YEAR.search(text):
        return []
    dates = []
    for match in _YEAR_FIRST.finditer(text):
        dates.append(_in_calendar(match, match["month"] or match["month_alone"], match["day"]))
    for match in _YEAR_LAST.finditer(text):
        dates.append(_from_first_day(_year_last(match, order), text))
    for match in _EAST_ASIAN.finditer(text):
        dates.append(_in_calendar(match, match["month"], match["day"]))
    for match in _NAMED_MONTH.finditer(text):
        if month := _month_numbers().get(match["month"].lower()):
            found = _in_calendar(match, month, match["day_after"] or match["day_before"])
            dates.append(_from_first_day(found, text))
    dates.sort(key=lambda found: found.start)
    return [_with_time(found, text) for found in dates]


def settle_order(text: str) -> str:
    """Whether the text's own dates put the day or the month first; empty if they do not say, or disagree."""
    orders = set()
    for match in _YEAR_LAST.finditer(_narrowed(text)):
        first_is_day, second_is_day = int(match["first"]) > 12, int(match["second"]) > 12
        # Dots always mean day first, so they say nothing of the dates with slashes.
        if match["separator"] != "." and first_is_day != second_is_day:
            orders.add(DAY_FIRST if first_is_day else MONTH_FIRST)
    return orders.pop() if len(orders) == 1 else ""


def parse_day(text: str, order: str = "") -> datetime.date:
    """A day that the user typed."""
    text = text.strip()
    problem = "is not a date that mb can read"
    for found in find_dates(text, order):
        if text[found.start : found.end] != text:
            continue
        if found.date and len(found.date) == len("2025-03-17"):
            return datetime.date.fromisoformat(found.date)
        problem = _DOUBTS.get(found.doubt, problem)
    raise MbError(f"'{text}' {problem}.", "Write it as year, month, day: 2025-03-17.")


# Take the date out of a line, and leave its title.

_SEPARATORS = " \t\u00a0\u3000-–—:：|·,，、"
_OPENERS, _CLOSERS = tuple("([（【"), tuple(")]）】")
_AFTER_A_DATE = " \t:：,;|-–—"
_UNFILLED_DATE = regex(r"\[YYYY-MM-DD[ HMS:]*\]")  # as in Roo's templates: [YYYY-MM-DD HH:MM:SS]
_WIKI_OPENER = regex(r"(?:\\?\[){2}$")  # `[[`, which a formatter may have escaped
_WIKI_CLOSER = regex(r"(?:\|[^\[\]]{0,40}?)?(?:\\?\]){2}")  # `]]` or `|Monday]]`
_MOST_WORDS_IN_ASIDE, _MOST_CHARACTERS_IN_ASIDE = 2, 24


class Aside(NamedTuple):
    """Round brackets that hold a date and little else: `(completed 2025-03-17)`."""

    start: int
    end: int


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _aside_around(text: str, found: FoundDate) -> Aside | None:
    opener = max(text.rfind(bracket, 0, found.start) for bracket in "(（")
    closers = [text.index(bracket, found.end) for bracket in ")）" if bracket in text[found.end :]]
    if opener < 0 or not closers:
        return None
    before, after = text[opener + 1 : found.start], text[found.end : min(closers)]
    if ")" in before or "）" in before:
        return None
    others = before + after
    if len(others.split()) > _MOST_WORDS_IN_ASIDE or len(others) > _MOST_CHARACTERS_IN_ASIDE:
        return None
    return Aside(opener, min(closers) + 1)


def _with_brackets(text: str, start: int, end: int) -> tuple[int, int]:
    """The part with the brackets of `[[2025-03-17]]`, or the escaped ones of `\\[2025-03-17\\]`."""
    opener, closer = _WIKI_OPENER.search(text, max(0, start - 4), start), _WIKI_CLOSER.match(text, end)
    if opener and closer:
        return opener.start(), closer.end()
    if text.endswith("\\[", 0, start) and text.startswith("\\]", end):
        return start - 2, end + 2
    return start, end


def _title_without(text: str, start: int, end: int) -> str:
    """The text without this part, and without the brackets and dashes that only set the part off."""
    start, end = _with_brackets(text, start, end)
    before = text[:start].replace("**", "").strip(_SEPARATORS)
    after = text[end:].replace("**", "").strip(_SEPARATORS)
    if before.endswith(_OPENERS) and after.startswith(_CLOSERS):
        before, after = before[:-1].strip(_SEPARATORS), after[1:].strip(_SEPARATORS)
    if not _has_words(before) and not before.endswith(_OPENERS):
        before = ""
    space = "" if before.endswith(_OPENERS) or after.startswith(_CLOSERS) else " "
    return f"{before}{space}{after}".strip()


def after_date(text: str) -> str:
    """The text without the date that opens it, if one does."""
    if unfilled := _UNFILLED_DATE.match(text):
        return text[unfilled.end() :].lstrip(_AFTER_A_DATE)
    dates = find_dates(text[:60])
    if not dates or _has_words(text[: dates[0].start]):
        return text
    _, end = _with_brackets(text, dates[0].start, dates[0].end)
    rest = text[end:].lstrip(_AFTER_A_DATE + "])")
    is_in_bold = text[: dates[0].start].count("**") % 2 == 1
    if not is_in_bold:
        return rest
    if rest.startswith("**"):  # **2025-03-17**: Add login
        return rest.removeprefix("**").lstrip(_AFTER_A_DATE)
    return "**" + rest  # **2025-03-17: Add login**


# Decide whether one line dates an entry, as against merely mentioning a date.
#
# `### Add login (2025-03-17)` is a dateline. `Last updated: 2025-03-17` is a stamp and `Ship by 2025-03-17` a
# deadline, and neither dates anything. There is one function for each place where a dateline can stand.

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
    return not _has_words(text[: found.start])


def _is_stamp_or_deadline(text: str, found: FoundDate) -> bool:
    before = text[: found.start]
    if _ends_with(before, "date.stamps") or _ends_with(before, "date.deadlines"):
        return True
    # Some languages put the word after the date: 2025年3月17日まで.
    return not text.isascii() and mentions(text[found.end : found.end + 3], "date.deadlines")


def _date_first(text: str, found: FoundDate) -> Dateline:
    if own := _AS_UPDATE_WRITES.match(text):
        return Dateline(found, text[own.end() :].strip(), leads=True, own=True)
    title = _title_without(text, found.start, found.end)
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
        aside = _aside_around(text, found)
        # `(completed 2025-03-17)` goes whole; `(2025-03-17, build 43)` keeps what it adds.
        if aside and not text[found.end : aside.end - 1].strip():
            return Dateline(found, _title_without(text, aside.start, aside.end))
        return Dateline(found, _title_without(text, found.start, found.end))
    return None


def _is_field(text: str) -> bool:
    """Whether the text opens with a label such as `Status:` or `Due:`, which names a part of an entry."""
    label = heading_words(re.split("[:：]", text)[0])
    topics = ("entry.fields", "date.labels", "date.deadlines")
    return any(label in phrases(topic) for topic in topics) or _ends_with(label, "date.stamps")


def _dates_the_bullet(text: str, aside: Aside) -> bool:
    """Whether the brackets end the bullet, or its bold title: `**Add login** (2025-03-17): It has…`."""
    before, after = text[: aside.start], text[aside.end :].strip()
    if not _has_words(after):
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
        aside = _aside_around(text, found)
        if not aside or _is_stamp_or_deadline(text, found):
            continue
        if _is_field(text[: aside.start]):
            return None
        if _dates_the_bullet(text, aside):
            return Dateline(found, _title_without(text, aside.start, aside.end))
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
    if dates and not _has_words(cell[: dates[0].start] + cell[dates[0].end :]):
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
