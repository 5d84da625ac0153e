"""Find the spans of the plainest Markdown, which is most of a log and nearly all that `mb update` writes.

    ### 2025-03-17 - Add login

    Tokens rotate.
    - A list item of one line

Loading markdown-it takes longer than the rest of an update. Anything more than this is left to it, and a
test holds the two to the same answer.
"""

import re

from memorybank.markdown.spans import Span, SpanKind

_PLAIN_LINE = re.compile(
    r"""
    (?P<mark> \#{1,6} [ ] | [-*] [ ] | )
    (?P<words>
        (?= [^\W\d_] | \[ | \*\*\w | `\w | \d++ [^.)] )   # words that open no block, as `1.` or `>` would
        [^\0\t]*+ (?<![\#\s])
    )
    """,
    re.VERBOSE,
)


def plain_spans(text: str) -> list[Span] | None:
    """None if the text is not plain. Every line of it ends in LF."""
    spans: list[Span] = []
    above = None
    for at, line in enumerate(text.split("\n")):
        if not line:
            above = None
            continue
        if not (plain := _PLAIN_LINE.fullmatch(line)):
            return None
        mark, words = plain.groups()
        if mark.startswith("#"):
            spans.append(Span(SpanKind.HEADING, at, at + 1, len(mark) - 1, words))
        elif mark:
            spans.append(Span(SpanKind.ITEM, at, at + 1, 0, " ".join(words.split())))
        elif above is SpanKind.ITEM:
            return None  # the item goes on
        elif above is SpanKind.PARAGRAPH:
            spans[-1] = spans[-1]._replace(end=at + 1)
        else:
            spans.append(Span(SpanKind.PARAGRAPH, at, at + 1))
        above = spans[-1].kind
    return spans
