"""Find what was added under a dated heading on later days.

### 2025-01-06 - Harbour work
- 2024-11-02: The old pier was closed      an earlier date is part of the story
- 2025-03-10: Added tide alerts            an addition

Milestones:
- 2025-09-01: Open the new pier            a later date in a schedule is when it is due
"""

from memorybank.markdown.dated_spans import DatedSpans
from memorybank.markdown.datelines import Dateline, mentions
from memorybank.markdown.spans import SpanKind

_LONGEST_LEAD_IN = 80


def _lead_in(dated: DatedSpans, at: int) -> str | None:
    """The text of a heading, or of a line such as `Milestones:`, which says what the list below it is."""
    span = dated.spans[at]
    if span.kind is SpanKind.HEADING:
        return span.text
    last_line = dated.lines[span.end - 1].strip()
    if span.kind is SpanKind.PARAGRAPH and last_line.endswith((":", "：", "**")):
        return last_line[-_LONGEST_LEAD_IN:]
    return None


def later_additions(dated: DatedSpans, outer: Dateline, start: int, stop: int) -> set[int]:
    """The spans of a heading's body that have a later date than the heading, outside any schedule."""
    additions: set[int] = set()
    if not outer.found.date:
        return additions
    lead_in = outer.title
    for at in range(start, stop):
        dateline = dated.headings.get(at) or dated.bare_lines.get(at) or dated.bullet(at)
        if not dateline:
            lead_in = _lead_in(dated, at) or lead_in
        elif (dateline.found.date or "") > outer.found.date and not mentions(lead_in, "date.schedules"):
            additions.add(at)
    return additions
