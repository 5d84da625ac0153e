"""Where a dated entry starts and ends among the spans of a text."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence

from memorybank.markdown import dates
from memorybank.markdown.dates import Dateline, is_stamp, mentions
from memorybank.markdown.lines import is_pin, trimmed
from memorybank.markdown.outline import Conventions
from memorybank.markdown.spans import Located, Span, SpanKind
from memorybank.words.languages import phrases
from memorybank.words.terms import heading_words, opens_with

# Recognise the text that closes a file or a section, and so belongs to no entry.
#
# Added the login page.
#
# ---
#
# This log is kept by the harbour team.

_IN_A_FOOTER = (SpanKind.PARAGRAPH, SpanKind.QUOTE, SpanKind.HTML, SpanKind.ITEM)
_LONGEST_FOOTER = 600
"""In characters. More text than this below a rule is the second part of the entry above."""


def is_sign_off(line: str) -> bool:
    """Whether the line is all in italics, or says when the file was last changed."""
    text = line.strip()
    mark = text[:1]
    is_italic = mark in "*_" and text[1:2] != mark and text.endswith(mark)
    return is_italic or mentions(text[:40], "date.stamps")


def is_footer(lines: Sequence[str], span: Span) -> bool:
    """Whether a span that follows a rule is a sign-off."""
    return span.kind is SpanKind.PARAGRAPH and is_sign_off(lines[span.start])


def _speaks_of_the_file(lines: Sequence[str], span: Span) -> bool:
    """Whether the span is a footer even with no rule above it: a stamp, a comment, or `This log is…`."""
    first_line = lines[span.start].strip()
    if span.kind is SpanKind.HTML:
        return first_line.startswith("<!--")
    if span.kind not in (SpanKind.PARAGRAPH, SpanKind.QUOTE):
        return False
    return is_stamp(first_line) or opens_with(first_line.lstrip("*_> "), "footer.openings")


def _footer_length(lines: Sequence[str], body: Sequence[Span]) -> int:
    """How many of the last spans under a log's last entry are a footer, its rule included."""
    without_rule = 0
    for length in range(1, len(body) + 1):
        span = body[-length]
        if span.kind is SpanKind.RULE:
            return length if length > 1 else 0
        size = sum(map(len, lines[span.start : body[-1].end]))
        if span.kind not in _IN_A_FOOTER or size > _LONGEST_FOOTER:
            break
        if without_rule == length - 1 and _speaks_of_the_file(lines, span):
            without_rule = length
    return without_rule


# The spans of a text, and which of them carry a date.
#
# `at` is an index into the spans, here and in the modules that read them. It is not a line number.

_TEXT = (SpanKind.PARAGRAPH, SpanKind.ITEM)
_FIELD_LINES = 4
"""How far below a heading its `Date:` line may be."""


class DatedSpans:
    def __init__(self, located: Located, date_order: str, *, fragment: bool = False) -> None:
        """A `fragment` was cut out of its file, so its first heading is not the file's title."""
        self.lines = located.lines
        self.code = located.code
        self.date_order = date_order
        self.spans: list[Span] = []
        self.bare_lines: dict[int, Dateline] = {}
        """The spans that open with the likes of `[2025-03-17] - Add login`."""
        for span in located.spans:
            self._add_cut_at_bare_lines(span, located.code)
        self.headings: dict[int, Dateline] = {}
        """The headings that have a date, in themselves or just below."""
        for at, span in enumerate(self.spans):
            if span.kind is SpanKind.HEADING and (dateline := self._date_of_heading(at)):
                self.headings[at] = dateline
        self.is_fragment = fragment
        if not fragment:
            self._undate_file_title()

    @functools.cached_property
    def heading_counts(self) -> Counter[str]:
        """How often each heading's words occur."""
        return Counter(heading_words(span.text) for span in self.spans if span.kind is SpanKind.HEADING)

    def heading_stop(self, at: int, limit: int) -> int:
        """The first span that is no longer under this heading: a digest, or a heading as high."""
        level = self.spans[at].level
        for index in range(at + 1, limit):
            span = self.spans[index]
            if span.kind is SpanKind.DIGEST or 0 < span.level <= level:
                return index
        return limit

    def bullet(self, at: int) -> Dateline | None:
        span = self.spans[at]
        return dates.in_bullet(span.text, self.date_order) if span.kind is SpanKind.ITEM else None

    def opening(self, at: int) -> Dateline | None:
        """The date that a span opens with, in any form but a table row."""
        bullet = self.bullet(at)
        if bullet and bullet.leads:
            return bullet
        return self.headings.get(at) or self.bare_lines.get(at) or self.record(at)

    def record(self, at: int) -> Dateline | None:
        """The opening of a record in Cline's reflection log:

        ---
        Date: 2025-03-17
        TaskRef: "Add login"
        """
        span = self.spans[at]
        if span.kind is not SpanKind.PARAGRAPH or not self.lines[span.start].startswith("Date:"):
            return None
        follows_rule = at == 0 or self.spans[at - 1].kind is SpanKind.RULE
        found = dates.in_field(self.lines[span.start], self.date_order)
        if not found or not (follows_rule or self._has_task_ref(span)):
            return None
        lines_below = self.lines[span.start + 1 : span.start + 4]
        title = next(filter(str.strip, lines_below), "")
        return Dateline(found, title.removeprefix("TaskRef:").strip().strip('"'))

    def _has_task_ref(self, span: Span) -> bool:
        opening = self.lines[span.start : min(span.end, span.start + 3)]
        return any(line.startswith("TaskRef:") for line in opening)

    def _add_cut_at_bare_lines(self, span: Span, code: frozenset[int]) -> None:
        """Markdown folds a bare dated line into the text above it. Here it starts a span of its own."""
        if span.kind in _TEXT:
            first = span.start + 1 if span.kind is SpanKind.ITEM else span.start
            for number in range(first, span.end):
                line = self.lines[number]
                dateline = dates.in_bare_line(line, self.date_order, opens_paragraph=number == span.start)
                if not dateline or number in code:
                    continue
                if number > span.start:
                    text_above = span.text.partition(" ".join(line.split()))[0].strip()
                    self.spans.append(span._replace(end=number, text=text_above))
                    span = Span(SpanKind.PARAGRAPH, number, span.end)
                self.bare_lines[len(self.spans)] = dateline
        self.spans.append(span)

    def _date_of_heading(self, at: int) -> Dateline | None:
        heading = self.spans[at]
        if dateline := dates.in_heading(heading.text, self.date_order):
            return dateline
        title = heading.text.replace("**", "")
        if self._heads_one_bare_line(at):
            bare = self.bare_lines[at + 1]
            return Dateline(bare.found, bare.title or title)
        for line in self._field_lines(at):
            if found := dates.in_field(line, self.date_order):
                return Dateline(found, title)
        return None

    def _heads_one_bare_line(self, at: int) -> bool:
        """Whether the heading belongs to the one bare dated line under it:

        ### Decision
        [2025-03-17 14:02:11] - Use SQLite
        """
        if at + 1 not in self.bare_lines:
            return False
        heading, below = self.spans[at], self.spans[at + 1]
        if heading.level < 2 or below.start != heading.end or self._has_task_ref(below):
            return False
        if heading_words(heading.text.partition("(")[0]) not in phrases("entry.parts"):
            return False
        further_below = range(at + 2, self.heading_stop(at, len(self.spans)))
        return not any(index in self.bare_lines for index in further_below)

    def _field_lines(self, at: int) -> Iterator[str]:
        """The first lines of text below a heading. The `Date:` of a record is not the heading's."""
        left = _FIELD_LINES
        for span in self.spans[at + 1 : at + 1 + _FIELD_LINES]:
            if span.kind not in _TEXT or self._has_task_ref(span):
                return
            lines = self.lines[span.start : min(span.end, span.start + left)]
            left -= len(lines)
            yield from lines

    def _undate_file_title(self) -> None:
        """`# Progress (2025-03-17)` at the top names the file, unless more dated `#` headings follow."""
        headed = [at for at, span in enumerate(self.spans) if span.level]
        if not headed or self.spans[headed[0]].level != 1:
            return
        for at in headed[1:]:
            span = self.spans[at]
            if span.level == 1 and (at in self.headings or span.kind is SpanKind.DIGEST):
                return
        self.headings.pop(headed[0], None)


# Find what was added under a dated heading on later days.
#
# ### 2025-01-06 - Harbour work
# - 2024-11-02: The old pier was closed      an earlier date is part of the story
# - 2025-03-10: Added tide alerts            an addition
#
# Milestones:
# - 2025-09-01: Open the new pier            a later date in a schedule is when it is due

_LONGEST_LEAD_IN = 80


def _lead_in(dated: DatedSpans, at: int) -> str | None:
    """The text of a heading, or of a line such as `Milestones:`, which says what the list below it is."""
    span = dated.spans[at]
    if span.kind is SpanKind.HEADING:
        return span.text
    last_line = dated.lines[span.end - 1].strip()
    if span.kind is SpanKind.PARAGRAPH and last_line.endswith((":", "：", "**")):
        return last_line[-_LONGEST_LEAD_IN:]
    return None


def later_additions(dated: DatedSpans, outer: Dateline, start: int, stop: int) -> set[int]:
    """The spans of a heading's body that have a later date than the heading, outside any schedule."""
    additions: set[int] = set()
    if not outer.found.date:
        return additions
    lead_in = outer.title
    for at in range(start, stop):
        dateline = dated.headings.get(at) or dated.bare_lines.get(at) or dated.bullet(at)
        if not dateline:
            lead_in = _lead_in(dated, at) or lead_in
        elif (dateline.found.date or "") > outer.found.date and not mentions(lead_in, "date.schedules"):
            additions.add(at)
    return additions


# Where an entry ends. A `stop` is the index of the first span that is not part of it.

_BELOW_ANY_HEADING = 7


def _names_a_part(dated: DatedSpans, heading: Span, conventions: Conventions) -> bool:
    """Whether the heading is one such as `## Rationale`, or one that entry after entry repeats."""
    if heading.level == 1:
        return False
    words = heading_words(heading.text)
    if words in phrases("entry.parts"):
        return True
    return dated.heading_counts[words] > 2 and not conventions.kind_of(heading.text)


def loose_stop(dated: DatedSpans, at: int, limit: int, section_level: int, conventions: Conventions) -> int:
    """The stop of a bare line or a record, which has no heading to bound it.

    It runs to the next entry, rule or section. Headings that name its parts do not stop it:

        [2025-03-17 14:02:11] - Use SQLite
        ## Rationale
        It needs no server.
    """
    inner_level = section_level + 1 if section_level > 1 else _BELOW_ANY_HEADING
    for index in range(at + 1, limit):
        span = dated.spans[index]
        if span.kind in (SpanKind.RULE, SpanKind.DIGEST) or dated.opening(index):
            return index
        if span.kind is not SpanKind.HEADING:
            continue
        if _names_a_part(dated, span, conventions):
            inner_level = min(inner_level, span.level + 1)
        elif span.level < inner_level or conventions.kind_of(span.text):
            return index
    return limit


def footer_start(dated: DatedSpans, at: int, stop: int) -> int:
    """The first span of the footer below an entry, or `stop`. Only the last of a run of entries has one."""
    is_followed = stop < len(dated.spans) and (
        dated.spans[stop].kind is not SpanKind.HEADING or stop in dated.headings
    )
    if is_followed or dated.is_fragment:
        return stop
    start = stop - _footer_length(dated.lines, dated.spans[at + 1 : stop])
    return stop if any(dated.opening(index) for index in range(start, stop)) else start


def end_line(dated: DatedSpans, at: int, stop: int) -> int:
    """The line after the entry's last text. A closing rule, and a footer below that, are left out."""
    spans = dated.spans
    if stop - at > 1 and is_pin(dated.lines[spans[stop - 1].start]):  # it pins what follows the entry
        stop -= 1
    last = spans[stop - 1]
    if stop - at > 2 and spans[stop - 2].kind is SpanKind.RULE and is_footer(dated.lines, last):
        last = spans[stop - 2]
    return trimmed(dated.lines, spans[at].start, last.end)[1]
