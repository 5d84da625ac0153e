"""What is left to do in a spec: its open tasks, and the requirements that they cite."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.features.specs.parse import Requirement, Task

_CITATION = re.compile(
    r"""\b _? (?:requirements?|要件|需求)
    (?: [*_]* \s* [:：]      # _Requirements: 1.2, 4_
      | (?=[ ]\d+\.\d) )     # **Validates: Requirements 2.2**
    (.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_WRAP_BEFORE_NUMBER = re.compile(r"\n\s*(?=\d++(?![.)]\s))")
"""The line end in a citation that was wrapped before `2.3`. A numbered item, `2. Next`, is no part of it."""
_RANGE = re.compile(
    r"""(?P<first>\d{1,4}) (?:\.(?P<first_criterion>\d{1,3}))?                     # 2, or 2.1
    (?: \s* [-–] \s* (?P<last>\d{1,4}) (?:\.(?P<last_criterion>\d{1,3}))? )?      # 2.1-2.3""",
    re.VERBOSE,
)
_SUMMARY = 0
_LAST_CRITERION = 999


class _Clause(NamedTuple):
    """A place in the requirements, such as 2.1. A requirement's summary comes before its criteria."""

    requirement: int
    criterion: int


def open_work(tasks: list[Task], requirements: dict[int, Requirement]) -> list[str]:
    """Each open task, then what it is the first to cite: cut short anywhere, the list is still of use."""
    bullets = []
    cited_before = set()
    for task in tasks:
        if task.done:
            continue
        bullets.append(task.text)
        for first, last in _cited_ranges(task):
            for bullet in _bullets_between(first, last, requirements):
                if bullet not in cited_before:
                    cited_before.add(bullet)
                    bullets.append(bullet)
    return bullets


def _cited_ranges(task: Task) -> Iterator[tuple[_Clause, _Clause]]:
    unwrapped = _WRAP_BEFORE_NUMBER.sub(" ", task.text)
    for citation in _CITATION.findall(unwrapped):
        for cited in _RANGE.finditer(citation):
            first = _Clause(int(cited["first"]), int(cited["first_criterion"] or _SUMMARY))
            yield first, _last_clause(cited)


def _last_clause(cited: re.Match[str]) -> _Clause:
    if not cited["last"]:  # 2.1, or all of 2
        return _Clause(int(cited["first"]), int(cited["first_criterion"] or _LAST_CRITERION))
    if cited["first_criterion"] and not cited["last_criterion"]:  # 2.1-3 is short for 2.1-2.3
        return _Clause(int(cited["first"]), int(cited["last"]))
    return _Clause(int(cited["last"]), int(cited["last_criterion"] or _LAST_CRITERION))


def _bullets_between(first: _Clause, last: _Clause, requirements: dict[int, Requirement]) -> Iterator[str]:
    for number, requirement in requirements.items():
        if requirement.summary and first <= (number, _SUMMARY) <= last:
            yield f"- Requirement {number}: {requirement.summary}"
        for criterion, text in requirement.criteria.items():
            if first <= (number, criterion) <= last:
                yield f"- Requirement {number}.{criterion}: {text}"
