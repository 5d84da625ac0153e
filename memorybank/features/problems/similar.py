"""Earlier problems like a given one, with what failed and what was verified to work."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.bank.cache import Cache
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.problems.briefing import standing
from memorybank.features.problems.events import NOTE_TYPES, START
from memorybank.features.problems.problem import Problem
from memorybank.features.problems.store import read_problems
from memorybank.reports import Finding
from memorybank.words.display import shorten

_MOST = 5
_TITLE_WEIGHT = 2
_WEAKEST = 0.35
"""The share of the best score below which a match is noise."""
_WIDTH = 300


class Similar(NamedTuple):
    id: str
    title: str
    state: str
    reported: bool
    project: str | None
    """The root of the project that it is from, unless that is this one."""
    dead_ends: list[str]
    verified_fixes: list[str]


@dataclass(frozen=True)
class RecallReport:
    similar: list[Similar]
    warnings: list[Finding]


def _scores(query: str, problems: Sequence[Problem]) -> list[float]:
    """The rarity of the terms that each shares with the query. Those in its title count more."""
    from memorybank.words.terms import terms

    wanted = set(terms(query))
    texts = ("\n".join(event.text for event in problem.of_type(START, *NOTE_TYPES)) for problem in problems)
    shared = [wanted.intersection(terms(text)) for text in texts]
    holders = Counter(term for found in shared for term in found)
    rarity = {term: math.log(1 + len(problems) / count) for term, count in holders.items()}
    titles = (set(terms(problem.title)) for problem in problems)
    return [
        math.fsum(rarity[term] * (_TITLE_WEIGHT if term in title else 1) for term in found)
        for found, title in zip(shared, titles, strict=True)
    ]


def _similar(problem: Problem, project: str | None) -> Similar:
    dead_ends, fixes = (
        [shorten(event.text, _WIDTH) for event in events]
        for events in (problem.dead_ends, problem.verified_fixes)
    )
    return Similar(
        problem.id, problem.title, problem.state, problem.rests_on_report, project, dead_ends, fixes
    )


def recall(
    workspace: Workspace, query: str, *, all_projects: bool = False, but: str = "", dry_run: bool = False
) -> RecallReport:
    caches = {workspace.root: (workspace, Cache(workspace, writable=not dry_run))}
    warnings = []
    if all_projects:
        from memorybank.bank.registry import other_workspaces

        for other in other_workspaces(workspace):
            if isinstance(other, MbError):
                warnings.append(Finding("unreadable-project", None, None, other.message, other.hint))
            else:
                caches.setdefault(other.root, (other, Cache(other, writable=False)))
    found = [
        (problem, None if root == workspace.root else str(root))
        for root, place in caches.items()
        for problem in read_problems(*place)
        if problem.events and problem.id != but
    ]
    scores = _scores(query, [problem for problem, _ in found]) if found else []
    best = sorted(range(len(found)), key=lambda at: -scores[at])[:_MOST]
    similar = [_similar(*found[at]) for at in best if scores[at] > _WEAKEST * scores[best[0]]]
    return RecallReport(similar, warnings)


def as_text(similar: Sequence[Similar]) -> str:
    lines = ["## Similar earlier problems"]
    for row in similar:
        where = f", in {row.project}" if row.project else ""
        lines.append(f"- {row.id} {shorten(row.title, _WIDTH)}: {standing(row.state, row.reported)}{where}")
        lines += [f"  - Dead end: {text}" for text in row.dead_ends]
        lines += [f"  - Verified fix: {text}" for text in row.verified_fixes]
    return "\n".join(lines)
