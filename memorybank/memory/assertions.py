"""What a passage asserts, in the form in which it is compared with later ones."""

import enum
import functools
import re
from collections.abc import Set
from typing import NamedTuple

from memorybank.bank.roles import LAYER_OF, date_in_path
from memorybank.markdown.blocks import Block
from memorybank.markdown.passages import Passage, PassageKind
from memorybank.memory.appraisal import Appraised
from memorybank.words.languages import phrases
from memorybank.words.terms import terms


class Stance(enum.IntEnum):
    STATES = 0
    """`Uploads go to S3.`"""
    AWAITS = 1
    """`- [ ] Move uploads to S3`, or any line under Next Steps or Known Issues."""
    REPORTS = 2
    """`Moved uploads to S3 ✅`, or any line of a log."""
    REVISES = 3
    """`Uploads no longer go to S3.`"""
    CHOOSES = 4
    """A Decision note, or `We chose S3 for uploads.`"""


class Assertion(NamedTuple):
    """Plain values only, since these are cached as JSON."""

    subject: str
    """Its terms, with spaces between, less those that only say how far along it is."""
    figures: str
    """Each number with the word that it belongs to, such as `test=140 python=3.11`."""
    stance: int
    date: str
    """That of its entry or its file, if either has one."""
    is_news: bool
    """Whether it stands where people write what has just happened, as against in reference text."""


NOTHING = Assertion("", "", Stance.STATES, "", False)

_FINISHED = {"mark:ticked box", "symbol:✅", "symbol:✓", "symbol:✔", "mark:struck"}
_SAYS_AWAITED = {"cue:pending", "symbol:🚧", "symbol:⏳", "symbol:🔄"}
_UNDER_AWAITED = {"parent cue:pending"} | {
    f"section:{k}" for k in ("next", "left", "open", "issues", "focus")
}
_UNDER_FINISHED = {"above cue:done", "section:works", "section:recent"}
_SAYS_CHANGED = {"cue:replaced"}
_SAYS_CHOSEN = {"word:chose", "word:chosen", "word:decid", "label:decis"}
_STANCE_OF_NOTE = {
    "Decision": Stance.CHOOSES,
    "Open": Stance.AWAITS,
    "Next": Stance.AWAITS,
    "Risk": Stance.AWAITS,
    "Done": Stance.REPORTS,
}
_FIGURE = re.compile(
    r"""
    (?: (?P<before> [^\W\d_]{2,}+ ) [\s:*`@=(~^]{1,5} v? )?    # Python 3.11, port: 8080
    (?<![\w.#/-]) v? (?P<number> \d{1,9}+ (?> (?:\.\d{1,9}+)* ) ) (?![\w/-]|[:.]\d)
    (?= [+%*\s]{1,4} (?P<after> [^\W\d_]{2,}+ ) | )             # 140+ tests
    """,
    re.VERBOSE,
)
_DIGIT = re.compile(r"\d")
_LONGEST_READ = 600


@functools.cache
def _terms_of_progress() -> frozenset[str]:
    cues = phrases("cue.done") | phrases("cue.pending") | phrases("cue.replaced")
    return frozenset(terms(" ".join(cue for cue in cues if " " not in cue)))


def _stance(signs: Set[str], is_dated: bool) -> Stance:
    """`Remove the old flag` under Next Steps is awaited, whatever its verb."""
    if "mark:open box" in signs:
        return Stance.AWAITS
    is_finished = not signs.isdisjoint(_FINISHED)
    if not is_finished and not signs.isdisjoint(_SAYS_AWAITED):
        return Stance.AWAITS
    is_finished = is_finished or not signs.isdisjoint(_UNDER_FINISHED)
    if not is_finished and not signs.isdisjoint(_UNDER_AWAITED):
        return Stance.AWAITS
    if not signs.isdisjoint(_SAYS_CHANGED):
        return Stance.REVISES
    if not signs.isdisjoint(_SAYS_CHOSEN):
        return Stance.CHOOSES
    return Stance.REPORTS if is_finished or is_dated or "cue:done" in signs else Stance.STATES


def _is_a_name(figure: re.Match[str]) -> bool:
    """`Phase 2 ships` counts no ships, and `Phase 3` does not correct it. `All 40 tests` is a count."""
    before = figure["before"] or ""
    follows_a_name = before.istitle() and figure[0] == f"{before} {figure['number']}"
    return follows_a_name and bool(figure["after"]) and before.lower() not in phrases("cue.habit")


def _figures(text: str) -> str:
    """A version belongs to the name before it, and a count to the word after it."""
    if not _DIGIT.search(text):
        return ""
    figures = []
    for found in _FIGURE.finditer(text):
        is_version = "." in found["number"]
        if not is_version and _is_a_name(found):
            continue
        word = found["before"] if is_version or not found["after"] else found["after"]
        figures += [f"{term}={found['number']}" for term in terms(word or "")[:1]]
    return " ".join(figures)


def date_of(block: Block) -> str:
    """That of the nearest entry around it that has one."""
    for outer in (block, *block.ancestors()):
        if outer.entry and outer.entry.date:
            return outer.entry.date
    return ""


def assertion_of(passage: Passage, signs: Set[str], file: Appraised) -> Assertion:
    """`signs` are all that the scorer sees of the passage."""
    if passage.kind not in (PassageKind.TEXT, PassageKind.HEADING):
        return NOTHING
    entry = passage.block.entry
    date = date_of(passage.block) or date_in_path(file.path) or ""
    text, stance = passage.text[:_LONGEST_READ], _stance(signs, bool(date))
    if entry and entry.category and "later sentence" not in signs:
        text = entry.title[:_LONGEST_READ]
        if stance is not Stance.REVISES:
            stance = _STANCE_OF_NOTE.get(entry.category, Stance.STATES)
    subject = sorted(set(terms(text)) - _terms_of_progress())
    is_news = bool(date) or LAYER_OF.get(file.role or "") == "activity"
    return Assertion(" ".join(subject), _figures(text), stance, date, is_news)
