"""Read a Kiro spec: its tasks, its requirements, and which of those each open task cites."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.markdown.lines import with_line_end

_TASK = re.compile(r"(\s*)[-*+] +\[([ xX~-])\](\\?\*)? +(\S.*)")
_CITATION = re.compile(r"(?i)\b_?(?:requirements?|要件|需求)(?:[*_]*\s*[:：]|(?= \d+\.\d))(.*)")
_CITED = re.compile(r"(\d{1,4})(?:\.(\d{1,3}))?(?:\s*[-–]\s*(\d{1,4})(?:\.(\d{1,3}))?)?")
_REQUIREMENT = re.compile(r"(?i)(#+) +\W*(?:requirement|要件|需求) *(\d{1,4})\b\W*(.*)")
_CRITERION = re.compile(r" ?(?:\d+\.(?=\d))?(\d{1,3})[.)]? +(\S.*)")


class Task(NamedTuple):
    title: str
    done: bool
    started: bool
    optional: bool
    text: str
    """The task and its details, as a bullet of its own."""


class Requirement(NamedTuple):
    summary: str
    """Its title and user story."""
    criteria: dict[int, str]


def _prose(text: str) -> Iterator[str]:
    """The lines that are neither fenced nor commented out."""
    hidden_until = ""
    for line in with_line_end(text).split("\n"):
        start = line.lstrip()
        if hidden_until:
            hidden_until = "" if hidden_until in line else hidden_until
        elif start.startswith(("```", "~~~")) and start[:3] not in start.lstrip("`~"):
            hidden_until = start[:3]
        elif start.startswith("<!--"):
            hidden_until = "" if "-->" in line else "-->"
        elif start:
            yield line.rstrip()


def read_tasks(text: str) -> list[Task]:
    found: list[tuple[re.Match[str], list[str]]] = []
    details: list[str] = []
    for line in _prose(text):
        if task := _TASK.match(line):
            found.append((task, details := [line]))
        elif line.startswith((" ", "\t", "- ", "_")):
            details.append(line)
        else:
            details = []
    return [
        Task(task[4], task[2] in "xX", task[2] == "-", bool(task[3]), textwrap.dedent("\n".join(lines)))
        for task, lines in found
    ]


def read_requirements(text: str) -> dict[int, Requirement]:
    requirements: dict[int, Requirement] = {}
    number = level = 0
    for line in _prose(text):
        if heading := _REQUIREMENT.match(line):
            level, number = len(heading[1]), int(heading[2])
            requirements[number] = Requirement(heading[3], {})
        elif line.startswith("#"):
            level = level if line.startswith("#" * (level + 1)) else 0
        elif level:
            summary, criteria = requirements[number]
            if criterion := _CRITERION.match(line):
                # Markdown numbers a list itself, so every item may be written as "1.".
                at = int(criterion[1])
                criteria[max(criteria) + 1 if at in criteria else at] = criterion[2]
            elif criteria and line[0].isspace():
                criteria[next(reversed(criteria))] += f" {line.strip()}"
            elif not criteria:
                requirements[number] = Requirement(f"{summary} {line.strip()}".strip(), criteria)
    return requirements


def _cited(task: Task, requirements: dict[int, Requirement]) -> Iterator[str]:
    """A bullet for each thing cited. `2` is a whole requirement, `2.1` a criterion, `2.1-2.3` a range."""
    for first, first_part, last, last_part in _CITED.findall(" ; ".join(_CITATION.findall(task.text))):
        if not last:
            last, last_part = first, first_part
        elif first_part and not last_part:
            last, last_part = first, last
        low, high = (int(first), int(first_part or 0)), (int(last), int(last_part or 999))
        for number, (summary, criteria) in requirements.items():
            if summary and low <= (number, 0) <= high:
                yield f"- Requirement {number}: {summary}"
            for at, criterion in criteria.items():
                if low <= (number, at) <= high:
                    yield f"- Requirement {number}.{at}: {criterion}"


def open_work(tasks: list[Task], requirements: dict[int, Requirement]) -> list[str]:
    """Each open task, then what it is the first to cite: cut short anywhere, the list is still of use."""
    blocks: list[str] = []
    seen: set[str] = set()
    for task in tasks:
        if not task.done:
            new = [block for block in dict.fromkeys(_cited(task, requirements)) if block not in seen]
            blocks += [task.text, *new]
            seen.update(new)
    return blocks
