"""Replace chosen entries by digests, and build the archive that can undo it."""

import bisect
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from memorybank.archive.expansion import Skeleton, line_hash
from memorybank.archive.format import Archive, Part, Piece, Ref, Run
from memorybank.features.compress.history import History, Source, outermost
from memorybank.markdown import digests as digest
from memorybank.markdown.digests import COSTLIEST_NAME
from memorybank.markdown.lines import ending, fingerprint, is_filler, is_rule
from memorybank.markdown.tasks import open_tasks
from memorybank.words.display import shorten

Count = Callable[[str], int]
Summary = Mapping[int, Sequence[str]]
"""The lines that a digest says for each entry, by the entry's first line."""


_DATED = re.compile(r"- (\d{4}-\d\d(?:-\d\d)?)(?: (?!to \d)|$)")
_OPENS_A_BLOCK = re.compile(r"\s*(?:[#|>]|[-*+] |\d+[.)] |```|~~~|<!--)")
_WORTH_A_DIGEST = 300
"""A section with fewer tokens than this to archive shares another's digest, to save the markers."""
_SHARE_FOR_A_DIGEST = 0.25
"""So does one with less than this share of all that is archived, unless it is of a known kind."""


@dataclass
class _Stretch:
    """Archived lines that stand together."""

    start: int
    end: int
    sources: list[Source] = field(default_factory=list)
    tokens: int = 0


@dataclass(frozen=True)
class _Group:
    """The spans that one digest stands for."""

    spans: list[_Stretch]
    line: int
    level: int
    sources: list[Source]
    tasks: list[str]


def _by_day(lines: Sequence[str]) -> list[str]:
    """The bullets with each date said once, since a date costs as much as a short sentence."""
    bullets: list[tuple[str, list[str]]] = []
    for line in lines:
        if bullets and line.startswith(" "):
            bullets[-1][1].append(line)
        else:
            bullets.append((dated[1] if (dated := _DATED.match(line)) else "", [line]))
    result = []
    for day, group in itertools.groupby(bullets, key=lambda bullet: bullet[0]):
        same = [bullet for _, bullet in group]
        if day and len(same) > 1:
            result.append(f"- {day}")
            for first, *rest in same:
                said = first.removeprefix(f"- {day}")
                result += [f"  -{said}", *(f"  {line}" for line in rest)] if said else rest
        else:
            result += itertools.chain(*same)
    return result


class Folding:
    """One choice of what a file archives. Each digest stands where most of its text was."""

    def __init__(self, history: History, chosen: Sequence[Source], count: Count) -> None:
        self._history, self._lines = history, history.expansion.lines
        self.sources = outermost([*history.archived, *chosen])
        self._spans = self._join(count)
        self._groups = sorted(map(self._group, self._by_section()), key=lambda group: group.line)
        self.digests = len(self._groups)
        self.by_digest = [group.sources for group in self._groups]
        """Each digest's entries, oldest first."""
        self._gone = {at for span in self._spans for at in range(span.start, span.end)}
        self._kept = [at for at in range(len(self._lines)) if at not in self._gone]

    def _join(self, count: Count) -> list[_Stretch]:
        ranges = [_Stretch(s.entry.start, s.entry.end, [s], count(s.text)) for s in self.sources]
        ranges += [_Stretch(placed.start, placed.end) for placed in self._history.expansion.placed]
        spans: list[_Stretch] = []
        for span in sorted(ranges, key=lambda span: span.start):
            if spans and all(is_filler(self._lines[at]) for at in range(spans[-1].end, span.start)):
                spans[-1].end = max(spans[-1].end, span.end)
                spans[-1].sources += span.sources
                spans[-1].tokens += span.tokens
            else:
                spans.append(span)
        return spans

    def _holds_apart(self, span: _Stretch) -> bool:
        """Whether the text below the span would run on from the text above it, with no digest between."""
        if not span.sources or span.start == 0 or span.end == len(self._lines):
            return False
        above, below = self._lines[span.start - 1], self._lines[span.end]
        if is_filler(above) or above.startswith("#") or not below.strip() or _OPENS_A_BLOCK.match(below):
            return False
        return not any(e.start == span.end and e.form == "line" for e in self._history.outline.entries)

    def _by_section(self) -> list[list[_Stretch]]:
        tops = [section for section in self._history.outline.sections if section.level == 2]
        starts = [section.start for section in tops]
        sections: dict[int, list[_Stretch]] = defaultdict(list)
        alone = []
        for span in self._spans:
            if self._holds_apart(span):
                alone.append([span])
                continue
            at = bisect.bisect_left(starts, span.start) - 1
            sections[at if at >= 0 and span.start < tops[at].end else -1].append(span)
        sizes = {at: sum(span.tokens for span in spans) for at, spans in sections.items()}
        large = sum(sizes.values()) * _SHARE_FOR_A_DIGEST
        groups: list[list[_Stretch]] = []
        for at in sorted(sections, key=lambda at: -sizes[at]):
            distinct = sizes[at] >= large or (at >= 0 and tops[at].kind)
            if not groups or (distinct and sizes[at] >= _WORTH_A_DIGEST):
                groups.append(sections[at])
            else:
                groups[0] += sections[at]
        return groups + alone

    def _group(self, spans: list[_Stretch]) -> _Group:
        host = max(spans, key=lambda span: span.tokens)
        line = host.start
        while (
            line
            and self._lines[line].lstrip().startswith("|")
            and self._lines[line - 1].lstrip().startswith("|")
        ):
            line -= 1  # a marker between two rows would break the table
        for span in spans:
            if span is not host:
                self._take_separator(span)
        level = min((source.entry.level for source in host.sources if source.entry.level), default=0)
        newest_first = self._history.outline.newest_first
        sources = sorted(
            (source for span in spans for source in span.sources),
            key=lambda s: (
                s.entry.date or "",
                -s.entry.start if newest_first and s.entry.date else s.entry.start,
            ),
        )
        return _Group(
            sorted(spans, key=lambda span: span.start), line, level, sources, list(self._tasks(sources))
        )

    def _take_separator(self, span: _Stretch) -> None:
        """Text that leaves no digest behind should not leave two blank lines or two rules either."""
        above = self._lines[max(0, span.start - 2) : span.start]
        ruled = any(map(is_rule, above))
        if above and is_filler(above[-1]):
            while (
                span.end < len(self._lines)
                and is_filler(line := self._lines[span.end])
                and (ruled or not line.strip())
            ):
                span.end += 1

    def _tasks(self, sources: Sequence[Source]) -> Iterator[str]:
        carried: set[str] = set()
        for entry in (source.entry for source in sources):
            found = (task.text for task in open_tasks(self._history.tree, entry.start, entry.end))
            tasks = [task for task in found if task not in carried]
            carried.update(tasks)
            if tasks:
                yield ""
                yield " ".join(filter(None, ("Open from", entry.date, shorten(entry.title, 50)))) + ":"
                yield from "\n".join(tasks).split("\n")

    def _body(self, group: _Group, summary: Summary) -> list[str]:
        said = _by_day([line for source in group.sources for line in summary.get(source.entry.start, ())])
        return [digest.escape_markers(line) for line in ([""] * bool(said) + said + group.tasks)]

    def _lead(self, group: _Group, name: str) -> str:
        dates = [source.entry.date for source in group.sources if source.entry.date]
        return digest.lead_line(name, group.level, len(group.sources), dates)

    def text(self, summary: Summary, archive: str = COSTLIEST_NAME) -> str:
        """The live file."""
        end = self._history.expansion.line_end
        result = {at: self._lines[at] for at in self._kept}
        for part, group in enumerate(self._groups, 1):
            name = digest.address(archive, part)
            marker = digest.begin_marker(name, self._history.outline.date_order)
            marked = end.join([marker, self._lead(group, name), *self._body(group, summary), digest.END])
            last = (
                not ending(self._lines[-1])
                and part == len(self._groups)
                and group.line > max(self._kept[-1:], default=-1)
            )
            result[group.line] = marked + ("" if last else end) + result.get(group.line, "")
        return "".join(result[at] for at in sorted(result))

    def archive(self, summary: Summary, bank: str, file: str) -> Archive:
        """The new pieces, and for each digest where all of its pieces are and where they go."""
        cutter = _Cutter(self._history, self.sources, self._gone)
        skeleton = Skeleton([self._lines[at] for at in self._kept])
        parts = []
        for group in self._groups:
            position = bisect.bisect_left(self._kept, group.line)
            runs = []
            for span in group.spans:
                at = bisect.bisect_left(self._kept, span.start)
                # Tied so that what is added later cannot come between a heading and its body.
                to_next = self._lines[span.start].startswith("#")
                anchor = None if at == position else skeleton.anchor(at, position, to_next=to_next)
                runs.append(Run(anchor, list(cutter.refs(span))))
            written = [self._lead(group, COSTLIEST_NAME), *self._body(group, summary)]
            parts.append(Part([line_hash(line) for line in written if line.strip()], runs))
        return Archive(bank, file, self._history.expansion.line_end, cutter.pieces, parts)


class _Cutter:
    """Cuts spans into pieces, and stores only those that no archive holds yet."""

    def __init__(self, history: History, sources: Sequence[Source], gone: set[int]) -> None:
        self.pieces: list[Piece] = []
        self._history, self._lines = history, history.expansion.lines
        self._entries = {e.start: e for e in (*(s.entry for s in sources), *history.outline.entries)}
        self._old = {placed.start: placed for placed in history.expansion.placed if placed.end > placed.start}
        self._used = {(p.original.piece.key, p.original.piece.copy) for p in history.expansion.placed}
        live = (entry for entry in history.outline.entries if entry.start not in gone)
        self._live = Counter(fingerprint(self._lines[entry.start : entry.lead_end]) for entry in live)
        self._copies: Counter[str] = Counter()

    def refs(self, span: _Stretch) -> Iterator[Ref]:
        start = span.start
        while start < span.end:
            old = self._old.get(start)
            end = old.end if old else self._next_cut(start, span.end)
            text = "".join(self._lines[start:end])
            if old and text == old.original.text and old.original.stored:
                yield old.original.ref
            else:
                yield Ref("", len(self.pieces))
                self.pieces.append(old.original.piece._replace(text=text) if old else self._piece(start, end))
            start = end

    def _next_cut(self, start: int, limit: int) -> int:
        own_end = self._entries[start].lead_end if start in self._entries else limit
        for at in range(start + 1, limit):
            if at in self._old or at in self._entries or (at >= own_end and not is_filler(self._lines[at])):
                return at
        return limit

    def _piece(self, start: int, end: int) -> Piece:
        lines = self._lines[start:end]
        key = fingerprint(lines)
        # Identical entries are numbered after those that stay live, so each comes back exactly once.
        copy = max(self._live[key], self._copies[key]) + 1
        while (key, copy) in self._used:
            copy += 1
        self._copies[key] = copy
        if not (entry := self._entries.get(start)):
            return Piece("".join(lines), key, copy, apart=True)
        apart = not entry.date or start in self._history.closed
        return Piece("".join(lines), key, copy, entry.form, entry.date, entry.section, apart)
