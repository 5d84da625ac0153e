"""`mb search`: the passages that best match a query, live or archived."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError, from_os_error
from memorybank.features.search.corpus import Corpus, left_unread, open_corpus, remembers
from memorybank.features.search.index import Index, consult
from memorybank.features.search.ranking import Hit, Query, excerpts, fuse
from memorybank.memory.filters import EVERYTHING, Filter

if TYPE_CHECKING:
    from memorybank.features.search.semantic import Embedder

Progress = Callable[[int, int], None]
"""Is told how many passages have been embedded, and how many need to be."""

_CANDIDATES = 300
_CANDIDATES_A_RESULT = 30
_MIDDLING = 10
"""The match that scores 0.5. It is the same for every bank, so that their results can be merged."""


class SearchRequest(NamedTuple):
    query: str
    limit: int = 10
    semantic: bool = False
    all_projects: bool = False
    model: str | None = None
    """The embedding model's hub name or folder, if not the user's usual one."""
    wanted: Filter = EVERYTHING
    """Of its fields, the date and the category count."""
    live: bool = False


class Result(NamedTuple):
    id: str | None
    """The entry's or the problem's. Live text that is undated has none."""
    file: str
    line: int
    """Of the best match in `text`. For an archived entry, of its digest."""
    date: str | None
    title: str
    text: str
    archived: bool
    closed: bool
    score: float
    highlights: list[tuple[int, int]]
    """The ranges of `text` that match."""
    project: str
    root: str
    block: str
    """The id of the block that matches best, for `mb show`."""


@dataclass(frozen=True)
class SearchReport:
    results: list[Result]
    warnings: list[Finding]


def _warning(code: str, error: MbError | OSError, consequence: str) -> Finding:
    failure = error if isinstance(error, MbError) else from_os_error(error)
    return Finding(code, None, None, f"{failure.message} {consequence}", failure.hint)


def _ranked(index: Index, query: Query, likeness: Mapping[str, float], most: int) -> list[Hit]:
    """Passages that have the very text, then those that have all its terms, then the rest."""
    scores = index.matches(query)
    literal = index.containing(query.words)
    # Symbols, common words and parts of words have no terms, and can only be found as they are.
    scores = scores or dict.fromkeys(literal, 1.0)
    if likeness:
        scores = fuse(scores, {row: likeness.get(text, 0.0) for row, text in index.texts().items()})
    literal_scores = {row: scores.get(row, 0.0) for row in literal}
    complete = index.with_all_terms(query) if query.is_exact else set()
    graded = {}
    for hit in index.hits(scores, most) + index.hits(literal_scores, most):
        if hit.score and hit.row not in graded:
            below_one = hit.score / (hit.score + _MIDDLING)
            grade = query.grade(hit.text, has_all_terms=hit.row in complete)
            graded[hit.row] = hit._replace(score=grade + below_one)
    return sorted(graded.values(), key=Hit.order)


def _result(hit: Hit, highlights: list[tuple[int, int]], corpus: Corpus) -> Result:
    root = corpus.bank.workspace.root
    return Result(
        id=hit.id and corpus.id_at(hit.file, hit.id),
        file=hit.file,
        line=hit.line,
        date=hit.date,
        title=hit.title,
        text=hit.text,
        archived=bool(hit.archived),
        closed=bool(hit.closed),
        score=round(hit.score, 4),
        highlights=highlights,
        project=root.name,
        root=str(root),
        block=corpus.id_at(hit.file, hit.block),
    )


def _results(corpus: Corpus, request: SearchRequest, likeness: Mapping[str, float]) -> list[Result]:
    """`likeness` is how close each row's text is in meaning, if that was asked for."""
    most = max(_CANDIDATES, request.limit * _CANDIDATES_A_RESULT)

    def ask(index: Index) -> list[Result]:
        index.narrow(request.wanted, live=request.live)
        query = index.query(request.query)
        results = []
        for hit in excerpts(_ranked(index, query, likeness, most), index.around):
            highlights = query.highlights(hit.text)
            # Standing near a match is enough to be ranked, but not to be a result.
            if highlights or likeness:
                results.append(_result(hit, highlights, corpus))
            if len(results) == request.limit:
                break
        return results

    return consult(corpus, ask)


def _corpora(workspace: Workspace, request: SearchRequest, warnings: list[Finding]) -> Iterator[Corpus]:
    """This project's, and with `all_projects` those of the registered ones that can be read."""
    if not request.all_projects or remembers(workspace):
        yield open_corpus(workspace)
    if request.all_projects:
        from memorybank.bank.workspace import other_workspaces

        for other in other_workspaces(workspace):
            try:
                if isinstance(other, MbError):
                    raise other
                yield open_corpus(other)
            except (MbError, OSError) as error:
                warnings.append(_warning("unreadable-project", error, "It was not searched."))


class _Meaning:
    """Matches by meaning, with a model that is loaded once for all projects, and given up if it fails."""

    def __init__(self, request: SearchRequest, progress: Progress, warnings: list[Finding]) -> None:
        self._query = Query(request.query)
        self._is_wanted = request.semantic and bool(self._query.words)
        self._model = request.model
        self._embedder: Embedder | None = None
        self._progress = progress
        self._warnings = warnings

    def likeness_in(self, corpus: Corpus) -> Mapping[str, float]:
        if not self._is_wanted:
            return {}
        from memorybank.features.search.semantic import Embedder, likeness_to

        try:
            self._embedder = self._embedder or Embedder(self._model)
            texts = consult(corpus, Index.texts).values()
            return likeness_to(self._query.text, texts, self._embedder, corpus.bank.workspace, self._progress)
        except MbError as error:
            self._warnings.append(_warning("no-semantic", error, "These results match by words alone."))
            self._is_wanted = False
            return {}


def search(
    workspace: Workspace, request: SearchRequest, progress: Progress = lambda done, total: None
) -> SearchReport:
    if request.limit < 1:
        raise MbError("The limit must be 1 or more.", "Leave it out to get 10 results.")
    results: list[Result] = []
    warnings: list[Finding] = []
    meaning = _Meaning(request, progress, warnings)
    for corpus in _corpora(workspace, request, warnings):
        results += _results(corpus, request, meaning.likeness_in(corpus))
        bank = corpus.bank.workspace.bank
        for warning in left_unread(corpus):
            is_own = bank == workspace.bank
            warnings.append(warning if is_own else warning._replace(file=f"{bank}/{warning.file}"))
    results.sort(key=lambda result: -result.score)
    return SearchReport(results[: request.limit], warnings)
