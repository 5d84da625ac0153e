"""What one block's own text looks like: its bullet, its label and its decoration."""

import re

from memorybank.words.display import shorten
from memorybank.words.patterns import regex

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


def is_open_task(line: str) -> bool:
    return task_box(line) in OPEN_BOXES


def with_box(line: str, box: str) -> str:
    """The line of a task, with this in its box. Any other line stays as it is."""
    return re.sub(r"\[.", f"[{box}", line, count=1) if task_box(line) else line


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
