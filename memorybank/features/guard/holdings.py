"""What a bank holds, live and archived: now, or in a commit."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from memorybank.archive.contents import UNDATED, Ref
from memorybank.archive.lineage import read_body
from memorybank.archive.store import piece_tree
from memorybank.bank.bank import BankFile
from memorybank.bank.cache import content_key
from memorybank.errors import MbError
from memorybank.features.guard.held import Held, Holdings, held_from_json
from memorybank.features.guard.reading import digest_lines_in, held_in
from memorybank.git.revisions import Repository, Snapshot
from memorybank.markdown.outline import Digest
from memorybank.markdown.tree import Tree
from memorybank.memory.lookup import Lookup
from memorybank.memory.memory import Memory, with_current_ids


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
