"""Find the entries and sections of a document, and where each one ends."""

from collections import Counter
from collections.abc import Iterator

from memorybank.markdown import datelines
from memorybank.markdown.conventions import Conventions
from memorybank.markdown.datelines import Dateline
from memorybank.markdown.lines import fingerprint, shorten, trimmed
from memorybank.markdown.notes import CLOSED, note_id, read_note, split_suffixes
from memorybank.markdown.outline import Entry, Mark, Section
from memorybank.markdown.sections import heading_words
from memorybank.markdown.spans import Block, Located
from memorybank.words.languages import phrases

_FIELD_LINES = 4
"""How far below a heading its `Date:` line may be."""
_TITLE_WIDTH = 200


class Scanner:
    """One pass over a document's blocks, which fills `entries`, `sections` and `doubts`."""

    def __init__(self, document: Located, conventions: Conventions, *, fragment: bool = False) -> None:
        self.entries: list[Entry] = []
        self.sections: list[Section] = []
        self.doubts: list[Mark] = []
        self._lines, self._order, self._kind = document.lines, conventions.date_order, conventions.kind_of
        self._bare: dict[int, Dateline] = {}
        self._blocks = [part for block in document.blocks for part in self._split(block, document.code)]
        self._titles = Counter(heading_words(b.text) for b in self._blocks if b.kind == "heading")
        self._open: list[int] = []
        self._table_header = ""
        self._dated = {at: line for at in range(len(self._blocks)) if (line := self._heading_date(at))}
        if not fragment:
            self._forget_file_title()
        self._scan(0, len(self._blocks), headings_only=False)
        self.entries.sort(key=lambda entry: entry.start)

    def _split(self, block: Block, code: frozenset[int]) -> Iterator[Block]:
        """Markdown folds a bare dated line into the text above it; here it starts a block."""
        if block.kind in ("paragraph", "item"):
            for at in range(block.start + (block.kind == "item"), block.end):
                first = at == block.start
                line = datelines.in_bare_line(self._lines[at], self._order, opens_paragraph=first)
                if line and at not in code:
                    self._bare[at] = line
                    if not first:
                        folded = " ".join(self._lines[at].split())
                        yield block._replace(end=at, text=block.text.partition(folded)[0].strip())
                        block = Block("paragraph", at, block.end)
        yield block

    def _heading_date(self, at: int) -> Dateline | None:
        block = self._blocks[at]
        if block.kind != "heading":
            return None
        if line := datelines.in_heading(block.text, self._order):
            return line
        title = block.text.replace("**", "")
        looked = 0
        for below in self._blocks[at + 1 : at + 1 + _FIELD_LINES]:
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
        block = self._blocks[at]
        if block.level < 2 or heading_words(block.text.partition("(")[0]) not in phrases("entry.parts"):
            return False
        below = self._blocks[at + 1 : self._heading_stop(at, len(self._blocks))]
        return sum(other.start in self._bare for other in below) == 1 and below[0].start == block.end

    def _forget_file_title(self) -> None:
        """The first heading names the file, unless dated headings of its rank follow it."""
        headings = [at for at, block in enumerate(self._blocks) if block.level]
        if headings and self._blocks[headings[0]].level == 1:
            peers = [at for at in headings[1:] if self._blocks[at].level == 1]
            if not any(at in self._dated or self._blocks[at].kind == "digest" for at in peers):
                self._dated.pop(headings[0], None)

    def _scan(self, at: int, limit: int, *, headings_only: bool) -> None:
        while at < limit:
            block = self._blocks[at]
            if block.level:
                at = self._heading(at, limit, in_entry=headings_only)
            elif headings_only or not (found := self._small_entry(at, limit)):
                at += 1
            else:
                form, line, stop = found
                self._add(form, line, block, self._end(at, stop))
                at = stop

    def _heading(self, at: int, limit: int, *, in_entry: bool) -> int:
        block, line = self._blocks[at], self._dated.get(at)
        if in_entry and not line:
            return at + 1
        while self._open and self.sections[self._open[-1]].level >= block.level:
            index = self._open.pop()
            self.sections[index] = self.sections[index]._replace(end=block.start)
        if block.kind == "digest":
            return at + 1
        # A date and then a title is the form that `update` writes: whatever follows is its body.
        sealed = bool(line and line.leads and line.title)
        kind = "" if sealed or in_entry else self._kind(line.title if line else block.text)
        stop = self._heading_stop(at, limit) if line else at + 1
        entry = self._add("heading", line, block, self._end(at, stop)) if line else None
        if entry is None or kind:
            self._open.append(len(self.sections))
            date = line.found.date if line else None
            self.sections.append(Section(block.start, len(self._lines), block.level, block.text, kind, date))
        if entry and not sealed:
            count = len(self.entries)
            self._scan(at + 1, stop, headings_only=not kind)
            if nested := self.entries[count:]:
                lead_end = trimmed(self._lines, entry.start, nested[0].start)[1]
                lead_id = fingerprint(self._lines[entry.start : lead_end], 8)
                self.entries[count - 1] = entry._replace(id=lead_id, lead_end=lead_end)
        return stop

    def _heading_stop(self, at: int, limit: int) -> int:
        level = self._blocks[at].level
        for index in range(at + 1, limit):
            if self._blocks[index].kind == "digest" or 0 < self._blocks[index].level <= level:
                return index
        return limit

    def _end(self, at: int, stop: int) -> int:
        last = self._blocks[stop - 1]
        if stop - at > 2 and self._blocks[stop - 2].kind == "rule" and is_footer(self._lines, last):
            last = self._blocks[stop - 2]
        return trimmed(self._lines, self._blocks[at].start, last.end)[1]

    def _small_entry(self, at: int, limit: int) -> tuple[str, Dateline, int] | None:
        """The form, date and stopping block of an entry that has no heading."""
        block = self._blocks[at]
        if block.start in self._bare:
            return "line", self._bare[block.start], self._loose_stop(at, limit)
        if record := self._record(at):
            return "record", record, self._loose_stop(at, limit)
        line = None
        if block.kind == "item":
            line = datelines.in_bullet(block.text, self._order)
        elif block.kind == "row":
            row = self._lines[block.start]
            if block.end < len(self._lines) and _is_table_rule(self._lines[block.end]):
                self._table_header = row
            else:
                line = datelines.in_row(row, self._table_header, self._order)
        if not line or not (line.title or block.end - block.start > 1):
            return None
        above = self.sections[self._open[-1]] if self._open else None
        if above and above.level > 1 and not line.own and _lists_deadlines(above.title):
            return None
        return "bullet" if block.kind == "item" else "row", line, at + 1

    def _has_task_ref(self, block: Block) -> bool:
        return any(line.startswith("TaskRef:") for line in self._lines[block.start : block.end][:3])

    def _record(self, at: int) -> Dateline | None:
        """`Date:` and `TaskRef:` lines, as Cline's reflection log has them."""
        block = self._blocks[at]
        if block.kind != "paragraph" or not self._lines[block.start].startswith("Date:"):
            return None
        after_rule = at == 0 or self._blocks[at - 1].kind == "rule"
        found = datelines.in_field(self._lines[block.start], self._order)
        if not found or not (after_rule or self._has_task_ref(block)):
            return None
        below = next((line for line in self._lines[block.start + 1 : block.start + 4] if line.strip()), "")
        return Dateline(found, below.removeprefix("TaskRef:").strip().strip('"'))

    def _loose_stop(self, at: int, limit: int) -> int:
        """A bare line or a record runs to the next entry, rule or section. `## Rationale` is part of it."""
        depth = self.sections[self._open[-1]].level if self._open else 0
        part_level = depth + 1 if depth > 1 else 7
        for index in range(at + 1, limit):
            block = self._blocks[index]
            if block.kind in ("rule", "digest") or block.start in self._bare or index in self._dated:
                return index
            if block.kind == "item":
                line = datelines.in_bullet(block.text, self._order)
                if line and line.leads:
                    return index
            elif block.kind == "heading":
                words = heading_words(block.text)
                recurs = self._titles[words] > 2 and not self._kind(block.text)
                if block.level > 1 and (words in phrases("entry.parts") or recurs):
                    part_level = min(part_level, block.level + 1)
                elif block.level < part_level or self._kind(block.text):
                    return index
            elif self._record(index):
                return index
        return limit

    def _add(self, form: str, line: Dateline, block: Block, end: int) -> Entry:
        found = line.found
        if found.doubt:
            self.doubts.append(Mark(f"{found.doubt}-date", block.start, ""))
        title, (closes, spec, by) = split_suffixes(line.title)
        id, category = fingerprint(self._lines[block.start : end], 8), None
        if form == "bullet" and (note := read_note(title)):
            id, (category, title) = note_id(*note), note
        elif form == "bullet" and closes and title == CLOSED:
            category = CLOSED
        elif not line.own:
            below = (text.strip("#*-+> \t\r\n") for text in self._lines[block.start + 1 : end])
            title = shorten((title or next(filter(None, below), "")).replace("**", ""), _TITLE_WIDTH)
        around = [self.sections[index] for index in self._open]
        entry = Entry(
            id=id,
            start=block.start,
            end=end,
            lead_end=end,
            form=form,
            date=found.date,
            title=title,
            level=block.level,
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


def is_footer(lines: list[str], block: Block) -> bool:
    """Whether a block that follows a rule signs off the whole file, as `*Last updated: …*` does."""
    text = lines[block.start].strip()
    italic = text[:1] in "*_" and text[1:2] != text[:1] and text.endswith(text[:1])
    return block.kind == "paragraph" and (italic or datelines.mentions(text[:40], "date.stamps"))


def _is_table_rule(line: str) -> bool:
    return "-" in line and "|" in line and not line.strip("|:- \t\r\n")


def _lists_deadlines(title: str) -> bool:
    words = heading_words(title).split()
    # Short words such as "by" mark a deadline only right before a date.
    return len(words) <= 3 and any(len(word) > 6 and word in phrases("date.deadlines") for word in words)
