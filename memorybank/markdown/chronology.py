"""Which way a run of entries reads: oldest first or newest first."""

import datetime
import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.markdown.outline import Digest, Entry


class _Dated(NamedTuple):
    start: int
    date: str
    is_entry: bool
    """A digest is older than the entries of its last day."""
    time: str

    def is_newer_than(self, other: "_Dated") -> bool:
        if (self.date, self.is_entry) != (other.date, other.is_entry):
            return (self.date, self.is_entry) > (other.date, other.is_entry)
        return bool(other.time) and self.time > other.time


def runs_newest_first(entries: Sequence[Entry], digests: Sequence[Digest] = ()) -> bool | None:
    """What most neighbours say, or None where they say nothing. An addition to an old entry has no say."""
    dated = [
        _Dated(entry.start, entry.date, True, entry.time)
        for entry in entries
        if entry.date and not entry.within
    ]
    dated += [_Dated(digest.start, digest.last_date, False, "") for digest in digests if digest.last_date]
    balance = 0
    for above, below in itertools.pairwise(sorted(dated)):
        if above.is_newer_than(below):
            balance += 1
        elif below.is_newer_than(above):
            balance -= 1
    return balance > 0 if balance else None


def digests_beside(
    siblings: Sequence[Entry], digests: Sequence[Digest], start: int, end: int
) -> list[Digest]:
    """The digests between two lines that stand in for entries like these."""
    levels = {entry.level for entry in siblings}
    return [digest for digest in digests if start <= digest.start < end and digest.level in levels]


def ranked(entries: Sequence[Entry], digests: Sequence[Digest], ends: dict[int, int]) -> list[Entry]:
    """The entries with their `rank`. `ends` maps the first line of each section to its end."""
    siblings: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        siblings[entry.under].append(entry)
    in_file = runs_newest_first(entries, digests)
    in_section = {
        under: runs_newest_first(group, digests_beside(group, digests, under, ends[under]))
        for under, group in siblings.items()
    }

    def rank(entry: Entry) -> int:
        newest_first = in_section[entry.under]
        if newest_first is None:  # in such a section `update` appends
            newest_first = bool(in_file) and not entry.own
        return -entry.start if newest_first else entry.start

    return [entry._replace(rank=rank(entry)) for entry in entries]


def latest_day(today: datetime.date) -> str:
    """The last date that is not in the future, with a day's grace for a teammate's time zone."""
    return (today + datetime.timedelta(days=1)).isoformat()


def recency(entry: Entry) -> tuple[str, bool, int]:
    """A key that sorts the entries of one file from oldest to newest."""
    return entry.date or "", entry.section == "recent", entry.rank
