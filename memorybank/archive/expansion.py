"""Put the originals back in place of a file's digests. `folding.py` does the opposite."""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorybank.archive.lineage import (
    BodyLine,
    DigestRecord,
    Lineage,
    Original,
    Originals,
    Skeleton,
    live_copies,
    read_body,
)
from memorybank.markdown.lines import (
    ending,
    heading_level,
    is_open_task,
    line_end,
    split_lines,
    task_box,
    with_box,
)
from memorybank.markdown.outline import Digest, Outline
from memorybank.words.patterns import regex
from memorybank.words.terms import without_markup

if TYPE_CHECKING:
    from memorybank.markdown.spans import Located

_MAY_OPEN_A_BLOCK = regex(r"```|~~~|<[!?a-zA-Z]")
"""Text with none of these is not parsed."""


class Placed(NamedTuple):
    """An original, and the lines that it has in the expansion."""

    start: int
    end: int
    original: Original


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

    @property
    def text(self) -> str:
        return "".join(self.lines)


def _task_words(text: str) -> str:
    return without_markup(with_box(text, " "))


def _task_as_archived(line: BodyLine, lines: Sequence[str], originals: Sequence[Original]) -> set[str]:
    """The ways in which the first line of a digest's task may read in the originals."""
    forms = {_task_words(lines[line.start]), _task_words("".join(lines[line.start : line.end]))}
    cited = {source.ref: source.line for sources in line.tellings for source in sources}
    for original in originals if line.end > line.start + 1 else ():
        if original.ref in cited:
            at = cited[original.ref]
            forms.update(map(_task_words, split_lines(original.text)[at : at + 1]))
    return forms


def _with_ticks(body: Sequence[BodyLine], lines: Sequence[str], originals: list[Original]) -> list[Original]:
    """The originals, with the boxes that their open tasks now have in the digest."""
    boxes: dict[str, str] = {}
    for line in body:
        box = task_box(lines[line.start])
        if box.strip() and not line.is_added:
            boxes |= dict.fromkeys(_task_as_archived(line, lines, originals), box)

    def ticked(text: str) -> str:
        box = boxes.get(_task_words(text)) if is_open_task(text) else None
        return with_box(text, box) if box else text

    if not boxes:
        return originals
    return [each._replace(text="".join(map(ticked, split_lines(each.text)))) for each in originals]


def _added_text(body: Sequence[BodyLine], lines: Sequence[str], end: str) -> list[str]:
    """The lines that someone has put into a digest, with a blank line after each stretch of them."""
    added = []
    for line in body:
        if line.is_added:
            added.append(lines[line.start])
            added += [after for after in lines[line.end : line.end + 1] if not after.strip()]
    return [*added, end] if added and added[-1].strip() else added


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
            return Placed(last.start, last.end + 1, last.original._replace(text=text))
        return each if each.start < last.end else Placed(each.start + 1, each.end + 1, each.original)

    digests = [
        each._replace(line=each.line + (each.line >= last.end), placed=list(map(moved, each.placed)))
        for each in expansion.digests
    ]
    return Expansion(
        _ended(lines, expansion.line_end), expansion.line_end, list(map(moved, expansion.placed)), digests
    )


class _LiveText:
    """A file without its digests, and the places in it where originals go."""

    def __init__(self, lines: Sequence[str], outline: Outline) -> None:
        kept: list[str] = []
        self.position_of: dict[Digest, int] = {}
        done = 0
        for digest in outline.digests:
            kept += lines[done : digest.start]
            self.position_of[digest], done = len(kept), digest.end
        self.skeleton = Skeleton([*kept, *lines[done:]])

        starts = [digest.start for digest in outline.digests]
        removed = [0, *itertools.accumulate(digest.end - digest.start for digest in outline.digests)]
        written_by_update = (entry for entry in outline.entries if entry.own)
        self._own_entries = {e.start - removed[bisect.bisect(starts, e.start)]: e for e in written_by_update}

    def _clear_of_new_entries(self, position: int, run: Sequence[Original]) -> int:
        """The position, moved past newer entries, which a returning heading would take for its body."""
        headed = [original for original in run if original.piece.form == "heading" and original.piece.date]
        level = heading_level(headed[-1].text) if headed else 0
        lines, start = self.skeleton.lines, position
        while level:
            below = next((at for at in range(position, len(lines)) if lines[at].strip()), len(lines))
            entry = self._own_entries.get(below)
            if not entry or 0 < entry.level <= level:
                return position if position == start else below
            position = below + entry.end - entry.start
        return position

    def places(self, digest: Digest, originals: Sequence[Original]) -> Iterator[tuple[int, Original]]:
        """Where each original goes. One whose anchors are all gone follows the one before it."""
        home = position = self.position_of[digest]
        for anchors, together in itertools.groupby(originals, key=lambda original: original.anchors):
            run = list(together)
            found = self.skeleton.find(anchors, home) if anchors else home
            position = self._clear_of_new_entries(position if found is None else found, run)
            yield from ((position, original) for original in run)


def expand(text: str, outline: Outline, lineage: Lineage) -> Expansion:
    """The text as if it had never been compressed, with every later edit kept."""
    lines = split_lines(text)
    if not outline.digests:
        return Expansion(lines, line_end(text))
    end = ending(lines[outline.digests[0].start]) or line_end(text)
    live, source = _LiveText(lines, outline), Originals(lineage, live_copies(lines, outline))
    records = {digest: lineage.of_digest(digest) for digest in outline.digests}

    added: dict[int, list[str]] = defaultdict(list)
    returning: dict[int, list[tuple[Digest, Original]]] = defaultdict(list)
    for digest in _widest_first(records):
        body = list(read_body(lines, digest, records[digest]))
        originals = _with_ticks(body, lines, list(source.of(records[digest], ending(lines[digest.start]))))
        # Above the originals, where it cannot be taken for the body of the last one.
        added[live.position_of[digest]] += _added_text(body, lines, end)
        for position, original in live.places(digest, originals):
            returning[position].append((digest, original))

    result: list[str] = []
    placed: dict[Digest, list[Placed]] = defaultdict(list)
    line_at_position = []
    for position in range(len(live.skeleton.lines) + 1):
        result += added.get(position, ())
        line_at_position.append(len(result))
        for digest, original in sorted(returning.get(position, ()), key=lambda pair: pair[1].turn):
            start = len(result)
            result += split_lines(original.text)
            placed[digest].append(Placed(start, len(result), original))
        result += live.skeleton.lines[position : position + 1]

    last = outline.digests[-1]
    if result and last.end == len(lines) and not ending(lines[-1]) and not records[last].slots:
        result[-1] = result[-1].rstrip("\r\n")  # its line end was added only to make way for the digest
    expanded = [Expanded(d, records[d], line_at_position[live.position_of[d]], placed[d]) for d in records]
    in_order = sorted(itertools.chain(*placed.values()), key=lambda each: (each.start, each.end))
    return _with_last_closed(Expansion(_ended(result, end), end, in_order, expanded))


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
    for original in Originals(lineage, Counter()).of(lineage.at(name)):
        start = len(lines)
        lines += split_lines(original.text)
        placed.append(Placed(start, len(lines), original))
    end = lineage.load(name).line_end
    return Expansion(_ended(lines, end), end, placed)
