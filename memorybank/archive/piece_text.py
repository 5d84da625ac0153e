"""An original as it stands in an archive file: a marker, and its text in a fence that formatters leave alone.

    <!-- mb:original {"n":0,"key":"5d0c1e7a9b42","words":"a1b2c3","form":"heading","date":"2025-03-17"} -->

    ```text
    ### 2025-03-17 - Add login
    ```

Version 1 has the text right below the marker, with no fence.
"""

import re
from typing import Any

from memorybank.archive.contents import Damage, Piece, Retirement, words_hash
from memorybank.markdown.lines import ending, fingerprint, split_lines

LETTER_OF_END = {"\n": "n", "\r\n": "w", "\r": "r", "": "-"}
END_OF_LETTER = {letter: end for end, letter in LETTER_OF_END.items()}

_LOOKS_LIKE_A_MARKER = re.compile(r"^(\\*<!-- mb:)", re.MULTILINE)
_ESCAPED_MARKER = re.compile(r"^\\(\\*<!-- mb:)", re.MULTILINE)
_OPENING_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^\n`]*\n")
_FIELDS_IN_VERSION_1 = ("key", "copy", "form", "date", "section", "apart")


def piece_fields(piece: Piece, line_end: str, version: int) -> dict[str, Any]:
    """What the marker says: all that differs from the defaults."""
    names = _FIELDS_IN_VERSION_1 if version == 1 else set(Piece._fields) - {"text", "damage"}
    defaults = Piece._field_defaults
    fields = {k: v for k, v in piece._asdict().items() if k in names and v != defaults.get(k)}
    if piece.retired:
        fields["retired"] = {name: value for name, value in piece.retired._asdict().items() if value}
    # Git may convert this file's line ends, so the true ones are written out.
    ends = [ending(line) for line in split_lines(piece.text)]
    if any(end != line_end for end in ends):
        fields["ends"] = "".join(LETTER_OF_END[end] for end in ends)
    return fields


def piece_body(piece: Piece, version: int) -> str:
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
    return "".join(line + END_OF_LETTER[letter] for line, letter in zip(lines, letters, strict=True))


def _damage(piece: Piece) -> Damage:
    if fingerprint(split_lines(piece.text)) == piece.key:
        return Damage.NONE
    if not piece.words:
        return Damage.REFORMATTED_OR_CHANGED
    return Damage.NONE if words_hash(piece.text) == piece.words else Damage.CHANGED


def read_piece(fields: dict[str, Any], body: str, line_end: str, version: int) -> Piece:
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


def unlabelled_piece(body: str, line_end: str, version: int) -> Piece:
    """The text below a marker that cannot be read."""
    piece = read_piece({"key": "", "form": "undated", "apart": True}, body, line_end, version)
    return piece.with_text(piece.text)._replace(damage=Damage.CHANGED)
