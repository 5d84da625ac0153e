"""The files that a draft is of, as they are now, and the draft's own files beside them."""

import functools
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.bank.bank import LARGEST_BANK, MOST_FILES, Listing
from memorybank.bank.cache import content_key
from memorybank.bank.draft import Start, draft_place, files_below
from memorybank.bank.files import read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.distill.carrying import (
    difference,
    hashed_blocks,
    with_blocks,
    without_blocks,
    words_part,
)
from memorybank.git.repository import ignored_files
from memorybank.markdown.blocks import Block
from memorybank.markdown.digests import END, find_digests, markers_in, without_markers
from memorybank.markdown.lines import split_lines, with_gap, with_line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.tree import Tree, block_hash
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, Record
from memorybank.words.likeness import SAME_SUBJECT, share_within
from memorybank.words.terms import terms


class Subject:
    """The files that a draft is of. Each is read as if it had never been compressed.

    Those that `--fit` has archived whole are among them, if the file that lists them is.
    """

    def __init__(self, memory: Memory, paths: Iterable[str]) -> None:
        self.memory, self.bank, self.lookup = memory, memory.bank, Lookup(memory)
        self.conventions = memory.bank.workspace.config.conventions
        live = list(paths)
        listed = [each.path for each in memory.listings.values() if each.host in live and not each.is_back]
        self.files = {path: self._read(path) for path in dict.fromkeys([*live, *listed])}

    def _read(self, path: str) -> Unfolded:
        unfolded = self.lookup.unfolded(path)
        faults = [fault.error for fault in self.memory.faults if fault.file == path]
        if fault := next(iter(faults), None) or unfolded.fault or self.memory.distilled.faults.get(path):
            raise MbError(f"{path} cannot be distilled. {fault.message}", fault.hint)
        return unfolded

    @functools.cached_property
    def live(self) -> list[str]:
        return [path for path in self.files if path in self.bank.files]

    @functools.cached_property
    def records(self) -> list[Record]:
        return [record for record in self.memory.records if record.file in self.files]

    @functools.cached_property
    def closed_lines(self) -> dict[str, set[int]]:
        """By file, those of closed entries, and those that do nothing but close one."""
        lines: dict[str, set[int]] = {path: set() for path in self.files}
        past = (record for record in self.records if record.closed or record.entry.only_closes)
        for target in self.lookup.of_records(past):
            own_end = target.block.entry.lead_end if target.block.entry else target.block.end
            lines[target.file].update(with_gap(target.unfolded.lines, target.block.start, own_end))
        return lines

    def unseen(self, path: str) -> list[Block] | None:
        """The blocks written since the file was distilled. None if it never was, or has two markers."""
        names = self.memory.distilled.marked.get(path, ())
        if len(names) != 1:
            return None
        written = self.memory.distilled.replaced[names[0]].part.written
        return difference(self.files[path].tree, (line.hash for line in written)).added

    def copy(self, path: str) -> str:
        """The live text, for a draft to start as: without digests, closed entries, markers or credentials."""
        unfolded, closed = self.files[path], self.closed_lines[path]
        left_out = closed if self.unseen(path) is not None else closed | unfolded.archived
        lines = (line for at, line in enumerate(unfolded.tree.masked_lines) if at not in left_out)
        return with_line_end(without_markers("".join(lines)))

    def key(self, path: str) -> str:
        return content_key(self.files[path].expansion.text)

    def hashes(self, path: str) -> list[str]:
        return list(hashed_blocks(self.files[path].tree).values())


# The draft's own files.


def _as_bank_text(text: str) -> str:
    """A marker that a writer has copied would stand for text that this file does not have."""
    lines = split_lines(with_line_end(text))
    for digest in find_digests(lines):
        lines[digest.start] = "\n"
    return "".join("\n" if line.strip() == END or markers_in(line) else line for line in lines)


def _refusal(path: str, why: str) -> MbError:
    return MbError(f"In the draft, {path} {why}, so nothing was done.", "Delete it from the draft.")


def read_draft(workspace: Workspace, start: Start) -> dict[str, str]:
    """By path, the texts with LF line ends. Raises if the folder has anything but regular Markdown files."""
    folder = draft_place(workspace, is_private=start.is_private).folder
    if folder.is_symlink() or not folder.is_dir():
        raise MbError(f"{folder} is not a folder.", "Run `mb distill --discard`, and start again.")
    listing = Listing(folder, MOST_FILES, LARGEST_BANK)
    plain = set(listing.paths).difference(listing.links)
    texts = {}
    for file in files_below(folder):
        path = file.relative_to(folder).as_posix()
        if path in plain:
            texts[path] = _as_bank_text(read_text(file, f"In the draft, {path}").text)
        elif file.is_symlink() or path in listing.links:
            raise _refusal(path, "is a link")
        elif not file.name.startswith("."):  # which an editor or the system has left
            raise _refusal(path, "is not a Markdown file that a bank would read")
    return texts


def names_in_bank(subject: Subject, paths: Collection[str]) -> dict[str, str]:
    """For each file of the draft, its path in the bank. `projectbrief.md` may stand for `projectBrief.md`.

    Where letter case does not count, deleting the one and making the other would leave neither.
    """
    missing = {path.casefold(): path for path in subject.files if path not in paths}
    return {path: path if path in subject.files else missing.pop(path.casefold(), path) for path in paths}


def refuse_misplaced(subject: Subject, start: Start, paths: Iterable[str]) -> None:
    """A new file must take no other's name, and be as private or as shared as the text that it comes from."""
    bank = subject.bank
    new = [path for path in paths if path not in subject.files]
    taken = {path.casefold() for path in (*subject.lookup.paths, *bank.unreadable)}
    ignored = ignored_files(bank.workspace, new) if new else set()
    for path in new:
        if path.casefold() in taken or os.path.lexists(bank.workspace.bank / path):
            why = "has the name of another file of the bank"
        elif (path in ignored) != start.is_private:
            why = (
                f"would be {'tracked' if start.is_private else 'ignored'} by git, unlike the text it is from"
            )
        else:
            taken.add(path.casefold())
            continue
        raise MbError(f"The draft's new file {path} {why}, so nothing was done.", "Rename it in the draft.")


# What was written to the bank while the draft was.


class CaughtUp(NamedTuple):
    texts: dict[str, str]
    """The draft's with the changes, by their paths in the bank."""
    changed: list[str]
    """The files of the bank that have changed."""
    overlaps: list[str]
    """Those among them in which text has changed that the draft has in other words, or not at all."""


def _settled(subject: Subject, path: str, draft: Collection[str]) -> set[str]:
    """The hashes of the words that `mb close` has taken out, where no line of the draft is much like them."""
    lines = [set(terms(line)) for text in draft for line in text.splitlines()]
    settled: set[str] = set()
    for retired in subject.memory.archives.retired:
        if retired.file == path and retired.retirement.how != How.EDITED:
            own = set(terms(retired.entry.title))
            if all(share_within(own, line) < SAME_SUBJECT for line in lines):
                settled.update(map(words_part, hashed_blocks(subject.lookup.tree_of(retired.ref)).values()))
    return settled


def _take_out(texts: dict[str, str], gone: Counter[str], path: str, conventions: Conventions) -> Counter[str]:
    """Delete from the draft the blocks that are `gone` from one file, and give the hashes that it lacks."""
    for name in sorted(texts, key=lambda name: name != path):
        if gone:
            tree = Tree(texts[name], conventions)
            others, gone = difference(tree, gone.elements())
            texts[name] = without_blocks(tree, hashed_blocks(tree).keys() - others)
    return gone


def catch_up(subject: Subject, start: Start, draft: Mapping[str, str]) -> CaughtUp:
    """What was added goes in. What was changed or deleted goes out, where the draft has it word for word."""
    names, conventions = names_in_bank(subject, draft), subject.conventions
    texts = {names[path]: text for path, text in draft.items()}
    changed = [path for path in subject.files if subject.key(path) != start.keys.get(path)]
    differences = {path: difference(subject.files[path].tree, start.blocks.get(path, ())) for path in changed}
    overlaps = set()
    for path, (_, gone) in differences.items():
        lacking = set(map(words_part, _take_out(texts, gone, path, conventions)))
        if lacking and lacking - _settled(subject, path, texts.values()):
            overlaps.add(path)
    for path, (added, _) in differences.items():
        tree, text = subject.files[path].tree, texts.pop(path, "")
        # A line that was added below a statement means nothing without it.
        in_draft = set(map(words_part, hashed_blocks(Tree(text, conventions)).values()))
        leads = {block.parent for block in added}.difference(added)
        if any(lead and not lead.level and block_hash(tree, lead) not in in_draft for lead in leads):
            overlaps.add(path)
        if (text := with_blocks(text, tree, added, conventions) if added else text).strip():
            texts[path] = with_line_end(text)
    return CaughtUp(texts, changed, sorted(overlaps))
