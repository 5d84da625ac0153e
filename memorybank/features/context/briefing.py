"""Print points as a briefing: by what they are about, and under that by where they are from.

# Rules and decisions

## systemPatterns.md

### Storage

    #### Uploads

- Files never touch the web server's disk.
"""

import enum
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.bank.cache import Recall
from memorybank.features.context.claims import is_principle
from memorybank.features.context.judging import Judged
from memorybank.features.context.points import Point, name_of
from memorybank.features.context.rendering import as_in_the_files
from memorybank.features.context.sources import Made, Material
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.passages import PassageKind
from memorybank.memory.appraisal import signs_in_name, signs_in_passage
from memorybank.words.worth import Head, chance, log_odds, signs_in_leads

_BELOW_A_FILE, _DEEPEST = 3, 6
"""The levels of the bank's own headings."""


class Chapter(enum.Enum):
    IDENTITY = "What the project is"
    STATE = "Where work stands"
    RULE = "Rules and decisions"
    PITFALL = "Pitfalls"
    HOWTO = "How to build and test"
    OPEN = "What is open"
    MORE = "More"


_LEARNED = {
    Chapter.IDENTITY: Head.IDENTITY,
    Chapter.STATE: Head.STATE,
    Chapter.RULE: Head.RULE,
    Chapter.PITFALL: Head.PITFALL,
    Chapter.HOWTO: Head.HOWTO,
    Chapter.OPEN: Head.OPEN,
}
_OF_SECTION = {
    **dict.fromkeys(("focus", "status", "recent", "works"), Chapter.STATE),
    **dict.fromkeys(("decided", "constraints", "principles", "patterns", "preferences"), Chapter.RULE),
    **dict.fromkeys(("issues", "gotchas", "lessons"), Chapter.PITFALL),
    **dict.fromkeys(("open", "next", "left"), Chapter.OPEN),
}
_OF_MADE = {Made.SPEC: Chapter.OPEN, Made.PROBLEMS: Chapter.OPEN, Made.ON_DEMAND: Chapter.MORE}
_USUAL = {"projectbrief": Chapter.IDENTITY, "productContext": Chapter.IDENTITY, "progress": Chapter.STATE}
_OPENING_LINES = 8
_USUAL_ODDS = 4
"""How much likelier a file's usual chapter is taken to be. Labels are mostly rules, and passages are not."""


class _Excerpt(NamedTuple):
    """The points of one chapter that stand under one heading."""

    chapter: Chapter
    heading: Point
    points: list[Point]


def _title(heading: Point) -> str:
    return heading.text.partition("\n")[0].strip("# ")


def _known_chapter(point: Point) -> Chapter | None:
    """Where a point belongs by its form or its section, without any guess."""
    if point.source.role in _OF_MADE:
        return _OF_MADE[Made(point.source.role)]
    if point.is_open_task:
        return Chapter.OPEN
    if point.category in CATEGORIES:
        return _OF_SECTION[CATEGORIES[point.category].section]
    if point.entry and (point.entry.own or point.is_heading):
        return Chapter.STATE
    if point.verdict.is_finished and _OF_SECTION.get(point.section_kind) is Chapter.OPEN:
        return Chapter.STATE
    opens_the_brief = point.source.role == "projectbrief" and point.line < _OPENING_LINES
    return _OF_SECTION.get(point.section_kind) or (Chapter.IDENTITY if opens_the_brief else None)


def _learned_chances(passage: Judged, leads: Sequence[str], source: Material) -> list[float]:
    signs = signs_in_passage(passage.text, PassageKind(passage.kind))
    signs |= signs_in_leads(leads) | signs_in_name(source.document.file, source.role)
    return [chance(log_odds(signs, head)) for head in _LEARNED.values()]


def _chances(recall: Recall, point: Point) -> dict[Chapter, float]:
    source, passage = point.source, point.source.passages[point.at]
    leads = [outer.text for outer in point.with_ancestors() if outer is not point and outer.parent][::-1]
    grounds = repr((source.document.file, source.role, leads, str(passage.kind), passage.text))
    learned = recall(grounds, lambda: _learned_chances(passage, leads, source))
    chances = dict(zip(_LEARNED, learned, strict=True))
    usual = Chapter.STATE if point.entry or point.in_digest else _USUAL.get(point.source.role or "")
    if usual:
        chances[usual] *= _USUAL_ODDS
    return chances


def _outline(excerpt: _Excerpt) -> list[str]:
    """All the headings that are printed above the excerpt."""
    lines = [f"# {excerpt.chapter.value}", f"## {name_of(excerpt.heading.source.document)}"]
    *headings, _file_header = (outer for outer in excerpt.heading.with_ancestors() if outer.is_heading)
    for level, heading in enumerate(reversed(headings), _BELOW_A_FILE):
        lines.append(f"{'#' * min(level, _DEEPEST)} {_title(heading)}")
    return lines


def _place(excerpt: _Excerpt) -> tuple[int, bool, int, int]:
    """By chapter, then principles before other rules, then as in the files."""
    *_, header = excerpt.heading.with_ancestors()
    chapter = list(Chapter).index(excerpt.chapter)
    return chapter, not any(map(is_principle, excerpt.points)), header.order, excerpt.heading.order


class Briefer:
    """Remembers what it has judged, since fitting a budget prints nearly the same points several times."""

    def __init__(self, recall: Recall) -> None:
        self._chances = functools.cache(functools.partial(_chances, recall))

    def _likeliest_chapter(self, points: Sequence[Point]) -> Chapter:
        chances = [self._chances(point) for point in points if point.stands]
        if not chances:
            return Chapter.STATE
        return max(_LEARNED, key=lambda chapter: sum(of_point[chapter] for of_point in chances))

    def _excerpts_under(self, heading: Point, items: Iterable[list[Point]]) -> Iterator[_Excerpt]:
        """An item is a point with all that is nested in it. Those of no known chapter stay together."""
        by_chapter: dict[Chapter | None, list[Point]] = defaultdict(list)
        for item in items:
            by_chapter[next(filter(None, map(_known_chapter, item)), None)] += item
        if unknown := by_chapter.pop(None, None):
            by_chapter[self._likeliest_chapter(unknown)] += unknown
        return (_Excerpt(chapter, heading, points) for chapter, points in by_chapter.items() if chapter)

    def _excerpts(self, points: Sequence[Point]) -> Iterator[_Excerpt]:
        items: dict[Point, dict[Point, list[Point]]] = defaultdict(lambda: defaultdict(list))
        parents = {point.parent for point in points}
        for point in sorted(points, key=lambda point: point.order):
            if not point.is_heading:
                *_, item = itertools.takewhile(lambda outer: not outer.is_heading, point.with_ancestors())
                items[item.parent or item][item].append(point)
            elif point not in parents:  # a title that was taken for its own sake
                yield _Excerpt(_known_chapter(point) or Chapter.STATE, point, [])
        for heading, under in items.items():
            yield from self._excerpts_under(heading, under.values())

    def __call__(self, points: Sequence[Point]) -> str:
        parts = []
        printed: list[str] = []
        for excerpt in sorted(self._excerpts(points), key=_place):
            outline = _outline(excerpt)
            shared = 0  # its own heading never is, or its text could seem to be under a deeper one
            while shared < len(outline) - 1 and outline[shared : shared + 1] == printed[shared : shared + 1]:
                shared += 1
            parts += [f"{line}\n\n" for line in outline[shared:]]
            parts.append(as_in_the_files(excerpt.points))
            printed = outline
        return "".join(parts)
