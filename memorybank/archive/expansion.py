"""Put the originals back in place of a file's digests."""

import bisect
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.format import Anchor, Archive, Part, Piece, Ref, damaged
from memorybank.errors import MbError, newer_format
from memorybank.markdown.digests import END, VERSION
from memorybank.markdown.lines import (
    ending,
    fingerprint,
    heading_level,
    line_end,
    short_hash,
    split_lines,
    with_line_end,
)
from memorybank.markdown.outline import Digest, Entry, Outline

Load = Callable[[str], Archive]
"""Gives the archive of a name, or raises MbError."""

_ARCHIVE_NAME = re.compile(r"`mb show [0-9a-f.]+`")
_TICKED = re.compile(r"\s*(?:[-*+]|\d+[.)]) \[([xX~-])\] (.*)")


class Original(NamedTuple):
    piece: Piece
    ref: Ref
    anchor: Anchor | None
    text: str
    """The piece with the line ends that the live file has now."""
    stored: bool = True
    """False once a task in it has been ticked, so that the archive no longer has this text."""


class Placed(NamedTuple):
    start: int
    end: int
    original: Original
    digest: Digest


class Expansion(NamedTuple):
    lines: list[str]
    placed: list[Placed]
    line_end: str

    @property
    def text(self) -> str:
        return "".join(self.lines)


def line_hash(line: str) -> str:
    """The same whatever the spacing, and whichever archive a digest's first line names."""
    return short_hash(_ARCHIVE_NAME.sub("", " ".join(line.split())), 8)


def part_of(digest: Digest, load: Load) -> Part:
    if digest.version > VERSION:
        raise newer_format("A digest", digest.version)
    if not digest.archive:
        raise MbError("A digest's marker names no archive.", "Get the marker back from git history.")
    parts = load(digest.archive).parts
    if digest.part > len(parts):
        raise damaged(digest.archive, f"it has no digest number {digest.part}")
    return parts[digest.part - 1]


def _stood_for(digest: Digest, load: Load) -> int:
    """How many originals this digest and those written with it stand for."""
    part_of(digest, load)
    return sum(len(run.refs) for part in load(digest.archive).parts for run in part.runs)


class Originals:
    """Gives each original of a file once, though after a merge its digests may overlap."""

    def __init__(self, lines: Sequence[str], outline: Outline, load: Load) -> None:
        self._lines, self._load = lines, load
        self._live = Counter(fingerprint(lines[entry.start : entry.lead_end]) for entry in outline.entries)
        self._given: set[tuple[str, int]] = set()

    def of(self, digest: Digest) -> Iterator[Original]:
        now = ending(self._lines[digest.start])
        for run in part_of(digest, self._load).runs:
            for name, at in run.refs_in(digest.archive):
                archive = self._load(name)
                if not 0 <= at < len(archive.pieces):
                    raise damaged(name, "an original is missing from it")
                piece = archive.pieces[at]
                if (piece.key, piece.copy) in self._given or (
                    not piece.apart and piece.copy <= self._live[piece.key]
                ):
                    continue
                self._given.add((piece.key, piece.copy))
                text = piece.text if now in (archive.line_end, "") else with_line_end(piece.text, now)
                yield Original(piece, Ref(name, at), run.anchor, text)


class Skeleton:
    """The live lines alone, in which anchors are made and found."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self._by_hash: dict[str, list[int]] = defaultdict(list)

    def _lines_like(self, hashed: str) -> list[int]:
        if not self._by_hash:
            for at, line in enumerate(self.lines):
                self._by_hash[line_hash(line)].append(at)
        return self._by_hash[hashed]

    def anchor(self, position: int, digest: int, *, to_next: bool) -> Anchor | None:
        """Tie a position to the text below it or above it, whichever is asked for and there."""
        below = (at for at in range(position, len(self.lines)) if self.lines[at].strip())
        above = (at for at in range(position - 1, -1, -1) if self.lines[at].strip())
        for side in (below, above) if to_next else (above, below):
            for at in side:
                like = self._lines_like(hashed := line_hash(self.lines[at]))
                return Anchor(
                    hashed, bisect.bisect_left(like, at) - bisect.bisect_left(like, digest), position - at
                )
        return None

    def find(self, anchor: Anchor | None, digest: int) -> int:
        """Where the anchor points, or where the digest is if that line has since been changed."""
        if anchor is None:
            return digest
        like = self._lines_like(anchor.line)
        index = bisect.bisect_left(like, digest) + anchor.nth
        if not 0 <= index < len(like):
            return digest
        at = like[index] + (anchor.offset > 0)
        while at < min(like[index] + anchor.offset, len(self.lines)) and not self.lines[at].strip():
            at += 1
        while at > max(like[index] + anchor.offset, 0) and not self.lines[at - 1].strip():
            at -= 1
        return at


def _tick(line: str, originals: list[Original]) -> bool:
    """Carry a task that was ticked in the digest over to its originals."""
    if not (ticked := _TICKED.match(line)):
        return False
    task = re.compile(rf"\[[ ~-]\](?= +{re.escape(ticked[2].strip())}[ \t]*(?:[\r\n]|$))")
    found = [at for at, original in enumerate(originals) if task.search(original.text)]
    for at in found:
        text = task.sub(f"[{ticked[1]}]", originals[at].text)
        originals[at] = originals[at]._replace(text=text, stored=False)
    return bool(found)


def _added_text(body: Sequence[str], part: Part, originals: list[Original]) -> list[str]:
    """The lines that someone has put into a digest."""
    written = {*part.lines, line_hash(END)}
    added: list[str] = []
    for line in body:
        if not line.strip():
            added += [line] if added and added[-1].strip() else []
        elif line_hash(line) not in written and not _tick(line, originals):
            added.append(line)
    return added


def _own_entries(outline: Outline) -> dict[int, Entry]:
    """The entries that `update` wrote, by the line that each starts on once the digests are taken out."""
    starts = [digest.start for digest in outline.digests]
    removed = [0, *itertools.accumulate(digest.end - digest.start for digest in outline.digests)]
    return {e.start - removed[bisect.bisect(starts, e.start)]: e for e in outline.entries if e.own}


def _clear_of(own: dict[int, Entry], lines: Sequence[str], position: int, run: Sequence[Original]) -> int:
    """The position, moved past entries written since, which a returning heading would take for its body."""
    headed = [original.text for original in run if original.piece.form == "heading" and original.piece.date]
    level = heading_level(headed[-1]) if headed else 0
    moved = False
    while level:
        below = next((at for at in range(position, len(lines)) if lines[at].strip()), len(lines))
        if not (entry := own.get(below)) or 0 < entry.level <= level:
            return below if moved else position
        position, moved = below + entry.end - entry.start, True
    return position


def _ended(lines: Sequence[str], end: str) -> list[str]:
    """Lines from several places, ended so that joining and splitting them gives the same lines."""
    result = [line if ending(line) else line + end for line in lines[:-1]] + list(lines[-1:])
    for at in range(len(result) - 1):
        if result[at + 1] == "\n" and result[at].endswith("\r"):
            result[at] += "\n"
    return result


def expand(text: str, outline: Outline, load: Load) -> Expansion:
    """The text as if it had never been compressed, with every later edit kept."""
    lines = split_lines(text)
    if not outline.digests:
        return Expansion(lines, [], line_end(text))
    end = ending(lines[outline.digests[0].start]) or line_end(text)
    skeleton, positions, done = Skeleton([]), [], 0
    for digest in outline.digests:
        skeleton.lines += lines[done : digest.start]
        positions.append(len(skeleton.lines))
        done = digest.end
    skeleton.lines += lines[done:]

    source, own = Originals(lines, outline, load), _own_entries(outline)
    added: dict[int, list[str]] = defaultdict(list)
    returning: dict[int, list[tuple[Original, Digest]]] = defaultdict(list)
    # Where digests overlap, the run that archived most knew best what would be left around its originals.
    sizes = {d.archive: _stood_for(d, load) for d in outline.digests}
    pairs = zip(outline.digests, positions, strict=True)
    for digest, position in sorted(pairs, key=lambda pair: -sizes[pair[0].archive]):
        originals = list(source.of(digest))
        # Above the originals, where it cannot be taken for the body of the last one.
        extra = _added_text(lines[digest.start + 1 : digest.end], part_of(digest, load), originals)
        added[position] += [*extra, end] if extra and extra[-1].strip() else extra
        for anchor, together in itertools.groupby(originals, key=lambda original: original.anchor):
            run = list(together)
            place = _clear_of(own, skeleton.lines, skeleton.find(anchor, position), run)
            returning[place] += [(original, digest) for original in run]

    result: list[str] = []
    placed = []
    for position in range(len(skeleton.lines) + 1):
        result += added.get(position, ())
        for original, digest in returning.get(position, ()):
            start = len(result)
            result += split_lines(original.text)
            placed.append(Placed(start, len(result), original, digest))
        result += skeleton.lines[position : position + 1]
    return Expansion(_ended(result, end), placed, end)
