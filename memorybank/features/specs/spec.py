"""`mb spec`: scaffold a Kiro spec, and list the specs with their progress."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.bank.files import Change, Touched
from memorybank.bank.templates import render
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.specs.store import DOCUMENTS, SPECS, spec_file, spec_named, spec_names, spec_tasks

_FOLDER_NAME = re.compile(r"\w[\w.-]{0,79}(?<!\.)")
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
    name = spec_named(workspace, name) or name

    def plan() -> tuple[list[Change], list[Touched]]:
        changes, files = [], []
        for document in DOCUMENTS:
            file = spec_file(workspace, name, document)
            if not file.exists:
                changes.append(file.changed_to(render(f"spec/{document}.j2", {"name": name})))
            files.append(Touched(f"{SPECS}/{name}/{document}", "kept" if file.exists else "created"))
        return changes, files

    files, diff = write(workspace, plan, dry_run=dry_run)
    return NewSpecReport(name, files, diff)


def _progress(workspace: Workspace, name: str) -> SpecProgress:
    try:
        tasks = spec_tasks(workspace, name)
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
    return SpecsReport([_progress(workspace, name) for name in spec_names(workspace)])
