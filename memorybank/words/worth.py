"""The one judge of what a statement is worth: a linear model over its signs, learned from real banks.

`weights.tsv` has a row for each sign, sorted, and a column for each question that the model answers. The
weights are whole thousandths, so that a sum is the same in any order and on any machine.
"""

import enum
import functools
import math
import re
import string
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.words.patterns import regex
from memorybank.words.sorted_table import SortedTable
from memorybank.words.terms import cues, normal_form, stems_of

# What the scorer sees of a text: a set of signs, each of which has a learned weight.
#
#     Never call `sync()` from the UI thread.
#
# shows `word:thread`, `first:never`, `cue:rule`, `mark:code`, `end:.` and `bytes>30`, among others. Cues
# come from the word lists, so one weight serves ten languages. Marks and sizes hold in any language.
#
# After a change here, train the weights again: see training/README.md.

_CODE = regex(
    r"""
    `[^`]*`                               # `retry()`
    | \b [A-Za-z0-9]++ (?:[./_]\w++)+     # src/jobs.py, max_jobs
    """,
    re.ASCII | re.VERBOSE,
)
_USUAL_CHARACTERS = frozenset(string.ascii_letters + string.digits + string.whitespace)
_CAPITALS = regex("[A-Z][A-Z]+")
_STRESSED = frozenset(("NO", "NOT", "NEVER", "ONLY", "MUST", "AND", "ALL", "BEFORE", "AFTER"))
"""A small word in capitals: its writer expected the reader to assume otherwise."""
_MARKS = {
    "mark:bold": "**",
    "mark:code": "`",
    "mark:link": "](",
    "mark:struck": "~~",
    "mark:open box": "[ ]",
    "mark:ticked box": "[x]",
    "mark:flag": " --",
    "mark:contrast": ", not ",
    "mark:error": "Error",
}
_TELLING = {"reason", "choice", "rule", "negation", "failure", "firm", "risk", "turn", "fact"}
"""The cues of a statement that says more than what was done."""
_STEPS = {
    "bytes": (20, 30, 45, 65, 90, 130, 200, 300, 500),
    "code tenths": (0, 2, 5),
    "numbers": (0, 1, 3),
    "commas": (1, 3),
    "telling cues": (0, 1, 2, 3, 4),
}
_LONGEST_READ = 1000
_LONGEST_LEAD = 80


@functools.lru_cache(maxsize=2**14)
def steps_passed(name: str, amount: int, steps: tuple[int, ...]) -> tuple[str, ...]:
    """An amount as signs: 50 bytes are `bytes>20`, `bytes>30` and `bytes>45`. So its weight can bend."""
    return tuple(f"{name}>{step}" for step in steps if amount > step)


def _signs_in_cues(found: dict[str, int]) -> list[str]:
    signs = [f"cue:{topic}" for topic in found]
    signs += [f"cues:{topic}" for topic, times in found.items() if times > 1]
    return signs


@functools.lru_cache(maxsize=2**14)
def _signs_of_first(stem: str) -> tuple[str, ...]:
    return f"first:{stem}", *(f"first cue:{topic}" for topic in cues(stem, stems=[stem]))


def _edge(character: str) -> str:
    return character if character.isprintable() and not character.isalnum() else "word"


def signs_in_text(text: str) -> set[str]:
    """`text` is a statement, without its bullet."""
    text = normal_form(text[:_LONGEST_READ])
    prose = _CODE.sub(" ", text)
    stems = stems_of(prose)
    words = [f"word:{stem}" for stem in stems if not stem.isdigit()]
    found = cues(prose, stems=stems)

    signs = {*words, *_signs_in_cues(found), f"start:{_edge(text[:1])}", f"end:{_edge(text[-1:])}"}
    for character in set(text) - _USUAL_CHARACTERS:
        if character.isprintable() and not character.isalnum():
            signs.add(f"symbol:{character}")
    signs.update([sign for sign, mark in _MARKS.items() if mark in text])
    if words:
        signs.update(_signs_of_first(stems[0]))
    if not _STRESSED.isdisjoint(_CAPITALS.findall(prose)):
        signs.add("mark:stress")
    amounts = {
        "bytes": len(text.encode(errors="replace")),
        "code tenths": 10 - 10 * len(prose) // len(text) if text else 0,
        "numbers": len(stems) - len(words),
        "commas": text.count(", ") + text.count("、"),
        "telling cues": len(_TELLING.intersection(found)),
    }
    for name, amount in amounts.items():
        signs.update(steps_passed(name, amount, _STEPS[name]))
    return signs


def signs_in_code(text: str) -> set[str]:
    """Of a code block, whose words mean other things than in prose."""
    signs = {f"code:{stem}" for stem in stems_of(text[:_LONGEST_LEAD]) if not stem.isdigit()}
    return signs.union(steps_passed("bytes", min(len(text), _LONGEST_READ), _STEPS["bytes"]))


@functools.lru_cache(maxsize=2**12)
def signs_in_lead(lead: str, relation: str) -> frozenset[str]:
    """Of a heading or a label. `relation` is what it is to the statement: `label`, `parent` or `above`."""
    lead = lead[:_LONGEST_LEAD]
    stems = stems_of(lead)
    signs = {f"{relation}:{stem}" for stem in stems if not stem.isdigit()}
    signs.update(f"{relation} topic:{topic}" for topic in cues(lead, "label", stems))
    signs.update(f"{relation} cue:{topic}" for topic in cues(lead, "cue", stems))
    if "✅" in lead:
        signs.add(f"{relation} cue:done")
    return frozenset(signs)


# The one judge of what a statement is worth: a linear model over its signs, learned from real banks.

WEIGHTS = Path(__file__).with_name("weights.tsv")
UNIT = 1000
ALWAYS = "always"
"""The sign that every text has, whose weight is the model's intercept."""
NOTE_VALUES = {1: 4.0, 2: 3.0, 3: 2.0}
"""What being a note adds to the log odds, by its category's priority: someone chose to write it down."""

_PLAIN_FACT = -4.8
"""The log odds that a plain statement must be kept: about one in a hundred."""
_BOLDNESS = 1.5
"""The weights are held close to zero while they are learned, so they understate a difference."""
_ONLY_A_TITLE = -0.6
_MOST_LEADS = 3
_KINDS = {"cue:risk": "Risk", "cue:rule": "Constraint", "cue:choice": "Decision"}


class Head(enum.StrEnum):
    """A question about a statement, and a column of the weights."""

    KEEP = "keep"
    """Would a developer back after a month regret losing it?"""
    KEEP_ANYWHERE = "keep anywhere"
    """The same, for text that is judged apart from its place in a file."""
    BRIEF = "brief"
    """Does an agent need it before any task?"""
    OUTDATED = "outdated"
    """Given that it seems worth keeping, is it no longer true?"""


class Weights(dict[str, int]):
    """One column of the weights, by sign. A cell is read when it is first asked for, since most never are."""

    def __init__(self, head: Head) -> None:
        self._table = _table(WEIGHTS)
        self._column = self._table.header.decode().split("\t")[1:].index(head)

    def __missing__(self, sign: str) -> int:
        """An empty cell, or a sign that has no row, weighs nothing."""
        row = self._table.get(sign.encode(errors="replace"))
        self[sign] = weight = int(row.split(b"\t")[self._column] or 0) if row else 0
        return weight


@functools.cache
def _table(file: Path) -> SortedTable:
    return SortedTable(file, b"\t")


@functools.cache
def weights_of(head: Head) -> Weights:
    return Weights(head)


def _evidence(signs: Iterable[str], head: Head) -> float:
    """What the signs add to the log odds."""
    return sum(map(weights_of(head).__getitem__, signs)) / UNIT


def log_odds(signs: Iterable[str], head: Head) -> float:
    """That the answer to the head's question is yes."""
    return weights_of(head)[ALWAYS] / UNIT + _evidence(signs, head)


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def keep_chance(value: float) -> float:
    """The chance that a statement of this `Worth.value` must be kept."""
    return chance(value / _BOLDNESS + _PLAIN_FACT)


def signs_in_leads(leads: Sequence[str]) -> set[str]:
    """`leads` are the headings and labels above a statement, from the outside in."""
    signs = set(signs_in_lead(leads[-1], "parent")) if leads else set()
    for lead in leads[-_MOST_LEADS:]:
        signs |= signs_in_lead(lead, "above")
    return signs


class Standing(NamedTuple):
    """Where a statement stands, for a caller that knows."""

    leads: Sequence[str]
    """The headings and labels above it, from the outside in."""
    opening: bool = False
    """Whether it is the first under its heading or label."""
    only_a_title: bool = False


class Worth(NamedTuple):
    value: float
    """On a log scale: one more is worth e times the tokens. Zero is a plain statement of fact."""
    kind: str
    """Decision, Constraint or Risk, if the statement reads as one."""
    revises: bool = False
    """Whether it says that something was removed, replaced or renamed."""


def worth(text: str, standing: Standing | None = None, *, note_priority: int = 0) -> Worth:
    """Of a statement apart from its file. `note_priority` is that of its category, if it is a note."""
    signs = signs_in_text(text)
    value = NOTE_VALUES.get(note_priority, 0)
    if standing:
        signs |= signs_in_leads(standing.leads)
        if standing.opening:
            signs.add("opening")
        if standing.only_a_title:
            value += _ONLY_A_TITLE
    kind = next((kind for sign, kind in _KINDS.items() if sign in signs), "")
    value += _BOLDNESS * (log_odds(signs, Head.KEEP_ANYWHERE) - _PLAIN_FACT)
    return Worth(value, kind, "cue:replaced" in signs)
