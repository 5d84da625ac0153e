r"""Read `\n` as the line break that was meant, where an agent typed it and no shell expanded it."""

import re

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
