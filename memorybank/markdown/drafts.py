"""An entry or a note that is yet to be written, and the Markdown for it."""

import datetime
from typing import NamedTuple

from memorybank.markdown.digests import escape_markers
from memorybank.markdown.footers import is_footer
from memorybank.markdown.lines import split_lines, with_line_end
from memorybank.markdown.locating import locate
from memorybank.markdown.notes import CLOSED, Suffixes
from memorybank.markdown.spans import Span, SpanKind

AS_BULLET = 0
"""In place of a heading's level."""


class Draft(NamedTuple):
    """An entry, or with a category a note."""

    date: datetime.date
    title: str
    section: str
    """The section's title. One that means the same will do."""
    body: str = ""
    category: str | None = None
    suffixes: Suffixes = Suffixes()
    backdated: bool = False
    """Whether it goes among the entries of its date, not with the newest."""
    join_log: bool = False
    """Whether, for want of its section, it goes beside the entries that the file has."""
    rank: int | None = None
    """For a principle, its place among the others, from 1."""


def _drop_closing_rules(lines: list[str], spans: list[Span]) -> None:
    """A last rule, and a sign-off below it, would be read as the file's and not the entry's."""
    for span in reversed(spans):
        if span.kind is SpanKind.RULE:
            follows_text = bool(lines[span.start - 1].strip())
            lines[span.start] = "\n" if follows_text else ""
        elif not is_footer(lines, span):
            return


def _lower_headings(lines: list[str], spans: list[Span], level: int) -> None:
    """Move all the headings down together, until each is below this level."""
    headings = [span for span in spans if span.kind is SpanKind.HEADING]
    highest = min((span.level for span in headings), default=6)
    shift = max(0, level + 1 - highest)
    for span in reversed(headings):
        marks = "#" * min(6, span.level + shift)
        lines[span.start : span.end] = [f"{marks} {span.text}\n"]


def as_body(text: str, level: int) -> str:
    """The text as the body of a heading at this level: its own headings deeper, and nothing left open."""
    # The blank line keeps a leading rule from being read as front matter.
    located = locate("\n" + escape_markers(with_line_end(text)).rstrip() + "\n")
    lines = list(located.lines)
    _drop_closing_rules(lines, located.spans)
    _lower_headings(lines, located.spans, level)
    return ("".join(lines) + located.closer).strip("\n")


def _dateline(draft: Draft, separator: str) -> str:
    """`2025/03/17 - Decision: Use SQLite (by: Ana)`."""
    date = draft.date.isoformat().replace("-", separator)
    label = f"{draft.category}: " if draft.category and draft.category != CLOSED else ""
    return escape_markers(f"{date} - {label}{draft.title}{draft.suffixes.render()}")


def render_draft(draft: Draft, level: int, separator: str) -> str:
    """The draft under a heading at this level, or `AS_BULLET`. `separator` goes in its date."""
    dateline = _dateline(draft, separator)
    body = as_body(draft.body, level or 3) if draft.body.strip() else ""
    if level == AS_BULLET:
        first_line = f"- {dateline}"
        body = "".join(f"  {line}" if line.strip() else line for line in split_lines(body))
    else:
        first_line = f"{'#' * level} {dateline}"
        if dateline.endswith(" #"):
            first_line += " #"  # Markdown drops a heading's last marks, which would be the title's own
    return f"{first_line}\n\n{body}\n" if body else f"{first_line}\n"
