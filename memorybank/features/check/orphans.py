"""Give a new digest to archived text that no digest points at, as when a rewrite has dropped the markers."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import VERSION, Archive, Cited, Part, Piece, Ref, Slot, WrittenLine
from memorybank.archive.lineage import line_hash
from memorybank.bank.bank import BankFile
from memorybank.bank.files import Change
from memorybank.errors import MbError
from memorybank.features.check.put_back_entries import ready_for_more
from memorybank.features.merge.merge import reads_back
from memorybank.features.merge.nodes import TITLE, Node, NodeKind, read_nodes
from memorybank.features.merge.sibling_order import arrange
from memorybank.features.merge.spacing import Sibling
from memorybank.features.merge.versions import Versions
from memorybank.markdown import digests
from memorybank.markdown.lines import heading_level, line_end, with_line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.tree import fragment_tree, open_tasks
from memorybank.memory.memory import Memory

_NO_SECTION = "Earlier Entries"
"""The heading for originals that stood in no known kind of section."""


class Orphan(NamedTuple):
    ref: Ref
    piece: Piece


Group = list[Orphan]
"""Those that get one digest: they stood in one kind of section, with one level of heading."""


class Reattached(NamedTuple):
    text: str
    archive: Change
    """It holds no text: it only lists the originals that older ones hold."""


def _keys_by_file(memory: Memory, ids: Collection[str]) -> dict[str, set[str]]:
    """The keys of the originals that have these ids. One that several files had goes to the first."""
    keys: dict[str, set[str]] = defaultdict(set)
    seen = set()
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            archive = memory.archives.load(name)
            for piece, entry in zip(archive.pieces, memory.archives.entries(name), strict=True):
                if entry and entry.id in ids and piece.key not in seen:
                    keys[archive.file].add(piece.key)
                    seen.add(piece.key)
    return keys


def _old_digests(memory: Memory, path: str) -> Iterator[list[list[Orphan]]]:
    """For each digest that the file ever had, its originals, in runs that stood together."""
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            archive = memory.archives.load(name)
            if archive.file != path:
                continue
            for number in range(1, len(archive.parts) + 1):
                slots = memory.archives.lineage.at(digests.address(name, number)).slots
                runs = []
                for _, together in itertools.groupby(slots, key=lambda slot: slot.anchors):
                    runs.append([Orphan(slot.ref, memory.piece(slot.ref)) for slot in together])
                yield runs


def _wanted_runs(memory: Memory, path: str, keys: Collection[str]) -> Iterator[list[Orphan]]:
    """The originals with these keys and what lay between them, in the order of the digest that had most."""

    def count_wanted(runs: list[list[Orphan]]) -> int:
        return sum(orphan.piece.key in keys for orphan in itertools.chain(*runs))

    taken = set()
    for run in itertools.chain(*sorted(_old_digests(memory, path), key=count_wanted, reverse=True)):
        wanted = []
        took_previous = False
        for ref, piece in run:
            is_wanted = piece.key in keys or (took_previous and not piece.form)
            took_previous = is_wanted and (piece.key, piece.copy) not in taken
            if took_previous:
                taken.add((piece.key, piece.copy))
                wanted.append(Orphan(ref, piece))
        if wanted:
            yield wanted


def orphans_by_file(memory: Memory, ids: Collection[str]) -> Iterator[tuple[str, list[Group]]]:
    """The archived originals that have these ids, by the file that they came from."""
    for path, keys in _keys_by_file(memory, ids).items():
        groups: dict[tuple[str, int], Group] = defaultdict(list)
        for run in _wanted_runs(memory, path, keys):
            first = run[0].piece
            groups[first.section, heading_level(first.text)] += run
        if groups:
            yield path, list(groups.values())


def _lead(name: str, group: Group) -> str:
    dates = [piece.date for _, piece in group if piece.date]
    entries = sum(bool(piece.form) for _, piece in group)
    level = heading_level(group[0].piece.text)
    return digests.with_pointer(digests.history_lead(level, entries, dates), name)


def _tasks(group: Group) -> dict[str, Cited]:
    """The open tasks, which the digest carries, each with where it is from."""
    tasks: dict[str, Cited] = {}
    for ref, piece in group:
        tree = fragment_tree(piece.text)
        for task in open_tasks(tree, 0, len(tree.lines)):
            tasks.setdefault(digests.escape_markers(task.text), Cited(ref, task.line))
    return tasks


def _part(group: Group) -> Part:
    """What the archive says of the digest. A line's hash does not depend on the archive that it names."""
    written = [WrittenLine(line_hash(_lead(digests.COSTLIEST_NAME, group), VERSION))]
    written += [WrittenLine(line_hash(task, VERSION), (source,)) for task, source in _tasks(group).items()]
    return Part([Slot((), ref) for ref, _ in group], written)


def _digest(name: str, group: Group) -> str:
    """It says only what it stands for, and carries the open tasks."""
    tasks = list(_tasks(group))
    body = [_lead(name, group), "", *tasks] if tasks else [_lead(name, group)]
    return "\n".join([digests.begin_marker(name, ""), *body, digests.END, ""])


def _section_for(file: Node, first: Piece, conventions: Conventions) -> Node | None:
    """A section of the kind that this original came from, high enough to hold its heading."""
    level = heading_level(first.text)
    for node in file.below():
        if node.kind is NodeKind.SECTION and (not level or node.level < level):
            title = node.text.strip("#=- \r\n")
            if conventions.kind_of(title) == first.section if first.section else title == _NO_SECTION:
                return node
    return None


def _add_children(parent: Node, added: list[Node], newline: str) -> None:
    """Place the nodes by merging them in, as if another branch had added them."""
    versions = Versions([], parent.children, added)
    # The merge pairs nodes by a key. These are all different, so each is its own.
    siblings = versions.map(lambda nodes: [Sibling(node, node) for node in nodes])
    parent.children = arrange({node: node for node in (*parent.children, *added)}, siblings, newline)


def _with_digest(text: str, digest: str, first: Piece, conventions: Conventions) -> str | None:
    """None if the digest would not be read as one there. `first` is the first of its originals."""
    newline, level = line_end(text), heading_level(first.text)
    file = read_nodes(ready_for_more(text, newline), conventions)
    parent = _section_for(file, first, conventions)
    if parent is None:
        title = next((node for node in file.children if node.key == TITLE), None)
        parent = title if title and level != 1 else file
        if level not in (1, 2):
            heading = conventions.title_of(first.section) if first.section else _NO_SECTION
            digest = f"## {heading}\n\n{digest}"
    _add_children(parent, read_nodes(with_line_end(f"\n{digest}", newline), conventions).children, newline)
    return file.render() if reads_back(file, conventions) else None


def reattach(memory: Memory, file: BankFile, groups: Sequence[Group]) -> Reattached | None:
    """The file with a digest for each group, if all of them can be added."""
    workspace = memory.bank.workspace
    archive = Archive(workspace.bank_name, file.path, line_end(file.text), [], list(map(_part, groups)))
    name, stored = memory.archives.add(archive)
    text = file.text
    for number, group in enumerate(groups, 1):
        digest = _digest(digests.address(name, number), group)
        added = _with_digest(text, digest, group[0].piece, workspace.config.conventions)
        if added is None:
            return None
        text = added
    return Reattached(text, stored)
