"""Put the originals back in place of a file's digests. `folding.py` does the opposite."""

import bisect
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorybank.archive.lineage import (
    BodyLine,
    DigestRecord,
    Lineage,
    Original,
    Originals,
    live_copies,
    read_body,
)
from memorybank.archive.old_formats import AnchoredLines
from memorybank.markdown.lines import (
    ending,
    has_open_box,
    heading_level,
    is_filler,
    line_end,
    shared_start,
    split_lines,
    task_box,
    task_words,
    with_box,
)
from memorybank.markdown.outline import Digest, Outline
from memorybank.words.patterns import regex

if TYPE_CHECKING:
    from memorybank.archive.places import Skeleton
    from memorybank.markdown.spans import Located
_NO_HEADING = 7
"""Lower than any heading's level."""
_MAY_OPEN_A_BLOCK = regex(r"```|~~~|<[!?a-zA-Z]")
"""Text with none of these is not parsed."""


class Placed(NamedTuple):
    """An original, and the lines that it has in the expansion."""

    start: int
    end: int
    original: Original
    has_live_heading: bool = False
    """Whether its first line is also live, since that heading has been written again."""

    @property
    def archived(self) -> range:
        return range(self.start + self.has_live_heading, self.end)


def archived_lines(placed: Iterable[Placed]) -> set[int]:
    """The lines of these originals that are in the archive alone."""
    return {at for each in placed for at in each.archived}


class Expanded(NamedTuple):
    """A digest, and what has come of it."""

    digest: Digest
    record: DigestRecord
    line: int
    """Where it stood, in the expansion's lines."""
    placed: list[Placed]


class Expansion(NamedTuple):
    """A file as if it had never been compressed."""

    lines: list[str]
    line_end: str
    placed: Sequence[Placed] = ()
    """In order."""
    digests: Sequence[Expanded] = ()
    origins: Sequence[int] = ()
    """For each line, its number in the live file. Archived lines have -1."""

    @property
    def text(self) -> str:
        return "".join(self.lines)


def _ticked(original: Original, boxes: Mapping[str, str]) -> Original:
    from memorybank.markdown.tree import fragment_tree, open_tasks

    lines, tree = split_lines(original.text), fragment_tree(original.text)
    for task in open_tasks(tree, 0, len(tree.lines)):
        if box := boxes.get(task_words(task.text)) or boxes.get(task_words(lines[task.line])):
            lines[task.line] = with_box(lines[task.line], box)
    return original._replace(text="".join(lines))


def _with_ticks(body: Sequence[BodyLine], lines: Sequence[str], originals: list[Original]) -> list[Original]:
    """The originals, with the boxes that their open tasks now have in the digest."""
    boxes = {}
    for line in body:
        box = task_box(lines[line.start])
        if box.strip() and not line.is_added:
            boxes[task_words("".join(lines[line.start : line.end]))] = box
    return [_ticked(each, boxes) if boxes and has_open_box(each.text) else each for each in originals]


def _typed_lines(body: Sequence[BodyLine], lines: Sequence[str]) -> list[int]:
    """The lines that someone has put into a digest, and the blank line after any of them."""
    typed = []
    for line in body:
        if line.is_added:
            is_spaced = line.end < len(lines) and not lines[line.end].strip()
            typed += [line.start, line.end] if is_spaced else [line.start]
    return typed


def _ended(lines: Sequence[str], end: str) -> list[str]:
    """Lines from several places, ended so that joining and splitting them gives the same lines."""
    result = [line if ending(line) else line + end for line in lines[:-1]] + list(lines[-1:])
    for at in range(len(result) - 1):
        if result[at + 1] == "\n" and result[at].endswith("\r"):
            result[at] += "\n"
    return result


def _open_block(text: str) -> "Located | None":
    """The text parsed, if it ends in a fence or an HTML block that was never closed."""
    if not _MAY_OPEN_A_BLOCK.search(text):
        return None
    from memorybank.markdown.spans import locate

    located = locate(text)
    return located if located.closer else None


def with_block_closed(text: str, end: str) -> str:
    """The text with its last line ended and no block left open, so that more can follow."""
    located = _open_block(text)
    ended = text if ending(text[-1:]) or not text else text + end
    return ended + located.closer + end if located else ended


def _would_hide_later_text(last: Placed, lines: Sequence[str]) -> bool:
    """Whether an original leaves a block open, and text has been added below it since it ended the file."""
    if not any(map(str.strip, lines[last.end :])) or not _open_block(last.original.text):
        return False
    # A fence in a list item needs no closing line, and only the text above shows that it is in one.
    in_place = _open_block("".join(lines[: last.end]))
    return bool(in_place and in_place.unclosed >= last.start)


def _with_last_closed(expansion: Expansion) -> Expansion:
    """A block that is left open runs to the end of its file, so only the last original can have one."""
    last = next((each for each in reversed(expansion.placed) if each.original.text.strip()), None)
    if not last or not _would_hide_later_text(last, expansion.lines):
        return expansion
    text = with_block_closed(last.original.text, expansion.line_end)
    lines = [*expansion.lines[: last.start], *split_lines(text), *expansion.lines[last.end :]]

    def moved(each: Placed) -> Placed:
        if each is last:
            return last._replace(end=last.end + 1, original=last.original._replace(text=text))
        return each if each.start < last.end else each._replace(start=each.start + 1, end=each.end + 1)

    digests = [
        each._replace(line=each.line + (each.line >= last.end), placed=list(map(moved, each.placed)))
        for each in expansion.digests
    ]
    origins = [*expansion.origins[: last.end], -1, *expansion.origins[last.end :]]
    end = expansion.line_end
    return Expansion(_ended(lines, end), end, list(map(moved, expansion.placed)), digests, origins)


class _Due(NamedTuple):
    """An original on its way back."""

    position: int
    digest: Digest
    original: Original
    missing: tuple[str, ...]
    """The headings that must be written again above it."""
    lacks_gap: bool


class _LiveText:
    """A file without its digests, and the places in it where originals go."""

    def __init__(self, lines: Sequence[str], outline: Outline) -> None:
        self.numbers: list[int] = []
        """Those that its lines have in the file."""
        self.position_of: dict[Digest, int] = {}
        done = 0
        for digest in outline.digests:
            self.numbers += range(done, digest.start)
            self.position_of[digest], done = len(self.numbers), digest.end
        self.numbers += range(done, len(lines))
        self.lines = [lines[at] for at in self.numbers]
        written_by_update = (entry for entry in outline.entries if entry.own)
        self._own_entries = {bisect.bisect_left(self.numbers, e.start): e for e in written_by_update}
        self._anchored = AnchoredLines(self.lines)

    @functools.cached_property
    def _skeleton(self) -> "Skeleton":
        from memorybank.archive.places import Skeleton

        return Skeleton(self.lines)

    def _clear_of_new_entries(self, position: int, run: Sequence[Original]) -> int:
        """The position, moved past newer entries, which a returning heading would take for its body."""
        headed = [original for original in run if original.piece.form == "heading" and original.piece.date]
        level = heading_level(headed[-1].text) if headed else 0
        lines, start = self.lines, position
        while level:
            below = next((at for at in range(position, len(lines)) if lines[at].strip()), len(lines))
            entry = self._own_entries.get(below)
            if not entry or 0 < entry.level <= level:
                return position if position == start else below
            position = below + entry.end - entry.start
        return position

    def places(self, digest: Digest, record: DigestRecord, originals: Sequence[Original]) -> Iterator[_Due]:
        elsewhere = dict.fromkeys(each.place for each in originals if each.place.under is not None)
        found = self._skeleton.find(elsewhere, record.headings) if elsewhere else {}
        home = position = self.position_of[digest]
        for place, together in itertools.groupby(originals, key=lambda original: original.place):
            run = list(together)
            missing: tuple[str, ...] = ()
            lacks_gap = False
            if place in found:
                position, missing, lacks_gap = found[place]
            elif 0 < place.level < (digest.level or _NO_HEADING):  # a heading that the digest does not show
                position, missing, lacks_gap = self._skeleton.at_digest(home, place)
            else:
                anchored = self._anchored.find(place.anchors, home) if place.anchors else home
                position = self._clear_of_new_entries(position if anchored is None else anchored, run)
            yield from (_Due(position, digest, original, missing, lacks_gap) for original in run)

    def _is_blank(self, start: int, end: int) -> bool:
        return all(map(is_filler, self.lines[start:end]))

    def _written_again(self, section: Sequence[_Due], record: DigestRecord) -> range | None:
        first = section[0].original
        if first.place.under is None or section[0].missing or not heading_level(first.text):
            return None
        lines = split_lines("".join(each.original.text for each in section))
        return self._skeleton.written_again(first.place, lines, record.headings)

    def _sections(self, returning: Sequence[_Due]) -> list[list[_Due]]:
        """Each original that opens with a heading, with those under it. Any other is alone."""
        sections: list[list[_Due]] = []
        for each in returning:
            first, level = sections[-1][0] if sections else each, heading_level(each.original.text)
            outer = heading_level(first.original.text) if sections else 0
            is_below = outer and not each.missing and not 0 < level <= outer
            if is_below and self._is_blank(first.position, each.position):
                sections[-1].append(each)
            else:
                sections.append([each])
        return sections

    def rejoined(
        self, returning: Sequence[_Due], records: Mapping[Digest, DigestRecord]
    ) -> tuple[dict[int, list[_Due]], dict[int, list[_Due]]]:
        """By position: what goes above each live line, and the sections that take the place of a heading.

        Whoever adds to a section that is archived must write its heading again. The two are one section.
        """
        above, instead, done = defaultdict(list), {}, 0
        for section in self._sections(returning):
            if section[0].position < done:
                section = [each._replace(position=done, lacks_gap=True) for each in section]
            live = self._written_again(section, records[section[0].digest])
            if live and live.start not in instead:
                instead[live.start] = section
                if section[0].position <= live.start and self._is_blank(section[0].position, live.start):
                    done = live.stop  # it has not moved, so what followed it still does
            else:
                for each in section:
                    above[each.position].append(each)
        return above, instead


def _in_order(returning: Iterable[_Due], lines: Sequence[str]) -> list[_Due]:
    """Between two live blocks, a heading comes after all that it must not take for its own."""
    text_above = [0, *itertools.accumulate(not is_filler(line) for line in lines)]
    sections: dict[tuple[str, ...], int] = {}

    def order(each: _Due) -> tuple[object, ...]:
        above = (each.missing[: depth + 1] for depth in range(len(each.missing)))
        within = [sections.setdefault(headings, len(sections)) for headings in above]
        own_level = each.original.place.level or _NO_HEADING
        level = heading_level(each.missing[0]) if each.missing else own_level
        return text_above[each.position], -level, within, -own_level, each.position, each.original.turn

    found, position = [], 0
    for each in sorted(returning, key=order):
        position = max(position, each.position)
        found.append(each._replace(position=position))
    return found


class _Assembly:
    """The expansion, as it is put together from the top down."""

    def __init__(self, end: str) -> None:
        self.lines: list[str] = []
        self.origins: list[int] = []
        self.placed: dict[Digest, list[Placed]] = defaultdict(list)
        self._end = end

    def add(self, line: str, origin: int = -1) -> None:
        self.lines.append(line)
        self.origins.append(origin)

    def add_gap(self) -> None:
        if self.lines and self.lines[-1].strip():
            self.add(self._end)

    def add_originals(self, returning: Sequence[_Due]) -> None:
        if returning[0].lacks_gap and not returning[0].original.text.startswith(("\r", "\n")):
            self.add_gap()
        written: tuple[str, ...] = ()
        for _, digest, original, missing, _ in returning:
            for heading in missing[shared_start(missing, written) :]:
                self.add_gap()
                self.add(heading + self._end)
                if original.text.lstrip("\r\n") == original.text:
                    self.add_gap()
            written, start = missing, len(self.lines)
            self.lines += split_lines(original.text)
            self.origins += [-1] * (len(self.lines) - start)
            self.placed[digest].append(Placed(start, len(self.lines), original))

    def add_in_place_of_heading(self, section: Sequence[_Due], origin: int) -> None:
        placed = self.placed[section[0].digest]
        first = len(placed)
        self.add_originals(section)
        placed[first] = placed[first]._replace(has_live_heading=True)
        self.origins[placed[first].start] = origin


def expand(text: str, outline: Outline, lineage: Lineage) -> Expansion:
    """The text as if it had never been compressed, with every later edit kept."""
    lines = split_lines(text)
    if not outline.digests:
        return Expansion(lines, line_end(text), origins=range(len(lines)))
    end = ending(lines[outline.digests[0].start]) or line_end(text)
    live, source = _LiveText(lines, outline), Originals(lineage, live_copies(lines, outline))
    records = {digest: lineage.of_digest(digest) for digest in outline.digests}
    typed: dict[int, list[int]] = defaultdict(list)
    due: list[_Due] = []
    for digest in _widest_first(records):
        body = list(read_body(lines, digest, records[digest]))
        originals = _with_ticks(body, lines, list(source.of(records[digest], ending(lines[digest.start]))))
        typed[live.position_of[digest]] += _typed_lines(body, lines)
        due += live.places(digest, records[digest], originals)

    returning, rejoining = live.rejoined(_in_order(due, live.lines), records)
    result, line_at_position = _Assembly(end), []
    for position in range(len(live.lines) + 1):
        # Typed text goes above the originals, where it cannot be taken for the body of the last one.
        if typed.get(position):
            for at in typed[position]:
                result.add(lines[at], at)
            result.add_gap()
        line_at_position.append(len(result.lines))
        if position in returning:
            result.add_originals(returning[position])
        if position in rejoining:
            result.add_in_place_of_heading(rejoining[position], live.numbers[position])
        elif position < len(live.lines):
            result.add(live.lines[position], live.numbers[position])
    last = outline.digests[-1]
    if result.lines and last.end == len(lines) and not ending(lines[-1]) and not records[last].slots:
        result.lines[-1] = result.lines[-1].rstrip("\r\n")  # its line end only made way for the digest
    placed = result.placed
    expanded = [Expanded(d, records[d], line_at_position[live.position_of[d]], placed[d]) for d in records]
    in_order = sorted(itertools.chain(*placed.values()), key=lambda each: (each.start, each.end))
    return _with_last_closed(Expansion(_ended(result.lines, end), end, in_order, expanded, result.origins))


def _widest_first(records: dict[Digest, DigestRecord]) -> list[Digest]:
    """Where digests overlap, the run that archived most knew best what would be left around its originals."""
    sizes: Counter[str] = Counter()
    for digest, record in records.items():
        sizes[digest.archive] += len(record.slots)
    return sorted(records, key=lambda digest: -sizes[digest.archive])


def expand_whole_file(name: str, lineage: Lineage) -> Expansion:
    """The text of a file that went whole, from the name of its archive."""
    lines: list[str] = []
    placed = []
    for original in lineage.originals_of_file(name):
        start = len(lines)
        lines += split_lines(original.text)
        placed.append(Placed(start, len(lines), original))
    end = lineage.load(name).line_end
    return Expansion(_ended(lines, end), end, placed)
