"""Choose the texts that a context may draw on, and the passages in them that bear on a task."""

import enum
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import UNDATED
from memorybank.bank.bank import BankFile
from memorybank.features.context.judging import Judged, judge
from memorybank.features.context.live_file import Depth, read_file
from memorybank.features.search.corpus import Corpus
from memorybank.features.search.documents import Document, Provenance
from memorybank.markdown.lines import has_open_box
from memorybank.markdown.outline import Section
from memorybank.markdown.tree import fragment_tree
from memorybank.memory.appraisal import Appraised
from memorybank.memory.filters import Filter
from memorybank.memory.lookup import address_of
from memorybank.words.display import printable, shorten


class Made(enum.StrEnum):
    """The roles of the documents that are put together for a context."""

    SPEC = "spec"
    PROBLEMS = "problems"
    ON_DEMAND = "on demand"


_FIRST = ("projectbrief", "activeContext", Made.SPEC, Made.PROBLEMS, "progress")
_LAST = (Provenance.COMMIT, Provenance.PROBLEM, Provenance.ARCHIVE)
_WEAKEST = 0.2
"""A passage that scores less than this share of the best does not bear on the task."""
_TITLE_WIDTH = 80


class Material(NamedTuple):
    """A document, with its passages and what its file says of it."""

    key: str
    document: Document
    passages: Sequence[Judged]
    is_live: bool
    """Whether all of it may be loaded without a task."""
    role: str | None = None
    sections: Sequence[Section] = ()
    unread: int = 0
    """See `FileRead`, for these two."""


class Address(NamedTuple):
    """Names a passage."""

    document: str
    line: int
    order: int


def bearing_on(corpus: Corpus, task: str, most: int) -> list[Address]:
    """The best first."""
    from memorybank.features.search.index import consult

    hits = consult(corpus, lambda index: index.hits(index.matches(index.query(task)), most))
    strong = [hit for hit in hits if hit.score >= _WEAKEST * hits[0].score]
    return [Address(hit.document, hit.start, hit.order_on_line) for hit in strong if not hit.digest]


def _is_live(corpus: Corpus, document: Document) -> bool:
    if document.provenance is Provenance.FILE:
        return corpus.bank.files[document.file].live
    return document.provenance is Provenance.COMMIT


def _may_be_open(document: Document) -> bool:
    """Whether it was archived with a standing note or an open task in it, which archiving does not close."""
    if document.provenance is not Provenance.ARCHIVE or document.closed:
        return False
    return document.entries[0].is_standing or has_open_box(document.text)


def _of_file(corpus: Corpus, key: str, document: Document, depth: Depth) -> Material:
    file = corpus.bank.files[document.file]
    passages, sections, unread = read_file(corpus.bank, file, document.closed, depth)
    return Material(key, document, passages, file.live, file.role, sections, unread)


def _of_fragment(corpus: Corpus, key: str, document: Document) -> Material:
    file = corpus.bank.files.get(document.file)
    role = file.role if file else None
    passages = judge(Appraised(document.file, role, corpus.tree(document)))
    if document.ref and document.entries[0].form == UNDATED:
        id = corpus.id_at(document.file, address_of(0, document.ref))
        document = document._replace(entries=[document.entries[0]._replace(id=id)])
    return Material(key, document, passages, _is_live(corpus, document), role)


def _open_problems(corpus: Corpus, wanted: Filter, given: Collection[str]) -> Iterator[str]:
    """With their dead ends, but for the events at the paths that are `given` already."""
    if wanted.category or wanted.spec:
        return
    for problem in corpus.problems:
        if problem.is_open and max(event.date for event in problem.events) >= wanted.since:
            yield f"## {problem.title} ({problem.state}) [mb problem show {problem.id}]\n\n"
            for event in reversed(problem.dead_ends):
                yield f"- {event.type}: {event.summary}\n" if event.path not in given else ""
            yield "\n"


def _listing(corpus: Corpus, file: BankFile) -> str:
    """A file that is read on demand, as its name and its first heading."""
    sections = corpus.bank.outline(file).sections
    name = " ".join(file.path.split())
    return f"- {name}: {shorten(sections[0].title, _TITLE_WIDTH)}\n" if sections else f"- {name}\n"


def _made(role: Made, name: str, text: str) -> Material:
    text = printable(text)
    passages = judge(Appraised(name, None, fragment_tree(text))) if text else []
    return Material(role, Document(Provenance.MADE, name, 1, text), passages, is_live=True, role=role)


def _place(material: Material) -> tuple[int, int, str]:
    """The order of printing. Documents that share a heading stay together."""
    provenance = material.document.provenance
    if provenance in _LAST:
        return 1, _LAST.index(provenance), material.document.file if provenance is Provenance.ARCHIVE else ""
    return 0, _FIRST.index(material.role) if material.role in _FIRST else len(_FIRST), ""


def materials(
    corpus: Corpus, hits: Iterable[Address], reach: float, wanted: Filter, spec_name: str, spec: str
) -> list[Material]:
    """The documents that are live, hold open work or have a hit, in order. `reach` is that of a `Depth`."""
    lines_hit = defaultdict(list)
    for hit in hits:
        lines_hit[hit.document].append(hit.line)
    found = []
    for key, document in corpus.documents.items():
        if not (key in lines_hit or _is_live(corpus, document) or _may_be_open(document)):
            continue
        if document.provenance is Provenance.FILE:
            found.append(_of_file(corpus, key, document, Depth(reach, lines_hit[key])))
        else:
            found.append(_of_fragment(corpus, key, document))
    on_demand = [_listing(corpus, file) for file in corpus.bank.files.values() if file.on_demand]
    problems = _open_problems(corpus, wanted, {material.document.file for material in found})
    found += [
        _made(Made.SPEC, f"Spec {spec_name}", spec),
        _made(Made.PROBLEMS, "Open problems", "".join(problems)),
        _made(Made.ON_DEMAND, "Files to read on demand", "".join(on_demand)),
    ]
    return sorted(found, key=_place)
