"""Choose the texts that a context may draw on, and the passages in them that bear on a task."""

import bisect
import enum
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, Ref
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.cache import Recall, afresh
from memorybank.features.search.corpus import Corpus, Document, Provenance
from memorybank.markdown.digests import markers_in
from memorybank.markdown.duplicates import Wordings
from memorybank.markdown.lines import has_open_box, is_prompt, split_lines
from memorybank.markdown.outline import LIVE_STATE, Digest, Entry, Section, earlier_state, live_state
from memorybank.markdown.passages import Passage, PassageKind, passages_of
from memorybank.markdown.pins import pin_place, pinned, pinned_lines, without_pins
from memorybank.markdown.tree import Tree, fragment_tree
from memorybank.markdown.units import LARGEST_UNIT, needs_in, superseded_ranges, units_in
from memorybank.memory.appraisal import (
    RECENT_HISTORY,
    Appraised,
    Survey,
    freshness,
    old_entries,
    old_lines,
    separable,
)
from memorybank.memory.filters import Filter
from memorybank.memory.lookup import address_of
from memorybank.words.display import printable, shorten
from memorybank.words.patterns import regex
from memorybank.words.terms import normal_words
from memorybank.words.worth import Head, chance, log_odds

# Judge each passage of a document, in a form that a cache can keep.

_KEEPING = 0.6
"""What a statement that must be kept is worth to a briefing, where one that an agent needs first is 1."""
_EARLIER_STATE = 0.2
"""What is left of the value of a status that a later one has replaced. Beside that, it would mislead."""
_UNREAD = 0.001
"""The value of the newest entry that is too old to be scored."""


class Judged(NamedTuple):
    """A `Passage` with its value, and without its tree, so that an unchanged file need not be parsed."""

    line: int
    order: int
    text: str
    kind: str
    parent: int
    continues: bool
    """Whether it is a later sentence of its parent's paragraph or list item."""
    key: str
    """The same for duplicates."""
    is_blank: bool
    """Whether it tells a reader nothing: a comment, front matter, or a template's prompt."""
    value: float
    """What it is worth to an agent before any task. It only ranks: no passage is marked or dropped for it."""
    unit: int
    """The index of the first passage in its unit."""
    least_unit: int
    """The same where units are as small as they can be."""
    needs: Sequence[int]
    """The indexes of the passages that it makes no sense without, other than those that it stands under."""


def _is_blank(passage: Passage) -> bool:
    if passage.kind is PassageKind.TEXT:
        return all(map(is_prompt, passage.text.strip().split("\n")))
    return passage.kind in (PassageKind.COMMENT, PassageKind.FRONT_MATTER)


def _value(signs: set[str]) -> float:
    value = chance(log_odds(signs, Head.BRIEF)) + _KEEPING * chance(log_odds(signs, Head.KEEP))
    return round(value * freshness(signs), 9)


def _judge(file: Appraised, recall: Recall = afresh) -> list[Judged]:
    tree, passages = file.tree, passages_of(file.tree)
    survey = Survey(file, passages)
    old = old_lines(tree.outline.entries, tree.lines)
    earlier = earlier_state(tree.outline, is_main=bool(file.role))
    wordings = Wordings(tree, has_role=bool(file.role))
    times_cut = Counter(passage.block for passage in passages)
    first_of = {passage.block: at for at, passage in reversed(list(enumerate(passages)))}
    units, least_units, needs = units_in(tree, LARGEST_UNIT), units_in(tree, 0), needs_in(tree)

    def value_of(at: int, passage: Passage) -> float:
        if passage.line in old:
            return round(_UNREAD * RECENT_HISTORY / old[passage.line], 9)
        value = float(recall(f"{file.role}\0{survey.grounds(at)}", lambda: _value(survey.signs(at))))
        return value * _EARLIER_STATE if passage.line in earlier else value

    judged = []
    for at, passage in enumerate(passages):
        block = passage.block
        # Text that was cut out of its file no longer shows its subject.
        can_repeat = times_cut[block] == 1 and not tree.is_fragment
        judged.append(
            Judged(
                passage.line,
                passage.order,
                passage.text if passage.kind is PassageKind.CODE else without_pins(passage.text),
                passage.kind,
                passage.parent,
                continues=first_of[block] != at,
                key=wordings.key(block) if can_repeat else "",
                is_blank=_is_blank(passage),
                value=value_of(at, passage),
                unit=first_of[units[block][0]] if block in units else at,
                least_unit=first_of[least_units[block][0]] if block in least_units else at,
                needs=[first_of[other] for other in needs.get(block, ())],
            )
        )
    return judged


# Read one of the bank's files for a context, doing as little again as the cache allows.
#
# An unchanged file is not parsed. Of a changed one, only the passages that are new or have moved far are
# scored. Old history that could not get into the context is only counted.

_OPENS_A_STATEMENT = regex(r"^[ \t]*(?:[-*+] |\d+[.)] |\|)|^\r?\n(?=[^\s#|*+-])", re.MULTILINE)
"""A bullet, a number or a `|`; or a blank line that text follows."""


class Depth(NamedTuple):
    """How much of a long log a context could use."""

    reach: float = RECENT_HISTORY
    """The characters of its newest entries."""
    lines: Sequence[int] = ()
    """And the entries that have these lines."""


class Pin(NamedTuple):
    start: int
    end: int
    place: str
    """How a warning names it."""


class FileRead(NamedTuple):
    passages: Sequence[Judged]
    sections: Sequence[Section] = ()
    """In order, those of a known kind that say how things stand."""
    unread: int = 0
    """About how many statements are in the entries that have no passages here."""
    pins: Sequence[Pin] = ()
    superseded: Sequence[tuple[int, int]] = ()
    """Where each undated record that says so begins and ends. It may be the whole file."""


def _out_of_reach(tree: Tree, depth: Depth, closed: set[int], sections: Sequence[Section]) -> Iterator[Entry]:
    """Plans, open tasks and sections such as Current Status have a claim however old they are."""
    old = old_entries(tree.outline.entries, tree.lines, uncounted=closed)
    section_starts = {section.start for section in sections}
    needed = sorted(depth.lines)
    for entry in separable(tree.outline.entries, tree.lines) if old else ():
        has_a_claim = entry.is_plan or entry.start in section_starts or has_open_box(tree.text(entry))
        is_needed = bisect.bisect_left(needed, entry.start) < bisect.bisect_left(needed, entry.end)
        if old.get(entry.start, 0) > depth.reach and not has_a_claim and not is_needed:
            yield entry


def _statements_in(tree: Tree, entry: Entry) -> int:
    """Roughly: its list items, table rows and paragraphs."""
    return max(1, len(_OPENS_A_STATEMENT.findall(tree.text(entry))))


def _read(bank: Bank, file: BankFile, closed: set[int], depth: Depth) -> FileRead:
    tree = bank.tree(file)
    lasting = [
        section for section in tree.outline.sections if section.kind and section.kind not in LIVE_STATE
    ]
    sections = sorted({*live_state(tree.outline), *lasting})
    pins = [Pin(block.start, block.end, pin_place(tree, block)) for block in pinned(tree)]
    depth = depth._replace(lines=[*depth.lines, *pinned_lines(tree)])
    left_out = list(_out_of_reach(tree, depth, closed, sections))
    in_reach = tree.without(left_out)
    with bank.cache.by_part("opinions", file.path) as recall:
        passages = _judge(Appraised(file.path, file.role, in_reach), recall)
    unread = sum(_statements_in(tree, entry) for entry in left_out if entry.start not in closed)
    superseded = [
        (lines.start, lines.stop) for lines in superseded_ranges(in_reach, has_role=bool(file.role))
    ]
    return FileRead(passages, sections, unread, pins, superseded)


def _read_file(bank: Bank, file: BankFile, closed: Sequence[int], depth: Depth) -> FileRead:
    """`closed` are the first lines of the closed entries."""

    def cached(slot: str, depth: Depth) -> FileRead:
        read = functools.partial(_read, bank, file, set(closed), depth)
        passages, sections, unread, pins, superseded = bank.per_file(slot, file, read, closed, depth)
        return FileRead(
            list(map(Judged._make, passages)),
            list(map(Section._make, sections)),
            unread,
            list(map(Pin._make, pins)),
            superseded,
        )

    usual = cached("reading", Depth())
    missing = set(depth.lines).difference(passage.line for passage in usual.passages)
    if missing or (usual.unread and depth.reach > RECENT_HISTORY):
        return cached("deep-reading", Depth(max(depth.reach, RECENT_HISTORY), sorted(missing)))
    return usual


# Find the lines that a context never serves: those of closed entries, and what digests quote from them.

_SHORTEST_ECHO = 12


def _in_closed_entries(document: Document) -> set[int]:
    """What is nested in a closed entry is closed with it, unless it is a note."""
    # A solved problem is as useful as ever.
    closed = set(document.closed) if document.provenance is not Provenance.PROBLEM else set()
    lines: set[int] = set()
    for entry in document.entries:
        if entry.start in closed or entry.only_closes:
            lines.update(range(entry.start, entry.end))
        elif entry.category:
            lines.difference_update(range(entry.start, entry.end))
    return lines


class ClosedLines:
    def __init__(self, corpus: Corpus) -> None:
        self._memory = corpus.memory
        records = (*corpus.memory.records, *corpus.memory.resurfaced, *corpus.memory.retired)
        self._closed_originals = {record.ref: record for record in records if record.closed and record.ref}

    @functools.cached_property
    def _closed_words(self) -> set[str]:
        from memorybank.markdown.passages import statements

        texts = []
        for record in self._closed_originals.values():
            if record.entry.category:
                texts.append(record.entry.title)
            else:
                tree = fragment_tree(record.text)
                texts += [statement.text for statement in statements(tree, tree.blocks)]
        return {words for words in map(normal_words, texts) if len(words) >= _SHORTEST_ECHO}

    def _echoes_closed(self, text: str) -> bool:
        words = normal_words(text)
        return any(closed in words for closed in self._closed_words)

    def _is_closed(self, ref: Ref) -> bool:
        """Or has lost text that a branch which did not know has quoted."""
        piece = self._memory.piece(ref)
        return ref in self._closed_originals or piece.erased or not piece.text.strip()

    def _in_digest(self, lines: list[str], digest: Digest) -> set[int]:
        """A digest may have been written before its entries were closed."""
        from memorybank.archive.lineage import read_body

        closed: set[int] = set()
        for line in read_body(lines, digest, self._memory.archives.lineage.of_digest(digest)):
            sources = set().union(*line.tellings)
            closed_sources = set(filter(self._is_closed, sources))
            if sources and len(closed_sources) in (0, len(sources)):
                is_closed = bool(closed_sources)
            else:  # it is from an older format, or a model wrote it from several entries
                is_closed = self._echoes_closed("".join(lines[line.start : line.end]))
            if is_closed:
                closed.update(range(line.start, line.end))
        return closed

    def of(self, document: Document) -> set[int]:
        closed = _in_closed_entries(document)
        if self._closed_originals and document.digests:
            lines = split_lines(document.text)
            unreadable = {fault.digest for fault in self._memory.faults}
            for digest in document.digests:
                if digest not in unreadable:
                    closed |= self._in_digest(lines, digest)
        return closed


# Choose the texts that a context may draw on, and the passages in them that bear on a task.


class Made(enum.StrEnum):
    """The roles of the documents that are put together for a context."""

    SPEC = "spec"
    PROBLEMS = "problems"
    ON_DEMAND = "on demand"


_FIRST = ("projectbrief", "productContext", "activeContext", Made.SPEC, Made.PROBLEMS, "progress")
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
    pins: Sequence[Pin] = ()
    superseded: Sequence[tuple[int, int]] = ()
    """See `FileRead`, for these four."""
    is_distilled: bool = False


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
    return document.provenance is Provenance.COMMIT and not document.distilled


def _may_be_open(document: Document) -> bool:
    """Whether it was archived with a standing note or an open task in it, which archiving does not close."""
    if document.provenance is not Provenance.ARCHIVE or document.closed or document.distilled:
        return False
    return document.entries[0].is_standing or has_open_box(document.text)


def _of_file(corpus: Corpus, key: str, document: Document, depth: Depth) -> Material:
    file = corpus.bank.files[document.file]
    read = _read_file(corpus.bank, file, document.closed, depth)
    is_distilled = bool(markers_in(file.text))
    return Material(
        key,
        document,
        read.passages,
        file.live,
        file.role,
        read.sections,
        read.unread,
        read.pins,
        read.superseded,
        is_distilled,
    )


def _of_fragment(corpus: Corpus, key: str, document: Document) -> Material:
    file = corpus.bank.files.get(document.file)
    role = file.role if file else None
    passages = _judge(Appraised(document.file, role, corpus.tree(document)))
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
    passages = _judge(Appraised(name, None, fragment_tree(text))) if text else []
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
