"""Kiro's specs: their tasks and requirements, and `mb spec`, which starts and lists them."""

import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.bank.cache import Cache, content_key
from memorybank.bank.files import Change, TextFile, Touched, read_text
from memorybank.bank.templates import render
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.markdown.lines import with_line_end
from memorybank.words.patterns import regex

# What a spec's document says, as against what it only shows in a fence or has commented out.

_FENCES = ("```", "~~~")
_COMMENT = regex(r"^[ \t]*<!--.*?(?:-->[^\n]*|\Z)", re.MULTILINE | re.DOTALL)
"""From a line that opens with `<!--` to the one with `-->`. In a list, the tree has no block for it."""


def _may_have_fences(text: str) -> bool:
    """Few specs do, and the others need not wait for the Markdown parser to load."""
    return any(fence in text for fence in _FENCES)


def _without_fences(text: str) -> str:
    """The text less its fenced code. Indented code stays: in a spec it is a list that was set too deep."""
    from memorybank.markdown.blocks import Kind
    from memorybank.markdown.tree import Tree

    tree = Tree(text)
    fenced: set[int] = set()
    for block in tree.blocks:
        if block.kind is Kind.CODE and _may_have_fences(tree.own_text(block)):
            fenced.update(range(block.start, block.end))
    return "".join(line for number, line in enumerate(tree.lines) if number not in fenced)


def _without_comments(text: str) -> str:
    """The text less its HTML comments, with LF line ends."""
    return _COMMENT.sub("", with_line_end(text))


# Read the tasks and the requirements of a Kiro spec.

_TASK = regex(
    r"""\s* [-*+] [ ]+
    \\?\[ (?P<box>[ xX~/-])\\?\]    # - [x] 1. Fetch tables, where a formatter may have added backslashes
    (?P<optional>\\?\*)?            # - [ ]* 2. Polish
    [ ]+ (?P<title>\S.*)""",
    re.VERBOSE,
)
_DETAIL_STARTS = (" ", "\t", "- ", "_")
"""A line below a task belongs to it if it is indented, a plain bullet, or `_Requirements: 1.1_`."""
_WRAPPED_TITLE = regex(
    r"""\s+                          # indented, and neither
    (?! \s | [-*+]\s | \d+[.)]\s    # an item of its own
      | [_*]+\w[\w ]*[_*]*[:：] )    # nor a label, such as _Requirements:""",
    re.VERBOSE,
)
_REQUIREMENT = regex(
    r"""(?P<hashes>\#+) [ ]+ \W*      # Requirement 1: Tides, as a heading
    (?:requirement|要件|需求) [ ]* (?P<number>\d{1,4}) \b \W* (?P<title>.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_CRITERION = regex(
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


def _read_tasks(prose: str) -> list[Task]:
    """Every checkbox, however deep, with the details below it.

    - [-] 3.1 Cache tables
      - Keep a week
      - _Requirements: 1.2_
    """
    return [_task(match, below) for match, below in _split_at(_TASK, prose)]


def _read_requirements(prose: str) -> dict[int, Requirement]:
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
        started=checkbox["box"] in "-~/",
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


# What is left to do in a spec: its open tasks, and the requirements that they cite.

_CITATION = regex(
    r"""\b _? (?:requirements?|要件|需求)
    (?: [*_]* \s* [:：]      # _Requirements: 1.2, 4_
      | (?=[ ]\d+\.\d) )     # **Validates: Requirements 2.2**
    (.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_WRAP_BEFORE_NUMBER = regex(r"\n\s*(?=\d++(?![.)]\s))")
"""The line end in a citation that was wrapped before `2.3`. A numbered item, `2. Next`, is no part of it."""
_RANGE = regex(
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


def _open_work(tasks: list[Task], requirements: dict[int, Requirement]) -> list[str]:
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


# Kiro's specs, each a folder of requirements, design and tasks in `.kiro/specs/`.

_SPECS = ".kiro/specs"
_DOCUMENTS = ("requirements.md", "design.md", "tasks.md")


def _spec_names(workspace: Workspace) -> list[str]:
    """The specs that the project has, in alphabetical order."""
    folder = workspace.inside(_SPECS)
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(path.name for path in found if path.is_dir() and not path.name.startswith("."))


def _spec_named(workspace: Workspace, name: str) -> str | None:
    """The name as its folder spells it, or None if there is no such spec."""
    names = _spec_names(workspace)
    if name in names:
        return name
    return next((own for own in names if own.lower() == name.lower()), None)


def _spec_file(workspace: Workspace, name: str, document: str) -> TextFile:
    """One of a spec's `_DOCUMENTS`, which need not exist."""
    path = f"{_SPECS}/{name}/{document}"
    return read_text(workspace.inside(path), path)


def _prose(workspace: Workspace, name: str, document: str) -> str:
    text = _spec_file(workspace, name, document).text
    if not _may_have_fences(text):
        return _without_comments(text)
    slot = f"{name}/{document}"
    unfenced = Cache(workspace).memo("spec", slot, content_key(text), lambda: _without_fences(text))
    return _without_comments(unfenced)


def _spec_tasks(workspace: Workspace, name: str) -> list[Task]:
    """The spec's tasks, done or not."""
    return _read_tasks(_prose(workspace, name, "tasks.md"))


def spec_context(workspace: Workspace, name: str) -> list[str]:
    """Markdown bullets: each open task, then the requirements that it cites. Empty for an unknown spec."""
    spec = _spec_named(workspace, name)
    if not spec:
        return []
    tasks = _spec_tasks(workspace, spec)
    requirements = _read_requirements(_prose(workspace, spec, "requirements.md"))
    return _open_work(tasks, requirements)


# `mb spec`: scaffold a Kiro spec, and list the specs with their progress.

_FOLDER_NAME = regex(r"\w[\w.-]{0,79}(?<!\.)")
"""`user-login` or `v1.2`, with no dot at either end."""


@dataclass(frozen=True)
class NewSpecReport:
    name: str
    files: list[Touched]
    diff: str | None = None


class SpecProgress(NamedTuple):
    name: str
    tasks: int = 0
    done: int = 0
    in_progress: int = 0
    next: str | None = None
    """The task that is in progress, else the first open one, optional ones last."""
    error: str | None = None


@dataclass(frozen=True)
class SpecsReport:
    specs: list[SpecProgress]


def new_spec(workspace: Workspace, name: str, *, dry_run: bool = False) -> NewSpecReport:
    """Create whichever of the three documents the spec lacks."""
    if not _FOLDER_NAME.fullmatch(name):
        raise MbError(
            f"'{name}' cannot be the name of a spec.",
            "Use up to 80 letters, digits, dots and hyphens, as in: mb spec new user-login",
        )
    name = _spec_named(workspace, name) or name

    def plan() -> tuple[list[Change], list[Touched]]:
        changes, files = [], []
        for document in _DOCUMENTS:
            file = _spec_file(workspace, name, document)
            if not file.exists:
                changes.append(file.changed_to(render(f"spec/{document}.j2", {"name": name})))
            files.append(Touched(f"{_SPECS}/{name}/{document}", "kept" if file.exists else "created"))
        return changes, files

    files, diff = write(workspace, plan, dry_run=dry_run)
    return NewSpecReport(name, files, diff)


def _progress(workspace: Workspace, name: str) -> SpecProgress:
    try:
        tasks = _spec_tasks(workspace, name)
    except MbError as error:
        return SpecProgress(name, error=error.message)
    left = [task for task in tasks if not task.done]
    left.sort(key=lambda task: (not task.started, task.optional))
    return SpecProgress(
        name,
        tasks=len(tasks),
        done=len(tasks) - len(left),
        in_progress=sum(task.started for task in left),
        next=left[0].title if left else None,
    )


def list_specs(workspace: Workspace) -> SpecsReport:
    """How far each spec's tasks have come. One that cannot be read has an error instead."""
    return SpecsReport([_progress(workspace, name) for name in _spec_names(workspace)])
