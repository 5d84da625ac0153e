"""Notes in commit messages, in MoAI Memory's format: writing them, and reading every variant."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.lines import with_line_end
from memorybank.markdown.notes import CATEGORIES, Note

HEADING = "## Context (AI-Developer Memory)"
WORTH_READING = rf"AI-Developer Memory|^[-*] (\*\*)?({'|'.join(CATEGORIES)})(\*\*)?:"
"""For `git log --grep`: a message that does not match this has no notes."""

_LABELLED = re.compile(r"(?:\*\*)?([A-Z][\w-]{1,24})(?:\*\*)?:(?:\*\*)? +(?=\S)")
_OPTIONAL_LINES = ("Rejected:", "Not-tested:", "Reversibility:")
_SPEC = re.compile(r"(?:[-*] )?(?:\*\*)?SPEC(?:\*\*)?:(?:\*\*)? *(.*)")


class CommitNote(NamedTuple):
    category: str | None
    """None for a line of the section whose label is not a category; the text then keeps the label."""
    text: str
    spec: str | None


def compose(subject: str, notes: Sequence[Note], spec: str | None, phase: str | None) -> str:
    fields = "\n".join(f"{name}: {value}" for name, value in (("SPEC", spec), ("Phase", phase)) if value)
    ordered = sorted(notes, key=lambda note: CATEGORIES[note.category].priority)
    section = "\n".join([HEADING, *(f"- {category}: {text}" for category, text in ordered)]) if notes else ""
    return "\n\n".join(filter(None, (subject.strip(), fields, section))) + "\n"


def _spec_ids(value: str) -> str | None:
    """`A / B (a remark)` as `A, B`. `N/A` and its like, in any language, are no spec."""
    value = re.sub(r"(?i)^(?:n/a|none)\b.*|\(.*", "", value)
    firsts = (part.split()[0] for part in re.split(r"[,/+]", value) if part.split())
    return ", ".join(id for id in firsts if re.search(r"[A-Za-z0-9]", id)) or None


def _bullets(lines: Sequence[str]) -> Iterator[tuple[int, str, bool]]:
    """Each bullet's line, its text with any continuation, and whether it is in a context section."""
    in_section, at = False, 0
    while at < len(lines):
        start, line = at, lines[at]
        at += 1
        if line.startswith(("- ", "* ", *_OPTIONAL_LINES)):
            while at < len(lines) and lines[at][:1] in (" ", "\t") and lines[at].strip():
                at += 1
            text = " ".join(" ".join(lines[start:at]).split()).removeprefix("- ").removeprefix("* ")
            # After a gap, a bullet with no label is the next commit of a squash.
            after_gap = start > 1 and not lines[start - 1].strip() and not _is_heading(lines[start - 2])
            in_section = in_section and not (after_gap and not _LABELLED.match(text))
            yield start, text, in_section
        elif line.strip():
            introduces = in_section and line.rstrip().endswith(":") and not line.startswith("#")
            in_section = introduces or _is_heading(line)


def _is_heading(line: str) -> bool:
    return line.strip("# \t").lower() == HEADING.strip("# ").lower()


def read_commit(message: str) -> list[CommitNote]:
    """The notes, whether or not git has stripped their heading as a comment."""
    lines = with_line_end(message).split("\n")
    squashed = [at for at, line in enumerate(lines) if line.startswith("* ") and not _LABELLED.match(line, 2)]
    specs = [(at, _spec_ids(match[1])) for at, line in enumerate(lines) if (match := _SPEC.match(line))]

    def spec_near(line: int) -> str | None:
        def distance(at: int) -> tuple[bool, int]:
            return any(min(at, line) < start <= max(at, line) for start in squashed), abs(at - line)

        return min(specs, key=lambda spec: distance(spec[0]))[1] if specs else None

    notes = []
    for at, text, in_section in _bullets(lines):
        label = _LABELLED.match(text)
        if label and label[1] in CATEGORIES:
            notes.append(CommitNote(label[1], text[label.end() :], spec_near(at)))
        elif text and not _SPEC.match(text) and (in_section or text.startswith(_OPTIONAL_LINES)):
            notes.append(CommitNote(None, text, spec_near(at)))
    return notes
