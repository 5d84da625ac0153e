"""Recognise the text that signs off a whole file, and so belongs to no entry.

Added the login page.

---

*Last updated: 2025-03-17*
"""

from collections.abc import Sequence

from memorybank.markdown.datelines import mentions
from memorybank.markdown.spans import Span, SpanKind


def is_sign_off(line: str) -> bool:
    """Whether the line is all in italics, or says when the file was last changed."""
    text = line.strip()
    mark = text[:1]
    is_italic = mark in "*_" and text[1:2] != mark and text.endswith(mark)
    return is_italic or mentions(text[:40], "date.stamps")


def is_footer(lines: Sequence[str], span: Span) -> bool:
    """Whether a span that follows a rule is a sign-off."""
    return span.kind is SpanKind.PARAGRAPH and is_sign_off(lines[span.start])
