"""Work out what is closed: by `(closes …)`, by a later plan, or by its own `Status: Superseded`.

Entries are passed as one list, and named by their index in it, since copies of a note share one id.
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memorybank.markdown.notes import FORGOTTEN, Closure, first_words
from memorybank.markdown.outline import Entry
from memorybank.words.likeness import TYPO, letter_set, likeness
from memorybank.words.normal import normal_words

_letters = functools.lru_cache(maxsize=4096)(letter_set)


class Closed(NamedTuple):
    indexes: frozenset[int]
    unmatched: list[tuple[int, Closure]]
    """Closures that match nothing, each with the index of the entry that carries it."""


def typo_likeness(quoted: str, title: str) -> float:
    """How like a closure's quoted words are to how a title begins; 0 if more than a typo differs."""
    opening = first_words(title)
    # `Step 2` is no typo for `Step 3`.
    if re.findall(r"\d+", normal_words(opening)) != re.findall(r"\d+", normal_words(quoted)):
        return 0
    score = likeness(_letters(quoted), _letters(opening))
    return score if score >= TYPO else 0


def _by_words(closure: Closure, closer: Entry, entries: Sequence[Entry]) -> str | None:
    """The id of the entry that begins most like the quoted words, and the oldest of those."""
    likely = []
    for entry in entries:
        is_earlier = (entry.date or "") <= (closer.date or "9999")
        if is_earlier and entry.id != closer.id and not entry.only_closes:
            score = typo_likeness(closure.words, entry.title)
            if score:
                likely.append((-score, entry.date or "", entry.rank, entry.id))
    return min(likely)[-1] if likely else None


def _ids_closed_by(
    closure: Closure, closer: Entry, entries: Sequence[Entry], by_id: dict[str, Entry]
) -> list[str]:
    """What a closure names: by its id, or by its words where an edit has since changed the id."""
    id = by_id[closure.id].id if closure.id in by_id else _by_words(closure, closer, entries)
    if not id:
        return []
    named = by_id[id]
    if named.form != "commit":
        return [id]
    # A commit keeps the typo, and the old id, of a note that has been mended in the bank.
    in_bank = [entry for entry in entries if entry.category == named.category and entry.form != "commit"]
    mended = _by_words(closure, closer._replace(date=named.date), in_bank)
    return [id, mended] if mended else [id]


def _is_open_again(copies: Sequence[Entry], closed_on: Sequence[str]) -> bool:
    """Whether a note was written again after it was last closed.

    Its days are replayed in turn. Within one day there is no order, so writings are counted against closures.
    """
    first_day = min(copy.date or "" for copy in copies)
    closures = Counter(max(day, first_day) for day in closed_on)
    # Copies of one day that differ in their spec are one writing.
    writings: Counter[str] = Counter()
    for (day, _), times in Counter((copy.date or "", copy.spec) for copy in copies).items():
        writings[day] = max(writings[day], times)
    is_open = False
    for day in sorted({*writings, *closures}):
        openings = writings[day] + (1 if is_open else 0)
        is_open = openings > closures[day]
    return is_open


def _oldest_first(indexes: Iterable[int], entries: Sequence[Entry]) -> list[int]:
    return sorted(indexes, key=lambda index: (entries[index].date or "", entries[index].rank))


def _superseded_plans(entries: Sequence[Entry]) -> set[int]:
    """All but the latest plan of each author and spec."""
    plans = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry.is_plan:
            plans[entry.by, entry.spec].append(index)
    superseded = set()
    for series in plans.values():
        superseded.update(_oldest_first(series, entries)[:-1])
    return superseded


def _closed_copies(copies: Iterable[int], closed_on: Sequence[str], entries: Sequence[Entry]) -> list[int]:
    """All the copies of what was closed on these days, but for the last of a note that is open again."""
    indexes = _oldest_first(copies, entries)
    is_note = bool(entries[indexes[0]].category)
    if is_note and _is_open_again([entries[index] for index in indexes], closed_on):
        return indexes[:-1]
    return indexes


def find_closed(entries: Sequence[Entry], forgotten: Collection[str] = ()) -> Closed:
    """Pass the whole bank's entries: one file may close what another holds, archived or not."""
    copies: dict[str, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        copies[entry.id].append(index)
    by_id = {alias: entry for entry in entries for alias in entry.aliases}
    by_id |= {id: entries[indexes[0]] for id, indexes in copies.items()}

    closed_on: dict[str, list[str]] = defaultdict(list)
    unmatched = []
    for index, closer in enumerate(entries):
        for closure in closer.closes:
            if closure.words == FORGOTTEN or (closure.id in forgotten and closure.id not in by_id):
                continue
            ids = _ids_closed_by(closure, closer, entries, by_id)
            if not ids:
                unmatched.append((index, closure))
            for id in ids:
                closed_on[id].append(closer.date or "")

    closed = _superseded_plans(entries)
    for id, days in closed_on.items():
        closed.update(_closed_copies(copies[id], days, entries))
    closed.update(index for index, entry in enumerate(entries) if entry.retired)
    # What was added in the body of an entry is closed with it. An outer entry comes before those in it.
    closed_ids = set(closed_on)
    for index, entry in enumerate(entries):
        if entry.within in closed_ids:
            closed.add(index)
            closed_ids.add(entry.id)
    return Closed(frozenset(closed), unmatched)
