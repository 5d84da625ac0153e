"""Keep track of the sections while walking down a text."""

from memorybank.markdown.outline import Section
from memorybank.markdown.spans import Span


class SectionStack:
    """The sections found so far, and those of them that the walk is still in."""

    def __init__(self, line_count: int) -> None:
        self.all: list[Section] = []
        self._open: list[int] = []
        self._line_count = line_count

    @property
    def innermost(self) -> Section | None:
        return self.all[self._open[-1]] if self._open else None

    @property
    def nearest_kind(self) -> str:
        kinds = (self.all[index].kind for index in reversed(self._open))
        return next(filter(None, kinds), "")

    def open(self, heading: Span, kind: str, date: str | None = None) -> None:
        self._open.append(len(self.all))
        self.all.append(Section(heading.start, self._line_count, heading.level, heading.text, kind, date))

    def close_at(self, heading: Span) -> None:
        """A heading ends every section of its level or deeper."""
        while self.innermost and self.innermost.level >= heading.level:
            index = self._open.pop()
            self.all[index] = self.all[index]._replace(end=heading.start)
