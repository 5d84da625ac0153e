"""The first step of the parse: find the spans of a text, such as a heading or a list item."""

import enum
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorybank.markdown.digests import find_digests
from memorybank.markdown.lines import is_filler, split_lines
from memorybank.markdown.outline import Digest
from memorybank.words.patterns import regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# A span: the lines that make one top-level part of a text, such as a heading or a list item.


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


# Tell YAML front matter from text that merely opens with a rule.

_YAML_LINE = regex(
    r"""
    ["']? [\w.$-] [\w .$-]* ["']? : (?:\s|$)   # key: value
    | [\s#\]}]                                 # an indented line, a comment or a closing bracket
    | -[ ]                                     # an item of a list
    | $
    """,
    re.VERBOSE,
)


def _opens_with_key(lines: Sequence[str]) -> bool:
    for line in lines:
        if line.strip() and not line.startswith("#"):
            return ":" in line and not line.startswith("- ")
    return False


def _front_matter_end(lines: Sequence[str]) -> int:
    """The line after the front matter, or 0. A record of Cline's reflection log is not front matter."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    for at, line in enumerate(lines[1:], 1):
        line = line.rstrip("\r\n")
        if line.rstrip() in ("---", "..."):
            return at + 1 if _opens_with_key(lines[1:at]) else 0
        if line.startswith(("TaskRef:", "## ")) or not _YAML_LINE.match(line):
            break
    return 0


# Find the spans of the plainest Markdown, which is most of a log and nearly all that `mb update` writes.
#
#     ### 2025-03-17 - Add login
#
#     Tokens rotate.
#     - A list item of one line
#
# Loading markdown-it takes longer than the rest of an update. Anything more than this is left to it, and a
# test holds the two to the same answer.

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


# Ask markdown-it which lines make each top-level part of a text.
#
# It only locates them. Rendering from its tokens would rewrite what people wrote.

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


# The first step of the parse: find a text's spans, one stretch at a time.
#
# A stretch runs up to a heading that has a blank line above it. Only an open fence or HTML block reaches
# past such a heading, so each stretch can be parsed by itself, and an edit leaves the others as they were.

Parser = Callable[[str], Parsed]

_BEFORE_A_HEADING = regex(r"\n\n(?=#{1,6} )")
_KINDS = {kind.value: kind for kind in SpanKind}


def _as_the_parser_sees_it(lines: Sequence[str], front: int, digests: Sequence[Digest]) -> str:
    """With LF line ends, front matter as blank lines, and each digest as one empty comment."""
    source = [line.rstrip("\r\n") for line in lines]
    source[:front] = [""] * front
    for digest in digests:
        source[digest.start : digest.end] = ["<!---->"] + [""] * (digest.end - digest.start - 1)
    return "\n".join(source) + "\n"


def _parsed_stretches(source: str, parser: Parser) -> Iterator[tuple[int, Parsed]]:
    """Each with the line that it starts on."""
    cuts = [0, *(gap.end() for gap in _BEFORE_A_HEADING.finditer(source)), len(source)]
    last = len(cuts) - 1
    first_line, at, reach = 0, 0, 1
    while at < last:
        stop = min(at + reach, last)
        stretch = source[cuts[at] : cuts[stop]]
        plain = plain_spans(stretch)
        parsed = Parsed._make(parser(stretch)) if plain is None else Parsed(plain)
        if parsed.closer and stop < last:
            reach *= 2  # what looked like a heading is inside that block
            continue
        yield first_line, parsed
        first_line, at, reach = first_line + stretch.count("\n"), stop, 1


def locate_with(parser: Parser, text: str) -> Located:
    """`parser` is `parse_commonmark`, or a cache of it that gives lists for tuples."""
    lines = split_lines(text)
    front = _front_matter_end(lines)
    digests = {digest.start: digest for digest in find_digests(lines) if digest.start >= front}
    source = _as_the_parser_sees_it(lines, front, list(digests.values()))

    spans = [Span(SpanKind.FRONT_MATTER, 0, front)] if front else []
    code: set[int] = set()
    unclosed, closer = -1, ""
    for first, parsed in _parsed_stretches(source, parser):
        for kind, start, end, level, words in parsed.spans:
            if digest := digests.get(first + start):
                spans.append(Span(SpanKind.DIGEST, digest.start, digest.end, digest.level))
            else:
                spans.append(Span(_KINDS[kind], first + start, first + end, level, words))
        code.update(first + line for line in parsed.code)
        if parsed.closer:
            unclosed, closer = first + parsed.unclosed, parsed.closer
    # A marker in a closed fence is an example. One below a fence that was left open is still a marker.
    real_digests = [digest for start, digest in digests.items() if start not in code or 0 <= unclosed < start]
    return Located(lines, spans, real_digests, frozenset(code), unclosed, closer)


@functools.lru_cache(maxsize=4)  # a text that is in no file is often read twice in a row
def locate(text: str) -> Located:
    return locate_with(parse_commonmark, text)
