"""The archive file: originals as readable Markdown, and which of them each digest stands for."""

import itertools
import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from memorybank.errors import MbError, newer_format
from memorybank.markdown.lines import ending, fingerprint, split_lines, with_line_end

VERSION = 1
NAME = re.compile(r"[0-9a-f]{8}")

_TAG = re.compile(r"^<!-- mb:(archive|original|stands-for|end)(?: (.*))? -->[ \t]*$\n?", re.MULTILINE)
_LOOKS_LIKE_A_TAG = re.compile(r"^(\\*<!-- mb:)", re.MULTILINE)
_ESCAPED = re.compile(r"^\\(\\*<!-- mb:)", re.MULTILINE)
_LETTERS = {"\n": "n", "\r\n": "w", "\r": "r", "": "-"}
_ENDS = {letter: end for end, letter in _LETTERS.items()}
_MOST_REFERENCES = 2_000_000


class Piece(NamedTuple):
    """A stretch of original text: one entry at most, and the blank lines after it."""

    text: str
    key: str
    """The fingerprint of the text. With `copy` it names the piece on every branch."""
    copy: int = 1
    form: str = ""
    """The entry's form, or nothing where the piece is only what lay between entries."""
    date: str | None = None
    section: str = ""
    apart: bool = False
    """Whether the same text in the live file would be a new writing, and not this piece again."""


class Ref(NamedTuple):
    archive: str
    """Empty for the archive that holds the reference, which cannot know its own name."""
    at: int


class Anchor(NamedTuple):
    """A place in the live text: so many lines from the nth line with this hash, counted from the digest."""

    line: str
    nth: int
    offset: int


class Run(NamedTuple):
    """Pieces that stood together: where the digest is, or at an anchor."""

    anchor: Anchor | None
    refs: list[Ref]

    def refs_in(self, archive: str) -> list[Ref]:
        """The references with every name filled in, given that of the archive which holds them."""
        return [Ref(owner or archive, at) for owner, at in self.refs]


class Part(NamedTuple):
    """What one digest stands for."""

    lines: list[str]
    """A hash of each line that the digest was written with, which tells it from text added since."""
    runs: list[Run]


class Archive(NamedTuple):
    bank: str
    file: str
    line_end: str
    pieces: list[Piece]
    parts: list[Part]


def _tag(name: str, fields: dict[str, Any]) -> str:
    data = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).replace(">", "\\u003e")
    return f"<!-- mb:{name} {data} -->\n"


def _render_piece(piece: Piece, line_end: str) -> str:
    fields = {k: v for k, v in piece._asdict().items() if k != "text" and v != Piece._field_defaults.get(k)}
    lines = split_lines(piece.text)
    # Git may convert this file's line ends, so the true ones are written out.
    if any(ending(line) != line_end for line in lines):
        fields["ends"] = "".join(_LETTERS[ending(line)] for line in lines)
    text = "".join(line.rstrip("\r\n") + "\n" for line in lines)
    return _tag("original", fields) + _LOOKS_LIKE_A_TAG.sub(r"\\\1", text)


def _ranges(refs: Iterable[Ref]) -> list[tuple[str, int, int]]:
    groups = itertools.groupby(enumerate(refs), key=lambda pair: (pair[1].archive, pair[1].at - pair[0]))
    spans = ([ref for _, ref in group] for _, group in groups)
    return [(span[0].archive, span[0].at, span[-1].at + 1) for span in spans]


def render_archive(archive: Archive) -> str:
    header = {
        "version": VERSION,
        "bank": archive.bank,
        "file": archive.file,
        "ends": _LETTERS[archive.line_end],
    }
    parts = (
        {"lines": " ".join(part.lines), "runs": [[run.anchor, _ranges(run.refs)] for run in part.runs]}
        for part in archive.parts
    )
    return (
        _tag("archive", header)
        + f"Archived from `{' '.join(archive.file.split())}`. Do not edit: `mb restore` reads it back.\n\n"
        + "".join(_render_piece(piece, archive.line_end) for piece in archive.pieces)
        + "".join(_tag("stands-for", part) for part in parts)
        + "<!-- mb:end -->\n"
    )


def _parse_piece(fields: dict[str, Any], text: str, line_end: str) -> Piece:
    text = _ESCAPED.sub(r"\1", text) if "<!-- mb:" in text else text
    if ends := fields.pop("ends", ""):
        lines = text.split("\n")[:-1]
        text = "".join(line + _ENDS[ends[at : at + 1] or "n"] for at, line in enumerate(lines))
    else:
        text = text.replace("\n", line_end)
    piece = Piece(text, **fields)
    typed = isinstance(piece.copy, int) and all(
        isinstance(v, str) for v in (piece.form, piece.date or "", piece.section)
    )
    if not typed or fingerprint(split_lines(text)) != piece.key:
        raise ValueError("an original has been changed")
    return piece


def _parse_part(fields: dict[str, Any]) -> Part:
    if (
        sum(max(0, end - start) for _, ranges in fields["runs"] for _, start, end in ranges)
        > _MOST_REFERENCES
    ):
        raise ValueError("it lists too many originals")
    runs = [
        Run(
            Anchor(str(anchor[0]), int(anchor[1]), int(anchor[2])) if anchor else None,
            [Ref(str(name), at) for name, start, end in ranges for at in range(start, end)],
        )
        for anchor, ranges in fields["runs"]
    ]
    return Part(fields["lines"].split(), runs)


def damaged(name: str, why: object) -> MbError:
    return MbError(
        f".mb/archive/{name}.md is damaged: {why}.", "Get it back from git: git checkout -- .mb/archive"
    )


def parse_archive(name: str, text: str) -> Archive:
    _, *split = _TAG.split(with_line_end(text))
    tags = list(zip(split[::3], split[1::3], split[2::3], strict=True))
    try:
        if not tags or tags[0][0] != "archive":
            raise ValueError("its first line is gone")
        header = json.loads(tags[0][1])
        if header["version"] > VERSION:
            raise newer_format(f".mb/archive/{name}.md", header["version"])
        if tags[-1][0] != "end":
            raise ValueError("it is cut short")
        end = _ENDS[header["ends"]]
        pieces = [
            _parse_piece(json.loads(fields), body, end) for tag, fields, body in tags if tag == "original"
        ]
        parts = [_parse_part(json.loads(fields)) for tag, fields, _ in tags if tag == "stands-for"]
        return Archive(str(header["bank"]), str(header["file"]), end, pieces, parts)
    except ValueError as error:
        raise damaged(name, error) from None
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError):
        raise damaged(name, "a marker in it has been changed") from None


def forgotten_piece() -> Piece:
    """What takes the place of a forgotten original."""
    return Piece("", fingerprint([]), copy=0)  # or it would pass for the first piece of blank lines
