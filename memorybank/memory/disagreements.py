"""Find the statements that a later one on the same subject disagrees with.

    - [ ] Move uploads to S3       and later    Moved the uploads to S3 ✅
    The suite has 140 tests.                    All 409 tests in the suite pass.
    Uploads go to the NFS share.                Uploads no longer go to NFS.
    Decision: Queue jobs in Redis               Decision: Queue jobs in Postgres

It goes by shared rare words, so it only guesses: a caller may lower a statement's rank or mark it, but
must not drop it. Each statement is compared with a few others, found by an index, so the time is linear.
"""

import enum
import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.passages import Passage, passages_of
from memorybank.memory.appraisal import Appraised, Survey
from memorybank.memory.assertions import Assertion, Stance, assertion_of
from memorybank.words.likeness import FULFILLED, OVERTAKEN, RECOUNTED
from memorybank.words.signs import steps_passed

_COMMON = 50
"""A term in more statements than this names no subject."""
_MOST_COMPARED = 12
_LEAST_RARE_SHARE = 0.2
_REVISITED_PERCENT = (20, 30, 40, 55)
_TELLING_OF_WORK = (Stance.REPORTS, Stance.REVISES)
_LEAST_SHARED = 2
_NEIGHBOURS = 2
"""Statements so close together were written together."""


class Reason(enum.StrEnum):
    DONE = "done"
    """What was awaited is reported as finished."""
    NUMBER = "number"
    """A count or a version differs."""
    CHANGED = "changed"
    """It is reported as removed, replaced or renamed."""
    CHOICE = "choice"
    """Another thing was chosen for the same purpose."""


class Objection(NamedTuple):
    by: int
    """The index of the later assertion."""
    reason: Reason
    share: float
    """How much of the earlier one's subject is in the later, from 0 to 1. The more, the surer."""


class Near(NamedTuple):
    """A statement on the same subject as another."""

    at: int
    share: float
    """How much of the other's subject it has, from 0 to 1."""
    share_of_other: float
    """How much of its own subject the other has."""
    terms: int
    """How many they share."""
    rarity: float
    """The weight of those, where a term that only one statement has weighs 1."""


class Hearing(NamedTuple):
    objection: Objection | None
    """The strongest."""
    revisited: float
    """The most of its subject that any later report has, whether or not they are seen to disagree."""


def is_later(one: Assertion, than: Assertion) -> bool:
    """Undated text is taken to be older than any news, since reference text is seldom brought up to date."""
    return one.date > than.date if than.date else one.is_news


def _numbers_by_word(assertion: Assertion) -> dict[str, set[tuple[int, ...]]]:
    numbers = defaultdict(set)
    for figure in assertion.figures.split():
        word, _, number = figure.partition("=")
        numbers[word].add(tuple(map(int, number.split("."))))
    return numbers


def has_other_number(earlier: Assertion, later: Assertion) -> bool:
    """Where the dates do not say which came first, it takes a higher number: counts and versions grow."""
    old, new = _numbers_by_word(earlier), _numbers_by_word(later)
    for word in old.keys() & new.keys():
        if old[word].isdisjoint(new[word]) and (earlier.date or max(new[word]) > max(old[word])):
            return True
    return False


def agrees_in_number(earlier: Assertion, later: Assertion) -> bool:
    """`PostgreSQL 17` is not outdated by `Upgraded to PostgreSQL 17`, nor by `Upgraded to PostgreSQL 16`."""
    counts_the_same = _numbers_by_word(earlier).keys() & _numbers_by_word(later).keys()
    return bool(counts_the_same) and not has_other_number(earlier, later)


def _swaps_one_term(earlier: Assertion, later: Assertion) -> bool:
    """`Redis` for `Postgres`. A number in place of a number is not a choice."""
    old, new = set(earlier.subject.split()), set(later.subject.split())
    gone = old - new
    return len(gone) == 1 and not min(gone).isdigit() and 0 < len(new - old) <= len(old)


def may_expire(assertion: Assertion) -> bool:
    """What happened on a day stays true."""
    return not (assertion.date and assertion.stance in _TELLING_OF_WORK)


def _can_object(assertion: Assertion) -> bool:
    has_something_new = assertion.stance not in (Stance.STATES, Stance.AWAITS) or bool(assertion.figures)
    return assertion.is_news and has_something_new


def reason_for(earlier: Assertion, later: Assertion, share: float) -> Reason | None:
    if earlier.stance == Stance.AWAITS and later.stance in _TELLING_OF_WORK and share >= FULFILLED:
        return Reason.DONE
    if earlier.stance == later.stance == Stance.CHOOSES and _swaps_one_term(earlier, later):
        return Reason.CHOICE
    is_settled = earlier.stance in (Stance.STATES, Stance.CHOOSES)
    if is_settled and later.stance == Stance.REVISES and share >= OVERTAKEN:
        return Reason.CHANGED
    if earlier.figures and share >= RECOUNTED and has_other_number(earlier, later):
        return Reason.NUMBER
    return None


class Witnesses:
    """All that a bank asserts, indexed by subject. Statements that stand together must be given in order."""

    def __init__(
        self, assertions: Sequence[Assertion], can_object: Callable[[Assertion], bool] = _can_object
    ) -> None:
        self._assertions = assertions
        self._rarity = functools.cache(self._rarity_of)
        self._subject = functools.cache(lambda at: frozenset(assertions[at].subject.split()))
        self._counts = Counter(" ".join(assertion.subject for assertion in assertions).split())
        objectors: dict[str, list[int]] = defaultdict(list)
        for at, assertion in enumerate(assertions):
            if assertion.subject and can_object(assertion):
                for term in assertion.subject.split():
                    objectors[term].append(at)
        self._objectors = {term: having for term, having in objectors.items() if len(having) <= _COMMON}

    def _rarity_of(self, term: str) -> float:
        return math.log(1 + len(self._assertions) / self._counts[term])

    def _weigh(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self._rarity, terms))

    def _closest(self, at: int, whole: float) -> list[int]:
        """Those that have the most of its rare terms. `whole` is the weight of all its terms."""
        in_common: dict[int, float] = {}
        for term in self._assertions[at].subject.split():
            weight = self._rarity(term)
            for other in self._objectors.get(term, ()):
                in_common[other] = in_common.get(other, 0) + weight
        least = _LEAST_RARE_SHARE * whole
        close = [other for other, weight in in_common.items() if weight >= least]
        return sorted(close, key=in_common.__getitem__, reverse=True)[:_MOST_COMPARED]

    def _shared(self, at: int, other: int) -> frozenset[str]:
        """The terms of both. Nothing if they are too few, or if the two were written together."""
        if abs(other - at) <= _NEIGHBOURS and self._assertions[other].date == self._assertions[at].date:
            return frozenset()
        shared = self._subject(at) & self._subject(other)
        return shared if len(shared) >= _LEAST_SHARED else frozenset()

    def on_subject(self, at: int) -> Iterator[Near]:
        """The statements that have the most of this one's subject, but for those written with it."""
        whole = self._weigh(self._subject(at))
        for other in self._closest(at, whole):
            if shared := self._shared(at, other):
                weight = self._weigh(shared)
                rarity = weight / math.log(1 + len(self._assertions))
                yield Near(
                    other, weight / whole, weight / self._weigh(self._subject(other)), len(shared), rarity
                )

    def _later_on_subject(self, at: int) -> Iterator[tuple[int, float]]:
        """Those of `on_subject` that are later, each with its `share`."""
        own, whole = self._assertions[at], self._weigh(self._subject(at))
        for other in self._closest(at, whole):
            if is_later(self._assertions[other], than=own) and (shared := self._shared(at, other)):
                yield other, self._weigh(shared) / whole

    def hear(self, at: int) -> Hearing:
        """What later statements make of the assertion at this index."""
        earlier = self._assertions[at]
        if not may_expire(earlier):
            return Hearing(None, 0)
        objections = []
        revisited = 0.0
        for by, share in self._later_on_subject(at):
            revisited = max(revisited, share)
            if reason := reason_for(earlier, self._assertions[by], share):
                objections.append(Objection(by, reason, share))
        return Hearing(max(objections, key=lambda objection: objection.share, default=None), revisited)


def signs_of_age(assertion: Assertion, hearing: Hearing) -> list[str]:
    """What the scorer is told of later statements, when it is asked whether this one is outdated."""
    stance = Stance(assertion.stance).name.lower()
    signs = [f"heard:{stance}", f"heard:{stance} {'dated' if assertion.date else 'undated'}"]
    signs += steps_passed(f"heard:{stance} revisited", int(100 * hearing.revisited), _REVISITED_PERCENT)
    if hearing.objection:
        signs += ["heard:objection", f"heard:{hearing.objection.reason}"]
    return signs


class Cite(NamedTuple):
    path: str
    passage: Passage
    """It has the text, the line and the block."""


class Disagreement(NamedTuple):
    earlier: Cite
    later: Cite
    reason: Reason
    share: float
    """See `Objection.share`."""


def disagreements(files: Sequence[Appraised]) -> Iterator[Disagreement]:
    """At most one for each passage of the files, in reading order. Closed entries are not left out."""
    cites, assertions = [], []
    for file in files:
        passages = passages_of(file.tree)
        survey = Survey(file, passages)
        for at, passage in enumerate(passages):
            cites.append(Cite(file.path, passage))
            assertions.append(assertion_of(passage, survey.signs(at), file))
    witnesses = Witnesses(assertions)
    for at, earlier in enumerate(cites):
        if objection := witnesses.hear(at).objection:
            yield Disagreement(earlier, cites[objection.by], objection.reason, objection.share)
