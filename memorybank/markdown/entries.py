"""Walk down a text's spans, and find its entries and sections.

    datelines.py     says whether one line dates an entry
    dated_spans.py   says which spans do
    entry_ends.py    says where an entry ends

An entry has one of five forms:

    ### 2025-03-17 - Add login            heading
    - 2025-03-17: Add login               bullet
    | 2025-03-17 | Add login |            row
    [2025-03-17 14:02:11] - Add login     line
    Date: 2025-03-17                      record
"""

from collections.abc import Sequence
from typing import NamedTuple

from memorybank.markdown import datelines
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.dated_spans import DatedSpans
from memorybank.markdown.datelines import Dateline
from memorybank.markdown.entry_ends import end_line, loose_stop
from memorybank.markdown.inline import is_table_rule
from memorybank.markdown.lines import fingerprint, trimmed
from memorybank.markdown.notes import CLOSED, note_id, read_note, split_suffixes
from memorybank.markdown.outline import Entry, Mark, Section
from memorybank.markdown.spans import Located, Span, SpanKind
from memorybank.words.display import shorten
from memorybank.words.languages import phrases
from memorybank.words.normal import heading_words

_TITLE_WIDTH = 200


class Scanned(NamedTuple):
    entries: list[Entry]
    sections: list[Section]
    doubts: list[Mark]
    """The entries whose dates are ambiguous or impossible."""


def scan(located: Located, conventions: Conventions, *, fragment: bool = False) -> Scanned:
    """The entries and sections, each in reading order. A `fragment` is text that was cut out of its file."""
    dated = DatedSpans(located, conventions.date_order, fragment=fragment)
    scanner = _Scanner(dated, conventions)
    scanner.read(0, len(dated.spans))
    return Scanned(scanner.entries, scanner.sections.all, scanner.doubts)


class _Sections:
    """The sections found so far, and those of them that the walk is still in."""

    def __init__(self, line_count: int) -> None:
        self.all: list[Section] = []
        self._open: list[int] = []
        self._line_count = line_count

    @property
    def innermost(self) -> Section | None:
        return self.all[self._open[-1]] if self._open else None

    @property
    def nearest_kind(self) -> str:
        kinds = (self.all[index].kind for index in reversed(self._open))
        return next(filter(None, kinds), "")

    def open(self, heading: Span, kind: str, date: str | None = None) -> None:
        self._open.append(len(self.all))
        self.all.append(Section(heading.start, self._line_count, heading.level, heading.text, kind, date))

    def close_at(self, heading: Span) -> None:
        """A heading ends every section of its level or deeper."""
        while self.innermost and self.innermost.level >= heading.level:
            index = self._open.pop()
            self.all[index] = self.all[index]._replace(end=heading.start)


class _Scanner:
    """Each `_read_…` method takes what begins at one span, and returns the span at which to go on."""

    def __init__(self, dated: DatedSpans, conventions: Conventions) -> None:
        self.entries: list[Entry] = []
        self.sections = _Sections(len(dated.lines))
        self.doubts: list[Mark] = []
        self._dated = dated
        self._conventions = conventions
        self._table_header = ""

    def read(self, at: int, limit: int) -> None:
        """Read spans that are in no entry's body."""
        while at < limit:
            if at in self._dated.headings:
                at = self._read_dated_heading(at, limit)
            elif self._dated.spans[at].level:
                at = self._read_plain_heading(at)
            elif at in self._dated.bare_lines:
                at = self._read_loose_entry("line", self._dated.bare_lines[at], at, limit)
            elif record := self._dated.record(at):
                at = self._read_loose_entry("record", record, at, limit)
            else:
                at = self._read_bullet_or_row(at)

    def _read_body(self, at: int, limit: int) -> None:
        """Within an entry, only a dated heading begins another."""
        while at < limit:
            if at in self._dated.headings:
                at = self._read_dated_heading(at, limit, nested=True)
            else:
                at += 1

    def _read_plain_heading(self, at: int) -> int:
        """A heading with no date, or a digest that stands in for headings."""
        span = self._dated.spans[at]
        self.sections.close_at(span)
        if span.kind is SpanKind.HEADING:
            self.sections.open(span, self._conventions.kind_of(span.text))
        return at + 1

    def _read_dated_heading(self, at: int, limit: int, *, nested: bool = False) -> int:
        span, dateline = self._dated.spans[at], self._dated.headings[at]
        stop = self._dated.heading_stop(at, limit)
        self.sections.close_at(span)
        index = len(self.entries)
        self._add("heading", dateline, at, stop)
        # A date and then a title is the form that `update` writes: whatever follows is its body.
        if dateline.leads and dateline.title:
            return stop
        kind = "" if nested else self._conventions.kind_of(dateline.title)
        if kind:  # `## Recent Changes (2025-03-17)` is a section too
            self.sections.open(span, kind, dateline.found.date)
            self.read(at + 1, stop)
        else:
            self._read_body(at + 1, stop)
        if len(self.entries) > index + 1:
            self.entries[index] = _ending_lead_at(
                self.entries[index], self.entries[index + 1], self._dated.lines
            )
        return stop

    def _read_loose_entry(self, form: str, dateline: Dateline, at: int, limit: int) -> int:
        section = self.sections.innermost
        stop = loose_stop(self._dated, at, limit, section.level if section else 0, self._conventions)
        self._add(form, dateline, at, stop)
        return stop

    def _read_bullet_or_row(self, at: int) -> int:
        span = self._dated.spans[at]
        is_row = span.kind is SpanKind.ROW
        dateline = self._date_of_row(span) if is_row else self._dated.bullet(at)
        if dateline:
            says_something = bool(dateline.title) or span.end - span.start > 1
            is_deadline = not dateline.own and _lists_deadlines(self.sections.innermost)
            if says_something and not is_deadline:
                self._add("row" if is_row else "bullet", dateline, at, at + 1)
        return at + 1

    def _date_of_row(self, span: Span) -> Dateline | None:
        """A header has none, but is remembered: it says what the dates below it mean."""
        lines = self._dated.lines
        if span.end < len(lines) and is_table_rule(lines[span.end]):
            self._table_header = lines[span.start]
            return None
        return datelines.in_row(lines[span.start], self._table_header, self._dated.date_order)

    def _add(self, form: str, dateline: Dateline, at: int, stop: int) -> None:
        span, found = self._dated.spans[at], dateline.found
        end = end_line(self._dated, at, stop)
        title, suffixes = split_suffixes(dateline.title)
        name = _name(form, title, self._dated.lines[span.start : end], dateline.own, bool(suffixes.closes))
        section = self.sections.innermost
        entry = Entry(
            id=name.id,
            start=span.start,
            end=end,
            lead_end=end,
            form=form,
            date=found.date,
            title=name.title,
            level=span.level,
            time=found.time,
            category=name.category,
            own=dateline.own,
            section=self.sections.nearest_kind,
            under=section.start if section else -1,
            spec=suffixes.spec,
            by=suffixes.by,
            closes=suffixes.closes,
        )
        self.entries.append(entry)
        if found.doubt:
            self.doubts.append(Mark(f"{found.doubt}-date", span.start, ""))


class _Name(NamedTuple):
    """What an entry is known by."""

    id: str
    title: str
    category: str | None = None


def _name(form: str, title: str, lines: Sequence[str], is_own: bool, closes: bool) -> _Name:
    """A note's id comes from its category and words alone. Any other entry's comes from all its lines."""
    if form == "bullet" and (note := read_note(title)):
        return _Name(note_id(note.category, note.text), note.text, note.category)
    id = fingerprint(lines, 8)
    if form == "bullet" and closes and title == CLOSED:
        return _Name(id, title, CLOSED)
    if is_own:
        return _Name(id, title)
    if not title:  # a date alone takes its title from the first line below it
        below = (line.strip("#*-+> \t\r\n") for line in lines[1:])
        title = next(filter(None, below), "")
    return _Name(id, shorten(title.replace("**", ""), _TITLE_WIDTH))


def _ending_lead_at(outer: Entry, first_nested: Entry, lines: Sequence[str]) -> Entry:
    """An entry that holds others is known by the text above them, so adding one does not change its id."""
    lead_end = trimmed(lines, outer.start, first_nested.start)[1]
    return outer._replace(id=fingerprint(lines[outer.start : lead_end], 8), lead_end=lead_end)


def _lists_deadlines(section: Section | None) -> bool:
    """Whether it is a section such as `## Upcoming Deadlines`, whose dates say when things are due."""
    if not section or section.level == 1:
        return False
    words = heading_words(section.title).split()
    # Short words such as "by" mark a deadline only right before a date.
    return len(words) <= 3 and any(len(word) > 6 and word in phrases("date.deadlines") for word in words)
