"""The id of every block: 8 hex digits from its content, so that it never comes to name other text.

An entry's id comes with the outline. Any other block's is a hash of its file, of all that it stands under
and of all that is in it. A formatter, or a tick in a box, changes none of those.

*Twins* have all three in common, and only their place tells them apart. Closing one would move the next
into that place, so their ids last only as long as the entry or the file that they are in stays the same.

A block also has a *place id*, which says where it stands whatever is in it. That pairs the blocks of two
versions of a file, and archives store what it is made from. Earlier releases gave it as the block's id.
"""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import address
from memorybank.markdown.lines import short_hash, with_box
from memorybank.markdown.outline import Entry
from memorybank.words.terms import without_markup

_LONGEST_IN_SCOPE = 200


class Origin(NamedTuple):
    """Where a text that was cut out of its file stood, as far as its place ids depend on that."""

    scope: Sequence[str] = ()
    twins: Mapping[int, int] = {}
    """By the line that it starts on, the order of each block that is not the first of its twins."""


class Identity(NamedTuple):
    """A block's own words and the headings above it."""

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


def _scope_text(scope: Sequence[str]) -> str:
    return "".join(f"{without_markup(line)}\n" for line in scope)


def _written(block: Block, lines: Sequence[str]) -> str:
    """Its own text, less the line below a heading or a table's header, which a formatter may change."""
    end = block.start + 1 if block.kind in (Kind.SECTION, Kind.TABLE) else block.own_end
    return "".join(lines[block.start : end])


def bare_words(block: Block, lines: Sequence[str]) -> str:
    """What no formatter changes of its own text, and no tick."""
    text = _written(block, lines)
    return without_markup(with_box(text, " ") if "[/" in text else text)


def identities(
    blocks: Iterable[Block], lines: Sequence[str], scope: Sequence[str] = ()
) -> Iterator[tuple[Block, Identity]]:
    """Each block that is neither an entry nor a digest. `scope` is that of the blocks with no parent."""
    scope_within: dict[Block | None, str] = {None: _scope_text(scope)}
    for block in blocks:
        outer = scope_within[block.parent]
        if block.children and (block.entry or block.kind is Kind.SECTION):
            own = scope_words(lines[block.start]) + "\n"
            scope_within[block] = own if block.entry else outer + own
        elif block.children:
            scope_within[block] = outer
        if not (block.entry or block.digest):
            yield block, Identity(outer, without_markup(_written(block, lines)))


def _given_ids(blocks: Sequence[Block]) -> dict[Block, str]:
    ids = {block: block.entry.id for block in blocks if block.entry}
    return ids | {block: address(block.digest.archive, block.digest.part) for block in blocks if block.digest}


def place_ids(blocks: Sequence[Block], lines: Sequence[str], origin: Origin | None) -> dict[Block, str]:
    ids = _given_ids(blocks)
    seen: Counter[Identity] = Counter()
    for block, identity in identities(blocks, lines, origin.scope if origin else ()):
        seen[identity] += 1
        order = origin.twins.get(block.start, seen[identity]) if origin else seen[identity]
        ids[block] = short_hash(f"{identity.scope}{identity.words}\n{order}", 8)
    return ids


def _contents(
    blocks: Sequence[Block], words: Mapping[Block, str], left_out: Sequence[Entry]
) -> dict[Block, str]:
    """For each block, a text that changes with anything in it. An entry left out follows a sibling."""
    followers: dict[Block, list[str]] = defaultdict(list)
    entries = [block for block in blocks if block.entry] if left_out else []
    for absent in left_out:
        above = entries[bisect.bisect(entries, absent.start, key=lambda block: block.start) - 1]
        followers[above].append(f"{absent.id}\n")
    contents: dict[Block, str] = {}
    for block in reversed(blocks):
        entry = block.entry
        if entry and entry.lead_end == entry.end:
            contents[block] = f"{entry.id}\n" + "".join(followers.get(block, ()))
        elif block.children:
            inside = "".join(contents[child] for child in block.children)
            contents[block] = f"{words[block]} {short_hash(inside, 16)}\n"
        else:
            contents[block] = f"{words[block]}\n"
    return contents


def block_ids(
    file: str, blocks: Sequence[Block], lines: Sequence[str], left_out: Sequence[Entry], scope: Sequence[str]
) -> dict[Block, str]:
    """In an entry, ids depend on nothing outside it, so they are the same wherever the entry is read.

    `scope` is that of the blocks with no parent.
    """
    ids = _given_ids(blocks)
    words = {block: bare_words(block, lines) for block in blocks}
    contents = _contents(blocks, words, left_out)
    path: dict[Block | None, str] = {None: _scope_text(scope)}
    home: dict[Block | None, Block | None] = {None: None}
    alike: dict[tuple[Block | None, str], list[Block]] = defaultdict(list)
    for block in blocks:
        if block.entry:
            path[block], home[block] = f"{block.entry.date} {words[block]}\n", block
        elif block.children:
            path[block], home[block] = f"{path[block.parent]}{words[block]}\n", home[block.parent]
        if block not in ids:
            id = short_hash(f"{file}\n{path[block.parent]}{contents[block]}", 8)
            alike[home[block.parent], id].append(block)
    whole_file = short_hash("".join(contents[block] for block in blocks if block.parent is None), 16)
    for (entry, id), twins in alike.items():
        version = ids[entry] if entry else whole_file
        for order, block in enumerate(twins):
            ids[block] = short_hash(f"{id} {version} {order}", 8) if twins[1:] else id
    return ids
