"""Earlier problems like a given one, with what failed and what was verified to work."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.bank.cache import Cache
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.problems.briefing import state_with_caveat
from memorybank.features.problems.events import NOTE_TYPES, START
from memorybank.features.problems.problem import Problem
from memorybank.features.problems.store import read_problems
from memorybank.words.display import shorten

_MOST_SHOWN = 5
_TITLE_WEIGHT = 2
_WEAKEST = 0.35
"""The share of the best score below which a match is noise."""
_LONGEST_LINE = 300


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


class _EarlierProblem(NamedTuple):
    problem: Problem
    project: str | None


def recall(
    workspace: Workspace,
    query: str,
    *,
    all_projects: bool = False,
    except_id: str = "",
    dry_run: bool = False,
) -> RecallReport:
    """The problems that are most like the query, best first: this project's, or every registered one's."""
    own = read_problems(workspace, Cache(workspace, writable=not dry_run))
    candidates = [_EarlierProblem(problem, None) for problem in own]
    warnings: list[Finding] = []
    if all_projects:
        others, warnings = _in_other_projects(workspace)
        candidates += others
    candidates = [one for one in candidates if one.problem.events and one.problem.id != except_id]
    if not candidates:
        return RecallReport([], warnings)

    scores = _scores(query, [candidate.problem for candidate in candidates])
    ranked = sorted(zip(scores, candidates, strict=True), key=lambda pair: pair[0], reverse=True)
    noise = _WEAKEST * max(scores)
    similar = [_similar(candidate) for score, candidate in ranked[:_MOST_SHOWN] if score > noise]
    return RecallReport(similar, warnings)


def _in_other_projects(workspace: Workspace) -> tuple[list[_EarlierProblem], list[Finding]]:
    """Their problems, and a warning for each project that cannot be read. Nothing is written to them."""
    from memorybank.bank.workspace import other_workspaces

    candidates, warnings = [], []
    roots_read = {workspace.root}
    for other in other_workspaces(workspace):
        if isinstance(other, MbError):
            warnings.append(Finding("unreadable-project", None, None, other.message, other.hint))
        elif other.root not in roots_read:
            roots_read.add(other.root)
            for problem in read_problems(other, Cache(other, writable=False)):
                candidates.append(_EarlierProblem(problem, str(other.root)))
    return candidates, warnings


def _scores(query: str, problems: Sequence[Problem]) -> list[float]:
    """For each problem, the rarity of the terms that it shares with the query. Its title's count more."""
    from memorybank.words.terms import terms

    wanted = set(terms(query))
    shared_by_problem = []
    problems_with_term: Counter[str] = Counter()
    for problem in problems:
        text = "\n".join(event.text for event in problem.of_type(START, *NOTE_TYPES))
        shared = wanted.intersection(terms(text))
        shared_by_problem.append(shared)
        problems_with_term.update(shared)
    rarity = {term: math.log(1 + len(problems) / count) for term, count in problems_with_term.items()}

    scores = []
    for problem, shared in zip(problems, shared_by_problem, strict=True):
        in_title = set(terms(problem.title))
        weights = [rarity[term] * (_TITLE_WEIGHT if term in in_title else 1) for term in shared]
        scores.append(math.fsum(weights))
    return scores


def _similar(candidate: _EarlierProblem) -> Similar:
    problem = candidate.problem
    return Similar(
        id=problem.id,
        title=problem.title,
        state=problem.state,
        reported=problem.rests_on_report,
        project=candidate.project,
        dead_ends=[shorten(event.text, _LONGEST_LINE) for event in problem.dead_ends],
        verified_fixes=[shorten(event.text, _LONGEST_LINE) for event in problem.verified_fixes],
    )


def as_text(similar: Sequence[Similar]) -> str:
    """A Markdown section with a bullet for each problem."""
    lines = ["## Similar earlier problems"]
    for problem in similar:
        state = state_with_caveat(problem.state, problem.reported)
        where = f", in {problem.project}" if problem.project else ""
        lines.append(f"- {problem.id} {shorten(problem.title, _LONGEST_LINE)}: {state}{where}")
        lines += [f"  - Dead end: {text}" for text in problem.dead_ends]
        lines += [f"  - Verified fix: {text}" for text in problem.verified_fixes]
    return "\n".join(lines)
