"""Choose where in a file a draft goes: its section, its line, and the level of its heading."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.markdown.chronology import digests_beside, runs_newest_first
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.drafts import AS_BULLET, Draft
from memorybank.markdown.footers import is_sign_off
from memorybank.markdown.lines import is_filler, is_rule
from memorybank.markdown.outline import Digest, Entry, Outline, Section
from memorybank.words.normal import heading_words

_DEEPEST_ENTRY = 5
"""A heading any deeper would leave no level for the headings in its body."""


class InsertionPoint(NamedTuple):
    """A place for a draft."""

    line: int
    level: int
    """That of the draft's heading, or `AS_BULLET`."""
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


def find_section(outline: Outline, title: str, conventions: Conventions = USUAL) -> Section | None:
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


def _slot_in(section: Section, lines: Sequence[str], outline: Outline, draft: Draft) -> InsertionPoint:
    subsections = [other.start for other in outline.sections if section.start < other.start < section.end]
    end = section.end
    if draft.category:  # a note below a subheading would become part of it
        headings_below = [part.start for part in _with_headings(outline) if part.start > section.start]
        end = min([end, *subsections, *headings_below])
    siblings = [
        entry
        for entry in outline.entries
        if entry.under == section.start and entry.start < end and entry.form != "row"
    ]
    siblings = [entry for entry in siblings if not entry.within]
    digests = digests_beside(siblings, outline.digests, section.start, end)

    follower = _entry_to_follow(siblings, digests, draft)
    if follower and follower.form != "record":
        # Above a bullet it must be a bullet too: a heading would take the rest of the list for its body.
        level = follower.level if follower.level <= _DEEPEST_ENTRY else AS_BULLET
        return InsertionPoint(follower.start, level, section.title)

    sibling_levels = [entry.level for entry in siblings if entry.level]
    level = min(sibling_levels) if sibling_levels and not subsections else max(section.level + 1, 2)
    if draft.category or level > _DEEPEST_ENTRY:
        level = AS_BULLET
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
    level = AS_BULLET if draft.category else section_level + 1
    return InsertionPoint(len(lines), level, draft.section, f"{'#' * section_level} {draft.section}\n\n")


def slots_for(
    draft: Draft, lines: Sequence[str], outline: Outline, conventions: Conventions
) -> list[InsertionPoint]:
    """Where the draft may go, the best place first: in its section, or else in a new one."""
    section = find_section(outline, draft.section, conventions)
    if section is None and draft.join_log:
        section = _log_section(outline, len(lines))
    slots = [_slot_in(section, lines, outline, draft)] if section else []
    return [*slots, _slot_in_new_section(lines, outline, draft)]
