"""Make the live file for a changed text: after an edit, a closure, `mb forget`, or a restore of a part.

Mostly it is enough to change the live lines. A digest whose originals change is never patched, but rebuilt
from them by the built-in summariser, in the room that it had.
"""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.archive.contents import Ref, StandsFor
from memorybank.archive.expansion import Expanded, Expansion, Placed, archived_lines, expand
from memorybank.archive.folding import Cuts, Fold, Folded, file_lists, fold_of, store_folded, stretches_of
from memorybank.bank.bank import BankFile
from memorybank.bank.files import Change
from memorybank.errors import Finding, MbError
from memorybank.features.compress.history import History
from memorybank.features.compress.layout import OPEN_FROM, DigestPlace, FileLayout, oldest_first
from memorybank.features.compress.summariser import Summariser
from memorybank.features.compress.thinning import thinned_lead
from memorybank.features.compress.workload import filled
from memorybank.markdown.lines import heading_level, is_filler
from memorybank.markdown.outline import Digest
from memorybank.markdown.tree import Tree, open_tasks
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory
from memorybank.memory.replacements import Replacement, Replacements
from memorybank.words.terms import without_markup


class Alteration(NamedTuple):
    """What is to change. Line numbers are those of the file's expansion before the change."""

    replacements: Replacements
    tree: Tree
    """That of the expansion after it."""
    returning: Collection[int] = ()
    """The archived lines that become live."""
    unlisted: Collection[str] = ()
    """The archives of the files that come back."""
    erased: Collection[Ref] = ()
    """The originals from which `mb forget` takes text."""


def _in_live_lines(unfolded: Unfolded, replacement: Replacement) -> Replacement | None:
    """The same replacement by live line numbers, if all that it replaces is live and in one piece."""
    live = [unfolded.live_line.get(at, -1) for at in range(replacement.start, replacement.end)]
    if live:
        start = live[0]
    elif replacement.start == len(unfolded.lines):
        start = len(unfolded.live_lines)
    else:
        start = unfolded.live_line.get(replacement.start, -1)
    if start < 0 or live != list(range(start, start + len(live))):
        return None
    return replacement._replace(start=start, end=start + len(live))


def _changes_named_heading(unfolded: Unfolded, replacements: Replacements) -> bool:
    """Whether a heading changes under which archived text is to go back."""
    paths = {placed.original.place.under or () for placed in unfolded.expansion.placed}
    named = {without_markup(heading) for path in paths for heading in path}
    replaced = (line for each in replacements.all for line in unfolded.lines[each.start : each.end])
    return not named.isdisjoint(map(without_markup, replaced))


def _by_live_lines(memory: Memory, unfolded: Unfolded, replacements: Replacements) -> BankFile | None:
    """None if archived text changes, or would no longer be sure of its place."""
    moved = [_in_live_lines(unfolded, each) for each in replacements.all]
    if None in moved or _changes_named_heading(unfolded, replacements):
        return None
    text = "".join(Replacements(filter(None, moved)).applied_to(unfolded.live_lines))
    after = memory.bank.edited(unfolded.file, text)
    expanded = expand(text, memory.bank.outline(after), memory.archives.lineage)
    return after if expanded.lines == replacements.applied_to(unfolded.lines) else None


def _loses_text(expanded: Expanded, alteration: Alteration) -> bool:
    """Whether some of what the digest stands for comes back or is forgotten."""
    record = expanded.record
    return (
        any(name in alteration.unlisted for name in record.part.files)
        or any(slot.ref in alteration.erased for slot in record.slots)
        or not archived_lines(expanded.placed).isdisjoint(alteration.returning)
    )


class _Rebuilder:
    """Moves a file's digests to the changed text."""

    def __init__(self, memory: Memory, unfolded: Unfolded, alteration: Alteration) -> None:
        self._memory, self._unfolded, self._alteration = memory, unfolded, alteration
        self._replacements, self._moved = alteration.replacements, alteration.replacements.moved

    def _is_changed(self, placed: Placed) -> bool:
        is_erased = placed.original.ref in self._alteration.erased
        return is_erased or bool(self._replacements.touching(placed.start, placed.end))

    def _archived_after(self, expanded: Expanded) -> set[int]:
        """New text stays in the archive if all that it replaces was there."""
        old = archived_lines(expanded.placed)
        old.difference_update(self._alteration.returning)
        lines = {self._moved(at) for at in old if not self._replacements.touching(at, at + 1)}
        for each in self._replacements.all:
            replaced = range(each.start, each.end) or range(each.start - 1, each.end + 1)
            if old.issuperset(replaced):
                lines.update(self._replacements.new_lines(each))
        return lines

    def _history(self, archived: Mapping[Digest, set[int]]) -> History:
        old, tree = self._unfolded.expansion, self._alteration.tree
        unchanged = [
            each._replace(start=self._moved(each.start), end=self._moved(each.start) + each.end - each.start)
            for each in old.placed
            if not self._is_changed(each)
        ]
        digests = []
        for expanded in old.digests:
            placed = []
            for start, end, original, _ in expanded.placed:
                left = archived[expanded.digest].intersection(range(self._moved(start), self._moved(end)))
                placed += [Placed(stretch.start, stretch.stop, original) for stretch in stretches_of(left)]
            digests.append(expanded._replace(placed=placed))
        closed_refs = {record.ref for record in self._memory.records if record.closed}
        closed = {self._moved(each.start) for each in old.placed if each.original.ref in closed_refs}
        lines = self._replacements.applied_to(self._unfolded.lines)
        return History(
            self._unfolded.file.text, Expansion(lines, old.line_end, unchanged, digests), tree, closed
        )

    def _moved_fold(self, expanded: Expanded, archived: set[int]) -> Fold:
        fold = fold_of(expanded, self._unfolded.live_lines)
        body = [line._replace(sources=tuple(map(self._moved, line.sources))) for line in fold.body]
        return fold._replace(line=self._moved(fold.line), stretches=stretches_of(archived), body=body)

    def _tasks_to_carry(self, fold: Fold, tree: Tree) -> Iterator[int]:
        """Those that the digest had, since `--fit` may have had no room for all, and any that are new."""
        carried = {without_markup(line.text) for line in fold.body}
        new = {at for each in self._replacements.all for at in self._replacements.new_lines(each)}
        for stretch in fold.stretches:
            for task in open_tasks(tree, stretch.start, stretch.stop):
                if task.line in new or without_markup(task.text) in carried:
                    yield task.line

    def _summarised(self, history: History, stale: Sequence[Fold], others: Sequence[Fold]) -> Folded:
        count, placements = self._memory.bank.count, []
        tasks: set[int] = set()
        for fold in stale:
            lines = set().union(*fold.stretches)
            sources = oldest_first(history, (each for each in history.archived if each.entry.start in lines))
            said = itertools.takewhile(lambda line: not line.text.startswith(OPEN_FROM), fold.body)
            room = fold.room or count("".join(f"{line.text}\n" for line in said).strip())
            placements.append(
                DigestPlace(fold.line, heading_level(fold.lead), [*fold.stretches], sources, room)
            )
            tasks.update(self._tasks_to_carry(fold, history.tree))
        layout = FileLayout(history, placements, others, tasks)
        if not (room := sum(each.room for each in placements)):
            return layout.folded({})
        return layout.folded(
            filled(layout, 0, count(layout.text({})) + room, Summariser(count), count).summary
        )

    def folded(self) -> Folded:
        alteration, digests = self._alteration, self._unfolded.expansion.digests
        archived = {expanded.digest: self._archived_after(expanded) for expanded in digests}
        stale, others = [], []
        for expanded in digests:
            lines = archived[expanded.digest]
            fold = self._moved_fold(expanded, lines)
            if fold.kind is StandsFor.FILES:
                others += file_lists([fold], alteration.unlisted)
            elif all(is_filler(alteration.tree.lines[at]) for at in lines):
                continue
            elif not (_loses_text(expanded, alteration) or any(map(self._is_changed, expanded.placed))):
                others.append(fold)
            elif fold.kind is StandsFor.THINNED:
                lead = thinned_lead(alteration.tree, lines, with_names='"' in fold.lead)
                others.append(fold._replace(lead=lead))
            else:
                stale.append(fold)
        return self._summarised(self._history(archived), stale, others)


def returning_files(memory: Memory, paths: Collection[str]) -> tuple[list[str], list[Finding]]:
    """Of the files that change, the archives of those that went whole, and a warning for each.

    Such a file comes back, so that git sees the change and can merge it with another branch's.
    """
    returning = [path for path in paths if path in memory.archived_files and path not in memory.bank.files]
    names = [name for name, listing in memory.listings.items() if listing.path in returning]
    message = "It had been archived whole, and is in the bank again."
    return names, [Finding("restored-file", path, 1, message, "") for path in returning]


def live_file(memory: Memory, unfolded: Unfolded, alteration: Alteration) -> tuple[BankFile, list[Change]]:
    """The file as it will be, and any archive that its digests need."""
    bank, file, digests = memory.bank, unfolded.file, unfolded.expansion.digests
    text = "".join(alteration.replacements.applied_to(unfolded.lines))
    if not digests:
        after = bank.edited(memory.returning(file.path) if unfolded.went_whole else file, text)
        bank.remember(after, alteration.tree.outline)
        return after, []
    is_only_edited = not any(_loses_text(expanded, alteration) for expanded in digests)
    if is_only_edited and (changed := _by_live_lines(memory, unfolded, alteration.replacements)):
        return changed, []
    folded = _Rebuilder(memory, unfolded, alteration).folded()
    if not folded.folds:
        return bank.edited(file, text), []
    if stored := store_folded(bank, memory.archives, file, folded, Cuts()):
        return stored.file, [stored.archive]
    raise MbError(
        f"The digests in {file.path} would no longer restore, so nothing was written.",
        f"Run `mb restore {file.path}` first.",
    )
