"""Sum a parsed text up as its outline, which is all that most commands need of it."""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from memorybank.markdown.dates import settle_order
from memorybank.markdown.entries import scan
from memorybank.markdown.lines import is_finished_task, is_prompt, split_box
from memorybank.markdown.notes import calls_itself_settled
from memorybank.markdown.outline import (
    USUAL,
    Conventions,
    Entry,
    Mark,
    Outline,
    live_state,
    ranked,
    runs_newest_first,
)
from memorybank.markdown.spans import Located, SpanKind, locate
from memorybank.words.display import shorten
from memorybank.words.languages import phrases, phrases_in
from memorybank.words.patterns import regex
from memorybank.words.secrets import find_secrets

# What is wrong or wasteful in one file, and what it links to.

_LINK = regex(
    r"""
    (?P<image>!?) \[ [^\[\]]{0,300} \]                               # ![Diagram]
    \( \s* (?: <(?P<bracketed>[^<>]{1,500})> | (?P<plain>[^\s()]{1,500}) )  # (docs/flow.png
    (?: \s+ "[^"]*" )? \s* \)                                        # "The flow")
    """,
    re.VERBOSE,
)
_PLACE_IN_FILE = regex(r"(?::\d[\d:-]*)?(?:[#?].*)?$")  # `:12-20`, `#usage` or `?raw=1`
_CODE_SPAN = regex(r"`[^`]*`")
_OPENS_WITH_YEAR = regex(r"\d{4}\D")
_WRONG_SPACE = regex(r"(?:#{1,6}|[-*+])[\u00a0\u202f\u3000]")  # `###` and a no-break or wide space
_WORD = regex(r"[^\W\d_]+")
_SAMPLED_ABOVE, _SAMPLE_PIECE = 20_000, 500
_LEAST_LETTERS, _LEAST_STOP_WORDS = 200, 20


def _conflicts(located: Located) -> Iterator[Mark]:
    """Git's conflict markers, unless they are all in code, where they are an example."""
    opened = None
    for at, line in enumerate(located.lines):
        if line.startswith("<<<<<<< "):
            opened = at
        elif line.startswith(">>>>>>> ") and opened is not None:
            if not located.code.issuperset(range(opened, at + 1)):
                yield Mark("conflict-markers", opened, "")
            opened = None


def _unfilled_line(located: Located) -> int | None:
    """The first prompt with nothing else under its heading, or the top of a file with no text at all."""
    if not located.spans:
        return 0
    prompt, is_filled = None, False
    for span in located.spans:
        if span.kind is SpanKind.HEADING:
            # An entry that `update` put below a prompt fills its section.
            if prompt is not None and not is_filled and not _OPENS_WITH_YEAR.match(span.text):
                return prompt
            prompt, is_filled = None, False
        elif span.kind in (SpanKind.PARAGRAPH, SpanKind.ITEM) and is_prompt(located.lines[span.start]):
            prompt = span.start if prompt is None else prompt
        elif span.kind is not SpanKind.RULE:
            is_filled = True
    return None if is_filled else prompt


def _sample_of_prose(located: Located) -> str:
    """All of a short file's prose, or evenly spaced pieces of a long one's."""
    prose = "".join(line for at, line in enumerate(located.lines) if at not in located.code)
    stride = _SAMPLE_PIECE * max(1, len(prose) // _SAMPLED_ABOVE * 2)
    return "".join(prose[at : at + _SAMPLE_PIECE] for at in range(0, len(prose), stride))


def _is_mostly_foreign(located: Located) -> bool:
    """Whether a quarter of the letters are not ASCII, or most of the stop words are not English."""
    words = _WORD.findall(_sample_of_prose(located).lower())
    letters = "".join(words)
    if len(letters) < _LEAST_LETTERS:
        return False
    if len(letters.encode("ascii", "ignore")) < 0.75 * len(letters):
        return True
    in_any_language, in_english = phrases("stop"), frozenset(phrases_in("en", "stop"))
    stop_words = [word for word in words if word in in_any_language]
    english = [word for word in stop_words if word in in_english]
    return len(stop_words) >= _LEAST_STOP_WORDS and len(english) < len(stop_words) / 2


def _credentials(located: Located) -> Iterator[Mark]:
    """One mark for each line on which a credential begins. It has the kind, and never the value."""
    secrets = find_secrets("".join(located.lines))
    line_ends = list(itertools.accumulate(map(len, located.lines))) if secrets else []
    kinds = {bisect.bisect(line_ends, secret.start): secret.kind for secret in reversed(secrets)}
    return (Mark("credential", line, kinds[line]) for line in sorted(kinds))


def _wrong_spaces(located: Located) -> Iterator[Mark]:
    """Headings and bullets that Markdown takes for plain text, though they look right in an editor."""
    for at, line in enumerate(located.lines):
        if not line.isascii() and _WRONG_SPACE.match(line) and at not in located.code:
            yield Mark("wrong-space", at, "")


def _find_flaws(located: Located) -> list[Mark]:
    flaws = [*_conflicts(located), *_credentials(located), *_wrong_spaces(located)]
    if (line := _unfilled_line(located)) is not None:
        flaws.append(Mark("unfilled-template", line, ""))
    if located.closer:
        flaws.append(Mark("open-fence", located.unclosed, located.closer))
    elif len(located.spans) == 1 and located.spans[0].kind is SpanKind.CODE:
        flaws.append(Mark("fenced-file", located.spans[0].start, ""))
    if _is_mostly_foreign(located):
        flaws.append(Mark("non-english", 0, ""))
    return flaws


def _find_links(located: Located) -> list[Mark]:
    """The links and images that point at files, as against the web or a place on the page."""
    links = []
    for at, line in enumerate(located.lines):
        if "](" not in line or at in located.code:
            continue
        for link in _LINK.finditer(_CODE_SPAN.sub("code", line)):
            target = _PLACE_IN_FILE.sub("", link["bracketed"] or link["plain"])
            is_web = ":" in target or target.startswith("//")
            if target and not is_web:
                links.append(Mark("image" if link["image"] else "link", at, target))
    return links


# Sum a parsed text up as its outline, which is all that most commands need of it.

_SEPARATOR_IN_DATE = regex(
    r"(?=\d) (?<![\w/-]) \d{4} ([-/]) \d\d \1 \d\d (?![\d/-])  # 2025-03-17, but not in a path",
    re.ASCII | re.VERBOSE,
)


def _date_separator(located: Located, entries: list[Entry]) -> str:
    """How the file writes year-first dates: in its entries, or failing those anywhere."""
    datelines = "".join(located.lines[entry.start] for entry in entries)
    used = _SEPARATOR_IN_DATE.findall(datelines) or _SEPARATOR_IN_DATE.findall("".join(located.lines))
    return str(Counter(used).most_common(1)[0][0]) if used else ""


def _open_items(located: Located, outline: Outline, kind: str) -> Iterator[Mark]:
    """The undated list items, not yet done, in the live state of this kind."""
    sections = [section for section in live_state(outline) if section.kind == kind]
    if not sections:
        return
    latest = max(sections, key=lambda section: (section.date or "9", -section.level))
    in_entries: set[int] = set()
    for entry in outline.entries:
        if entry.form != "heading":
            in_entries.update(range(entry.start, entry.end))
    for span in located.spans:
        is_listed = span.kind is SpanKind.ITEM and latest.start < span.start < latest.end
        if not is_listed or span.start in in_entries:
            continue
        box, text = split_box(span.text)
        is_done = (
            box.lower() == "x"
            or is_finished_task(f"- {text}")
            or (kind == "open" and calls_itself_settled(text))
        )
        if text and not is_done and not is_prompt(span.text):
            yield Mark(kind, span.start, shorten(text.replace("**", ""), 200))


def outline_of(located: Located, conventions: Conventions = USUAL) -> Outline:
    remembered_order = next((digest.date_order for digest in located.digests if digest.date_order), "")
    date_order = settle_order("".join(located.lines)) or remembered_order
    scanned = scan(located, conventions._replace(date_order=date_order or conventions.date_order))
    section_ends = {section.start: section.end for section in scanned.sections}
    section_ends[-1] = len(located.lines)  # the entries that are under no heading
    outline = Outline(
        sections=scanned.sections,
        entries=ranked(scanned.entries, located.digests, section_ends),
        digests=located.digests,
        flaws=[*_find_flaws(located), *scanned.doubts],
        links=_find_links(located),
        items=[],
        closer=located.closer,
        date_order=date_order,
        date_separator=_date_separator(located, scanned.entries),
        newest_first=runs_newest_first(scanned.entries, located.digests),
        footers=scanned.footers,
    )
    return outline._replace(
        items=[item for kind in ("open", "next") for item in _open_items(located, outline, kind)]
    )


def read_outline(text: str, conventions: Conventions = USUAL) -> Outline:
    """The outline of `Tree(text)`, for a caller that needs no more of it."""
    return outline_of(locate(text), conventions)


def read_fragment(text: str) -> Entry | None:
    """The entry that opens a piece of text which was cut out of its file."""
    entries = scan(locate(text), USUAL, fragment=True).entries
    return entries[0] if entries and entries[0].start == 0 else None
