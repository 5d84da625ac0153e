"""Insert an entry or a note into a file's text, changing no byte that is already there."""

import datetime
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.markdown.digests import escape_markers
from memorybank.markdown.entry_bounds import is_footer, is_sign_off
from memorybank.markdown.lines import (
    above_its_pin,
    ending,
    is_filler,
    is_rule,
    line_end,
    split_lines,
    with_line_end,
)
from memorybank.markdown.notes import CLOSED, Suffixes
from memorybank.markdown.outline import (
    USUAL,
    Conventions,
    Digest,
    Entry,
    Outline,
    Section,
    digests_beside,
    is_home_for,
    runs_newest_first,
)
from memorybank.markdown.outlining import outline_of
from memorybank.markdown.spans import Located, Span, SpanKind, locate
from memorybank.words.terms import heading_words

# An entry or a note that is yet to be written, and the Markdown for it.

_AS_BULLET = 0
"""In place of a heading's level."""


class Draft(NamedTuple):
    """An entry, or with a category a note."""

    date: datetime.date
    title: str
    section: str
    """The section's title. One that means the same will do."""
    body: str = ""
    category: str | None = None
    suffixes: Suffixes = Suffixes()
    backdated: bool = False
    """Whether it goes among the entries of its date, not with the newest."""
    join_log: bool = False
    """Whether, for want of its section, it goes beside the entries that the file has."""
    rank: int | None = None
    """For a principle, its place among the others, from 1."""


def _drop_closing_rules(lines: list[str], spans: list[Span]) -> None:
    """A last rule, and a sign-off below it, would be read as the file's and not the entry's."""
    for span in reversed(spans):
        if span.kind is SpanKind.RULE:
            follows_text = bool(lines[span.start - 1].strip())
            lines[span.start] = "\n" if follows_text else ""
        elif not is_footer(lines, span):
            return


def _lower_headings(lines: list[str], spans: list[Span], level: int) -> None:
    """Move all the headings down together, until each is below this level."""
    headings = [span for span in spans if span.kind is SpanKind.HEADING]
    highest = min((span.level for span in headings), default=6)
    shift = max(0, level + 1 - highest)
    for span in reversed(headings):
        marks = "#" * min(6, span.level + shift)
        lines[span.start : span.end] = [f"{marks} {span.text}\n"]


def as_body(text: str, level: int) -> str:
    """The text as the body of a heading at this level: its own headings deeper, and nothing left open."""
    # The blank line keeps a leading rule from being read as front matter.
    located = locate("\n" + escape_markers(with_line_end(text)).rstrip() + "\n")
    lines = list(located.lines)
    _drop_closing_rules(lines, located.spans)
    _lower_headings(lines, located.spans, level)
    return ("".join(lines) + located.closer).strip("\n")


def _dateline(draft: Draft, separator: str) -> str:
    """`2025/03/17 - Decision: Use SQLite (by: Ana)`."""
    date = draft.date.isoformat().replace("-", separator)
    label = f"{draft.category}: " if draft.category and draft.category != CLOSED else ""
    return escape_markers(f"{date} - {label}{draft.title}{draft.suffixes.render()}")


def _render_draft(draft: Draft, level: int, separator: str) -> str:
    """The draft under a heading at this level, or `_AS_BULLET`. `separator` goes in its date."""
    dateline = _dateline(draft, separator)
    body = as_body(draft.body, level or 3) if draft.body.strip() else ""
    if level == _AS_BULLET:
        first_line = f"- {dateline}"
        body = "".join(f"  {line}" if line.strip() else line for line in split_lines(body))
    else:
        first_line = f"{'#' * level} {dateline}"
        if dateline.endswith(" #"):
            first_line += " #"  # Markdown drops a heading's last marks, which would be the title's own
    return f"{first_line}\n\n{body}\n" if body else f"{first_line}\n"


# Choose where in a file a draft goes: its section, its line, and the level of its heading.

_DEEPEST_ENTRY = 5
"""A heading any deeper would leave no level for the headings in its body."""


class InsertionPoint(NamedTuple):
    """A place for a draft."""

    line: int
    level: int
    """That of the draft's heading, or `_AS_BULLET`."""
    section: str
    new_heading: str = ""
    """What has to be written first, where the section is new."""


def _digits(text: str) -> list[str]:
    return [character for character in text if character.isdigit()]


def _outside_entries(outline: Outline) -> list[Section]:
    """`## Recent Changes (2025-03-07)` is an entry too, and what was put in it would be closed with it."""
    starts = {section.start for section in outline.sections}
    dated = [entry for entry in outline.entries if entry.start in starts]
    return [s for s in outline.sections if not any(entry.start <= s.start < entry.end for entry in dated)]


def _find_section(outline: Outline, title: str, conventions: Conventions = USUAL) -> Section | None:
    """The highest section of that title or meaning that new text may go to."""
    words, digits, kind = heading_words(title), _digits(title), conventions.kind_of(title)

    def has_the_title(section: Section) -> bool:
        # `Phase` will do for `Phase 2`, but `Phase 3` will not.
        return heading_words(section.title) == words and digits in ([], _digits(section.title))

    def preference(section: Section) -> tuple[bool, int, bool]:
        is_below_file_title = section.level > 1
        return is_below_file_title, -section.level, has_the_title(section)

    sections = _outside_entries(outline)
    matches = [section for section in sections if has_the_title(section) or (kind and section.kind == kind)]
    if kind and not matches:
        matches = [section for section in sections if section.level > 1 and is_home_for(kind, section.title)]
    return max(matches, key=preference, default=None)


def _log_section(outline: Outline, line_count: int) -> Section | None:
    """The section, or the whole file, that holds most of the entries."""
    whole_file = Section(-1, line_count, 0, "")
    sections = {section.start: section for section in (whole_file, *_outside_entries(outline))}
    sizes = Counter(entry.under for entry in outline.entries if entry.under in sections)
    return sections[sizes.most_common(1)[0][0]] if sizes else None


def _above_any_footer(outline: Outline, start: int, end: int) -> int:
    """The first line of the footer that ends a range, or `end`."""
    parts: list[Section | Entry | Digest] = [*outline.sections, *outline.entries, *outline.digests]
    last_part = max([start, *(part.start for part in parts if part.start < end)])
    return next((line for line in outline.footers if last_part < line < end), end)


def _above_sign_off(lines: Sequence[str], start: int, end: int) -> int:
    """The first line of the range's last paragraph, if that is a sign-off below a rule. Otherwise `end`."""
    paragraph = end - 1
    while paragraph > start + 1 and not is_filler(lines[paragraph - 1]):
        paragraph -= 1
    lines_above = lines[max(start, 0) + 2 : paragraph]
    nearest_above = next(filter(str.strip, reversed(lines_above)), "")
    return paragraph if is_rule(nearest_above) and is_sign_off(lines[paragraph]) else end


def _text_end(lines: Sequence[str], start: int, end: int) -> int:
    """The line after a range's last text, above any closing rule and footer."""
    while end > start + 1 and not lines[end - 1].strip():
        end -= 1
    end = _above_sign_off(lines, start, end)
    while end > start + 1 and is_filler(lines[end - 1]):
        # A rule right under text may underline a heading or end front matter, so it is not passed.
        if is_rule(lines[end - 1]) and lines[end - 2].strip():
            break
        end -= 1
    return end


def _with_headings(outline: Outline) -> list[Entry | Digest]:
    history: list[Entry | Digest] = [*outline.entries, *outline.digests]
    return [part for part in history if part.level]


def _opens_with_newest(siblings: Sequence[Entry], day: str) -> bool:
    """Whether a log too untidy to have an order has its newest entry on top, and `day` is newer still.

    An entry above that one tips the balance, so the log is read as newest first from then on.
    """
    dates = [entry.date for entry in siblings if entry.date]
    return len(dates) > 1 and day > dates[0] > max(dates[1:])


def _entry_to_follow(siblings: Sequence[Entry], digests: Sequence[Digest], draft: Draft) -> Entry | None:
    """The entry that the draft goes above, to keep the section's order. None where it goes last."""
    if draft.category == "Principle":  # they stand in the order of their rank, whatever their dates
        return siblings[draft.rank - 1] if draft.rank and draft.rank <= len(siblings) else None
    day = draft.date.isoformat()
    newest_first = runs_newest_first(siblings, digests)
    if newest_first is None and not digests:
        newest_first = _opens_with_newest(siblings, day)
    if newest_first:
        followers = [entry for entry in siblings if not draft.backdated or (entry.date or "") <= day]
    else:
        followers = [entry for entry in siblings if draft.backdated and (entry.date or "") > day]
    return followers[0] if followers else None


def _siblings(outline: Outline, start: int, end: int) -> tuple[list[Entry], list[Digest]]:
    """The entries right under the heading at `start`, and the digests of others like them."""
    under = (entry for entry in outline.entries if entry.under == start and entry.start < end)
    siblings = [entry for entry in under if entry.form != "row" and not entry.within]
    return siblings, digests_beside(siblings, outline.digests, start, end)


def _slot_in(section: Section, lines: Sequence[str], outline: Outline, draft: Draft) -> InsertionPoint:
    subsections = [other.start for other in outline.sections if section.start < other.start < section.end]
    end = section.end
    if draft.category:  # a note below a subheading would become part of it
        headings_below = [part.start for part in _with_headings(outline) if part.start > section.start]
        end = min([end, *subsections, *headings_below])
    siblings, digests = _siblings(outline, section.start, end)

    follower = _entry_to_follow(siblings, digests, draft)
    if follower and follower.form != "record":
        # Above a bullet it must be a bullet too: a heading would take the rest of the list for its body.
        level = follower.level if follower.level <= _DEEPEST_ENTRY else _AS_BULLET
        return InsertionPoint(follower.start, level, section.title)

    sibling_levels = [entry.level for entry in siblings if entry.level]
    level = min(sibling_levels) if sibling_levels and not subsections else max(section.level + 1, 2)
    if draft.category or level > _DEEPEST_ENTRY:
        level = _AS_BULLET
    ends_in_open_fence = outline.closer and end == len(lines)
    line = (
        end
        if ends_in_open_fence
        else _text_end(lines, section.start, _above_any_footer(outline, section.start, end))
    )
    return InsertionPoint(line, level, section.title)


def _slot_in_new_section(lines: Sequence[str], outline: Outline, draft: Draft) -> InsertionPoint:
    """At the end of the file, under a heading high enough not to be taken into the last entry."""
    section_level = min([2, *(part.level for part in _with_headings(outline))])
    level = _AS_BULLET if draft.category else section_level + 1
    return InsertionPoint(len(lines), level, draft.section, f"{'#' * section_level} {draft.section}\n\n")


def _section_for(draft: Draft, line_count: int, outline: Outline, conventions: Conventions) -> Section | None:
    section = _find_section(outline, draft.section, conventions)
    return _log_section(outline, line_count) if section is None and draft.join_log else section


# A compressed file may no longer show which section a draft belongs in, or which way that runs.


class Uncompressed(NamedTuple):
    """A file with its archived text in place."""

    lines: Sequence[str]
    outline: Outline
    live_line: Mapping[int, int]
    """By its number here, that of each live line, and that of each digest that stands in for entries."""


def _shows_its_order(section: Section, outline: Outline) -> bool:
    return runs_newest_first(*_siblings(outline, section.start, section.end)) is not None


def _slot_as_if_uncompressed(
    whole: Uncompressed, section: Section, draft: Draft, live: Outline, line_count: int
) -> InsertionPoint:
    """`section` is one of the whole file. Its headings are written again if they are archived."""
    slot = _slot_in(section, whole.lines, whole.outline, draft)
    around = (each for each in whole.outline.sections if each.start <= section.start < each.end)
    archived = [each for each in around if each.start not in whole.live_line]
    next_live = min((at for at in whole.live_line if at >= slot.line), default=-1)
    # The heading of a digest may end the live section sooner.
    live_ends = (each.end for each in live.sections if each.start == whole.live_line.get(section.start))
    return slot._replace(
        line=min([whole.live_line.get(next_live, line_count), *live_ends]),
        new_heading="".join(f"{'#' * each.level} {each.title}\n\n" for each in archived),
    )


# Insert an entry or a note into a file's text, changing no byte that is already there.

_BULLETS = ("- ", "* ")
_CLOSING_RULE = "\n---\n"
"""Keeps the last lines of a body from being read as the footer of the file."""


class Spliced(NamedTuple):
    text: str
    outline: Outline
    entry: Entry
    section: str
    closer: str
    """What had to be added first to close an open fence or HTML block."""


def _gap_above(above: str, closer: str, is_one_bullet: bool) -> str:
    """What goes between the line above and the new text: a blank line, except within a list."""
    missing_line_end = "\n" if above and not ending(above) else ""
    if closer:
        return f"{missing_line_end}{closer}\n\n"
    joins_list = is_one_bullet and above.startswith((*_BULLETS, "  "))
    return missing_line_end + ("\n" if above.strip() and not joins_list else "")


def _gap_below(below: str, is_one_bullet: bool) -> str:
    joins_list = is_one_bullet and below.startswith(_BULLETS)
    return "\n" if below.strip() and not joins_list else ""


def _insert(lines: list[str], at: int, new: str, closer: str) -> tuple[str, int]:
    """The text with `new` at that line, in the text's own line ends; and the line that `new` starts on."""
    end = line_end("".join(lines))
    above = lines[at - 1] if at else ""
    below = lines[at] if at < len(lines) else ""
    is_one_bullet = new.startswith(_BULLETS) and new.count("\n") == 1
    head = "".join(lines[:at]) + with_line_end(_gap_above(above, closer, is_one_bullet), end)
    middle = with_line_end(new + _gap_below(below, is_one_bullet), end)
    return head + middle + "".join(lines[at:]), len(split_lines(head))


def _only_added(before: Outline, after: Outline, new: Entry) -> bool:
    """Whether every old entry still reads as it did. One whose open fence was closed may differ."""
    last_start = before.entries[-1].start if before.entries else 0
    old_ids = Counter(e.id for e in before.entries if not (before.closer and e.end > last_start))
    ids_now = Counter(entry.id for entry in after.entries if entry is not new)
    return old_ids <= ids_now


def _try_slot(
    lines: list[str], outline: Outline, slot: InsertionPoint, new: str, read: Callable[[str], Outline]
) -> Spliced | None:
    """The text with `new` in the slot, if it then reads as one more entry and nothing else has changed."""
    closer = outline.closer if slot.line == len(lines) else ""
    at = slot.line if closer else above_its_pin(lines, slot.line)
    text, start = _insert(lines, at, slot.new_heading + new, closer)
    start += slot.new_heading.count("\n")
    after = read(text)
    ends_like_a_footer = any(start < line < start + new.count("\n") for line in after.footers)
    if ends_like_a_footer and not new.endswith(_CLOSING_RULE):
        return _try_slot(lines, outline, slot, new + _CLOSING_RULE, read)
    entry = next((entry for entry in after.entries if entry.start == start), None)
    is_inside_another = any(other.start < start < other.end for other in after.entries)
    if entry and entry.own and not is_inside_another and _only_added(outline, after, entry):
        return Spliced(text, after, entry, slot.section, closer)
    return None


def splice(
    text: str,
    outline: Outline,
    draft: Draft,
    conventions: Conventions = USUAL,
    locate: Callable[[str], Located] = locate,
    uncompressed: Callable[[], Uncompressed] | None = None,
) -> Spliced:
    """Add the draft to its section, or in a new one, and read the result to be sure of it."""

    def read(spliced: str) -> Outline:
        return outline_of(locate(spliced), conventions)

    lines = split_lines(text)
    section, separator = _section_for(draft, len(lines), outline, conventions), outline.date_separator
    slots = [_slot_in(section, lines, outline, draft)] if section else []
    if uncompressed and outline.digests and not (section and _shows_its_order(section, outline)):
        whole = uncompressed()
        separator = whole.outline.date_separator
        if section := _section_for(draft, len(whole.lines), whole.outline, conventions):
            slots.insert(0, _slot_as_if_uncompressed(whole, section, draft, outline, len(lines)))
    for slot in (*slots, _slot_in_new_section(lines, outline, draft)):
        new = _render_draft(draft, slot.level, conventions.date_separator or separator or "/")
        if spliced := _try_slot(lines, outline, slot, new, read):
            return spliced
    raise MbError(
        f"The text would not read back as one entry under '{draft.section}', so nothing was written.",
        "Choose another place with --to or --section.",
    )
