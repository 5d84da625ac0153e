"""`mb commit` and `mb tag`: memory in git's history."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank
from memorybank.bank.checkout import ask_git, run_git
from memorybank.bank.files import decode
from memorybank.bank.roles import is_live
from memorybank.bank.workspace import Workspace
from memorybank.errors import UNMET, MbError
from memorybank.git.notes import compose
from memorybank.git.repository import head, require_git, tag_name
from memorybank.markdown.notes import CATEGORIES, Note, Suffixes, note_id, share_a_spec, tidy_notes
from memorybank.markdown.outline import Entry, recency
from memorybank.markdown.outlining import read_outline
from memorybank.memory.closures import find_closed
from memorybank.memory.filters import Filter
from memorybank.memory.memory import Memory
from memorybank.words.display import one_line
from memorybank.words.secrets import refuse_secrets

# `mb commit`: commit what is staged, with its notes in the message.

_INDEX = ""
"""As a revision: git calls a staged file `:path`."""


@dataclass(frozen=True)
class CommitRequest:
    subject: str
    notes: Sequence[Note] = ()
    spec: str | None = None
    phase: str | None = None
    allow_secret: bool = False


@dataclass(frozen=True)
class CommitReport:
    commit: str | None
    """None in a dry run."""
    message: str
    notes: list[Note]
    output: str = ""
    """What git and the user's hooks printed."""


def _entries_at(workspace: Workspace, revision: str, paths: Sequence[str]) -> Iterator[Entry]:
    """The entries in these files at a revision."""
    for path in paths:
        shown = run_git(workspace.bank, "cat-file", "blob", f"{revision}:./{path}")
        if shown and shown.returncode == 0:
            try:
                outline = read_outline(decode(shown.stdout, path), workspace.config.conventions)
            except MbError:
                continue  # status names an unreadable file; it need not stop a commit
            yield from outline.entries


def _staged_entries(workspace: Workspace) -> list[Entry]:
    """The entries that the staged change adds to live files. One that it only moves is not new."""
    names = ask_git(workspace.bank, "diff", "--cached", "--name-only", "--no-renames", "--relative", "-z")
    paths = [path for path in (names or "").split("\0") if path.lower().endswith(".md")]
    committed = {(entry.id, entry.date) for entry in _entries_at(workspace, "HEAD", paths)}
    staged = _entries_at(workspace, _INDEX, [path for path in paths if is_live(path)])
    return [entry for entry in staged if (entry.id, entry.date) not in committed]


def _staged_notes(workspace: Workspace) -> list[Entry]:
    """The notes that the staged change adds. One that it only restores, or also closes, is not news."""
    entries = _staged_entries(workspace)
    if not entries:
        return []
    archives = Archives(Bank(workspace, dry_run=True))
    archived = {(entry.id, entry.date) for entry in archives.all_entries()}
    closed = find_closed(entries).indexes
    notes = []
    for at, entry in enumerate(entries):
        if entry.category in CATEGORIES and at not in closed and (entry.id, entry.date) not in archived:
            notes.append(entry)
    return notes


def _require_something_to_commit(workspace: Workspace) -> None:
    require_git(workspace.root)
    merging = ask_git(workspace.root, "rev-parse", "--quiet", "--verify", "MERGE_HEAD")
    if not merging and not ask_git(workspace.root, "diff", "--cached", "--name-only", "--no-relative"):
        raise MbError("Nothing is staged.", "Stage your changes with `git add`, the bank's too.")


def _as_note(entry: Entry, commits_spec: str) -> Note:
    """It names its own spec where the commit does not, or it would be read as another spec's note."""
    is_of_another = entry.spec and not share_a_spec(entry.spec, commits_spec)
    suffix = Suffixes(spec=entry.spec).render() if is_of_another else ""
    return Note(entry.category or "", entry.title + suffix)


def commit(workspace: Workspace, request: CommitRequest, *, dry_run: bool = False) -> CommitReport:
    if not request.subject.strip():
        raise MbError("The commit has no subject.", "Give one with -m.")
    _require_something_to_commit(workspace)
    given = tidy_notes(request.notes)
    if not request.allow_secret:
        refuse_secrets(request.subject, request.spec, request.phase, *(note.text for note in given))
    staged = _staged_notes(workspace)
    staged_specs = dict.fromkeys(entry.spec for entry in staged if entry.spec)
    spec = request.spec or ", ".join(staged_specs)
    notes_by_id = {note_id(*note): note for note in (*(_as_note(entry, spec) for entry in staged), *given)}
    notes = list(notes_by_id.values())
    message = compose(request.subject, notes, one_line(spec), one_line(request.phase))
    if dry_run:
        return CommitReport(None, message, notes)

    # Any other clean-up would take the `##` line for a comment.
    done = run_git(
        workspace.root, "commit", "--cleanup=whitespace", "--file=-", stdin=message.encode("utf-8", "replace")
    )
    output = (done.stderr + done.stdout).decode("utf-8", "replace").strip() if done else ""
    if not done or done.returncode:
        raise MbError(f"git did not commit:\n{output}", "Mend that and run the same command again.", UNMET)
    return CommitReport(head(workspace.root), message, notes, output)


# `mb tag`: mark a spec's phase as complete, with a summary of what was learnt.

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
