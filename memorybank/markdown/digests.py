"""What stands in a live file for archived text: a digest's markers and first line, or a distilled marker."""

import itertools
import re
from collections.abc import Collection, Sequence

from memorybank.markdown.lines import heading_level, split_lines
from memorybank.markdown.outline import Digest
from memorybank.words.patterns import regex

VERSION = 1
END = "<!-- /mb:digest -->"
MODEL_WRITTEN = "model-written"
"""Labels the lines of a digest that a model wrote."""
COSTLIEST_NAME = "1a2b3c4d"
"""Stands in for the archive's name while planning: no name takes more tokens."""

_BEGIN = regex(r" {0,3}<!-- mb:digest v(\d{1,6})\b(.*)-->\s*$")
_ADDRESS = regex(r" ([0-9a-f]{8})(?:\.([1-9]\d{0,5}))?(?: (day-first|month-first))?((?: less \w{8})*) $")


def address(archive: str, part: int) -> str:
    """How a marker and `mb show` name one of an archive's digests."""
    return archive if part == 1 else f"{archive}.{part}"


def split_address(name: str) -> tuple[str, int]:
    """The archive and the number of the digest in it. What is no address gives a name that no archive has."""
    found = re.fullmatch(r"([0-9a-f]{8})(?:\.([1-9]\d{0,5}))?", name)
    return (found[1], int(found[2] or 1)) if found else ("", 1)


def begin_marker(name: str, date_order: str) -> str:
    """`date_order` is kept because the dates that settled it may all be archived."""
    return f"<!-- mb:digest v{VERSION} {name}{' ' + date_order if date_order else ''} -->"


def less_files(digest: str, archives: Collection[str]) -> str:
    """A list of archived files without these, for a merge, which cannot add the archive of a new list."""
    marker, *body = split_lines(digest)
    marker = marker.replace(" -->", "".join(f" less {name}" for name in sorted(archives)) + " -->", 1)
    return marker + "".join(line for line in body if not any(f"({name})" in line for name in archives))


def date_span(dates: Sequence[str]) -> str:
    """The first to the last, or the only one. Empty if there is none."""
    return " to ".join(dict.fromkeys((min(dates), max(dates)))) if dates else ""


def history_lead(level: int, entries: int, dates: Sequence[str]) -> str:
    """What a digest of entries says of itself. It is a heading where it stands in for headings."""
    what = f"Digest of {entries} archived {'entry' if entries == 1 else 'entries'}"
    span = f", {date_span(dates)}" if dates else ""
    return f"{'#' * level} {what}{span}".lstrip()


def files_lead(files: int, listed: int) -> str:
    """What the list of the files that went whole says of itself."""
    some = f", {listed} of them listed here" if 0 < listed < files else ""
    return f"## {files} archived {'file' if files == 1 else 'files'}{some}"


def with_pointer(lead: str, name: str) -> str:
    """A digest's first line, which ends by saying how to see the originals."""
    return f"{lead} (`mb show {name}`)"


def escape_markers(text: str) -> str:
    """Text that someone supplied, made unable to pass for a marker."""
    return re.sub(r"<!--(?= /?mb:)", "&lt;!--", text)


def _unmarked_end(lines: Sequence[str], start: int, limit: int) -> int:
    """Where a digest that lost its end marker stops: after its first line and one run of text."""
    at = start + 1
    if at < limit and "mb show" in lines[at]:
        at += 1
        at += at + 1 < limit and not lines[at].strip() and lines[at + 1].startswith("- ")
        while at < limit and lines[at].startswith(("- ", "  ")):
            at += 1
    return at


def _digest_at(lines: Sequence[str], start: int, limit: int, begin: re.Match[str]) -> Digest:
    marked_end = next((at + 1 for at in range(start, limit) if lines[at].strip() == END), None)
    end = marked_end or _unmarked_end(lines, start, limit)
    lead = next((line for line in lines[start + 1 : end] if line.strip()), "")
    last_date = max(re.findall(r"\d{4}-\d\d(?:-\d\d)?", lead), default="")
    named = _ADDRESS.match(begin[2])
    archive, part, order, less = named.groups("") if named else ("", "", "", "")
    version, level = int(begin[1]), heading_level(lead)
    return Digest(
        start, end, version, archive, int(part or 1), level, last_date, order, less.replace(" less", "")
    )


def find_digests(lines: Sequence[str]) -> list[Digest]:
    """Every marked range. One whose marker names no archive has an empty `archive`."""
    begins = {}
    for at, line in enumerate(lines):
        if "mb:digest" in line and (begin := _BEGIN.match(line)):
            begins[at] = begin
    ranges = itertools.pairwise([*begins, len(lines)])
    return [_digest_at(lines, start, limit, begins[start]) for start, limit in ranges]


# The one line that leads from a distilled file to its old text.

_DISTILLED = regex(r"(?<![^\r\n])<!-- mb:distilled ([0-9a-f]{8}) -->[ \t]*(?:\r\n|\r|\n|$)")


def markers_in(text: str) -> list[str]:
    """The archives that the text's markers name. It has two after both sides of a merge were distilled."""
    return list(dict.fromkeys(_DISTILLED.findall(text))) if "mb:distilled" in text else []


def without_markers(text: str) -> str:
    return _DISTILLED.sub("", text)


def distilled_marker(archive: str) -> str:
    return f"<!-- mb:distilled {archive} -->"
