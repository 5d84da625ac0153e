"""Work out what is closed: by `(closes …)`, or by a later plan."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memorybank.markdown.notes import FORGOTTEN, Closure, first_words
from memorybank.markdown.outline import Entry
from memorybank.words.likeness import TYPO, letter_set, likeness
from memorybank.words.normal import normal_words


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


_letters = functools.lru_cache(maxsize=4096)(letter_set)


def _by_words(closure: Closure, closer: Entry, entries: Sequence[Entry]) -> str | None:
    """The id of the entry that begins most like the quoted words, and the oldest of those."""
    likely = []
    for entry in entries:
        is_earlier = (entry.date or "") <= (closer.date or "9")
        if is_earlier and entry.id != closer.id and not entry.only_closes:
            score = typo_likeness(closure.words, entry.title)
            if score:
                likely.append((-score, entry.date or "", entry.rank, entry.id))
    return min(likely)[-1] if likely else None


def _is_open_again(copies: Sequence[Entry], closed_on: Sequence[str]) -> bool:
    """Replay a note's days. Within one day there is no order, so writings are counted against closures."""
    first = min(copy.date or "" for copy in copies)
    closures = Counter(max(day, first) for day in closed_on)
    writings: Counter[str] = Counter()
    for (day, _), times in Counter((copy.date or "", copy.spec) for copy in copies).items():
        writings[day] = max(writings[day], times)
    is_open = False
    for day in sorted({*writings, *closures}):
        is_open = is_open + writings[day] > closures[day]
    return is_open


def find_closed(entries: Sequence[Entry], forgotten: Collection[str] = ()) -> Closed:
    """Pass the whole bank's entries: one file may close what another holds, archived or not."""

    def age(index: int) -> tuple[str, int]:
        return entries[index].date or "", entries[index].rank

    copies: dict[str, list[int]] = defaultdict(list)
    plans: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        copies[entry.id].append(index)
        if entry.is_plan:
            plans[entry.by, entry.spec].append(index)

    closed_on: dict[str, list[str]] = defaultdict(list)
    unmatched = []
    for index, entry in enumerate(entries):
        for closure in entry.closes:
            if closure.words == FORGOTTEN or (closure.id not in copies and closure.id in forgotten):
                continue
            if id := closure.id if closure.id in copies else _by_words(closure, entry, entries):
                closed_on[id].append(entry.date or "")
            else:
                unmatched.append((index, closure))
            # A commit keeps the typo, and the old id, of a note that has been mended in the bank.
            if id and (named := entries[copies[id][0]]).form == "commit":
                alike = [e for e in entries if e.category == named.category and e.form != "commit"]
                if mended := _by_words(closure, entry._replace(date=named.date), alike):
                    closed_on[mended].append(entry.date or "")

    closed = {index for series in plans.values() for index in sorted(series, key=age)[:-1]}
    for id, days in closed_on.items():
        indexes = sorted(copies[id], key=age)
        reopened = entries[indexes[0]].category and _is_open_again([entries[i] for i in indexes], days)
        closed.update(indexes[:-1] if reopened else indexes)
    return Closed(frozenset(closed), unmatched)
