"""Decide how many digests stand for a file's archived entries, and where."""

import bisect
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.features.compress.history import History, Source
from memorybank.features.compress.summary import Count
from memorybank.markdown.lines import is_filler, is_rule

_OPENS_A_BLOCK = re.compile(r"\s*(?:[#|>]|[-*+] |\d+[.)] |```|~~~|<!--)")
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


@dataclass
class _Stretch:
    """Archived lines that stand together."""

    start: int
    end: int
    sources: list[Source] = field(default_factory=list)
    tokens: int = 0


def end_with_separator(lines: Sequence[str], start: int, end: int) -> int:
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
    parts += [
        _Stretch(placed.start, placed.end) for placed in history.in_digests if placed.end > placed.start
    ]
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


def _placement(history: History, stretches: list[_Stretch]) -> DigestPlace:
    """The digest stands where most of its text was."""
    lines = history.tree.lines
    host = max(stretches, key=lambda stretch: stretch.tokens)
    line = host.start
    while line and lines[line].lstrip().startswith("|") and lines[line - 1].lstrip().startswith("|"):
        line -= 1  # a marker between two rows would break the table
    ranges = [
        range(s.start, s.end if s is host and line == s.start else end_with_separator(lines, s.start, s.end))
        for s in sorted(stretches, key=lambda stretch: stretch.start)
    ]

    def age(source: Source) -> tuple[str, int]:
        runs_upwards = history.outline.newest_first and source.entry.date
        return source.entry.date or "", -source.entry.start if runs_upwards else source.entry.start

    level = min((source.entry.level for source in host.sources if source.entry.level), default=0)
    return DigestPlace(line, level, ranges, sorted((s for each in stretches for s in each.sources), key=age))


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
