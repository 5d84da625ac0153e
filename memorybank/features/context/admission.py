"""Decide which points a request may be given: those that pass its filters and its reader's profile."""

from collections.abc import Sequence

from memorybank.bank.config import Reader
from memorybank.features.context.points import Point
from memorybank.features.context.readers import reads_file
from memorybank.features.search.documents import Provenance
from memorybank.markdown.lines import with_box
from memorybank.markdown.notes import CATEGORIES
from memorybank.memory.filters import Filter
from memorybank.words.terms import without_markup


def _suits(point: Point, reader: Reader) -> bool:
    if point.category and reader.categories:
        return point.category in reader.categories
    document = point.source.document
    has_no_file = document.provenance in (Provenance.COMMIT, Provenance.PROBLEM)
    return has_no_file or reads_file(reader, document.file, point.source.role)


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
    return wanted == Filter() or point.source.role == "projectbrief"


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


def _task_words(point: Point) -> str:
    return without_markup(with_box(point.source.passages[point.at].text, " "))


def without_a_task(points: Sequence[Point]) -> list[Point]:
    """Those that are live, and the standing notes and open tasks that are only in the archive."""
    live = [point for point in points if point.source.is_live]
    archived = [point for point in points if point.source.document.provenance is Provenance.ARCHIVE]
    if not archived:
        return live
    # A digest carries its entries' tasks, and it is there that people tick them off.
    live_tasks = {_task_words(point) for point in live if point.box}
    for point in archived:
        is_standing = point.entry and point.entry.is_standing
        if is_standing or (point.is_open_task and _task_words(point) not in live_tasks):
            live.append(point)
    return live
