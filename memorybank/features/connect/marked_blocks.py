"""mb's marked blocks in a Markdown file that is otherwise someone else's.

A block lists its owners in its first line, so a fresh clone knows when the last of them has gone.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memorybank.errors import MbError, newer_format
from memorybank.markdown.lines import ending, line_end, with_line_end

VERSION = 1
_LONG = 24_000
"""Codex cuts its instructions at 32 KiB, so in a file of more bytes than this the block goes on top."""


class MarkedBlock(NamedTuple):
    start: int
    end: int
    """Before the closing marker's line end."""
    owners: frozenset[str]
    body: str
    """With LF line ends."""


def _markers(text: str, kind: str) -> list[re.Match[str]]:
    pattern = rf"(?<![^\r\n])<!-- (?:mb:{kind} v(\d{{1,9}})\b([^\r\n]*?)|/mb:{kind}) -->[ \t]*(?![^\r\n])"
    return list(re.finditer(pattern, text)) if f"mb:{kind}" in text else []


def find_block(text: str, kind: str, name: str) -> MarkedBlock | None:
    """`kind` is rule or import. `name` is what errors call the file."""
    if not (markers := _markers(text, kind)):
        return None
    first = markers[0]
    if first[1] and int(first[1]) > VERSION:
        raise newer_format(f"The block in {name}", first[1])
    if [bool(marker[1]) for marker in markers] != [True, False]:
        raise MbError(
            f"{name} does not have exactly one `<!-- mb:{kind} … -->` and then one `<!-- /mb:{kind} -->`.",
            "Delete what is left of mb's block, and run this again.",
        )
    body = with_line_end(text[first.end() : markers[1].start()])[1:]
    return MarkedBlock(first.start(), markers[1].end(), frozenset(re.findall(r"[\w-]+", first[2])), body)


def _top(text: str) -> int | None:
    """Where a block goes if the end of the text is no good: it would be cut off, or inside a fence."""
    from memorybank.markdown.spans import locate

    document = locate(text)
    if not document.closer and len(text.encode()) < _LONG:
        return None
    front = [span.end for span in document.spans[:1] if span.kind == "front"]
    return len("".join(document.lines[: sum(front)]))


def with_block(text: str, old: MarkedBlock | None, kind: str, owners: Iterable[str], body: str) -> str:
    """The text with its block replaced, or with one added in a way that `cut` undoes."""
    end = line_end(text[old.start : old.end] if old else text)
    block = with_line_end(
        f"<!-- mb:{kind} v{VERSION} {','.join(sorted(owners))} -->\n{body}<!-- /mb:{kind} -->", end
    )
    if old:
        return text[: old.start] + block + text[old.end :]
    at = _top(text)
    if at is None:
        return appended(text, block, end)
    return appended(text[:at], block, end) + ("" if at else end) + text[at:]


def appended(text: str, lines: str, end: str) -> str:
    """The text, a blank line and the lines. With no last line end before, there is none after."""
    if not text:
        return lines + end
    return text + end + (lines + end if ending(text) else end + lines)


def cut(text: str, start: int, stop: int) -> str:
    """The text without these lines, and without the line ends that `appended` gave them."""
    end = line_end(text[start:stop])
    before, after = text[:start], text[stop:]
    if not before:
        return after.removeprefix(end).removeprefix(end)
    if not after:
        return before.removesuffix(end).removesuffix(end)
    spaced = before.removesuffix(end)
    return (spaced if ending(spaced) else before) + after.removeprefix(end)
