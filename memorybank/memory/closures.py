"""Work out what is closed: by `(closes …)`, by a later plan or result, or by its own `Status: Superseded`.

Entries are passed as one list, and named by their index in it, since copies of a note share one id.
"""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import How, Retired
from memorybank.markdown.notes import FORGOTTEN, Closure, first_words, share_a_spec
from memorybank.markdown.outline import Entry, recency
from memorybank.words.likeness import TYPO, letter_set, likeness
from memorybank.words.terms import exact_words, normal_words

_letters = functools.lru_cache(maxsize=4096)(letter_set)
_FIRST = -(10**12)
"""A `rank` below that of any entry."""


class Closed(NamedTuple):
    indexes: frozenset[int]
    unmatched: list[tuple[int, Closure]]
    """Closures that match nothing, each with the index of the entry that carries it."""
    closer_of: dict[str, Entry]
    """By id, the entry that has closed it."""


def typo_likeness(quoted: str, title: str) -> float:
    """How like a closure's quoted words are to how a title begins; 0 if more than a typo differs."""
    opening = first_words(title)
    # `Step 2` is no typo for `Step 3`.
    if re.findall(r"\d+", normal_words(opening)) != re.findall(r"\d+", normal_words(quoted)):
        return 0
    score = likeness(_letters(quoted), _letters(opening))
    return score if score >= TYPO else 0


def _by_words(closure: Closure, closer: Entry, entries: Sequence[Entry]) -> list[str]:
    """The id of the entry that begins most like the quoted words, and the oldest of those, if any."""
    likely = []
    for entry in entries:
        is_earlier = (entry.date or "") <= (closer.date or "9999")
        is_of_another = closer.spec and entry.spec and not share_a_spec(closer.spec, entry.spec)
        if is_earlier and entry.id != closer.id and not (entry.only_closes or is_of_another):
            score = typo_likeness(closure.words, entry.title)
            if score:
                likely.append((-score, entry.date or "", entry.rank, entry.id))
    return [min(likely)[-1]] if likely else []


def _by_former_id(closure: Closure, closer: Entry, entries: Iterable[Entry]) -> list[Entry]:
    """The notes that an earlier release knew by this id, and that were there to be closed.

    It gave one id to notes that differ in their spec or in the case of code. The closure's own words and
    spec say which was meant.
    """
    day = closer.date or "9999"
    meant = [entry for entry in entries if (entry.date or "") <= day and entry.former_id == closure.id]
    meant = [entry for entry in meant if first_words(entry.title) == closure.words] or meant
    meant = [entry for entry in meant if entry.spec == closer.spec] or meant
    return [entry for entry in meant if (entry.date or "") < day] or meant[:1]


def _may_be_closed_by(entry: Entry, closure: Closure, closer: Entry) -> bool:
    """False for a note that was written later, or in another case, and has another's former id as its own."""
    is_quoted = not closure.words or exact_words(first_words(entry.title)) == exact_words(closure.words)
    return not entry.category or (is_quoted and (entry.date or "") <= (closer.date or "9999"))


def _ids_closed_by(
    closure: Closure,
    closer: Entry,
    entries: Sequence[Entry],
    retired: Sequence[Entry],
    by_id: dict[str, Entry],
) -> list[str]:
    """What a closure names: by its id, or by its words where an edit has since changed the id."""
    exact = by_id.get(closure.id)
    if exact and _may_be_closed_by(exact, closure, closer):
        ids = [exact.id]
    elif former := _by_former_id(closure, closer, [*retired, *entries]):
        ids = list(dict.fromkeys(by_id[entry.id].id for entry in former))
    else:
        ids = [exact.id] if exact else _by_words(closure, closer, entries)
    for named in [by_id[id] for id in ids if id in by_id and by_id[id].form == "commit"]:
        # A commit keeps the typo, and the old id, of a note that has been mended in the bank.
        in_bank = [entry for entry in entries if entry.category == named.category and entry.form != "commit"]
        ids += _by_words(closure, closer._replace(date=named.date, spec=named.spec), in_bank)
    return ids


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


def _past_plans(entries: Sequence[Entry], results: Iterable[Entry]) -> dict[int, Entry]:
    """Each plan that is past, with the next plan of its author and spec, or else their next result.

    Within one day there is no order, so there `mb update` writes a `(closes …)` on the result.
    """
    results_of = defaultdict(list)
    for result in results:
        results_of[result.by, result.spec].append(result)
    plans = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry.is_plan:
            plans[entry.by, entry.spec].append(index)
    past: dict[int, Entry] = {}
    for attribution, series in plans.items():
        ordered = _oldest_first(series, entries)
        past |= {plan: entries[following] for plan, following in itertools.pairwise(ordered)}
        day = entries[ordered[-1]].date or ""
        if later := [result for result in results_of[attribution] if (result.date or "") > day]:
            past[ordered[-1]] = min(later, key=recency)
    return past


def _closed_copies(copies: Iterable[int], closed_on: Sequence[str], entries: Sequence[Entry]) -> list[int]:
    """All copies of what was closed on these days, but for the last of a note or plan that is open again."""
    indexes = _oldest_first(copies, entries)
    can_reopen = bool(indexes) and (bool(entries[indexes[0]].category) or entries[indexes[0]].is_plan)
    if can_reopen and _is_open_again([entries[index] for index in indexes], closed_on):
        return indexes[:-1]
    return indexes


def _by_id(entries: Sequence[Entry], retired: Sequence[Retired]) -> dict[str, Entry]:
    """What each id means to a closure. That of an edited entry means its present wording."""
    by_id = {alias: entry for entry in entries for alias in entry.aliases}
    by_id |= {entry.id: entry for entry in reversed(entries)}
    successors = {
        each.entry.id: each.retirement.successor for each in retired if each.retirement.how == How.EDITED
    }
    later = {}
    for each in retired:
        id, passed = each.entry.id, set()
        while id not in by_id and id in successors and id not in passed:
            passed.add(id)
            id = successors[id]
        successor = by_id.get(id)
        if passed and each.entry.category and not (successor or each.retirement.ids):  # a former id
            successor = next((entry for entry in entries if entry.former_id == id), None)
        later[each.entry.id] = successor or each.entry
    return later | by_id


def _retired_closers(retired: Iterable[Retired], by_id: dict[str, Entry]) -> Iterator[Entry]:
    """What an entry closed stays closed when the entry is closed or edited. Only an undo reopens it."""
    for each in retired:
        entry, retirement = each.entry, each.retirement
        if retirement.how == How.EDITED:
            carried_on = by_id[entry.id].closes
            yield entry._replace(closes=tuple(c for c in entry.closes if c not in carried_on))
        elif retirement.how not in (How.UNDONE, How.DUPLICATE):
            plans = (Closure(id, "") for id in retirement.superseded.split() if id in by_id)
            yield entry._replace(closes=(*entry.closes, *plans))


def find_closed(
    entries: Sequence[Entry], forgotten: Collection[str] = (), retired: Sequence[Retired] = ()
) -> Closed:
    """Pass the whole bank's entries: one file may close what another holds, archived or not."""
    by_id = _by_id(entries, retired)
    closers = [*entries, *_retired_closers(retired, by_id)]
    closed_on: dict[str, list[str]] = defaultdict(list)
    retired_entries = [each.entry for each in retired]
    closer_of = {}
    unmatched = []
    for index, closer in enumerate(closers):
        for closure in closer.closes:
            if closure.words == FORGOTTEN or (closure.id in forgotten and closure.id not in by_id):
                continue
            ids = _ids_closed_by(closure, closer, entries, retired_entries, by_id)
            if not ids and index < len(entries):
                unmatched.append((index, closure))
            for id in ids:
                closed_on[id].append(closer.date or "")
                closer_of[id] = closer

    # A copy that left the file after it was closed still answers for that closure.
    swept = [each.entry._replace(rank=_FIRST) for each in retired if each.retirement.how == How.SWEPT]
    writings = [*entries, *swept]
    copies: dict[str, list[int]] = defaultdict(list)
    for index, entry in enumerate(writings):
        copies[entry.id].append(index)

    past_plans = _past_plans(entries, (closer for closer in closers if closer.is_result))
    closer_of = {entries[index].id: later for index, later in past_plans.items()} | closer_of
    closed = set(past_plans)
    for id, days in closed_on.items():
        closed.update(index for index in _closed_copies(copies[id], days, writings) if index < len(entries))
    closed.update(index for index, entry in enumerate(entries) if entry.retired)
    # What was added in the body of an entry is closed with it. An outer entry comes before those in it.
    closed_ids = set(closed_on)
    for index, entry in enumerate(entries):
        if entry.within in closed_ids:
            closed.add(index)
            closed_ids.add(entry.id)
    return Closed(frozenset(closed), unmatched, closer_of)
