"""Find the sections that say how things stand now, as against what happened."""

from memorybank.markdown.outline import Outline, Section
from memorybank.markdown.sections import LIVE_STATE, section_kind


def _all_sections(outline: Outline) -> list[Section]:
    """The outline's sections, and entries such as `## 2025-03-17 - Current Status`, which act as one."""
    by_start = {
        entry.start: Section(
            entry.start, entry.end, entry.level, entry.title, section_kind(entry.title), entry.date
        )
        for entry in outline.entries
        if entry.form == "heading" and not entry.own
    }
    by_start |= {section.start: section for section in outline.sections}
    return sorted(by_start.values())


def live_state(outline: Outline) -> list[Section]:
    """The latest section of each kind in LIVE_STATE: the newest dated one, and the newest undated one."""
    oldest_first = _all_sections(outline)
    if outline.newest_first:
        oldest_first.reverse()
    latest = []
    for kind in LIVE_STATE:
        dated = [section for section in oldest_first if section.kind == kind and section.date]
        undated = [section for section in oldest_first if section.kind == kind and not section.date]
        if dated:
            latest.append(max(reversed(dated), key=lambda section: section.date or ""))
        if outline.newest_first is None and len(undated) > 1:
            latest.append(undated[0])  # nothing says which way the file runs, so either end may be the newest
        latest += undated[-1:]
    return latest
