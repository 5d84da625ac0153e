"""The filters that `log`, `context` and `search` share."""

import datetime
import re
from typing import NamedTuple

from memorybank.markdown.notes import category_named
from memorybank.markdown.outline import Entry


class Filter(NamedTuple):
    """An empty field admits everything."""

    since: str = ""
    """An ISO date."""
    category: str = ""
    spec: str = ""
    by: str = ""

    def admits(self, entry: Entry) -> bool:
        return (
            self.admits_date(entry.date)
            and self._admits_spec(entry.spec)
            and self.category in ("", entry.category)
            and self.by in ("", (entry.by or "").casefold())
        )

    def admits_date(self, date: str | None) -> bool:
        if not self.since:
            return True
        # An entry that names only its month may be from any day of it.
        return date is not None and date != "" and date >= self.since[: len(date)]

    def _admits_spec(self, spec: str | None) -> bool:
        """An entry may name several: `AUTH-1, AUTH-2`."""
        if not self.spec:
            return True
        named = (spec or "").casefold()
        return self.spec == named or self.spec in re.split(r"[,/\s]+", named)


EVERYTHING = Filter()


def _days_before(today: datetime.date, days: int) -> datetime.date:
    """No later than today, and no earlier than the calendar's first day."""
    return datetime.date.fromordinal(max(1, today.toordinal() - max(0, days)))


def make_filter(
    today: datetime.date,
    days: int | None = None,
    category: str | None = None,
    spec: str | None = None,
    *,
    since: datetime.date | str | None = None,
    by: str | None = None,
    date_order: str = "",
) -> Filter:
    """A filter from what the user typed. Given both `days` and `since`, the later day holds."""
    first_days = []
    if days is not None:
        first_days.append(_days_before(today, days))
    if since is not None:
        from memorybank.markdown.dates import parse_day

        first_days.append(parse_day(str(since), date_order))
    return Filter(
        since=max(first_days).isoformat() if first_days else "",
        category=category_named(category).name if category else "",
        spec=(spec or "").strip().casefold(),
        by=(by or "").strip().casefold(),
    )
