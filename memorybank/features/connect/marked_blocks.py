"""mb's marked blocks in a Markdown file that is otherwise someone else's.

    <!-- mb:import v1 claude,init -->

    @AGENTS.md

    <!-- /mb:import -->

A block lists its owners in its first line, so a fresh clone knows when the last of them has gone. The
blank lines are those that formatters would add; a block without them is read too.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memorybank.errors import MbError, newer_format
from memorybank.markdown.lines import ending, is_filler, line_end, split_lines, with_line_end
from memorybank.words.patterns import regex

# Know mb's own Markdown again after a formatter, such as Prettier or mdformat, has laid it out anew.

_LINE_MARK = regex(r"\A\s*(?:[-*+]|#+)\s")
"""A bullet, or a heading's hashes: mdformat takes front matter for an underlined heading."""
_ESCAPE = regex(r"\\(?=[^\w\s]|_)")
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


# mb's marked blocks in a Markdown file that is otherwise someone else's.

_VERSION = 1
_LONG_FILE = 24_000
"""Codex cuts its instructions at 32 KiB, so in a file of more bytes than this the block goes on top."""
_MARKER = r"""(?x)
    (?<![^\r\n])  # alone on its line
    (?: <!--[ ]mb:KIND [ ]v(?P<version>\d{1,9})\b (?P<owners>[^\r\n]*?)
      | [ ]{0,3} <!--[ ]/mb:KIND  # a formatter may have indented it, as part of the list above
    )
    [ ]-->
    [ \t]* (?![^\r\n])
"""


class MarkedBlock(NamedTuple):
    start: int
    end: int
    """Before the closing marker's line end."""
    owners: frozenset[str]
    body: str
    """With LF line ends, and no blank line at either side."""


def find_block(text: str, kind: str, name: str) -> MarkedBlock | None:
    """The text's block of this kind, such as rule or import. `name` is what errors call the file."""
    if f"mb:{kind}" not in text:
        return None
    markers = list(re.finditer(_MARKER.replace("KIND", kind), text))
    if not markers:
        return None
    opening, closing = markers[0], markers[-1]
    if opening["version"] and int(opening["version"]) > _VERSION:
        raise newer_format(f"The block in {name}", opening["version"])
    if len(markers) != 2 or not opening["version"] or closing["version"]:
        raise MbError(
            f"{name} does not have exactly one `<!-- mb:{kind} … -->` and then one `<!-- /mb:{kind} -->`.",
            "Delete what is left of mb's block, and run this again.",
        )
    owners = frozenset(re.findall(r"[\w-]+", opening["owners"]))
    body = with_line_end(text[opening.end() : closing.start()]).strip("\n") + "\n"
    return MarkedBlock(opening.start(), closing.end(), owners, body)


def with_block(text: str, old: MarkedBlock | None, kind: str, owners: Iterable[str], body: str) -> str:
    """The text with its block brought up to date, or with one added in a way that `cut` undoes.

    A body that has the right words keeps its layout, or mb and a formatter would undo each other for ever.
    """
    opening = f"<!-- mb:{kind} v{_VERSION} {','.join(sorted(owners))} -->"
    block = f"{opening}\n\n{body}\n<!-- /mb:{kind} -->"
    if not old:
        return _with_new_block(text, block)
    old_block = text[old.start : old.end]
    if says_the_same(old.body, body):
        old_opening, *rest = split_lines(old_block)
        block = opening + ending(old_opening) + "".join(rest)
    else:
        block = with_line_end(block, line_end(old_block))
    return text[: old.start] + block + text[old.end :]


def _with_new_block(text: str, block: str) -> str:
    """It goes at the end, unless it would be cut off there, or be inside a fence that was left open."""
    from memorybank.markdown.blocks import Kind
    from memorybank.markdown.tree import Tree

    end = line_end(text)
    block = with_line_end(block, end)
    tree = Tree(text)
    if not tree.located.closer and len(text.encode()) < _LONG_FILE:
        return appended(text, block, end)
    if tree.blocks and tree.blocks[0].kind is Kind.FRONT_MATTER:
        front_matter = tree.own_text(tree.blocks[0])
        return appended(front_matter, block, end) + text.removeprefix(front_matter)
    return block + end + end + text


def appended(text: str, lines: str, end: str) -> str:
    """The text, a blank line and the lines. With no last line end before, there is none after."""
    if not text:
        return lines + end
    if ending(text):
        return text + end + lines + end
    return text + end + end + lines


def cut(text: str, start: int, stop: int) -> str:
    """The text without these lines, and without the line ends that `appended` gave them."""
    end = line_end(text[start:stop])
    before, after = text[:start], text[stop:]
    if not before:
        return after.removeprefix(end).removeprefix(end)
    if not after:
        return before.removesuffix(end).removesuffix(end)
    has_blank_line_above = ending(before.removesuffix(end))
    if has_blank_line_above:
        before = before.removesuffix(end)
    return before + after.removeprefix(end)
