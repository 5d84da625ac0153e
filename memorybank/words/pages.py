"""Cut a long answer into pages that every host keeps whole."""

from collections.abc import Callable, Iterator

from memorybank.errors import MbError
from memorybank.words.patterns import regex

PAGE_BYTES = 7_000
"""Cline, which keeps least, drops the middle of an answer of over 8,000 characters."""
_LINE = regex(r"[^\n]*\n|[^\n]+")
_ITEM = regex(r"(?:[-*+]|\d+[.)])\s")
FENCE = regex(r"\s*(`{3,}|~{3,})")
_MOST_BYTES_A_CHARACTER = 6
"""As JSON writes a control character."""

Size = Callable[[str], int]
"""Gives the bytes that a text takes where it is printed."""
NextStep = Callable[[int], str]
"""Gives the command that prints the page of this number."""


def fence_after(mark: str, open_fence: str) -> str:
    """The fence that is open after a line with this mark. A shorter or other one does not close it."""
    return "" if open_fence and mark.startswith(open_fence) else open_fence or mark


def _blocks(text: str) -> Iterator[str]:
    """Paragraphs, tables, fenced code and outer list items, each with the headings or lead-in above it."""
    block, fence = "", ""
    may_end, after_gap = False, False
    for line in _LINE.findall(text):
        is_blank = not line.strip()
        begins_block = not line[0].isspace() and (after_gap or _ITEM.match(line))
        if begins_block and may_end and not fence:
            yield block
            block = ""
        block += line
        if mark := FENCE.match(line):
            fence = fence_after(mark[1], fence)
        if not is_blank:
            may_end = not line.startswith("#") and not line.rstrip().endswith(":")
        after_gap = is_blank
    yield block


def _in_utf8(text: str) -> int:
    return len(text.encode())


def _pieces(text: str, room: int, size: Size) -> Iterator[str]:
    """The blocks. One that no page could hold is cut between its lines, and such a line anywhere."""
    for block in _blocks(text):
        if size(block) <= room:
            yield block
            continue
        for line in _LINE.findall(block):
            width = len(line) if size(line) <= room else room // _MOST_BYTES_A_CHARACTER
            yield from (line[at : at + width] for at in range(0, len(line), width))


def parts_of(text: str, room: int, size: Size = _in_utf8) -> list[str]:
    """The text in parts that join up again, cut between blocks. Each has at most `room` bytes."""
    parts, left = [""], room
    for piece in _pieces(text, room, size):
        if size(piece) > left:
            parts.append("")
            left = room
        parts[-1] += piece
        left -= size(piece)
    return parts


def _last_line(next_step: NextStep, number: int, total: int) -> str:
    return f"\nThis is page {number} of {total}. Read on with {next_step(number + 1)}\n"


def pages_of(text: str, next_step: NextStep, most: int = PAGE_BYTES) -> list[str]:
    """Pages of at most `most` bytes, cut between blocks. Each but the last ends with the next command."""
    if len(text.encode()) <= most:
        return [text]
    longest_last_line = _last_line(next_step, len(text), len(text))
    room = max(most - len(longest_last_line.encode()) - 1, most // 4)
    bodies = parts_of(text, room)
    *earlier, last = bodies
    pages = []
    for number, body in enumerate(earlier, 1):
        pages.append(body.rstrip("\n") + "\n" + _last_line(next_step, number, len(bodies)))
    return [*pages, last]


def page_of(text: str, number: int, next_step: NextStep, most: int = PAGE_BYTES) -> str:
    """One page, counted from 1: `page_of(text, 2, lambda page: f"`mb context --page {page}`")`."""
    pages = pages_of(text, next_step, most)
    if not 1 <= number <= len(pages):
        there_are = "there is only one" if len(pages) == 1 else f"they run from 1 to {len(pages)}"
        raise MbError(f"There is no page {number}: {there_are}.", f"Start with {next_step(1)}.")
    return pages[number - 1]
