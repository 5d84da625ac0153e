"""`mb tag`: mark a spec's phase as complete, with a summary of what was learnt."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.git.repository import ask_git, head, require_git, run_git, tag_name
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import Entry, recency
from memorybank.memory.filters import Filter
from memorybank.memory.memory import Memory

_PHASE_AFTER = {
    "plan": "run",
    "run-red": "run-green",
    "run-green": "run-refactor",
    "run-refactor": "sync",
    "run-analyze": "run-preserve",
    "run-preserve": "run-improve",
    "run-improve": "sync",
    "run": "sync",
}


@dataclass(frozen=True)
class TagReport:
    tag: str
    message: str
    counts: dict[str, int]
    next_step: str


def _require_new_tag(root: Path, name: str, phase: str) -> None:
    require_git(root)
    if not phase or "/" in phase or ask_git(root, "check-ref-format", f"refs/tags/{name}") is None:
        raise MbError(
            f"'{name}' cannot be the name of a tag.", "Use letters, digits and dashes in SPEC and PHASE."
        )
    if not head(root):
        raise MbError("There is no commit to tag.", "Run `mb commit` first.")
    if ask_git(root, "rev-parse", "--quiet", "--verify", f"refs/tags/{name}"):
        raise MbError(f"The tag {name} is already there.", f"To move it, first run: git tag -d {name}")


def _open_notes(bank: Bank, spec: str) -> list[Entry]:
    """The spec's entries and notes that nothing has closed, the oldest first."""
    wanted = Filter(spec=spec.casefold())
    records = Memory(bank, commits=True).records
    entries = [record.entry for record in records if not record.closed and wanted.admits(record.entry)]
    return sorted(entries, key=recency)


def _next_step(notes: list[Entry], phase: str) -> str:
    """The latest Next note, or else the phase that usually follows."""
    for entry in reversed(notes):
        if entry.category == "Next":
            return entry.title
    following = _PHASE_AFTER.get(phase.lower())
    return f"the {following} phase" if following else "none recorded"


def tag(workspace: Workspace, spec: str, phase: str, *, dry_run: bool = False) -> TagReport:
    root, name = workspace.root, tag_name(spec, phase)
    _require_new_tag(root, name, phase)
    notes = _open_notes(Bank(workspace, dry_run=dry_run), spec)
    counted = Counter(entry.category for entry in notes)
    counts = {category: counted[category] for category in CATEGORIES if counted[category]}
    next_step = _next_step(notes, phase)
    lines = [f"{category}: {count}" for category, count in counts.items()] or ["No notes."]
    message = "\n".join([f"{spec}: {phase} complete", "", *lines, "", f"Next step: {next_step}", ""])
    if not dry_run:
        done = run_git(
            root, "tag", "--annotate", "--cleanup=whitespace", "--file=-", name, stdin=message.encode()
        )
        if done and done.returncode:
            raise MbError(f"git did not make the tag: {done.stderr.decode('utf-8', 'replace').strip()}")
    return TagReport(name, message, counts, next_step)
