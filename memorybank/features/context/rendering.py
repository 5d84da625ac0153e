"""Print points as Markdown, in the order of their files."""

import itertools
import re
from collections.abc import Iterable

from memorybank.features.context.points import Point

_ITEM_OR_ROW = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s|\|)")
"""`- item`, `2. item` or `| row |`."""


def _first_sentence(point: Point) -> Point:
    return point.parent if point.continues and point.parent else point


def _before(point: Point, following: Point) -> str:
    """The point's text, with what must separate it from the next one printed."""
    if following.order == point.order + 1 and following.at > 0:
        return point.text
    if following.continues and following.parent is _first_sentence(point):
        return f"{point.text.rstrip()} … "
    in_one_list = _ITEM_OR_ROW.match(_first_sentence(point).text) and _ITEM_OR_ROW.match(following.text)
    return point.text.rstrip() + ("\n" if in_one_list else "\n\n")


def as_in_the_files(points: Iterable[Point]) -> str:
    """With a blank line wherever Markdown needs one, and `…` where a paragraph has lost a sentence."""
    in_order = sorted(points, key=lambda point: point.order)
    if not in_order:
        return ""
    parts = [_before(point, following) for point, following in itertools.pairwise(in_order)]
    return "".join(parts) + in_order[-1].text.rstrip() + "\n\n"
