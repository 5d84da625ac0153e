"""Text as lines, split exactly as Markdown splits them, and the small facts about one line."""

import hashlib
from collections.abc import Sequence

from memorybank.words.patterns import regex

_NOT_LINE_ENDS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
"""str.splitlines() breaks on these too, where Markdown does not."""
_LINE = regex(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_TICKS = ("[x]", "[X]", "[-]", "[~]")


def split_lines(text: str) -> list[str]:
    """The lines with their ends, so that joining them gives the text back."""
    if any(character in text for character in _NOT_LINE_ENDS):
        return _LINE.findall(text)
    return text.splitlines(keepends=True)  # which is several times quicker


def ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def line_end(text: str) -> str:
    """The line end that most of the text uses."""
    crlf = text.count("\r\n")
    counts = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return max(counts, key=lambda end: counts[end])


def with_line_end(text: str, end: str = "\n") -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", end)


def heading_level(text: str) -> int:
    """That of the `#` heading which opens the text, or 0."""
    return min(6, len(text) - len(text.lstrip("#")))


def is_rule(line: str) -> bool:
    marks = "".join(line.split())
    return len(marks) >= 3 and marks[0] in "-*_" and not marks.strip(marks[0])


def is_filler(line: str) -> bool:
    """Whether the line only separates: blank, or a horizontal rule."""
    return not line.strip() or is_rule(line)


def trimmed(lines: Sequence[str], start: int, end: int) -> tuple[int, int]:
    """The range without the filler at either side."""
    while start < end and is_filler(lines[start]):
        start += 1
    while end > start and is_filler(lines[end - 1]):
        end -= 1
    return start, end


def with_gap(lines: Sequence[str], start: int, end: int) -> range:
    """These lines and, where taking them out would leave two gaps, the blank lines below them."""
    if start == 0 or not lines[start - 1].strip():
        while end < len(lines) and not lines[end].strip():
            end += 1
    return range(start, end)


def short_hash(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:digits]


def fingerprint(lines: Sequence[str], digits: int = 12) -> str:
    """A hash of the words alone: line ends, spacing, outer rules and ticking a task do not change it."""
    start, end = trimmed(lines, 0, len(lines))
    text = " ".join(" ".join(lines[start:end]).split())
    for tick in _TICKS:
        text = text.replace(tick, "[ ]")
    return short_hash(text, digits)


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many lines, or bytes, both begin with."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def only_grew(before: str, after: str) -> bool:
    """Whether each line is still there, in order. Most changes pass on that, with nothing parsed."""
    rest = (line.rstrip() for line in split_lines(after))
    return all(line.rstrip() in rest for line in split_lines(before) if line.strip())  # `in` uses `rest` up


def with_spacing(lines: Sequence[str], start: int, end: int) -> range:
    """As `with_gap`, in a whole file: no rule is left twice either, and no blank line at the end."""
    span = with_gap(lines, start, end)
    above = next((lines[at] for at in range(start - 1, -1, -1) if lines[at].strip()), "")
    if span.stop < len(lines) and is_rule(lines[span.stop]) and is_rule(above):
        span = with_gap(lines, start, span.stop + 1)
    if span.stop == len(lines):
        while start and not lines[start - 1].strip():
            start -= 1
    return range(start, span.stop)
