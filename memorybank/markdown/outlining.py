"""Sum a parsed text up as its outline, which is all that most commands need of it."""

import re
from collections import Counter
from collections.abc import Iterator

from memorybank.markdown.chronology import ranked, runs_newest_first
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.dates import settle_order
from memorybank.markdown.entries import Scanner
from memorybank.markdown.flaws import find_flaws, find_links
from memorybank.markdown.outline import Entry, Mark, Outline
from memorybank.markdown.prompts import is_prompt
from memorybank.markdown.spans import Located, locate
from memorybank.words.display import shorten


def _date_separator(located: Located, entries: list[Entry]) -> str:
    """How the file writes year-first dates: in its entries, or failing those anywhere."""
    for lines in ([located.lines[entry.start] for entry in entries], located.lines):
        if used := Counter(
            re.findall(r"(?<![\w/-])\d{4}([-/])\d\d\1\d\d(?![\d/-])", "".join(lines), re.ASCII)
        ):
            return str(used.most_common(1)[0][0])
    return ""


def _items(located: Located, scanner: Scanner) -> Iterator[Mark]:
    taken = {
        at for entry in scanner.entries if entry.form != "heading" for at in range(entry.start, entry.end)
    }
    for kind in ("open", "next"):
        sections = [section for section in scanner.sections if section.kind == kind]
        if not sections:
            continue
        latest = max(sections, key=lambda section: (section.date or "9", -section.level))
        for span in located.spans:
            listed = (
                span.kind == "item" and latest.start < span.start < latest.end and span.start not in taken
            )
            done = span.text.startswith(("[x]", "[X]", "~~", "✅"))
            if listed and span.text and not done and not is_prompt(span.text):
                yield Mark(kind, span.start, shorten(span.text.removeprefix("[ ]").replace("**", ""), 200))


def outline_of(located: Located, conventions: Conventions = USUAL) -> Outline:
    remembered = next((digest.date_order for digest in located.digests if digest.date_order), "")
    settled = settle_order("".join(located.lines)) or remembered
    scanner = Scanner(located, conventions._replace(date_order=settled or conventions.date_order))
    ends = {-1: len(located.lines)} | {section.start: section.end for section in scanner.sections}
    return Outline(
        sections=scanner.sections,
        entries=ranked(scanner.entries, located.digests, ends),
        digests=located.digests,
        flaws=[*find_flaws(located), *scanner.doubts],
        links=find_links(located),
        items=list(_items(located, scanner)),
        closer=located.closer,
        date_order=settled,
        date_separator=_date_separator(located, scanner.entries),
        newest_first=runs_newest_first(scanner.entries, located.digests),
    )


def read_outline(text: str, conventions: Conventions = USUAL) -> Outline:
    """The outline of `Tree(text)`, for a caller that needs no more of it."""
    return outline_of(locate(text), conventions)


def read_fragment(text: str) -> Entry | None:
    """The entry that opens a piece of text which was cut out of its file."""
    entries = Scanner(locate(text), USUAL, fragment=True).entries
    return entries[0] if entries and entries[0].start == 0 else None
