"""`mb search`: the passages that best match a query, live or archived."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError, from_os_error
from memorybank.features.search.corpus import Corpus, left_unread, open_corpus, remembers
from memorybank.features.search.excerpts import Hit, excerpts
from memorybank.features.search.index import Index, consult
from memorybank.features.search.query import Query
from memorybank.features.search.ranking import fuse
from memorybank.reports import Finding

_CANDIDATES = 300
_CANDIDATES_A_RESULT = 30
_MIDDLING = 10
"""The match that scores 0.5. It is the same for every bank, so that their results can be merged."""


@dataclass(frozen=True)
class SearchRequest:
    query: str
    limit: int = 10
    semantic: bool = False
    all_projects: bool = False
    model: str | None = None
    """The embedding model's hub name or folder, if not the user's usual one."""


class Result(NamedTuple):
    id: str | None
    """The entry's or the problem's. Undated text has none."""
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
    exact = index.hits({row: scores.get(row, 0.0) for row in literal}, most)
    hits = {hit.row: hit for hit in (*index.hits(scores, most), *exact) if hit.score}
    graded = (
        hit._replace(score=query.grade(hit.text) + hit.score / (hit.score + _MIDDLING))
        for hit in hits.values()
    )
    return sorted(graded, key=Hit.order)


def _results(corpus: Corpus, text: str, likeness: Mapping[str, float], limit: int) -> list[Result]:
    root = corpus.bank.workspace.root

    def found(index: Index) -> Iterator[Result]:
        query = index.query(text)
        hits = _ranked(index, query, likeness, max(_CANDIDATES, limit * _CANDIDATES_A_RESULT))
        for hit in excerpts(hits, index.around):
            # Standing near a match is enough to be ranked, but not to be a result.
            if (marks := query.highlights(hit.text)) or likeness:
                place = hit.id, hit.file, hit.line, hit.date, hit.title, hit.text
                state = bool(hit.archived), bool(hit.closed), round(hit.score, 4)
                yield Result(*place, *state, marks, root.name, str(root), hit.block)

    return consult(corpus, lambda index: list(itertools.islice(found(index), limit)))


def _corpora(workspace: Workspace, request: SearchRequest, warnings: list[Finding]) -> Iterator[Corpus]:
    if not request.all_projects or remembers(workspace):
        yield open_corpus(workspace)
    if request.all_projects:
        from memorybank.bank.registry import other_workspaces

        for other in other_workspaces(workspace):
            try:
                if isinstance(other, MbError):
                    raise other
                yield open_corpus(other)
            except (MbError, OSError) as error:
                warnings.append(_warning("unreadable-project", error, "It was not searched."))


def search(
    workspace: Workspace,
    request: SearchRequest,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> SearchReport:
    """`progress` is told how many passages have been embedded, and how many need to be."""
    if request.limit < 1:
        raise MbError("The limit must be 1 or more.", "Leave it out to get 10 results.")
    query = Query(request.query)
    results: list[Result] = []
    warnings: list[Finding] = []
    semantic, embedder = request.semantic and bool(query.words), None
    for corpus in _corpora(workspace, request, warnings):
        likeness: Mapping[str, float] = {}
        if semantic:
            from memorybank.features.search.embedding_model import Embedder
            from memorybank.features.search.semantic import likeness_to

            try:
                embedder = embedder or Embedder(request.model)
                texts = consult(corpus, Index.texts).values()
                likeness = likeness_to(query.text, texts, embedder, corpus.bank.workspace, progress)
            except MbError as error:
                warnings.append(_warning("no-semantic", error, "These results match by words alone."))
                semantic = False
        results += _results(corpus, request.query, likeness, request.limit)
        place = "" if corpus.bank.workspace.bank == workspace.bank else f"{corpus.bank.workspace.bank}/"
        warnings += [warning._replace(file=f"{place}{warning.file}") for warning in left_unread(corpus)]
    results.sort(key=lambda result: -result.score)
    return SearchReport(results[: request.limit], warnings)
