"""Tell the entries that are gone from those that were moved, reworded or worked into other text."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.notes import normal_words

_REWORDED = 0.3
"""The likeness at which a new entry of the same date is the old one in other words."""
_REDATED = 0.6
"""The same for a new entry that has the title but not the date."""
_ABSORBED = 0.75
"""The share of an entry's phrases that new text must have for it to live on there."""


class Held(NamedTuple):
    """A dated entry, live or archived."""

    id: str
    file: str
    line: int
    """From 1. For an archived entry, the line of its digest."""
    date: str
    title: str
    body: str
    """Its own lines after the first, without the entries nested in it."""


class Holdings(NamedTuple):
    entries: list[Held]
    prose: list[str]
    """Every other line, but for those of digests."""
    digests: list[str]


def words_of(text: str) -> list[str]:
    """In scripts that have no spaces, each character counts as a word."""
    return re.findall(r"[^\W\u2e80-\ud7ff]+|\w", text.casefold())


def phrases_of(text: str) -> set[str]:
    """Each two neighbouring words, or the only word."""
    words = words_of(text)
    return {f"{one} {other}" for one, other in itertools.pairwise(words)} or set(words)


def _text(entry: Held) -> str:
    return f"{entry.title}\n{entry.body}"


def _is_within(entry: Held, phrases: set[str]) -> bool:
    return bool(phrases) and all(phrases_of(line) <= phrases for line in _text(entry).splitlines())


def _scale(sets: Iterable[set[str]]) -> Callable[[set[str]], float]:
    """Weighs words by their rarity, since entries that follow a template are alike in all the rest."""
    counts = Counter(itertools.chain.from_iterable(sets))
    return lambda words: sum(1 / (counts[word] or 1) for word in words)


def _rewordings(
    old: Sequence[Held], missing: Sequence[Held], new: Sequence[Held]
) -> Iterator[tuple[Held, Held]]:
    """Pairs of a missing entry and the new one that it became. No entry is in two pairs."""
    words = {entry: set(words_of(_text(entry))) for entry in (*old, *new)}
    weight = _scale(words[entry] for entry in old)
    alike: dict[str, list[Held]] = defaultdict(list)
    for entry in new:
        alike[entry.date].append(entry)
        alike[normal_words(entry.title)].append(entry)
    scored = []
    for was in missing:
        title = normal_words(was.title)
        for now in dict.fromkeys((*alike[was.date], *alike[title])):
            likeness = 2 * weight(words[was] & words[now]) / (weight(words[was]) + weight(words[now]) or 1)
            if (now.date, normal_words(now.title)) == (was.date, title):
                scored.append((1 + likeness, was, now))
            elif likeness >= (_REWORDED if now.date == was.date else _REDATED):
                scored.append((likeness, was, now))
    taken: set[Held] = set()
    for _, was, now in sorted(scored, reverse=True):
        if was not in taken and now not in taken:
            taken |= {was, now}
            yield was, now


def find_lost(before: Holdings, now: Holdings, forgotten: Collection[str] = ()) -> list[Held]:
    """The entries that were there before and of which there is no trace now."""
    old, present = ({entry.id: entry for entry in reversed(side.entries)} for side in (before, now))
    missing = [e for e in before.entries if old[e.id] is e and e.id not in present and e.id not in forgotten]
    if not missing:
        return []
    # A digest that has lost its markers reads as new entries, but is no rewording of its originals.
    quoted = phrases_of("\n".join(before.digests))
    new = [entry for entry in present.values() if entry.id not in old and not _is_within(entry, quoted)]
    became = dict(_rewordings(list(old.values()), missing, new))
    # What a reworded entry said before is no evidence for any other, but what it has gained is.
    known = {entry: phrases_of(_text(was)) for was, entry in became.items()}
    added = phrases_of("\n".join((Counter(now.prose) - Counter(before.prose + before.digests)).elements()))
    added = added.union(*(phrases_of(_text(entry)) - known.get(entry, set()) for entry in new))
    phrases = {entry: phrases_of(_text(entry)) for entry in old.values()}
    weight = _scale(phrases.values())
    return [
        entry
        for entry in missing
        if entry not in became and weight(phrases[entry] & added) < _ABSORBED * (weight(phrases[entry]) or 1)
    ]


def only_inserted(before: str, now: str) -> bool:
    """Whether every line is still there, in order."""
    rest = (line.rstrip() for line in now.splitlines())
    return all(line.rstrip() in rest for line in before.splitlines())
