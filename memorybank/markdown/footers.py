"""Recognise the text that closes a file or a section, and so belongs to no entry.

Added the login page.

---

This log is kept by the harbour team.
"""

from collections.abc import Sequence

from memorybank.markdown.datelines import is_stamp, mentions
from memorybank.markdown.spans import Span, SpanKind
from memorybank.words.cues import opens_with

_IN_A_FOOTER = (SpanKind.PARAGRAPH, SpanKind.QUOTE, SpanKind.HTML, SpanKind.ITEM)
_LONGEST_FOOTER = 600
"""In characters. More text than this below a rule is the second part of the entry above."""


def is_sign_off(line: str) -> bool:
    """Whether the line is all in italics, or says when the file was last changed."""
    text = line.strip()
    mark = text[:1]
    is_italic = mark in "*_" and text[1:2] != mark and text.endswith(mark)
    return is_italic or mentions(text[:40], "date.stamps")


def is_footer(lines: Sequence[str], span: Span) -> bool:
    """Whether a span that follows a rule is a sign-off."""
    return span.kind is SpanKind.PARAGRAPH and is_sign_off(lines[span.start])


def _speaks_of_the_file(lines: Sequence[str], span: Span) -> bool:
    """Whether the span is a footer even with no rule above it: a stamp, a comment, or `This log is…`."""
    first_line = lines[span.start].strip()
    if span.kind is SpanKind.HTML:
        return first_line.startswith("<!--")
    if span.kind not in (SpanKind.PARAGRAPH, SpanKind.QUOTE):
        return False
    return is_stamp(first_line) or opens_with(first_line.lstrip("*_> "), "footer.openings")


def footer_length(lines: Sequence[str], body: Sequence[Span]) -> int:
    """How many of the last spans under a log's last entry are a footer, its rule included."""
    without_rule = 0
    for length in range(1, len(body) + 1):
        span = body[-length]
        if span.kind is SpanKind.RULE:
            return length if length > 1 else 0
        size = sum(map(len, lines[span.start : body[-1].end]))
        if span.kind not in _IN_A_FOOTER or size > _LONGEST_FOOTER:
            break
        if without_rule == length - 1 and _speaks_of_the_file(lines, span):
            without_rule = length
    return without_rule
