"""The first step of the parse: find a text's spans, one stretch at a time.

A stretch runs up to a heading that has a blank line above it. Only an open fence or HTML block reaches
past such a heading, so each stretch can be parsed by itself, and an edit leaves the others as they were.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

from memorybank.markdown.commonmark import parse_commonmark
from memorybank.markdown.digests import find_digests
from memorybank.markdown.front_matter import front_matter_end
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Digest
from memorybank.markdown.plain import plain_spans
from memorybank.markdown.spans import Located, Parsed, Span, SpanKind
from memorybank.words.patterns import regex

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
    front = front_matter_end(lines)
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
