"""The archive file: a header, a marker for each digest, and the originals as readable Markdown.

Each marker is read by itself, so that damage to one original or one digest spares all the others.
"""

import json
import re
from typing import Any, NamedTuple

from memorybank.archive.contents import MISSING_PIECE, VERSION, Archive, Damage, Part, Piece
from memorybank.archive.part_fields import part_fields, read_part
from memorybank.archive.piece_text import (
    END_OF_LETTER,
    LETTER_OF_END,
    piece_body,
    piece_fields,
    read_piece,
    unlabelled_piece,
)
from memorybank.errors import MbError, newer_format
from memorybank.markdown.lines import with_line_end

_MARKER = re.compile(r"^<!-- mb:(archive|original|stands-for|end)(?: (.*))? -->[ \t]*$\n?", re.MULTILINE)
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
    fields["ends"] = LETTER_OF_END[archive.line_end]
    if archive.whole_file:
        fields |= {"whole_file": True, "bom": archive.byte_order_mark}
    return _marker("archive", fields)


def render_archive(archive: Archive, name: str = "") -> str:
    """In the archive's own version, since `mb forget` rewrites old ones. `name` is that of such a one."""
    version = archive.version
    digests, originals = [], []
    for number, part in enumerate(archive.parts, 1):
        fields = part_fields(part, name, version) if part else {"runs": None}
        digests.append(_marker("stands-for", fields if version == 1 else {"n": number} | fields))
    for number, piece in enumerate(archive.pieces):
        if piece.damage is not Damage.MISSING:
            fields = piece_fields(piece, archive.line_end, version)
            marker = _marker("original", fields if version == 1 else {"n": number} | fields)
            originals.append(marker + piece_body(piece, version))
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
            piece = read_piece(fields, marked.body, line_end, version)
            number = _number(fields, number + 1, most)
        except _UNREADABLE:
            piece, number = unlabelled_piece(marked.body, line_end, version), number + 1
        pieces[number] = piece
    return _in_order(pieces, 0, MISSING_PIECE)


def _read_parts(markers: list[_Marked], name: str, version: int, most: int) -> list[Part | None]:
    parts: dict[int, Part | None] = {}
    number = 0
    for marked in markers:
        try:
            fields = json.loads(marked.fields)
            part: Part | None = read_part(fields, name, version)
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
        bank, file, line_end = str(header["bank"]), str(header["file"]), END_OF_LETTER[header["ends"]]
        byte_order_mark = bytes.fromhex(header.get("bom", "")).hex()
    except _UNREADABLE:
        raise damaged(name, "its first line has been changed") from None
    pieces = _read_pieces([m for m in markers if m.name == "original"], line_end, version, len(text))
    parts = _read_parts([m for m in markers if m.name == "stands-for"], name, version, len(text))
    return Archive(bank, file, line_end, pieces, parts, "whole_file" in header, byte_order_mark, version)
