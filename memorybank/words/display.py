"""Make text fit to be shown: short enough, and with nothing in it that a terminal would obey."""

import re
import unicodedata

from memorybank.words.patterns import regex
from memorybank.words.secrets import redact

_CONTROL = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def columns(text: str) -> int:
    """The text's width in a terminal, where CJK counts double."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters, cut at a word where there is one.

    A credential is masked first, since half of one would not be recognised later.
    """
    text = " ".join((redact(text) if len(text) > width else text).split())
    if len(text) <= width:
        return text
    cut = text[: width - 1]
    return (cut.rpartition(" ")[0] if " " in cut[width // 2 :] else cut).rstrip(",;:") + "…"


def line_breaks(line: str, width: int, indent: int) -> list[int]:
    """The offsets at which a line goes on in the next row, where each later row is indented.

    All are at the start of a word. One that no row could hold, such as a long path, is not cut.
    """
    breaks: list[int] = []
    used = 0
    for match in re.finditer(r"([ \t]*)([^ \t]+)", line):
        gap, word = match.groups()
        used += len(gap.expandtabs()) + columns(word)
        if used > width and match.start():
            breaks.append(match.start(2))
            used = indent + columns(word)
    return breaks


def harmless(text: str) -> str:
    """The text with LF line ends, and with U+FFFD for each control character."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub("\ufffd", text)


def printable(text: str) -> str:
    """A file's name or an argument, which need not be valid Unicode, as text that can be stored and shown."""
    return harmless(text).encode("utf-8", "replace").decode()


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())
