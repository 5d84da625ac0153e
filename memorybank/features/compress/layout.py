"""Lay a file out with digests in place of the entries that it archives."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.archive.contents import StandsFor
from memorybank.archive.folding import Cuts, DigestLine, Fold, Folded, stretches_of
from memorybank.features.compress.history import History, Source, outermost
from memorybank.markdown.digests import history_lead
from memorybank.markdown.lines import is_filler, is_rule
from memorybank.markdown.tree import Tree, open_tasks
from memorybank.words.display import shorten
from memorybank.words.patterns import regex

# What a digest says, and how that is set out as a list in which no date, title or label comes twice.

Count = Callable[[str], int]
"""Gives the tokens of a text."""

_NEEDS_ESCAPING = regex(r"^(?=#{1,6} |```|~~~|<|\[[ xX~/-]\])")
"""What was harmless inside a sentence could open a block at the start of a bullet."""


class Said(NamedTuple):
    """One paragraph of a digest."""

    date: str | None
    path: tuple[str, ...]
    """The title and labels that it is shown under."""
    text: str
    """Empty where the path says it all."""
    sources: tuple[int, ...]
    """The first lines of the blocks that it comes from."""


Summary = Mapping[int, Sequence[Said]]
"""What a digest says for each entry, by the entry's first line."""


class _ListItem(NamedTuple):
    line: DigestLine
    nested: Sequence["_ListItem"] = ()


def _under(lead: str, colon: str, inner: list[_ListItem], sources: tuple[int, ...]) -> _ListItem:
    """One bullet goes on its lead's line, and several below it."""
    if not inner:
        return _ListItem(DigestLine(lead, sources))
    if lead.endswith("…"):  # what followed on its line would read as the rest of its sentence
        return _ListItem(DigestLine(lead), inner)
    if len(inner) > 1:
        return _ListItem(DigestLine(lead + colon), inner)
    line, nested = inner[0]
    return _ListItem(line._replace(text=f"{lead}{colon} {line.text}"), nested)


def _bullets(paragraphs: Sequence[Said], depth: int) -> list[_ListItem]:
    """The bullets at this depth, where the date is the first and the labels follow."""
    groups: dict[str | int, list[Said]] = {}
    for index, said in enumerate(paragraphs):
        leads = (said.date, *said.path) if said.date else said.path
        groups.setdefault(leads[depth] if depth < len(leads) else index, []).append(said)
    bullets = []
    for lead, group in groups.items():
        if isinstance(lead, str):
            colon = "" if lead == group[0].date else ":"
            bullets.append(_under(lead, colon, _bullets(group, depth + 1), group[0].sources))
        elif group[0].text:
            bullets.append(_ListItem(DigestLine(group[0].text, group[0].sources)))
    return bullets


def _lines(bullets: Sequence[_ListItem], indent: str) -> list[DigestLine]:
    lines = []
    for line, nested in bullets:
        text = _NEEDS_ESCAPING.sub(r"\\", line.text)
        lines += [line._replace(text=f"{indent}- {text}"), *_lines(nested, indent + "  ")]
    return lines


def set_out(paragraphs: Sequence[Said]) -> list[DigestLine]:
    """The paragraphs as a nested list.

    - 2025-03-02
      - Queue: Jobs must survive a restart.
      - Exports:
        - The writer silently drops long rows.
        - They are not yet rate-limited.
    """
    return _lines(_bullets(paragraphs, 0), "")


def as_text(paragraphs: Sequence[Said]) -> str:
    return "".join(f"{line.text}\n" for line in set_out(paragraphs))


# Decide how many digests stand for a file's archived entries, and where.

_OPENS_A_BLOCK = regex(r"\s*(?:[#|>]|[-*+] |\d+[.)] |```|~~~|<!--)")
_WORTH_A_DIGEST = 300
"""A section with fewer tokens than this to archive shares another's digest, to save the markers."""
_SHARE_FOR_A_DIGEST = 0.25
"""So does one with less than this share of all that is archived, unless it is of a known kind."""


class DigestPlace(NamedTuple):
    """One digest: where it stands, and what it stands for."""

    line: int
    level: int
    """That of its heading, or 0 where it stands in for no headings."""
    stretches: list[range]
    sources: list[Source]
    """Oldest first."""
    room: int = 0


@dataclass
class _Stretch:
    """Archived lines that stand together."""

    start: int
    end: int
    sources: list[Source] = field(default_factory=list)
    tokens: int = 0


def _end_with_separator(lines: Sequence[str], start: int, end: int) -> int:
    """Where lines that go must end, so as not to leave two blank lines or two rules behind."""
    above = lines[max(0, start - 2) : start]
    follows_filler, follows_rule = bool(above) and is_filler(above[-1]), any(map(is_rule, above))
    while end < len(lines) and is_filler(lines[end]) and above:
        # A lone CR would fuse with an LF that came to follow it.
        would_fuse = above[-1].endswith("\r") and lines[end] == "\n"
        if not (would_fuse or (follows_filler and (follows_rule or not lines[end].strip()))):
            break
        end += 1
    return end


def _joined(history: History, sources: Sequence[Source], count: Count) -> list[_Stretch]:
    """Entries with only filler between them make one stretch."""
    lines = history.tree.lines
    parts = [_Stretch(s.entry.start, s.entry.end, [s], count(s.text)) for s in sources]
    parts += [_Stretch(placed.archived.start, placed.end) for placed in history.in_digests if placed.archived]
    stretches: list[_Stretch] = []
    for part in sorted(parts, key=lambda part: part.start):
        if stretches and all(map(is_filler, lines[stretches[-1].end : part.start])):
            stretches[-1].end = max(stretches[-1].end, part.end)
            stretches[-1].sources += part.sources
            stretches[-1].tokens += part.tokens
        else:
            stretches.append(part)
    return stretches


def _holds_apart(history: History, stretch: _Stretch) -> bool:
    """Whether the text below the stretch would run on from the text above it, with no digest between."""
    lines = history.tree.lines
    if not stretch.sources or stretch.start == 0 or stretch.end == len(lines):
        return False
    above, below = lines[stretch.start - 1], lines[stretch.end]
    if is_filler(above) or above.startswith("#") or not below.strip() or _OPENS_A_BLOCK.match(below):
        return False
    return not any(entry.start == stretch.end and entry.form == "line" for entry in history.outline.entries)


def _by_section(history: History, stretches: Sequence[_Stretch]) -> list[list[_Stretch]]:
    """The stretches of each digest. Small sections share that of the largest."""
    sections = [section for section in history.outline.sections if section.level == 2]
    starts = [section.start for section in sections]
    within: dict[int, list[_Stretch]] = defaultdict(list)
    for stretch in stretches:
        at = bisect.bisect_left(starts, stretch.start) - 1
        within[at if at >= 0 and stretch.start < sections[at].end else -1].append(stretch)
    sizes = {at: sum(stretch.tokens for stretch in found) for at, found in within.items()}
    large = sum(sizes.values()) * _SHARE_FOR_A_DIGEST
    groups: list[list[_Stretch]] = []
    for at in sorted(within, key=lambda at: -sizes[at]):
        is_distinct = sizes[at] >= large or (at >= 0 and sections[at].kind)
        if not groups or (is_distinct and sizes[at] >= _WORTH_A_DIGEST):
            groups.append(within[at])
        else:
            groups[0] += within[at]
    return groups


def oldest_first(history: History, sources: Iterable[Source]) -> list[Source]:
    def age(source: Source) -> tuple[str, int]:
        runs_upwards = history.outline.newest_first and source.entry.date
        return source.entry.date or "", -source.entry.start if runs_upwards else source.entry.start

    return sorted(sources, key=age)


def _placement(history: History, stretches: list[_Stretch]) -> DigestPlace:
    """The digest stands where most of its text was."""
    lines = history.tree.lines
    host = max(stretches, key=lambda stretch: stretch.tokens)
    line = host.start
    while line and lines[line].lstrip().startswith("|") and lines[line - 1].lstrip().startswith("|"):
        line -= 1  # a marker between two rows would break the table
    ranges = [
        range(s.start, s.end if s is host and line == s.start else _end_with_separator(lines, s.start, s.end))
        for s in sorted(stretches, key=lambda stretch: stretch.start)
    ]

    level = min((source.entry.level for source in host.sources if source.entry.level), default=0)
    return DigestPlace(
        line, level, ranges, oldest_first(history, (s for each in stretches for s in each.sources))
    )


def place_digests(
    history: History, sources: Sequence[Source], count: Count, *, one: bool = False
) -> list[DigestPlace]:
    """In the file's order. With `one`, there is no room for more than a single digest."""
    stretches = _joined(history, sources, count)
    if one:
        groups = [stretches] if stretches else []
    else:
        alone = {stretch.start for stretch in stretches if _holds_apart(history, stretch)}
        groups = _by_section(history, [stretch for stretch in stretches if stretch.start not in alone])
        groups += [[stretch] for stretch in stretches if stretch.start in alone]
    return sorted((_placement(history, group) for group in groups), key=lambda placement: placement.line)


# One choice of what a file archives, which gives its text for any summary.


OPEN_FROM = "Open from"


def _task_lines(tree: Tree, sources: Sequence[Source], only: Collection[int] | None) -> Iterator[DigestLine]:
    """The entries' open tasks, each once, under a line that says where they are from."""
    carried: set[str] = set()
    for entry in (source.entry for source in sources):
        found = open_tasks(tree, entry.start, entry.end)
        tasks = [task for task in found if task.text not in carried and (only is None or task.line in only)]
        carried.update(task.text for task in tasks)
        if tasks:
            title = shorten(entry.title, 50)
            named = f'"{title}"' if title.endswith("…") else title  # the colon is no part of a cut title
            origin = " ".join(filter(None, (OPEN_FROM, entry.date, named)))
            yield from (DigestLine(""), DigestLine(f"{origin}:", (entry.start,)))
            yield from (DigestLine(task.text, (task.line,)) for task in tasks)


class FileLayout:
    def __init__(
        self,
        history: History,
        placements: Sequence[DigestPlace],
        other_folds: Sequence[Fold],
        only_tasks: Collection[int] | None = None,
        duplicates: Collection[int] = (),
    ) -> None:
        """`other_folds` are the marker for thinned text and the list of archived files, if any.

        `only_tasks` are the lines of the open tasks that the digests carry, if they have no room for all.
        """
        self.history, self.placements, self._other_folds = history, placements, other_folds
        self.sources = sorted((s for each in placements for s in each.sources), key=lambda s: s.entry.start)
        self._tasks = [list(_task_lines(history.tree, each.sources, only_tasks)) for each in placements]
        self.listed_files = [archive for fold in other_folds for archive in fold.files]
        starts = {source.entry.start for source in self.sources}
        self.cuts, self.duplicates = Cuts(starts, history.closed), duplicates

    def _fold(self, placement: DigestPlace, tasks: list[DigestLine], summary: Summary) -> Fold:
        entries = [source.entry for source in placement.sources]
        statements = set_out([said for entry in entries for said in summary.get(entry.start, ())])
        lead = history_lead(placement.level, len(entries), [entry.date for entry in entries if entry.date])
        body = [DigestLine(""), *statements, *tasks] if statements else tasks
        return Fold(StandsFor.HISTORY, placement.line, placement.stretches, lead, body, room=placement.room)

    def folded(self, summary: Summary) -> Folded:
        folds = [self._fold(*pair, summary) for pair in zip(self.placements, self._tasks, strict=True)]
        return Folded(self.history.expansion, self.history.tree, [*folds, *self._other_folds])

    def text(self, summary: Summary) -> str:
        """The live file."""
        return self.folded(summary).text()


def lay_out(
    history: History, chosen: Sequence[Source], count: Count, file_list: Fold | None = None
) -> FileLayout:
    """The chosen entries go to digests, with those that are in one already. All else stays as it is,
    but for the list of archived files if there is a new one.
    """
    placements = place_digests(history, outermost([*history.archived, *chosen]), count)
    other_folds = history.other_folds
    if file_list:
        other_folds = [*(fold for fold in other_folds if fold.kind is not StandsFor.FILES), file_list]
    if any(fold.stretches for fold in other_folds):
        digested = {line for placement in placements for stretch in placement.stretches for line in stretch}
        other_folds = [
            fold._replace(stretches=stretches_of(set().union(*fold.stretches) - digested))
            for fold in other_folds
        ]
    return FileLayout(history, placements, other_folds)
