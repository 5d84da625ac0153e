"""Tell the lines that a digest was written with from those that someone has added, whatever their form."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.anchors import line_hash
from memorybank.archive.contents import Cited
from memorybank.archive.lineage import DigestRecord
from memorybank.markdown.digests import END
from memorybank.markdown.lines import BULLET, OPEN_BOXES, task_box, with_box
from memorybank.markdown.outline import Digest

_MOST_WRAPPED = 60
"""The most lines that a formatter is taken to have made of one."""


class BodyLine(NamedTuple):
    """A line of a digest as it was written, which is several in the file if it has been wrapped."""

    start: int
    end: int
    is_added: bool
    tellings: Sequence[tuple[Cited, ...]] = ()
    """Each time that it was written, its sources. Version 1 does not know them."""


def _as_first_written(text: str) -> Iterator[str]:
    """What a line may have been. A hash may hold the bullet, the box and the escapes, which others change."""
    for words in (text, text.replace("\\", "")):
        yield words
        if bullet := BULLET.match(words):
            line = f"- {words[bullet.end() :]}"
            yield from (with_box(line, box) for box in OPEN_BOXES)


def _tellings(text: str, record: DigestRecord) -> Sequence[tuple[Cited, ...]] | None:
    for spelling in _as_first_written(text) if record.version == 1 or task_box(text) else [text]:
        if tellings := record.written.get(line_hash(spelling, record.version)):
            return tellings
    return None


def _line_at(lines: Sequence[str], start: int, limit: int, record: DigestRecord) -> BodyLine:
    for end in range(start + 1, min(limit, start + _MOST_WRAPPED) + 1):
        if not lines[end - 1].strip():
            break
        if tellings := _tellings(" ".join(lines[start:end]), record):
            return BodyLine(start, end, False, tellings)
    return BodyLine(start, start + 1, is_added=True)


def read_body(lines: Sequence[str], digest: Digest, record: DigestRecord) -> Iterator[BodyLine]:
    """All that is between the digest's markers, but for blank lines."""
    at = digest.start + 1
    while at < digest.end:
        if lines[at].strip() in ("", END):
            at += 1
        else:
            yield (line := _line_at(lines, at, digest.end, record))
            at = line.end
