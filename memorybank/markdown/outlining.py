"""Sum a parsed text up as its outline, which is all that most commands need of it."""

import re
from collections import Counter
from collections.abc import Iterator

from memorybank.markdown.chronology import ranked, runs_newest_first
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.dates import settle_order
from memorybank.markdown.entries import Scanned, scan
from memorybank.markdown.flaws import find_flaws, find_links
from memorybank.markdown.inline import split_box
from memorybank.markdown.locating import locate
from memorybank.markdown.outline import Entry, Mark, Outline
from memorybank.markdown.prompts import is_prompt
from memorybank.markdown.spans import Located, SpanKind
from memorybank.words.display import shorten
from memorybank.words.patterns import regex

_SEPARATOR_IN_DATE = regex(
    r"(?=\d) (?<![\w/-]) \d{4} ([-/]) \d\d \1 \d\d (?![\d/-])  # 2025-03-17, but not in a path",
    re.ASCII | re.VERBOSE,
)
_DONE = ("[x]", "[X]", "~~", "✅")


def _date_separator(located: Located, entries: list[Entry]) -> str:
    """How the file writes year-first dates: in its entries, or failing those anywhere."""
    datelines = "".join(located.lines[entry.start] for entry in entries)
    used = _SEPARATOR_IN_DATE.findall(datelines) or _SEPARATOR_IN_DATE.findall("".join(located.lines))
    return str(Counter(used).most_common(1)[0][0]) if used else ""


def _open_items(located: Located, scanned: Scanned, kind: str) -> Iterator[Mark]:
    """The undated list items, not yet done, in the latest section of this kind."""
    sections = [section for section in scanned.sections if section.kind == kind]
    if not sections:
        return
    latest = max(sections, key=lambda section: (section.date or "9", -section.level))
    in_entries: set[int] = set()
    for entry in scanned.entries:
        if entry.form != "heading":
            in_entries.update(range(entry.start, entry.end))
    for span in located.spans:
        is_listed = span.kind is SpanKind.ITEM and latest.start < span.start < latest.end
        if not is_listed or span.start in in_entries:
            continue
        box, text = split_box(span.text)
        is_done = box.lower() == "x" or text.startswith(_DONE)
        if text and not is_done and not is_prompt(span.text):
            yield Mark(kind, span.start, shorten(text.replace("**", ""), 200))


def outline_of(located: Located, conventions: Conventions = USUAL) -> Outline:
    remembered_order = next((digest.date_order for digest in located.digests if digest.date_order), "")
    date_order = settle_order("".join(located.lines)) or remembered_order
    scanned = scan(located, conventions._replace(date_order=date_order or conventions.date_order))
    section_ends = {section.start: section.end for section in scanned.sections}
    section_ends[-1] = len(located.lines)  # the entries that are under no heading
    return Outline(
        sections=scanned.sections,
        entries=ranked(scanned.entries, located.digests, section_ends),
        digests=located.digests,
        flaws=[*find_flaws(located), *scanned.doubts],
        links=find_links(located),
        items=[*_open_items(located, scanned, "open"), *_open_items(located, scanned, "next")],
        closer=located.closer,
        date_order=date_order,
        date_separator=_date_separator(located, scanned.entries),
        newest_first=runs_newest_first(scanned.entries, located.digests),
        footers=scanned.footers,
    )


def read_outline(text: str, conventions: Conventions = USUAL) -> Outline:
    """The outline of `Tree(text)`, for a caller that needs no more of it."""
    return outline_of(locate(text), conventions)


def read_fragment(text: str) -> Entry | None:
    """The entry that opens a piece of text which was cut out of its file."""
    entries = scan(locate(text), USUAL, fragment=True).entries
    return entries[0] if entries and entries[0].start == 0 else None
