"""What `mb update` was asked to record, tidied and checked before the bank is read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.bank.files import refuse_long_entry
from memorybank.errors import MbError
from memorybank.markdown.notes import Note, tidy_notes
from memorybank.words.display import one_line
from memorybank.words.secrets import refuse_secrets

# Read `\n` as the line break that was meant, where an agent typed it and no shell expanded it.

_KEPT = r"""
    `[^`]*`                      # a code span
    | "[^"\s]{0,40}" | '[^'\s]{0,40}'  # a short string, as in split("\n")
    | \b[A-Za-z]:\\\S*           # C:\new\notes
    | \\\\                       # an escaped backslash
"""
_BREAK = r"""
    (?: (?:\\r)? \\n ){2,}                               # between paragraphs
    | (?:\\r)? \\n (?= [ ]* (?:[-*+]|\d+[.)]|\#+) [ ] )  # before an item or a heading
    | (?<=[.!?:。]) (?:\\r)? \\n                         # after a sentence
    | (?<=\S) (?:\\r)? \\n (?=[A-Z][a-z])                # before one
"""
_IN_DOUBT = r"(?<=\w) \\n (?=\w)"  # `one\ntwo`, but also `src\new`


def with_line_breaks(text: str) -> str:
    r"""The text with each `\n` that is surely a line break as one. Text that has real ones is left alone."""
    if "\\n" not in text or "\n" in text.strip():
        return text

    def replaced(match: re.Match[str]) -> str:
        return match["kept"] or "\n" * match[0].count("\\n")

    return re.sub(f"(?P<kept>{_KEPT}) | {_BREAK}", replaced, text, flags=re.VERBOSE)


def may_hide_line_break(text: str) -> bool:
    r"""Whether a `\n` is left that may have been meant as one."""
    if "\\n" not in text:
        return False
    return bool(re.search(_IN_DOUBT, re.sub(_KEPT, " ", text, flags=re.VERBOSE), re.VERBOSE))


# What `mb update` was asked to record, tidied and checked before the bank is read.

SECTION_OF_PHASE = {"plan": "focus", "partial": "recent", "act": "recent"}


class UpdateRequest(NamedTuple):
    title: str = ""
    body: str = ""
    phase: str = "act"
    to: str | None = None
    section: str | None = None
    notes: Sequence[Note] = ()
    closes: Sequence[str] = ()
    date: str | None = None
    spec: str | None = None
    by: str | None = None
    allow_secret: bool = False
    files: Sequence[str] = ()
    """Paths or globs that the entry and the notes are about."""
    rank: int | None = None


def _title_and_body(request: UpdateRequest) -> tuple[str, str]:
    """A body with no title gives up its first line, as in git. A title's later lines open the body."""
    if not request.title.strip():
        title, _, body = request.body.strip().lstrip("# ").partition("\n")
        return title, body
    title, _, later_lines = request.title.strip().partition("\n")
    return title, "\n\n".join(filter(None, (later_lines, request.body)))


def _refuse_bad_names(request: UpdateRequest) -> None:
    """Both are written as `(spec: …; by: …)`, which they must not break."""
    for flag, value in (("--spec", request.spec), ("--by", request.by)):
        if value and re.search(r"[();\r\n]", value):
            raise MbError(f"{flag} cannot hold brackets, semicolons or line breaks.", "Use a plain name.")


def checked(request: UpdateRequest) -> UpdateRequest:
    """The request with its text tidied. Raises if it cannot be recorded."""
    title, body = _title_and_body(request)
    notes = tidy_notes(request.notes)
    if not (title or notes or request.closes):
        raise MbError(
            "There is nothing to record.", "Give a TITLE, a note such as --decision TEXT, or -F - for stdin."
        )
    if request.phase not in SECTION_OF_PHASE:
        raise MbError(f"Unknown phase '{request.phase}'.", "Use plan, partial or act.")
    texts = [title, body, request.section, request.spec, request.by, *(note.text for note in notes)]
    refuse_long_entry(sum(len(text.encode("utf-8", "replace")) for text in texts if text))
    _refuse_bad_names(request)
    if request.rank is not None and (request.rank < 1 or [n.category for n in notes].count("Principle") != 1):
        raise MbError("--rank places one new principle, from 1.", "Pass one --principle TEXT with it.")
    if not request.allow_secret:
        refuse_secrets(*texts)
    return request._replace(
        title=one_line(title),
        body=body,
        notes=notes,
        spec=one_line(request.spec) or None,
        by=one_line(request.by) or None,
        section=one_line(request.section).lstrip("# ") or None,
    )
