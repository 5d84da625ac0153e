"""Ask markdown-it which lines make each top-level part of a text.

It only locates them. Rendering from its tokens would rewrite what people wrote.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memorybank.markdown.lines import is_filler
from memorybank.markdown.spans import Parsed, Span, SpanKind
from memorybank.words.patterns import regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_KIND_OF_TOKEN = {
    "heading_open": SpanKind.HEADING,
    "paragraph_open": SpanKind.PARAGRAPH,
    "blockquote_open": SpanKind.QUOTE,
    "fence": SpanKind.CODE,
    "code_block": SpanKind.CODE,
    "html_block": SpanKind.HTML,
    "hr": SpanKind.RULE,
}
_HTML_CLOSERS = {
    "<!--": "-->",
    "<?": "?>",
    "<![cdata[": "]]>",
    "<!": ">",
    "<script": "</script>",
    "<pre": "</pre>",
    "<style": "</style>",
    "<textarea": "</textarea>",
}
"""The HTML blocks that a blank line does not end."""
_DOUBLE_UNDERLINE = regex(r" {0,3}=+\s*")
_CONFLICT_DIVIDER = "======="
_LONGEST_UNDERLINED = 80
_NESTING = regex(r"(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*")  # all before the words in `  > - 1. Text`
_DEEPEST = 80
"""In columns. Past its limit of nesting the parser would skip the rest of the file."""


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST + 10})
    # Underlined headings are found below, because people put `---` right under ordinary text.
    return parser.disable(["inline", "text_join", "reference", "lheading"])


def _flattened(line: str) -> str:
    """The line, or a stand-in for one that is nested too deeply."""
    if len(line) <= _DEEPEST and "\t" not in line:
        return line
    nesting = _NESTING.match(line)
    columns = nesting[0].expandtabs(4) if nesting else ""
    if len(columns) > _DEEPEST and not is_filler(line):
        return columns[:_DEEPEST] + "text"
    return line


def _lines_of(token: "Token", source: Sequence[str]) -> range:
    """The token's lines, without the blank ones at its end."""
    start, end = token.map or (0, 0)
    end = min(end, len(source))
    while end > start + 1 and not source[end - 1].strip():
        end -= 1
    return range(start, end)


def _missing_closer(token: "Token", source: Sequence[str]) -> str:
    """What a fence or an HTML block lacks in order to end; empty if nothing."""
    if token.type == "fence":
        lines = _lines_of(token, source)
        closing_line = rf" {{0,3}}{token.markup}{token.markup[0]}*[ \t]*"
        is_closed = len(lines) > 1 and re.fullmatch(closing_line, source[lines[-1]])
        return "" if is_closed else token.markup
    if token.type == "html_block":
        text = token.content.lstrip().lower()
        for opener, closer in _HTML_CLOSERS.items():
            is_longer_tag = opener[-1].isalpha() and text[len(opener) :][:1].isalnum()  # <preview>
            if text.startswith(opener) and not is_longer_tag:
                return "" if closer in text else closer
    return ""


def _spans_of_paragraph(source: Sequence[str], start: int, end: int) -> Iterator[Span]:
    """What the parser took for one paragraph may open with a `===` heading, and hold table rows."""
    second_line = source[start + 1] if end - start > 1 else ""
    if _DOUBLE_UNDERLINE.fullmatch(second_line) and second_line != _CONFLICT_DIVIDER:
        yield Span(SpanKind.HEADING, start, start + 2, 1, source[start].strip())
        start += 2
    for at in range(start, end):
        if source[at].lstrip().startswith("|"):
            if start < at:
                yield Span(SpanKind.PARAGRAPH, start, at)
            yield Span(SpanKind.ROW, at, at + 1)
            start = at + 1
    if start < end:
        yield Span(SpanKind.PARAGRAPH, start, end)


def _is_underlined(span: Span, rule: int, source: Sequence[str]) -> bool:
    """Whether the `---` on the line `rule` makes a heading of the span: one line that reads as a title."""
    is_one_line_above = span.kind is SpanKind.PARAGRAPH and span.start + 1 == span.end == rule
    if not is_one_line_above or source[rule].strip().strip("-"):
        return False
    text = source[span.start].strip()
    is_sentence = len(text) > _LONGEST_UNDERLINED or text.endswith((".", "。", "*"))
    return not is_sentence and not text.startswith(("[", "Date:"))


def _top_spans(tokens: Sequence["Token"], source: Sequence[str]) -> list[Span]:
    spans: list[Span] = []
    for index, token in enumerate(tokens):
        is_top_item = token.level == 1 and token.type == "list_item_open"
        if not is_top_item and (token.level or token.type not in _KIND_OF_TOKEN):
            continue
        kind = SpanKind.ITEM if is_top_item else _KIND_OF_TOKEN[token.type]
        lines = _lines_of(token, source)
        start, end = lines.start, lines.stop
        if kind is SpanKind.ITEM:
            lead = tokens[index + 2].content if tokens[index + 1].type == "paragraph_open" else ""
            spans.append(Span(kind, start, end, text=" ".join(lead.split())))
        elif kind is SpanKind.HEADING:
            spans.append(Span(kind, start, end, len(token.markup), tokens[index + 1].content))
        elif kind is SpanKind.PARAGRAPH:
            spans.extend(_spans_of_paragraph(source, start, end))
        elif kind is SpanKind.RULE and spans and _is_underlined(spans[-1], start, source):
            spans[-1] = Span(SpanKind.HEADING, start - 1, end, 2, source[start - 1].strip())
        else:
            spans.append(Span(kind, start, end))
    return spans


def parse_commonmark(text: str) -> Parsed:
    """Every line of the text ends in LF."""
    source = [_flattened(line) for line in text.split("\n")[:-1]]
    tokens = _parser().parse("\n".join(source) + "\n")
    code: list[int] = []
    for token in tokens:
        if token.type in ("fence", "code_block"):
            code += _lines_of(token, source)
    # A block that is left open runs to the end of the text, so only the last token can be one.
    closer = _missing_closer(tokens[-1], source) if tokens else ""
    unclosed = _lines_of(tokens[-1], source).start if closer else -1
    return Parsed(_top_spans(tokens, source), code, unclosed, closer)
