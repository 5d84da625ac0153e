"""Tell the undated text that is lost from what ordinary editing drops.

People drop a stale line or a finished task all the time, and rewrite a status in other words. So what is
dropped is lost only where much goes at once, or where a placeholder stands for it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from memorybank.features.guard.comparison import Comparison
from memorybank.features.guard.dropped import MOST_SHRINKAGE, Tracer
from memorybank.features.guard.held import Held, Nature, grouped, size_of
from memorybank.features.guard.placeholders import is_placeholder
from memorybank.markdown.lines import is_prompt

# The fewest dropped words that are a loss.
_WHOLE_SECTION = 10
_PART_OF_SECTION = 40
_PART_OF_FILE = 100

_PASSING_WORD = 1 / 3
"""What a word of status or news counts for."""
_MOST = 0.6
_LONGEST_STATUS = 500
"""So many words of status may give way to a single line."""


def _is_text(block: Held) -> bool:
    """As against a heading, an entry's first line, and what only stands in for text."""
    return not (block.is_heading or block.date or is_prompt(block.text) or is_placeholder(block.text))


def _weight(blocks: Sequence[Held]) -> float:
    passing = size_of(block for block in blocks if block.nature in (Nature.STATUS, Nature.NEWS))
    return size_of(blocks) - passing + passing * _PASSING_WORD


def _status_by_kind(blocks: Sequence[Held]) -> dict[str, list[Held]]:
    status = [block for block in blocks if block.nature is Nature.STATUS]
    return grouped(status, lambda block: block.section)


def _superseded(dropped: Sequence[Held], written: Sequence[Held]) -> Iterator[Held]:
    """The status and the news of one file that newer ones have replaced, whatever their words."""
    passing = [block for block in dropped if block.nature is Nature.NEWS]
    new_status = _status_by_kind(written)
    for kind, old in _status_by_kind(dropped).items():
        new = new_status[kind]
        if new and size_of(old) <= _LONGEST_STATUS + MOST_SHRINKAGE * size_of(new):
            yield from old
        else:
            passing += old
    news = [block for block in written if block.nature in (Nature.STATUS, Nature.NEWS)]
    if size_of(passing) <= MOST_SHRINKAGE * size_of(news):
        yield from passing


def _text_within(blocks: Sequence[Held]) -> dict[str, list[Held]]:
    """By a block's id, the text that stands in it at any depth."""
    within: dict[str, list[Held]] = {}
    for block in filter(_is_text, blocks):
        for id in block.within:
            within.setdefault(id, []).append(block)
    return within


def _emptied_sections(untraced: Sequence[Held], old: Sequence[Held], now: Sequence[Held]) -> set[str]:
    """The ids of the sections that went with most of their text, or are left as a bare heading."""
    old_text, untraced_text, text_now = _text_within(old), _text_within(untraced), _text_within(now)
    filled_keys = {block.key for block in now if block.id in text_now}
    times = Counter(block.key for block in old)
    emptied = set()
    for heading in old:
        if not (heading.is_heading or heading.date) or heading.id not in untraced_text:
            continue
        # Its id changes with the headings above it. Its words still tell, unless they repeat.
        is_filled = heading.id in text_now or (heading.key in filled_keys and times[heading.key] == 1)
        if not is_filled and size_of(untraced_text[heading.id]) >= _MOST * size_of(old_text[heading.id]):
            emptied.add(heading.id)
    return emptied


def _whole_sections(dropped: Sequence[Held], emptied: set[str]) -> Iterator[Held]:
    for id, gone in _text_within(dropped).items():
        if id in emptied and _weight(gone) >= _WHOLE_SECTION:
            yield from gone


def _large_parts(dropped: Sequence[Held], old: Sequence[Held]) -> Iterator[Held]:
    """What was dropped from a section or a file in bulk. A single block is an edit, unless it is long."""
    is_most_of_file = size_of(dropped) >= _MOST * size_of(filter(_is_text, old))
    if _weight(dropped) >= (_PART_OF_SECTION if is_most_of_file else _PART_OF_FILE):
        yield from dropped
    headings = {block.id for block in old if block.is_heading}

    def nearest_heading(block: Held) -> str:
        return next((id for id in block.within if id in headings), "")

    for gone in grouped(dropped, nearest_heading).values():
        if len(gone) > 1 and _weight(gone) >= _PART_OF_SECTION:
            yield from gone


def _lost_of(dropped: Sequence[Held], untraced: Sequence[Held], comparison: Comparison) -> set[Held]:
    """`untraced` are the dropped blocks, and the copies that went with them."""

    def by_file(blocks: Sequence[Held]) -> dict[str, list[Held]]:
        return grouped(blocks, lambda block: block.file)

    old, now = by_file(comparison.before.blocks), by_file(comparison.now.blocks)
    written, untraced_in = by_file(comparison.written), by_file(untraced)
    with_placeholder = {block.file for block in comparison.added if is_placeholder(block.text)}
    lost = {block for block in dropped if block.nature is Nature.NOTE}
    for file, gone in by_file(dropped).items():
        if file in with_placeholder or not now[file]:
            lost.update(gone)
            continue
        superseded = set(_superseded(gone, written[file]))
        rest = [block for block in gone if block not in superseded]
        emptied = _emptied_sections(untraced_in[file], old[file], now[file])
        lost.update(_whole_sections(rest, emptied), _large_parts(rest, old[file]))
    return lost


def _beside_lost_entries(
    dropped: Sequence[Held], entries: Collection[Held], comparison: Comparison
) -> set[Held]:
    """What went in one cut with a lost entry, unless other text has taken its place."""
    cuts = {comparison.old_spots[entry] for entry in entries}
    cuts -= {comparison.new_spots[block] for block in comparison.written if _is_text(block)}
    return {block for block in dropped if comparison.old_spots[block] in cuts}


def _with_their_cuts(
    lost: set[Held], removed: Sequence[Held], untraced: Sequence[Held], comparison: Comparison
) -> set[Held]:
    """Also the headings, copies and prompts that went with them, so that a repair leaves no holes."""
    spots = comparison.old_spots
    cuts = {spots[block] for block in lost}
    parents = {(block.file, block.parent) for block in comparison.before.blocks}
    empty = [block for block in removed if not _is_text(block) and (block.file, block.id) not in parents]
    lost = lost | {block for block in (*untraced, *empty) if spots[block] in cuts}
    around = {(block.file, id) for block in lost for id in block.within}
    return lost | {block for block in removed if block.is_heading and (block.file, block.id) in around}


def lost_text(
    comparison: Comparison, removed: Sequence[Held], entries: Collection[Held], *, minor: bool
) -> set[Held]:
    """Which of these removed blocks are lost. `entries` are the lost entries."""
    text = list(filter(_is_text, removed))
    if not text:
        return set()
    if not minor and not entries and not _lost_of(text, text, comparison):
        return set()  # too little has gone to be worth tracing
    tracer = Tracer(comparison, text)
    untraced = tracer.untraced()
    dropped = tracer.without_copies(untraced)
    lost = _lost_of(dropped, untraced, comparison) | _beside_lost_entries(dropped, entries, comparison)
    lost = _with_their_cuts(lost, removed, untraced, comparison)
    return lost.union(dropped) if minor else lost
