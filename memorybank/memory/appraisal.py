"""What each passage of a file is worth, by its words, what it stands under and its place.

A file is judged by itself, so that the result can be cached by its content. Signs from the rest of the
bank, such as how rare a word is, were tried and added nothing.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import BULLET, is_filler, label_of
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import Entry, live_state, recency
from memorybank.markdown.passages import NO_PARENT, Passage, PassageKind, passages_of
from memorybank.markdown.tree import Tree
from memorybank.words.worth import (
    NOTE_VALUES,
    Head,
    chance,
    log_odds,
    signs_in_code,
    signs_in_lead,
    signs_in_leads,
    signs_in_text,
    steps_passed,
)

_FILE_KILOBYTES = (2, 4, 8, 16, 32, 64, 128)
_HUNDREDS_BEFORE = (2, 6, 16, 40, 100, 250)
"""Hundreds of characters that come before a passage in its file."""
_TENTHS_BEFORE = (2, 4, 7, 8)
_DEPTHS = (1, 2, 3, 4)
_ELDER_SIBLINGS = (0, 1, 3, 7)
_SIBLINGS = (1, 3, 6, 12)
_NEWER_ENTRIES = (-1, 0, 2, 6, 15, 40)
_HALVING, _STEEPNESS = 0.18, 6
"""With this chance of being outdated a statement is worth half, and soon nothing: a false one does harm."""
_BRIEFING = 0.5
"""What it adds to a statement's claim to stay, that an agent needs it before any task."""


class Appraised(NamedTuple):
    path: str
    role: str | None
    tree: Tree


class _Inherited(NamedTuple):
    """What a passage hands down to those that stand under it."""

    leads: tuple[str, ...] = ()
    depth: int = 0
    section: tuple[str, ...] = ()
    """The signs of the nearest section of a known kind."""
    entry: tuple[str, ...] = ()
    """The signs of the nearest entry."""


def _without_bullet(text: str) -> str:
    bullet = BULLET.match(text)
    return text[bullet.end() :].strip() if bullet else text.strip()


def _signs_in_passage(text: str, kind: PassageKind) -> set[str]:
    """The signs that a passage has wherever it stands."""
    if kind in (PassageKind.TEXT, PassageKind.LABEL, PassageKind.HEADING):
        words = _without_bullet(text)
        signs = signs_in_text(words)
        if label := label_of(words):
            signs |= signs_in_lead(label, "label")
            signs.add("labelled")
    else:
        signs = signs_in_code(text)
    signs.add(f"kind:{kind}")
    return signs


def _signs_in_name(path: str, role: str | None) -> set[str]:
    signs = {f"role:{role}", *signs_in_lead(path.removesuffix(".md"), "file")}
    if "/" in path:
        signs.add("in a folder")
    return signs


def _characters_before(passages: Sequence[Passage], tree: Tree) -> tuple[list[int], int]:
    """For each passage, and in all. The entries that the tree leaves out count too."""
    waiting = list(reversed(tree.left_out))
    before, total = [], 0
    for passage in passages:
        while waiting and waiting[-1].start < passage.line:
            total += len(tree.text(waiting.pop()))
        before.append(total)
        total += len(passage.text)
    return before, total + sum(len(tree.text(entry)) for entry in waiting)


class Survey:
    """Finds the signs of the passages of one file."""

    def __init__(self, file: Appraised, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._before, self._size = _characters_before(passages, file.tree)
        self._children: Counter[int] = Counter()
        self._elder_siblings = []
        for passage in passages:
            self._elder_siblings.append(self._children[passage.parent])
            self._children[passage.parent] += 1

        outline = file.tree.outline
        self._section_kinds = file.tree.section_kinds
        self._live_sections = {section.start for section in live_state(outline)}
        newest_first = sorted(outline.entries, key=recency, reverse=True)
        self._newer_entries = {entry.start: count for count, entry in enumerate(newest_first)}
        self._of_file = _signs_in_name(file.path, file.role)
        self._file_size = steps_passed("file kilobytes", self._size // 1000, _FILE_KILOBYTES)
        self._handed_down = functools.cache(self._hand_down)
        self._place_under = functools.lru_cache(maxsize=64)(self._place_of_children)
        self._shared_under = functools.lru_cache(maxsize=64)(self._signs_under)

    def _hand_down(self, at: int) -> _Inherited:
        if at == NO_PARENT:
            return _Inherited()
        passage = self._passages[at]
        leads, depth, section, entry = self._handed_down(passage.parent)
        block = passage.block
        is_title = block.level == 1 and not block.entry and not depth
        if not is_title:
            leads = (*leads[-2:], _without_bullet(passage.text))
        if kind := self._section_kinds.get(block.start):
            section = f"section:{kind}", f"latest section:{block.start in self._live_sections}"
        return _Inherited(leads, depth + 1, section, self._of_entry(block) or entry)

    def _of_entry(self, block: Block) -> tuple[str, ...]:
        if not block.entry:
            return ()
        return steps_passed("newer entries", self._newer_entries[block.start], _NEWER_ENTRIES)

    def _place_of_children(self, parent: int) -> list[str]:
        inherited = self._handed_down(parent)
        signs = [*inherited.section, *inherited.entry, *self._file_size]
        signs += steps_passed("depth", inherited.depth, _DEPTHS)
        signs += steps_passed("siblings", self._children[parent], _SIBLINGS)
        if parent != NO_PARENT:
            signs.append(f"under:{self._passages[parent].block.kind}")
        return signs

    def _signs_under(self, parent: int) -> set[str]:
        """The signs that all of a passage's children have."""
        signs = self._of_file | signs_in_leads(self._handed_down(parent).leads)
        return signs.union(self._place_under(parent))

    def _of_block(self, passage: Passage) -> list[str]:
        block = passage.block
        signs = [f"block:{block.kind}"]
        if block.children:
            signs.append("has children")
        if block.entry:
            signs += ["dated", *self._of_entry(block)]
        if block.kind is Kind.ITEM and passage.text.lstrip()[:1].isdigit():
            signs.append("numbered")
        if passage.parent != NO_PARENT and self._passages[passage.parent].block is block:
            signs.append("later sentence")
        return signs

    def _own_place(self, at: int) -> list[str]:
        before = self._before[at]
        return [
            *self._of_block(self._passages[at]),
            *(steps_passed("elder siblings", self._elder_siblings[at], _ELDER_SIBLINGS) or ["opening"]),
            *steps_passed("hundreds before", before // 100, _HUNDREDS_BEFORE),
            *steps_passed("tenths before", 10 * before // self._size, _TENTHS_BEFORE),
        ]

    def signs(self, at: int) -> set[str]:
        """All that the passage at this index has."""
        passage = self._passages[at]
        signs = _signs_in_passage(passage.text, passage.kind)
        signs.update(self._shared_under(passage.parent), self._own_place(at))
        return signs

    def grounds(self, at: int) -> str:
        """All that its signs depend on, but for the file's name. This is far quicker to find than they."""
        passage = self._passages[at]
        leads = self._handed_down(passage.parent).leads
        place = " ".join((*self._place_under(passage.parent), *self._own_place(at)))
        return "\0".join((passage.kind, place, passage.text, *leads))


def _note_value(block: Block) -> float:
    """What being a note adds to a block's log odds."""
    category = CATEGORIES.get(block.entry.category or "") if block.entry else None
    return NOTE_VALUES.get(category.priority, 0) if category else 0


def freshness(signs: set[str]) -> float:
    """The share of its worth that a statement keeps, given the chance that it is outdated."""
    return 1 / (1 + (chance(log_odds(signs, Head.OUTDATED)) / _HALVING) ** _STEEPNESS)


def _keep_chance(signs: set[str], block: Block) -> float:
    """A note holds until it is closed, so there is no guessing whether it is outdated."""
    if as_a_note := _note_value(block):
        return chance(log_odds(signs, Head.KEEP) + as_a_note)
    needed = chance(log_odds(signs, Head.KEEP)) + _BRIEFING * chance(log_odds(signs, Head.BRIEF))
    return min(1, needed) * freshness(signs)


def keep_chances(files: Sequence[Appraised]) -> dict[Block, float]:
    """For every block of the trees, the chance that its own text holds a statement that must be kept.

    The chances are those in a bank of middling size, so they are for comparing blocks, not for counting.
    """
    chances: dict[Block, float] = {}
    for file in files:
        passages = passages_of(file.tree)
        survey = Survey(file, passages)
        for at, passage in enumerate(passages):
            in_this = _keep_chance(survey.signs(at), passage.block)
            in_earlier_sentences = chances.get(passage.block, 0)
            chances[passage.block] = 1 - (1 - in_this) * (1 - in_earlier_sentences)
    return chances


# The entries that are too far back in a long log to be worth scoring while someone waits.
#
# Most of them need not even be parsed, which keeps the cost of a context or a search after an update from
# growing with the log.

RECENT_HISTORY = 48_000
"""In characters."""

_MOST_OF_ONE_ENTRY = 8_000
"""So that one huge entry does not make all the others old."""


def old_entries(
    entries: Sequence[Entry], lines: Sequence[str], uncounted: Container[int] = ()
) -> dict[int, int]:
    """By its first line, each old entry with the number of characters that are newer. No note is old.

    The entries that begin on an `uncounted` line make no others older.
    """
    old = {}
    newer = 0
    for entry in sorted(entries, key=recency, reverse=True):
        if newer > RECENT_HISTORY and not entry.category:
            old[entry.start] = newer
        if entry.start not in uncounted:
            newer += min(sum(map(len, lines[entry.start : entry.lead_end])), _MOST_OF_ONE_ENTRY)
    return old


def old_lines(entries: Sequence[Entry], lines: Sequence[str]) -> dict[int, int]:
    """As `old_entries`, for each of their own lines."""
    old = old_entries(entries, lines)
    ages: dict[int, int] = {}
    for entry in entries:
        if entry.start in old:
            ages.update(dict.fromkeys(range(entry.start, entry.lead_end), old[entry.start]))
    return ages


def separable(entries: Sequence[Entry], lines: Sequence[str]) -> Iterator[Entry]:
    """The entries that a tree can do without, and still have every other block in its place.

    Each holds no other, and comes straight after one of its own form, which stays under the same parent.
    """
    for above, entry in itertools.pairwise(entries):
        are_alike = (above.form, above.level) == (entry.form, entry.level)
        are_leaves = above.end <= entry.start and entry.lead_end == entry.end
        if are_alike and are_leaves and all(map(is_filler, lines[above.end : entry.start])):
            yield entry
