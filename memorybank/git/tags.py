"""The tags that mark a spec's phases as complete: mb's own, and MoAI's."""

from memorybank.bank.workspace import Workspace
from memorybank.git.run import ask_git

_SUFFIX = "-complete"


def tag_name(spec: str, phase: str) -> str:
    return f"mb/{spec}/{phase}{_SUFFIX}"


def completed_phases(workspace: Workspace, spec: str) -> list[str]:
    """In the order in which they were tagged."""
    listing = ("for-each-ref", "--sort=creatordate", "--format=%(refname:strip=3)")
    phases: dict[str, str] = {}
    for name in (ask_git(workspace.root, *listing, "refs/tags/mb", "refs/tags/moai") or "").split():
        tagged, _, phase = name.rpartition("/")
        if tagged.casefold() == spec.strip().casefold() and phase.endswith(_SUFFIX):
            phases.setdefault(phase.casefold(), phase.removesuffix(_SUFFIX))
    return list(phases.values())
