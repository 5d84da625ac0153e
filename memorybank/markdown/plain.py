"""Find the spans of the plainest Markdown, which is most of a log and nearly all that `mb update` writes.

    ### 2025-03-17 - Add login

    Tokens rotate.
    - A list item of one line

Loading markdown-it takes longer than the rest of an update. Anything more than this is left to it, and a
test holds the two to the same answer.
"""

import re

from memorybank.markdown.spans import Span, SpanKind
from memorybank.words.patterns import regex

_PLAIN_OPENING = regex(
    r"""
    (?: \#{1,6} [ ] | [-*] [ ] | )
    (?= [^\W\d_] | \[ | \*\*\w | `\w | \d++ [^.)] )   # words that open no block, as `1.` or `>` would
    """,
    re.VERBOSE,
)
_NEEDS_TRIMMING = ("  ", " \n", "#\n")
_HEADING, _ITEM, _PARAGRAPH = SpanKind.HEADING, SpanKind.ITEM, SpanKind.PARAGRAPH


def plain_spans(text: str) -> list[Span] | None:
    """None if the text is not plain. Every line of it ends in LF."""
    if any(odd in text for odd in _NEEDS_TRIMMING) or not text.replace("\n", "").isprintable():
        return None
    spans: list[Span] = []
    above = None
    for at, line in enumerate(text.split("\n")):
        if not line:
            above = None
            continue
        if not (opening := _PLAIN_OPENING.match(line)):
            return None
        if mark := opening[0]:
            above, level = (_HEADING, len(mark) - 1) if mark[0] == "#" else (_ITEM, 0)
            spans.append(Span(above, at, at + 1, level, line[len(mark) :]))
        elif above is _ITEM:
            return None  # the item goes on
        elif above is _PARAGRAPH:
            spans[-1] = spans[-1]._replace(end=at + 1)
        else:
            above = _PARAGRAPH
            spans.append(Span(above, at, at + 1))
    return spans
