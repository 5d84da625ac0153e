"""`mb merge-driver`: what git runs to merge one of the bank's files.

A compressed file is merged as if it had never been compressed, so the result and the conflicts are the same.
A driver cannot add an archive to the commit. So one side's digests then go back in, where all that they stand
for has come through unchanged. All other text stays live until the next `mb compress`.
"""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.archive.contents import Archive, Damage, StandsFor
from memorybank.archive.expansion import Expanded, Expansion, Placed, archived_lines, expand
from memorybank.archive.folding import stretches_of
from memorybank.archive.format import parse_archive
from memorybank.archive.lineage import Lineage
from memorybank.archive.places import Skeleton
from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank
from memorybank.bank.checkout import ask_git
from memorybank.bank.files import decode, read_text, relative
from memorybank.bank.journal import staged_path, write_durably
from memorybank.bank.workspace import Workspace, find_workspace
from memorybank.errors import MbError
from memorybank.features.merge.diff3 import Merged, Style, Versions, merge_lines, unchanged
from memorybank.features.merge.merge import merge, with_ended_lines
from memorybank.git.revisions import find_repository
from memorybank.markdown.digests import find_digests, less_files
from memorybank.markdown.lines import ending, is_filler, line_end, split_lines, trimmed, with_line_end
from memorybank.markdown.notes import FORGOTTEN
from memorybank.markdown.outline import USUAL, Conventions
from memorybank.markdown.outlining import read_outline
from memorybank.words.secrets import REDACTED


class _MergeArchives:
    """The archives of all three versions. While git merges, the other side's are only in its commits."""

    def __init__(self, workspace: Workspace, texts: Versions[str]) -> None:
        self._texts = texts
        self._archives, self._repository = Archives(Bank(workspace, dry_run=True)), find_repository(workspace)
        self._merging = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]

    def _from_git(self, name: str, *, as_added: bool = False) -> bytes | None:
        if not self._repository:
            return None
        path = self._repository.name(self._archives.file(name).path)
        return self._repository.last_version(path, self._merging, as_added=as_added)

    def load(self, name: str) -> Archive:
        if not self._archives.file(name).exists:
            self._archives.supply(name, self._from_git(name))
        return self._archives.load(name)

    def load_as_added(self, name: str) -> Archive:
        """With what we have forgotten or masked since, as the base and the other side have it.

        A credential stays masked unless one of those two has it live.
        """
        archive = self.load(name)
        is_reduced = [piece.erased or REDACTED in piece.text for piece in archive.pieces]
        has_masked_heading = any(FORGOTTEN in each or REDACTED in each for each in archive.named_headings())
        if not (any(is_reduced) or has_masked_heading) or not (data := self._from_git(name, as_added=True)):
            return archive
        first = parse_archive(name, decode(data, name))
        taken_out = first.credentials() - archive.credentials()
        live = self._texts.base + self._texts.theirs
        first = first.without_credentials({value for value in taken_out if value not in live})
        pieces = zip(archive.pieces, first.pieces, is_reduced, strict=False)
        return first._replace(pieces=[then if reduced else now for now, then, reduced in pieces])


def _lines_with_text(text: str) -> list[str]:
    return [line for line in with_line_end(text).split("\n") if not is_filler(line)]


def _outside_conflicts(merged: Merged) -> list[str | None]:
    """The lines without their ends, and None for each that is in a conflict."""
    lines: list[str | None] = []
    is_inside = False
    for line in split_lines(merged.text):
        is_inside = is_inside or (merged.conflicts > 0 and line.startswith("<<<<<<< "))
        lines.append(None if is_inside else line.rstrip("\r\n"))
        is_inside = is_inside and not line.startswith(">>>>>>> ")
    return lines


class _Side:
    """One version of the file, and where its lines are in the merged text."""

    def __init__(self, text: str, expansion: Expansion, merged: Merged, lineage: Lineage) -> None:
        self._live, self._lines, self._lineage = split_lines(text), expansion.lines, lineage
        self._typed, self._merged_lines = set(expansion.origins), split_lines(merged.text)
        self._now = unchanged([line.rstrip("\r\n") for line in self._lines], _outside_conflicts(merged))
        self.digests = {expanded.record.address: expanded for expanded in expansion.digests}
        self.notices = {
            frozenset(each.record.part.files): each for each in expansion.digests if not each.record.slots
        }

    def _has_come_through(self, placed: Placed) -> bool:
        start, end = trimmed(self._lines, placed.start, placed.end)
        first = self._now.get(start, -1)
        return all(self._now.get(at) == first + at - start for at in range(start, end))

    @functools.cached_property
    def _merged_skeleton(self) -> Skeleton:
        return Skeleton(self._merged_lines)

    def _has_its_sections(self, expanded: Expanded) -> bool:
        places = {placed.original.place for placed in expanded.placed}
        return all(self._merged_skeleton.has_section_of(place) for place in places if place.under)

    def still_true(self) -> list[Expanded]:
        """The digests of which the merged text has every original, and each heading that they go under.

        One may also quote what was forgotten since.
        """
        return [
            expanded
            for expanded in self.digests.values()
            if expanded.placed
            and all(map(self._has_come_through, expanded.placed))
            and self._has_its_sections(expanded)
            and not any(self._lineage.piece(slot.ref).erased for slot in expanded.record.slots)
        ]

    def _position(self, expanded: Expanded) -> int:
        if expanded.line == len(self._lines):
            return len(self._merged_lines)
        if expanded.record.part.kind is StandsFor.HISTORY and expanded.line in self._now:
            return self._now[expanded.line]
        return next((self._now[at] + 1 for at in reversed(range(expanded.line)) if at in self._now), 0)

    def _in_merged(self, stretch: range) -> Iterator[int]:
        """Where these lines are now. Blank lines look alike, so those at its edges go with its text."""
        merged = self._merged_lines
        start, end = trimmed(self._lines, stretch.start, stretch.stop)
        for at in stretch:
            nearest_text = min(max(at, start), end - 1) if start < end else at
            if nearest_text in self._now:
                now = self._now[nearest_text] + at - nearest_text
                if 0 <= now < len(merged) and merged[now].strip() == self._lines[at].strip():
                    yield now

    def fold(self, expanded: Expanded) -> "_Refold":
        """What was typed into the digest is live in the merged text."""
        own = (at for at in range(expanded.digest.start, expanded.digest.end) if at not in self._typed)
        archived = stretches_of(archived_lines(expanded.placed))
        hidden = {at for stretch in archived for at in self._in_merged(stretch)}
        return _Refold(self._position(expanded), "".join(self._live[at] for at in own), hidden)


class _Refold(NamedTuple):
    """A digest that goes back into the merged text."""

    line: int
    text: str
    hidden: set[int]
    """The lines that it stands for."""


def _with_digests(text: str, folds: Sequence[_Refold]) -> str:
    end, hidden = line_end(text), set().union(*(fold.hidden for fold in folds))
    lines = ["" if at in hidden else line for at, line in enumerate(split_lines(with_ended_lines(text, end)))]
    for fold in sorted(folds, key=lambda fold: fold.line)[::-1]:
        lines.insert(fold.line, with_ended_lines(fold.text, end))
    folded = "".join(lines)
    return folded if ending(text[-1:]) else folded.removesuffix(end)


def _notices(sides: Versions[_Side]) -> Iterator[_Refold]:
    """Of the digests that only list archived files, enough to list each file that no side brought back."""
    base, ours, theirs = sides.map(lambda side: set().union(*side.notices))
    archived = (ours & theirs) | ((ours | theirs) - base)
    notices = [(files, side) for side in (sides.ours, sides.theirs) for files in side.notices]
    listed: set[str] = set()
    for files, side in sorted(notices, key=lambda notice: (len(notice[0] - archived), -len(notice[0]))):
        if (files & archived) - listed:
            listed |= files
            fold = side.fold(side.notices[files])
            yield fold._replace(text=less_files(fold.text, files - archived))


def _folded_again(merged: Merged, sides: Versions[_Side], lineage: Lineage, conventions: Conventions) -> str:
    """With the digests of the side that changed them, and of the one that leaves least if both did.

    A side's digests go back only if they then restore every line in its order.
    """
    notices, wanted = list(_notices(sides)), _lines_with_text(merged.text)
    ranked = []
    for side in (sides.ours, sides.theirs, sides.base):
        folds = list(map(side.fold, side.still_true()))
        text = _with_digests(merged.text, [*folds, *notices])
        is_whole = len(folds) == sum(bool(expanded.placed) for expanded in side.digests.values())
        is_preferred = is_whole and side.digests.keys() != sides.base.digests.keys()
        ranked.append((not is_preferred, len(text), text))
    for *_, text in sorted(ranked):
        if _lines_with_text(expand(text, read_outline(text, conventions), lineage).text) == wanted:
            return text
    return _with_digests(merged.text, notices)


def _expansion(text: str, lineage: Lineage, conventions: Conventions) -> Expansion:
    expansion = expand(text, read_outline(text, conventions), lineage)
    if any(placed.original.piece.damage is Damage.MISSING for placed in expansion.placed):
        raise MbError("An archive has lost some of its originals.")
    return expansion


def _merge(texts: Versions[str], workspace: Workspace | None, conflict_style: str) -> Merged:
    conventions = workspace.config.conventions if workspace else USUAL
    as_they_are = merge(*texts, conventions, conflict_style)
    digests = texts.map(lambda text: [(d.archive, d.part) for d in find_digests(split_lines(text))])
    have_the_same = digests.base == digests.ours == digests.theirs
    if not workspace or not any(digests) or not texts.clash or (have_the_same and not as_they_are.conflicts):
        return as_they_are
    with contextlib.suppress(MbError):  # with an archive missing, digests are merged like any other text
        archives = _MergeArchives(workspace, texts)
        lineage, as_added = Lineage(archives.load), Lineage(archives.load_as_added)
        expansions = Versions(
            _expansion(texts.base, as_added, conventions),
            _expansion(texts.ours, lineage, conventions),
            _expansion(texts.theirs, as_added, conventions),
        )
        merged = merge(*expansions.map(lambda each: each.text), conventions, conflict_style)
        sides = Versions(*(_Side(*pair, merged, lineage) for pair in zip(texts, expansions, strict=True)))
        return merged._replace(text=_folded_again(merged, sides, lineage, conventions))
    return as_they_are


def _was_archived_whole(workspace: Workspace, path: Path) -> bool:
    return bool(Archives(Bank(workspace, dry_run=True)).of_whole_file(relative(path, workspace.bank)))


def _workspace(path: Path, bank: str | None) -> Workspace | None:
    """That of the bank which the file is in. Its folder may be one that the merge has yet to make."""
    nearest_folder = next(folder for folder in path.parents if folder.is_dir())
    try:
        return find_workspace(Path(bank).absolute() if bank else None, nearest_folder, create=True)
    except MbError:
        return None  # the config may itself be in the middle of a merge


def merge_files(base: Path, ours: Path, theirs: Path, path: Path, bank: str | None = None) -> int:
    """Merge into `ours`, and say how many conflicts are marked in it. `path` is the file's real name."""
    files = Versions(base, ours, theirs).map(read_text)
    for file in files:
        if not file.exists:
            raise MbError(f"{file.path} does not exist.", "Git runs this command: see `mb connect git`.")
    conflict_style = (ask_git(Path.cwd(), "config", "merge.conflictStyle") or "").strip()
    texts, workspace = files.map(lambda file: file.text), _workspace(path.absolute(), bank)
    if workspace and not texts.base and _was_archived_whole(workspace, path.resolve()):
        # Both brought it back, and git has no base. What only one has may be what the other took out.
        end = line_end(texts.ours)
        merged = merge_lines(texts.map(lambda text: with_ended_lines(text, end)), Style(end, conflict_style))
    else:
        merged = _merge(texts, workspace, conflict_style)
    # If one side has changed the file's encoding, the result has that one.
    encoded = files.map(lambda file: file.changed_to(merged.text).after).changed
    # The files are git's own temporary ones, so they need no lock or journal: only all or nothing.
    write_durably(staged_path(ours), encoded or b"")
    staged_path(ours).replace(ours)
    return merged.conflicts
