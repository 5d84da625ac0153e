"""A file as the nodes that a merge pairs up, and which of a side's nodes is which of the base's."""

import enum
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memorybank.markdown.blocks import Kind
from memorybank.markdown.lines import fingerprint, is_filler, split_lines
from memorybank.markdown.outline import Conventions, Digest, Entry
from memorybank.markdown.tree import Tree
from memorybank.words.likeness import (
    EDITED,
    SURVIVING,
    Weigh,
    by_rarity,
    likeness,
    one_to_one,
    share_within,
    word_set,
)

# A file as the nodes that a merge pairs up. They join up to the very same text.
#
# # Progress                    section
# We keep queues.                 prose, one node for each line
# ## Recent Changes               section
# ### 2025-03-01 - Retries          entry, with its body
# Jobs are tried three times.

TITLE = "title"
"""The key of the file's title, whatever its words."""


class NodeKind(enum.StrEnum):
    FILE = "file"
    SECTION = "section"
    ENTRY = "entry"
    DIGEST = "digest"
    PROSE = "prose"


@dataclass(eq=False)
class Node:
    kind: NodeKind
    text: str = ""
    """Its own lines, without its children's. For the file, the blank lines at its end."""
    key: str = ""
    """The same for the same thing in another version of the file."""
    level: int = 0
    """That of its heading, if it has one."""
    gap: str = ""
    """The blank lines and rules above it."""
    entry: Entry | None = None
    digest: Digest | None = None
    children: list["Node"] = field(default_factory=list)
    conflicts: int = 0
    """How many are marked in its text."""

    @property
    def is_prose(self) -> bool:
        return self.kind is NodeKind.PROSE

    @property
    def date(self) -> str:
        """An entry's date. For any other node it is empty."""
        return (self.entry.date or "") if self.entry else ""

    @property
    def first_line(self) -> str:
        return split_lines(self.text)[0]

    def below(self) -> Iterator["Node"]:
        """All that it holds, in reading order."""
        for child in self.children:
            yield child
            yield from child.below()

    def render(self) -> str:
        inner = "".join(node.gap + node.text for node in self.below())
        return inner + self.text if self.kind is NodeKind.FILE else self.text + inner


class _NodeUntil(NamedTuple):
    node: Node
    end: int


def _unsplit_nodes(tree: Tree) -> dict[int, _NodeUntil]:
    """By its first line, each section's heading, entry and digest, with the end of its own text.

    All other text is merged line by line.
    """
    sections = {section.start: section for section in tree.outline.sections}
    found = {}
    for block in tree.blocks:
        if digest := block.digest:
            key = f"{digest.archive}.{digest.part}"
            node = Node(NodeKind.DIGEST, key=key, level=digest.level, digest=digest)
            found[block.start] = _NodeUntil(node, digest.end)
        elif entry := block.entry:
            key = fingerprint(tree.lines[entry.start : entry.lead_end])
            node = Node(NodeKind.ENTRY, key=key, level=entry.level, entry=entry)
            found[block.start] = _NodeUntil(node, entry.lead_end)
        elif section := sections.get(block.start):
            is_title = section.level == 1 and section is tree.outline.sections[0]
            key = TITLE if is_title else f"{section.level} {section.title.casefold()}"
            node = Node(NodeKind.SECTION, key=key, level=section.level)
            found[block.start] = _NodeUntil(node, block.own_end)
        elif block.kind is Kind.FRONT_MATTER:
            for fence in (block.start, block.end - 1):  # or each `---` would pass for a rule
                found[fence] = _NodeUntil(Node(NodeKind.PROSE, key=tree.lines[fence]), fence + 1)
    return found


def read_nodes(text: str, conventions: Conventions) -> Node:
    """The node of the whole file."""
    tree = Tree(text, conventions)
    lines = tree.lines
    unsplit = _unsplit_nodes(tree)
    block_ends = {block.start: block.end for block in tree.blocks}
    file = Node(NodeKind.FILE)
    parents = [_NodeUntil(file, len(lines))]
    at = gap_start = 0
    while at < len(lines):
        if at not in unsplit and is_filler(lines[at]):
            at += 1
            continue
        node, own_end = unsplit.get(at) or (Node(NodeKind.PROSE, key=lines[at]), at + 1)
        node.gap = "".join(lines[gap_start:at])
        node.text = "".join(lines[at:own_end])
        while parents[-1].end <= at:
            parents.pop()
        parents[-1].node.children.append(node)
        if node.level and not node.digest:
            parents.append(_NodeUntil(node, block_ends[at]))
        at = gap_start = own_end
    file.text = "".join(lines[gap_start:])
    return file


# Recognise the base's sections, entries and digests in a later version, edited or not.


class NodeName(NamedTuple):
    """What one node is called in all three versions."""

    key: str
    number: int
    """From 1, to tell apart the siblings that have one key."""


Named = dict[NodeName, Node]
"""The siblings of one version, in order."""


class NodePair(NamedTuple):
    """A guess that a node of the side is a node of the base. The likeliest sorts first."""

    unlikeness: float
    old: NodeName
    new: NodeName


def named(siblings: Sequence[Node]) -> Named:
    """All but the prose, numbered in order."""
    seen: Counter[str] = Counter()
    names = {}
    for node in siblings:
        if not node.is_prose:
            seen[node.key] += 1
            names[NodeName(node.key, seen[node.key])] = node
    return names


def _places_of(nodes: Named, kept: Collection[NodeName]) -> dict[NodeName, NodeName | None]:
    """For each node that is not kept, the nearest kept one above it."""
    places, above = {}, None
    for name in nodes:
        if name in kept:
            above = name
        else:
            places[name] = above
    return places


def _best_pairs(pairs: Iterable[NodePair]) -> dict[NodeName, NodeName]:
    """The old name for each new one."""
    return one_to_one((pair.new, pair.old) for pair in sorted(pairs))


def _words(node: Node) -> set[str]:
    """An entry is known by its own text, and a section by all that it holds."""
    return word_set(node.text if node.entry else node.render())


def _possible_edits(base: Named, side: Named, other_side: Collection[NodeName]) -> Iterator[NodePair]:
    """Each node that the side no longer has, with each new one that it may have become."""
    kept = base.keys() & side.keys()
    gone, new = _places_of(base, kept), _places_of(side, kept)
    if not gone or not new:
        return
    new_words = {name: _words(side[name]) for name in new}
    # Sections that follow a template are alike in all of that, so it cannot show that one has moved.
    template = set().union(*(_words(side[name]) for name in kept if side[name].kind is NodeKind.SECTION))
    for old_name, old_place in gone.items():
        old = base[old_name]
        if old.digest:
            continue
        old_words = _words(old)
        is_from_update = old.entry and old.entry.own
        both_rewrote = old_name not in other_side and not is_from_update
        for name, place in new.items():
            node = side[name]
            if node.kind != old.kind:
                continue
            ignored = template if node.kind is NodeKind.SECTION and place != old_place else set()
            score = likeness(old_words - ignored, new_words[name] - ignored)
            if node.date == old.date and score >= EDITED:
                yield NodePair(-score, old_name, name)
            # Two rewrites of one passage must clash, however little of it they keep.
            if both_rewrote and node.level == old.level and place == old_place:
                yield NodePair(0, old_name, name)


def paired(base: Named, side: Named, other_side: Collection[NodeName]) -> Named:
    """One side's siblings, with each that is an edit under the name that it had in the base.

    So a `## Recent Changes` that we renamed to `## History` still gets the entries that they added to it.
    """
    old_names = _best_pairs(_possible_edits(base, side, other_side))
    return {old_names.get(name, name): node for name, node in side.items()}


# Tell apart twins: sibling sections that have the same heading.


def _by_key(nodes: Named) -> dict[str, list[NodeName]]:
    names: dict[str, list[NodeName]] = defaultdict(list)
    for name in nodes:
        names[name.key].append(name)
    return names


def _unchanged_twins(old: Named, new: Named) -> dict[NodeName, NodeName]:
    """The old names of those that are known by their whole text."""
    names_by_text: dict[str, list[NodeName]] = defaultdict(list)
    for name, node in old.items():
        names_by_text[node.render()].append(name)
    old_names = {}
    for name, node in new.items():
        if len(alike := names_by_text[node.render()]) == 1:
            old_names[name] = alike.pop()
    return old_names


def _twins_by_content(old: Named, new: Named, weigh: Weigh) -> Iterator[NodePair]:
    """The twins of which one has most of the other's words, the heading apart."""
    words = {node: word_set(node.render()) for node in (*old.values(), *new.values())}
    for old_name, was in old.items():
        heading = word_set(was.text)
        for name, now in new.items():
            one, other = words[was] - heading, words[now] - heading
            if max(share_within(one, other, weigh), share_within(other, one, weigh)) >= SURVIVING:
                yield NodePair(-likeness(one, other, weigh), old_name, name)


def _old_names_of_twins(old: Named, new: Named) -> dict[NodeName, NodeName]:
    """What their words do not pair is paired in order, between those that they do."""
    old_names = _unchanged_twins(old, new)
    unchanged = set(old_names.values())
    old_rest = {name: node for name, node in old.items() if name not in unchanged}
    new_rest = {name: node for name, node in new.items() if name not in old_names}
    weigh = by_rarity(word_set(node.render()) for node in old.values())
    old_names |= _best_pairs(_twins_by_content(old_rest, new_rest, weigh))
    old_places = _places_of(old, set(old_names.values()))
    for name, above in _places_of(new, set(old_names)).items():
        old_above = old_names[above] if above else None
        rewritten = next((twin for twin, place in old_places.items() if place == old_above), None)
        if rewritten:
            old_names[name] = rewritten
            del old_places[rewritten]
    return old_names


def renumbered(base: Named, siblings: Sequence[Node]) -> Named:
    """One side's siblings, with each of those whose heading repeats under the number that it had in the base.

    base                   side
    ## Notes, of a ferry   ## Notes, of a barge   3, for it is new
    ## Notes, of a tug     ## Notes, of a ferry   1
                           ## Notes, of a tug     2
    """
    side = named(siblings)
    old_twins = _by_key(base)
    names: dict[NodeName, NodeName] = {}
    for key, twins in _by_key(side).items():
        old = {name: base[name] for name in old_twins[key]}
        is_heading = side[twins[0]].level and not side[twins[0]].digest
        if not is_heading or not old or len(old) == len(twins) == 1:
            continue
        names |= _old_names_of_twins(old, {name: side[name] for name in twins})
        added = [name for name in twins if name not in names]
        for number, name in enumerate(added, len(old) + 1):
            names[name] = NodeName(key, number)
    return {names.get(name, name): node for name, node in side.items()}
