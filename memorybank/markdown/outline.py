"""What reading a file finds. Line numbers count from 0, and a range leaves out its end.

These are named tuples because they are cached as JSON arrays and rebuilt by the thousand.
"""

import datetime
import functools
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from memorybank.markdown.notes import CATEGORIES, CLOSED, PARTIAL, Closure, former_note_id
from memorybank.words.languages import phrases
from memorybank.words.terms import heading_words

# Which kind of section a heading opens, whatever its emoji, number, synonym or language.

TITLES = {
    "focus": "Current Focus",
    "status": "Current Status",
    "recent": "Recent Changes",
    "next": "Next Steps",
    "decided": "Decided",
    "open": "Open Questions",
    "works": "What Works",
    "left": "What's Left",
    "issues": "Known Issues",
    "constraints": "Constraints",
    "principles": "Principles",
    "gotchas": "Gotchas",
    "lessons": "Lessons",
    "patterns": "Patterns",
    "preferences": "Preferences",
}
LIVE_STATE = ("focus", "status", "next", "decided", "open", "issues", "left")
"""The kinds that say how things stand now, as against what happened."""

_MOST_OTHER_WORDS = 1
_MOST_OTHER_CHARACTERS = 5


@functools.cache
def _kinds() -> dict[str, str]:
    return {name.replace("'", ""): kind for kind in TITLES for name in phrases(f"section.{kind}")}


@functools.cache
def _spaceless_names() -> list[str]:
    names = (name for name in _kinds() if len(name) > 3 and unicodedata.east_asian_width(name[0]) == "W")
    return sorted(names, key=lambda name: (-len(name), name))


def _kind_within(words: str) -> str:
    """The kind whose name is all but a little of the words, as in `Immediate Next Steps`."""
    kinds, each = _kinds(), words.split()
    if len(each) >= 2 + _MOST_OTHER_WORDS:
        for rest in (each[_MOST_OTHER_WORDS:], each[:-_MOST_OTHER_WORDS]):
            if kind := kinds.get(" ".join(rest)):
                return kind
    if not words.isascii():
        for name in _spaceless_names():
            if name in words and len(words) - len(name) <= _MOST_OTHER_CHARACTERS:
                return kinds[name]
    return ""


def _first_part(name: str) -> str:
    """The words of `Decisions` in `Decisions and Trade-offs` or `Decisions / Notes`."""
    conjunctions = "|".join(f" {word} " for word in phrases("conjunctions"))
    return heading_words(re.split(f"[/&,、]|{conjunctions}", name.casefold())[0])


@functools.lru_cache(maxsize=4096)
def section_kind(title: str) -> str:
    """The key in TITLES for this heading, or an empty string."""
    outside, *asides = re.split(r"[(（]", title[:200])
    name, *subjects = re.split(r"[:：]| [-–—|]+ ", outside)
    words = heading_words(name)
    if any(map(heading_words, subjects)) and " " not in words and words.isascii():
        return ""  # `Done: login page` is one piece of news, not a section
    kinds, first_part = _kinds(), _first_part(name)
    kind = kinds.get(words) or kinds.get(first_part) or _kind_within(words) or _kind_within(first_part)
    if not kind and asides and asides[0].rstrip("）) ").isascii() and not words.isascii():
        return section_kind(asides[0])  # a native title with its English name in brackets
    return kind


def is_home_for(kind: str, title: str) -> bool:
    """Whether a section of no kind takes the notes of one, as `Decision Log` does those of Decided.

    Such a log is history, so it is not read as live state.
    """
    return not phrases(f"home.{kind}").isdisjoint([heading_words(title), _first_part(title)])


# What a team's config says about how its files are written.


class Conventions(NamedTuple):
    date_order: str = ""
    """Settles the likes of 03/04/2025 where a file's other dates do not."""
    date_separator: str = ""
    section_titles: tuple[tuple[str, str], ...] = ()
    """Pairs of a section's kind and the team's own title for it."""

    def title_of(self, kind: str) -> str:

        return dict(self.section_titles).get(kind, TITLES[kind])

    def kind_of(self, title: str) -> str:
        own = (kind for kind, name in self.section_titles if heading_words(name) == heading_words(title))
        return next(own, "") or section_kind(title)


USUAL = Conventions()


# What reading a file finds. Line numbers count from 0, and a range leaves out its end.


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
        """Whether it is what `mb update` writes after acting, and so finishes a plan."""
        return self.own and self.section == "recent" and not self.category and PARTIAL not in self.title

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
    less: str = ""
    """The archives of the files that a merge has taken off its list, each after a space."""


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


# Which way a run of entries reads: oldest first or newest first.


class _Dated(NamedTuple):
    start: int
    date: str
    is_entry: bool
    """A digest is older than the entries of its last day."""
    time: str

    def is_newer_than(self, other: "_Dated") -> bool:
        if (self.date, self.is_entry) != (other.date, other.is_entry):
            return (self.date, self.is_entry) > (other.date, other.is_entry)
        return bool(other.time) and self.time > other.time


def runs_newest_first(entries: Sequence[Entry], digests: Sequence[Digest] = ()) -> bool | None:
    """What most neighbours say, or None where they say nothing. An addition to an old entry has no say."""
    dated = [
        _Dated(entry.start, entry.date, True, entry.time)
        for entry in entries
        if entry.date and not entry.within
    ]
    dated += [_Dated(digest.start, digest.last_date, False, "") for digest in digests if digest.last_date]
    balance = 0
    for above, below in itertools.pairwise(sorted(dated)):
        if above.is_newer_than(below):
            balance += 1
        elif below.is_newer_than(above):
            balance -= 1
    return balance > 0 if balance else None


def digests_beside(
    siblings: Sequence[Entry], digests: Sequence[Digest], start: int, end: int
) -> list[Digest]:
    """The digests between two lines that stand in for entries like these."""
    levels = {entry.level for entry in siblings}
    return [digest for digest in digests if start <= digest.start < end and digest.level in levels]


def ranked(entries: Sequence[Entry], digests: Sequence[Digest], ends: dict[int, int]) -> list[Entry]:
    """The entries with their `rank`. `ends` maps the first line of each section to its end."""
    siblings: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        siblings[entry.under].append(entry)
    in_file = runs_newest_first(entries, digests)
    in_section = {
        under: runs_newest_first(group, digests_beside(group, digests, under, ends[under]))
        for under, group in siblings.items()
    }

    def rank(entry: Entry) -> int:
        newest_first = in_section[entry.under]
        if newest_first is None:  # in such a section `update` appends
            newest_first = bool(in_file) and not entry.own
        return -entry.start if newest_first else entry.start

    return [entry._replace(rank=rank(entry)) for entry in entries]


def latest_day(today: datetime.date) -> str:
    """The last date that is not in the future, with a day's grace for a teammate's time zone."""
    return (today + datetime.timedelta(days=1)).isoformat()


def recency(entry: Entry) -> tuple[str, bool, int]:
    """A key that sorts the entries of one file from oldest to newest."""
    return entry.date or "", entry.section == "recent", entry.rank


# Find the sections that say how things stand now, as against what happened.


def _all_sections(outline: Outline) -> list[Section]:
    """The outline's sections, and entries such as `## 2025-03-17: Current Status`, which act as one."""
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


def earlier_state(outline: Outline, *, is_main: bool) -> set[int]:
    """The lines of each focus, status or next steps but the latest. In a side file, all are past."""
    latest = live_state(outline) if is_main else []
    sections = (
        each for each in outline.sections if each.kind in ("focus", "status", "next") and each.level > 1
    )
    lines = {at for each in sections if each not in latest for at in range(each.start, each.end)}
    return lines.difference(*(range(each.start, each.end) for each in latest))
