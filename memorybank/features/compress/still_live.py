"""Count the decisions, constraints, risks and open tasks that a compress leaves live."""

from collections import defaultdict
from typing import NamedTuple

from memorybank.features.compress.budgeting import Fitted
from memorybank.features.compress.builtin.summariser import Summariser
from memorybank.features.compress.history import History, Source
from memorybank.markdown.tasks import open_tasks

_KEYS = {"Decision": "decisions", "Constraint": "constraints", "Risk": "risks", "task": "open_tasks"}


class Kept(NamedTuple):
    live: int
    total: int


class Census:
    """Notes count by their category, and other statements by their words. A repeat counts once."""

    def __init__(self, summariser: Summariser) -> None:
        self._summariser = summariser
        self._is_live: dict[str, dict[str, bool]] = defaultdict(dict)

    def _note(self, kind: str, text: str, live: bool) -> None:
        self._is_live[kind][text] = live or self._is_live[kind].get(text, False)

    def add(self, history: History, fitted: Fitted) -> None:
        """One file's entries, live or archived by this run or an earlier one, and all of its tasks."""
        folding, lines = fitted.folding, history.expansion.lines
        gone = {at for source in folding.sources for at in range(source.entry.start, source.entry.end)}
        for source in folding.sources:
            said = "\n".join(fitted.summary.get(source.entry.start, ()))
            for kind, text in () if source.closed else self._summariser.kinds(source):
                self._note(kind, text, text.rstrip(";；") in said)
        staying = (
            e for e in history.outline.entries if e.start not in gone and e.start not in history.closed
        )
        for source in (Source(e, "".join(lines[e.start : e.lead_end]), False, history.tree) for e in staying):
            for kind, text in self._summariser.kinds(source):
                self._note(kind, text, True)
        after = {line.strip().partition("]")[2] for line in folding.text({}).splitlines()}
        for task in open_tasks(history.tree, 0, len(lines)):
            first = task.text.partition("\n")[0]
            self._note("task", first, first.partition("]")[2] in after)

    def result(self) -> dict[str, Kept]:
        return {key: Kept(sum(self._is_live[k].values()), len(self._is_live[k])) for k, key in _KEYS.items()}
