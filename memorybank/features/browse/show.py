"""`mb show`: the whole text of an entry or a problem, or the originals behind a digest."""

import re
from dataclasses import dataclass

from memorybank.archive.format import damaged
from memorybank.bank.bank import Bank
from memorybank.bank.workspace import Workspace
from memorybank.features.browse.log import Logged, logged
from memorybank.features.problems.briefing import briefing
from memorybank.features.problems.store import read_problems
from memorybank.markdown.lines import with_line_end
from memorybank.memory.memory import Memory, Record


@dataclass(frozen=True)
class ShowReport:
    id: str
    text: str
    entries: list[Logged]


def _originals(memory: Memory, name: str, part: int) -> ShowReport:
    """All that one of an archive's digests stands for."""
    parts = memory.archives.load(name).parts
    refs = [ref for found in parts[part - 1 : part] for run in found.runs for ref in run.refs_in(name)]
    try:
        texts = [memory.archives.load(owner).pieces[at].text for owner, at in refs]
    except IndexError:
        raise damaged(name, "an original is missing from it") from None
    wanted = set(refs)
    entries = [logged(record) for record in memory.records if record.ref in wanted]
    return ShowReport(name, "".join(with_line_end(text).removesuffix("\n") + "\n" for text in texts), entries)


def _whole(memory: Memory, record: Record) -> str:
    """An archived heading is stored apart from the entries nested in it, so those are put back."""
    if (
        record.ref
        and record.entry.form == "heading"
        and record.file in memory.bank.files
        and not memory.faults
    ):
        from memorybank.markdown.outlining import read_outline

        expansion = memory.expand(memory.bank.files[record.file])
        for entry in read_outline(expansion.text, memory.bank.workspace.config.conventions).entries:
            if entry.id == record.entry.id:
                return with_line_end("".join(expansion.lines[entry.start : entry.end]))
    return record.text


def show(workspace: Workspace, id: str) -> ShowReport:
    bank, id = Bank(workspace), id.strip().lower()
    for problem in read_problems(workspace, bank.cache, id):
        return ShowReport(id, briefing(problem) + "\n", [])
    memory = Memory(bank, commits=True)
    if not memory.records:
        workspace.require_bank()
    if address := re.fullmatch(r"([0-9a-f]{8})(?:\.([1-9]\d{0,5}))?", id):
        name, part = address[1], int(address[2] or 1)
        marked = any(fault.digest.archive == name for fault in memory.faults)
        if (marked or name in memory.archives.names) and part <= len(memory.archives.load(name).parts):
            return _originals(memory, name, part)
    known = any(record.entry.id == id for record in memory.records)
    records = ([] if known else [r for r in memory.orphans if r.entry.id == id]) or memory.with_id(id)
    texts = dict.fromkeys(_whole(memory, record).removesuffix("\n") + "\n" for record in records)
    return ShowReport(id, "\n".join(texts), list(map(logged, records)))
