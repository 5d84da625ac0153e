"""The learned weights by which `superseded` and `done` are ranked. `training/train_review.py` writes them."""

import enum
import functools
import itertools
from collections.abc import Iterable
from pathlib import Path

from memorybank.words.worth import UNIT, read_column

REVIEW_WEIGHTS = Path(__file__).with_name("weights.tsv")


class Column(enum.StrEnum):
    SUSPICION = "suspicion"
    """Is this the kind of statement that goes out of date?"""
    CREDIT = "credit"
    """Is it the kind that shows another to be false?"""
    PAIR = "pair"
    """Does the second of these two show the first to be false?"""


@functools.cache
def review_weights() -> dict[str, dict[str, int]]:
    return {column: read_column(REVIEW_WEIGHTS, column) for column in Column}


def evidence_of(signs: Iterable[str], column: Column) -> float:
    """What the signs add to the log odds."""
    return sum(map(review_weights()[column].get, signs, itertools.repeat(0))) / UNIT
