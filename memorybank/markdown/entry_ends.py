"""Where an entry ends. A `stop` is the index of the first span that is not part of it."""

from memorybank.markdown.conventions import Conventions
from memorybank.markdown.dated_spans import DatedSpans
from memorybank.markdown.footers import footer_length, is_footer
from memorybank.markdown.lines import trimmed
from memorybank.markdown.spans import Span, SpanKind
from memorybank.words.languages import phrases
from memorybank.words.normal import heading_words

_BELOW_ANY_HEADING = 7


def _names_a_part(dated: DatedSpans, heading: Span, conventions: Conventions) -> bool:
    """Whether the heading is one such as `## Rationale`, or one that entry after entry repeats."""
    if heading.level == 1:
        return False
    words = heading_words(heading.text)
    if words in phrases("entry.parts"):
        return True
    return dated.heading_counts[words] > 2 and not conventions.kind_of(heading.text)


def loose_stop(dated: DatedSpans, at: int, limit: int, section_level: int, conventions: Conventions) -> int:
    """The stop of a bare line or a record, which has no heading to bound it.

    It runs to the next entry, rule or section. Headings that name its parts do not stop it:

        [2025-03-17 14:02:11] - Use SQLite
        ## Rationale
        It needs no server.
    """
    inner_level = section_level + 1 if section_level > 1 else _BELOW_ANY_HEADING
    for index in range(at + 1, limit):
        span = dated.spans[index]
        if span.kind in (SpanKind.RULE, SpanKind.DIGEST) or dated.opening(index):
            return index
        if span.kind is not SpanKind.HEADING:
            continue
        if _names_a_part(dated, span, conventions):
            inner_level = min(inner_level, span.level + 1)
        elif span.level < inner_level or conventions.kind_of(span.text):
            return index
    return limit


def footer_start(dated: DatedSpans, at: int, stop: int) -> int:
    """The first span of the footer below an entry, or `stop`. Only the last of a run of entries has one."""
    is_followed = stop < len(dated.spans) and (
        dated.spans[stop].kind is not SpanKind.HEADING or stop in dated.headings
    )
    if is_followed or dated.is_fragment:
        return stop
    start = stop - footer_length(dated.lines, dated.spans[at + 1 : stop])
    return stop if any(dated.opening(index) for index in range(start, stop)) else start


def end_line(dated: DatedSpans, at: int, stop: int) -> int:
    """The line after the entry's last text. A closing rule, and a footer below that, are left out."""
    spans = dated.spans
    last = spans[stop - 1]
    if stop - at > 2 and spans[stop - 2].kind is SpanKind.RULE and is_footer(dated.lines, last):
        last = spans[stop - 2]
    return trimmed(dated.lines, spans[at].start, last.end)[1]
