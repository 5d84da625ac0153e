"""Make text fit to be shown: short enough, and with nothing in it that a terminal would obey."""

import re
import unicodedata

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def columns(text: str) -> int:
    """The text's width in a terminal, where CJK counts double."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters, cut at a word where there is one."""
    text = " ".join(text.split())
    if len(text) <= width:
        return text
    cut = text[: width - 1]
    return (cut.rpartition(" ")[0] if " " in cut[width // 2 :] else cut).rstrip(",;:") + "…"


def harmless(text: str) -> str:
    """The text with LF line ends, and with U+FFFD for each control character."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub("\ufffd", text)


def printable(text: str) -> str:
    """A file's name or an argument, which need not be valid Unicode, as text that can be stored and shown."""
    return harmless(text).encode("utf-8", "replace").decode()
