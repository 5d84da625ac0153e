"""The spans of a text, and which of them carry a date.

`at` is an index into the spans, here and in the modules that read them. It is not a line number.
"""

import functools
from collections import Counter
from collections.abc import Iterator

from memorybank.markdown import datelines
from memorybank.markdown.datelines import Dateline
from memorybank.markdown.spans import Located, Span, SpanKind
from memorybank.words.languages import phrases
from memorybank.words.normal import heading_words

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
        return datelines.in_bullet(span.text, self.date_order) if span.kind is SpanKind.ITEM else None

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
        found = datelines.in_field(self.lines[span.start], self.date_order)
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
                dateline = datelines.in_bare_line(line, self.date_order, opens_paragraph=number == span.start)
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
        if dateline := datelines.in_heading(heading.text, self.date_order):
            return dateline
        title = heading.text.replace("**", "")
        if self._heads_one_bare_line(at):
            bare = self.bare_lines[at + 1]
            return Dateline(bare.found, bare.title or title)
        for line in self._field_lines(at):
            if found := datelines.in_field(line, self.date_order):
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
