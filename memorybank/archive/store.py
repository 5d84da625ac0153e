"""The files in `.mb/archive/`."""

import contextlib
import functools
import itertools
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from memorybank.archive.contents import FORGOTTEN_PIECE, NAME, UNDATED, Archive, Piece, Ref
from memorybank.archive.retired import Coverage, Retired, retired_from_json
from memorybank.bank.bank import LARGEST_BANK, Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import Change, TextFile, read_text
from memorybank.bank.tombstones import forgotten_ids
from memorybank.errors import MbError
from memorybank.markdown.lines import short_hash, with_line_end
from memorybank.markdown.outline import Entry, entry_from_json

if TYPE_CHECKING:
    from memorybank.archive.lineage import Lineage
    from memorybank.markdown.tree import Tree


class Archives:
    """Each is read when it is first asked for, so a bank that has none pays for no import."""

    def __init__(self, bank: Bank, without: Collection[str] = ()) -> None:
        """`without` names archives that are about to be deleted."""
        self._bank, self._without = bank, without
        self._files: dict[str, TextFile] = {}
        self._parsed: dict[str, Archive] = {}
        self._loaded: dict[str, Archive] = {}
        self._entries: dict[str, list[Entry | None]] = {}

    @functools.cached_property
    def names(self) -> list[str]:
        stems = (name.removesuffix(".md") for name in self._bank.workspace.listing("archive"))
        return [name for name in stems if NAME.fullmatch(name) and name not in self._without]

    @functools.cached_property
    def forgotten(self) -> frozenset[str]:
        """The ids that `mb forget` has deleted from this bank."""
        return forgotten_ids(self._bank.workspace)

    @functools.cached_property
    def lineage(self) -> "Lineage":
        from memorybank.archive.lineage import Lineage

        return Lineage(self.load)

    def is_own(self, archive: Archive) -> bool:
        """Two banks with one root share the folder. An archive whose bank has been renamed is anyone's."""
        workspace = self._bank.workspace
        return archive.bank == workspace.bank_name or not workspace.inside(archive.bank).is_dir()

    def other_banks(self, in_use: Collection[str] = ()) -> set[str]:
        """The banks with the same root that have archives, other than those `in_use` by this one."""
        banks = set()
        for name in set(self.names).difference(in_use):
            with contextlib.suppress(MbError):
                if not self.is_own(archive := self.stored(name)):
                    banks.add(archive.bank)
        return banks

    def file(self, name: str) -> TextFile:
        if name not in self._files:
            if not NAME.fullmatch(name):
                raise MbError("A digest points at something that is not an archive.", "Get it back from git.")
            path = self._bank.workspace.state(f"archive/{name}.md")
            self._files[name] = read_text(path, f".mb/archive/{name}.md", LARGEST_BANK)
        return self._files[name]

    def key(self, name: str) -> str:
        """Changes whenever the archive does."""
        return content_key(self.file(name).data or b"")

    def stored(self, name: str) -> Archive:
        """The archive as its file has it."""
        if name not in self._parsed:
            from memorybank.archive.format import parse_archive

            if not self.file(name).exists:
                raise MbError(
                    f"The archive .mb/archive/{name}.md is missing.",
                    "Run `mb check --repair`, or commit .mb/archive/ where `mb compress` was run.",
                )
            self._parsed[name] = parse_archive(name, self.file(name).text)
        return self._parsed[name]

    def _retired_in(self, name: str) -> Iterator[Retired]:
        archive = self.stored(name)
        if self.is_own(archive) and any(piece.retired for piece in archive.pieces):
            for at, piece in enumerate(archive.pieces):
                if piece.retired and (entry := _entry_in(piece)):
                    text = with_line_end(piece.text).strip("\n") + "\n"
                    yield Retired(Ref(name, at), archive.file, text, piece.copy, entry, piece.retired)

    @functools.cached_property
    def retired(self) -> list[Retired]:
        """All closed and edited text, the oldest first.

        Every command needs it, and each closure makes an archive, so only those that are new are read.
        An archive's name comes from its content, which only `mb forget` changes.
        """
        cache, key = self._bank.cache, content_key(*sorted(self.forgotten))
        rows = (cache.get("retired", "", key) if self.names else None) or {}
        if new_names := [name for name in self.names if name not in rows]:
            for name in new_names:
                with contextlib.suppress(MbError):
                    rows[name] = list(self._retired_in(name))
            cache.put("retired", "", key, rows)
        found = [
            row if isinstance(row, Retired) else retired_from_json(row)
            for name in self.names
            for row in rows.get(name, ())
        ]
        found.sort(key=lambda each: (each.retirement.on, each.copy))
        return [each for each in found if each.entry.id not in self.forgotten]

    @functools.cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.retired)

    def load(self, name: str) -> Archive:
        """The archive without forgotten or closed text, which a branch that did not know may have put in.

        `stored` gives it with that text.
        """
        if not self.forgotten and not self.coverage:
            return self.stored(name)
        if name not in self._loaded:
            stored = self.stored(name)
            pieces = [self.coverage.remainder(stored.file, piece) for piece in stored.pieces]
            for at, entry in enumerate(self.entries(name) if self.forgotten else ()):
                is_forgotten = entry and self.forgotten.intersection(entry.all_ids)
                if is_forgotten and is_named_whole(stored.pieces[at]):
                    pieces[at] = FORGOTTEN_PIECE
            self._loaded[name] = stored._replace(pieces=pieces)
        return self._loaded[name]

    def _renumbered(self, archive: Archive) -> Archive:
        """Words that were closed and then written again get a number that the closure does not cover."""
        pieces = list(archive.pieces)
        for at, piece in enumerate(pieces):
            covered = 0 if piece.retired else self.coverage.last_covered_copy(archive.file, piece)
            if 0 < piece.copy <= covered:
                known = itertools.chain(pieces, *(other.pieces for other in self._parsed.values()))
                taken = [other.copy for other in known if other.key == piece.key]
                pieces[at] = piece._replace(copy=max(covered, *taken) + 1)
        return archive._replace(pieces=pieces)

    def add(self, archive: Archive) -> tuple[str, Change]:
        """The archive's name, which comes from its content, and the change that stores it."""
        from memorybank.archive.format import parse_archive, render_archive

        text = render_archive(self._renumbered(archive) if self.coverage else archive)
        for salt in itertools.count():
            name = short_hash(text + "\n" * salt, 8)
            file = self.file(name)
            if not file.exists or with_line_end(file.text) == text:
                break
        self._parsed[name] = parse_archive(name, text)
        change = file.changed_to(file.text or text)
        self._files[name] = TextFile(file.path, change.after, file.text or text)
        return name, change

    def entries(self, name: str) -> list[Entry | None]:
        """For each of the archive's originals, the entry that stands for it in lists."""

        def read() -> list[Entry | None]:
            return [_entry_in(piece) for piece in self.stored(name).pieces]

        if name not in self._entries:
            rows = self._bank.cache.memo("archive", name, self.key(name), read)
            self._entries[name] = [row and entry_from_json(row) for row in rows]
        return self._entries[name]

    def all_entries(self) -> Iterator[Entry]:
        """The entries of every archive that can be read, whether or not a digest points at them."""
        for name in self.names:
            with contextlib.suppress(MbError):
                yield from filter(None, self.entries(name))


def is_named_whole(piece: Piece) -> bool:
    """Whether the id of its entry means all of it. Undated text goes by its first block's id."""
    return piece.form != UNDATED or not piece.words


def piece_tree(piece: Piece, entry: Entry | None = None) -> "Tree":
    """The blocks of an original, with the ids that they had live. `entry` is from `Archives.entries`."""
    from memorybank.markdown.ids import Origin
    from memorybank.markdown.tree import fragment_tree

    return fragment_tree(
        piece.text, None if piece.form == UNDATED else entry, Origin(piece.scope, piece.twins)
    )


def _entry_in(piece: Piece) -> Entry | None:
    from memorybank.markdown.inline import first_line_title
    from memorybank.markdown.outlining import read_fragment

    if not piece.form or not piece.text.strip():
        return None
    entry = read_fragment(piece.text) if piece.form != UNDATED else None
    entry = entry or Entry("", 0, 1, 1, piece.form, None, first_line_title(piece.text))
    # Its date, section and extent were settled by the file that it stood in.
    id = entry.id if entry.category and not entry.only_closes else piece.key[:8]
    if not is_named_whole(piece):
        tree = piece_tree(piece)
        id = tree.ids[tree.blocks[0]] if tree.blocks else id
    if piece.retired and piece.retired.id:
        id = piece.retired.id
    # The first release archived an entry together with its additions. Restored, it has the id of its lead.
    aliases = (entry.id,) if entry.lead_end < entry.end else tuple(piece.aliases)
    return entry._replace(id=id, date=piece.date, section=piece.section, aliases=aliases, within=piece.within)
