"""Work a context out afresh.

sources.py     chooses the documents, and gives each passage a value
points.py      lays them out, less what is closed or filtered out, and marks what is old
claims.py      says what comes first, and spends the budget on it
briefing.py    prints the result, as it is in the files
"""

import datetime
import functools
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.config import Reader
from memorybank.features.context.briefing import Frame, Inventory, as_in_the_files
from memorybank.features.context.claims import Claim, Claimants, Pool, pack
from memorybank.features.context.points import (
    Point,
    admitted,
    lay_out,
    mark_ages,
    reader_named,
    without_a_task,
)
from memorybank.features.context.request import ContextRequest
from memorybank.features.context.sources import Address, ClosedLines, Material, bearing_on, materials
from memorybank.features.search.corpus import Corpus, left_unread
from memorybank.markdown.outline import latest_day
from memorybank.memory.filters import Filter, make_filter
from memorybank.words.secrets import redact
from memorybank.words.tokens import TokenCounter, with_zeros

# Weigh a context's text against its budget, loading as little of the tokenizer as will do.

_MOST_REMEMBERED = 20_000


class Scales:
    """Weighs text in tokens, or by its share of the bytes allowed if that is more.

    Lines are remembered without their numbers: those in marks and in the last lines change with every edit.
    """

    def __init__(self, bank: Bank, budget: int, max_bytes: int | None) -> None:
        self._cache = bank.cache
        self._count = TokenCounter()
        self._count.known = self._cache.get("context-lines", "", "") or {}
        self._tokens_a_byte = 0.0 if max_bytes is None else budget / max(max_bytes - 1, 1)

    def prepare(self, texts: Sequence[str]) -> None:
        """Count many texts in one go. A few new lines then need only a little of the tokenizer."""
        fresh = TokenCounter()  # one that has been asked before would load all of it
        fresh.known = self._count.known
        fresh.learn(map(with_zeros, texts))

    def tokens(self, text: str) -> int:
        return self._count(with_zeros(text))

    def weigh(self, text: str) -> float:
        return max(self.tokens(text), len(text.encode()) * self._tokens_a_byte)

    def save(self) -> None:
        known = self._count.known
        self._cache.put("context-lines", "", "", known if len(known) < _MOST_REMEMBERED else {})


# Work a context out afresh.


_BYTES_A_TOKEN = 4
"""Only for deciding what is long. What fits is always counted."""
_MOST_BYTES_A_TOKEN = 10
"""A bank with more bytes than this for each token of the budget is not even tried whole."""
_LONG = 0.1
"""An entry that would take more than this share of the budget is long."""
_REACH = 2
"""Old entries with so many times the context's size of newer ones in their file could not get in."""
_TERSE_BELOW = 500
_TIGHT_BELOW = 1500
"""With fewer tokens than this there is no room for whole sections."""


class Composed(NamedTuple):
    text: str
    tokens: int
    omitted_by_file: dict[str, int]
    pins_left_out: list[str]


def _with_ancestors(points: Iterable[Point]) -> set[Point]:
    return {outer for point in points for outer in point.with_ancestors()}


class _Printer:
    """Holds the printed text to the budget. Its points' counts need not add up to its own, which decides."""

    def __init__(self, inventory: Inventory, frame: Frame, scales: Scales, budget: int) -> None:
        self._inventory = inventory
        self._frame = frame
        self._scales = scales
        self._budget = budget

    def _print(self, taken: Collection[Point]) -> tuple[Composed, float]:
        """With the tokens by which it is over the budget."""
        left_out = self._inventory.omitted(taken)
        text = self._frame.opening + redact(as_in_the_files(taken)) + self._frame.closing(left_out)
        self._scales.prepare([text])
        composed = Composed(text, self._scales.tokens(text), left_out.by_file, left_out.pins)
        return composed, self._scales.weigh(text) - self._budget

    def whole(self, points: Sequence[Point]) -> Composed | None:
        """All of the points, each once, if they fit."""
        taken = _with_ancestors(Inventory(points).points)
        composed, excess = self._print(taken)
        return composed if excess <= 0 else None

    def best(self, claims: Sequence[Claim], candidates: Collection[Point]) -> Composed:
        """What the claims get. `candidates` are the points that have a fair chance."""
        frame = self._frame.opening + self._frame.closing(self._inventory.omitted(()))
        self._scales.prepare([frame, *(point.text for point in candidates)])
        cost = functools.cache(lambda point: self._scales.weigh(point.text))
        helpings = pack(claims, self._budget - self._scales.weigh(frame), cost)
        # The marks of what is missing take room too, so the last helpings may have to go again.
        while True:
            composed, excess = self._print([point for helping in helpings for point in helping])
            if excess <= 0:
                return composed
            if not helpings:
                return composed._replace(text="", tokens=0)
            while helpings and excess > 0:
                excess -= sum(map(cost, helpings.pop()))


def _candidates(claims: Sequence[Claim], size: int) -> set[Point]:
    """Those of each pool, and of each queue as many as could fill the context."""
    found: list[Point] = []
    for claim in claims:
        if isinstance(claim, Pool):
            found += claim.points
            continue
        room = 2 * size
        for want in claim.wants:
            found += want
            room -= sum(len(point.text) for point in want)
            if room < 0:
                break
    return _with_ancestors(mate for point in found for mate in (*point.unit, *point.needs))


def _frame(
    corpus: Corpus, sources: Sequence[Material], request: ContextRequest, wanted: Filter, size: int
) -> Frame:
    flags = [
        f"--{name}" for name in ("spec", "category", "days", "reader") if getattr(request, name) is not None
    ]
    archived = [record for record in corpus.memory.records if record.archived and not record.closed]
    matching = sum(wanted.admits(record.entry) for record in archived)
    closed = sum(record.closed and not record.archived for record in corpus.memory.records)
    closed += sum(len(source.superseded) for source in sources if source.is_live)
    bank = corpus.bank
    files = {warning.file for warning in (*left_unread(corpus), *bank.passed_over)}
    files.update(path for path, file in bank.files.items() if not file.live)
    return Frame(size < _TERSE_BELOW * _BYTES_A_TOKEN, matching, closed, len(files), flags)


def _hits(corpus: Corpus, request: ContextRequest, budget: int, *, is_filtered: bool) -> list[Address]:
    if not request.task:
        return []
    most = max(300, budget // 4)
    return bearing_on(corpus, request.task, most * 10 if is_filtered else most)  # a filter turns most away


def compose(
    corpus: Corpus, request: ContextRequest, budget: int, spec: str, today: datetime.date
) -> Composed:
    workspace = corpus.bank.workspace
    wanted = make_filter(today, request.days, request.category, request.spec)
    reader = reader_named(workspace.config, request.reader) if request.reader else Reader()
    size = min(budget * _BYTES_A_TOKEN, request.max_bytes or budget * _BYTES_A_TOKEN)
    long = int(size * _LONG)

    is_filtered = wanted != Filter() or reader != Reader()
    hits = _hits(corpus, request, budget, is_filtered=is_filtered)
    reach = math.inf if is_filtered else _REACH * size
    sources = materials(corpus, hits, reach, wanted, request.spec or "", spec)
    # What is asked for by a task or a filter is given without the rest of its section.
    is_tight = bool(request.task) or is_filtered or size < _TIGHT_BELOW * _BYTES_A_TOKEN
    points = lay_out(sources, long, ClosedLines(corpus).of, is_tight=is_tight)
    mark_ages(points, workspace, today)
    allowed = admitted(points, wanted, reader)
    offered = without_a_task(allowed)
    by_address = {point.address: point for point in allowed} if hits else {}
    task = [by_address[hit] for hit in hits if hit in by_address]

    frame = _frame(corpus, sources, request, wanted, size)
    scales = Scales(corpus.bank, budget, request.max_bytes)
    unread = Counter(
        {source.document.file: source.unread for source in sources if source.is_live and source.unread}
    )
    printer = _Printer(Inventory(offered, unread), frame, scales, budget)
    composed = None
    may_fit = not unread and sum(len(point.text) for point in offered) < budget * _MOST_BYTES_A_TOKEN
    if may_fit and not request.summary:
        composed = printer.whole([*offered, *task])
    if not composed:
        claimants = Claimants(offered, size=size, long=long, latest_day=latest_day(today))
        claims = claimants.in_a_summary(task) if request.summary else claimants.in_full(task)
        composed = printer.best(claims, _candidates(claims, size))
    scales.save()
    return composed
