"""Tell the entries that are gone from those that were moved, reworded or worked into other text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memorybank.words.likeness import (
    ABSORBED,
    REDATED,
    REWORDED,
    by_rarity,
    likeness,
    pair_set,
    share_within,
    word_set,
)
from memorybank.words.normal import normal_words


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


def _text(entry: Held) -> str:
    return f"{entry.title}\n{entry.body}"


def _is_within(entry: Held, phrases: set[str]) -> bool:
    return bool(phrases) and all(pair_set(line) <= phrases for line in _text(entry).splitlines())


def _rewordings(
    old: Sequence[Held], missing: Sequence[Held], new: Sequence[Held]
) -> Iterator[tuple[Held, Held]]:
    """Pairs of a missing entry and the new one that it became. No entry is in two pairs."""
    words = {entry: word_set(_text(entry)) for entry in (*old, *new)}
    weight = by_rarity(words[entry] for entry in old)
    alike: dict[str, list[Held]] = defaultdict(list)
    for entry in new:
        alike[entry.date].append(entry)
        alike[normal_words(entry.title)].append(entry)
    scored = []
    for was in missing:
        title = normal_words(was.title)
        for now in dict.fromkeys((*alike[was.date], *alike[title])):
            score = likeness(words[was], words[now], weight)
            if (now.date, normal_words(now.title)) == (was.date, title):
                scored.append((1 + score, was, now))
            elif score >= (REWORDED if now.date == was.date else REDATED):
                scored.append((score, was, now))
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
    quoted = pair_set("\n".join(before.digests))
    new = [entry for entry in present.values() if entry.id not in old and not _is_within(entry, quoted)]
    became = dict(_rewordings(list(old.values()), missing, new))
    # What a reworded entry said before is no evidence for any other, but what it has gained is.
    known = {entry: pair_set(_text(was)) for was, entry in became.items()}
    added = pair_set("\n".join((Counter(now.prose) - Counter(before.prose + before.digests)).elements()))
    added = added.union(*(pair_set(_text(entry)) - known.get(entry, set()) for entry in new))
    phrases = {entry: pair_set(_text(entry)) for entry in old.values()}
    weight = by_rarity(phrases.values())
    return [
        entry
        for entry in missing
        if entry not in became and share_within(phrases[entry], added, weight) < ABSORBED
    ]


def only_inserted(before: str, now: str) -> bool:
    """Whether every line is still there, in order."""
    rest = (line.rstrip() for line in now.splitlines())
    return all(line.rstrip() in rest for line in before.splitlines())
