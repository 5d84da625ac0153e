"""Know mb's own Markdown again after a formatter, such as Prettier or mdformat, has laid it out anew."""

import re

from memorybank.markdown.lines import is_filler, split_lines

_LINE_MARK = re.compile(r"\A\s*(?:[-*+]|#+)\s")
"""A bullet, or a heading's hashes: mdformat takes front matter for an underlined heading."""
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)")
r"""The backslash in `\[` or `\_`."""


def wording(markdown: str) -> str:
    """The text without what formatters change: wrapping, blank lines, bullets, rules, escapes and quotes."""
    words = []
    for line in split_lines(markdown):
        if not is_filler(line):
            words += _LINE_MARK.sub("", line).split()
    return _ESCAPE.sub("", " ".join(words)).replace("'", '"')


def says_the_same(one: str, other: str) -> bool:
    """Whether two texts differ in layout at most."""
    return wording(one) == wording(other)
