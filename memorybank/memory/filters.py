"""The filters that `log`, `context` and `search` share."""

import datetime
import re
from typing import NamedTuple

from memorybank.markdown.notes import category_named
from memorybank.markdown.outline import Entry


class Filter(NamedTuple):
    since: str = ""
    """An ISO date."""
    category: str = ""
    spec: str = ""

    def admits(self, entry: Entry) -> bool:
        if self.since and not (entry.date and entry.date >= self.since[: len(entry.date)]):
            return False
        if self.spec and self.spec not in (
            (spec := (entry.spec or "").casefold()),
            *re.split(r"[,/\s]+", spec),
        ):
            return False
        return self.category in ("", entry.category)


def make_filter(
    today: datetime.date, days: int | None = None, category: str | None = None, spec: str | None = None
) -> Filter:
    since = (
        ""
        if days is None
        else datetime.date.fromordinal(max(1, today.toordinal() - max(0, days))).isoformat()
    )
    return Filter(since, category_named(category).name if category else "", (spec or "").strip().casefold())
