"""The files in `.mb/problems/`: a folder for each problem, and in it a file for each event."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import Cache, content_key
from memorybank.bank.files import MB, Change, TextFile, decode
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.problems.problem import Event, Problem, UnreadableEvent

_FOLDER = ".mb/problems"
_LARGEST_EVENT = 2 * MB

_Files = dict[str, bytes | str]
"""By path from the root: the bytes, or why there are none."""


class StagedEvent(NamedTuple):
    """An event that is ready to be stored. It and its problem are as they will be read back."""

    problem: Problem
    event: Event
    change: Change


def _is_id(name: str) -> bool:
    return len(name) == 8 and not name.strip("0123456789abcdef")


def _content(item: os.DirEntry[str]) -> bytes | str:
    try:
        if not item.is_file(follow_symlinks=False):
            return "it is a link or a folder"
        if item.stat().st_size > _LARGEST_EVENT:
            return f"it is over {_LARGEST_EVENT // MB} MB"
        with open(item.path, "rb") as file:
            return file.read()
    except OSError as error:
        return str(error.strerror)


def _files(folder: Path) -> _Files:
    name = f"{_FOLDER}/{folder.name}"
    if folder.is_symlink():
        return {name: "it is a link"}
    try:
        items = [item for item in os.scandir(folder) if item.name.endswith(".md") and item.name[0] != "."]
    except FileNotFoundError:
        return {}
    except OSError as error:
        return {name: str(error.strerror)}
    items.sort(key=lambda item: item.name)
    return {f"{name}/{item.name}": _content(item) for item in items}


def _folders(workspace: Workspace, only: str | None = None) -> Iterator[tuple[str, _Files]]:
    """Each problem's id and files. If the whole folder cannot be read, that is one problem with no id."""
    if not os.path.lexists(workspace.root / _FOLDER):
        return
    try:
        top = workspace.state("problems")
        ids = sorted(filter(_is_id, os.listdir(top) if only is None else [only]))
    except (MbError, OSError) as error:
        yield "", {_FOLDER: str(error.strerror) if isinstance(error, OSError) else "it is a link"}
        return
    for id in ids:
        if files := _files(top / id):
            yield id, files


def _key(files: _Files) -> str:
    parts: list[bytes | str] = []
    for path, content in files.items():
        parts += [path, content]
    return content_key(*parts)


def _parse(files: _Files) -> tuple[list[Event], list[UnreadableEvent]]:
    from memorybank.features.problems.event_file import NewerEvent, parse_event

    events, unreadable = {}, []
    for path, content in files.items():
        try:
            if isinstance(content, str):
                raise MbError(f"{path} cannot be read: {content}.", "Get it back from git.")
            event = parse_event(path, decode(content, path))
            events[event.id] = event
        except MbError as error:
            unreadable.append(UnreadableEvent(path, error.message, error.hint, isinstance(error, NewerEvent)))
    return list(events.values()), unreadable


def _problem(id: str, files: _Files, cache: Cache) -> Problem:
    event_rows, unreadable_rows = cache.memo("problem", id, _key(files), lambda: _parse(files))
    # The cache gives tuples back as lists.
    events = [Event(*row) for row in event_rows]
    events = [event._replace(parents=tuple(event.parents)) for event in events]
    return Problem(id, events, [UnreadableEvent(*row) for row in unreadable_rows])


def read_problems(workspace: Workspace, cache: Cache, only: str | None = None) -> list[Problem]:
    """Every problem, or the one with this id, even if none of its events can be read. Newest first."""
    problems = [_problem(id, files, cache) for id, files in _folders(workspace, only)]
    return sorted(problems, key=lambda problem: problem.updated, reverse=True)


def load_problems(bank: Bank) -> list[Problem]:
    """The problems, the one last worked on first. What cannot be read is left out and raises nothing."""
    return [problem for problem in read_problems(bank.workspace, bank.cache) if problem.events]


def problems_key(workspace: Workspace) -> str:
    """Changes whenever any event file does."""
    return content_key(*(_key(files) for _, files in _folders(workspace)))


def new_id() -> str:
    """Random, so that two branches never start the same problem."""
    return os.urandom(4).hex()


def stage_event(workspace: Workspace, problem: Problem, event: Event) -> StagedEvent:
    """Give the event its file. Nothing is written yet."""
    from memorybank.features.problems.event_file import parse_event, render_event

    name, text = render_event(event, nonce=new_id())
    change = TextFile(workspace.state(f"problems/{problem.id}") / name, None).changed_to(text)
    stored = parse_event(f"{_FOLDER}/{problem.id}/{name}", text)
    extended = Problem(problem.id, [*problem.events, stored], problem.unreadable)
    return StagedEvent(extended, stored, change)


# What is wrong with the stored events of problems.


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
