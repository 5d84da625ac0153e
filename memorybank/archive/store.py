"""The files in `.mb/archive/`."""

import contextlib
import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from memorybank.archive.contents import (
    FORGOTTEN_PIECE,
    NAME,
    UNDATED,
    Archive,
    Piece,
    Ref,
    Retired,
    retired_from_json,
)
from memorybank.bank.bank import LARGEST_BANK, Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import Change, TextFile, decode, read_text
from memorybank.bank.tombstones import lift_tombstone
from memorybank.errors import MbError
from memorybank.markdown.lines import line_end, short_hash, split_lines, with_line_end
from memorybank.markdown.outline import Entry, entry_from_json
from memorybank.words.secrets import find_secrets

if TYPE_CHECKING:
    from memorybank.archive.lineage import Lineage
    from memorybank.archive.old_formats import Coverage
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

    @property
    def forgotten(self) -> frozenset[str]:
        return self._bank.tombstones.ids

    @functools.cached_property
    def lineage(self) -> "Lineage":
        from memorybank.archive.lineage import Lineage

        return Lineage(self.load)

    def is_own(self, archive: Archive) -> bool:
        """Two banks with one root share the folder."""
        return self._bank.workspace.was_called(archive.bank)

    def other_banks(self) -> set[str]:
        """The banks with the same root that have archives."""
        banks = set()
        for name in self.names:
            with contextlib.suppress(MbError):
                if not self.is_own(archive := self.stored(name)):
                    banks.add(archive.bank)
        return banks

    def of_whole_file(self, path: str) -> list[str]:
        """The archives of each time that a file went whole."""
        found = []
        for name in self.names:
            with contextlib.suppress(MbError):
                archive = self.stored(name)
                if archive.whole_file and archive.file == path and self.is_own(archive):
                    found.append(name)
        return found

    def file(self, name: str) -> TextFile:
        if name not in self._files:
            if not NAME.fullmatch(name):
                raise MbError("A digest points at something that is not an archive.", "Get it back from git.")
            path = self._bank.workspace.state(f"archive/{name}.md")
            self._files[name] = read_text(path, f".mb/archive/{name}.md", LARGEST_BANK)
        return self._files[name]

    def supply(self, name: str, data: bytes | None) -> None:
        """Read an archive that is not on disk from these bytes."""
        self._files[name] = TextFile(self.file(name).path, data, decode(data or b"", name))

    def key(self, name: str) -> str:
        """Changes whenever the archive does."""
        on_disk = name not in self._files and self._bank.archive_keys.get(f"{name}.md")
        return on_disk or content_key(self.file(name).data or b"")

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

    def _retired_in(self, name: str) -> list[Retired]:
        archive, found = self.stored(name), []
        for at, piece in enumerate(archive.pieces):
            if piece.retired and self.is_own(archive) and (entry := _entry_in(piece)):
                text = with_line_end(piece.text).strip("\n") + "\n"
                place = _place_id(piece) if piece.form == UNDATED else ""
                found.append(
                    Retired(Ref(name, at), archive.file, text, piece.copy, entry, piece.retired, place)
                )
        return found

    @functools.cached_property
    def retired(self) -> list[Retired]:
        """All closed and edited text, the oldest first.

        Every command needs it, and each closure makes an archive, so only those that are new are parsed.
        """
        if not self.names:
            return []
        found: list[Retired] = []
        with self._bank.cache.by_part("retired", "") as recall:
            for name in self.names:
                with contextlib.suppress(MbError):
                    rows = recall(name + self.key(name), functools.partial(self._retired_in, name))
                    found += map(retired_from_json, rows)
        found.sort(key=lambda each: (each.retirement.on, each.copy))
        return [each for each in found if each.entry.id not in self.forgotten]

    @functools.cached_property
    def coverage(self) -> "Coverage | None":
        """The closures that versions 1 and 2 stored, if there are any."""
        if not any(each.retirement.key for each in self.retired):
            return None
        from memorybank.archive.old_formats import Coverage

        return Coverage(self.retired)

    def load(self, name: str) -> Archive:
        """The archive without forgotten or closed text, which a branch that did not know may have put in.

        `stored` gives it with that text.
        """
        if not self.forgotten and not self.coverage:
            return self.stored(name)
        if name not in self._loaded:
            stored = self.stored(name)
            pieces = [self.coverage.remainder(stored, p) if self.coverage else p for p in stored.pieces]
            for at, entry in enumerate(self.entries(name) if self.forgotten else ()):
                if entry and self.forgotten.intersection(entry.all_ids) and is_named_whole(stored.pieces[at]):
                    pieces[at] = FORGOTTEN_PIECE._replace(erased=True)
            self._loaded[name] = stored._replace(pieces=pieces)
        return self._loaded[name]

    def add(self, archive: Archive) -> tuple[str, Change]:
        """The archive's name, which comes from its content, and the change that stores it."""
        from memorybank.archive.format import parse_archive, render_archive

        text = render_archive(archive)
        for salt in itertools.count():
            name = short_hash(text + "\n" * salt, 8)
            file = self.file(name)
            if not file.exists or with_line_end(file.text) == text:
                break
        self._parsed[name] = parse_archive(name, text)
        change = file.changed_to(file.text or text)
        self._files[name] = TextFile(file.path, change.after, file.text or text)
        return name, change

    def remembering(self, ids: Iterable[str]) -> list[Change]:
        """The changes that lift any tombstones on text which is written again."""
        lifted = sorted(self.forgotten.intersection(ids))
        return [lift_tombstone(self._bank.workspace, id, self.other_banks()) for id in lifted]

    def rewrite(self, name: str, archive: Archive) -> Change:
        """The change that takes text out of an archive. It keeps its name, which digests know it by."""
        from memorybank.archive.format import render_archive

        file = self.file(name)
        text = with_line_end(render_archive(archive, name), line_end(file.text))
        change = file.changed_to(text)
        self._parsed[name], self._files[name] = archive, TextFile(file.path, change.after, text)
        return change

    def without_credentials(self, values: Collection[str], pending: Sequence[Change]) -> list[Change]:
        """The `pending` changes to archives, and those that mask these credentials in all of this bank's."""
        changes = {change.path.stem: change for change in pending}
        for name in dict.fromkeys([*changes, *self.names]):
            with contextlib.suppress(MbError):
                archive = self.stored(name)
                masked = archive.without_credentials(values)
                if self.is_own(archive) and masked != archive:
                    change = self.rewrite(name, masked)
                    changes[name] = change._replace(before=changes.get(name, change).before)
        return list(changes.values())

    def mentions(self, text: str) -> bool:
        """Whether an archive that was read has this text, even one that is damaged or another bank's."""
        return any(with_line_end(text) in with_line_end(file.text) for file in self._files.values())

    def credentials(self, name: str) -> list[tuple[int, int]]:
        """The number of the original, and the line in it, of each credential in an archive."""

        def find() -> list[tuple[int, int]]:
            return [
                (at, len(split_lines(piece.text[: secret.start + 1])) - 1)
                for at, piece in enumerate(self.stored(name).pieces)
                for secret in find_secrets(piece.text)
            ]

        found: list[tuple[int, int]] = self._bank.cache.memo("credentials", name, self.key(name), find)
        return found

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
    """Whether the id of its entry means all of it. Undated text goes by its first block's place id."""
    return piece.form != UNDATED or not piece.words


def piece_tree(piece: Piece, entry: Entry | None = None, file: str = "") -> "Tree":
    """The blocks of an original. `entry` is from `Archives.entries`."""
    from memorybank.markdown.ids import Origin
    from memorybank.markdown.tree import fragment_tree

    entry = None if piece.form == UNDATED else entry
    return fragment_tree(piece.text, entry, Origin(piece.scope, piece.twins), file=file)


def _place_id(piece: Piece) -> str:
    """That of its first block."""
    tree = piece_tree(piece)
    return tree.place_ids[tree.blocks[0]] if tree.blocks else ""


def _entry_in(piece: Piece) -> Entry | None:
    from memorybank.markdown.lines import first_line_title
    from memorybank.markdown.outlining import read_fragment

    if not piece.form or not piece.text.strip():
        return None
    entry = read_fragment(piece.text) if piece.form != UNDATED else None
    entry = entry or Entry("", 0, 1, 1, piece.form, None, first_line_title(piece.text))
    # Its date, section and extent were settled by the file that it stood in.
    id = entry.id if entry.category and not entry.only_closes else piece.key[:8]
    if not is_named_whole(piece):
        id = _place_id(piece) or id
    if piece.retired and piece.retired.id:
        id = piece.retired.id
    # The first release archived an entry together with its additions. Restored, it has the id of its lead.
    aliases = (entry.id,) if entry.lead_end < entry.end else tuple(piece.aliases)
    return entry._replace(id=id, date=piece.date, section=piece.section, aliases=aliases, within=piece.within)
