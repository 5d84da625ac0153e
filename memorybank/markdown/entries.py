"""Find the entries and sections of a text, and where each one ends."""

from collections import Counter
from collections.abc import Iterator

from memorybank.markdown import datelines
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.datelines import Dateline
from memorybank.markdown.inline import is_table_rule
from memorybank.markdown.lines import fingerprint, trimmed
from memorybank.markdown.notes import CLOSED, note_id, read_note, split_suffixes
from memorybank.markdown.outline import Entry, Mark, Section
from memorybank.markdown.spans import Located, Span
from memorybank.words.display import shorten
from memorybank.words.languages import phrases
from memorybank.words.normal import heading_words

_FIELD_LINES = 4
"""How far below a heading its `Date:` line may be."""
_TITLE_WIDTH = 200


class Scanner:
    """One pass over a text's spans, which fills `entries`, `sections` and `doubts`."""

    def __init__(self, located: Located, conventions: Conventions, *, fragment: bool = False) -> None:
        self.entries: list[Entry] = []
        self.sections: list[Section] = []
        self.doubts: list[Mark] = []
        self._lines, self._order, self._kind = located.lines, conventions.date_order, conventions.kind_of
        self._bare: dict[int, Dateline] = {}
        self._spans = [part for span in located.spans for part in self._split(span, located.code)]
        self._titles = Counter(heading_words(b.text) for b in self._spans if b.kind == "heading")
        self._open: list[int] = []
        self._table_header = ""
        self._dated = {at: line for at in range(len(self._spans)) if (line := self._heading_date(at))}
        if not fragment:
            self._forget_file_title()
        self._scan(0, len(self._spans), headings_only=False)
        self.entries.sort(key=lambda entry: entry.start)

    def _split(self, span: Span, code: frozenset[int]) -> Iterator[Span]:
        """Markdown folds a bare dated line into the text above it; here it starts a span."""
        if span.kind in ("paragraph", "item"):
            for at in range(span.start + (span.kind == "item"), span.end):
                first = at == span.start
                line = datelines.in_bare_line(self._lines[at], self._order, opens_paragraph=first)
                if line and at not in code:
                    self._bare[at] = line
                    if not first:
                        folded = " ".join(self._lines[at].split())
                        yield span._replace(end=at, text=span.text.partition(folded)[0].strip())
                        span = Span("paragraph", at, span.end)
        yield span

    def _heading_date(self, at: int) -> Dateline | None:
        span = self._spans[at]
        if span.kind != "heading":
            return None
        if line := datelines.in_heading(span.text, self._order):
            return line
        title = span.text.replace("**", "")
        looked = 0
        for below in self._spans[at + 1 : at + 1 + _FIELD_LINES]:
            if below.kind not in ("paragraph", "item") or self._has_task_ref(below):
                break
            if not looked and below.start in self._bare and self._heads_one_line(at):
                bare = self._bare[below.start]
                return Dateline(bare.found, bare.title or title)
            for text in self._lines[below.start : below.end][: max(0, _FIELD_LINES - looked)]:
                if found := datelines.in_field(text, self._order):
                    return Dateline(found, title)
                looked += 1
        return None

    def _heads_one_line(self, at: int) -> bool:
        """Whether a heading such as `### Decision` belongs to the one bare dated line below it."""
        span = self._spans[at]
        if span.level < 2 or heading_words(span.text.partition("(")[0]) not in phrases("entry.parts"):
            return False
        below = self._spans[at + 1 : self._heading_stop(at, len(self._spans))]
        return sum(other.start in self._bare for other in below) == 1 and below[0].start == span.end

    def _forget_file_title(self) -> None:
        """The first heading names the file, unless dated headings of its rank follow it."""
        headings = [at for at, span in enumerate(self._spans) if span.level]
        if headings and self._spans[headings[0]].level == 1:
            peers = [at for at in headings[1:] if self._spans[at].level == 1]
            if not any(at in self._dated or self._spans[at].kind == "digest" for at in peers):
                self._dated.pop(headings[0], None)

    def _scan(self, at: int, limit: int, *, headings_only: bool) -> None:
        while at < limit:
            span = self._spans[at]
            if span.level:
                at = self._heading(at, limit, in_entry=headings_only)
            elif headings_only or not (found := self._small_entry(at, limit)):
                at += 1
            else:
                form, line, stop = found
                self._add(form, line, span, self._end(at, stop))
                at = stop

    def _heading(self, at: int, limit: int, *, in_entry: bool) -> int:
        span, line = self._spans[at], self._dated.get(at)
        if in_entry and not line:
            return at + 1
        while self._open and self.sections[self._open[-1]].level >= span.level:
            index = self._open.pop()
            self.sections[index] = self.sections[index]._replace(end=span.start)
        if span.kind == "digest":
            return at + 1
        # A date and then a title is the form that `update` writes: whatever follows is its body.
        sealed = bool(line and line.leads and line.title)
        kind = "" if sealed or in_entry else self._kind(line.title if line else span.text)
        stop = self._heading_stop(at, limit) if line else at + 1
        entry = self._add("heading", line, span, self._end(at, stop)) if line else None
        if entry is None or kind:
            self._open.append(len(self.sections))
            date = line.found.date if line else None
            self.sections.append(Section(span.start, len(self._lines), span.level, span.text, kind, date))
        if entry and not sealed:
            count = len(self.entries)
            self._scan(at + 1, stop, headings_only=not kind)
            if nested := self.entries[count:]:
                lead_end = trimmed(self._lines, entry.start, nested[0].start)[1]
                lead_id = fingerprint(self._lines[entry.start : lead_end], 8)
                self.entries[count - 1] = entry._replace(id=lead_id, lead_end=lead_end)
        return stop

    def _heading_stop(self, at: int, limit: int) -> int:
        level = self._spans[at].level
        for index in range(at + 1, limit):
            if self._spans[index].kind == "digest" or 0 < self._spans[index].level <= level:
                return index
        return limit

    def _end(self, at: int, stop: int) -> int:
        last = self._spans[stop - 1]
        if stop - at > 2 and self._spans[stop - 2].kind == "rule" and is_footer(self._lines, last):
            last = self._spans[stop - 2]
        return trimmed(self._lines, self._spans[at].start, last.end)[1]

    def _small_entry(self, at: int, limit: int) -> tuple[str, Dateline, int] | None:
        """The form, date and stopping span of an entry that has no heading."""
        span = self._spans[at]
        if span.start in self._bare:
            return "line", self._bare[span.start], self._loose_stop(at, limit)
        if record := self._record(at):
            return "record", record, self._loose_stop(at, limit)
        line = None
        if span.kind == "item":
            line = datelines.in_bullet(span.text, self._order)
        elif span.kind == "row":
            row = self._lines[span.start]
            if span.end < len(self._lines) and is_table_rule(self._lines[span.end]):
                self._table_header = row
            else:
                line = datelines.in_row(row, self._table_header, self._order)
        if not line or not (line.title or span.end - span.start > 1):
            return None
        above = self.sections[self._open[-1]] if self._open else None
        if above and above.level > 1 and not line.own and _lists_deadlines(above.title):
            return None
        return "bullet" if span.kind == "item" else "row", line, at + 1

    def _has_task_ref(self, span: Span) -> bool:
        return any(line.startswith("TaskRef:") for line in self._lines[span.start : span.end][:3])

    def _record(self, at: int) -> Dateline | None:
        """`Date:` and `TaskRef:` lines, as Cline's reflection log has them."""
        span = self._spans[at]
        if span.kind != "paragraph" or not self._lines[span.start].startswith("Date:"):
            return None
        after_rule = at == 0 or self._spans[at - 1].kind == "rule"
        found = datelines.in_field(self._lines[span.start], self._order)
        if not found or not (after_rule or self._has_task_ref(span)):
            return None
        below = next((line for line in self._lines[span.start + 1 : span.start + 4] if line.strip()), "")
        return Dateline(found, below.removeprefix("TaskRef:").strip().strip('"'))

    def _loose_stop(self, at: int, limit: int) -> int:
        """A bare line or a record runs to the next entry, rule or section. `## Rationale` is part of it."""
        depth = self.sections[self._open[-1]].level if self._open else 0
        part_level = depth + 1 if depth > 1 else 7
        for index in range(at + 1, limit):
            span = self._spans[index]
            if span.kind in ("rule", "digest") or span.start in self._bare or index in self._dated:
                return index
            if span.kind == "item":
                line = datelines.in_bullet(span.text, self._order)
                if line and line.leads:
                    return index
            elif span.kind == "heading":
                words = heading_words(span.text)
                recurs = self._titles[words] > 2 and not self._kind(span.text)
                if span.level > 1 and (words in phrases("entry.parts") or recurs):
                    part_level = min(part_level, span.level + 1)
                elif span.level < part_level or self._kind(span.text):
                    return index
            elif self._record(index):
                return index
        return limit

    def _add(self, form: str, line: Dateline, span: Span, end: int) -> Entry:
        found = line.found
        if found.doubt:
            self.doubts.append(Mark(f"{found.doubt}-date", span.start, ""))
        title, (closes, spec, by) = split_suffixes(line.title)
        id, category = fingerprint(self._lines[span.start : end], 8), None
        if form == "bullet" and (note := read_note(title)):
            id, (category, title) = note_id(*note), note
        elif form == "bullet" and closes and title == CLOSED:
            category = CLOSED
        elif not line.own:
            below = (text.strip("#*-+> \t\r\n") for text in self._lines[span.start + 1 : end])
            title = shorten((title or next(filter(None, below), "")).replace("**", ""), _TITLE_WIDTH)
        around = [self.sections[index] for index in self._open]
        entry = Entry(
            id=id,
            start=span.start,
            end=end,
            lead_end=end,
            form=form,
            date=found.date,
            title=title,
            level=span.level,
            time=found.time,
            category=category,
            own=line.own,
            section=next((section.kind for section in reversed(around) if section.kind), ""),
            under=around[-1].start if around else -1,
            spec=spec,
            by=by,
            closes=closes,
        )
        self.entries.append(entry)
        return entry


def is_footer(lines: list[str], span: Span) -> bool:
    """Whether a span that follows a rule signs off the whole file, as `*Last updated: …*` does."""
    text = lines[span.start].strip()
    italic = text[:1] in "*_" and text[1:2] != text[:1] and text.endswith(text[:1])
    return span.kind == "paragraph" and (italic or datelines.mentions(text[:40], "date.stamps"))


def _lists_deadlines(title: str) -> bool:
    words = heading_words(title).split()
    # Short words such as "by" mark a deadline only right before a date.
    return len(words) <= 3 and any(len(word) > 6 and word in phrases("date.deadlines") for word in words)
