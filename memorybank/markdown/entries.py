"""Walk down a text's spans, and find its entries and sections.

    datelines.py     says whether one line dates an entry
    dated_spans.py   says which spans do
    entry_ends.py    says where an entry ends
    additions.py     says what in an entry's body was added on a later day
    aliases.py       keeps the ids that the first release gave

An entry has one of five forms:

    ### 2025-03-17 - Add login            heading
    - 2025-03-17: Add login               bullet
    | 2025-03-17 | Add login |            row
    [2025-03-17 14:02:11] - Add login     line
    Date: 2025-03-17                      record
"""

from typing import NamedTuple

from memorybank.markdown import datelines
from memorybank.markdown.additions import later_additions
from memorybank.markdown.aliases import ReadingChanges, with_aliases
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.dated_spans import DatedSpans
from memorybank.markdown.datelines import Dateline
from memorybank.markdown.entry_ends import end_line, footer_start, loose_stop
from memorybank.markdown.entry_names import name_entry
from memorybank.markdown.inline import is_table_rule
from memorybank.markdown.lines import fingerprint, trimmed
from memorybank.markdown.notes import split_suffixes
from memorybank.markdown.outline import Entry, Mark, Section
from memorybank.markdown.retirement import is_retired
from memorybank.markdown.section_stack import SectionStack
from memorybank.markdown.spans import Located, Span, SpanKind
from memorybank.words.languages import phrases
from memorybank.words.normal import heading_words


class Scanned(NamedTuple):
    entries: list[Entry]
    sections: list[Section]
    doubts: list[Mark]
    """The entries whose dates are ambiguous or impossible."""
    footers: list[int]


def scan(located: Located, conventions: Conventions, *, fragment: bool = False) -> Scanned:
    """The entries and sections, each in reading order. A `fragment` is text that was cut out of its file."""
    dated = DatedSpans(located, conventions.date_order, fragment=fragment)
    scanner = _Scanner(dated, conventions)
    scanner.read(0, len(dated.spans))
    entries = with_aliases(scanner.entries, scanner.changes, located.lines)
    return Scanned(entries, scanner.sections.all, scanner.doubts, sorted(scanner.footers))


class _Scanner:
    """Each `_read_…` method takes what begins at one span, and returns the span at which to go on."""

    def __init__(self, dated: DatedSpans, conventions: Conventions) -> None:
        self.entries: list[Entry] = []
        self.sections = SectionStack(len(dated.lines))
        self.doubts: list[Mark] = []
        self.footers: set[int] = set()
        self.changes = ReadingChanges()
        self._dated = dated
        self._conventions = conventions
        self._table_header = ""
        self._additions: set[int] = set()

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

    def _read_body(self, outer: Dateline, at: int, limit: int) -> None:
        """Read the spans under a dated heading. What has a later date was added since, and is an entry too.

        ### 2025-01-06 - Harbour work
        - 2025-03-10: Added tide alerts
        """
        is_plan = outer.own and self.sections.nearest_kind == "focus"
        added_later = set() if is_plan else later_additions(self._dated, outer, at, limit)
        while at < limit:
            first_new = len(self.entries)
            if at in self._dated.headings and not _is_sealed(outer):
                at = self._read_dated_heading(at, limit, nested=True)
            elif at in added_later:
                at = self._read_addition(at, limit)
                self._additions.update(entry.start for entry in self.entries[first_new:])
            else:
                at += 1

    def _read_addition(self, at: int, limit: int) -> int:
        if at in self._dated.headings:
            return self._read_dated_heading(at, limit, nested=True)
        if at in self._dated.bare_lines:
            return self._read_loose_entry("line", self._dated.bare_lines[at], at, limit)
        return self._read_bullet_or_row(at)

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
        is_plain = nested or _is_sealed(dateline)
        kind = "" if is_plain else self._conventions.kind_of(dateline.title)
        if kind:  # `## Recent Changes (2025-03-17)` is a section too
            self.sections.open(span, kind, dateline.found.date)
            self.read(at + 1, stop)
        else:
            self._read_body(dateline, at + 1, stop)
        if len(self.entries) > index + 1:
            self._make_outer(index)
        return stop

    def _make_outer(self, index: int) -> None:
        """An entry that holds others is known by the text above them, so adding one keeps its id."""
        outer, lines = self.entries[index], self._dated.lines
        lead_end = trimmed(lines, outer.start, self.entries[index + 1].start)[1]
        id = fingerprint(lines[outer.start : lead_end], 8)
        retired = is_retired(lines, self._dated.code, outer.start, lead_end)
        self.entries[index] = outer._replace(id=id, lead_end=lead_end, retired=retired)
        for inner_index in range(index + 1, len(self.entries)):
            inner = self.entries[inner_index]
            if inner.start in self._additions and not inner.within:
                self.entries[inner_index] = inner._replace(within=id)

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

    def _end(self, at: int, stop: int) -> int:
        """The line after an entry's own text. A footer below it is noted."""
        dated = self._dated
        footer = footer_start(dated, at, stop)
        if footer == stop:
            return end_line(dated, at, stop)
        self.footers.add(dated.spans[footer].start)
        self.changes.ends_with_footer[dated.spans[at].start] = end_line(dated, at, stop)
        return trimmed(dated.lines, dated.spans[at].start, dated.spans[footer].start)[1]

    def _add(self, form: str, dateline: Dateline, at: int, stop: int) -> None:
        span, found = self._dated.spans[at], dateline.found
        end = self._end(at, stop)
        title, suffixes = split_suffixes(dateline.title)
        name = name_entry(form, title, self._dated.lines[span.start : end], dateline.own, suffixes)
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
            retired=is_retired(self._dated.lines, self._dated.code, span.start, end),
        )
        if dateline.is_new_form and form != "heading":
            self.changes.new_forms.add(span.start)
        self.entries.append(entry)
        if found.doubt:
            self.doubts.append(Mark(f"{found.doubt}-date", span.start, ""))


def _is_sealed(heading: Dateline) -> bool:
    """A date and then a title is the form that `update` writes, and a body may quote older dates."""
    return heading.leads and bool(heading.title) and not heading.is_new_form


def _lists_deadlines(section: Section | None) -> bool:
    """Whether it is a section such as `## Upcoming Deadlines`, whose dates say when things are due."""
    if not section or section.level == 1:
        return False
    words = heading_words(section.title).split()
    # Short words such as "by" mark a deadline only right before a date.
    return len(words) <= 3 and any(len(word) > 6 and word in phrases("date.deadlines") for word in words)
