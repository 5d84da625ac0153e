"""A bank's blocks as the guard compares them: flat, and fit to be cached as JSON."""

import enum
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from memorybank.archive.contents import Retired
from memorybank.words.languages import SPACELESS
from memorybank.words.terms import words_of

Key = TypeVar("Key", bound=Hashable)


class Nature(enum.StrEnum):
    """How long a block is meant to stay, which says how freely it may be rewritten."""

    STATUS = "status"
    """The current focus, status or next steps. The next one replaces it."""
    NEWS = "news"
    """Tasks, issues, recent changes and the like, which come and go."""
    LASTING = "lasting"
    NOTE = "note"
    """Written by `mb update`, or typed inside a digest. However short it is, to drop it is a loss."""


class Held(NamedTuple):
    """One block, live or archived, without the blocks that are in it."""

    id: str
    file: str
    line: int
    """From 1. For an archived block, the line of its digest."""
    date: str
    """Empty unless it is an entry."""
    title: str
    text: str
    """On one line, without its bullet, its task's box or an entry's opening date."""
    key: str
    """The same wherever the block stands and however it is formatted."""
    within: tuple[str, ...] = ()
    """The ids of the blocks that it stands in, from the nearest outwards."""
    is_heading: bool = False
    section: str = ""
    """The kind of the nearest section around it that has one, or its own. In a status, that status's."""
    nature: Nature = Nature.LASTING
    archived: bool = False
    is_ticked: bool = False
    former_id: str = ""
    """What a tombstone of an earlier release calls it."""

    @property
    def parent(self) -> str:
        """The id of the block that it stands in, if there is one."""
        return self.within[0] if self.within else ""


def size_of(blocks: Iterable[Held]) -> float:
    """In words. Where a script has no spaces, two characters make about one."""
    words = words_of("\n".join(block.text for block in blocks))
    return sum(0.5 if word >= SPACELESS else 1 for word in words)


def grouped(blocks: Iterable[Held], key: Callable[[Held], Key]) -> dict[Key, list[Held]]:
    """The blocks by their key. Any other key gives an empty list."""
    groups: dict[Key, list[Held]] = defaultdict(list)
    for block in blocks:
        groups[key(block)].append(block)
    return groups


def held_from_json(row: Sequence[Any]) -> Held:
    held = Held._make(row)
    return held._replace(within=tuple(held.within), nature=Nature(held.nature))


def outermost(lost: Sequence[Held]) -> list[Held]:
    """Every entry, and each undated block whose parent is not lost. To forget these settles them all."""
    ids = {(block.file, block.id) for block in lost}
    return [block for block in lost if block.date or (block.file, block.parent) not in ids]


class Holdings(NamedTuple):
    """All that one version of a bank holds."""

    blocks: list[Held]
    """File by file, in reading order."""
    digest_lines: list[str]
    """What mb wrote in digests. That only repeats the archive, so it is not guarded."""
    forgotten: Sequence[str] = ()
    """The ids that it has tombstones for."""
    aliases: Mapping[str, Sequence[str]] = {}
    """As `Memory.aliases`."""
    archives: Sequence[str] = ()
    """Their names."""
    retired: Sequence[Retired] = ()
    """What has been closed or edited. It is not among `blocks`, and is not kept for a commit."""

    @property
    def entries(self) -> list[Held]:
        return [block for block in self.blocks if block.date]

    def retired_since(self, before: "Holdings") -> list[Retired]:
        earlier = set(before.archives)
        return [each for each in self.retired if each.ref.archive not in earlier]

    def without(self, ids: Collection[str]) -> "Holdings":
        """Less these blocks and the undated ones in them. An entry outlives what it stood in."""
        gone, kept = set(), []
        for block in self.blocks:
            goes_with_parent = not block.date and block.parent in gone
            if block.id in ids or block.former_id in ids or goes_with_parent:
                gone.add(block.id)
            else:
                kept.append(block)
        return self._replace(blocks=kept)
