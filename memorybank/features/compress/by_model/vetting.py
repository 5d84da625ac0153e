"""Judge a summary that a model wrote, and make it plain text that cannot act as structure."""

import re
from collections import Counter
from collections.abc import Iterator

from memorybank.features.compress.by_model.jobs import Job
from memorybank.features.compress.summary import Count
from memorybank.markdown.dates import find_dates
from memorybank.markdown.lines import is_prompt
from memorybank.words.display import harmless, shorten
from memorybank.words.languages import phrases, phrases_in

_UNSEEN = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\A\s*<think>.*?</think>", re.DOTALL)
_FENCE_LINE = re.compile(r"(?:`{3,}|~{3,})[\w+-]*")
_BLOCK_MARKS = re.compile(r"(?:\s|[>|]|(?:[-*+•]|#{1,6}|\d{1,3}[.)]|\[[ xX~/-]\])(?=\s|$))*")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_WORD = re.compile(r"[\w$@/.-]*\w", re.ASCII)
_LIKE_A_NAME = re.compile(r"\w_|_\w|[a-z][A-Z]|[A-Z]{2}|[A-Za-z]\d|\w\.[A-Za-z]\w|^--|^[$@/]|/.*/")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_WITH_UNIT = re.compile(r"([\d.]+)([A-Za-z]+)")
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
