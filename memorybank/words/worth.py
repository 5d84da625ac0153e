"""How much a returning developer would regret losing a statement.

A value is on a log scale: one more is worth e times the tokens. Zero is a plain statement of fact.
"""

import functools
import math
import re
from collections.abc import Mapping, Sequence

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

_CODE = re.compile(r"`[^`]*`|\b\w++(?:[./]\w++)+|\b[^\W_]++_\w+", re.ASCII)
_ERROR_NAME = re.compile(r"[a-z](?:Error|Exception)\b")
_STRESS = re.compile(r"[,—-] not \w|\b(?:NOT?|NEVER|ONLY|MUST|AND|ALL|BEFORE|AFTER)\b")
"""A contrast, or a small word in capitals: its writer expected the reader to assume otherwise."""
_LONGEST_LABEL = 40
_USUAL_TOKENS, _MOST_TOKENS = 20, 60
_KINDS = {"risk": "Risk", "rule": "Constraint", "choice": "Decision"}

Signs = dict[str, float]
"""How much of each thing in WEIGHTS a statement shows."""


@functools.lru_cache(maxsize=4096)
def _in_lead(lead: str) -> frozenset[str]:
    return frozenset(cues(lead, "label") if len(lead) < _LONGEST_LABEL else ()) - {"plain", "field"}


def in_words(text: str) -> Signs:
    prose = _CODE.sub(" ", text)
    found = cues(prose)
    if _ERROR_NAME.search(text):
        found.setdefault("failure", 1)
    return {topic: math.sqrt(times) for topic, times in found.items()} | {
        "routine first": "routine" in found
        and "firm" not in found
        and "routine" in cues(text.partition(" ")[0][:12]),
        "stress": bool(_STRESS.search(prose)),
        "code": 1 - len(prose) / max(1, len(text)),
        "figures": min(1.0, len(re.findall(r"\d+", prose)) / 5),
        "commas": min(1.0, max(0, text.count(", ") + text.count("、") - 1) / 4),
    }


def in_place(leads: Sequence[str], tokens: int, *, opening: bool) -> Signs:
    """`leads` run from the outside in, and the nearest that is of a known kind counts."""
    nearest = next(filter(None, map(_in_lead, reversed(leads))), ())
    return {f"under {topic}": 1.0 for topic in nearest} | {
        "length": math.log(min(tokens, _MOST_TOKENS) / _USUAL_TOKENS),
        "opening": opening,
    }


def weigh(signs: Mapping[str, float]) -> float:
    return math.fsum(WEIGHTS[name] * amount for name, amount in signs.items())


def kind_of(signs: Mapping[str, float]) -> str:
    """Decision, Constraint or Risk, if the statement reads as one."""
    return next((kind for sign, kind in _KINDS.items() if sign in signs), "")


def worth(text: str) -> float:
    """By its words alone. Zero or less is routine."""
    return weigh(in_words(text))
