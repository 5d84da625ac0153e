"""Find the block, the section or the piece of text that was named."""

import itertools
import shlex
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, How
from memorybank.archive.retired import Retired
from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.features.edit.occurrences import Exchange, Occurrence, innermost_block, occurrences
from memorybank.features.edit.revision import Revision
from memorybank.features.edit.unfolded import Unfolded
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import split_lines, with_line_end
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


def listed(unfolded: Unfolded, lines: list[int]) -> str:
    """`techContext.md:7 (ab12cd34)`, for each of the first few lines."""
    places = []
    for line in lines[:_MOST_LISTED]:
        block = innermost_block(unfolded.tree, line)
        about = [unfolded.tree.ids[block]] if block else []
        about += ["archived"] if line in unfolded.archived else []
        places.append(f"{unfolded.file.path}:{unfolded.shown_line(line)} ({', '.join(about)})")
    return ", ".join(places) + (", …" if len(lines) > _MOST_LISTED else "")


def _command(unfolded: Unfolded, exchange: Exchange, at: Occurrence) -> str:
    """For a place in the file that was named."""
    path = unfolded.file.path
    command = exchange.by_id(unfolded.tree, at) or exchange.by_file(path, unfolded.lines, at)
    return command or f"mb edit {shlex.quote(path)} --old TEXT --new TEXT"


def _in_other_files(files: list[BankFile], exchange: Exchange, revision: Revision) -> str:
    first, lines = files[0], split_lines(files[0].text)
    at = next(occurrences(lines, exchange.old))
    command = exchange.by_file(first.path, lines, at) or exchange.by_id(revision.memory.bank.tree(first), at)
    hint = f"It is in {', '.join(file.path for file in files[:_MOST_LISTED])}."
    return f"{hint} To change {first.path}:{at.start + 1}, run: {command}" if command else hint


def _nowhere(unfolded: Unfolded, exchange: Exchange, revision: Revision) -> MbError:
    old, path = exchange.old, unfolded.file.path
    message, read_again = f"'{shorten(old, 60)}' is not there.", f"mb show {shlex.quote(path)}"
    if elsewhere := list(occurrences(unfolded.lines, old)):
        places = listed(unfolded, [each.start for each in elsewhere])
        which, command = "the first" if elsewhere[1:] else "it", _command(unfolded, exchange, elsewhere[0])
        return MbError(message, f"It is at {places}. To change {which}, run: {command}")
    opening = normal_words(old.strip().partition("\n")[0])
    if alike := [at for at, line in enumerate(unfolded.lines) if opening and opening in normal_words(line)]:
        hint = f"--old must match exactly. Something like it is at {listed(unfolded, alike)}."
        return MbError(message, f"{hint} Read it again: {read_again}")
    others = [file for file in revision.memory.bank.files.values() if file.path != path]
    if holding := [file for file in others if with_line_end(old) in with_line_end(file.text)]:
        return MbError(message, _in_other_files(holding, exchange, revision))
    return MbError(message, f"Read it again: {read_again}")


def only_occurrence(unfolded: Unfolded, within: range, exchange: Exchange, revision: Revision) -> Occurrence:
    """Archived text counts only if the live text has no match."""
    old = exchange.old
    found = list(itertools.islice(occurrences(unfolded.lines, old, within), 1000))
    found = [each for each in found if each.start not in unfolded.archived] or found
    if not found:
        raise _nowhere(unfolded, exchange, revision)
    if len(found) > 1:
        times = "twice" if len(found) == 2 else "several times"
        raise MbError(
            f"'{shorten(old, 60)}' is there {times}: {listed(unfolded, [each.start for each in found])}.",
            "Give more of the text around it, or its block's id in place of the file. "
            f"To change the first, run: {_command(unfolded, exchange, found[0])}",
        )
    return found[0]
