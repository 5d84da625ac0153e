"""Summaries that a model writes: the work cut into jobs, and the answers judged and put into digests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.features.compress.history import Source
from memorybank.features.compress.layout import Count, Said, Summary, as_text
from memorybank.features.compress.workload import Fitted, Summarise
from memorybank.markdown.digests import MODEL_WRITTEN, date_span
from memorybank.markdown.lines import is_prompt, short_hash, with_line_end
from memorybank.markdown.support import Support
from memorybank.words.display import harmless, shorten
from memorybank.words.languages import phrases
from memorybank.words.patterns import regex
from memorybank.words.secrets import redact

# Summaries that a model writes: the work cut into jobs, and accepted answers put into digests.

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


# Judge a summary that a model wrote, and make it plain text that cannot act as structure.

_UNSEEN = regex(r"\x1b\[[\d;?]*[A-Za-z]|\A\s*<think>.*?</think>", re.DOTALL)
_FENCE_LINE = regex(r"(?:`{3,}|~{3,})[\w+-]*")
_BLOCK_MARKS = regex(r"(?:\s|[>|]|(?:[-*+•]|#{1,6}|\d{1,3}[.)]|\[[ xX~/-]\])(?=\s|$))*")
_MOST_REPEATS = 2


def plain_lines(answer: str) -> list[str]:
    """The answer's words, with nothing left that opens a block, a comment or a marker."""
    lines = []
    for line in harmless(_UNSEEN.sub("", answer)).splitlines():
        line = line[marks.end() :].strip() if (marks := _BLOCK_MARKS.match(line)) else line
        if any(map(str.isalnum, line)) and not _FENCE_LINE.fullmatch(line):
            line = re.sub(r"([`~])\1{2,}", r"\1", " ".join(line.split()))
            lines.append(re.sub(r"^<|<(?=[!?]|/?(?i:script|style|pre|textarea|h\d)\b)", "&lt;", line))
    return lines


def _is_placeholder(lines: list[str], source: str) -> bool:
    text = " ".join(lines).lower()
    if all(is_prompt(line) or re.fullmatch(r"\[.*\]|&lt;[^>]*>|\{.*\}", line) for line in lines):
        return True
    return text.strip(" .。()*_") in phrases("placeholder.whole") or any(
        phrase in text and phrase not in source.lower() for phrase in phrases("placeholder")
    )


def fault_in(answer: str, job: Job, count: Count) -> str:
    """Why the answer cannot be used, or an empty string."""
    if not answer.strip():
        return "it is empty"
    if not (lines := plain_lines(answer)) or _is_placeholder(lines, job.text):
        return "it is a placeholder, not a summary"
    text = "\n".join(lines)
    if "\ufffd" in text and "\ufffd" not in job.text:
        return "it is not plain UTF-8 text"
    if "history>" in text and "history>" not in job.text:
        return "it echoes the prompt"
    if (tokens := count(text)) > job.max_tokens:
        return f"it has {tokens:,} tokens, over its budget of {job.max_tokens:,}"
    if max(Counter(lines).values()) > _MOST_REPEATS:
        return "it repeats itself"
    if invented := Support(job.text, job.dates).lacking(text):
        return f"it names '{shorten(invented[0], 40)}', which is not in its source"
    return ""
