"""Text as lines, split exactly as Markdown splits them, and what one line or block looks like."""

import hashlib
import re
from collections.abc import Sequence

from memorybank.words.display import shorten
from memorybank.words.patterns import regex
from memorybank.words.terms import without_markup

# Text as lines, split exactly as Markdown splits them, and the small facts about one line.

_NOT_LINE_ENDS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
"""str.splitlines() breaks on these too, where Markdown does not."""
_LINE = regex(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
PIN = "<!-- mb:pin -->"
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


def is_pin(line: str) -> bool:
    return line.strip() == PIN


def above_its_pin(lines: Sequence[str], at: int) -> int:
    """The line of the pin that holds what begins at this line, if there is one. Else the line itself."""
    above = next((line for line in reversed(range(at)) if lines[line].strip()), None)
    return above if above is not None and is_pin(lines[above]) else at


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
    """As `with_gap`, in a whole file: no rule is left twice either, and no blank line at the end.

    A pin above the lines goes with them, or it would hold whatever comes next.
    """
    start = above_its_pin(lines, start)
    span = with_gap(lines, start, end)
    above = next((lines[at] for at in range(start - 1, -1, -1) if lines[at].strip()), "")
    if span.stop < len(lines) and is_rule(lines[span.stop]) and is_rule(above):
        span = with_gap(lines, start, span.stop + 1)
    if span.stop == len(lines):
        while start and not lines[start - 1].strip():
            start -= 1
    return range(start, span.stop)


# What one block's own text looks like: its bullet, its label and its decoration.

BULLET = regex(r"[ \t>]*(?:[-*+]|\d+[.)])(?:\s+|$)")
_LABEL = regex(
    r"""
    \*\* [^*]{1,100}? (?:
        [:：.]\*\*                                                  # **Cause:** ...
        | \*\* (?:[ ]?\([^()]{0,60}\))? (?:\s?[:：] | [ ][-–—]+[ ] | $)  # **Cause** (likely): ...
    ) \s*
    | (?:[^\W\d]{1,20}[ -]){0,2} [^\W\d]{1,12} (?: :(?:[ ]|$) | ： )  # Root cause: ...
    | `[^`]{1,60}` (?:[ ]\w+)? (?: : | [ ][-–—]+ ) [ ]                # `retry()` helper - ...
    """,
    re.VERBOSE,
)
OPEN_BOXES = (" ", "-", "~", "/")
"""What the box of a task that is not done may hold. All but the first mean that it is under way."""
_BOX = regex(r"\\?\[([ xX~/-])\\?\](?:\s+|$|(?=\\?\*))")  # `[x] `, or `\[x\] ` after a formatter
_TICKED = regex(r"(?:(?:\[[xX]\]|[✅✓✔\ufe0f])\s*)+")
_DECORATION = regex(r"(`[^`]*`)|\*\*|[\u2600-\u2712\u2728\u2b50\ufe0f\u200d\U0001f300-\U0001faff]")
_LINK = regex(r"\[(`?)([^\[\]`]{1,200})\1\]\(([^()\s]{1,300})\)")


def has_open_box(text: str) -> bool:
    """A quick test for text that may hold an open task."""
    return any(f"[{box}]" in text or f"[{box}\\]" in text for box in OPEN_BOXES)


def plain(text: str) -> str:
    """The text without what only decorates it."""
    if "](" in text:
        text = _LINK.sub(lambda m: m[1] + m[2] + m[1] if m[2].partition(":")[0] in m[3] else m[0], text)
    return " ".join(_DECORATION.sub(r"\1", text).split())


def split_box(text: str) -> tuple[str, str]:
    """What the box of `[x] Add login` holds, if there is one, and the text after it."""
    box = _BOX.match(text)
    return (box[1], text[box.end() :]) if box else ("", text)


def task_box(line: str) -> str:
    """What is in the box of `- [x] Done`, or nothing if the line is no task."""
    bullet = BULLET.match(line)
    return split_box(line[bullet.end() :])[0] if bullet else ""


def step_number(line: str) -> int | None:
    """The 2 of `2. Stop the worker`. A task in a numbered list is no step."""
    bullet = BULLET.match(line)
    digits = bullet[0].strip("> \t\r\n.)") if bullet else ""
    return int(digits) if digits.isdecimal() and len(digits) < 10 and not task_box(line) else None


def is_finished_task(line: str) -> bool:
    """`- [x] Add login`, `- ✅ Add login`, or `- ~~Add login~~`."""
    bullet = BULLET.match(line)
    return bool(bullet and (_TICKED.match(line, bullet.end()) or line.startswith("~~", bullet.end())))


def is_open_task(line: str) -> bool:
    return task_box(line) in OPEN_BOXES


def with_box(line: str, box: str) -> str:
    """The line of a task, with this in its box. Any other line stays as it is."""
    return re.sub(r"\[.", f"[{box}", line, count=1) if task_box(line) else line


def task_words(line: str) -> str:
    """The same whether or not it is ticked, and however it is formatted."""
    return without_markup(with_box(line, " "))


def fenced(text: str) -> str:
    """The lines in a fence that nothing in them can close, of the length that formatters give it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}text\n{text}{fence}"


def opens_with_label(text: str) -> bool:
    return bool(_LABEL.match(text))


def label_of(text: str) -> str:
    """The label that the text opens with, as it is written, or an empty string."""
    label = _LABEL.match(text)
    return label[0] if label else ""


def split_label(text: str) -> tuple[str, str]:
    """The label of `**Label**: text`, if there is one, and the text. Both are plain."""
    if ticked := _TICKED.match(text):
        text = text[ticked.end() :]
    label = _LABEL.match(text)
    if not label or label[0].count("`") % 2:
        return "", plain(text)
    return plain(label[0]).rstrip(":：.-–— "), plain(text[label.end() :])


def is_table_rule(line: str) -> bool:
    """Whether the line is the likes of `|---|:-:|`."""
    return "-" in line and "|" in line and not line.strip("|:- \t>\r\n")


def cells_of(row: str) -> list[str]:
    """The cells of a table row. An escaped `\\|` divides none."""
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def first_line_title(text: str) -> str:
    """A title for text that has none: its first line, without the marks."""
    line = text.lstrip().partition("\n")[0]
    return shorten(line.strip("#*-+>| \t\r\n").replace("**", ""), 200)


# Recognise what a template leaves for someone to fill in.

_FILL_IN = "_To fill in:"

_PLACEHOLDER = regex(
    r"\s*(?:[-*+]\s*)?(?:"
    rf"{_FILL_IN}.*"
    r"|\[?YYYY-MM-DD.*"
    r"|\[(?:describe|list|add|insert|explain|define|document|outline|your|what|todo|tbd)\b[^\]]*\]"
    r"|(?:todo|tbd|to be (?:filled|determined|defined)(?: in)?)\.?"
    r")\s*",
    re.IGNORECASE,
)


def is_prompt(line: str) -> bool:
    """Whether the line is a template's prompt, a placeholder or an empty bullet."""
    return line.strip() in ("-", "*") or bool(_PLACEHOLDER.fullmatch(line[:400]))
