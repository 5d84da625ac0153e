"""Summaries that a model writes: the work cut into jobs, and accepted answers put into digests."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.features.compress.budgeting import Fitted, Summarise
from memorybank.features.compress.history import Source
from memorybank.features.compress.summary import Count, Said, Summary, as_text
from memorybank.markdown.digests import MODEL_WRITTEN, date_span
from memorybank.markdown.lines import short_hash, with_line_end
from memorybank.words.secrets import redact

PIECE = 2500
"""The most tokens of text in a job. With the prompt and the answer, that fits a context of 4,096."""
_FAIR_ROOM = 100
"""Where each job would have less room than this for its answer, there are fewer jobs."""
_LEAST_ANSWER = 12
_SLACK = 0.9
"""Setting an answer out as a list costs a little."""


class Job(NamedTuple):
    id: str
    file: str
    max_tokens: int
    text: str
    keys: tuple[str, ...]
    """Names the entries by content, so that an answer outlives edits elsewhere in the file."""
    label: str
    dates: frozenset[str]
    saves: int = 0
    """The tokens of its entries, less those of their summary."""


class Answer(NamedTuple):
    job: Job
    lines: list[str]


def _key(source: Source) -> str:
    return short_hash(" ".join(source.text.split()), 16)


def _batches(sources: Sequence[Source], most: float, count: Count) -> Iterator[list[Source]]:
    """Runs of about equal size, each of at most `most` tokens unless one entry is more."""
    total = sum(count(source.text) for source in sources)
    even = total / (total // most + 1)
    batch: list[Source] = []
    size = 0
    for source in sources:
        if batch and (size >= even or size + count(source.text) > most):
            yield batch
            batch, size = [], 0
        batch.append(source)
        size += count(source.text)
    if batch:
        yield batch


def _text(batch: Sequence[Source], extract: Summarise, count: Count) -> str:
    """The originals, or where they are too long for one job, the best of their statements."""
    text = redact("\n\n".join(with_line_end(source.text).strip() for source in batch))
    if sum(count(source.text) for source in batch) <= PIECE:
        return text
    best = extract(batch, PIECE)
    extracts = as_text([said for source in batch for said in best.get(source.entry.start, ())])
    return redact(extracts).rstrip() or text[:PIECE]


def jobs_for(file: str, reserved: Fitted, extract: Summarise, count: Count) -> Iterator[Job]:
    """`reserved` is the file fitted with room left for its digests. Closed entries need no summary."""
    layout = reserved.layout
    room = reserved.tokens - count(layout.text({})) - len(layout.placements)
    digests = [[source for source in each.sources if not source.closed] for each in layout.placements]
    total = sum(count(source.text) for sources in digests for source in sources)
    if room <= 0 or not total:
        return
    for sources in digests:
        for batch in _batches(sources, max(PIECE, total * _FAIR_ROOM / room), count):
            dates = [source.entry.date for source in batch if source.entry.date]
            span = date_span(dates) or "Undated"
            label = f"{span} ({MODEL_WRITTEN})"
            size = sum(count(source.text) for source in batch)
            most = min(int((room * size / total - count(f"- {label}:") - 1) * _SLACK), PIECE // 2)
            if most >= _LEAST_ANSWER:
                keys = tuple(map(_key, batch))
                id = short_hash("\n".join((file, str(batch[0].entry.start), *keys)), 8)
                yield Job(
                    id, file, most, _text(batch, extract, count), keys, label, frozenset(dates), size - most
                )


class Overlay:
    """A summariser that uses written summaries where it can, and another for the remaining entries."""

    def __init__(self, answers: Sequence[Answer], otherwise: Summarise, count: Count) -> None:
        self._answers, self._otherwise, self._count = answers, otherwise, count
        self.used: set[str] = set()
        """The jobs whose answers are in the latest summary."""

    def __call__(self, sources: Sequence[Source], allowance: int) -> Summary:
        keys = [_key(source) for source in sources]
        by_key = dict(zip(keys, sources, strict=True))
        summary: dict[int, list[Said]] = {}
        covered: set[str] = set()
        self.used = set()
        for job, lines in self._answers:
            if not all(key in by_key and not by_key[key].closed for key in job.keys):
                continue
            starts = tuple(by_key[key].entry.start for key in job.keys)
            said = [Said(None, (job.label,), line, starts) for line in lines]
            if (cost := self._count(as_text(said))) <= allowance:
                allowance -= cost
                summary.setdefault(starts[0], []).extend(said)
                covered.update(job.keys)
                self.used.add(job.id)
        rest = [source for key, source in zip(keys, sources, strict=True) if key not in covered]
        return {**self._otherwise(rest, allowance), **summary}
