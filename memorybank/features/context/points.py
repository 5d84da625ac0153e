"""Lay documents out as the points that a context is made of, leaving out what is closed or says nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.search.documents import Document, Provenance, innermost
from memorybank.markdown.outline import Entry, Section
from memorybank.markdown.passages import Passage
from memorybank.markdown.prompts import is_prompt
from memorybank.words.display import printable
from memorybank.words.normal import normal_words

_CLOSES = re.compile(r"\s?\(closes [0-9a-f]{8}(?:: [^()]*)?\)")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_ITEM_OR_ROW = re.compile(rf"{_MARKER.pattern}|\|")
_HEADINGS = {
    Provenance.ARCHIVE: "{file} (archived)",
    Provenance.COMMIT: "Notes in commit messages",
    Provenance.PROBLEM: "From problems",
}
_SHORTEST_REPEAT = 30
"""Shorter statements, such as `Status: done`, mean something else under each heading."""
_SHORTEST_ECHO = 12
_TOO_LONG_TO_POINT = 3
"""A first statement of so many times the long size may not fit, so the pointer gets a line of its own."""


class Material(NamedTuple):
    """A document, with what its file says of it."""

    key: str
    document: Document
    passages: Sequence[Passage]
    role: str | None = None
    sections: Sequence[Section] = ()
    """In order, those of a known kind that say how things stand."""


class Point(NamedTuple):
    text: str
    parent: int
    source: Material
    at: int = -1
    """The index of its passage."""
    stands: bool = False
    """Whether it says something by itself, as against heading what follows."""
    key: str = ""
    """The same for points that repeat each other."""
    heading: int = -1
    entry: Entry | None = None
    section: str = ""
    """The kind of section that it is the state of. Entries nested in a section are not its state."""
    digest: bool = False


def _with_mark(text: str, mark: str, *, heading: bool) -> str:
    end = text.find("\n") if heading else len(text.rstrip())
    return f"{text[:end]} [{mark}]{text[end:]}"


def _mark(entry: Entry, origin: str, *, long: bool) -> str:
    """What an entry shows of its id: to be closed by, or to be read in full by."""
    if origin == Provenance.PROBLEM:
        return f"mb problem show {entry.id}"
    if (
        entry.is_plan
        or entry.is_standing
        or entry.category in ("Next", "Open")
        or origin == Provenance.ARCHIVE
    ):
        return entry.id
    return f"mb show {entry.id}" if long else ""


def _is_blank(passage: Passage) -> bool:
    lines = passage.text.strip().split("\n")
    return passage.kind in ("comment", "front") or (passage.kind == "text" and all(map(is_prompt, lines)))


def _dropped(document: Document) -> set[int]:
    """The lines of closed entries. What is nested in one is closed with it, unless it is a note."""
    closed = set(document.closed if document.provenance != Provenance.PROBLEM else ())
    lines: set[int] = set()
    for entry in document.entries:
        if entry.start in closed or entry.only_closes:
            lines.update(range(entry.start, entry.end))
        elif entry.category:
            lines.difference_update(range(entry.start, entry.end))
    return lines


class _Setting(NamedTuple):
    """What a passage lies in."""

    entry: Entry | None
    opens: bool
    """Whether it is the entry's first."""
    size: int
    """The entry's, in bytes."""
    section: Section | None
    digest: bool
    is_parent: bool


def _settings(source: Material) -> Iterator[_Setting]:
    document, passages = source.document, source.passages
    lines, parents = [passage.line for passage in passages], {passage.parent for passage in passages}
    owners = innermost(document.entries, lines)
    sizes: Counter[Entry | None] = Counter()
    for owner, passage in zip(owners, passages, strict=True):
        sizes[owner] += len(passage.text.encode())
    around = zip(owners, innermost(source.sections, lines), innermost(document.digests, lines), strict=True)
    for at, (owner, section, digest) in enumerate(around):
        opens = owner is not None and (
            not at or (before := owners[at - 1]) is None or before.start < owner.start
        )
        yield _Setting(owner, opens, sizes[owner], section, bool(digest), at in parents)


def _key(text: str, setting: _Setting) -> str:
    if setting.entry and setting.entry.category and setting.opens:
        return setting.entry.id
    words = normal_words(text[marker.end() :] if (marker := _MARKER.match(text)) else text)
    return words if len(words) >= _SHORTEST_REPEAT and not setting.is_parent else ""


class _Layout:
    def __init__(self, long: int, stale: Iterable[str]) -> None:
        self.points: list[Point] = []
        self._long = long
        self._stale = {words for text in stale if len(words := normal_words(text)) >= _SHORTEST_ECHO}
        self._headers: dict[str, int] = {}

    def _add(self, point: Point) -> int:
        self.points.append(point)
        return len(self.points) - 1

    def _header(self, source: Material, title: str) -> int:
        name = _HEADINGS.get(source.document.provenance, "{file}").format(file=source.document.file)
        if name not in self._headers:
            shown = " ".join(printable(name).split())
            text = f"{title} ({shown})\n\n" if title else f"# {shown}\n\n"
            self._headers[name] = self._add(Point(text, -1, source, heading=len(self.points)))
        return self._headers[name]

    def _echoes_stale(self, text: str) -> bool:
        words = normal_words(text)
        return any(stale in words for stale in self._stale)

    def _place(self, source: Material, at: int, setting: _Setting, parent: int) -> int:
        _, text, kind, _, _ = source.passages[at]
        entry, section = setting.entry, setting.section
        text = _CLOSES.sub("", text) if "(closes " in text else text
        key = "" if kind == "heading" else _key(text, setting)
        if entry and setting.opens:
            if kind != "heading" and len(text.encode()) > self._long * _TOO_LONG_TO_POINT:
                pointer = f"- {entry.date or 'Undated'} - A long entry [mb show {entry.id}]\n"
                parent = self._add(Point(pointer, parent, source, heading=len(self.points), entry=entry))
            elif mark := _mark(entry, source.document.provenance, long=setting.size > self._long):
                text = _with_mark(text, mark, heading=kind == "heading")
        # A heading or a label with nothing below it says something, unless it only names a section.
        stands = kind in ("text", "code") or (not setting.is_parent and bool(entry or not section))
        if setting.is_parent and not (entry and setting.opens) and text.rstrip("* \n").endswith((":", "：")):
            stands = False  # it only introduces what is nested in it
        state = section.kind if section and not (entry and entry.start > section.start) else ""
        heading = len(self.points) if kind == "heading" else self.points[parent].heading
        return self._add(Point(text, parent, source, at, stands, key, heading, entry, state, setting.digest))

    def lay(self, source: Material) -> None:
        dropped, settings = _dropped(source.document), list(_settings(source))
        # A file's own title and its name make one heading.
        first = source.passages[0].text.strip() if settings and settings[0].is_parent else ""
        titled = (
            first.startswith("# ") and source.document.provenance == Provenance.FILE and not settings[0].entry
        )
        placed = {-1: self._header(source, first if titled else "")}
        for at, (passage, setting) in enumerate(zip(source.passages, settings, strict=True)):
            placed[at] = placed[passage.parent]
            stale = passage.line in dropped or (setting.digest and self._echoes_stale(passage.text))
            if not (stale or _is_blank(passage) or (titled and not at)):
                placed[at] = self._place(source, at, setting, placed[at])


def lay_out(sources: Iterable[Material], long: int, stale: Iterable[str] = ()) -> list[Point]:
    """An entry of more than `long` bytes may be cut short, so it says how to get the rest.

    `stale` is what closed entries say, which a digest written before they were closed may still quote.
    """
    layout = _Layout(long, stale)
    for source in sources:
        layout.lay(source)
    return layout.points


def render(points: Sequence[Point], taken: Iterable[int]) -> Iterator[str]:
    """The text of these points in their order, with a blank line wherever Markdown needs one."""
    order = sorted(taken)
    for at, following in zip(order, [*order[1:], -1], strict=False):
        text = points[at].text
        if following == at + 1 and points[following].at > 0:
            yield text
        elif following >= 0 and _ITEM_OR_ROW.match(points[following].text) and _ITEM_OR_ROW.match(text):
            yield text.rstrip() + "\n"
        else:
            yield text.rstrip() + "\n\n"
