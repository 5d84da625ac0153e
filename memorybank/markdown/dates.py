"""Find dates in text, in the spellings that people use."""

import datetime
import functools
import re
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.words.languages import LANGUAGES, phrases_in

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_NARROW = str.maketrans("０１２３４５６７８９／－．：‐‑−\u00a0\u3000", "0123456789/-.:---  ")
_YEAR = r"((?:19|20)\d\d)"
# A date that is part of a file name, a version or a URL dates nothing.
_BEFORE = r"(?<![A-Za-z0-9])(?<![A-Za-z0-9][-_./])"
_AFTER = r"(?!\d|[-_./][A-Za-z0-9])"
_ANY_YEAR = re.compile(_YEAR)
_YEAR_FIRST = re.compile(rf"{_BEFORE}{_YEAR}(?:([-/.])(\d\d?)\2(\d\d?)|-(0[1-9]|1[0-2])){_AFTER}")
_YEAR_LAST = re.compile(rf"{_BEFORE}(\d\d?)([-/.])(\d\d?)\2{_YEAR}{_AFTER}")
_CJK = re.compile(rf"{_YEAR} ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일号])?")
_NAMED = re.compile(
    r"\b(?:(\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?)?([^\W\d]{3,10})\.?,?[ -]"
    rf"(?:(\d\d?)(?:st|nd|rd|th)?(?: ?[-–] ?\d\d?)?,? |de )?{_YEAR}{_AFTER}(?: г\.| года)?"
)
_TIME = re.compile(
    r"(?:T|,? +(?:at )?)(上午|下午)?(\d\d?):(\d\d)(:\d\d)?(?:\.\d+)?"
    r"(?: ?([AaPp])[Mm]\b)?(?: ?(?:Z|UTC|[A-Z]{2,3}T)\b)?(?: ?[+-]\d\d:?\d\d\b)?"
)


class Found(NamedTuple):
    start: int
    end: int
    date: str | None
    """ISO, as `2025-03-17` or `2025-03`. None where `doubt` says why."""
    time: str = ""
    doubt: str = ""


@functools.cache
def _months() -> dict[str, int]:
    return {
        name: number
        for language in LANGUAGES
        for number, names in enumerate(phrases_in(language, "months"), 1)
        for name in names.split()
    }


def _found(match: re.Match[str], year: str, month: str | int, day: str | None) -> Found:
    try:
        date = datetime.date(int(year), int(month), int(day or 1)).isoformat()
    except ValueError:
        return Found(*match.span(), None, doubt="impossible")
    return Found(*match.span(), date if day else date[:7])


def _year_last(match: re.Match[str], order: str) -> Found:
    first, separator, second, year = match.groups()
    if int(second) > 12 or (int(first) <= 12 and separator != "." and order == MONTH_FIRST):
        return _found(match, year, first, second)
    if int(first) > 12 or int(first) == int(second) or separator == "." or order == DAY_FIRST:
        return _found(match, year, second, first)
    return Found(*match.span(), None, doubt="ambiguous")


def _with_time(found: Found, text: str) -> Found:
    if not (match := _TIME.match(text, found.end)):
        return found
    hour = int(match[2])
    if half := match[1] or match[5]:
        hour = hour % 12 + (12 if half in ("下午", "P", "p") else 0)
    return found._replace(end=match.end(), time=f"{hour:02}:{match[3]}{match[4] or ''}")


def find_dates(text: str, order: str = "") -> list[Found]:
    """Every date in the text, from left to right. `order` settles the likes of 03/04/2025."""
    text = text if text.isascii() else text.translate(_NARROW)
    if not _ANY_YEAR.search(text):
        return []
    found = [_found(m, m[1], m[3] or m[5], m[4]) for m in _YEAR_FIRST.finditer(text)]
    found += [_year_last(m, order) for m in _YEAR_LAST.finditer(text)]
    found += [_found(m, m[1], m[2], m[3]) for m in _CJK.finditer(text)]
    for match in _NAMED.finditer(text):
        if month := _months().get(match[2].lower()):
            found.append(_found(match, match[4], month, match[3] or match[1]))
    return [_with_time(date, text) for date in sorted(found, key=lambda date: date.start)]


def settle_order(text: str) -> str:
    """Whether the text's own dates put the day or the month first; empty if they do not say, or disagree."""
    orders = set()
    for first, separator, second, _ in _YEAR_LAST.findall(
        text if text.isascii() else text.translate(_NARROW)
    ):
        if separator != "." and (int(first) > 12) != (int(second) > 12):
            orders.add(DAY_FIRST if int(first) > 12 else MONTH_FIRST)
    return orders.pop() if len(orders) == 1 else ""


def parse_day(text: str, order: str = "") -> datetime.date:
    """A day that the user typed."""
    text = text.strip()
    found = next((f for f in find_dates(text, order) if (f.start, f.end) == (0, len(text))), None)
    if found and found.date and len(found.date) == len("2025-03-17"):
        return datetime.date.fromisoformat(found.date)
    why = {"ambiguous": "could be day first or month first", "impossible": "is not a day in the calendar"}
    problem = why.get(found.doubt if found else "", "is not a date that mb can read")
    raise MbError(f"'{text}' {problem}.", "Write it as year, month, day: 2025-03-17.")
