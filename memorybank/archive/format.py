"""The archive file: a header, a marker for each digest, and the originals as readable Markdown.

Each marker is read by itself, so that damage to one original or one digest spares all the others.
"""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from memorybank.archive.contents import (
    MISSING_PIECE,
    VERSION,
    Anchor,
    Archive,
    Borrowed,
    Cited,
    Damage,
    Part,
    Piece,
    Ref,
    Retirement,
    Slot,
    StandsFor,
    WrittenLine,
    words_hash,
)
from memorybank.errors import MbError, newer_format
from memorybank.markdown.lines import ending, fingerprint, split_lines, with_line_end
from memorybank.words.patterns import regex

# A digest's record as the JSON of a `stands-for` marker. docs/formats.md says what each field means.

MOST_SLOTS = 2_000_000
"""No digest stands for more originals. A forged one could ask for enough to exhaust the memory."""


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


def _runs(slots: Sequence[Slot | Borrowed], own: str, version: int) -> Iterator[object]:
    """Slots that go to one place make one run: `[anchors, ranges]`, and then their turn if they have one."""

    def place_of(slot: Slot | Borrowed) -> tuple[tuple[Anchor, ...], int] | None:
        return (slot.anchors, slot.turn) if isinstance(slot, Slot) else None

    for place, group in itertools.groupby(slots, key=place_of):
        if place is None:
            yield from group
            continue
        anchors, turn = place
        flat = list(itertools.chain(*(anchors[:1] if version == 1 else anchors)))
        ranges = _ranges((slot.ref for slot in group if isinstance(slot, Slot)), own)
        yield [flat or None, ranges, turn] if turn else [flat or None, ranges]


def _citation(cited: Cited, own: str) -> str:
    """`9f3a61c2/4:2` is line 2 of that archive's original 4, and `4:2` the same in this archive."""
    archive = "" if cited.ref.archive in (own, "") else f"{cited.ref.archive}/"
    return f"{archive}{cited.ref.at}:{cited.line}"


def _part_fields(part: Part, own: str, version: int) -> dict[str, Any]:
    """`own` is the name of the archive that the part is in, if it has one yet."""
    runs = list(_runs(part.slots, own, version))
    if version == 1:
        return {"lines": " ".join(line.hash for line in part.written), "runs": runs}
    by_sources: dict[str, list[str]] = defaultdict(list)
    for line in part.written:
        by_sources[" ".join(_citation(cited, own) for cited in line.sources)].append(line.hash)
    fields = {
        "kind": "" if part.kind is StandsFor.HISTORY else part.kind,
        "after": list(part.after),
        "files": list(part.files),
        "runs": runs,
        "lines": {sources: " ".join(hashes) for sources, hashes in by_sources.items()},
    }
    return {name: value for name, value in fields.items() if value}


def _read_slots(runs: list[Any], own: str) -> Iterator[Slot | Borrowed]:
    for run in runs:
        if isinstance(run[0], int):
            yield Borrowed(*map(int, run))
            continue
        place, ranges, turn = run[0] or [], run[1], int(run[2]) if run[2:] else 0
        anchors = tuple(
            Anchor(str(place[at]), int(place[at + 1]), int(place[at + 2])) for at in range(0, len(place), 3)
        )
        for archive, first, end in ranges:
            yield from (Slot(anchors, Ref(str(archive) or own, at), turn) for at in range(first, end))


def _read_citation(text: str, own: str) -> Cited:
    archive, _, place = text.rpartition("/")
    at, line = place.split(":")
    return Cited(Ref(archive or own, int(at)), int(line))


def _read_part(fields: dict[str, Any], own: str, version: int) -> Part:
    """Raises one of Python's own errors if the fields are not those of a digest."""
    slots = list(itertools.islice(_read_slots(fields.get("runs", []), own), MOST_SLOTS + 1))
    if len(slots) > MOST_SLOTS:
        raise ValueError("too many originals")
    written = []
    for citations, hashes in ({"": fields["lines"]} if version == 1 else fields.get("lines", {})).items():
        sources = tuple(_read_citation(citation, own) for citation in citations.split())
        written += [WrittenLine(hashed, sources) for hashed in hashes.split()]
    return Part(
        slots,
        written,
        StandsFor(fields.get("kind", StandsFor.HISTORY)),
        after=tuple(map(str, fields.get("after", ()))),
        files=tuple(map(str, fields.get("files", ()))),
    )


# An original as it stands in an archive file: a marker, and its text in a fence that formatters leave alone.
#
#     <!-- mb:original {"n":0,"key":"5d0c1e7a9b42","words":"a1b2c3","form":"heading","date":"2025-03-17"} -->
#
#     ```text
#     ### 2025-03-17 - Add login
#     ```
#
# Version 1 has the text right below the marker, with no fence.

_LETTER_OF_END = {"\n": "n", "\r\n": "w", "\r": "r", "": "-"}
_END_OF_LETTER = {letter: end for end, letter in _LETTER_OF_END.items()}

_LOOKS_LIKE_A_MARKER = regex(r"^(\\*<!-- mb:)", re.MULTILINE)
_ESCAPED_MARKER = regex(r"^\\(\\*<!-- mb:)", re.MULTILINE)
_OPENING_FENCE = regex(r"\s*(`{3,}|~{3,})[^\n`]*\n")
_FIELDS_IN_VERSION_1 = ("key", "copy", "form", "date", "section", "apart")


def _piece_fields(piece: Piece, line_end: str, version: int) -> dict[str, Any]:
    """What the marker says: all that differs from the defaults."""
    names = _FIELDS_IN_VERSION_1 if version == 1 else set(Piece._fields) - {"text", "damage"}
    defaults = Piece._field_defaults
    fields = {k: v for k, v in piece._asdict().items() if k in names and v != defaults.get(k)}
    if piece.retired:
        fields["retired"] = {name: value for name, value in piece.retired._asdict().items() if value}
    # Git may convert this file's line ends, so the true ones are written out.
    ends = [ending(line) for line in split_lines(piece.text)]
    if any(end != line_end for end in ends):
        fields["ends"] = "".join(_LETTER_OF_END[end] for end in ends)
    return fields


def _piece_body(piece: Piece, version: int) -> str:
    """What stands below the marker."""
    text = "".join(line.rstrip("\r\n") + "\n" for line in split_lines(piece.text))
    text = _LOOKS_LIKE_A_MARKER.sub(r"\\\1", text)
    if version == 1:
        return text
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"\n{fence}text\n{text}{fence}\n" if text else ""


def _out_of_fence(body: str) -> str:
    """The text in the fence. Where the fence is damaged, no word around it is dropped."""
    opening = _OPENING_FENCE.match(body)
    if not opening:
        return body.lstrip("\n")
    text = body[opening.end() :]
    closing = re.search(rf"^{opening[1]}{opening[1][0]}*[ \t]*$\n?", text, re.MULTILINE)
    if not closing:
        return text
    stray = text[closing.end() :]
    return text[: closing.start()] + (stray if stray.strip() else "")


def _with_ends(text: str, letters: str, usual: str) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    if len(letters) != len(lines):  # there were none to write out, or lines have come or gone since
        return "".join(line + usual for line in lines)
    return "".join(line + _END_OF_LETTER[letter] for line, letter in zip(lines, letters, strict=True))


def _damage(piece: Piece) -> Damage:
    if fingerprint(split_lines(piece.text)) == piece.key:
        return Damage.NONE
    if not piece.words:
        return Damage.REFORMATTED_OR_CHANGED
    return Damage.NONE if words_hash(piece.text) == piece.words else Damage.CHANGED


def _read_piece(fields: dict[str, Any], body: str, line_end: str, version: int) -> Piece:
    """Raises one of Python's own errors if the fields are not those of an original."""
    text = body if version == 1 else _out_of_fence(body)
    if version == 1 and fields.get("form") and "ends" not in fields:
        text = text.lstrip("\n")  # a formatter puts a blank line below the marker
    if "<!-- mb:" in text:
        text = _ESCAPED_MARKER.sub(r"\1", text)
    retired = fields.get("retired")
    piece = Piece(
        text=_with_ends(text, fields.get("ends", ""), line_end),
        key=str(fields["key"]),
        copy=int(fields.get("copy", 1)),
        form=str(fields.get("form", "")),
        date=str(fields["date"]) if fields.get("date") else None,
        section=str(fields.get("section", "")),
        apart=bool(fields.get("apart")),
        words=str(fields.get("words", "")),
        scope=tuple(map(str, fields.get("scope", ()))),
        twins={int(line): int(order) for line, order in fields.get("twins", {}).items()},
        copy_of=str(fields.get("copy_of", "")),
        aliases=tuple(map(str, fields.get("aliases", ()))),
        within=str(fields.get("within", "")),
        retired=Retirement(*(str(retired.get(name, "")) for name in Retirement._fields)) if retired else None,
    )
    if piece.date and not re.fullmatch(r"\d{4}-\d\d(?:-\d\d)?", piece.date):
        raise ValueError(piece.date)
    return piece._replace(damage=_damage(piece))


def _unlabelled_piece(body: str, line_end: str, version: int) -> Piece:
    """The text below a marker that cannot be read."""
    piece = _read_piece({"key": "", "form": "undated", "apart": True}, body, line_end, version)
    return piece.with_text(piece.text)._replace(damage=Damage.CHANGED)


# The archive file: a header, a marker for each digest, and the originals as readable Markdown.

_MARKER = regex(r"^<!-- mb:(archive|original|stands-for|end)(?: (.*))? -->[ \t]*$\n?", re.MULTILINE)
_UNREADABLE = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
"""What reading a marker raises if its JSON is not as it was written."""


class _Marked(NamedTuple):
    """A marker, and the text up to the next one."""

    name: str
    fields: str
    body: str


def damaged(name: str, why: str) -> MbError:
    return MbError(
        f".mb/archive/{name}.md is damaged: {why}.", "Get it back from git: git checkout -- .mb/archive"
    )


def _marker(name: str, fields: dict[str, Any]) -> str:
    data = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).replace(">", "\\u003e")
    return f"<!-- mb:{name} {data} -->\n"


def _header(archive: Archive) -> str:
    fields: dict[str, Any] = {"version": archive.version, "bank": archive.bank, "file": archive.file}
    fields["ends"] = _LETTER_OF_END[archive.line_end]
    if archive.whole_file:
        fields |= {"whole_file": True, "bom": archive.byte_order_mark}
    return _marker("archive", fields)


def render_archive(archive: Archive, name: str = "") -> str:
    """In the archive's own version, since `mb forget` rewrites old ones. `name` is that of such a one."""
    version = archive.version
    digests, originals = [], []
    for number, part in enumerate(archive.parts, 1):
        fields = _part_fields(part, name, version) if part else {"runs": None}
        digests.append(_marker("stands-for", fields if version == 1 else {"n": number} | fields))
    for number, piece in enumerate(archive.pieces):
        if piece.damage is not Damage.MISSING:
            fields = _piece_fields(piece, archive.line_end, version)
            marker = _marker("original", fields if version == 1 else {"n": number} | fields)
            originals.append(marker + _piece_body(piece, version))
    file = " ".join(archive.file.split())
    if version == 1:
        notice = f"Archived from `{file}`. Do not edit: `mb restore` reads it back.\n\n"
        return "".join([_header(archive), notice, *originals, *digests, "<!-- mb:end -->\n"])
    # The digests come first, where they outlast the file's being cut short.
    return "\n".join([_header(archive), f"Originals from `{file}`. Do not edit.\n", *digests, *originals])


def _in_order(numbered: dict[int, Any], first: int, absent: object) -> list[Any]:
    return [numbered.get(number, absent) for number in range(first, max(numbered, default=first - 1) + 1)]


def _number(fields: dict[str, Any], following: int, most: int) -> int:
    """A marker's own number, so that losing one does not shift the others. Version 1 has none."""
    number = int(fields.get("n", following))
    if not following <= number <= most:
        raise ValueError(number)
    return number


def _read_pieces(markers: list[_Marked], line_end: str, version: int, most: int) -> list[Piece]:
    pieces: dict[int, Piece] = {}
    number = -1
    for marked in markers:
        try:
            fields = json.loads(marked.fields)
            piece = _read_piece(fields, marked.body, line_end, version)
            number = _number(fields, number + 1, most)
        except _UNREADABLE:
            piece, number = _unlabelled_piece(marked.body, line_end, version), number + 1
        pieces[number] = piece
    return _in_order(pieces, 0, MISSING_PIECE)


def _read_parts(markers: list[_Marked], name: str, version: int, most: int) -> list[Part | None]:
    parts: dict[int, Part | None] = {}
    number = 0
    for marked in markers:
        try:
            fields = json.loads(marked.fields)
            part: Part | None = _read_part(fields, name, version)
            number = _number(fields, number + 1, most)
        except _UNREADABLE:
            part, number = None, number + 1
        parts[number] = part
    return _in_order(parts, 1, None)


def parse_archive(name: str, text: str) -> Archive:
    """Raises only if the header is damaged, or is of a later version."""
    _, *split = _MARKER.split(with_line_end(text))
    markers = [_Marked(*split[at : at + 3]) for at in range(0, len(split), 3)]
    if not markers or markers[0].name != "archive":
        raise damaged(name, "its first line is gone")
    try:
        header = json.loads(markers[0].fields)
        if (version := int(header["version"])) > VERSION:
            raise newer_format(f".mb/archive/{name}.md", version)
        bank, file, line_end = str(header["bank"]), str(header["file"]), _END_OF_LETTER[header["ends"]]
        byte_order_mark = bytes.fromhex(header.get("bom", "")).hex()
    except _UNREADABLE:
        raise damaged(name, "its first line has been changed") from None
    pieces = _read_pieces([m for m in markers if m.name == "original"], line_end, version, len(text))
    parts = _read_parts([m for m in markers if m.name == "stands-for"], name, version, len(text))
    return Archive(bank, file, line_end, pieces, parts, "whole_file" in header, byte_order_mark, version)
