"""Lay documents out as the points that a context is made of, leaving out what is closed or says nothing."""

import datetime
import fnmatch
import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from memorybank.bank.checkout import ask_git
from memorybank.bank.config import PATH, Config, Reader
from memorybank.bank.roles import LAYER_OF, date_in_path, role_named
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.context.sources import Address, Judged, Material
from memorybank.features.search.corpus import Document, Provenance, innermost
from memorybank.markdown.lines import (
    OPEN_BOXES,
    is_finished_task,
    step_number,
    task_box,
    task_words,
)
from memorybank.markdown.notes import CATEGORIES, CLOSURE, category_named
from memorybank.markdown.outline import Entry, Section
from memorybank.markdown.passages import NO_PARENT, PassageKind
from memorybank.memory.filters import Filter
from memorybank.words.display import printable

_NAMES = {Provenance.COMMIT: "Notes in commit messages", Provenance.PROBLEM: "From problems"}
_TOO_LONG_TO_POINT = 3
"""A first statement of so many times the long size may not fit, so the pointer gets a line of its own."""


@dataclass(eq=False, slots=True)
class Point:
    """A passage as it is printed, or the heading that names a document."""

    text: str
    source: Material
    parent: "Point | None" = None
    """What must be printed above it."""
    heading: "Point | None" = None
    """The nearest at or above it."""
    order: int = 0
    at: int = -1
    """The index of its passage in the document."""
    line: int = 0
    is_heading: bool = False
    continues: bool = False
    """Whether it is a later sentence of its parent's paragraph or list item."""
    stands: bool = False
    """Whether it says something by itself, as against heading what follows."""
    key: str = ""
    """The same for points that repeat each other."""
    value: float = 0
    unit: "list[Point]" = field(default_factory=list)
    """All that is given with it or not at all, itself included."""
    needs: "list[Point]" = field(default_factory=list)
    """What else it makes no sense without."""
    next_step: "Point | None" = None
    """In a numbered list."""
    entry: Entry | None = None
    section: Section | None = None
    """The one that it is the state of. Entries nested in a section are not its state."""
    in_digest: bool = False
    pin: str = ""
    """The place of the pinned block that it is in."""

    @property
    def address(self) -> Address:
        return Address(self.source.key, self.line, self.source.passages[self.at].order)

    @property
    def section_kind(self) -> str:
        return self.section.kind if self.section else ""

    @property
    def category(self) -> str | None:
        return self.entry.category if self.entry else None

    @property
    def box(self) -> str:
        """What is in its box, if it is a task."""
        return task_box(self.text)

    @property
    def is_open_task(self) -> bool:
        return self.box in OPEN_BOXES

    @property
    def is_finished(self) -> bool:
        """Whether its unit has finished tasks, and none that is open."""
        return is_finished_task(self.unit[0].text) and not any(point.is_open_task for point in self.unit)

    def with_ancestors(self) -> Iterator["Point"]:
        """From itself outwards."""
        point: Point | None = self
        while point:
            yield point
            point = point.parent

    def add_mark(self, mark: str) -> None:
        end = self.text.find("\n") if self.is_heading else len(self.text.rstrip())
        self.text = f"{self.text[:end]} [{mark}]{self.text[end:]}"


def name_of(document: Document) -> str:
    """What a context calls the place that a document is from."""
    name = " ".join(printable(_NAMES.get(document.provenance, document.file)).split())
    if document.distilled:
        return f"{name} (archived before a rewrite, so it may no longer hold)"
    return f"{name} (archived)" if document.provenance is Provenance.ARCHIVE else name


def _id_mark(entry: Entry, provenance: Provenance, *, is_long: bool) -> str:
    """What an entry shows of its id: to be closed by, or to be read in full by."""
    if provenance is Provenance.PROBLEM:
        return f"mb problem show {entry.id}"
    can_be_closed = entry.is_plan or entry.is_standing or entry.category in ("Next", "Open")
    if can_be_closed or provenance is Provenance.ARCHIVE:
        return entry.id
    return f"mb show {entry.id}" if is_long else ""


def _stands(point: Point, passage: Judged, *, is_parent: bool, opens_entry: bool) -> bool:
    if is_parent and not opens_entry and passage.text.rstrip("* \n").endswith((":", "：")):
        return False  # it only introduces what is nested in it
    if passage.kind in (PassageKind.TEXT, PassageKind.CODE):
        return True
    # A heading or a label with nothing below it says something, unless it only names a section.
    return not is_parent and bool(point.entry or not point.section)


class _Layout:
    def __init__(self, long: int, *, is_tight: bool) -> None:
        self.points: list[Point] = []
        self._long, self._is_tight = long, is_tight
        self._headers: dict[str, Point] = {}

    def _add(self, point: Point) -> Point:
        point.order, point.unit = len(self.points), [point]
        point.heading = point.parent.heading if point.parent and not point.is_heading else point
        self.points.append(point)
        return point

    def _header(self, source: Material, title: str) -> Point:
        """A file's own title and its name make one heading."""
        name = name_of(source.document)
        if name not in self._headers:
            text = f"{title} ({name})\n\n" if title else f"# {name}\n\n"
            self._headers[name] = self._add(Point(text, source, is_heading=True))
        return self._headers[name]

    def _open_entry(self, point: Point, entry: Entry, size: int) -> None:
        """Give an entry's first point its id."""
        if not point.is_heading and len(point.text.encode()) > self._long * _TOO_LONG_TO_POINT:
            pointer = f"- {entry.date or 'Undated'} - A long entry [mb show {entry.id}]\n"
            point.parent = self._add(Point(pointer, point.source, point.parent, entry=entry))
        elif mark := _id_mark(entry, point.source.document.provenance, is_long=size > self._long):
            point.add_mark(mark)

    def _join(self, points: Mapping[int, Point], passages: Sequence[Judged]) -> None:
        """Tell the points of one document what each goes with. They are given by their passages' indexes."""
        units: dict[int, list[Point]] = defaultdict(list)
        last_step: dict[Point | None, Point] = {}
        for at, point in points.items():
            passage = passages[at]
            point.unit = units[passage.least_unit if self._is_tight else passage.unit]
            point.unit.append(point)
            point.needs = [points[other] for other in passage.needs if other in points]
            number = None if point.continues else step_number(point.text)
            if number:
                if number > 1 and point.parent in last_step:
                    last_step[point.parent].next_step = point
                last_step[point.parent] = point

    def lay(self, source: Material, closed: Container[int]) -> None:
        document, passages = source.document, source.passages
        lines = [passage.line for passage in passages]
        entries = innermost(document.entries, lines)
        sections = innermost(source.sections, lines)
        digests = innermost(document.digests, lines)
        pins = {line: pin.place for pin in source.pins for line in range(pin.start, pin.end)}
        parents = {passage.parent for passage in passages}
        unopened: Counter[int] = Counter()  # by their first lines, the sizes of the entries not yet reached
        for entry, passage in zip(entries, passages, strict=True):
            if entry:
                unopened[entry.start] += len(passage.text.encode())

        is_file = document.provenance is Provenance.FILE
        top = next((at for at, passage in enumerate(passages) if not passage.is_blank), 0)
        has_title = is_file and top in parents and passages[top].text.startswith("# ") and not entries[top]
        placed = {NO_PARENT: self._header(source, passages[top].text.strip() if has_title else "")}
        points = {}
        for at, passage in enumerate(passages):
            placed[at] = placed[passage.parent]  # where it is left out, its children move up
            entry, section = entries[at], sections[at]
            size = unopened.pop(entry.start, 0) if entry else 0
            if passage.is_blank or passage.line in closed or (has_title and at == top):
                continue
            point = Point(
                # A closure's quote would bring the closed words back.
                CLOSURE.sub("", passage.text) if "(closes " in passage.text else passage.text,
                source,
                parent=placed[passage.parent],
                at=at,
                line=passage.line,
                is_heading=passage.kind == PassageKind.HEADING,
                continues=passage.continues,
                key="" if at in parents else passage.key,
                value=passage.value,
                entry=entry,
                section=None if section and entry and entry.start > section.start else section,
                in_digest=bool(digests[at]),
                pin=pins.get(passage.line, ""),
            )
            point.stands = _stands(point, passage, is_parent=at in parents, opens_entry=bool(size))
            if entry and size:
                self._open_entry(point, entry, size)
            placed[at] = points[at] = self._add(point)
        self._join(points, passages)


def lay_out(
    sources: Iterable[Material], long: int, closed_lines: Callable[[Document], set[int]], *, is_tight: bool
) -> list[Point]:
    """An entry of more than `long` bytes may be cut short, so it says how to get the rest.

    A context that `is_tight` has no room for whole sections, so its units are as small as they can be.
    """
    layout = _Layout(long, is_tight=is_tight)
    for source in sources:
        superseded = (line for start, end in source.superseded for line in range(start, end))
        layout.lay(source, closed_lines(source.document).union(superseded))
    return layout.points


# Reader profiles: which files and which categories of notes each kind of reader gets.

_FOR_ALL = Reader(
    ("projectbrief", "activeContext", "systemPatterns"), ("Decision", "Constraint", "Principle")
)
_BUILT_IN = {
    "architect": Reader(
        ("productContext", "techContext", "principleHierarchy"), ("Open", "Risk", "Pattern", "Lesson")
    ),
    "coder": Reader(
        ("techContext", "progress", "userFeedback", "metaLearning"),
        ("Next", "Gotcha", "Lesson", "Pattern", "UserPref"),
    ),
    "reviewer": Reader(
        ("progress", "principleHierarchy", "userFeedback"), ("Risk", "Gotcha", "Pattern", "UserPref", "Done")
    ),
}


def reader_named(config: Config, name: str) -> Reader:
    """The config's profile of this name, else the built-in one."""
    readers = {
        known: Reader(_FOR_ALL.files + files, _FOR_ALL.categories + categories)
        for known, (files, categories) in _BUILT_IN.items()
    } | {known.casefold(): reader for known, reader in config.readers.items()}
    if (reader := readers.get(name.casefold())) is None:
        raise MbError(f"Unknown reader '{name}'.", f"Use one of: {', '.join(readers)}; or add it to {PATH}.")
    return reader._replace(categories=tuple(category_named(word).name for word in reader.categories))


def _reads_file(reader: Reader, path: str, role: str | None) -> bool:
    """A profile names files by role, by path or by a pattern such as `tasks/*`."""
    return not reader.files or any(
        (role and role_named(name) == role)
        or fnmatch.fnmatchcase(path.casefold(), name.casefold().removesuffix(".md") + ".md")
        for name in reader.files
    )


# Decide which points a request may be given: those that pass its filters and its reader's profile.


def _suits(point: Point, reader: Reader) -> bool:
    if point.category and reader.categories:
        return point.category in reader.categories
    document = point.source.document
    has_no_file = document.provenance in (Provenance.COMMIT, Provenance.PROBLEM)
    return has_no_file or _reads_file(reader, document.file, point.source.role)


def _is_kept_by_hand_as(point: Point, category: str) -> bool:
    """A line under Decisions answers to Decision, as a note there would, and an open task to Next."""
    if category == "Next" and point.is_open_task:
        return True
    if point.in_digest or point.category:
        return False
    return CATEGORIES[category].section in (point.section_kind, point.entry and point.entry.section)


def _passes(point: Point, wanted: Filter) -> bool:
    if wanted.category and _is_kept_by_hand_as(point, wanted.category):
        wanted = wanted._replace(category="")
    if point.entry:
        return wanted.admits(point.entry)
    if point.source.role == "projectbrief":
        return True
    # Undated text has no category or spec, but its file may be named for a day.
    asks_only_for_days = wanted == Filter(since=wanted.since)
    return asks_only_for_days and wanted.admits_date(date_in_path(point.source.document.file))


def admitted(points: Sequence[Point], wanted: Filter, reader: Reader) -> list[Point]:
    """Of the points that say something by themselves."""
    standing = [point for point in points if point.stands]
    if wanted == Filter() and reader == Reader():
        return standing
    return [
        point
        for point in standing
        if point.source.document.provenance is Provenance.MADE
        or (_suits(point, reader) and _passes(point, wanted))
    ]


def without_a_task(points: Sequence[Point]) -> list[Point]:
    """Those that are live, and the standing notes and open tasks that are only in the archive."""
    live = [point for point in points if point.source.is_live]
    archived = [point for point in points if point.source.document.provenance is Provenance.ARCHIVE]
    if not archived:
        return live
    # A digest carries its entries' tasks, and it is there that people tick them off.
    live_tasks = {task_words(point.source.passages[point.at].text) for point in live if point.box}
    for point in archived:
        is_standing = point.entry and point.entry.is_standing
        if is_standing or (
            point.is_open_task and task_words(point.source.passages[point.at].text) not in live_tasks
        ):
            live.append(point)
    return live


# Mark the focus, status and plans that are old.

_OLD = 30
"""In days."""
_DAYS_A_MONTH = 30


def _last_change(workspace: Workspace, path: str) -> str:
    """The date of the file's last commit, or nothing if it has been changed since or never committed."""
    pathspec = f":(literal){path}"
    date = (ask_git(workspace.bank, "log", "-1", "--format=%as", "--", pathspec) or "").strip()
    is_edited = date and ask_git(workspace.bank, "diff", "--name-only", "HEAD", "--", pathspec)
    return "" if is_edited else date


def _age(date: str, today: datetime.date) -> str:
    """Nothing for a recent date, or for one without a day."""
    try:
        days = (today - datetime.date.fromisoformat(date)).days
    except ValueError:
        return ""
    if days < _OLD:
        return ""
    return f"{days} days old" if days < 2 * _DAYS_A_MONTH else f"{days // _DAYS_A_MONTH} months old"


def _age_of(heading: Point, today: datetime.date, last_change: Callable[[str], str]) -> str:
    entry, section = heading.entry, heading.section
    if entry and entry.is_plan and entry.start == heading.line:
        return _age(entry.date or "", today)
    if not (section and section.start == heading.line and section.kind in ("focus", "status")):
        return ""
    if date := section.date or date_in_path(heading.source.document.file):
        return _age(date, today)
    if LAYER_OF.get(heading.source.role or "") != "activity":
        return ""
    age_of_file = _age(last_change(heading.source.document.file), today)
    return age_of_file and f"at least {age_of_file}"


def mark_ages(points: Iterable[Point], workspace: Workspace, today: datetime.date) -> None:
    """Focus, status and plans claim to be current, so an old one's heading says how old it is."""
    last_change = functools.cache(functools.partial(_last_change, workspace))
    for point in points:
        if point.is_heading and (age := _age_of(point, today, last_change)):
            point.add_mark(age)
