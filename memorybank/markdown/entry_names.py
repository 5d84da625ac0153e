"""The id, title and category of an entry."""

from collections.abc import Sequence
from typing import NamedTuple

from memorybank.markdown.lines import fingerprint
from memorybank.markdown.notes import CLOSED, Suffixes, note_id, read_note
from memorybank.words.display import shorten

_TITLE_WIDTH = 200


class EntryName(NamedTuple):
    """What an entry is known by."""

    id: str
    title: str
    category: str | None = None


def name_entry(form: str, title: str, lines: Sequence[str], is_own: bool, suffixes: Suffixes) -> EntryName:
    """A note's id comes from its category, words and spec. Any other entry's comes from all its lines."""
    if form == "bullet" and (note := read_note(title)):
        return EntryName(note_id(note.category, note.text, suffixes.spec), note.text, note.category)
    id = fingerprint(lines, 8)
    if form == "bullet" and suffixes.closes and title == CLOSED:
        return EntryName(id, title, CLOSED)
    if is_own:
        return EntryName(id, title)
    if not title:  # a date alone takes its title from the first line below it
        below = (line.strip("#*-+> \t\r\n") for line in lines[1:])
        title = next(filter(None, below), "")
    return EntryName(id, shorten(title.replace("**", ""), _TITLE_WIDTH))
