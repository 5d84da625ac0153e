"""Summaries that a model writes: the work cut into jobs, and the answers judged and put into digests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.features.compress.history import Source
from memorybank.features.compress.layout import Count, Said, Summary, as_text
from memorybank.features.compress.workload import Fitted, Summarise
from memorybank.markdown.dates import find_dates
from memorybank.markdown.digests import MODEL_WRITTEN, date_span
from memorybank.markdown.lines import is_prompt, short_hash, with_line_end
from memorybank.words.display import harmless, shorten
from memorybank.words.languages import phrases, phrases_in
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
_NUMBER = regex(r"\d+(?:\.\d+)*")
_WORD = regex(r"[\w$@/.-]*\w", re.ASCII)
_LIKE_A_NAME = regex(r"\w_|_\w|[a-z][A-Z]|[A-Z]{2}|[A-Za-z]\d|\w\.[A-Za-z]\w|^--|^[$@/]|/.*/")
_PROPER_NAME = regex(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_WITH_UNIT = regex(r"([\d.]+)([A-Za-z]+)")
"""`8GB`, where the source has `8 GB`."""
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


def _numbers(text: str) -> list[str]:
    return _NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))


def _inventions(text: str, job: Job) -> Iterator[str]:
    """The dates, identifiers, names and numbers in the text that its source lacks."""
    dates = job.dates | {found.date for found in find_dates(job.text) if found.date}
    for found in reversed(find_dates(text)):
        written = text[found.start : found.end]
        if written not in job.text and not (found.date and any(day.startswith(found.date) for day in dates)):
            yield written
        text = f"{text[: found.start]} {text[found.end :]}"
    source = job.text.lower()
    code = {word for span in re.findall("`([^`\n]+)`", text) for word in _WORD.findall(span)}
    for word in _WORD.findall(text):
        if (amount := _WITH_UNIT.fullmatch(word)) and f"{amount[1]} {amount[2]}".lower() in source:
            continue
        # `API-based` and `JWTs` only need `API` and `JWT`.
        for name in [word] if word in code or word.startswith("--") else word.split("-"):
            if word in code or _LIKE_A_NAME.search(name):
                stem = re.escape(re.sub(r"(?<=[A-Z])s$", "", name).lower())
                if not re.search(rf"(?<![a-z0-9]){stem}s?(?![a-z0-9])", source):
                    yield name
    # German gives every noun a capital.
    if len(set(phrases_in("de", "stop")).intersection(text.split())) < 2:
        yield from (name for name in _PROPER_NAME.findall(text) if name[:5].lower() not in source)
    numbers = set(_numbers(job.text))
    yield from (number for number in _numbers(text) if number not in numbers)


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
    if invented := next(_inventions(text.replace("&lt;", "<"), job), ""):
        return f"it names '{shorten(invented, 40)}', which is not in its source"
    return ""
