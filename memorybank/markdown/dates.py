"""Find dates in text, in the spellings that people use."""

import datetime
import functools
import re
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.words.languages import LANGUAGES, phrases_in
from memorybank.words.patterns import regex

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
