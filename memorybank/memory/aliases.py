"""Follow an id that the first release gave to the entries that now have its text. See `Entry.aliases`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from memorybank.markdown.outline import Entry


def alias_table(entries: Iterable[Entry]) -> dict[str, list[str]]:
    """For each alias, the id of its entry, and then those of the additions that used to be part of it."""
    ids, aliased = set(), {}
    additions = defaultdict(list)
    for entry in entries:
        ids.add(entry.id)
        for alias in entry.aliases:
            aliased[alias] = entry.id
        if entry.within:
            additions[entry.within].append(entry.id)
    return {alias: [id, *additions[id]] for alias, id in aliased.items() if alias not in ids}


def with_current_ids(ids: Collection[str], table: Mapping[str, Sequence[str]]) -> frozenset[str]:
    """The ids, and all that the aliases among them stand for."""
    return frozenset(ids).union(*(table.get(id, ()) for id in ids))
