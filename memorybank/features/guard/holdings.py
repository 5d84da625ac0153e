"""What a bank holds, live and archived: now, or in a commit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memorybank.archive.expansion import line_hash, part_of
from memorybank.archive.format import Ref
from memorybank.bank.bank import BankFile
from memorybank.bank.cache import content_key
from memorybank.errors import MbError
from memorybank.features.guard.held import Held, Holdings, digest_lines_in, held_from_json, held_in
from memorybank.git.revisions import Repository, Snapshot
from memorybank.markdown.outline import Digest
from memorybank.markdown.tree import Tree, fragment_tree
from memorybank.memory.memory import Memory


def _from_json(data: list[Any]) -> Holdings:
    blocks, digest_lines, forgotten = data
    return Holdings(list(map(held_from_json, blocks)), digest_lines, forgotten)


def _typed_lines(memory: Memory, tree: Tree, digest: Digest) -> Iterator[int]:
    """The lines that someone has put into a digest. Only its archive knows which are mb's own."""
    try:
        written = set(part_of(digest, memory.archives.load).lines)
    except MbError:
        return
    for at in range(digest.start + 1, digest.end - 1):
        if line_hash(tree.lines[at]) not in written:
            yield at


def _archived(memory: Memory, file: BankFile, ref: Ref, digest: Digest) -> Iterator[Held]:
    piece = memory.archives.load(ref.archive).pieces[ref.at]
    entry = memory.archives.entries(ref.archive)[ref.at]
    tree = fragment_tree(piece.text, entry if entry and entry.date else None)
    for block in held_in(tree, file.path, memory.bank.workspace.config.conventions):
        yield block._replace(line=digest.start + 1, archived=True)


def _read_file(memory: Memory, file: BankFile, pieces: dict[Ref, Digest]) -> Holdings:
    conventions = memory.bank.workspace.config.conventions
    tree = Tree(file.text, conventions, memory.bank.outline(file))
    typed: set[int] = set()
    for digest in tree.outline.digests:
        typed.update(_typed_lines(memory, tree, digest))
    blocks = list(held_in(tree, file.path, conventions, typed))
    for ref, digest in pieces.items():
        blocks += _archived(memory, file, ref, digest)
    blocks.sort(key=lambda block: block.line)
    return Holdings(blocks, list(digest_lines_in(tree, typed)))


def _file_holdings(memory: Memory, file: BankFile, pieces: dict[Ref, Digest]) -> Holdings:
    """`pieces` are those that the file's digests stand for."""
    texts = [memory.archives.load(ref.archive).pieces[ref.at].text for ref in pieces]
    key = content_key(file.key, repr(memory.bank.workspace.config), *texts)
    return _from_json(
        memory.bank.cache.memo("held", file.path, key, lambda: _read_file(memory, file, pieces))
    )


def holdings(memory: Memory) -> Holdings:
    pieces: dict[str, dict[Ref, Digest]] = defaultdict(dict)
    for ref, (file, digest) in memory.reachable.items():
        pieces[file.path][ref] = digest
    everything = Holdings([], [], sorted(memory.forgotten))
    for file in memory.bank.files.values():
        held = _file_holdings(memory, file, pieces[file.path])
        everything.blocks.extend(held.blocks)
        everything.digest_lines.extend(held.digest_lines)
    return everything


def holdings_in(snapshot: Snapshot, repository: Repository, memory: Memory) -> Holdings:
    """`memory` is the present one, which has the cache."""
    cache, key = memory.bank.cache, content_key(repr(snapshot), repr(repository.workspace.config))
    if cached := cache.get("holdings", "", key):
        return _from_json(cached)
    with repository.bank_of(snapshot) as bank:
        then = Memory(bank)
        held, quotes_forgotten = holdings(then), bool(then.resurfaced)
    # What was forgotten must not come back from git into a cache.
    if not quotes_forgotten and not any(block.id in memory.forgotten for block in held.blocks):
        cache.put("holdings", "", key, held)
    return held
