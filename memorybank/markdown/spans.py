"""A span: the lines that make one top-level part of a text, such as a heading or a list item."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.markdown.outline import Digest


class SpanKind(enum.StrEnum):
    FRONT_MATTER = "front"
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    """An item of a top-level list, with all that is nested in it."""
    ROW = "row"
    QUOTE = "quote"
    CODE = "code"
    HTML = "html"
    RULE = "rule"
    DIGEST = "digest"


class Span(NamedTuple):
    kind: SpanKind
    start: int
    end: int
    level: int = 0
    """That of a heading, or of the heading that opens a digest."""
    text: str = ""
    """A heading's title, or a list item's first paragraph on one line."""


class Located(NamedTuple):
    """A text as lines, and where its parts are."""

    lines: list[str]
    spans: list[Span]
    digests: list[Digest]
    code: frozenset[int]
    """Every line of code, nested or not."""
    unclosed: int
    """The first line of a fence or HTML block that runs to the end of the text, or -1."""
    closer: str
    """What would close that block."""


class Parsed(NamedTuple):
    """What a parser finds in a stretch of text, with the meanings that `Located` gives these names."""

    spans: Sequence[Span]
    code: Sequence[int] = ()
    unclosed: int = -1
    closer: str = ""
