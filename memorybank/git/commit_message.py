"""Notes in commit messages, in MoAI Memory's format: writing them, and reading every variant.

Add coupons

SPEC: SPEC-CART-001
Phase: run

## Context (AI-Developer Memory)
- Decision: Coupons are checked on the server
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.lines import with_line_end
from memorybank.markdown.notes import CATEGORIES, Note

HEADING = "## Context (AI-Developer Memory)"
WORTH_READING = rf"AI-Developer Memory|^[-*] (\*\*)?({'|'.join(CATEGORIES)})(\*\*)?:"
"""For `git log --grep`: a message that does not match this has no notes."""

_LABEL = re.compile(r"(?:\*\*)?([A-Z][\w-]{1,24})(?:\*\*)?:(?:\*\*)? +(?=\S)")
"""`Decision: `, `**Decision**: ` or `**Decision:** `."""
_SPEC = re.compile(r"(?:[-*] )?(?:\*\*)?SPEC(?:\*\*)?:(?:\*\*)? *(.*)")
"""`SPEC: SPEC-CART-001`, perhaps in bold or as a bullet."""
_NO_SPEC = re.compile(r"(?i)^(?:n/a|none)\b.*|\(.*")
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
