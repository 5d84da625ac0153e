"""Kiro's specs, each a folder of requirements, design and tasks in `.kiro/specs/`."""

from memorybank.bank.cache import Cache, content_key
from memorybank.bank.files import TextFile, read_text
from memorybank.bank.workspace import Workspace
from memorybank.features.specs.open_work import open_work
from memorybank.features.specs.parse import Task, read_requirements, read_tasks
from memorybank.features.specs.prose import may_have_fences, without_comments, without_fences

SPECS = ".kiro/specs"
DOCUMENTS = ("requirements.md", "design.md", "tasks.md")


def spec_names(workspace: Workspace) -> list[str]:
    """The specs that the project has, in alphabetical order."""
    folder = workspace.inside(SPECS)
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(path.name for path in found if path.is_dir() and not path.name.startswith("."))


def spec_named(workspace: Workspace, name: str) -> str | None:
    """The name as its folder spells it, or None if there is no such spec."""
    names = spec_names(workspace)
    if name in names:
        return name
    return next((own for own in names if own.lower() == name.lower()), None)


def spec_file(workspace: Workspace, name: str, document: str) -> TextFile:
    """One of a spec's `DOCUMENTS`, which need not exist."""
    path = f"{SPECS}/{name}/{document}"
    return read_text(workspace.inside(path), path)


def _prose(workspace: Workspace, name: str, document: str) -> str:
    text = spec_file(workspace, name, document).text
    if not may_have_fences(text):
        return without_comments(text)
    slot = f"{name}/{document}"
    unfenced = Cache(workspace).memo("spec", slot, content_key(text), lambda: without_fences(text))
    return without_comments(unfenced)


def spec_tasks(workspace: Workspace, name: str) -> list[Task]:
    """The spec's tasks, done or not."""
    return read_tasks(_prose(workspace, name, "tasks.md"))


def spec_context(workspace: Workspace, name: str) -> list[str]:
    """Markdown bullets: each open task, then the requirements that it cites. Empty for an unknown spec."""
    spec = spec_named(workspace, name)
    if not spec:
        return []
    tasks = spec_tasks(workspace, spec)
    requirements = read_requirements(_prose(workspace, spec, "requirements.md"))
    return open_work(tasks, requirements)
