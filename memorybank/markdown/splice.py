"""Insert an entry or a note into a file's text, changing no byte that is already there."""

import datetime
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.markdown.chronology import digests_beside, runs_newest_first
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.digests import escape_markers
from memorybank.markdown.entries import is_footer
from memorybank.markdown.lines import ending, is_filler, is_rule, line_end, split_lines, with_line_end
from memorybank.markdown.notes import CLOSED, Suffixes
from memorybank.markdown.outline import Entry, Outline, Section
from memorybank.markdown.outlining import read_outline
from memorybank.markdown.spans import Span, locate
from memorybank.words.normal import heading_words

_DEEPEST_ENTRY = 5
"""A heading any deeper would leave no level for the headings in its body."""


@dataclass(frozen=True)
class Draft:
    """An entry, or with a category a note, that is yet to be written."""

    date: datetime.date
    title: str
    section: str
    """The section's title. One that means the same will do."""
    body: str = ""
    category: str | None = None
    suffixes: Suffixes = field(default_factory=Suffixes)
    backdated: bool = False
    """Whether it goes among the entries of its date, not with the newest."""
    join_log: bool = False
    """Whether, for want of its section, it goes beside the entries that the file has."""


class Spliced(NamedTuple):
    text: str
    outline: Outline
    entry: Entry
    section: str
    closed: str
    """What had to be added first to close an open fence or HTML span."""


def as_body(text: str, level: int) -> str:
    """The text as the body of a heading at this level: its own headings deeper, and nothing left open."""
    # The blank line keeps a leading rule from being read as front matter.
    located = locate("\n" + escape_markers(with_line_end(text)).rstrip() + "\n")
    lines = list(located.lines)
    # A last rule, and a sign-off below it, would be read as the file's and not the entry's.
    for span in reversed(located.spans):
        if span.kind == "rule":
            lines[span.start] = "\n" if lines[span.start - 1].strip() else ""
        elif not is_footer(lines, span):
            break
    headings = [span for span in located.spans if span.kind == "heading"]
    shift = max(0, level + 1 - min((span.level for span in headings), default=6))
    for span in reversed(headings):
        lines[span.start : span.end] = [f"{'#' * min(6, span.level + shift)} {span.text}\n"]
    return ("".join(lines) + located.closer).strip("\n")


def _render(draft: Draft, level: int, separator: str) -> str:
    """As a heading at this level, or at level 0 as a bullet."""
    label = f"{draft.category}: " if draft.category and draft.category != CLOSED else ""
    date = draft.date.isoformat().replace("-", separator)
    first = escape_markers(f"{date} - {label}{draft.title}{draft.suffixes.render()}")
    body = as_body(draft.body, level or 3) if draft.body.strip() else ""
    if level:
        closing = " #" if first.endswith(" #") else ""  # or Markdown would drop the title's own
        return f"{'#' * level} {first}{closing}\n" + (f"\n{body}\n" if body else "")
    indented = "".join(f"  {line}" if line.strip() else line for line in split_lines(body))
    return f"- {first}\n" + (f"\n{indented}\n" if body else "")


def find_section(outline: Outline, title: str, conventions: Conventions = USUAL) -> Section | None:
    """The section of that title or meaning: the highest, and of several dated ones the latest."""
    words, kind = heading_words(title), conventions.kind_of(title)

    def named(section: Section) -> bool:
        same_numbers = [c for c in title if c.isdigit()] in ([], [c for c in section.title if c.isdigit()])
        return heading_words(section.title) == words and same_numbers

    matches = [section for section in outline.sections if named(section) or (kind and section.kind == kind)]
    return max(matches, key=lambda s: (s.level > 1, -s.level, s.date or "9", named(s)), default=None)


def _log_section(outline: Outline, length: int) -> Section | None:
    """The section, or the whole file, that holds most of the entries."""
    for under, _ in Counter(entry.under for entry in outline.entries).most_common(1):
        return next((s for s in outline.sections if s.start == under), Section(-1, length, 0, ""))
    return None


def _text_end(lines: list[str], start: int, end: int) -> int:
    """The line after a range's last text, above any closing rule and footer."""
    while end > start + 1 and not lines[end - 1].strip():
        end -= 1
    above = end - 1
    while above > start + 1 and not is_filler(lines[above - 1]):
        above -= 1
    ruled = next((line for line in reversed(lines[max(start, 0) + 2 : above]) if line.strip()), "")
    if is_rule(ruled) and is_footer(lines, Span("paragraph", above, end)):
        end = above
    # A rule right under text may underline a heading or end front matter, so it is not passed.
    while end > start + 1 and (
        not lines[end - 1].strip() or (is_rule(lines[end - 1]) and not lines[end - 2].strip())
    ):
        end -= 1
    return end


def _headed(outline: Outline) -> list[tuple[int, int]]:
    """The line and level of each entry and digest that has a heading."""
    places = [(e.start, e.level) for e in outline.entries] + [(d.start, d.level) for d in outline.digests]
    return [(start, level) for start, level in places if level]


def _place(lines: list[str], outline: Outline, section: Section, draft: Draft) -> tuple[int, int]:
    """The line to insert at, and the heading level to write; 0 for a bullet."""
    siblings = [entry for entry in outline.entries if entry.under == section.start and entry.form != "row"]
    inner = [s.start for s in outline.sections if section.start < s.start < section.end]
    end = section.end
    if draft.category:  # a note below a subheading would become part of it
        end = min([end, *inner, *(start for start, _ in _headed(outline) if section.start < start)])
        siblings = [entry for entry in siblings if entry.start < end]
    digests = digests_beside(siblings, outline.digests, section.start, end)
    day = draft.date.isoformat()
    if runs_newest_first(siblings, digests):
        before = next((e for e in siblings if not draft.backdated or (e.date or "") <= day), None)
    else:
        before = next((e for e in siblings if draft.backdated and (e.date or "") > day), None)
    if before and before.form != "record":
        # Above a bullet it must be a bullet too: a heading would take the rest of the list for its body.
        return before.start, before.level if before.level <= _DEEPEST_ENTRY else 0
    levels = [entry.level for entry in siblings if entry.level]
    level = min(levels) if levels and not inner else max(section.level + 1, 2)
    at = len(lines) if outline.closer and end == len(lines) else _text_end(lines, section.start, end)
    return at, 0 if draft.category or level > _DEEPEST_ENTRY else level


def _insert(lines: list[str], at: int, new: str, closer: str) -> tuple[str, int]:
    """The text with `new` at that line, set off by blank lines except within a list; and its first line."""
    end = line_end("".join(lines))
    above = lines[at - 1] if at else ""
    below = lines[at] if at < len(lines) else ""
    one_bullet = new.startswith("- ") and new.count("\n") == 1
    lead = "\n" if above and not ending(above) else ""
    if closer:
        lead += f"{closer}\n\n"
    elif above.strip() and not (one_bullet and above.startswith(("- ", "* ", "  "))):
        lead += "\n"
    tail = "\n" if below.strip() and not (one_bullet and below.startswith(("- ", "* "))) else ""
    head = "".join(lines[:at]) + with_line_end(lead, end)
    return head + with_line_end(new + tail, end) + "".join(lines[at:]), len(split_lines(head))


def _only_added(before: Outline, after: Outline, new: Entry) -> bool:
    """Whether every old entry still reads as it did. One that the new text lies in, or closes, may differ."""
    spared = {section.start for section in before.sections}
    if before.closer and before.entries:
        spared.add(before.entries[-1].start)
    old = Counter(entry.id for entry in before.entries if entry.start not in spared)
    return not old - Counter(entry.id for entry in after.entries if entry is not new)


def splice(text: str, outline: Outline, draft: Draft, conventions: Conventions = USUAL) -> Spliced:
    """Add the draft to its section, or in a new one, and read the result to be sure of it."""
    lines = split_lines(text)
    separator = conventions.date_separator or outline.date_separator or "/"
    section = find_section(outline, draft.section, conventions)
    if section is None and draft.join_log:
        section = _log_section(outline, len(lines))
    attempts = []
    if section:
        at, level = _place(lines, outline, section, draft)
        attempts.append((at, "", _render(draft, level, separator), section.title))
    level = min([2, *(level for _, level in _headed(outline))])
    heading = f"{'#' * level} {draft.section}\n\n"
    attempts.append(
        (len(lines), heading, _render(draft, 0 if draft.category else level + 1, separator), draft.section)
    )

    for at, heading, new, title in attempts:
        closer = outline.closer if at == len(lines) else ""
        result, start = _insert(lines, at, heading + new, closer)
        after = read_outline(result, conventions)
        entry = next((e for e in after.entries if e.start == start + heading.count("\n")), None)
        if entry and entry.own and _only_added(outline, after, entry):
            return Spliced(result, after, entry, title, closer)
    raise MbError(
        f"The text would not read back as one entry under '{draft.section}', so nothing was written.",
        "Choose another place with --to or --section.",
    )
