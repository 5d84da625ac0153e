"""Read one of the bank's files for a context, doing as little again as the cache allows.

An unchanged file is not parsed. Of a changed one, only the passages that are new or have moved far are
scored. Old history that could not get into the context is only counted.
"""

import bisect
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.features.context.judging import Judged, judge, judged_from_json
from memorybank.markdown.lines import has_open_box
from memorybank.markdown.outline import LIVE_STATE, Entry, Section, live_state
from memorybank.markdown.tree import Tree
from memorybank.memory.appraisal import RECENT_HISTORY, Appraised, old_entries, separable

_OPENS_A_STATEMENT = re.compile(r"^[ \t]*(?:[-*+] |\d+[.)] |\|)|^\r?\n(?=[^\s#|*+-])", re.MULTILINE)
"""A bullet, a number or a `|`; or a blank line that text follows."""


class Depth(NamedTuple):
    """How much of a long log a context could use."""

    reach: float = RECENT_HISTORY
    """The characters of its newest entries."""
    lines: Sequence[int] = ()
    """And the entries that have these lines."""


class FileRead(NamedTuple):
    passages: Sequence[Judged]
    sections: Sequence[Section]
    """In order, those of a known kind that say how things stand."""
    unread: int
    """About how many statements are in the entries that have no passages here."""


def _out_of_reach(tree: Tree, depth: Depth, closed: set[int], sections: Sequence[Section]) -> Iterator[Entry]:
    """Plans, open tasks and sections such as Current Status have a claim however old they are."""
    old = old_entries(tree.outline.entries, tree.lines, uncounted=closed)
    section_starts = {section.start for section in sections}
    needed = sorted(depth.lines)
    for entry in separable(tree.outline.entries, tree.lines) if old else ():
        has_a_claim = entry.is_plan or entry.start in section_starts or has_open_box(tree.text(entry))
        is_needed = bisect.bisect_left(needed, entry.start) < bisect.bisect_left(needed, entry.end)
        if old.get(entry.start, 0) > depth.reach and not has_a_claim and not is_needed:
            yield entry


def _statements_in(tree: Tree, entry: Entry) -> int:
    """Roughly: its list items, table rows and paragraphs."""
    return max(1, len(_OPENS_A_STATEMENT.findall(tree.text(entry))))


def _read(bank: Bank, file: BankFile, closed: set[int], depth: Depth) -> FileRead:
    tree = bank.tree(file)
    lasting = [
        section for section in tree.outline.sections if section.kind and section.kind not in LIVE_STATE
    ]
    sections = sorted({*live_state(tree.outline), *lasting})
    left_out = list(_out_of_reach(tree, depth, closed, sections))
    with bank.cache.by_part("opinions", file.path) as recall:
        passages = judge(Appraised(file.path, file.role, tree.without(left_out)), recall)
    unread = sum(_statements_in(tree, entry) for entry in left_out if entry.start not in closed)
    return FileRead(passages, sections, unread)


def read_file(bank: Bank, file: BankFile, closed: Sequence[int], depth: Depth) -> FileRead:
    """`closed` are the first lines of the closed entries."""

    def cached(slot: str, depth: Depth) -> FileRead:
        read = functools.partial(_read, bank, file, set(closed), depth)
        passages, sections, unread = bank.per_file(slot, file, read, closed, depth)
        return FileRead(list(map(judged_from_json, passages)), list(map(Section._make, sections)), unread)

    usual = cached("reading", Depth())
    missing = set(depth.lines).difference(passage.line for passage in usual.passages)
    if missing or (usual.unread and depth.reach > RECENT_HISTORY):
        return cached("deep-reading", Depth(max(depth.reach, RECENT_HISTORY), sorted(missing)))
    return usual
