"""Cut undated history into units that can be archived like entries."""

import bisect
import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from memorybank.bank.roles import LAYER_OF
from memorybank.markdown.entries import is_footer
from memorybank.markdown.lines import fingerprint, heading_level, shorten, trimmed
from memorybank.markdown.outline import Entry, Outline, Section
from memorybank.markdown.spans import Block, Located
from memorybank.markdown.tasks import open_tasks

_LOG_WORD = re.compile(r"(?<![a-z])(?:(?:change|work|dev)?log|history|decision|journal|session|task)")
_LONGEST_INTRODUCTION = 400


def holds_history(path: str, role: str | None) -> bool:
    """Whether `--undated` applies to the file when none is named."""
    if role:
        return LAYER_OF[role] == "activity"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower()
    return bool(_LOG_WORD.search(re.sub(r"log(?:i[cn]|o|ging|ger)", "", words)))


def first_line_title(line: str) -> str:
    return shorten(line.strip("#*-+>| \t\r\n").replace("**", ""), 200)


def undated_entry(lines: Sequence[str], start: int, end: int) -> Entry:
    level = heading_level(lines[start])
    title = first_line_title(lines[start])
    return Entry(fingerprint(lines[start:end], 8), start, end, end, "undated", None, title, level)


def _frame(document: Located) -> Iterator[Block]:
    """What is about the file and not in it: its title, a short introduction and a footer."""
    blocks = [block for block in document.blocks if block.kind != "front"]
    if blocks and blocks[0].level < 2 and blocks[0].kind in ("heading", "paragraph"):
        yield blocks[0]
        opening = list(itertools.takewhile(lambda block: not block.level, blocks[1:]))
        if len(opening) == len(blocks) - 1 or any(block.kind == "item" for block in opening):
            opening = [block for block in opening[:1] if block.kind == "paragraph" and blocks[0].level]
        if (
            opening
            and sum(map(len, document.lines[opening[0].start : opening[-1].end])) < _LONGEST_INTRODUCTION
        ):
            yield from opening
    if len(blocks) > 2 and blocks[-2].kind == "rule" and is_footer(document.lines, blocks[-1]):
        yield blocks[-1]


def _continues(unit: Sequence[Block], block: Block, lines: Sequence[str]) -> bool:
    """Whether the block needs the ones above it: code, a table's next row, or a list under its lead-in."""
    leads = unit[0].kind == "paragraph" and lines[unit[0].end - 1].rstrip().endswith((":", "：", "**"))
    return block.kind in ("code", "row") or (leads and block.kind == "item")


def _ranges(document: Located, outline: Outline, taken: set[int]) -> Iterator[tuple[int, int]]:
    lines, blocked = document.lines, sorted(taken)
    sections = {section.start: section for section in outline.sections}

    def free(start: int, end: int) -> bool:
        return bisect.bisect_left(blocked, start) == bisect.bisect_left(blocked, end)

    bare = [entry.start for entry in outline.entries if entry.form in ("line", "record")] + [len(lines)]

    def own_end(section: Section) -> int:
        """Where a section that can go whole ends, or 0. A bare dated line ends the text above it."""
        stop = min(section.end, bare[bisect.bisect(bare, section.start)])
        end = trimmed(lines, section.start, stop)[1]
        heads_entries = stop < section.end and end == section.start + 1
        # A heading that `update` looks for stays, and so does one that holds most of the file.
        is_frame = section.kind in ("recent", "works") or 2 * (end - section.start) > len(lines)
        return 0 if is_frame or heads_entries or not free(section.start, end) else end

    units: list[list[Block]] = [[]]
    done = 0
    for block in document.blocks:
        if block.start < done:
            continue
        if (section := sections.get(block.start)) and (done := own_end(section)):
            units += [[block._replace(end=done)], []]
        elif block.kind in ("heading", "front", "rule", "html"):
            units.append([])
        elif units[-1] and _continues(units[-1], block, lines):
            units[-1].append(block)
        else:
            units.append([block])
    for unit in filter(None, units):
        if free(unit[0].start, unit[-1].end):
            yield trimmed(lines, unit[0].start, unit[-1].end)


def undated_units(document: Located, outline: Outline, staying: Collection[int]) -> Iterator[Entry]:
    """Whole sections where they can go whole, else list items and paragraphs. None has a `staying` line."""
    taken = {at for block in _frame(document) for at in range(block.start, block.end)}
    taken.update(at for entry in outline.entries for at in range(entry.start, entry.end))
    kinds = [""] * len(document.lines)
    for section in outline.sections:
        if section.kind:
            kinds[section.start : section.end] = [section.kind] * (section.end - section.start)
    for start, end in _ranges(document, outline, taken.union(staying)):
        carried = sum(len(line) for task in open_tasks(document, start, end) for line in task)
        # A digest would have to repeat most of a task list.
        if 2 * carried < sum(map(len, document.lines[start:end])):
            rank = -start if outline.newest_first else start
            yield undated_entry(document.lines, start, end)._replace(section=kinds[start], rank=rank)
