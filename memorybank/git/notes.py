"""Notes in commit messages, in MoAI Memory's format: writing them, and reading them from the history."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.checkout import ask_git
from memorybank.bank.files import read_bytes
from memorybank.bank.tombstones import Tombstones
from memorybank.bank.workspace import Workspace
from memorybank.git.repository import own_paths
from memorybank.markdown.lines import with_line_end
from memorybank.markdown.notes import CATEGORIES, FORGOTTEN, Note, note_id, split_suffixes
from memorybank.markdown.outline import Entry, entry_from_json
from memorybank.words.patterns import regex

# Notes in commit messages, in MoAI Memory's format: writing them, and reading every variant.
#
# Add coupons
#
# SPEC: SPEC-CART-001
# Phase: run
#
# ## Context (AI-Developer Memory)
# - Decision: Coupons are checked on the server

HEADING = "## Context (AI-Developer Memory)"
_WORTH_READING = rf"AI-Developer Memory|^[-*] (\*\*)?({'|'.join(CATEGORIES)})(\*\*)?:"
"""For `git log --grep`: a message that does not match this has no notes."""

_LABEL = regex(r"(?:\*\*)?([A-Z][\w-]{1,24})(?:\*\*)?:(?:\*\*)? +(?=\S)")
"""`Decision: `, `**Decision**: ` or `**Decision:** `."""
_SPEC = regex(r"(?:[-*] )?(?:\*\*)?SPEC(?:\*\*)?:(?:\*\*)? *(.*)")
"""`SPEC: SPEC-CART-001`, perhaps in bold or as a bullet."""
_NO_SPEC = regex(r"(?i)^(?:n/a|none)\b.*|\(.*")
"""`N/A`, `none`, or a remark in brackets."""
_OPTIONAL_LINES = ("Rejected:", "Not-tested:", "Reversibility:")
"""MoAI's notes that need no bullet."""


class CommitNote(NamedTuple):
    category: str | None
    """None for a line of the section whose label is not a category; the text then keeps the label."""
    text: str
    spec: str | None


class _Bullet(NamedTuple):
    line: int
    text: str
    """With the lines that continue it, and without its mark."""
    in_section: bool
    """Whether it stands under HEADING."""


def compose(subject: str, notes: Sequence[Note], spec: str | None, phase: str | None) -> str:
    fields = [f"{name}: {value}" for name, value in (("SPEC", spec), ("Phase", phase)) if value]
    ordered = sorted(notes, key=lambda note: CATEGORIES[note.category].priority)
    bullets = [f"- {note.category}: {note.text}" for note in ordered]
    section = [HEADING, *bullets] if bullets else []
    paragraphs = (subject.strip(), "\n".join(fields), "\n".join(section))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _spec_ids(value: str) -> str | None:
    """`A / B (a remark)` as `A, B`. `N/A` and its like, in any language, are no spec."""
    ids = []
    for part in re.split(r"[,/+]", _NO_SPEC.sub("", value)):
        words = part.split()
        if words and re.search(r"[A-Za-z0-9]", words[0]):
            ids.append(words[0])
    return ", ".join(ids) or None


def _is_heading(line: str) -> bool:
    return line.strip("# \t").lower() == HEADING.strip("# ").lower()


def _continues_bullet(line: str) -> bool:
    return line.startswith((" ", "\t")) and bool(line.strip())


def _bullets(lines: Sequence[str]) -> Iterator[_Bullet]:
    in_section, at = False, 0
    while at < len(lines):
        start, line = at, lines[at]
        at += 1
        if line.startswith(("- ", "* ", *_OPTIONAL_LINES)):
            while at < len(lines) and _continues_bullet(lines[at]):
                at += 1
            words = " ".join(lines[start:at]).split()
            text = " ".join(words).removeprefix("- ").removeprefix("* ")
            after_gap = start > 1 and not lines[start - 1].strip() and not _is_heading(lines[start - 2])
            if after_gap and not _LABEL.match(text):
                in_section = False  # it is the subject of the next commit in a squash
            yield _Bullet(start, text, in_section)
        elif line.strip():
            leads_in = in_section and line.rstrip().endswith(":") and not line.startswith("#")
            in_section = leads_in or _is_heading(line)


def _spec_of(line: int, specs: dict[int, str | None], subjects: Sequence[int]) -> str | None:
    """The spec that is named nearest to this line. In a squash, one of the line's own commit comes first."""

    def distance(spec_line: int) -> tuple[bool, int]:
        upper, lower = sorted((spec_line, line))
        in_another_commit = any(upper < subject <= lower for subject in subjects)
        return in_another_commit, lower - upper

    return specs[min(specs, key=distance)] if specs else None


def read_commit(message: str) -> list[CommitNote]:
    """The notes, whether or not git has stripped their heading as a comment."""
    lines = with_line_end(message).split("\n")
    specs: dict[int, str | None] = {}
    subjects = []  # a squash lists its commits as `* Add coupons`
    for at, line in enumerate(lines):
        if named := _SPEC.match(line):
            specs[at] = _spec_ids(named[1])
        if line.startswith("* ") and not _LABEL.match(line, 2):
            subjects.append(at)

    notes = []
    for at, text, in_section in _bullets(lines):
        label, spec = _LABEL.match(text), _spec_of(at, specs, subjects)
        if label and label[1] in CATEGORIES:
            notes.append(CommitNote(label[1], text[label.end() :], spec))
        elif text and not _SPEC.match(text) and (in_section or text.startswith(_OPTIONAL_LINES)):
            notes.append(CommitNote(None, text, spec))
    return notes


# The notes in git's history, read with one `git log` and cached by commit.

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

    options = ("-z", "--format=%H %as%n%B", "--encoding=UTF-8", "--no-show-signature", "--extended-regexp")
    selection = (f"--grep={_WORTH_READING}", tip.commit, *own_paths(workspace.root))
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
