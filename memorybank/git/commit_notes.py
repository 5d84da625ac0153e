"""The notes in git's history, read with one `git log` and cached by commit."""

from typing import Any, NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import read_bytes
from memorybank.bank.tombstones import Tombstones
from memorybank.bank.workspace import Workspace
from memorybank.git.run import ask_git, own_paths
from memorybank.markdown.notes import FORGOTTEN, note_id, split_suffixes
from memorybank.markdown.outline import Entry, entry_from_json

PREFIX = "git:"
"""What stands before the commit's hash where a note's file would be."""


class _Tip(NamedTuple):
    commit: str
    key: str
    """Changes whenever the history does."""


def _tip(workspace: Workspace) -> _Tip | None:
    answer = ask_git(workspace.root, "rev-parse", "--git-path", "shallow", "--verify", "HEAD")
    if not answer:
        return None
    shallow, commit = answer.split("\n")[:2]
    # Deepening a shallow clone gives the same commit more history.
    return _Tip(commit, content_key(commit, read_bytes(workspace.root / shallow) or b""))


def history_key(workspace: Workspace) -> str:
    """Changes whenever the history does. Empty without git or without a commit."""
    tip = _tip(workspace)
    return tip.key if tip else ""


def _entries_in(date: str, message: str) -> list[Entry]:
    from memorybank.git.commit_message import read_commit

    entries = []
    for note in read_commit(message):
        title, suffixes = split_suffixes(note.text)
        entry = Entry(
            note_id(note.category or "", title, suffixes.spec or note.spec),
            start=0,
            end=1,
            lead_end=1,
            form="commit",
            date=date,
            title=title,
            category=note.category,
            own=True,
            spec=suffixes.spec or note.spec,
            by=suffixes.by,
            closes=suffixes.closes,
        )
        entries.append(entry)
    return entries


def _without(forgotten: Tombstones, entries: list[Entry]) -> list[Entry]:
    """A commit keeps a forgotten note, and quotes of it, but neither may come back into a cache."""
    kept = []
    for entry in entries:
        if not forgotten.hides_commit_note(entry):
            closes = (
                each._replace(words=FORGOTTEN) if each.id in forgotten.ids else each for each in entry.closes
            )
            kept.append(entry._replace(closes=tuple(closes)))
    return kept


def _read_history(
    workspace: Workspace, tip: _Tip, known: dict[str, Any], forgotten: Tombstones
) -> dict[str, Any]:
    """The entries of each commit that has notes. Those of a `known` commit are not parsed again."""
    from memorybank.git.commit_message import WORTH_READING

    options = ("-z", "--format=%H %as%n%B", "--encoding=UTF-8", "--no-show-signature", "--extended-regexp")
    selection = (f"--grep={WORTH_READING}", tip.commit, *own_paths(workspace.root))
    history = {}
    for record in (ask_git(workspace.root, "log", *options, *selection) or "").split("\0"):
        header, _, message = record.partition("\n")
        if header:
            commit, _, date = header.partition(" ")
            history[commit] = known.get(commit) or _without(forgotten, _entries_in(date, message))
    return history


def commit_entries(bank: Bank) -> list[tuple[str, Entry]]:
    """Each note in the history of HEAD with its place, `git:` and a short hash, the newest first."""
    if not (tip := _tip(bank.workspace)):
        return []
    key, history = bank.cache.get("commits", "", "") or ("", {})
    if key != tip.key:
        history = _read_history(bank.workspace, tip, history, bank.tombstones)
        bank.cache.put("commits", "", "", (tip.key, history))
    entries = []
    for commit, rows in history.items():
        entries += [(PREFIX + commit[:7], entry_from_json(row)) for row in rows]
    return entries
