"""The second step of the parse: cut the top-level spans into blocks, in a flat row.

markdown-it is not asked about the inside of a list. People indent by one, two or four spaces and put a
`**Label**` right under a bullet, and what they mean is plainer from the lines than from CommonMark.
"""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Kind
from memorybank.markdown.inline import BULLET, is_table_rule, opens_with_label
from memorybank.markdown.lines import heading_level, is_rule
from memorybank.markdown.locating import locate
from memorybank.markdown.outline import Entry
from memorybank.markdown.spans import Located, Span
from memorybank.words.patterns import regex

_HEADING = regex(r" {0,3}#{1,6}\s")
_WRAPPER = regex(r"\s*(`{3,}|~{3,})(?:markdown|md)\s*", re.IGNORECASE)
_NEVER_CUT = {
    "heading": Kind.SECTION,
    "code": Kind.CODE,
    "html": Kind.HTML,
    "front": Kind.FRONT_MATTER,
    "rule": Kind.RULE,
}


class Cut(NamedTuple):
    """The own lines of one block."""

    kind: Kind
    start: int
    end: int
    span_end: int
    """Where the top-level span that it is part of ends."""
    indent: int = 0
    level: int = 0


def unwrapped(located: Located) -> Located:
    """An agent may have pasted the whole file into a `markdown` fence. Then what is inside is read."""
    digests = {digest.start for digest in located.digests}
    first = next((span.start for span in located.spans if span.start not in digests), None)
    wrapper = None if first is None else _WRAPPER.fullmatch(located.lines[first])
    if first is None or not wrapper:
        return located
    lines = [line.rstrip("\r\n") + "\n" for line in located.lines]
    lines[first] = "\n"
    inner = locate("".join(lines))
    if inner.closer and lines[inner.unclosed].strip() == wrapper[1]:
        lines[inner.unclosed] = "\n"
        inner = locate("".join(lines))
    return inner


def spans_outside(entries: Sequence[Entry], spans: Sequence[Span]) -> Sequence[Span]:
    """What is left of the spans without the entries' lines. One paragraph may hold many dated lines."""
    if not entries:
        return spans
    taken = {line for entry in entries for line in range(entry.start, entry.end)}
    left = []
    for span in spans:
        lines = range(span.start, span.end)
        if taken.isdisjoint(lines):
            left.append(span)
        elif not taken.issuperset(lines):
            for is_taken, run in itertools.groupby(lines, key=taken.__contains__):
                numbers = list(run)
                if not is_taken:
                    left.append(span._replace(start=numbers[0], end=numbers[-1] + 1))
    return left


def _opened_by(line: str, above: Kind | None) -> Kind | None:
    """The kind of block that a line of prose begins, or None if it goes on with the block above it."""
    words = line.lstrip(" \t>")
    if BULLET.match(line):
        return Kind.RULE if is_rule(line) else Kind.ITEM
    if words.startswith("|"):
        return Kind.ROW
    if words.startswith("#") and _HEADING.match(line):
        return Kind.SECTION
    if above not in (Kind.ITEM, Kind.PARAGRAPH):
        return Kind.PARAGRAPH
    # Markdown joins these lines to the text above them, but their writers did not mean it to.
    if line.startswith("**") and above is Kind.ITEM:
        return Kind.PARAGRAPH
    may_be_label = line.startswith("**") or (line[0].isalpha() and not line[0].islower())
    return Kind.PARAGRAPH if may_be_label and opens_with_label(line.strip()) else None


def _cut_prose(located: Located, start: int, end: int, breaks: Collection[int]) -> list[Cut]:
    """A paragraph, a quote, or a list item with all that is nested in it."""
    cuts: list[Cut] = []
    above: Kind | None = None
    for at in range(start, end):
        line = located.lines[at]
        words = line.lstrip(" \t>")
        if at in breaks:
            above = None
        if at in located.code and not (at == start and BULLET.match(line)):
            kind = None if above is Kind.CODE else Kind.CODE
        elif not words.strip():
            above = None
            continue
        else:
            kind = _opened_by(line, above)
        if kind is None:
            cuts[-1] = cuts[-1]._replace(end=at + 1)
            continue
        level = heading_level(words) if kind is Kind.SECTION else 0
        cuts.append(Cut(kind, at, at + 1, end, len(line) - len(words), level))
        above = kind
    return cuts


def _cut_digest(located: Located, span: Span) -> list[Cut]:
    """Its own lines are its opening marker and its first line. The closing marker is in no block."""
    lines = located.lines
    written = [at for at in range(span.start + 1, span.end) if lines[at].strip()]
    if written and "/mb:digest" in lines[written[-1]]:
        written.pop()
    own_end = written[0] + 1 if written else span.start + 1
    body_end = written[-1] + 1 if written else own_end
    digest = Cut(Kind.DIGEST, span.start, own_end, span.end, level=span.level)
    return [digest, *_cut_prose(located, own_end, body_end, ())]


def _with_tables(cuts: Sequence[Cut], lines: Sequence[str]) -> Iterator[Cut]:
    """A row and the `|---|` below it become one block: the header of a table."""
    header = None
    for cut, following in itertools.pairwise([*cuts, None]):
        if cut is None or (header and cut.start < header.end):
            continue
        if (
            cut.kind is Kind.ROW
            and following
            and following.start == cut.end
            and is_table_rule(lines[cut.end])
        ):
            cut = header = cut._replace(kind=Kind.TABLE, end=following.end)
        yield cut


def cut_spans(located: Located, spans: Sequence[Span], breaks: Collection[int]) -> Iterator[Cut]:
    """The blocks of these spans, in order. A block begins at each line in `breaks`, where entries do."""
    cuts: list[Cut] = []
    for span in spans:
        if span.kind == "digest":
            cuts += _cut_digest(located, span)
        elif span.kind in _NEVER_CUT:
            cuts.append(Cut(_NEVER_CUT[span.kind], span.start, span.end, span.end, level=span.level))
        else:
            cuts += _cut_prose(located, span.start, span.end, breaks)
    return _with_tables(cuts, located.lines)
