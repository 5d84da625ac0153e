"""What a spec's document says, as against what it only shows in a fence or has commented out."""

import re

from memorybank.markdown.lines import with_line_end

_FENCES = ("```", "~~~")
_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->[^\n]*|\Z)", re.MULTILINE | re.DOTALL)
"""From a line that opens with `<!--` to the one with `-->`. In a list, the tree has no block for it."""


def may_have_fences(text: str) -> bool:
    """Few specs do, and the others need not wait for the Markdown parser to load."""
    return any(fence in text for fence in _FENCES)


def without_fences(text: str) -> str:
    """The text less its fenced code. Indented code stays: in a spec it is a list that was set too deep."""
    from memorybank.markdown.blocks import Kind
    from memorybank.markdown.tree import Tree

    tree = Tree(text)
    fenced: set[int] = set()
    for block in tree.blocks:
        if block.kind is Kind.CODE and may_have_fences(tree.own_text(block)):
            fenced.update(range(block.start, block.end))
    return "".join(line for number, line in enumerate(tree.lines) if number not in fenced)


def without_comments(text: str) -> str:
    """The text less its HTML comments, with LF line ends."""
    return _COMMENT.sub("", with_line_end(text))
