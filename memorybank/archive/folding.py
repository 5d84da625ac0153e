"""Replace stretches of a file by digests, and make the archive from which `expansion.py` undoes it.

All line numbers are those of the expansion: the file as if it had never been compressed.
"""

import bisect
import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.archive.contents import (
    UNDATED,
    Archive,
    Damage,
    Part,
    Piece,
    Place,
    Ref,
    Slot,
    StandsFor,
    WrittenLine,
    line_hash,
)
from memorybank.archive.expansion import Expanded, Expansion, Placed, archived_lines, expand
from memorybank.archive.lineage import BodyLine, as_difference, live_copies, read_body
from memorybank.archive.places import Skeleton
from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.checkout import ignored_among
from memorybank.bank.files import Change, read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding
from memorybank.markdown import digests
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import COSTLIEST_NAME
from memorybank.markdown.ids import Identity, identities, scope_of
from memorybank.markdown.lines import ending, is_filler, split_lines, with_line_end
from memorybank.markdown.outlining import read_outline
from memorybank.markdown.tree import Tree
from memorybank.words.patterns import regex

# Cut the text that leaves a file into originals, and store only those that no archive holds yet.


class Cuts(NamedTuple):
    """What the caller knows of the text that goes, by the first lines of its blocks."""

    starts: Collection[int] = ()
    """Undated blocks that are to be originals of their own, as entries are."""
    closed: Collection[int] = ()


class PieceCutter:
    def __init__(
        self, expansion: Expansion, tree: Tree, kept: Collection[int], live: Counter[str], cuts: Cuts
    ) -> None:
        self.pieces: list[Piece] = []
        """The new originals."""
        self._lines, self._tree, self._kept, self._live, self._cuts = expansion.lines, tree, kept, live, cuts
        self._entries = {entry.start: entry for entry in tree.outline.entries}
        self._stored = {placed.start: placed for placed in expansion.placed if placed.end > placed.start}
        self._taken = {(p.original.piece.key, p.original.piece.copy) for p in expansion.placed}
        self._last_copy: Counter[str] = Counter()
        self._ref_at: dict[int, Ref] = {}
        """By the line that each original starts on."""

    def refs(self, stretch: range) -> Iterator[tuple[int, Ref]]:
        """The originals that make up these lines, each with its first line."""
        start = stretch.start
        while start < stretch.stop:
            old = self._stored.get(start)
            if old and old.end > stretch.stop:
                old = None  # part of it has been restored
            end = old.end if old else self._piece_end(start, stretch.stop)
            self._ref_at[start] = self._stored_again(old) if old else self._store(self._new_piece(start, end))
            yield start, self._ref_at[start]
            start = end

    def cited(self, line: int) -> Ref:
        """The original that has this line. Call this after all calls of `refs`."""
        return self._ref_at[self._starts[bisect.bisect(self._starts, line) - 1]]

    @functools.cached_property
    def _starts(self) -> list[int]:
        return sorted(self._ref_at)

    def _store(self, piece: Piece) -> Ref:
        self.pieces.append(piece)
        return Ref("", len(self.pieces) - 1)

    def _stored_again(self, old: Placed) -> Ref:
        """An old original stays where it is, unless it was ticked or would pass for a live entry."""
        piece, text = old.original.piece, "".join(self._lines[old.start : old.end])
        passes_for_live = not piece.apart and piece.copy <= self._live[piece.key]
        is_unchanged = text.splitlines() == piece.text.splitlines() and text == old.original.text
        if is_unchanged and not passes_for_live and not piece.erased:
            return old.original.ref
        if piece.damage is not Damage.NONE:
            piece = piece.with_text(text)
        copy = self._next_copy(piece.key) if passes_for_live else piece.copy
        return self._store(piece._replace(text=text, copy=copy, erased=False))

    def _next_copy(self, key: str) -> int:
        """Identical texts are numbered after those that stay live, so that each comes back exactly once."""
        copy = max(self._live[key], self._last_copy[key]) + 1
        while (key, copy) in self._taken:
            copy += 1
        self._last_copy[key] = copy
        return copy

    def _piece_end(self, start: int, limit: int) -> int:
        """An original takes the blank lines after it, and ends where something else begins."""
        own_end = self._entries[start].lead_end if start in self._entries else self._undated_end(start, limit)
        for at in range(start + 1, limit):
            if (
                at in self._stored
                or at in self._entries
                or (at >= own_end and not is_filler(self._lines[at]))
            ):
                return at
        return limit

    def _undated_end(self, start: int, limit: int) -> int:
        """A block and its next siblings are one original, since they have one scope. A section is alone."""
        blocks = self._tree.blocks_from(start, limit)
        first = next(blocks, None)
        if not first or first.start > start:
            return first.start if first else limit
        end = first.end
        for block in blocks:
            if block.entry or block.start in self._cuts.starts:
                return block.start
            if block.start >= end:
                if block.parent is not first.parent or Kind.SECTION in (block.kind, first.kind):
                    return block.start
                end = block.end
        return limit

    def _new_piece(self, start: int, end: int) -> Piece:
        piece = Piece("", "", apart=True).with_text("".join(self._lines[start:end]))
        piece = piece._replace(copy=self._next_copy(piece.key))
        blocks = self._tree.blocks_in(start, end)
        orders = self._twin_orders
        piece = piece._replace(
            twins={block.start - start: orders[block] for block in blocks if block in orders}
        )
        if entry := self._entries.get(start):
            apart = not entry.date or start in self._cuts.closed
            piece = piece._replace(aliases=entry.aliases, within=entry.within)
            return piece._replace(form=entry.form, date=entry.date, section=entry.section, apart=apart)
        if not blocks:
            return piece
        scope = tuple(scope_of(blocks[0], self._lines))
        return piece._replace(form=UNDATED, scope=scope)

    @functools.cached_property
    def _twin_orders(self) -> dict[Block, int]:
        """The order of each twin that leaves and is not the first.

        Those that stay are counted first, as the live file will count them, so no id is lost.
        """
        twins: dict[Identity, list[Block]] = {}
        for block, identity in identities(self._may_have_twins_elsewhere(), self._lines):
            twins.setdefault(identity, []).append(block)
        stored = archived_lines(self._stored.values())
        orders: dict[Block, int] = {}
        for blocks in twins.values():
            blocks.sort(key=lambda block: (block.start not in self._kept, block.start in stored))
            orders |= {block: order for order, block in enumerate(blocks, 1) if order > 1}
        return orders

    def _may_have_twins_elsewhere(self) -> Iterator[Block]:
        """All but what is in an entry with a first line of its own, which most of a long log is."""
        openings = Counter(self._lines[start].strip() for start in self._entries)
        skip_to = 0
        for block in self._tree.blocks:
            if (
                block.entry
                and openings[self._lines[block.start].strip()] == 1
                and block.entry.lead_end == block.end
            ):
                skip_to = block.end
            elif block.start >= skip_to:
                yield block


# Replace stretches of a file by digests, and make the archive from which `expansion.py` undoes it.


class DigestLine(NamedTuple):
    text: str
    """With no line end after it. A task may have several lines, and a blank line has no text."""
    sources: tuple[int, ...] = ()
    """The first lines of the blocks that it comes from. One that only groups others has none."""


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
    room: int = 0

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

    @functools.cached_property
    def _level_changes(self) -> list[tuple[int, int]]:
        """Lines, each with the level of the highest heading that is archived since the last live text.

        Blank lines go with the heading below them.
        """
        lines, changes, done = self.expansion.lines, [(0, 0)], 0
        for stretch in self._stretches:
            if not all(map(is_filler, lines[done : stretch.start])):
                changes.append((stretch.start, 0))
            for block in self._tree.blocks_from(stretch.start, stretch.stop):
                if 0 < block.level < (changes[-1][1] or block.level + 1):
                    start = block.start
                    while start > stretch.start and is_filler(lines[start - 1]):
                        start -= 1
                    changes.append((start, block.level))
            done = stretch.stop
        return changes

    def _level_at(self, line: int) -> int:
        changes = self._level_changes
        return changes[bisect.bisect(changes, line, key=lambda change: change[0]) - 1][1]

    @functools.cached_property
    def _skeleton(self) -> Skeleton:
        return Skeleton([self.expansion.lines[at] for at in self.kept])

    def _slots(self, fold: Fold, cutter: PieceCutter) -> Iterator[Slot]:
        """The marker for thinned text is no part of any section, so nothing goes back to where that is."""
        home = self._position(fold.line) if fold.kind is StandsFor.HISTORY else None
        place = functools.cache(self._place)
        for stretch in fold.stretches:
            position = self._position(stretch.start)
            turn = bisect.bisect_left(self._touching[position], stretch.start, key=lambda other: other.start)
            is_at_home = position == home and not self._has_heading_elsewhere(stretch, fold)
            for start, ref in cutter.refs(stretch):
                here = place(position, self._level_at(start))
                yield Slot(Place(here.level, holds=here.holds) if is_at_home else here, ref, turn)

    def _has_heading_elsewhere(self, stretch: range, fold: Fold) -> bool:
        """Whether another fold has a heading above it. Then it must go wherever that heading goes."""
        first = next(self._tree.blocks_from(stretch.start, stretch.stop), None)
        above = [outer.start for outer in first.ancestors()] if first else []
        others = (each for other in self.folds if other is not fold for each in other.stretches)
        return any(line in each for each in others for line in above)

    def _place(self, position: int, level: int) -> Place:
        return self._skeleton.place(position, level)

    def archive(self, bank: str, file: str, live: Counter[str], cuts: Cuts) -> Archive:
        """The new originals, and what each digest stands for. `live` is the `live_copies` of `text()`."""
        cutter = PieceCutter(self.expansion, self._tree, set(self.kept), live, cuts)
        slots = [list(self._slots(fold, cutter)) for fold in self.folds]
        replaced = [expanded.record for expanded in self.expansion.digests]
        parts = []
        for fold, own_slots in zip(self.folds, slots, strict=True):
            written = [
                WrittenLine(line_hash(line.text), tuple(dict.fromkeys(map(cutter.cited, line.sources))))
                for line in fold.lines(digests.COSTLIEST_NAME)
                if line.text.strip()
            ]
            has_places = any(slot.place.under is not None for slot in own_slots)
            headings = self._skeleton.headings if has_places else ()
            part = Part(own_slots, written, fold.kind, files=fold.files, headings=headings, room=fold.room)
            parts.append(as_difference(part, replaced))
        return Archive(bank, file, self.expansion.line_end, cutter.pieces, parts)


def whole_file_archive(bank: Bank, file: BankFile, expansion: Expansion, tree: Tree, cuts: Cuts) -> Archive:
    """The archive of all of a file's text."""
    cutter = PieceCutter(expansion, tree, set(), Counter(), cuts)
    slots = [Slot(Place(), ref) for _, ref in cutter.refs(range(len(expansion.lines)))]
    only_the_mark = file.content.changed_to("").after or b""
    return Archive(
        bank.workspace.bank_name,
        file.path,
        expansion.line_end,
        cutter.pieces,
        [Part(slots)],
        whole_file=True,
        byte_order_mark=only_the_mark.hex(),
    )


def stretches_of(lines: Iterable[int]) -> list[range]:
    """The lines as ranges, in order."""
    stretches: list[range] = []
    for line in sorted(lines):
        if stretches and stretches[-1].stop == line:
            stretches[-1] = range(stretches[-1].start, line + 1)
        else:
            stretches.append(range(line, line + 1))
    return stretches


# Read a live digest back as the fold that made it, so that it stays as it is while another is rebuilt.

_POINTER = regex(r"\s*\(`mb\s+show\s+[0-9a-f.]+`\)\s*$")


def _body(written: Sequence[BodyLine], live: Sequence[str], expanded: Expanded) -> Iterator[DigestLine]:
    starts = {placed.original.ref: placed.start for placed in expanded.placed}
    for line in written:
        if not live[line.start - 1].strip():
            yield DigestLine("")
        sources = next((refs for refs in line.tellings if refs and starts.keys() >= set(refs)), ())
        text = with_line_end("".join(live[line.start : line.end])).rstrip("\n")
        yield DigestLine(text, tuple(starts[ref] for ref in sources))


def fold_of(expanded: Expanded, live: Sequence[str]) -> Fold:
    """`live` are the lines of the file that has the digest. What was added to it is live in the expansion."""
    written = [line for line in read_body(live, expanded.digest, expanded.record) if not line.is_added]
    first = " ".join(line.strip() for line in live[written[0].start : written[0].end]) if written else ""
    has_lead = bool(_POINTER.search(first))
    return Fold(
        expanded.record.part.kind,
        expanded.line,
        stretches_of(archived_lines(expanded.placed)),
        _POINTER.sub("", first) if has_lead else "Archived text",
        list(_body(written[1:] if has_lead else written, live, expanded)),
        expanded.record.part.files,
        expanded.record.part.room,
    )


def file_lists(folds: Sequence[Fold], unlisted: Collection[str]) -> list[Fold]:
    """One list of archived files for these, less the `unlisted` archives, or none. A merge may leave two."""
    files = list(dict.fromkeys(name for fold in folds for name in fold.files if name not in unlisted))
    if not files:
        return []
    lines = sorted({line for fold in folds for line in fold.body if line.text})
    body = [line for line in lines if not any(name in line.text for name in unlisted)]
    lead = digests.files_lead(len(files), len(body))
    return [folds[0]._replace(files=files, lead=lead, body=[DigestLine(""), *body] if body else [])]


# Keep an archive as private, or as shared, as the file that it came from.

_IGNORE_FILE = "# The archives of files that git ignores.\n/.gitignore\n"


class Sharing:
    """What git would do with some archives and with the files that their text came from."""

    def __init__(self, workspace: Workspace, sources: Mapping[Path, str]) -> None:
        """`sources` gives for each archive's path that of its file in the bank."""
        self._workspace, self._sources = workspace, sources
        files = {workspace.bank / path for path in sources.values()}
        ignored = ignored_among(workspace.home, [*sources, *files]) if sources else set()
        private = {archive for archive, path in sources.items() if workspace.bank / path in ignored}
        self._leaking = [archive for archive in sources if archive in private and archive not in ignored]
        self._withheld = [archive for archive in sources if archive in ignored and archive not in private]

    def keeping_private(self) -> Iterator[Change]:
        """The change that makes git ignore the archives of ignored files. It must be made before they are."""
        if self._leaking:
            file = read_text(self._workspace.state("archive/.gitignore"))
            text = (file.text or _IGNORE_FILE).removesuffix("\n") + "\n"
            yield file.changed_to(text + "".join(f"/{archive.name}\n" for archive in self._leaking))

    def leaks(self) -> Iterator[Finding]:
        """A warning for each ignored file whose text git would commit all the same."""
        for path in dict.fromkeys(self._sources[archive] for archive in self._leaking):
            message = "Git ignores this file, but not its archive, which holds its older text."
            fix = "add .mb/archive/ to .gitignore; if it was committed: git rm -r --cached .mb/archive"
            yield Finding("exposed-archive", path, 1, message, fix)

    def gaps(self) -> Iterator[Finding]:
        """A warning for each shared file whose digests would reach teammates with no originals."""
        for path in dict.fromkeys(self._sources[archive] for archive in self._withheld):
            message = "Git ignores its archive, so a clone gets the digests and none of the originals."
            fix = "git add --force .mb/archive; `git check-ignore -v .mb/archive/*` names the rule to change"
            yield Finding("ignored-archive", path, 1, message, fix)


# Turn a folded file into the changes that store it, provided that they can be undone.


class Stored(NamedTuple):
    file: BankFile
    """As it will be."""
    archive: Change


def store_folded(bank: Bank, archives: Archives, file: BankFile, folded: Folded, cuts: Cuts) -> Stored | None:
    """None if expanding the result would not give the text back."""
    # What reads as an entry can change with its neighbours, so the archive is made to suit the result.
    unnamed = folded.text()
    outline = read_outline(unnamed, bank.workspace.config.conventions)
    live = live_copies(split_lines(unnamed), outline)
    name, change = archives.add(folded.archive(bank.workspace.bank_name, file.path, live, cuts))

    after = bank.edited(file, folded.text(name))
    named = [d._replace(archive=name) if d.archive == COSTLIEST_NAME else d for d in outline.digests]
    outline = outline._replace(digests=named)
    if expand(after.text, outline, archives.lineage).lines != folded.expansion.lines:
        return None
    bank.remember(after, outline)
    return Stored(after, change)


def store_whole_file(
    bank: Bank, archives: Archives, file: BankFile, expansion: Expansion, tree: Tree, cuts: Cuts
) -> tuple[str, Change]:
    """The name of the archive of a file that leaves the bank, and the change that stores it."""
    return archives.add(whole_file_archive(bank, file, expansion, tree, cuts))
