"""What one version of a bank had and a later one has lost. Nothing here reads a file or runs git."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.bank.roles import role_named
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
from memorybank.markdown.outline import USUAL, Conventions, is_home_for
from memorybank.markdown.tree import Tree
from memorybank.memory.memory import with_current_ids
from memorybank.words.languages import phrases
from memorybank.words.likeness import (
    REDATED,
    REPEATED,
    REWORDED,
    SAME_SUBJECT,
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
    old_files, new_files = _by_file(before), _by_file(now)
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


def _terms_of(blocks: Iterable[Held]) -> set[str]:
    return {term for block in blocks for term in terms(block.text)}


def _by_file(blocks: Iterable[Held]) -> dict[str, list[Held]]:
    return grouped(blocks, lambda block: block.file)


class FileVersions(NamedTuple):
    """The blocks of one file."""

    before: list[Held]
    now: list[Held]
    added: list[Held]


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

    @functools.cached_property
    def new_terms(self) -> set[str]:
        return _terms_of(self.written)

    @functools.cached_property
    def files(self) -> dict[str, FileVersions]:
        """By its path, each file that the earlier version had."""
        before, now, added = map(_by_file, (self.before.blocks, self.now.blocks, self.added))
        return {path: FileVersions(blocks, now[path], added[path]) for path, blocks in before.items()}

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


# Tell the dated entries that are lost from those that were reworded, updated, moved or worked in.
#
# What became of the body of an entry that lives on is judged further down, with the undated text.

_TELLING_WORDS = 4
"""Fewer rare words than this may turn up in new text by chance."""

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


def _is_dated_item(entry: Held) -> bool:
    """A task or issue with a date, such as `- Login hangs (2025-03-01)`. A log's lines open with theirs."""
    return _is_live_state(entry) and not entry.is_heading and not entry.key.lstrip("[(")[:1].isdigit()


def _subject(block: Held) -> tuple[str, str] | None:
    """What a block says the state of: its kind of section, or else its heading."""
    if block.section and _is_live_state(block):
        return block.file, block.section
    is_titled = block.is_heading and block.title and block.nature is not Nature.NOTE
    return (block.file, normal_words(block.title)) if is_titled else None


def _updated_in_place(comparison: Comparison, missing: Sequence[Held]) -> set[Held]:
    """The entries that said how things stood on their date, where the file now says how they stand.

        ## Current Status: Beta (2025-03-01)      becomes      ## Current Status: Released
        ## Backend (2025-03-01)                   becomes      ## Backend (2025-03-20)

    Where a file had several days on one subject it is a log, and a new entry makes up for no old one.
    The dated lines under such a heading are part of it.
    """
    dated_headings = {entry.id for entry in comparison.before.entries if entry.is_heading}
    days_of = defaultdict(set)
    for entry in comparison.before.entries:
        if entry.is_heading or dated_headings.isdisjoint(entry.within):
            days_of[_subject(entry)].add(entry.date)
    rewritten = {_subject(block) for block in comparison.written} - {None}
    return {entry for entry in missing if _subject(entry) in rewritten and len(days_of[_subject(entry)]) == 1}


def _worked_in(comparison: Comparison, missing: Sequence[Held], old: Bodies) -> Iterator[Held]:
    """The entries whose words are still there, though no longer as an entry of their own."""
    removed = set(comparison.removed)
    words = {entry: _terms_of(body) for entry, body in old.items()}
    weigh = by_rarity(words.values())
    # A formatter that wraps text runs bare dated lines together, but keeps their order.
    run_together = "".join(block.key for block in comparison.added)
    for entry in missing:
        moved = _terms_of(block for block in old[entry] if block not in removed)
        traces = moved | (words[entry] & comparison.new_terms)
        is_retold = weigh(traces) >= max(_TELLING_WORDS, SAME_SUBJECT * weigh(words[entry]))
        if is_retold or all(block.key in run_together or block not in removed for block in old[entry]):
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
    missing = [entry for entry in missing if not _is_dated_item(entry)]
    living = {*_updated_in_place(comparison, missing), *_worked_in(comparison, missing, old)}
    return [entry for entry in missing if entry not in living]


# Tell the undated text that is lost from what ordinary editing drops.
#
# People rewrite a status, drop a stale line and clear finished tasks all the time. So text that has left no
# trace is lost only where much of it goes at once, or where a placeholder stands for it.

# The fewest dropped words that are a loss.
_WHOLE_SECTION = 10
_MOST_OF_SECTION = 40
_PART_OF_FILE = 200
_LEFT_OF_FILE = 0.2
"""In a file that is cut to less than this share, undated news and tasks count too."""


_KNOWLEDGE = ("decided", "constraints", "principles", "gotchas", "lessons")
"""The kinds of section in which a new item makes up for no old one."""


def _is_text(block: Held) -> bool:
    """As against a heading, an entry's first line, and what only stands in for text."""
    return not (block.is_heading or block.date or is_prompt(block.text) or _is_placeholder(block.text))


@functools.cache
def _is_list_of_work(path: str) -> bool:
    """As `tasks.md`, `knownIssues.md` and `plans/login.md` are."""
    return not phrases("file.work").isdisjoint(words_of(re.sub("(?<=[a-z])(?=[A-Z])", " ", path)))


def _is_live_state(block: Held) -> bool:
    """Whether it says where the work stands. A decision is served with that, but is meant to last."""
    says_so = block.nature is Nature.STATUS or block.section in ("open", "issues", "left")
    is_work = _is_list_of_work(block.file) and not block.date and block.section not in _KNOWLEDGE
    return (says_so or is_work) and block.nature is not Nature.NOTE


def _not_reworded(comparison: Comparison, removed: Sequence[Held]) -> list[Held]:
    """The blocks of whose rare words the new text has too few."""
    files = {block.file for block in removed}
    old = {block: _terms_of([block]) for block in comparison.before.blocks if block.file in files}
    weigh = by_rarity(old.values())
    return [block for block in removed if share_within(old[block], comparison.new_terms, weigh) < REWORDED]


def _without_copies(comparison: Comparison, blocks: Sequence[Held]) -> list[Held]:
    """Less those that only repeated what the bank still says elsewhere."""
    if not blocks:
        return []
    still_said = _phrases_of(block for block in comparison.now.blocks if not comparison.is_from_digest(block))
    return [block for block in blocks if share_within(pair_set(block.text), still_said) < REPEATED]


def _text_by_section(blocks: Iterable[Held], among: Iterable[Held]) -> dict[Held, list[Held]]:
    """For each heading or entry `among` a file's blocks, those of the blocks that are text under it."""
    headings = {block.id: block for block in among if block.is_heading or block.date}
    within: dict[Held, list[Held]] = defaultdict(list)
    for block in filter(_is_text, blocks):
        for id in block.within:
            if id in headings:
                within[headings[id]].append(block)
    return within


def _lost_sections(comparison: Comparison, dropped: Sequence[Held], file: FileVersions) -> Iterator[Held]:
    """The lasting text of each section that has lost most of it, unless that was rewritten in place."""
    logs = {block.id for block in file.before if block.is_heading and is_home_for("decided", block.text)}
    lasting = [
        block for block in dropped if block.nature is Nature.LASTING or logs.intersection(block.within)
    ]
    old_text = _text_by_section(file.before, file.before)
    size_now = {heading.key: size_of(text) for heading, text in _text_by_section(file.now, file.now).items()}
    rewritten = {comparison.new_spots[block] for block in file.added if _is_text(block)}
    for heading, gone in _text_by_section(lasting, file.before).items():
        half = size_of(old_text[heading]) / 2
        is_knowledge = heading.section in _KNOWLEDGE or heading.id in logs
        if size_now.get(heading.key, 0) >= half and not is_knowledge:
            continue
        is_cut_out = len(gone) == len(old_text[heading]) and comparison.old_spots[gone[0]] not in rewritten
        if size_of(gone) >= (_WHOLE_SECTION if is_cut_out else max(_MOST_OF_SECTION, half)):
            yield from gone


def _lost_in_file(comparison: Comparison, dropped: Sequence[Held], file: FileVersions) -> Iterator[Held]:
    is_emptied = not any(_is_text(block) or block.date for block in file.now)
    if is_emptied or any(_is_placeholder(block.text) for block in file.added):
        yield from dropped
        return
    past = [block for block in dropped if not _is_live_state(block)]
    yield from (block for block in past if block.nature is Nature.NOTE)
    yield from _lost_sections(comparison, past, file)

    size, size_before = size_of(past), size_of(file.before)
    is_active_context = role_named(dropped[0].file.rpartition("/")[2]) == "activeContext"
    is_replaced = size <= size_of(file.added) and size <= size_before / 2
    if size >= _MOST_OF_SECTION and size_of(file.now) < _LEFT_OF_FILE * size_before:
        yield from dropped
    elif size >= _PART_OF_FILE and not (is_replaced or is_active_context):
        yield from past


def _with_their_cuts(comparison: Comparison, lost: set[Held], gone: Sequence[Held]) -> set[Held]:
    """Also what went in one cut with them, and the headings above them, so that a repair leaves no holes."""
    spots = comparison.old_spots
    cuts = {spots[block] for block in lost if not block.date}
    replaced = {comparison.new_spots[block] for block in comparison.written if _is_text(block)}
    cuts |= {spots[block] for block in lost if block.date} - replaced
    parents = {(block.file, block.parent) for block in comparison.before.blocks}
    leaves = [block for block in gone if _is_text(block) or (block.file, block.id) not in parents]
    lost = lost | {block for block in leaves if spots[block] in cuts}
    around = {(block.file, id) for block in lost if not block.date for id in block.within}
    return lost | {block for block in gone if block.is_heading and (block.file, block.id) in around}


def _lost_with(comparison: Comparison, entries: Collection[Held], *, minor: bool) -> set[Held]:
    """The lost entries, and the undated blocks outside them that are lost too."""
    outside = set(comparison.before.without({entry.id for entry in entries}).blocks)
    removed = [block for block in comparison.removed if block in outside and not block.date]
    text = list(filter(_is_text, removed))
    if not text:
        return set(entries)
    not_reworded = _not_reworded(comparison, text)
    dropped = _without_copies(comparison, not_reworded)
    lost = set(entries)
    for path, in_file in _by_file(dropped).items():
        lost.update(_lost_in_file(comparison, in_file, comparison.files[path]))
    gone = [*not_reworded, *(block for block in removed if not _is_text(block))]
    return _with_their_cuts(comparison, lost, gone).union(dropped if minor else ())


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
    lost = _lost_with(comparison, _lost_entries(comparison), minor=minor)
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
