"""The first step of the parse: ask markdown-it which lines make each top-level part of a text.

It only locates them. Rendering from its tokens would rewrite what people wrote.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorybank.markdown.digests import find_digests
from memorybank.markdown.lines import is_filler, split_lines
from memorybank.markdown.outline import Digest

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_KINDS = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "blockquote_open": "quote",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
}
_HTML_CLOSERS = {
    "<!--": "-->",
    "<?": "?>",
    "<![cdata[": "]]>",
    "<!": ">",
    **{f"<{tag}": f"</{tag}>" for tag in ("script", "pre", "style", "textarea")},
}
_YAML_LINE = re.compile(r"""["']?[\w.$-][\w .$-]*["']?:(?:\s|$)|[\s#\]}]|- |$""")
_LONGEST_UNDERLINED = 80
_NESTING = re.compile(r"(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+")
_DEEPEST = 80
"""In columns. Past its limit of nesting the parser would skip the rest of the file."""


class Span(NamedTuple):
    kind: str
    """front, heading, paragraph, item (of a list, with all nested in it), row, quote, code, html, rule
    or digest."""
    start: int
    end: int
    level: int = 0
    text: str = ""
    """A heading's title, or a list item's first paragraph on one line."""


class Located(NamedTuple):
    lines: list[str]
    spans: list[Span]
    digests: list[Digest]
    code: frozenset[int]
    """Every line of code, nested or not."""
    unclosed: int
    """The first line of a fence or HTML block that runs to the end of the text, or -1."""
    closer: str


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Underlined headings are found below, because people put `---` right under ordinary text.
    return MarkdownIt("commonmark", {"maxNesting": _DEEPEST + 10}).disable(
        ["inline", "text_join", "reference", "lheading"]
    )


def _flattened(line: str) -> str:
    nesting = _NESTING.match(line)
    columns = nesting[0].expandtabs(4) if nesting else ""
    return columns[:_DEEPEST] + "text" if len(columns) > _DEEPEST and not is_filler(line) else line


def _front_matter_end(lines: Sequence[str]) -> int:
    """The line after the front matter. A file that opens with a rule or a task record has none."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    for at, line in enumerate(lines[1:], 1):
        if line.rstrip() in ("---", "..."):
            first = next((text for text in lines[1:at] if text.strip() and text[0] != "#"), "")
            return at + 1 if ":" in first and not first.startswith("- ") else 0
        if line.startswith(("TaskRef:", "## ")) or not _YAML_LINE.match(line):
            break
    return 0


def _closer(token: "Token", source: Sequence[str], start: int, end: int) -> str:
    """What the span lacks in order to end."""
    if token.type == "fence":
        last = source[end - 1]
        closed = end - start > 1 and re.fullmatch(rf" {{0,3}}{token.markup}{token.markup[0]}*[ \t]*", last)
        return "" if closed else token.markup
    if token.type == "html_block":
        text = token.content.lstrip().lower()
        for opener, closer in _HTML_CLOSERS.items():
            if text.startswith(opener) and not (opener[-1].isalpha() and text[len(opener) :][:1].isalnum()):
                return "" if closer in text else closer
    return ""


def _paragraph(source: Sequence[str], start: int, end: int) -> Iterator[Span]:
    """A paragraph, less the `===` heading that opens it and the table rows in it."""
    if end - start > 1 and re.fullmatch(r" {0,3}=+\s*", source[start + 1]) and source[start + 1] != "=" * 7:
        yield Span("heading", start, start + 2, 1, source[start].strip())
        start += 2
    for at in range(start, end):
        if source[at].lstrip().startswith("|"):
            if start < at:
                yield Span("paragraph", start, at)
            yield Span("row", at, at + 1)
            start = at + 1
    if start < end:
        yield Span("paragraph", start, end)


def _is_underlined(span: Span, rule: int, source: Sequence[str]) -> bool:
    text = source[span.start].strip()
    return (
        (span.kind, span.start + 1, span.end) == ("paragraph", rule, rule)
        and not source[rule].strip().strip("-")
        and len(text) <= _LONGEST_UNDERLINED
        and not text.endswith((".", "。", "*"))
        and not text.startswith(("[", "Date:"))
    )


def locate(text: str) -> Located:
    lines = split_lines(text)
    source = [_flattened(line.rstrip("\r\n")) for line in lines]
    front = _front_matter_end(source)
    digests = {digest.start: digest for digest in find_digests(lines) if digest.start >= front}
    source[:front] = [""] * front
    for digest in digests.values():
        source[digest.start : digest.end] = ["<!---->"] + [""] * (digest.end - digest.start - 1)

    spans = [Span("front", 0, front)] if front else []
    code: set[int] = set()
    unclosed, closer = -1, ""
    tokens = _parser().parse("\n".join(source) + "\n")
    for index, token in enumerate(tokens):
        if not token.map:
            continue
        start, end = token.map[0], min(token.map[1], len(source))
        while end > start + 1 and not source[end - 1].strip():
            end -= 1
        if token.type in ("fence", "code_block"):
            code.update(range(start, end))
        if token.type == "list_item_open" and token.level == 1:
            lead = tokens[index + 2].content if tokens[index + 1].type == "paragraph_open" else ""
            spans.append(Span("item", start, end, text=" ".join(lead.split())))
        if token.level or not (kind := _KINDS.get(token.type)):
            continue
        if lacking := _closer(token, source, start, end):
            unclosed, closer = start, lacking
        if start in digests:
            spans.append(Span("digest", start, digests[start].end, digests[start].level))
        elif kind == "heading":
            spans.append(Span(kind, start, end, len(token.markup), tokens[index + 1].content))
        elif kind == "paragraph":
            spans.extend(_paragraph(source, start, end))
        elif kind == "rule" and spans and _is_underlined(spans[-1], start, source):
            spans[-1] = Span("heading", start - 1, end, 2, source[start - 1].strip())
        else:
            spans.append(Span(kind, start, end))
    # A marker in a closed fence is an example. One below a fence that was left open is still a marker.
    real = [d for d in digests.values() if d.start not in code or 0 <= unclosed < d.start]
    return Located(lines, spans, real, frozenset(code), unclosed, closer)
