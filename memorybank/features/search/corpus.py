"""All that a project remembers, as documents, and a cheap way to tell whether any of it has changed."""

import enum
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.cache import content_key
from memorybank.bank.workspace import Workspace, find_workspace
from memorybank.errors import Finding
from memorybank.git.notes import history_key
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Digest, Entry, Section
from memorybank.memory.orphans import find_orphans
from memorybank.words.terms import without_markup

if TYPE_CHECKING:
    from memorybank.archive.contents import Ref
    from memorybank.features.problems.problem import Problem
    from memorybank.markdown.tree import Tree
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Memory, Record

# A document is one text that search and context draw on: a file, an archived entry, a note or an event.

Ranged = TypeVar("Ranged", Entry, Section, Digest)


class Provenance(enum.StrEnum):
    FILE = "file"
    ARCHIVE = "archive"
    COMMIT = "commit"
    PROBLEM = "problem"
    MADE = "made"
    """Put together for a context: open problems, or a spec's tasks."""


class Document(NamedTuple):
    provenance: Provenance
    file: str
    line: int
    """From 1. Only in a file do the lines count on from it."""
    text: str
    entries: Sequence[Entry] = ()
    """In order, with lines counted from the start of the text."""
    closed: Sequence[int] = ()
    """The first lines of the closed entries."""
    archived: bool = False
    digests: Sequence[Digest] = ()
    ref: "Ref | None" = None
    scope: Sequence[str] = ()
    """The headings that an archived original stood under."""
    distilled: bool = False
    """Whether `mb distill` has replaced it, so that none of it can be taken as still true."""


def innermost(ranges: Sequence[Ranged], lines: Sequence[int]) -> list[Ranged | None]:
    """For each line, the smallest range around it. Both are given in order."""
    waiting = list(reversed(ranges))
    around: list[Ranged] = []
    found: list[Ranged | None] = []
    for line in lines:
        while waiting and waiting[-1].start <= line:
            around.append(waiting.pop())
        while around and around[-1].end <= line:
            around.pop()
        found.append(around[-1] if around else None)
    return found


# All that a project remembers, as documents, and a cheap way to tell whether any of it has changed.


def _of_record(record: "Record", memory: "Memory") -> Document:
    scope = memory.piece(record.ref).scope if record.ref else ()
    entry = record.entry._replace(start=0, end=record.text.count("\n") + 1)
    provenance = Provenance.ARCHIVE if record.ref else Provenance.COMMIT
    closed = [0] if record.closed else []
    return Document(
        provenance,
        record.file,
        record.line,
        record.text,
        [entry],
        closed,
        record.archived,
        ref=record.ref,
        scope=scope,
    )


def _before_distilling(memory: "Memory") -> Iterator[Document]:
    """A statement that is still live, or is in a later version, is left blank, so that it is found once."""
    from memorybank.archive.contents import UNDATED
    from memorybank.markdown.digests import markers_in
    from memorybank.markdown.duplicates import SHORTEST_DUPLICATE
    from memorybank.words.likeness import line_set

    records = memory.before_distilling
    said = line_set("\n".join(file.text for file in memory.bank.live_files)) if records else set()
    for record in records:
        lines = ["\n" if markers_in(line) else line for line in split_lines(record.text)]
        if record.entry.form == UNDATED:
            for at, line in enumerate(lines):
                if line.startswith("- ") and len(words := without_markup(line)) >= SHORTEST_DUPLICATE:
                    lines[at] = "\n" if words in said else line
                    said.add(words)
        yield _of_record(record._replace(text="".join(lines)), memory)._replace(distilled=True)


def _of_problem(problem: "Problem") -> Iterator[Document]:
    for event in problem.events:
        if event.text.strip():
            text = f"{event.type}: {event.text}\n"
            end = text.count("\n")
            entry = Entry(problem.id, 0, end, end, "event", event.date, problem.title)
            yield Document(Provenance.PROBLEM, event.path, 1, text, [entry], [] if problem.is_open else [0])


def _document_key(document: Document) -> str:
    """Of one that is no file. It leaves out the line, which moves with every edit above a digest."""
    entries = [(entry.id, entry.start, entry.end, entry.date, entry.title) for entry in document.entries]
    marks = document.archived, document.closed, document.distilled
    state = document.provenance, document.file, document.ref, marks
    return content_key(document.text, repr(state), repr(entries))


class Corpus:
    """Nothing is parsed until it is asked for, so that a cached answer costs only the hashing."""

    def __init__(self, bank: Bank) -> None:
        self.bank = bank

    @functools.cached_property
    def key(self) -> str:
        """Changes with anything that the documents are made from."""
        workspace = self.bank.workspace
        parts = [self.bank.memory_key, history_key(workspace)]
        if workspace.listing("problems"):
            from memorybank.features.problems.store import problems_key

            parts.append(problems_key(workspace))
        return content_key(*parts)

    def cached(self, kind: str, compute: Callable[[], object], *also: object) -> Any:
        """As `Bank.per_memory`, for a result that depends on commits and problems too."""
        return self.bank.per_memory(kind, compute, self.key, *also)

    @functools.cached_property
    def memory(self) -> "Memory":
        from memorybank.memory.memory import Memory

        return Memory(self.bank, commits=True)

    @functools.cached_property
    def problems(self) -> list["Problem"]:
        if not self.bank.workspace.listing("problems"):
            return []
        from memorybank.features.problems.store import load_problems

        return load_problems(self.bank)

    @functools.cached_property
    def documents(self) -> dict[str, Document]:
        """By content: the files in reading order, then archived entries, commits' notes and problems."""
        files, apart = {}, []
        closed: dict[str, list[int]] = defaultdict(list)
        for record in (*self.memory.records, *find_orphans(self.memory), *self.memory.retired):
            if record.ref or record.file not in self.bank.files:
                apart.append(_of_record(record, self.memory))
            elif record.closed:
                closed[record.file].append(record.entry.start)
        for path, file in self.bank.files.items():
            version = file.path, file.key, file.is_archive, closed[path], self.bank.cache.version
            files[content_key(repr(version))] = self._of_file(file, closed[path])
        apart += _before_distilling(self.memory) if self.memory.distilled.marked else ()
        events = [document for problem in self.problems for document in _of_problem(problem)]
        return files | {_document_key(document): document for document in (*apart, *events)}

    def _of_file(self, file: BankFile, closed: list[int]) -> Document:
        outline = self.bank.outline(file)
        return Document(
            Provenance.FILE,
            file.path,
            line=1,
            text=file.text,
            entries=outline.entries,
            closed=closed,
            archived=file.is_archive,
            digests=outline.digests,
        )

    def tree(self, document: Document) -> "Tree":
        from memorybank.markdown.tree import fragment_tree

        if document.provenance is Provenance.FILE:
            return self.bank.tree(self.bank.files[document.file])
        entry = next((entry for entry in document.entries if entry.form != "undated"), None)
        return fragment_tree(document.text, entry, file=document.file)

    @functools.cached_property
    def lookup(self) -> "Lookup":
        from memorybank.memory.lookup import Lookup

        return Lookup(self.memory)

    def id_at(self, path: str, id_or_address: str) -> str:
        """The id of a block that the index knows only by its address, since the id depends on other text."""
        if ":" not in id_or_address:
            return id_or_address
        ids = self.bank.cache.get("found-ids", "", self.key) or {}
        if (place := f"{path} {id_or_address}") not in ids:
            ids[place] = self.lookup.id_at(path, id_or_address)
            self.bank.cache.put("found-ids", "", self.key, ids)
        return str(ids[place])


def remembers(workspace: Workspace) -> bool:
    """Whether there is a bank, or else a problem or a note in a commit. Asking leaves no `.mb/` behind."""
    if workspace.has_bank:
        return True
    corpus = Corpus(Bank(workspace, dry_run=not (workspace.root / ".mb").is_dir()))
    return bool(corpus.cached("remembers", lambda: bool(corpus.documents)))


def open_corpus(workspace: Workspace) -> Corpus:
    if not remembers(workspace):
        find_workspace(None, workspace.cwd)  # which says that there is no bank
    return Corpus(Bank(workspace))


def left_unread(corpus: Corpus) -> list[Finding]:
    """A warning for each file or archive that cannot be read."""

    def find() -> list[Finding]:
        from memorybank.memory.health import unread

        return list(unread(corpus.memory))

    rows = corpus.cached("unread", find)
    return [Finding(*row) for row in rows]
