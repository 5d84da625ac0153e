"""The one judge of what a statement is worth: how much a returning developer would regret losing it.

A value is on a log scale: one more is worth e times the tokens. Zero is a plain statement of fact.
"""

import functools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.words.cues import cues

WEIGHTS = {
    # Its words, by the `cue.` topics of the word lists.
    "reason": 0.6,
    "choice": 0.7,
    "rule": 0.7,
    "negation": 0.3,
    "failure": 0.7,
    "firm": 0.4,
    "risk": 0.7,
    "turn": 0.5,
    "fact": 0.4,
    "routine": -0.2,
    "routine first": -0.5,
    "praise": -0.4,
    # The heading or label that it stands under, by the `label.` topics.
    "under why": 0.8,
    "under problem": 0.9,
    "under decision": 0.2,
    "under limit": 0.7,
    "under routine": -0.7,
    # Its shape, which holds in any language.
    "code": -1.4,
    "figures": -0.9,
    "commas": -1.0,
    "length": 1.0,
    "opening": 0.4,
    "stress": 0.6,
    "only a title": -0.6,
}
_NOTE_VALUES = {1: 4.0, 2: 3.0, 3: 2.0}
"""What being a note adds, by its category's priority: someone chose to write it down."""

_CODE = re.compile(r"`[^`]*`|\b\w++(?:[./]\w++)+|\b[^\W_]++_\w+", re.ASCII)
_ERROR_NAME = re.compile(r"[a-z](?:Error|Exception)\b")
_STRESS = re.compile(r"[,—-] not \w|\b(?:NOT?|NEVER|ONLY|MUST|AND|ALL|BEFORE|AFTER)\b")
"""A contrast, or a small word in capitals: its writer expected the reader to assume otherwise."""
_LONGEST_LABEL = 40
_USUAL_TOKENS, _MOST_TOKENS = 20, 60
_KINDS = {"risk": "Risk", "rule": "Constraint", "choice": "Decision"}


class Standing(NamedTuple):
    """Where a statement stands, for a caller that knows."""

    leads: Sequence[str]
    """The headings and labels above it, from the outside in."""
    tokens: int
    opening: bool = False
    """Whether it is the first under its heading or label."""
    only_a_title: bool = False


class Worth(NamedTuple):
    value: float
    kind: str
    """Decision, Constraint or Risk, if the statement reads as one."""


def _signs_in_words(text: str) -> dict[str, float]:
    """How much of each thing in WEIGHTS the words show."""
    prose = _CODE.sub(" ", text)
    found = cues(prose)
    if _ERROR_NAME.search(text):
        found.setdefault("failure", 1)
    signs = {topic: math.sqrt(times) for topic, times in found.items()}
    if "routine" in found and "firm" not in found:
        first_word = text.partition(" ")[0][:12]
        signs["routine first"] = "routine" in cues(first_word)
    commas = text.count(", ") + text.count("、")
    signs["stress"] = bool(_STRESS.search(prose))
    signs["code"] = 1 - len(prose) / max(1, len(text))
    signs["figures"] = min(1.0, len(re.findall(r"\d+", prose)) / 5)
    signs["commas"] = min(1.0, max(0, commas - 1) / 4)
    return signs


@functools.lru_cache(maxsize=4096)
def _topics_of_label(label: str) -> frozenset[str]:
    topics = cues(label, "label") if len(label) < _LONGEST_LABEL else ()
    return frozenset(topics) - {"plain", "field"}


def _signs_in_standing(standing: Standing) -> dict[str, float]:
    """Of the leads, the nearest that is of a known kind counts."""
    nearest = next(filter(None, map(_topics_of_label, reversed(standing.leads))), ())
    signs = {f"under {topic}": 1.0 for topic in nearest}
    signs["length"] = math.log(min(standing.tokens, _MOST_TOKENS) / _USUAL_TOKENS)
    signs["opening"] = standing.opening
    signs["only a title"] = standing.only_a_title
    return signs


def worth(text: str, standing: Standing | None = None, *, note_priority: int = 0) -> Worth:
    """`note_priority` is that of the statement's category, if it is a note."""
    signs = _signs_in_words(text)
    if standing:
        signs |= _signs_in_standing(standing)
    value = math.fsum(WEIGHTS[name] * amount for name, amount in signs.items())
    kind = next((kind for sign, kind in _KINDS.items() if sign in signs), "")
    return Worth(value + _NOTE_VALUES.get(note_priority, 0), kind)
