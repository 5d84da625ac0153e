"""`closed`: what is closed, but looks open to anyone who reads the Markdown."""

from collections.abc import Iterator

from memorybank.features.review.doubts import FIX, Code, Doubt, quoted
from memorybank.memory.leftovers import closed_in_digests, closed_in_files
from memorybank.memory.memory import Memory, Record


def _why(memory: Memory, record: Record) -> str:
    entry, closer = record.entry, memory.closer_of.get(record.entry.id)
    if entry.only_closes:
        return "This line only closes something, and the archive can keep that."
    if not closer:
        return "Its own status, or the entry that it stands in, says that it no longer holds."
    verb = "closed" if not entry.is_plan else "replaced" if closer.is_plan else "finished"
    by = "" if closer.only_closes else f" by {closer.id}, {quoted(closer.title)}"
    return f"It was {verb} on {closer.date}{by}{', but a digest still quotes it' if record.ref else ''}."


def closed_records(memory: Memory) -> list[Record]:
    return closed_in_files(memory) + closed_in_digests(memory)


def closed_doubts(memory: Memory) -> Iterator[Doubt]:
    for record in closed_records(memory):
        text = record.text.partition("\n")[0].strip()
        yield Doubt(record.entry.id, Code.CLOSED, record.file, record.line, text, _why(memory, record), FIX)
