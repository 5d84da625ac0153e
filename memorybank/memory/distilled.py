"""The text that `mb distill` has replaced.

A distilled file has a marker, which names the archive of all that the file said before. That archive names
those of the files that went with it, and that of the distillation before. Unlike what a digest stands for,
this text is no longer part of any file: it is found and shown, but never served as true, and never edited.
"""

import contextlib
import functools
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from memorybank.archive.contents import Archive, Part, Ref, StandsFor
from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank
from memorybank.errors import MbError
from memorybank.markdown.digests import markers_in

if TYPE_CHECKING:
    from memorybank.archive.expansion import Expansion


class ReplacedFile(NamedTuple):
    """One file, as it was before one distillation."""

    name: str
    """That of its archive."""
    archive: Archive
    part: Part
    was_removed: bool
    """Whether the distillation took the file out of the bank."""

    @property
    def path(self) -> str:
        return self.archive.file


class Distilled:
    """All of it in one bank. Nothing is read until it is asked for."""

    def __init__(self, bank: Bank, archives: Archives) -> None:
        self._archives = archives
        self.marked = {path: names for path, file in bank.files.items() if (names := markers_in(file.text))}
        """By its path, the archives that each distilled file names."""

    def behind(self, names: Iterable[str], *, were_removed: bool = False) -> Iterator[ReplacedFile]:
        """What these archives hold or lead to, the latest first. Raises if one cannot be read."""
        waiting, seen = [(name, were_removed) for name in names], set()
        for name, was_removed in waiting:
            if name not in seen:
                seen.add(name)
                part = self._archives.lineage.at(name).part
                yield ReplacedFile(name, self._archives.load(name), part, was_removed)
                waiting += [(each, False) for each in part.after] + [(each, True) for each in part.files]

    @functools.cached_property
    def _read(self) -> tuple[dict[str, ReplacedFile], dict[str, MbError]]:
        found, faults = {}, {}
        for path, names in self.marked.items():
            try:
                for replaced in self.behind(names):
                    self._archives.lineage.originals_of_file(replaced.name)
                    found[replaced.name] = replaced
            except MbError as error:
                faults[path] = error
        return found, faults

    @property
    def replaced(self) -> dict[str, ReplacedFile]:
        """By the name of its archive."""
        return self._read[0]

    @property
    def faults(self) -> dict[str, MbError]:
        """By the path of a distilled file, why some of its earlier text cannot be had."""
        return self._read[1]

    @functools.cached_property
    def removed(self) -> dict[str, ReplacedFile]:
        """By its path, the last version of each file that a distillation took out."""
        return {each.path: each for each in reversed(self.replaced.values()) if each.was_removed}

    @functools.cached_property
    def refs(self) -> dict[Ref, ReplacedFile]:
        """Each original, with the file that it was part of."""
        return {
            each.ref: replaced
            for name, replaced in self.replaced.items()
            for each in self._archives.lineage.originals_of_file(name)
        }

    @functools.cached_property
    def commit_notes(self) -> set[str]:
        """The ids of the notes in commit messages that a distillation has taken in."""
        return {id for replaced in self.replaced.values() for id in replaced.part.notes}

    def unmarked(self, orphans: Collection[Ref | None]) -> Iterator[ReplacedFile]:
        """The distillations that lead to some of these originals, though no marker leads to them."""
        found: list[ReplacedFile] = []
        for name in self._archives.names:
            with contextlib.suppress(MbError):
                first, *_ = behind = list(self.behind([name]))
                refs = (slot.ref for each in behind for slot in self._archives.lineage.at(each.name).slots)
                if (
                    first.part.kind is StandsFor.DISTILLED
                    and first.part.written
                    and any(ref in orphans for ref in refs)
                ):
                    found.append(first)
        earlier = {name for each in found for name in each.part.after}
        return (each for each in found if each.name not in earlier)

    def expansion(self, name: str) -> "Expansion":
        """The whole text of the file that this archive holds."""
        from memorybank.archive.expansion import expand_whole_file

        return expand_whole_file(name, self._archives.lineage)
