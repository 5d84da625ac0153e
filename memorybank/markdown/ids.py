"""The id of every block: 8 hex digits from its content, the same live or archived.

An entry's id comes with the outline. Any other block's is a hash of three things:

- its own words, whatever their form, so that neither a formatter nor a change below it alters the id;
- its scope: the headings above it, or within an entry the entry's first line and the headings in it;
- its order among its twins, which are the blocks with the same words in the same scope.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import address
from memorybank.markdown.lines import short_hash
from memorybank.words.normal import without_markup

_LONGEST_IN_SCOPE = 200


class Origin(NamedTuple):
    """Where a text that was cut out of its file stood, as far as the ids of its blocks depend on that."""

    scope: Sequence[str] = ()
    twins: Mapping[int, int] = {}
    """By the line that it starts on, the order of each block that is not the first of its twins."""


class Identity(NamedTuple):
    """What twins share."""

    scope: str
    words: str


def _scope_line(block: Block, lines: Sequence[str]) -> str:
    return lines[block.start].strip()[:_LONGEST_IN_SCOPE]


def scope_words(line: str) -> str:
    """What counts of a heading, or of an entry's first line, in the ids of the blocks under it."""
    return without_markup(line.strip()[:_LONGEST_IN_SCOPE])


def scope_of(block: Block, lines: Sequence[str]) -> list[str]:
    """The lines that make the block's scope, as they are written, from the outside in."""
    scope = []
    for outer in block.ancestors():
        if outer.entry or outer.kind is Kind.SECTION:
            scope.append(_scope_line(outer, lines))
        if outer.entry:
            break
    return scope[::-1]


def identities(
    blocks: Iterable[Block], lines: Sequence[str], scope: Sequence[str] = ()
) -> Iterator[tuple[Block, Identity]]:
    """Each block that is neither an entry nor a digest. `scope` is that of the blocks with no parent."""
    scope_within: dict[Block | None, str] = {None: "".join(f"{without_markup(line)}\n" for line in scope)}
    for block in blocks:
        outer = scope_within[block.parent]
        if block.children and (block.entry or block.kind is Kind.SECTION):
            own = scope_words(lines[block.start]) + "\n"
            scope_within[block] = own if block.entry else outer + own
        elif block.children:
            scope_within[block] = outer
        if not (block.entry or block.digest):
            # A formatter may lengthen or drop the line below a heading or a table's header.
            end = block.start + 1 if block.kind in (Kind.SECTION, Kind.TABLE) else block.own_end
            yield block, Identity(outer, without_markup("".join(lines[block.start : end])))


def block_ids(blocks: Sequence[Block], lines: Sequence[str], origin: Origin | None) -> dict[Block, str]:
    ids = {block: block.entry.id for block in blocks if block.entry}
    ids |= {block: address(block.digest.archive, block.digest.part) for block in blocks if block.digest}
    seen: Counter[Identity] = Counter()
    for block, identity in identities(blocks, lines, origin.scope if origin else ()):
        seen[identity] += 1
        order = origin.twins.get(block.start, seen[identity]) if origin else seen[identity]
        ids[block] = short_hash(f"{identity.scope}{identity.words}\n{order}", 8)
    return ids
