"""Work a context out afresh: filter the points, pack them, and hold the printed text to the budget."""

import datetime
import functools
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from memorybank.bank.config import Reader
from memorybank.features.context.claims import claims_on
from memorybank.features.context.framing import Frame
from memorybank.features.context.packing import pack
from memorybank.features.context.points import Point, lay_out, render
from memorybank.features.context.readers import reader_named, reads_file
from memorybank.features.context.request import ContextRequest
from memorybank.features.context.sources import bearing_on, is_live, sources, stale_statements
from memorybank.features.search.corpus import Corpus
from memorybank.features.search.documents import Provenance
from memorybank.markdown.chronology import latest_day
from memorybank.markdown.notes import CATEGORIES
from memorybank.memory.filters import Filter, make_filter
from memorybank.words.display import printable
from memorybank.words.secrets import redact
from memorybank.words.tokens import TokenCounter

_BYTES_A_TOKEN = 4
"""Only for deciding what is long. What fits is always counted."""
_LONG = 0.1
"""An entry that would take more than this share of the budget is long."""
_TERSE_BELOW = 500
_MOST_REMEMBERED = 20_000
"""In a bank of more points, counting just those that are tried is cheaper than keeping every count."""


def _admits(point: Point, wanted: Filter, reader: Reader) -> bool:
    document, role, entry = point.source.document, point.source.role, point.entry
    if document.provenance == Provenance.MADE:
        return True
    if entry and entry.category and reader.categories:
        if entry.category not in reader.categories:
            return False
    elif document.provenance not in (Provenance.COMMIT, Provenance.PROBLEM) and not reads_file(
        reader, document.file, role
    ):
        return False
    # A section that people keep by hand answers to the category of the notes that would go there.
    kinds = () if point.digest or (entry and entry.category) else (point.section, entry and entry.section)
    if wanted.category and CATEGORIES[wanted.category].section in kinds:
        wanted = wanted._replace(category="")
    return wanted.admits(entry) if entry else wanted == Filter() or role == "projectbrief"


def _omitted(points: Sequence[Point], ats: Iterable[int], taken: Collection[int]) -> dict[str, int]:
    """By file, the statements that were not taken, each counted once however often it is repeated."""
    said: set[str | int] = {points[at].key or at for at in taken}
    counts: Counter[str] = Counter()
    for at in ats:
        if (key := points[at].key or at) not in said:
            said.add(key)
            document = points[at].source.document
            counts["git" if document.provenance == Provenance.COMMIT else printable(document.file)] += 1
    return dict(counts)


class _Scales:
    """Weighs text in tokens, or by its share of the bytes allowed if that is more."""

    def __init__(self, corpus: Corpus, budget: int, max_bytes: int | None) -> None:
        self._cache, self._count = corpus.bank.cache, TokenCounter()
        self._key = " ".join(corpus.bank.workspace.listing("forgotten"))
        self._count.known = self._cache.get("context-lines", "", self._key) or {}
        self._tokens_a_byte = 0.0 if max_bytes is None else budget / max(max_bytes - 1, 1)

    def prepare(self, texts: Sequence[str]) -> None:
        """Count many texts in one go. A few new lines then need only a little of the tokenizer."""
        known, self._count = self._count.known, TokenCounter()
        self._count.known = known
        if len(texts) < _MOST_REMEMBERED:
            self._count.learn(texts)

    def tokens(self, text: str) -> int:
        return self._count(text)

    def weigh(self, text: str) -> float:
        return max(self._count(text), len(text.encode()) * self._tokens_a_byte)

    def save(self) -> None:
        known = self._count.known
        self._cache.put("context-lines", "", self._key, known if len(known) < 2 * _MOST_REMEMBERED else {})


def fit(
    corpus: Corpus, request: ContextRequest, budget: int, spec: str, today: datetime.date
) -> tuple[str, int, dict[str, int]]:
    """The text, its tokens, and how many statements of each file it leaves out."""
    wanted = make_filter(today, request.days, request.category, request.spec)
    reader = reader_named(corpus.bank.workspace.config, request.reader) if request.reader else Reader()
    size = min(budget * _BYTES_A_TOKEN, request.max_bytes or math.inf)
    long = int(size * _LONG)

    # A filter may turn most of the matches away.
    most = max(300, budget // 4) * (1 if (wanted, reader) == (Filter(), Reader()) else 10)
    hits = bearing_on(corpus, request.task, most) if request.task else []
    found = sources(corpus, {key for key, _ in hits}, wanted, request.spec or "", spec)
    points = lay_out(found, long, stale_statements(corpus))
    admitted = {
        (point.source.key, point.at): at
        for at, point in enumerate(points)
        if point.stands and _admits(point, wanted, reader)
    }
    live = [at for at in admitted.values() if is_live(points[at].source.document)]
    task = [admitted[hit] for hit in hits if hit in admitted]
    claims = claims_on(points, live, task, long=long, latest_day=latest_day(today), summary=request.summary)

    flags = [
        f"--{name}" for name in ("spec", "category", "days", "reader") if getattr(request, name) is not None
    ]
    archived = sum(r.archived and not r.closed and wanted.admits(r.entry) for r in corpus.memory.records)
    frame = Frame(size < _TERSE_BELOW * _BYTES_A_TOKEN, archived, flags)
    bare = frame.opening + frame.closing(_omitted(points, live, ()))
    scales = _Scales(corpus, budget, request.max_bytes)
    scales.prepare([bare, *(point.text for point in points)])
    cost = functools.cache(lambda at: scales.weigh(points[at].text))
    taken = pack(points, claims, budget - scales.weigh(bare), cost)

    # The points' counts need not add up exactly to that of the whole, so the whole has the last word.
    while True:
        omitted = _omitted(points, live, taken)
        text = frame.opening + redact("".join(render(points, taken))) + frame.closing(omitted)
        scales.prepare([text])
        if (excess := scales.weigh(text) - budget) <= 0 or not taken:
            break
        while taken and (excess > 0 or not points[taken[-1]].stands):
            excess -= cost(taken.pop())
    scales.save()
    return (text, scales.tokens(text), omitted) if excess <= 0 else ("", 0, omitted)
