"""Take the date out of a line, and leave its title."""

from typing import NamedTuple

from memorybank.markdown.dates import FoundDate, find_dates
from memorybank.words.patterns import regex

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


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def aside_around(text: str, found: FoundDate) -> Aside | None:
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


def title_without(text: str, start: int, end: int) -> str:
    """The text without this part, and without the brackets and dashes that only set the part off."""
    start, end = _with_brackets(text, start, end)
    before = text[:start].replace("**", "").strip(_SEPARATORS)
    after = text[end:].replace("**", "").strip(_SEPARATORS)
    if before.endswith(_OPENERS) and after.startswith(_CLOSERS):
        before, after = before[:-1].strip(_SEPARATORS), after[1:].strip(_SEPARATORS)
    if not has_words(before) and not before.endswith(_OPENERS):
        before = ""
    space = "" if before.endswith(_OPENERS) or after.startswith(_CLOSERS) else " "
    return f"{before}{space}{after}".strip()


def after_date(text: str) -> str:
    """The text without the date that opens it, if one does."""
    if unfilled := _UNFILLED_DATE.match(text):
        return text[unfilled.end() :].lstrip(_AFTER_A_DATE)
    dates = find_dates(text[:60])
    if not dates or has_words(text[: dates[0].start]):
        return text
    _, end = _with_brackets(text, dates[0].start, dates[0].end)
    rest = text[end:].lstrip(_AFTER_A_DATE + "])")
    is_in_bold = text[: dates[0].start].count("**") % 2 == 1
    if not is_in_bold:
        return rest
    if rest.startswith("**"):  # **2025-03-17**: Add login
        return rest.removeprefix("**").lstrip(_AFTER_A_DATE)
    return "**" + rest  # **2025-03-17: Add login**
