"""A file as if it had never been compressed."""

import functools

from memorybank.archive.contents import Ref
from memorybank.archive.expansion import Expansion, expand_whole_file
from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.markdown.blocks import Block
from memorybank.markdown.duplicates import Wordings
from memorybank.markdown.lines import line_end, split_lines
from memorybank.markdown.tree import Tree
from memorybank.memory.memory import Memory


class Unfolded:
    """Line numbers are those of the expansion, unless they are called live."""

    def __init__(self, memory: Memory, file: BankFile) -> None:
        self.file, self._bank = file, memory.bank
        self.went_whole = file.path in memory.archived_files and not file.content.exists
        self.live_lines = split_lines(file.text)
        self.fault: MbError | None = None
        """Why its digests cannot be expanded. Then they stay as they are."""
        try:
            self.expansion = self._expand(memory)
        except MbError as error:
            self.fault, self.expansion = error, Expansion(self.live_lines, line_end(file.text))
        self.lines = self.expansion.lines

    @functools.cached_property
    def tree(self) -> Tree:
        if self.expansion.text == self.file.text:
            return self._bank.tree(self.file)
        return Tree(self.expansion.text, self._bank.workspace.config.conventions, file=self.file.path)

    @functools.cached_property
    def archived(self) -> set[int]:
        """The lines that are in the archive."""
        return {at for placed in self.expansion.placed for at in range(placed.start, placed.end)}

    def _expand(self, memory: Memory) -> Expansion:
        if self.went_whole:
            return expand_whole_file(memory.archived_files[self.file.path], memory.archives.lineage)
        return memory.expand(self.file)

    @functools.cached_property
    def wordings(self) -> Wordings:
        return Wordings(self.tree, has_role=bool(self.file.role))

    @functools.cached_property
    def live_line(self) -> dict[int, int]:
        """For each line that is live and in no digest, its live number."""
        digests = (expanded.digest for expanded in self.expansion.digests)
        in_digests = {at for digest in digests for at in range(digest.start, digest.end)}
        waiting = [at for at in reversed(range(len(self.live_lines))) if at not in in_digests]
        found = {}
        for at, line in enumerate(self.lines):
            # A line that matches none was typed into a digest.
            if at not in self.archived and waiting and self.live_lines[waiting[-1]].rstrip() == line.rstrip():
                found[at] = waiting.pop()
        return found

    @functools.cached_property
    def typed_line(self) -> dict[int, int]:
        """Likewise for each line that someone has typed into a digest."""
        digests = (expanded.digest for expanded in self.expansion.digests)
        in_digests = (at for digest in digests for at in range(digest.start, digest.end))
        found = {}
        for at, line in enumerate(self.lines):
            if at not in self.archived and at not in self.live_line and line.strip():
                found[at] = next((live for live in in_digests if self.live_lines[live] == line), -1)
        return {at: live for at, live in found.items() if live >= 0}

    @functools.cached_property
    def line_of_live(self) -> dict[int, int]:
        return {live: at for at, live in (self.live_line | self.typed_line).items()}

    @functools.cached_property
    def _line_of_original(self) -> dict[Ref, int]:
        return {placed.original.ref: placed.start for placed in self.expansion.placed}

    def block_at(self, line: int) -> Block | None:
        return next(iter(self.tree.blocks_in(line, line + 1)), None)

    def live_block(self, live_line: int) -> Block | None:
        """The block that begins on this live line. None for a digest, and for what mb wrote in one."""
        return self.block_at(self.line_of_live[live_line]) if live_line in self.line_of_live else None

    def archived_block(self, ref: Ref, line: int = 0) -> Block | None:
        """The block that begins so many lines into an original."""
        return self.block_at(self._line_of_original[ref] + line) if ref in self._line_of_original else None

    def shown_line(self, line: int) -> int:
        """Where a reader finds a line: its live number from 1, or that of its digest."""
        if line in self.live_line:
            return self.live_line[line] + 1
        if line in self.typed_line:
            return self.typed_line[line] + 1
        for expanded in self.expansion.digests:
            if any(placed.start <= line < placed.end for placed in expanded.placed):
                return expanded.digest.start + 1
        return 1


def end_of(block: Block, tree: Tree) -> int:
    """The line after a block and all that is in it. The file's footer is no part of its last section."""
    end = block.entry.end if block.entry else block.end
    for footer in tree.outline.footers:
        if block.start < footer < end and end == tree.blocks[-1].end:
            inner = tree.blocks_in(block.start, footer)
            end = max(
                (each.entry.end if each.entry and each is not block else each.own_end) for each in inner
            )
    return end
