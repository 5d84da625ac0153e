"""Read a file's text into its outline."""

import re
from collections import Counter
from collections.abc import Iterator

from memorybank.markdown.chronology import ranked, runs_newest_first
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.dates import settle_order
from memorybank.markdown.entries import Scanner
from memorybank.markdown.flaws import find_flaws, find_links
from memorybank.markdown.lines import shorten
from memorybank.markdown.outline import Entry, Mark, Outline
from memorybank.markdown.prompts import is_prompt
from memorybank.markdown.spans import Located, parse_document


def _date_separator(document: Located, entries: list[Entry]) -> str:
    """How the file writes year-first dates: in its entries, or failing those anywhere."""
    for lines in ([document.lines[entry.start] for entry in entries], document.lines):
        if used := Counter(
            re.findall(r"(?<![\w/-])\d{4}([-/])\d\d\1\d\d(?![\d/-])", "".join(lines), re.ASCII)
        ):
            return str(used.most_common(1)[0][0])
    return ""


def _items(document: Located, scanner: Scanner) -> Iterator[Mark]:
    taken = {
        at for entry in scanner.entries if entry.form != "heading" for at in range(entry.start, entry.end)
    }
    for kind in ("open", "next"):
        sections = [section for section in scanner.sections if section.kind == kind]
        if not sections:
            continue
        latest = max(sections, key=lambda section: (section.date or "9", -section.level))
        for block in document.blocks:
            listed = (
                block.kind == "item" and latest.start < block.start < latest.end and block.start not in taken
            )
            done = block.text.startswith(("[x]", "[X]", "~~", "✅"))
            if listed and block.text and not done and not is_prompt(block.text):
                yield Mark(kind, block.start, shorten(block.text.removeprefix("[ ]").replace("**", ""), 200))


def read_outline(text: str, conventions: Conventions = USUAL) -> Outline:
    return outline_of(parse_document(text), conventions)


def outline_of(document: Located, conventions: Conventions = USUAL) -> Outline:
    remembered = next((digest.date_order for digest in document.digests if digest.date_order), "")
    settled = settle_order("".join(document.lines)) or remembered
    scanner = Scanner(document, conventions._replace(date_order=settled or conventions.date_order))
    ends = {-1: len(document.lines)} | {section.start: section.end for section in scanner.sections}
    return Outline(
        sections=scanner.sections,
        entries=ranked(scanner.entries, document.digests, ends),
        digests=document.digests,
        flaws=[*find_flaws(document), *scanner.doubts],
        links=find_links(document),
        items=list(_items(document, scanner)),
        closer=document.closer,
        date_order=settled,
        date_separator=_date_separator(document, scanner.entries),
        newest_first=runs_newest_first(scanner.entries, document.digests),
    )


def read_fragment(text: str) -> Entry | None:
    """The entry that opens a piece of text which was cut out of its file."""
    entries = Scanner(parse_document(text), USUAL, fragment=True).entries
    return entries[0] if entries and entries[0].start == 0 else None
