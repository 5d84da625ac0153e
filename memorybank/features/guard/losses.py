"""What one version of a bank had and a later one has lost. Nothing here reads a file or runs git."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.features.guard.held import (
    Held,
    Holdings,
    Nature,
    digest_lines_in,
    digests_in,
    grouped,
    held_in,
    held_in_retired,
    size_of,
)
from memorybank.markdown.lines import is_prompt
from memorybank.markdown.outline import USUAL, Conventions
from memorybank.markdown.tree import Tree
from memorybank.memory.memory import with_current_ids
from memorybank.words.likeness import (
    ABSORBED,
    REDATED,
    REPEATED,
    REWORDED,
    REWRITTEN,
    Weigh,
    by_rarity,
    likeness,
    one_to_one,
    pair_set,
    share_within,
    word_set,
)
from memorybank.words.secrets import REDACTED
from memorybank.words.terms import cues, normal_words, terms, words_of

# Recognise what an agent writes in place of text that it did not copy out.
#
# [Previous content continues...]
# <!-- rest of the file unchanged -->
# ...

_MOST_WORDS = 20
_EMPHASIS = "*_`\\ "
_ELLIPSES = ("...", "…")
_OPENERS = ("[", "(", "<", "{", "/*", "（", "【")
_CLOSERS = ("]", ")", ">", "}", "*/", "）", "】")


def _is_placeholder(text: str) -> bool:
    """A short aside that names the text left out or says that it is. Plain prose must do both."""
    text = text.strip(_EMPHASIS)
    words = words_of(text)
    if not words:
        return any(ellipsis in text for ellipsis in _ELLIPSES)
    if len(words) > _MOST_WORDS:
        return False
    is_bracketed = text.startswith(_OPENERS) and text.rstrip(".").endswith(_CLOSERS) and "](" not in text
    is_aside = is_bracketed or text.startswith(("//", *_ELLIPSES)) or text.endswith(_ELLIPSES)
    signs = cues(text, "elision")
    return len(signs) >= (1 if is_aside else 2)


# Two versions of a bank side by side: which blocks went, which came, and which became which.

_MOST_CANDIDATES = 20
"""A word, a date or a spot that more new blocks share than this picks out none of them."""

Words = Mapping[Held, set[str]]


class Spot(NamedTuple):
    """Where a block stands. Text that was rewritten in place has the spot of the text that it replaced."""

    file: str
    below: str
    """The key of the nearest block above it that both versions of the file have exactly once."""


def _spots(before: Sequence[Held], now: Sequence[Held]) -> tuple[dict[Held, Spot], dict[Held, Spot]]:
    """Only in the files that differ, since no block of another has gone or come."""
    old_files, new_files = (grouped(blocks, lambda block: block.file) for blocks in (before, now))
    alike = {file for file, blocks in old_files.items() if blocks == new_files[file]}
    before = [block for block in before if block.file not in alike]
    now = [block for block in now if block.file not in alike]
    times_before = Counter(Spot(block.file, block.key) for block in before)
    times_now = Counter(Spot(block.file, block.key) for block in now)

    def spots_of(blocks: Sequence[Held]) -> dict[Held, Spot]:
        spots, spot = {}, Spot("", "")
        for block in blocks:
            if spot.file != block.file:
                spot = Spot(block.file, "")
            spots[block] = spot
            below_it = Spot(block.file, block.key)
            if times_before[below_it] == times_now[below_it] == 1:
                spot = below_it
        return spots

    return spots_of(before), spots_of(now)


def unmatched(blocks: Sequence[Held], others: Sequence[Held]) -> list[Held]:
    """The blocks that have no counterpart with the same words. Those in place are matched first."""
    spare = Counter(block.key for block in others)
    places = {(block.file, block.id, block.key) for block in others}
    found = set()
    for block in sorted(blocks, key=lambda block: (block.file, block.id, block.key) not in places):
        spare[block.key] -= 1
        if spare[block.key] < 0:
            found.add(block)
    return [block for block in blocks if block in found]


def _phrases_of(blocks: Iterable[Held]) -> set[str]:
    """Each two neighbouring words in any of the blocks."""
    phrases: set[str] = set()
    for block in blocks:
        phrases |= pair_set(block.text)
    return phrases


class Comparison:
    def __init__(self, before: Holdings, now: Holdings) -> None:
        self.before, self.now = before, now
        self.removed = unmatched(before.blocks, now.blocks)
        self.old_spots, self.new_spots = _spots(before.blocks, now.blocks)
        self._digested = pair_set("\n".join(before.digest_lines))

    @functools.cached_property
    def added(self) -> list[Held]:
        added = unmatched(self.now.blocks, self.before.blocks)
        return [block for block in added if not self.is_from_digest(block)]

    @functools.cached_property
    def written(self) -> list[Held]:
        """The added blocks that say something: no placeholder, and no template's prompt."""
        return [
            block for block in self.added if not is_prompt(block.text) and not _is_placeholder(block.text)
        ]

    def is_from_digest(self, block: Held) -> bool:
        """A digest that has lost its markers reads as new text, but is no rewording of its originals."""
        return bool(self._digested) and pair_set(block.text) <= self._digested

    def _may_be_one(self, old: Held, new: Held, score: float, weigh: Weigh) -> bool:
        """Blocks that share only some of their words need more in common: a date, a spot or a title."""
        if not old.date:
            return score >= REDATED or self.old_spots[old] == self.new_spots[new]
        if old.date == new.date:
            return True
        return score >= REDATED and likeness(word_set(old.title), word_set(new.title), weigh) >= REWORDED

    def rewordings(
        self, missing: Sequence[Held], new: Sequence[Held], words: Words, weigh: Weigh
    ) -> dict[Held, Held]:
        """For each missing block, the new one that it became, if any. No block is in two pairs."""
        index: dict[Hashable, list[Held]] = defaultdict(list)
        for block in new:
            for sign in _signs(block, self.new_spots[block], words[block]):
                index[sign].append(block)
        scored = []
        for old in missing:
            for block in _candidates(index, _signs(old, self.old_spots[old], words[old])):
                score = likeness(words[old], words[block], weigh)
                if score >= REWORDED and self._may_be_one(old, block, score, weigh):
                    scored.append((score, old, block))
        return one_to_one((old, block) for _, old, block in sorted(scored, reverse=True))


def _signs(block: Held, spot: Spot, words: set[str]) -> list[Hashable]:
    """What a block may share with its rewording."""
    return [spot, *words, *([block.date] if block.date else [])]


def _candidates(index: Mapping[Hashable, list[Held]], signs: Iterable[Hashable]) -> set[Held]:
    """The new blocks that share a telling sign, so that not every block is compared with every other."""
    found: set[Held] = set()
    for sign in signs:
        sharing = index.get(sign, [])
        if len(sharing) <= _MOST_CANDIDATES:
            found.update(sharing)
    return found


# Follow the undated text that was removed into the new version, and see of which there is no trace.

_MOST_SHRINKAGE = 2
"""A rewrite may be so many times shorter than the text that it replaces."""
_SLACK = 40
"""A block may be cut by so many words, however few that leaves."""


class Tracer:
    def __init__(self, comparison: Comparison, removed: Sequence[Held]) -> None:
        self._comparison, self._removed = comparison, removed
        self._added = [block for block in comparison.written if not block.is_heading]
        # What many blocks of these files share, as those that follow a template do, proves little.
        files = {block.file for block in removed}
        old = [block for block in comparison.before.blocks if block.file in files]
        self._words = {block: set(terms(block.text)) for block in (*old, *self._added)}
        self._weigh_words = by_rarity(self._words[block] for block in old)
        self._weigh_phrases = by_rarity(pair_set(block.text) for block in old)

    def _share_in(self, phrases: set[str], block: Held) -> float:
        return share_within(pair_set(block.text), phrases, self._weigh_phrases)

    def _words_in(self, blocks: Sequence[Held]) -> set[str]:
        return set().union(*(self._words[block] for block in blocks))

    def _reworded(self) -> Iterator[Held]:
        became = self._comparison.rewordings(self._removed, self._added, self._words, self._weigh_words)
        for old, new in became.items():
            was, now = size_of([old]), size_of([new])
            if was <= max(_MOST_SHRINKAGE * now, now + _SLACK):
                yield old

    def _worked_into_new_text(self) -> Iterator[Held]:
        """As when a paragraph is split into a list, or a list joined into a table."""
        phrases = _phrases_of(self._added)
        return (block for block in self._removed if self._share_in(phrases, block) >= ABSORBED)

    def _rewritten_as_a_passage(self) -> Iterator[Held]:
        """Blocks that gave way to about as much text on the same subject, though not one for one."""
        added_at = grouped(self._added, self._comparison.new_spots.__getitem__)
        for spot, old in grouped(self._removed, self._comparison.old_spots.__getitem__).items():
            new = added_at[spot]
            is_long_enough = size_of(old) <= _MOST_SHRINKAGE * size_of(new)
            subject_shared = likeness(self._words_in(old), self._words_in(new), self._weigh_words)
            if is_long_enough and subject_shared >= REWRITTEN:
                yield from (block for block in old if block.nature is not Nature.NOTE)

    def untraced(self) -> list[Held]:
        """The removed blocks that have not become new text."""
        traced = {*self._reworded(), *self._worked_into_new_text(), *self._rewritten_as_a_passage()}
        return [block for block in self._removed if block not in traced]

    def without_copies(self, blocks: Sequence[Held]) -> list[Held]:
        """Less those that only repeated what the bank still says elsewhere."""
        if not blocks:
            return []
        now = self._comparison.now.blocks
        phrases = _phrases_of(block for block in now if not self._comparison.is_from_digest(block))
        return [block for block in blocks if self._share_in(phrases, block) < REPEATED]


# Tell the dated entries that are lost from those that were reworded, updated, moved or worked in.
#
# What became of the body of an entry that lives on is judged further down, with the undated text.

Bodies = dict[Held, list[Held]]
"""For each entry, its own block and the undated ones in it."""


def _bodies_of(blocks: Sequence[Held]) -> Bodies:
    bodies: Bodies = {}
    entry_around: dict[str, Held | None] = {}
    for block in blocks:
        outer = entry_around.get(block.parent)
        entry = entry_around[block.id] = block if block.date else outer
        if entry:
            bodies.setdefault(entry, []).append(block)
    return bodies


def _same_date_and_title(missing: Sequence[Held], new: Sequence[Held]) -> dict[Held, Held]:
    """Where several entries have one date and title, their words must tell which is which."""
    namesakes: dict[tuple[str, str], list[Held]] = defaultdict(list)
    for entry in reversed(new):
        namesakes[entry.date, normal_words(entry.title)].append(entry)
    became = {}
    for entry in missing:
        if left := namesakes[entry.date, normal_words(entry.title)]:
            became[entry] = left.pop()
    return became


def _reworded(comparison: Comparison, missing: Sequence[Held], old: Bodies, new: Bodies) -> dict[Held, Held]:
    words = {}
    for entry, body in (*old.items(), *new.items()):
        words[entry] = word_set("\n".join(block.text for block in body))
    weigh = by_rarity(words[entry] for entry in old)
    became = comparison.rewordings(missing, list(new), words, weigh)
    taken = set(became.values())
    still_missing = [entry for entry in missing if entry not in became]
    return became | _same_date_and_title(still_missing, [entry for entry in new if entry not in taken])


def _updated_in_place(comparison: Comparison, missing: Sequence[Held]) -> Iterator[Held]:
    """The entries that said how things stood on their date, and now say how they stand on another.

        ## Current Status: Beta (2025-03-01)      becomes      ## Current Status: Released (2025-03-20)
        ## Backend (2025-03-01)                   becomes      ## Backend (2025-03-20)

    Where a file had several of the kind, it is a log, and a new entry makes up for no old one.
    """

    def subject(block: Held) -> tuple[str, str] | None:
        if block.nature is Nature.STATUS:
            return block.file, block.section
        is_titled = block.is_heading and block.title and block.nature is not Nature.NOTE
        return (block.file, normal_words(block.title)) if is_titled else None

    entries_on = Counter(map(subject, comparison.before.entries))
    rewritten = {subject(block) for block in comparison.written}
    for entry in missing:
        if subject(entry) and entries_on[subject(entry)] == 1 and subject(entry) in rewritten:
            yield entry


def _worked_in(
    comparison: Comparison, missing: Sequence[Held], old: Bodies, new: Bodies, became: dict[Held, Held]
) -> Iterator[Held]:
    """The entries whose words are still there, though no longer as an entry of their own."""
    # What a reworded entry said before is no evidence for any other, but what it has gained is.
    evidence = {block: _phrases_of([block]) for block in comparison.added}
    for was, now in became.items():
        said_before = _phrases_of(old[was])
        evidence.update((block, evidence[block] - said_before) for block in new[now] if block in evidence)
    added = set().union(*evidence.values())
    removed = set(comparison.removed)
    phrases = {entry: _phrases_of(body) for entry, body in old.items()}
    weigh = by_rarity(phrases.values())
    # A formatter that wraps text runs bare dated lines together, and so breaks phrases but keeps the order.
    run_together = "".join(block.key for block in comparison.added)
    for entry in missing:
        if all(block.key in run_together for block in old[entry]):
            yield entry
            continue
        moved = _phrases_of(block for block in old[entry] if block not in removed)
        traces = moved | (phrases[entry] & added)
        if share_within(phrases[entry], traces, weigh) >= ABSORBED:
            yield entry


def _lost_entries(comparison: Comparison) -> list[Held]:
    """The entries of which there is no trace now. Of those with one id, the first."""
    before, now = comparison.before, comparison.now
    first_with_id = {entry.id: entry for entry in reversed(before.entries)}
    ids_now = {entry.id for entry in now.entries}
    missing = [e for e in before.entries if e.id not in ids_now and first_with_id[e.id] is e]
    if not missing:
        return []
    old = _bodies_of(before.blocks)
    new = {}
    for entry, body in _bodies_of(now.blocks).items():
        if entry.id not in first_with_id and not all(map(comparison.is_from_digest, body)):
            new[entry] = body
    became = _reworded(comparison, missing, old, new)
    missing = [entry for entry in missing if entry not in became]
    if not missing:
        return []
    living = {*_updated_in_place(comparison, missing), *_worked_in(comparison, missing, old, new, became)}
    return [entry for entry in missing if entry not in living]


# Tell the undated text that is lost from what ordinary editing drops.
#
# People drop a stale line or a finished task all the time, and rewrite a status in other words. So what is
# dropped is lost only where much goes at once, or where a placeholder stands for it.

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
    return not (block.is_heading or block.date or is_prompt(block.text) or _is_placeholder(block.text))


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
        if new and size_of(old) <= _LONGEST_STATUS + _MOST_SHRINKAGE * size_of(new):
            yield from old
        else:
            passing += old
    news = [block for block in written if block.nature in (Nature.STATUS, Nature.NEWS)]
    if size_of(passing) <= _MOST_SHRINKAGE * size_of(news):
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
    with_placeholder = {block.file for block in comparison.added if _is_placeholder(block.text)}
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


def _lost_text(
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


# What one version of a bank had and a later one has lost. Nothing here reads a file or runs git.


def find_lost(
    before: Holdings, now: Holdings, forgotten: Collection[str] = (), *, minor: bool = False
) -> list[Held]:
    """The lost entries and undated blocks, in their old order. An entry stands for its body too.

    With `minor`, also the undated blocks that ordinary editing has dropped.
    """
    forgotten = with_current_ids(forgotten, before.aliases)
    # A former id stands for whatever is in its place, so it takes only what was there when it was forgotten.
    just_forgotten = set(forgotten).difference(before.forgotten)
    forgotten_entries = {entry.id for entry in before.entries if entry.id in forgotten}
    before = before.without(just_forgotten | forgotten_entries)
    now = now._replace(blocks=list(now.blocks))
    for retired in now.retired_since(before):
        now.blocks.extend(held_in_retired(retired))
        if REDACTED in retired.text:  # it no longer reads as it did
            before = before.without([retired.entry.id])

    comparison = Comparison(before, now)
    entries = _lost_entries(comparison)
    outside_them = set(before.without({entry.id for entry in entries}).blocks)
    removed = [block for block in comparison.removed if block in outside_them and not block.date]
    lost = _lost_text(comparison, removed, entries, minor=minor).union(entries)
    return [block for block in dict.fromkeys(before.blocks) if block in lost and block.id not in forgotten]


def _read(texts: Mapping[str, str], conventions: Conventions) -> tuple[Holdings, list[Held]]:
    """What the files hold by themselves, and their digests."""
    holdings = Holdings([], [])
    digests: list[Held] = []
    for path, text in sorted(texts.items()):
        tree = Tree(text, conventions, file=path)
        holdings.blocks.extend(held_in(tree, tree.ids, conventions))
        holdings.digest_lines.extend(digest_lines_in(tree))
        digests += digests_in(tree, path)
    return holdings, digests


def lost_blocks(
    before: Mapping[str, str],
    after: Mapping[str, str],
    conventions: Conventions = USUAL,
    *,
    accepted: Collection[str] = (),
    minor: bool = False,
) -> list[Held]:
    """The blocks that a change to a bank loses. `before` and `after` are its texts, by path in the bank.

    Pass all the files, since text may move from one to another. With no archives at hand, a digest stands
    for its originals, and is lost if its marker is gone. `accepted` are the ids of blocks and digests that
    may go, being archived, closed or forgotten. `minor` is as for `find_lost`.
    """
    old, old_digests = _read(before, conventions)
    new, new_digests = _read(after, conventions)
    settled = {digest.id for digest in new_digests}.union(accepted)
    lost_digests = [digest for digest in old_digests if digest.id not in settled]
    return find_lost(old, new, accepted, minor=minor) + lost_digests
