"""Work out the id that the first release gave an entry, where it read other text as part of it.

An id is a hash of the entry's text, and closures and tombstones have stored the old ones. That release
took three things into an entry which now stand apart:

- the footer below the last entry;
- what was added under a heading on later days;
- a bullet or bare line that opens with a date in a form that it did not know.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memorybank.markdown.lines import fingerprint, trimmed
from memorybank.markdown.outline import Entry


@dataclass
class ReadingChanges:
    """Where a text is now read differently. An entry is named by its first line."""

    ends_with_footer: dict[int, int] = field(default_factory=dict)
    """For an entry with a footer, where it used to end."""
    new_forms: set[int] = field(default_factory=set)


def _old_end(index: int, entries: Sequence[Entry], changes: ReadingChanges, lines: Sequence[str]) -> int:
    """Where the text ended that the entry's id was made from."""
    entry = entries[index]
    end = changes.ends_with_footer.get(entry.start, entry.end)
    for following in range(index + 1, len(entries)):
        other = entries[following]
        is_new = bool(other.within) or other.start in changes.new_forms
        if other.start < entry.end:
            if not is_new:
                return trimmed(lines, entry.start, other.start)[1]
        elif is_new and entry.form in ("line", "record") and not "".join(lines[end : other.start]).strip():
            end = changes.ends_with_footer.get(other.start, other.end)  # a bare line ran on through it
        else:
            break
    return end


def _footers_by_entry(entries: Sequence[Entry], changes: ReadingChanges) -> dict[int, slice]:
    """The footer that each entry was next to, until `update` put newer entries in between."""
    footers = {}
    footer = None
    for index in reversed(range(1, len(entries))):
        entry, above = entries[index], entries[index - 1]
        if entry.start in changes.ends_with_footer:
            footer = slice(entry.end, changes.ends_with_footer[entry.start])
        if not entry.own or above.under != entry.under:
            footer = None
        if footer:
            footers[above.start] = footer
    return footers


def with_aliases(entries: list[Entry], changes: ReadingChanges, lines: Sequence[str]) -> list[Entry]:
    if not (changes.ends_with_footer or changes.new_forms or any(entry.within for entry in entries)):
        return entries
    footers = _footers_by_entry(entries, changes)
    aliased = []
    for index, entry in enumerate(entries):
        was_an_entry = not entry.within and entry.start not in changes.new_forms
        if was_an_entry and entry.form not in ("bullet", "row"):
            old_text = lines[entry.start : _old_end(index, entries, changes, lines)]
            old_ids = {fingerprint(old_text, 8)}
            if entry.start in footers:
                old_ids.add(fingerprint([*old_text, *lines[footers[entry.start]]], 8))
            entry = entry._replace(aliases=tuple(sorted(old_ids - {entry.id})))
        aliased.append(entry)
    return aliased
