"""What a bank holds, now or in a commit, as the flat blocks that the guard compares."""

import enum
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from memorybank.archive.contents import UNDATED, Ref, Retired
from memorybank.archive.lineage import read_body
from memorybank.archive.store import piece_tree
from memorybank.bank.bank import BankFile
from memorybank.bank.cache import content_key
from memorybank.bank.roles import role_named
from memorybank.errors import MbError
from memorybank.git.revisions import Repository, Snapshot
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import distilled_marker, markers_in
from memorybank.markdown.lines import first_line_title, is_pin, plain, split_box, with_box
from memorybank.markdown.outline import USUAL, Conventions, Digest
from memorybank.markdown.passages import own_words
from memorybank.markdown.pins import pinned_lines
from memorybank.markdown.tree import Tree, fragment_tree
from memorybank.memory.lookup import Lookup
from memorybank.memory.memory import Memory, with_current_ids
from memorybank.words.display import shorten
from memorybank.words.languages import SPACELESS
from memorybank.words.terms import without_markup, words_of

# A bank's blocks as the guard compares them: flat, and fit to be cached as JSON.

Key = TypeVar("Key", bound=Hashable)


class Nature(enum.StrEnum):
    """How long a block is meant to stay, which says how freely it may be rewritten."""

    STATUS = "status"
    """The current focus, status or next steps. The next one replaces it."""
    NEWS = "news"
    """Tasks, issues, recent changes and the like, which come and go."""
    LASTING = "lasting"
    NOTE = "note"
    """Written by `mb update`, pinned, or typed inside a digest. However short it is, to drop it is a loss."""


class Held(NamedTuple):
    """One block, live or archived, without the blocks that are in it.

    It is no `Passage`: what is lost, named and put back is a whole block, and a commit's has no tree at hand.
    """

    id: str
    file: str
    line: int
    """From 1. For an archived block, the line of its digest."""
    date: str
    """Empty unless it is an entry."""
    title: str
    text: str
    """On one line, without its bullet, its task's box or an entry's opening date."""
    key: str
    """The same wherever the block stands and however it is formatted."""
    within: tuple[str, ...] = ()
    """The ids of the blocks that it stands in, from the nearest outwards."""
    is_heading: bool = False
    section: str = ""
    """The kind of the nearest section around it that has one, or its own. In a status, that status's."""
    nature: Nature = Nature.LASTING
    archived: bool = False
    is_ticked: bool = False
    former_id: str = ""
    """What a tombstone of an earlier release calls it."""

    @property
    def parent(self) -> str:
        """The id of the block that it stands in, if there is one."""
        return self.within[0] if self.within else ""


def size_of(blocks: Iterable[Held]) -> float:
    """In words. Where a script has no spaces, two characters make about one."""
    words = words_of("\n".join(block.text for block in blocks))
    return sum(0.5 if word >= SPACELESS else 1 for word in words)


def grouped(blocks: Iterable[Held], key: Callable[[Held], Key]) -> dict[Key, list[Held]]:
    """The blocks by their key. Any other key gives an empty list."""
    groups: dict[Key, list[Held]] = defaultdict(list)
    for block in blocks:
        groups[key(block)].append(block)
    return groups


def held_from_json(row: Sequence[Any]) -> Held:
    held = Held._make(row)
    return held._replace(within=tuple(held.within), nature=Nature(held.nature))


def outermost(lost: Sequence[Held]) -> list[Held]:
    """Every entry, and each undated block whose parent is not lost. To forget these settles them all."""
    ids = {(block.file, block.id) for block in lost}
    return [block for block in lost if block.date or (block.file, block.parent) not in ids]


class Holdings(NamedTuple):
    """All that one version of a bank holds."""

    blocks: list[Held]
    """File by file, in reading order."""
    digest_lines: list[str]
    """What mb wrote in digests. That only repeats the archive, so it is not guarded."""
    forgotten: Sequence[str] = ()
    """The ids that it has tombstones for."""
    aliases: Mapping[str, Sequence[str]] = {}
    """As `Memory.aliases`."""
    archives: Sequence[str] = ()
    """Their names."""
    retired: Sequence[Retired] = ()
    """What has been closed or edited. It is not among `blocks`, and is not kept for a commit."""

    @property
    def entries(self) -> list[Held]:
        return [block for block in self.blocks if block.date]

    def retired_since(self, before: "Holdings") -> list[Retired]:
        earlier = set(before.archives)
        return [each for each in self.retired if each.ref.archive not in earlier]

    def without(self, ids: Collection[str]) -> "Holdings":
        """Less these blocks and the undated ones in them. An entry outlives what it stood in."""
        gone, kept = set(), []
        for block in self.blocks:
            goes_with_parent = not block.date and block.parent in gone
            if block.id in ids or block.former_id in ids or goes_with_parent:
                gone.add(block.id)
            else:
                kept.append(block)
        return self._replace(blocks=kept)


# Read a file's tree into the blocks that the guard compares.

_LONGEST_TITLE = 200
_NATURE_OF_SECTION = {
    **dict.fromkeys(("focus", "status", "next"), Nature.STATUS),
    **dict.fromkeys(("recent", "open", "issues", "left", "works"), Nature.NEWS),
}
"""By the kind of section. Any other kind, such as decisions or lessons, is lasting."""


def _nature(block: Block, own_kind: str, outer: Nature) -> Nature:
    """`own_kind` is the kind of section that the block's heading names, and `outer` its parent's nature."""
    if block.entry and block.entry.own:
        return Nature.NOTE
    nature = _NATURE_OF_SECTION.get(own_kind, Nature.LASTING) if own_kind else outer
    if block.entry and nature is not Nature.STATUS:
        return Nature.LASTING  # news with a date is history
    # The body of a note may be edited like any other text.
    return Nature.LASTING if nature is Nature.NOTE else nature


def _held(tree: Tree, block: Block, id: str, parent: Held, conventions: Conventions) -> Held:
    entry, is_heading = block.entry, block.kind is Kind.SECTION
    text = entry.title if entry and is_heading else own_words(tree, block)
    is_file_title = block is tree.title
    own_kind = conventions.kind_of(text) if is_heading and not is_file_title else ""
    nature = _nature(block, own_kind, parent.nature)
    is_within_status = nature is Nature.STATUS and parent.nature is Nature.STATUS
    box, text = split_box(text)
    if box:
        nature = Nature.NEWS if nature is Nature.LASTING and not entry else nature
    # A formatter may lengthen or drop the line below a heading or a table's header.
    written = tree.lines[block.start] if block.kind in (Kind.SECTION, Kind.TABLE) else tree.own_text(block)
    return Held(
        id=id,
        file=parent.file,
        line=block.start + 1,
        date=(entry.date or "") if entry else "",
        title=entry.title if entry else shorten(plain(text[: 2 * _LONGEST_TITLE]), _LONGEST_TITLE),
        text=text,
        key=without_markup(with_box(written, " ")),
        within=(parent.id, *parent.within) if parent.id else (),
        is_heading=is_heading,
        section=parent.section if is_within_status else own_kind or parent.section,
        nature=nature,
        is_ticked=box.lower() == "x",
        former_id=entry.former_id if entry else tree.place_ids[block],
    )


def held_in(
    tree: Tree, ids: Mapping[Block, str], conventions: Conventions, typed: Collection[int] = ()
) -> Iterator[Held]:
    """The blocks of one text. Of a digest's, only those that begin on a line that someone has `typed`."""
    is_active_context = role_named(tree.file.rpartition("/")[2]) == "activeContext"
    top = Held("", tree.file, 0, "", "", "", "", nature=Nature.NEWS if is_active_context else Nature.LASTING)
    parents: dict[Block | None, Held] = {None: top}
    in_digests: set[Block | None] = set()
    pins = pinned_lines(tree)
    for block in tree.blocks:
        parent = parents[block] = parents[block.parent]
        if block.digest or block.parent in in_digests:
            in_digests.add(block)
            if block.start in typed and not block.digest:
                yield _held(tree, block, ids[block] or tree.ids[block], parent, conventions)._replace(
                    nature=Nature.NOTE
                )
        elif block.kind is not Kind.HTML or not markers_in(tree.own_text(block)):
            parents[block] = _held(tree, block, ids[block] or tree.ids[block], parent, conventions)
            is_pinned = block.start in pins and not is_pin(tree.own_text(block))
            yield parents[block]._replace(nature=Nature.NOTE) if is_pinned else parents[block]


def held_in_retired(retired: Retired) -> list[Held]:
    tree = fragment_tree(
        retired.text, None if retired.entry.form == UNDATED else retired.entry, file=retired.file
    )
    return [block._replace(archived=True) for block in held_in(tree, tree.ids, USUAL)]


def digests_in(tree: Tree, file: str) -> Iterator[Held]:
    """Each digest as one block, whose id is its address. A distilled file's marker counts as one."""
    for block in tree.blocks:
        if block.digest:
            title = first_line_title(tree.lines[block.own_end - 1])
            yield Held(tree.ids[block], file, block.start + 1, "", title, title, tree.ids[block])
        elif block.kind is Kind.HTML:
            for name in markers_in(tree.own_text(block)):
                line = distilled_marker(name)
                yield Held(name, file, block.start + 1, "", line, line, name)


def digest_lines_in(tree: Tree, typed: Collection[int] = ()) -> Iterator[str]:
    for digest in tree.outline.digests:
        for at in range(digest.start, digest.end):
            if at not in typed:
                yield tree.lines[at].strip()


# What a bank holds, live and archived: now, or in a commit.


def _from_json(data: list[Any]) -> Holdings:
    blocks, digest_lines, forgotten, aliases, archives, _ = data
    return Holdings(list(map(held_from_json, blocks)), digest_lines, forgotten, aliases, archives)


def _typed_lines(memory: Memory, tree: Tree, digest: Digest) -> Iterator[int]:
    """The lines that someone has put into a digest. Only its archive knows which are mb's own."""
    try:
        record = memory.archives.lineage.of_digest(digest)
    except MbError:
        return
    yield from (line.start for line in read_body(tree.lines, digest, record) if line.is_added)


def _archived(lookup: Lookup, path: str, ref: Ref) -> Iterator[Held]:
    memory = lookup.memory
    entry = memory.archives.entries(ref.archive)[ref.at]
    tree = piece_tree(memory.piece(ref), entry if entry and entry.date else None, path)
    ids = lookup.ids_in(tree, ref) if memory.piece(ref).form == UNDATED else tree.ids
    for block in held_in(tree, ids, memory.bank.workspace.config.conventions):
        yield block._replace(line=memory.reachable[ref].line, archived=True)


def _read_file(memory: Memory, file: BankFile, refs: Sequence[Ref]) -> Holdings:
    conventions = memory.bank.workspace.config.conventions
    tree = memory.bank.tree(file)
    typed: set[int] = set()
    for digest in tree.outline.digests:
        typed.update(_typed_lines(memory, tree, digest))
    lookup = Lookup(memory)
    blocks = list(held_in(tree, lookup.ids_in(tree), conventions, typed))
    for ref in refs:
        blocks += _archived(lookup, file.path, ref)
    blocks.sort(key=lambda block: block.line)
    return Holdings(blocks, list(digest_lines_in(tree, typed)))


def _key(memory: Memory, file: BankFile, refs: Sequence[Ref]) -> str:
    texts = [memory.piece(ref).text for ref in refs]
    return content_key(file.key, *texts)


def _file_holdings(memory: Memory, file: BankFile, refs: Sequence[Ref]) -> Holdings:
    return _from_json(
        memory.bank.per_file("held", file, lambda: _read_file(memory, file, refs), archived=True)
    )


def _files_with_refs(memory: Memory) -> list[tuple[BankFile, list[Ref]]]:
    """Each file, even one that is archived whole, with the originals that its digests stand for."""
    refs: dict[str, list[Ref]] = defaultdict(list)
    for ref, place in memory.reachable.items():
        refs[place.file].append(ref)
    paths = dict.fromkeys([*memory.bank.files, *memory.archived_files])
    return [(memory.file_at(path), refs[path]) for path in paths]


def files_alike(one: Memory, other: Memory) -> set[str]:
    """The paths of the files that hold the same in both versions, live and archived."""
    keys = {file.path: _key(one, file, refs) for file, refs in _files_with_refs(one)}
    return {
        file.path for file, refs in _files_with_refs(other) if keys.get(file.path) == _key(other, file, refs)
    }


def holdings(memory: Memory, without: Collection[str] = ()) -> Holdings:
    """`without` are the paths of files to leave out."""
    everything = Holdings(
        [], [], sorted(memory.forgotten), memory.aliases, memory.archives.names, memory.archives.retired
    )
    for file, refs in _files_with_refs(memory):
        if file.path in without:
            continue
        held = _file_holdings(memory, file, refs)
        everything.blocks.extend(held.blocks)
        everything.digest_lines.extend(held.digest_lines)
    return everything


def distilled_since(memory: Memory, old_archives: Collection[str]) -> list[Held]:
    """The blocks that `mb distill` has archived since the bank had just these archives."""
    conventions, blocks = memory.bank.workspace.config.conventions, []
    for name, replaced in memory.distilled.replaced.items():
        if name not in old_archives:
            tree = Tree(memory.distilled.expansion(name).text, conventions, file=replaced.path)
            blocks += [block._replace(archived=True) for block in held_in(tree, tree.ids, conventions)]
    return blocks


def holdings_in(snapshot: Snapshot, repository: Repository, memory: Memory) -> Holdings:
    """`memory` is the present one, which has the cache."""
    cache, key = memory.bank.cache, content_key(repr(snapshot))
    if cached := cache.get("holdings", "", key):
        return _from_json(cached)
    with repository.bank_of(snapshot) as bank:
        then = Memory(bank)
        held, quotes_forgotten = holdings(then)._replace(retired=()), bool(then.resurfaced)
    # What was forgotten must not come back from git into a cache.
    forgotten = with_current_ids(memory.forgotten, held.aliases)
    if not quotes_forgotten and held.without(forgotten) == held:
        cache.put("holdings", "", key, held)
    return held
