"""The archive file. docs/formats.md says what each field means.

    <!-- mb:archive {"version":3,"bank":"memory-bank","file":"progress.md"} -->

    ```text
    digest {"n":1,"runs":[{"level":3,"of":[["",0,1]]}],"lines":{"":"0b1f5c3e","0":"77aa01d9"}}
    original {"n":0,"form":"heading","date":"2025-03-17","words":"23779d"}
    | ### 2025-03-17 - Add login
    |
    ```

Formatters leave a fence alone. With `|` before each line, git never takes an archive for a renamed file, and
no text can pass for a field. Each item is read by itself, so that damage to one spares the others.
"""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from memorybank.archive.contents import (
    MISSING_PIECE,
    UNDATED,
    VERSION,
    Archive,
    Borrowed,
    Damage,
    LineAnchor,
    Neighbour,
    Part,
    Piece,
    Place,
    Ref,
    Retirement,
    Slot,
    StandsFor,
    WrittenLine,
    words_hash,
)
from memorybank.archive.old_formats import old_items, old_run
from memorybank.errors import MbError, newer_format
from memorybank.markdown.lines import ending, fenced, fingerprint, split_lines, with_line_end
from memorybank.words.patterns import regex

MOST_SLOTS = 2_000_000
"""No digest stands for more originals. A forged one could ask for enough to exhaust the memory."""

_HEADER = regex(r"^<!-- mb:archive (.*) -->[ \t]*$", re.MULTILINE)
_ITEM = regex(r"^(original|digest) (.*)\n?", re.MULTILINE)
_FENCE = regex(r"^ *(?:`{3,}\w*)? *$\n?", re.MULTILINE)
"""Or a blank line beside it."""
_BAR = regex(r"^\| ?", re.MULTILINE)
_LETTER_OF_END = {"\n": "n", "\r\n": "w", "\r": "r", "": "-"}
_END_OF_LETTER = {letter: end for end, letter in _LETTER_OF_END.items()}
_UNREADABLE = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
"""What reading an item raises if its JSON is not as it was written."""

Fields = dict[str, Any]
Item = TypeVar("Item")


def damaged(name: str, why: str) -> MbError:
    return MbError(
        f".mb/archive/{name}.md is damaged: {why}.", "Get it back from git: git checkout -- .mb/archive"
    )


# Writing. What has its default value is left out.


def _json(fields: Fields) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).replace(">", "\\u003e")


def _unusual(record: Piece | Place | Retirement) -> Fields:
    defaults = record._field_defaults
    return {name: value for name, value in record._asdict().items() if value != defaults.get(name)}


def _ranges(refs: Iterable[Ref], own: str) -> list[list[str | int]]:
    """References that follow each other, as `[archive, first, end]`."""
    ranges: list[list[str | int]] = []
    for archive, at in refs:
        name = "" if archive == own else archive
        if ranges and ranges[-1][0] == name and ranges[-1][2] == at:
            ranges[-1][2] = at + 1
        else:
            ranges.append([name, at, at + 1])
    return ranges


def _runs(slots: Sequence[Slot | Borrowed], own: str) -> Iterator[object]:
    """Slots that go to one place make one run."""

    def place_of(slot: Slot | Borrowed) -> tuple[Place, int] | None:
        return (slot.place, slot.turn) if isinstance(slot, Slot) else None

    for shared, group in itertools.groupby(slots, key=place_of):
        if shared is None:
            yield from group
            continue
        place, turn = shared
        run = _unusual(place) | {"of": _ranges((slot.ref for slot in group if isinstance(slot, Slot)), own)}
        yield run | {"turn": turn} if turn else run


def _citation(ref: Ref, own: str) -> str:
    """`9f3a61c2/4` is that archive's original 4, and `4` this archive's."""
    return str(ref.at) if ref.archive in (own, "") else f"{ref.archive}/{ref.at}"


def _part_fields(part: Part, own: str) -> Fields:
    """`own` is the name of the archive that the part is in, if it has one yet."""
    by_sources: dict[str, list[str]] = defaultdict(list)
    for line in part.written:
        by_sources[" ".join(_citation(ref, own) for ref in line.sources)].append(line.hash)
    fields = {
        "kind": "" if part.kind is StandsFor.HISTORY else part.kind,
        "after": list(part.after),
        "files": list(part.files),
        "runs": list(_runs(part.slots, own)),
        "headings": " ".join(part.headings),
        "room": part.room,
        "notes": " ".join(part.notes),
        "lines": {sources: " ".join(hashes) for sources, hashes in by_sources.items()},
    }
    return {name: value for name, value in fields.items() if value}


def _piece_fields(piece: Piece, line_end: str) -> Fields:
    fields = _unusual(piece._replace(damage=Damage.NONE))
    lines = split_lines(fields.pop("text"))
    if piece.words and piece.key == fingerprint(lines):
        del fields["key"]
    if piece.erased:  # so that two branches which forget different lines of it write the same here
        fields.pop("words", None)
    if piece.retired:
        fields["retired"] = _unusual(piece.retired)
    # Git may convert this file's line ends, so the true ones are written out.
    if any(ending(line) != line_end for line in lines):
        fields["ends"] = "".join(_LETTER_OF_END[ending(line)] for line in lines)
    return fields


def _header(archive: Archive) -> str:
    fields: Fields = {"version": VERSION, "bank": archive.bank, "file": archive.file}
    if archive.line_end != "\n":
        fields["ends"] = _LETTER_OF_END[archive.line_end]
    if archive.whole_file:
        fields |= {"whole_file": True, "bom": archive.byte_order_mark}
    if archive.version != VERSION:
        fields["from"] = archive.version
    return f"<!-- mb:archive {_json(fields)} -->"


def _item(kind: str, number: int, fields: Fields) -> str:
    return f"{kind} {_json({'n': number} | fields)}"


def render_archive(archive: Archive, name: str = "") -> str:
    """`name` is that of an archive which is written again, with text taken out."""
    lines = []
    # The digests come first, where they outlast the file's being cut short.
    for number, part in enumerate(archive.parts, 1):
        lines.append(_item("digest", number, _part_fields(part, name) if part else {"runs": None}))
    for number, piece in enumerate(archive.pieces):
        if piece.damage is not Damage.MISSING:
            lines.append(_item("original", number, _piece_fields(piece, archive.line_end)))
            bare = (line.rstrip("\r\n") for line in split_lines(piece.text))
            lines += [f"| {line}" if line else "|" for line in bare]
    text = "".join(f"{line}\n" for line in lines)
    return f"{_header(archive)}\n\n{fenced(text)}\n"


# Reading.


def _items(text: str) -> Iterator[tuple[str, str, str]]:
    """The kind, the JSON and the text of each. A line that has lost its `|` is text all the same."""
    _, *split = _ITEM.split(text)
    for kind, fields, body in zip(split[::3], split[1::3], split[2::3], strict=True):
        yield kind, fields, _BAR.sub("", _FENCE.sub("", body))


def _neighbour(fields: Sequence[Any] | None) -> Neighbour | None:
    return Neighbour(str(fields[0]), int(fields[1]), int(fields[2])) if fields else None


def _read_slots(runs: list[Any], own: str) -> Iterator[Slot | Borrowed]:
    for run in runs:
        if isinstance(run, list) and isinstance(run[0], int):
            yield Borrowed(*map(int, run))
            continue
        fields = old_run(run) if isinstance(run, list) else run
        place = Place(
            level=int(fields.get("level", 0)),
            under=tuple(map(str, fields["under"])) if "under" in fields else None,
            above=_neighbour(fields.get("above")),
            below=_neighbour(fields.get("below")),
            holds=bool(fields.get("holds")),
            anchors=tuple(
                LineAnchor(str(line), int(n), int(by)) for line, n, by in fields.get("anchors", ())
            ),
        )
        turn = int(fields.get("turn", 0))
        for archive, first, end in fields["of"]:
            yield from (Slot(place, Ref(str(archive) or own, at), turn) for at in range(first, end))


def _read_citation(text: str, own: str) -> Ref:
    archive, _, at = text.rpartition("/")
    return Ref(archive or own, int(at.partition(":")[0]))  # version 2 adds a line


def _read_part(fields: Fields, own: str) -> Part:
    slots = list(itertools.islice(_read_slots(fields.get("runs", []), own), MOST_SLOTS + 1))
    if len(slots) > MOST_SLOTS:
        raise ValueError("too many originals")
    lines, written = fields.get("lines", {}), []
    for citations, hashes in ({"": lines} if isinstance(lines, str) else lines).items():
        sources = tuple(_read_citation(citation, own) for citation in citations.split())
        written += [WrittenLine(hashed, sources) for hashed in hashes.split()]
    return Part(
        slots,
        written,
        StandsFor(fields.get("kind", StandsFor.HISTORY)),
        after=tuple(map(str, fields.get("after", ()))),
        files=tuple(map(str, fields.get("files", ()))),
        headings=tuple(fields.get("headings", "").split()),
        room=int(fields.get("room", 0)),
        notes=tuple(fields.get("notes", "").split()),
    )


def _with_ends(text: str, letters: str, usual: str) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    if len(letters) != len(lines):  # there were none to write out, or lines have come or gone since
        return "".join(line + usual for line in lines)
    return "".join(line + _END_OF_LETTER[letter] for line, letter in zip(lines, letters, strict=True))


def _damage(piece: Piece, key: str) -> Damage:
    """`key` is the one that is stored, if any."""
    if piece.words:
        return Damage.NONE if words_hash(piece.text) == piece.words else Damage.CHANGED
    return Damage.NONE if fingerprint(split_lines(piece.text)) == key else Damage.REFORMATTED_OR_CHANGED


def _read_piece(fields: Fields, body: str, line_end: str) -> Piece:
    text, retired = _with_ends(body, fields.get("ends", ""), line_end), fields.get("retired")
    key = str(fields.get("key", ""))
    piece = Piece(
        text=text,
        key=key or fingerprint(split_lines(text)),
        copy=int(fields.get("copy", 1)),
        form=str(fields.get("form", "")),
        date=str(fields["date"]) if fields.get("date") else None,
        section=str(fields.get("section", "")),
        apart=bool(fields.get("apart")),
        words=words_hash(text) if fields.get("erased") else str(fields.get("words", "")),
        scope=tuple(map(str, fields.get("scope", ()))),
        twins={int(line): int(order) for line, order in fields.get("twins", {}).items()},
        copy_of=str(fields.get("copy_of", "")),
        aliases=tuple(map(str, fields.get("aliases", ()))),
        within=str(fields.get("within", "")),
        retired=Retirement(*(str(retired.get(name, "")) for name in Retirement._fields)) if retired else None,
        erased=bool(fields.get("erased")),
    )
    if piece.date and not re.fullmatch(r"\d{4}-\d\d(?:-\d\d)?", piece.date):
        raise ValueError(piece.date)
    return piece._replace(damage=_damage(piece, key))


def _unlabelled_piece(body: str, line_end: str) -> Piece:
    """The text below fields that cannot be read."""
    piece = Piece("", "", form=UNDATED, apart=True).with_text(_with_ends(body, "", line_end))
    return piece._replace(damage=Damage.CHANGED)


def _numbered(
    items: Iterable[tuple[str, str]],
    numbers: range,
    read: Callable[[Fields, str], Item],
    salvage: Callable[[str], Item],
    absent: Item,
) -> list[Item]:
    """Each item has its own number, so that losing one does not shift the others."""
    found: dict[int, Item] = {}
    following = numbers.start
    for json_text, body in items:
        try:
            fields = json.loads(json_text)
            number = int(fields.get("n", following))
            if not following <= number < numbers.stop:
                raise ValueError(number)
            found[number] = read(fields, body)
        except _UNREADABLE:
            number = following
            found[number] = salvage(body)
        following = number + 1
    return [found.get(number, absent) for number in range(numbers.start, following)]


def parse_archive(name: str, text: str) -> Archive:
    """Raises only if the header is damaged, or is of a later version."""
    text = with_line_end(text)
    if not (marker := _HEADER.search(text)):
        raise damaged(name, "its first line is gone")
    try:
        header = json.loads(marker[1])
        if (version := int(header["version"])) > VERSION:
            raise newer_format(f".mb/archive/{name}.md", version)
        bank, file, end = str(header["bank"]), str(header["file"]), _END_OF_LETTER[header.get("ends", "n")]
        byte_order_mark = bytes.fromhex(header.get("bom", "")).hex()
        first_version = int(header.get("from", version))
    except _UNREADABLE:
        raise damaged(name, "its first line has been changed") from None
    items = list(_items(text) if version == VERSION else old_items(text, version))
    pieces = _numbered(
        ((fields, body) for kind, fields, body in items if kind == "original"),
        range(len(text)),
        read=lambda fields, body: _read_piece(fields, body, end),
        salvage=lambda body: _unlabelled_piece(body, end),
        absent=MISSING_PIECE,
    )
    parts: list[Part | None] = _numbered(
        ((fields, body) for kind, fields, body in items if kind == "digest"),
        range(1, len(text)),
        read=lambda fields, _: _read_part(fields, name),
        salvage=lambda _: None,
        absent=None,
    )
    return Archive(bank, file, end, pieces, parts, "whole_file" in header, byte_order_mark, first_version)
