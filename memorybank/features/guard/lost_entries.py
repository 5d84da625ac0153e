"""Tell the dated entries that are lost from those that were reworded, updated, moved or worked in.

What became of the body of an entry that lives on is for lost_text.py to say.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from memorybank.features.guard.comparison import Comparison, phrases_of
from memorybank.features.guard.held import Held, Nature
from memorybank.words.likeness import ABSORBED, by_rarity, share_within, word_set
from memorybank.words.terms import normal_words

Bodies = dict[Held, list[Held]]
"""For each entry, its own block and the undated ones in it."""


def bodies_of(blocks: Sequence[Held]) -> Bodies:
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
    evidence = {block: phrases_of([block]) for block in comparison.added}
    for was, now in became.items():
        said_before = phrases_of(old[was])
        evidence.update((block, evidence[block] - said_before) for block in new[now] if block in evidence)
    added = set().union(*evidence.values())
    removed = set(comparison.removed)
    phrases = {entry: phrases_of(body) for entry, body in old.items()}
    weigh = by_rarity(phrases.values())
    # A formatter that wraps text runs bare dated lines together, and so breaks phrases but keeps the order.
    run_together = "".join(block.key for block in comparison.added)
    for entry in missing:
        if all(block.key in run_together for block in old[entry]):
            yield entry
            continue
        moved = phrases_of(block for block in old[entry] if block not in removed)
        traces = moved | (phrases[entry] & added)
        if share_within(phrases[entry], traces, weigh) >= ABSORBED:
            yield entry


def lost_entries(comparison: Comparison) -> list[Held]:
    """The entries of which there is no trace now. Of those with one id, the first."""
    before, now = comparison.before, comparison.now
    first_with_id = {entry.id: entry for entry in reversed(before.entries)}
    ids_now = {entry.id for entry in now.entries}
    missing = [e for e in before.entries if e.id not in ids_now and first_with_id[e.id] is e]
    if not missing:
        return []
    old = bodies_of(before.blocks)
    new = {}
    for entry, body in bodies_of(now.blocks).items():
        if entry.id not in first_with_id and not all(map(comparison.is_from_digest, body)):
            new[entry] = body
    became = _reworded(comparison, missing, old, new)
    missing = [entry for entry in missing if entry not in became]
    if not missing:
        return []
    living = {*_updated_in_place(comparison, missing), *_worked_in(comparison, missing, old, new, became)}
    return [entry for entry in missing if entry not in living]
