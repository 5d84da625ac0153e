"""What reading a file finds. Line numbers count from 0, and a range leaves out its end.

These are named tuples because they are cached as JSON arrays and rebuilt by the thousand.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memorybank.markdown.notes import CATEGORIES, CLOSED, Closure, former_note_id


class Entry(NamedTuple):
    """A dated heading, bullet, table row, bare line or record, with its body."""

    id: str
    start: int
    end: int
    lead_end: int
    """Where its own text ends and the entries nested in it begin."""
    form: str
    """heading, bullet, row, line or record; commit; or undated, for archived text that had no date."""
    date: str | None
    title: str
    level: int = 0
    time: str = ""
    category: str | None = None
    own: bool = False
    """Whether it is written as `mb update` writes."""
    section: str = ""
    """The kind of the nearest section around it that has one."""
    under: int = -1
    """The line of the heading just above it in the hierarchy."""
    rank: int = 0
    """Among entries of one date, the higher was written later."""
    spec: str | None = None
    by: str | None = None
    closes: tuple[Closure, ...] = ()
    aliases: tuple[str, ...] = ()
    """The id that the first release gave it, where that read more or less text as part of it."""
    within: str = ""
    """The id of the older entry in whose body it was added."""
    retired: bool = False
    """Whether it says that it no longer holds: `Status: Superseded`."""

    @property
    def all_ids(self) -> tuple[str, ...]:
        """Any of these names it, to `mb show`, in a closure or on a tombstone."""
        return (self.id, *self.aliases)

    @property
    def former_id(self) -> str:
        """The id that earlier releases gave it. Several notes may share one."""
        is_note = self.form == "commit" or self.category in CATEGORIES
        return former_note_id(self.category or "", self.title) if is_note else self.id

    @property
    def is_plan(self) -> bool:
        return self.own and self.section == "focus" and not self.category

    @property
    def is_result(self) -> bool:
        """Whether it is what `mb update` writes after acting."""
        return self.own and self.section == "recent" and not self.category

    @property
    def is_standing(self) -> bool:
        """Whether it stays live until something closes it."""
        return self.own and self.category in CATEGORIES and CATEGORIES[self.category].standing

    @property
    def only_closes(self) -> bool:
        return self.category == CLOSED


class Section(NamedTuple):
    """A heading that is not in the body of an entry, and all that is below it."""

    start: int
    end: int
    level: int
    title: str
    kind: str = ""
    date: str | None = None


class Digest(NamedTuple):
    """The marked text that stands in for archived entries."""

    start: int
    end: int
    version: int
    archive: str
    part: int
    level: int = 0
    last_date: str = ""
    date_order: str = ""


class Mark(NamedTuple):
    """Something of note on one line: a flaw, a link or a list item."""

    kind: str
    line: int
    text: str


class Outline(NamedTuple):
    sections: list[Section]
    entries: list[Entry]
    digests: list[Digest]
    flaws: list[Mark]
    links: list[Mark]
    items: list[Mark]
    """The undated list items in sections of open questions and next steps."""
    closer: str
    """What would close a fence or HTML block that runs to the end of the file."""
    date_order: str
    date_separator: str
    newest_first: bool | None
    footers: Sequence[int] = ()
    """The first line of each footer: closing text that stands below a last entry and is no part of it."""


EMPTY = Outline([], [], [], [], [], [], "", "", "", None)
"""The outline of a text in which nothing is found."""


def entry_from_json(row: Sequence[Any]) -> Entry:
    closes, aliases, within, retired = row[-4:]
    closures = tuple(map(Closure._make, closes)) if closes else ()
    return Entry._make((*row[:-4], closures, tuple(aliases), within, retired))


def outline_from_json(data: list[Any]) -> Outline:
    sections, entries, digests, flaws, links, items, *rest = data
    return Outline._make(
        [
            list(map(Section._make, sections)),
            list(map(entry_from_json, entries)),
            list(map(Digest._make, digests)),
            *(list(map(Mark._make, marks)) for marks in (flaws, links, items)),
            *rest,
        ]
    )
