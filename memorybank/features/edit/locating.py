"""Find the block, the section or the piece of text that was named."""

import bisect
import itertools
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, How
from memorybank.archive.retired import Retired
from memorybank.errors import MbError
from memorybank.features.edit.revision import Revision
from memorybank.features.edit.unfolded import Unfolded
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import with_line_end
from memorybank.markdown.placing import find_section
from memorybank.markdown.statements import own_words
from memorybank.memory.lookup import Lookup
from memorybank.memory.memory import Record
from memorybank.words.display import shorten
from memorybank.words.normal import normal_words

_MOST_LISTED = 8


class Target(NamedTuple):
    unfolded: Unfolded
    block: Block
    record: Record | None = None
    """If it is an entry."""

    @property
    def is_archived(self) -> bool:
        return self.block.start in self.unfolded.archived

    @property
    def place(self) -> str:
        return f"{self.unfolded.file.path}:{self.unfolded.shown_line(self.block.start)}"


class Locator:
    def __init__(self, revision: Revision) -> None:
        self._revision, self._memory = revision, revision.memory
        self.lookup = Lookup(revision.memory)

    def records(self, id: str) -> list[Record]:
        return [r for r in self._memory.records if id in r.entry.all_ids and r.entry.form != UNDATED]

    def of_record(self, record: Record) -> Target | None:
        if record.entry.form == "commit":
            return None
        unfolded = self._revision.unfolded(record.file)
        block = unfolded.archived_block(record.ref) if record.ref else unfolded.live_block(record.line - 1)
        return Target(unfolded, block, record) if block else None

    def targets(self, id: str) -> list[Target]:
        """Each block with this id, live or behind a digest. An entry's id needs no other file parsed."""
        if records := self.records(id):
            return list(filter(None, map(self.of_record, records)))
        targets = []
        for found in self.lookup.blocks(id):
            unfolded, start = self._revision.unfolded(found.file), found.block.start
            block = unfolded.archived_block(found.ref, start) if found.ref else unfolded.live_block(start)
            if block:
                targets.append(Target(unfolded, block))
            elif not found.ref:
                raise MbError(
                    f"{id} is a digest, or a line of one, which only stands for other text.",
                    "`mb search WORDS` gives the id of the original, and the digest then follows it.",
                )
        return targets

    def why_not_found(self, id: str) -> MbError:
        if retired := self.lookup.retired(id):
            return _changed_since(id, retired)
        if id in self._memory.forgotten:
            return MbError(f"{id} was deleted with `mb forget`.", "Git history may still have its text.")
        if self.records(id):
            return MbError(
                f"{id} is a note in a commit's message, which cannot be edited.",
                f"Write it anew with `mb update`, and add --closes {id}.",
            )
        if any(record.entry.id == id for record in self._memory.orphans):
            return MbError(f"{id} is archived, but no digest points at it.", "Run `mb check --repair` first.")
        return MbError(
            f"No block has the id '{id}'. An id changes with the block's text.",
            "`mb search WORDS` and `mb show FILE` give ids.",
        )


def _changed_since(id: str, retired: Retired) -> MbError:
    retirement = retired.retirement
    if retirement.how == How.EDITED:
        hint = f"Read it again: mb show {retirement.successor or shlex.quote(retired.file)}"
        return MbError(f"{id} has changed since it was read: it was edited on {retirement.on}.", hint)
    return MbError(f"{id} was closed on {retirement.on}.", f"`mb show {id}` has its text.")


def section_named(unfolded: Unfolded, name: str, revision: Revision) -> Block | None:
    """The section with this very title; or else, as for `mb update`, one that means the same."""
    tree, wanted = unfolded.tree, normal_words(name)
    sections = [block for block in tree.blocks if block.kind is Kind.SECTION]
    exact = [block for block in sections if normal_words(own_words(tree, block)) == wanted]
    exact = [block for block in exact if block.start not in unfolded.archived] or exact
    exact = [block for block in exact if block.level > 1] or exact
    if len(exact) > 1:
        raise MbError(
            f"{len(exact)} sections are called '{name}': {listed(unfolded, [b.start for b in exact])}.",
            "Pass the id of the one that you mean.",
        )
    if exact:
        return exact[0]
    section = find_section(tree.outline, name, revision.memory.bank.workspace.config.conventions)
    return unfolded.block_at(section.start) if section else None


def innermost_block(unfolded: Unfolded, line: int) -> Block | None:
    return next(iter(unfolded.tree.blocks_in(0, line + 1)[-1:]), None)


def listed(unfolded: Unfolded, lines: list[int]) -> str:
    """`techContext.md:7 (ab12cd34)`, for each of the first few lines."""
    places = []
    for line in lines[:_MOST_LISTED]:
        block = innermost_block(unfolded, line)
        about = [unfolded.tree.ids[block]] if block else []
        about += ["archived"] if line in unfolded.archived else []
        places.append(f"{unfolded.file.path}:{unfolded.shown_line(line)} ({', '.join(about)})")
    return ", ".join(places) + (", …" if len(lines) > _MOST_LISTED else "")


class Occurrence(NamedTuple):
    """Whole lines, and what they have before and after the text that was looked for."""

    start: int
    end: int
    before: str
    after: str


def _occurrences(unfolded: Unfolded, within: range, old: str) -> Iterator[Occurrence]:
    lines = unfolded.lines[within.start : within.stop]
    text, starts = "".join(lines), [0, *itertools.accumulate(map(len, lines))]
    any_line_end = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
    pattern = any_line_end.join(map(re.escape, with_line_end(old).split("\n")))
    for match in re.finditer(f"(?=({pattern}))", text):  # a lookahead finds those that overlap, too
        first, last = bisect.bisect(starts, match.start(1)) - 1, bisect.bisect_left(starts, match.end(1))
        before, after = text[starts[first] : match.start(1)], text[match.end(1) : starts[last]]
        yield Occurrence(within.start + first, within.start + last, before, after)


def _nowhere(unfolded: Unfolded, old: str, revision: Revision) -> MbError:
    message = f"'{shorten(old, 60)}' is not there."
    elsewhere = [each.start for each in _occurrences(unfolded, range(len(unfolded.lines)), old)]
    opening = normal_words(old.strip().partition("\n")[0])
    alike = [at for at, line in enumerate(unfolded.lines) if opening and opening in normal_words(line)]
    files = [file.path for file in revision.memory.bank.files.values() if old in file.text]
    if elsewhere:
        return MbError(message, f"It is at {listed(unfolded, elsewhere)}.")
    if alike:
        return MbError(
            message, f"--old must match exactly. Something like it is at {listed(unfolded, alike)}."
        )
    if others := [path for path in files if path != unfolded.file.path]:
        return MbError(message, f"It is in {', '.join(others[:_MOST_LISTED])}.")
    return MbError(message, f"Read it again: mb show {shlex.quote(unfolded.file.path)}")


def only_occurrence(unfolded: Unfolded, within: range, old: str, revision: Revision) -> Occurrence:
    """Archived text counts only if the live text has no match."""
    found = list(itertools.islice(_occurrences(unfolded, within, old), 1000))
    found = [each for each in found if each.start not in unfolded.archived] or found
    if not found:
        raise _nowhere(unfolded, old, revision)
    if len(found) > 1:
        times = "twice" if len(found) == 2 else "several times"
        raise MbError(
            f"'{shorten(old, 60)}' is there {times}: {listed(unfolded, [each.start for each in found])}.",
            "Give more of the text around it, or the id of its block.",
        )
    return found[0]
