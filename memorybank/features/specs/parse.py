"""Read the tasks and the requirements of a Kiro spec."""

import itertools
import re
import textwrap
from typing import NamedTuple

_TASK = re.compile(
    r"""\s* [-*+] [ ]+
    \\?\[ (?P<box>[ xX~/-])\\?\]    # - [x] 1. Fetch tables, where a formatter may have added backslashes
    (?P<optional>\\?\*)?            # - [ ]* 2. Polish
    [ ]+ (?P<title>\S.*)""",
    re.VERBOSE,
)
_DETAIL_STARTS = (" ", "\t", "- ", "_")
"""A line below a task belongs to it if it is indented, a plain bullet, or `_Requirements: 1.1_`."""
_WRAPPED_TITLE = re.compile(
    r"""\s+                          # indented, and neither
    (?! \s | [-*+]\s | \d+[.)]\s    # an item of its own
      | [_*]+\w[\w ]*[_*]*[:：] )    # nor a label, such as _Requirements:""",
    re.VERBOSE,
)
_REQUIREMENT = re.compile(
    r"""(?P<hashes>\#+) [ ]+ \W*      # Requirement 1: Tides, as a heading
    (?:requirement|要件|需求) [ ]* (?P<number>\d{1,4}) \b \W* (?P<title>.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_CRITERION = re.compile(
    r"""[ ]? (?:\d+\.(?=\d))?         # the number of its requirement, in "1.2 WHEN offline"
    (?P<number>\d{1,3}) [.)]? [ ]+    # its own, in "2. WHEN offline"
    (?P<text>\S.*)""",
    re.VERBOSE,
)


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


def read_tasks(prose: str) -> list[Task]:
    """Every checkbox, however deep, with the details below it.

    - [-] 3.1 Cache tables
      - Keep a week
      - _Requirements: 1.2_
    """
    return [_task(match, below) for match, below in _split_at(_TASK, prose)]


def read_requirements(prose: str) -> dict[int, Requirement]:
    """The requirements by their numbers.

    ### Requirement 1: Tides
    **User Story:** As a pilot, I want tides
    #### Acceptance Criteria
    1. WHEN asked THEN show high water
    """
    return {
        int(heading["number"]): _requirement(heading, below)
        for heading, below in _split_at(_REQUIREMENT, prose)
    }


def _split_at(pattern: re.Pattern[str], prose: str) -> list[tuple[re.Match[str], list[str]]]:
    """Each line that matches, with the lines from there to the next that does."""
    parts: list[tuple[re.Match[str], list[str]]] = []
    for line in prose.split("\n"):
        if match := pattern.match(line.rstrip()):
            parts.append((match, []))
        elif parts:
            parts[-1][1].append(line.rstrip())
    return parts


def _task(checkbox: re.Match[str], below: list[str]) -> Task:
    written = filter(None, below)
    details = itertools.takewhile(lambda line: line.startswith(_DETAIL_STARTS), written)
    return Task(
        title=_title(checkbox, below),
        done=checkbox["box"] in "xX",
        started=checkbox["box"] == "-",
        optional=bool(checkbox["optional"]),
        text=textwrap.dedent("\n".join([checkbox.string, *details])),
    )


def _title(checkbox: re.Match[str], below: list[str]) -> str:
    """The rest of the checkbox's line, and the lines that it was wrapped onto."""
    wrapped = itertools.takewhile(_WRAPPED_TITLE.match, below)
    return " ".join([checkbox["title"], *map(str.strip, wrapped)])


def _requirement(heading: re.Match[str], below: list[str]) -> Requirement:
    summary = heading["title"]
    criteria: dict[int, str] = {}
    number = 0
    for line in filter(None, below):
        if line.startswith("#"):
            is_subheading = line.startswith(heading["hashes"] + "#")
            if not is_subheading:
                break
        elif criterion := _CRITERION.match(line):
            number = int(criterion["number"])
            if number in criteria:  # Markdown numbers a list itself, so every item may be written as "1."
                number = max(criteria) + 1
            criteria[number] = criterion["text"]
        elif not criteria:
            summary = f"{summary} {line.strip()}".strip()
        elif line[0].isspace():
            criteria[number] += f" {line.strip()}"
    return Requirement(summary, criteria)
