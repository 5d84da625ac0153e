"""What can be found `done`, and what can show that it is."""

from memorybank.features.review.reading import Reviewed
from memorybank.markdown.inline import BULLET

_SECTIONS_OF_TASKS = ("next", "left", "open", "issues")
_SIGNS_OF_A_REPORT = ("ticked", "says finished", "listed as finished", "under finished", "in a report")


def _has_any(line: Reviewed, *traits: str) -> bool:
    return any(trait in line.traits for trait in traits)


def is_open_work(line: Reviewed) -> bool:
    """As against a report of finished work, or a description, that stands where tasks do."""
    is_news = line.assertion.is_news
    if _has_any(line, "marked as work", "says open") or (is_news and "says wanted" in line.traits):
        return True
    if _has_any(line, "says finished", "in a report"):
        return False
    is_failing = is_news and "pending" in line.traits and "failure" in line.traits
    if line.section in _SECTIONS_OF_TASKS or "under way" in line.traits or is_failing:
        return True
    if line.section == "focus":  # the rest of such a section is notes on the work
        return line.stands_alone and bool(BULLET.match(line.text))
    return line.section == "status" or "under open work" in line.traits


def could_finish(report: Reviewed, work: Reviewed) -> bool:
    """`Added a basic form` does not finish the form, and `Added the form` does not test it."""
    if not report.is_dated and not _has_any(report, *_SIGNS_OF_A_REPORT):
        return False  # `Implementing the form` has only the stem of one
    if _has_any(report, "says partial", "under partial work"):
        asks_for_no_more = "says partial" in work.traits and not _has_any(work, "says open", "says wanted")
        if not asks_for_no_more:
            return False
    if "asks for more" in work.traits and "asks for more" not in report.traits:
        return False
    if "asks for a check" in work.traits and not _has_any(report, "tells of a check", "ticked"):
        return False
    return "says open" not in report.traits or _has_any(report, "ticked", "says finished")
