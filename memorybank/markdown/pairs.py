"""Find the HTML markers that belong together, so that one is never archived without the other.

<details> ... </details>
<!-- BEGIN generated --> ... <!-- END generated -->
<!-- toc --> ... <!-- /toc -->
"""

import re
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.tree import Tree
from memorybank.words.patterns import regex

_MARKER = regex(
    r"<(/?)(details|div|section|table|center|blockquote)\b|<!--([^<>\n]{1,100})-->", re.IGNORECASE
)
_OPENING_WORDS, _CLOSING_WORDS = {"begin", "start", "disable"}, {"end", "stop", "enable"}


class Pair(NamedTuple):
    opener: Block
    closer: Block


def _read_marker(marker: re.Match[str]) -> tuple[str, bool]:
    """Its name, and whether it closes."""
    if not marker[3]:
        return f"<{marker[2].lower()}", bool(marker[1])
    words = re.findall(r"[^\W_]+", marker[3].lower())
    name = " ".join(word for word in words if word not in _OPENING_WORDS | _CLOSING_WORDS)
    return name, marker[3].lstrip().startswith("/") or not _CLOSING_WORDS.isdisjoint(words)


def pairs_in(tree: Tree) -> list[Pair]:
    """Those whose halves are in two blocks, in the order in which they close."""
    pairs = []
    unclosed: dict[str, list[Block]] = {}
    for block in tree.blocks if any("<" in line for line in tree.lines) else ():
        for marker in _MARKER.finditer(tree.own_text(block)) if block.kind is not Kind.CODE else ():
            name, closes = _read_marker(marker)
            if not closes:
                unclosed.setdefault(name, []).append(block)
            elif unclosed.get(name) and (opener := unclosed[name].pop()) is not block:
                pairs.append(Pair(opener, block))
    return pairs
