"""`mb log` and `mb show`: list what the bank holds, and print any of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from memorybank.archive.contents import UNDATED, How, Retired
from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.problems.show import briefing
from memorybank.features.problems.store import read_problems
from memorybank.markdown.digests import split_address, without_markers
from memorybank.markdown.lines import first_line_title, with_line_end
from memorybank.markdown.outline import recency
from memorybank.memory.filters import Filter
from memorybank.memory.health import unread
from memorybank.memory.memory import Memory, Record, looks_like_id
from memorybank.memory.orphans import find_orphans

if TYPE_CHECKING:
    from memorybank.memory.lookup import Lookup, Target

# `mb log`: the entries, newest first.


class Logged(NamedTuple):
    id: str
    file: str
    line: int
    date: str | None
    title: str
    category: str | None
    archived: bool
    closed: bool
    spec: str | None
    by: str | None


@dataclass(frozen=True)
class LogReport:
    entries: list[Logged]
    warnings: list[Finding]


def _logged(record: Record) -> Logged:
    entry = record.entry
    title = "; ".join(f"{id} {words}" for id, words in entry.closes) if entry.only_closes else entry.title
    return Logged(
        entry.id,
        record.file,
        record.line,
        entry.date,
        title,
        entry.category,
        record.archived,
        record.closed,
        entry.spec,
        entry.by,
    )


def _listed(memory: Memory, records: Sequence[Record]) -> list[Logged]:
    if all(record.entry.form != UNDATED for record in records):
        return list(map(_logged, records))
    from memorybank.memory.lookup import Lookup

    lookup = Lookup(memory)
    return [_logged(record)._replace(id=lookup.id_of(record)) for record in records]


def _is_open(record: Record) -> bool:
    """A line that only closes something is a receipt, and not open itself."""
    return not record.closed and not record.entry.only_closes


def _is_current(record: Record) -> bool:
    """Live, or a standing note that `compress --fit` archived for lack of room: that still holds."""
    if not record.archived:
        return True
    return record.ref is not None and record.entry.is_standing and not record.closed


def log(
    workspace: Workspace,
    wanted: Filter,
    files: Sequence[str] = (),
    *,
    archived: bool = False,
    only_open: bool = False,
    limit: int | None = None,
) -> LogReport:
    if limit is not None and limit < 1:
        raise MbError("The limit must be 1 or more.", "Leave it out to list everything.")
    bank = Bank(workspace)
    memory = Memory(bank, commits=True)
    if not memory.records:
        workspace.require_bank()
    paths = {bank.resolve(name).path for name in files}
    records = [
        record
        for record in (*memory.records, *memory.retired, *(memory.before_distilling if archived else ()))
        if (archived or _is_current(record))
        and (not only_open or _is_open(record))
        and (not paths or record.file in paths)
        and wanted.admits(record.entry)
    ]
    records.sort(key=lambda record: recency(record.entry), reverse=True)
    return LogReport(_listed(memory, records[:limit]), list(unread(memory)))


# `mb show`: the whole text of a block, a file or a problem, or the originals behind a digest.


class ShownBlock(NamedTuple):
    id: str
    file: str
    line: int
    """From 1. For an archived block, the line of its digest."""
    kind: str
    archived: bool


class Closing(NamedTuple):
    """When and why a block was closed."""

    how: str
    """closed, edited, ticked, undone, duplicate or distilled."""
    date: str | None
    reason: str
    by: str | None
    successor: str | None
    """The id of what replaced it."""
    successor_text: str


@dataclass(frozen=True)
class ShowReport:
    id: str
    """In full; or the file's path."""
    text: str
    entries: list[Logged]
    blocks: list[ShownBlock] = field(default_factory=list)
    """Where the block is, if it is no entry; or all the blocks of the file."""
    closed: Closing | None = None

    @property
    def closing_note(self) -> str:
        """`Edited on 2025-03-17 by cline: wrong port. Replaced by ab12cd34: Listen on 8080`, or nothing."""
        if not self.closed:
            return ""
        how, date, reason, by, successor, text = self.closed
        note = "Closed" if how in (How.CLOSED, How.DUPLICATE) else how.capitalize()
        note += f" on {date}" if date else ""
        note += f" by {by}" if by else ""
        note += f": {reason.rstrip('.')}." if reason else "."
        return note + (f" Replaced by {successor}{text and ': '}{text}" if successor else "")


def _ended(text: str) -> str:
    return with_line_end(text).removesuffix("\n") + "\n"


def _lookup(memory: Memory) -> "Lookup":
    """Imported late, since an entry's whole id needs no file parsed."""
    from memorybank.memory.lookup import Lookup

    return Lookup(memory)


def _digest(memory: Memory, address: str) -> ShowReport | None:
    """The originals that a digest stands for, or the files that it lists."""
    name, number = split_address(address)
    is_marked = any(fault.digest.archive == name for fault in memory.faults)
    if not is_marked and (
        name not in memory.archives.names or number > len(memory.archives.load(name).parts)
    ):
        return None
    record = memory.archives.lineage.at(address)
    refs = [slot.ref for slot in record.slots]
    texts = [_ended(piece.text) for piece in map(memory.piece, refs) if piece.text]
    texts += [f"{file}  {memory.archives.load(file).file}\n" for file in record.part.files]
    wanted = set(refs)
    return ShowReport(
        address, "".join(texts), _listed(memory, [r for r in memory.records if r.ref in wanted])
    )


def _text_of(target: "Target") -> str:
    tree, block = target.unfolded.tree, target.block
    return _ended("".join(tree.masked_lines[block.start : (block.entry or block).end]))


def _entry(memory: Memory, id: str) -> ShowReport | None:
    records = [r for r in memory.records if id in r.entry.all_ids and r.entry.form != UNDATED]
    records = records or [record for record in find_orphans(memory) if record.entry.id == id]
    records = records or _lookup(memory).records(id)
    if not records:
        return None
    texts = []
    for record in records:
        may_hold_others = record.ref in memory.reachable and record.entry.form == "heading"
        target = _lookup(memory).of_record(record) if may_hold_others else None
        texts.append(_text_of(target) if target else _ended(record.text))
    return ShowReport(records[0].entry.id, "\n".join(dict.fromkeys(texts)), list(map(_logged, records)))


def _block(memory: Memory, id: str) -> ShowReport | None:
    """Undated text. Version 1 of the archive gave it an id of its own, which only its record has."""
    lookup = _lookup(memory)
    records = [record for record in memory.records if record.entry.id == id]
    targets = lookup.targets(id) or lookup.by_former_id(id)
    texts = [_ended(record.text) for record in records if record.ref and not memory.piece(record.ref).words]
    texts = texts or list(map(_text_of, targets))
    if not texts and memory.other_versions:
        shelved = (each for each in lookup.shelved(id) if each.ref in memory.other_versions)
        texts = [_ended(tree.text(block)) for _, tree, block in shelved]
    if not texts:
        return None
    places = [ShownBlock(id, each.file, each.line, each.block.kind, each.is_archived) for each in targets]
    return ShowReport(id, "\n".join(dict.fromkeys(texts)), list(map(_logged, records)), places)


def _opening(memory: Memory, id: str) -> str:
    """How a block begins, whether it is open or not."""
    for record in (*memory.records, *memory.retired):
        if record.entry.id == id:
            return record.entry.title
    lookup = _lookup(memory)
    return next(
        (first_line_title(_text_of(target)) for target in lookup.targets(id) or lookup.by_former_id(id)), ""
    )


def _closing_of(memory: Memory, retired: Retired) -> Closing:
    on, reason, successor, by, how, *_ = retired.retirement
    successor = "" if how == How.TICKED else successor
    text = _opening(memory, successor) if successor else ""
    how = How.CLOSED if how in (How.SWEPT, "") else how
    return Closing(how, on, reason, by or None, successor or None, text)


def _with_closing(memory: Memory, report: ShowReport) -> ShowReport:
    """The report of a block that is still in a file or behind a digest, and may be closed all the same."""
    if report.entries and all(entry.closed for entry in report.entries):
        closer = memory.closer_of.get(report.id)
        if not closer:
            return replace(report, closed=Closing(How.CLOSED, None, "its own status says so", None, None, ""))
        successor, text = (None, "") if closer.only_closes else (closer.id, closer.title)
        return replace(report, closed=Closing(How.CLOSED, closer.date, "", closer.by, successor, text))
    last = next((each for each in reversed(memory.archives.retired) if each.entry.id == report.id), None)
    if last and last.retirement.how == How.TICKED and "[x" in report.text.partition("\n")[0]:
        return replace(report, closed=_closing_of(memory, last))
    return report


def _retired(memory: Memory, id: str) -> ShowReport | None:
    """Closed or edited text. A block within it is shown with all of it."""
    retired = _lookup(memory).retired(id)
    if not retired:
        return None
    entries = [_logged(record) for record in memory.retired if record.ref == retired.ref]
    return ShowReport(id, retired.text, entries, closed=_closing_of(memory, retired))


def _distilled(memory: Memory, id: str) -> ShowReport | None:
    """Text that `mb distill` has replaced."""
    records = [record for record in memory.before_distilling if record.entry.id == id]
    entries = [_logged(record) for record in records if record.entry.form != UNDATED]
    closing = Closing("distilled", None, "", None, None, "")
    if found := _lookup(memory).before_distilling(id):
        replaced, tree, block = found
        text = _ended(without_markers("".join(tree.masked_lines[block.start : (block.entry or block).end])))
        return ShowReport(id, text, entries, [ShownBlock(id, replaced.path, 1, block.kind, True)], closing)
    return ShowReport(id, records[0].text, entries, closed=closing) if entries else None


def _file(memory: Memory, name: str) -> ShowReport:
    """The file, with each block's id in front of its first line."""
    if name in memory.archived_files and name not in memory.bank.files:
        return _digest(memory, memory.archived_files[name]) or ShowReport(name, "", [])
    if name not in memory.bank.files and name in memory.distilled.removed:
        return _digest(memory, memory.distilled.removed[name].name) or ShowReport(name, "", [])
    file = memory.bank.resolve(name)
    tree = memory.bank.tree(file)
    ids = {block.start: id for block, id in _lookup(memory).ids_in(tree).items()}
    lines = (f"{ids.get(at, ''):<8}  {line}".rstrip() + "\n" for at, line in enumerate(tree.masked_lines))
    entries = [_logged(record) for record in memory.records if record.file == file.path and not record.ref]
    named = (block for block in tree.blocks if ids[block.start])
    blocks = [ShownBlock(ids[b.start], file.path, b.start + 1, b.kind, file.is_archive) for b in named]
    return ShowReport(file.path, "".join(lines), entries, blocks)


def _problem(bank: Bank, id: str) -> ShowReport | None:
    for problem in read_problems(bank.workspace, bank.cache, id):
        return ShowReport(id, briefing(problem) + "\n", [])
    return None


def show(workspace: Workspace, what: str) -> ShowReport:
    """`what` is an id, four or more of its first digits, or a file's role or path."""
    bank, id = Bank(workspace), what.strip().lower()
    if report := _problem(bank, id):
        return report
    memory = Memory(bank, commits=True)
    if not memory.records and not workspace.listing("problems"):
        workspace.require_bank()
    if not looks_like_id(id):
        return _file(memory, what.strip())
    if len(id) < 8:
        id = _lookup(memory).full_id(id, workspace.listing("problems"))
    if report := _problem(bank, id) or _digest(memory, id):
        return report
    if report := _entry(memory, id) or _block(memory, id):
        return _with_closing(memory, report)
    if report := _retired(memory, id) or _distilled(memory, id):
        return report
    if id in memory.forgotten:
        raise MbError(f"{id} was deleted with `mb forget`.", "Git history may still have its text.")
    if f"{id}.md" in bank.files:
        return _file(memory, id)
    from memorybank.memory.lookup import no_such_id

    unknown = MbError(
        f"No entry has the id '{what}', and no other block has.",
        "`mb search WORDS`, `mb log --archived` and `mb show FILE` give ids.",
    )
    raise no_such_id(workspace, id, unknown)
