"""Replace stretches of a file by digests, and make the archive from which `expansion.py` undoes it.

All line numbers are those of the expansion: the file as if it had never been compressed.
"""

import bisect
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memorybank.archive.anchors import Skeleton, line_hash
from memorybank.archive.contents import VERSION, Archive, Part, Slot, StandsFor, WrittenLine
from memorybank.archive.expansion import Expansion
from memorybank.archive.lineage import as_difference
from memorybank.archive.pieces import Cuts, PieceCutter
from memorybank.markdown import digests
from memorybank.markdown.lines import ending, with_line_end
from memorybank.markdown.tree import Tree


class DigestLine(NamedTuple):
    text: str
    """With no line end after it. A task may have several lines, and a blank line has no text."""
    sources: tuple[int, ...] = ()
    """The first lines of the blocks that it comes from. One that only groups others has none."""


def without_empty_groups(body: Sequence[DigestLine]) -> list[DigestLine]:
    """A line with no source, such as `- 2025-03-17` or `- Queue:`, only groups those nested in it."""

    def depth(line: DigestLine) -> int:
        return len(line.text) - len(line.text.lstrip())

    kept: list[DigestLine] = []
    for line in reversed(body):
        is_group = line.text.lstrip().startswith("- ") and not line.sources
        if not is_group or (kept and depth(kept[-1]) > depth(line)):
            kept.append(line)
    return list(itertools.dropwhile(lambda line: not line.text, kept))[::-1]


class Fold(NamedTuple):
    """One digest that is to be written, and the text that it replaces."""

    kind: StandsFor
    line: int
    """It stands above this line."""
    stretches: Sequence[range]
    """In order. They overlap no other, of this fold or another."""
    lead: str
    """Its first line, without the `mb show` at its end."""
    body: Sequence[DigestLine] = ()
    files: Sequence[str] = ()

    def lines(self, address: str) -> list[DigestLine]:
        body = [line._replace(text=digests.escape_markers(line.text)) for line in self.body]
        return [DigestLine(digests.with_pointer(self.lead, address)), *body]


class Folded:
    """A file with its folds."""

    def __init__(self, expansion: Expansion, tree: Tree, folds: Sequence[Fold]) -> None:
        self.expansion, self._tree = expansion, tree
        self.folds = sorted(folds, key=lambda fold: (fold.line, fold.kind is StandsFor.FILES))
        self._stretches = sorted((s for fold in folds for s in fold.stretches), key=lambda s: s.start)
        self.kept: list[int] = []
        """The lines that stay."""
        done = 0
        for stretch in self._stretches:
            self.kept += range(done, stretch.start)
            done = stretch.stop
        self.kept += range(done, len(expansion.lines))

    def _position(self, line: int) -> int:
        """How many lines stay above this one."""
        return bisect.bisect_left(self.kept, line)

    def text(self, archive: str = digests.COSTLIEST_NAME) -> str:
        """The live file."""
        lines, end = self.expansion.lines, self.expansion.line_end
        result = [lines[at] for at in self.kept]
        ends_openly = bool(lines) and not ending(lines[-1])
        for number, fold in reversed(list(enumerate(self.folds, 1))):
            address, position = digests.address(archive, number), self._position(fold.line)
            marker = digests.begin_marker(address, self._tree.outline.date_order)
            text = with_line_end(
                "\n".join([marker, *(line.text for line in fold.lines(address)), digests.END]), end
            )
            if position < len(result) or not ends_openly:
                # A lone CR would fuse with the LF of a blank line below it.
                text += "\n" if result[position : position + 1] == ["\n"] and end == "\r" else end
            if position and not ending(result[position - 1]):
                result[position - 1] += end
            result.insert(position, text)
        return "".join(result)

    @functools.cached_property
    def _touching(self) -> dict[int, list[range]]:
        """By position, the stretches that have no live line between them."""
        found = defaultdict(list)
        for stretch in self._stretches:
            found[self._position(stretch.start)].append(stretch)
        return found

    def _ties_to_next(self, stretch: range) -> bool:
        """Whether text that is added in the stretch's place should come above it once it is restored.

        It must if the stretch opens with a heading, or it would become that heading's body. At the end of
        the file there is no next line to tie to, so what is added there stays last.
        """
        position = self._position(stretch.start)
        for fold in self.folds:
            if fold.kind is StandsFor.HISTORY and self._position(fold.line) == position:
                return fold.line < stretch.start  # on the side of that digest where it stood
        return self.expansion.lines[self._touching[position][0].start].startswith("#")

    def _slots(self, fold: Fold, cutter: PieceCutter, skeleton: Skeleton) -> list[Slot]:
        home, slots = self._position(fold.line), []
        for stretch in fold.stretches:
            position = self._position(stretch.start)
            turn = bisect.bisect_left(self._touching[position], stretch.start, key=lambda other: other.start)
            anchors = (
                ()
                if position == home
                else skeleton.anchors(position, home, to_next=self._ties_to_next(stretch))
            )
            slots += [Slot(anchors, ref, turn) for ref in cutter.refs(stretch)]
        return slots

    def archive(self, bank: str, file: str, live: Counter[str], cuts: Cuts) -> Archive:
        """The new originals, and what each digest stands for. `live` is the `live_copies` of `text()`."""
        cutter = PieceCutter(self.expansion, self._tree, set(self.kept), live, cuts)
        skeleton = Skeleton([self.expansion.lines[at] for at in self.kept])
        slots = [self._slots(fold, cutter, skeleton) for fold in self.folds]
        replaced = [expanded.record for expanded in self.expansion.digests]
        parts = []
        for fold, own_slots in zip(self.folds, slots, strict=True):
            written = [
                WrittenLine(line_hash(line.text, VERSION), tuple(map(cutter.cited, line.sources)))
                for line in fold.lines(digests.COSTLIEST_NAME)
                if line.text.strip()
            ]
            parts.append(as_difference(Part(own_slots, written, fold.kind, files=fold.files), replaced))
        return Archive(bank, file, self.expansion.line_end, cutter.pieces, parts)


def whole_file_archive(expansion: Expansion, tree: Tree, bank: str, file: str, cuts: Cuts) -> Archive:
    """The archive of a file that leaves the bank."""
    cutter = PieceCutter(expansion, tree, set(), Counter(), cuts)
    slots = [Slot((), ref) for ref in cutter.refs(range(len(expansion.lines)))]
    return Archive(bank, file, expansion.line_end, cutter.pieces, [Part(slots)], whole_file=True)


def stretches_of(lines: Iterable[int]) -> list[range]:
    """The lines as ranges, in order."""
    stretches: list[range] = []
    for line in sorted(lines):
        if stretches and stretches[-1].stop == line:
            stretches[-1] = range(stretches[-1].start, line + 1)
        else:
            stretches.append(range(line, line + 1))
    return stretches
