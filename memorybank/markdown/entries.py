"""Walk down a text's spans, and find its entries and sections.

dates.py says whether one line dates an entry, and entry_bounds.py where that entry ends. An entry has
one of five forms:

    ### 2025-03-17 - Add login            heading
    - 2025-03-17: Add login               bullet
    | 2025-03-17 | Add login |            row
    [2025-03-17 14:02:11] - Add login     line
    Date: 2025-03-17                      record
"""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.markdown import dates
from memorybank.markdown.dates import Dateline
from memorybank.markdown.entry_bounds import DatedSpans, end_line, footer_start, later_additions, loose_stop
from memorybank.markdown.lines import cells_of, fingerprint, is_table_rule, trimmed
from memorybank.markdown.notes import CLOSED, Suffixes, note_id, read_note, split_suffixes
from memorybank.markdown.outline import Conventions, Entry, Mark, Section
from memorybank.markdown.spans import Located, Span, SpanKind
from memorybank.words.display import shorten
from memorybank.words.languages import SPACELESS, phrases
from memorybank.words.patterns import regex
from memorybank.words.terms import heading_words

# The id, title and category of an entry.

_TITLE_WIDTH = 200


class EntryName(NamedTuple):
    """What an entry is known by."""

    id: str
    title: str
    category: str | None = None


def _name_entry(form: str, title: str, lines: Sequence[str], is_own: bool, suffixes: Suffixes) -> EntryName:
    """A note's id comes from its category, words and spec. Any other entry's comes from all its lines."""
    if form == "bullet" and (note := read_note(title)):
        return EntryName(note_id(note.category, note.text, suffixes.spec), note.text, note.category)
    id = fingerprint(lines, 8)
    if form == "bullet" and suffixes.closes and title == CLOSED:
        return EntryName(id, title, CLOSED)
    if is_own:
        return EntryName(id, title)
    if not title:  # a date alone takes its title from the first line below it
        below = (line.strip("#*-+> \t\r\n") for line in lines[1:])
        title = next(filter(None, below), "")
    return EntryName(id, shorten(title.replace("**", ""), _TITLE_WIDTH))


# Recognise an entry that says of itself that it no longer holds.
#
# ### 2025-01-10 - Queue storage
#
# **Status:** Superseded by ADR-7

_STRUCK_OUT = regex(r"~~.*?~~")  # ~~Accepted~~ Superseded
_COLON = regex("[:：]")
_BEFORE_A_LABEL = regex(r"[.;,|(·]| [-–—] ")  # Date: 2025-01-10 | Status: …
_IN_BRACKETS = regex(r"[(\[（]([^()\[\]（）]{2,60})[)\]）]")
_LONGEST_STATUS_LINE = 300


def is_past(status: str) -> bool:
    """`Superseded` and `Replaced by ADR-7` are. `Partly superseded` and `Replaced the cache` are not."""
    words = heading_words(_STRUCK_OUT.sub("", status))
    for phrase in phrases("status.past"):
        if words.startswith(phrase):
            rest = words.removeprefix(phrase)
            next_word = rest.split()[0] if rest.strip() else ""
            if not rest or phrase[0] >= SPACELESS or next_word in phrases("status.links"):
                return not rest.startswith(" in part")
    return False


def _is_status_label(text: str) -> bool:
    return heading_words(_BEFORE_A_LABEL.split(text)[-1]) in phrases("status.labels")


def _statuses(lines: Sequence[str]) -> Iterator[str]:
    """Each status that the lines give. One under a subheading such as `Option A` is not the entry's."""
    is_in_part = is_under_label = False
    for line in lines:
        if is_under_label and line.strip():
            yield line
            is_under_label = False
        elif len(line) < 30 and heading_words(line) in phrases("status.labels"):  # `## Status`
            is_under_label = True
        elif line.startswith("#"):
            is_in_part = heading_words(line) not in phrases("entry.parts")
        elif not is_in_part and len(line) < _LONGEST_STATUS_LINE:
            parts = cells_of(line) if line.startswith("|") and ":" not in line else _COLON.split(line)
            yield from (value for label, value in itertools.pairwise(parts) if _is_status_label(label))


def _may_say_so(lines: Sequence[str]) -> bool:
    """A quick test, which nearly every entry fails."""
    text = "".join(lines).lower()
    return any(phrase in text for phrase in phrases("status.past"))


def _is_retired(lines: Sequence[str], code: Collection[int], start: int, end: int) -> bool:
    """Whether the entry on these lines is marked as past: in its title, in a cell, or by its every status."""
    if not _may_say_so(lines[start:end]):
        return False
    first_line = lines[start]
    tags = cells_of(first_line) if first_line.startswith("|") else _IN_BRACKETS.findall(first_line)
    if any(map(is_past, tags)):
        return True
    body = [lines[at] for at in range(start + 1, end) if at not in code]
    statuses = list(_statuses([first_line.lstrip("#"), *body]))
    return bool(statuses) and all(map(is_past, statuses))


# Keep track of the sections while walking down a text.


class SectionStack:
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


# Work out the id that the first release gave an entry, where it read other text as part of it.
#
# An id is a hash of the entry's text, and closures and tombstones have stored the old ones. That release
# took three things into an entry which now stand apart:
#
# - the footer below the last entry;
# - what was added under a heading on later days;
# - a bullet or bare line that opens with a date in a form that it did not know.


@dataclass
class ReadingChanges:
    """Where a text is now read differently. An entry is named by its first line."""

    ends_with_footer: dict[int, int] = field(default_factory=dict)
    """For an entry with a footer, where it used to end."""
    new_forms: set[int] = field(default_factory=set)


def _old_end(index: int, entries: Sequence[Entry], changes: ReadingChanges, lines: Sequence[str]) -> int:
    """Where the text ended that the entry's id was made from."""
    entry = entries[index]
    end = changes.ends_with_footer.get(entry.start, entry.end)
    for following in range(index + 1, len(entries)):
        other = entries[following]
        is_new = bool(other.within) or other.start in changes.new_forms
        if other.start < entry.end:
            if not is_new:
                return trimmed(lines, entry.start, other.start)[1]
        elif is_new and entry.form in ("line", "record") and not "".join(lines[end : other.start]).strip():
            end = changes.ends_with_footer.get(other.start, other.end)  # a bare line ran on through it
        else:
            break
    return end


def _footers_by_entry(entries: Sequence[Entry], changes: ReadingChanges) -> dict[int, slice]:
    """The footer that each entry was next to, until `update` put newer entries in between."""
    footers = {}
    footer = None
    for index in reversed(range(1, len(entries))):
        entry, above = entries[index], entries[index - 1]
        if entry.start in changes.ends_with_footer:
            footer = slice(entry.end, changes.ends_with_footer[entry.start])
        if not entry.own or above.under != entry.under:
            footer = None
        if footer:
            footers[above.start] = footer
    return footers


def _with_aliases(entries: list[Entry], changes: ReadingChanges, lines: Sequence[str]) -> list[Entry]:
    if not (changes.ends_with_footer or changes.new_forms or any(entry.within for entry in entries)):
        return entries
    footers = _footers_by_entry(entries, changes)
    aliased = []
    for index, entry in enumerate(entries):
        was_an_entry = not entry.within and entry.start not in changes.new_forms
        if was_an_entry and entry.form not in ("bullet", "row"):
            old_text = lines[entry.start : _old_end(index, entries, changes, lines)]
            old_ids = {fingerprint(old_text, 8)}
            if entry.start in footers:
                old_ids.add(fingerprint([*old_text, *lines[footers[entry.start]]], 8))
            entry = entry._replace(aliases=tuple(sorted(old_ids - {entry.id})))
        aliased.append(entry)
    return aliased


# Walk down a text's spans, and find its entries and sections.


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
    entries = _with_aliases(scanner.entries, scanner.changes, located.lines)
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
        retired = _is_retired(lines, self._dated.code, outer.start, lead_end)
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
        return dates.in_row(lines[span.start], self._table_header, self._dated.date_order)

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
        name = _name_entry(form, title, self._dated.lines[span.start : end], dateline.own, suffixes)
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
            retired=_is_retired(self._dated.lines, self._dated.code, span.start, end),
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
