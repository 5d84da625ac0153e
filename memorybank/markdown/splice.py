"""Insert an entry or a note into a file's text, changing no byte that is already there."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.drafts import Draft, render_draft
from memorybank.markdown.lines import ending, line_end, split_lines, with_line_end
from memorybank.markdown.locating import locate
from memorybank.markdown.outline import Entry, Outline
from memorybank.markdown.outlining import outline_of
from memorybank.markdown.placing import InsertionPoint, slots_for
from memorybank.markdown.spans import Located

_BULLETS = ("- ", "* ")
_CLOSING_RULE = "\n---\n"
"""Keeps the last lines of a body from being read as the footer of the file."""


class Spliced(NamedTuple):
    text: str
    outline: Outline
    entry: Entry
    section: str
    closer: str
    """What had to be added first to close an open fence or HTML block."""


def _gap_above(above: str, closer: str, is_one_bullet: bool) -> str:
    """What goes between the line above and the new text: a blank line, except within a list."""
    missing_line_end = "\n" if above and not ending(above) else ""
    if closer:
        return f"{missing_line_end}{closer}\n\n"
    joins_list = is_one_bullet and above.startswith((*_BULLETS, "  "))
    return missing_line_end + ("\n" if above.strip() and not joins_list else "")


def _gap_below(below: str, is_one_bullet: bool) -> str:
    joins_list = is_one_bullet and below.startswith(_BULLETS)
    return "\n" if below.strip() and not joins_list else ""


def _insert(lines: list[str], at: int, new: str, closer: str) -> tuple[str, int]:
    """The text with `new` at that line, in the text's own line ends; and the line that `new` starts on."""
    end = line_end("".join(lines))
    above = lines[at - 1] if at else ""
    below = lines[at] if at < len(lines) else ""
    is_one_bullet = new.startswith(_BULLETS) and new.count("\n") == 1
    head = "".join(lines[:at]) + with_line_end(_gap_above(above, closer, is_one_bullet), end)
    middle = with_line_end(new + _gap_below(below, is_one_bullet), end)
    return head + middle + "".join(lines[at:]), len(split_lines(head))


def _only_added(before: Outline, after: Outline, new: Entry) -> bool:
    """Whether every old entry still reads as it did. One whose open fence was closed may differ."""
    last_start = before.entries[-1].start if before.entries else 0
    old_ids = Counter(e.id for e in before.entries if not (before.closer and e.end > last_start))
    ids_now = Counter(entry.id for entry in after.entries if entry is not new)
    return old_ids <= ids_now


def _try_slot(
    lines: list[str], outline: Outline, slot: InsertionPoint, new: str, read: Callable[[str], Outline]
) -> Spliced | None:
    """The text with `new` in the slot, if it then reads as one more entry and nothing else has changed."""
    closer = outline.closer if slot.line == len(lines) else ""
    text, start = _insert(lines, slot.line, slot.new_heading + new, closer)
    start += slot.new_heading.count("\n")
    after = read(text)
    ends_like_a_footer = any(start < line < start + new.count("\n") for line in after.footers)
    if ends_like_a_footer and not new.endswith(_CLOSING_RULE):
        return _try_slot(lines, outline, slot, new + _CLOSING_RULE, read)
    entry = next((entry for entry in after.entries if entry.start == start), None)
    is_inside_another = any(other.start < start < other.end for other in after.entries)
    if entry and entry.own and not is_inside_another and _only_added(outline, after, entry):
        return Spliced(text, after, entry, slot.section, closer)
    return None


def splice(
    text: str,
    outline: Outline,
    draft: Draft,
    conventions: Conventions = USUAL,
    locate: Callable[[str], Located] = locate,
) -> Spliced:
    """Add the draft to its section, or in a new one, and read the result to be sure of it."""

    def read(spliced: str) -> Outline:
        return outline_of(locate(spliced), conventions)

    lines = split_lines(text)
    separator = conventions.date_separator or outline.date_separator or "/"
    for slot in slots_for(draft, lines, outline, conventions):
        new = render_draft(draft, slot.level, separator)
        if spliced := _try_slot(lines, outline, slot, new, read):
            return spliced
    raise MbError(
        f"The text would not read back as one entry under '{draft.section}', so nothing was written.",
        "Choose another place with --to or --section.",
    )
