"""Bring back from a commit what the guard has found to be lost."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.features.check.put_back_entries import put_back_entries
from memorybank.features.check.put_back_text import put_back_text
from memorybank.features.forget.erase import unquoted
from memorybank.features.guard.held import Held
from memorybank.markdown.blocks import Kind
from memorybank.markdown.lines import ending
from memorybank.markdown.outline import Conventions
from memorybank.markdown.tree import Tree
from memorybank.memory.memory import Memory


class Returning(NamedTuple):
    """One file of the commit, and what is wanted from it."""

    text: str
    entry_lines: set[int]
    """Where the entries and digests begin."""
    text_lines: set[int]
    """Where the undated blocks begin."""
    blocks: list[Held]

    def put_into(self, now: str, conventions: Conventions) -> str:
        """Entries first, since undated text may stand between them."""
        if self.entry_lines:
            now = put_back_entries(self.text, now, self.entry_lines, conventions)
        if self.text_lines:
            now = put_back_text(self.text, now, self.text_lines, conventions)
        return now


class _Line(NamedTuple):
    file: str
    at: int


def _listings(then: Memory) -> Iterator[tuple[str, _Line]]:
    """Each file that was archived whole, and the digest that listed it."""
    for file in then.bank.files.values():
        for digest in then.bank.outline(file).digests:
            with contextlib.suppress(MbError):
                for name in then.archives.lineage.of_digest(digest).part.files:
                    yield then.archives.load(name).file, _Line(file.path, digest.start)


def _without_forgotten(file: BankFile, forgotten: frozenset[str], conventions: Conventions) -> str:
    """What was forgotten since must not come back inside a lost entry. Every line keeps its number."""
    tree = Tree(file.text, conventions, file=file.path)
    lines = list(tree.lines)
    for block in tree.blocks if forgotten else ():
        is_forgotten = tree.ids[block] in forgotten or tree.place_ids[block] in forgotten
        if is_forgotten and not block.entry and block.kind is not Kind.SECTION:
            for at in range(block.start, block.own_end):
                lines[at] = ending(lines[at])
    return unquoted("".join(lines), {id: id for id in forgotten})


def sources(
    lost: Sequence[Held], then: Memory, held_then: Sequence[Held], forgotten: frozenset[str]
) -> dict[str, Returning]:
    """By the file that it goes into, what must come back from the commit's memory."""
    listings = dict(_listings(then))

    def line_of(block: Held) -> _Line:
        own = _Line(block.file, block.line - 1)
        return listings.get(block.file, own) if block.file not in then.bank.files else own

    # A digest may still say what has been forgotten since. It stays away, and its originals get a new one.
    archived = (block for block in held_then if block.archived)
    barred = {line_of(block) for block in archived if block.id in forgotten or block.former_id in forgotten}
    by_file: dict[str, list[Held]] = defaultdict(list)
    for block in lost:
        if line_of(block) not in barred:
            by_file[line_of(block).file].append(block)

    conventions = then.bank.workspace.config.conventions
    found = {}
    for path, blocks in by_file.items():
        text = _without_forgotten(then.bank.files[path], forgotten, conventions)
        entry_lines = {line_of(block).at for block in blocks if block.date or block.archived}
        text_lines = {line_of(block).at for block in blocks} - entry_lines
        found[path] = Returning(text, entry_lines, text_lines, blocks)
    return found
