"""What is wrong with the stored events of problems."""

from collections.abc import Iterator

from memorybank.bank.bank import Bank
from memorybank.errors import Finding
from memorybank.features.problems.problem import Problem
from memorybank.features.problems.store import read_problems


def warnings_of(problem: Problem) -> Iterator[Finding]:
    """They name no file, since a finding's file is one of the bank's. The message has the path."""
    for file in problem.unreadable:
        yield Finding("unreadable", None, None, file.message, file.hint)
    if problem.missing and not problem.unreadable and problem.is_open:
        ids = ", ".join(sorted(problem.missing))
        message = f"Problem {problem.id} lacks events that others follow: {ids}."
        fix = "commit all of .mb/problems/ where they were written"
        yield Finding("missing-event", None, None, message, fix)


def problem_warnings(bank: Bank) -> Iterator[Finding]:
    """The warnings of every problem in the project."""
    for problem in read_problems(bank.workspace, bank.cache):
        yield from warnings_of(problem)
