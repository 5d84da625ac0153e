"""Choose the texts that a context may draw on, and the passages in them that bear on a task."""

from collections.abc import Collection, Iterator

from memorybank.features.context.claims import PROBLEMS, SPEC
from memorybank.features.context.points import Material
from memorybank.features.search.corpus import Corpus
from memorybank.features.search.documents import Document, Provenance
from memorybank.markdown.live_state import live_state
from memorybank.markdown.outline import Section
from memorybank.markdown.passages import passages_of
from memorybank.markdown.sections import LIVE_STATE
from memorybank.markdown.statements import statements
from memorybank.markdown.tree import fragment_tree
from memorybank.memory.filters import Filter
from memorybank.words.display import printable

_FIRST = ("projectbrief", "activeContext", SPEC, PROBLEMS, "progress")
_LAST = (Provenance.COMMIT, Provenance.PROBLEM, Provenance.ARCHIVE)
_WEAKEST = 0.2
"""A passage that scores less than this share of the best does not bear on the task."""


def bearing_on(corpus: Corpus, task: str, most: int) -> list[tuple[str, int]]:
    """Each passage as its document's key and its index, best first."""
    from memorybank.features.search.index import consult

    hits = consult(corpus, lambda index: index.hits(index.matches(index.query(task)), most))
    return [
        (hit.document, hit.at) for hit in hits if not hit.digest and hit.score >= _WEAKEST * hits[0].score
    ]


def is_live(document: Document) -> bool:
    """Whether it is loaded even without a task."""
    return not document.archived and document.provenance != Provenance.PROBLEM


def stale_statements(corpus: Corpus) -> Iterator[str]:
    """What closed and forgotten entries in the archive say."""
    for record in (*corpus.memory.records, *corpus.memory.resurfaced, *corpus.memory.retired):
        if record.closed and record.ref and record.entry.category:
            yield record.entry.title
        elif record.closed and record.ref:
            tree = fragment_tree(record.text)
            yield from (statement.text for statement in statements(tree, tree.blocks))


def _open_problems(corpus: Corpus, wanted: Filter) -> Iterator[str]:
    for problem in corpus.problems:
        if problem.is_open and max(event.date for event in problem.events) >= wanted.since:
            yield f"## {problem.title} ({problem.state}) [mb problem show {problem.id}]\n\n"
            for event in reversed(problem.dead_ends):
                yield f"- {event.type}: {event.summary}\n"
            yield "\n"


def _made(role: str, name: str, text: str) -> Material:
    text = printable(text)
    return Material(
        role, Document(Provenance.MADE, name, 1, text), passages_of(fragment_tree(text)) if text else [], role
    )


def _source(corpus: Corpus, key: str, document: Document) -> Material:
    if document.provenance != Provenance.FILE:
        file = corpus.bank.files.get(document.file)
        return Material(key, document, corpus.passages(document), file.role if file else None)
    outline = corpus.bank.outline(file := corpus.bank.files[document.file])
    lasting = (section for section in outline.sections if section.kind and section.kind not in LIVE_STATE)
    sections: list[Section] = sorted({*live_state(outline), *lasting})
    return Material(key, document, corpus.passages(document), file.role, sections)


def _place(source: Material) -> tuple[int, int, str]:
    """Documents that share a heading stay together."""
    document = source.document
    if document.provenance in _LAST:
        return (
            1,
            _LAST.index(document.provenance),
            document.file * (document.provenance == Provenance.ARCHIVE),
        )
    return 0, _FIRST.index(source.role) if source.role in _FIRST else len(_FIRST), ""


def sources(
    corpus: Corpus, also: Collection[str], wanted: Filter, spec_name: str, spec: str
) -> list[Material]:
    """The live documents and those whose keys are in `also`, in the order in which they are printed."""
    found = [
        _source(corpus, key, document)
        for key, document in corpus.documents.items()
        if is_live(document) or key in also
    ]
    found.append(_made(SPEC, f"Spec {spec_name}", spec))
    if not wanted.category and not wanted.spec:
        found.append(_made(PROBLEMS, "Open problems", "".join(_open_problems(corpus, wanted))))
    return sorted(found, key=_place)
