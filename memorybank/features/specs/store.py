"""Kiro's specs, each a folder of requirements, design and tasks in `.kiro/specs/`."""

from memorybank.bank.files import TextFile, read_text
from memorybank.bank.workspace import Workspace
from memorybank.features.specs.parse import open_work, read_requirements, read_tasks

SPECS = ".kiro/specs"
DOCUMENTS = ("requirements.md", "design.md", "tasks.md")


def spec_names(workspace: Workspace) -> list[str]:
    folder = workspace.inside(SPECS)
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(path.name for path in found if path.is_dir() and not path.name.startswith("."))


def spec_named(workspace: Workspace, name: str) -> str | None:
    """The name as its folder spells it."""
    names = spec_names(workspace)
    return name if name in names else next((own for own in names if own.lower() == name.lower()), None)


def spec_file(workspace: Workspace, name: str, document: str) -> TextFile:
    path = f"{SPECS}/{name}/{document}"
    return read_text(workspace.inside(path), path)


def spec_context(workspace: Workspace, name: str) -> list[str]:
    """Markdown bullets: each open task, then the requirements that it cites. Empty for an unknown spec."""
    if not (spec := spec_named(workspace, name)):
        return []
    tasks = read_tasks(spec_file(workspace, spec, "tasks.md").text)
    return open_work(tasks, read_requirements(spec_file(workspace, spec, "requirements.md").text))
