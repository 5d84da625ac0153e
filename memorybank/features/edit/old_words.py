"""Warn of the other places that still say what an edit has just corrected."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.bank.bank import BankFile
from memorybank.errors import Finding
from memorybank.features.edit.occurrences import Exchange, Occurrence, occurrences
from memorybank.markdown.lines import split_lines, with_line_end
from memorybank.markdown.outline import live_state
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory
from memorybank.words.display import shorten
from memorybank.words.languages import phrases
from memorybank.words.secrets import redact
from memorybank.words.terms import terms, words_of

_MOST_NAMED = 3
_SHORTEST = 4
_TERMS_OF_A_PHRASE = 3
_MOST_PLACES_OF_A_WORD = 10
"""One word in more places than this is the project's vocabulary, and not one fact."""

_STATUS_TOPICS = ("cue.done", "cue.pending", "status.past", "work.finished", "work.open", "work.ongoing")
_LOG_NAME = re.compile(r"(?<![a-z])(?:(?:change|work|dev)[-_ ]?log|history|journal|sessions?)(?![a-z])")
_DATE_OR_SMALL_NUMBER = re.compile(r"\W*(?:(?:19|20)\d\d(?:[-/.]\d\d?){0,2}|\d{1,3})\W*")
_SIGN_OF_A_NAME = re.compile(r"\d|[^\Wa-z]|\w[./]\w")  # 4.1.0, Redis, max_age, 認証, src/app


class _Place(NamedTuple):
    file: BankFile
    at: Occurrence


def _can_name_a_fact(old: str) -> bool:
    """`4.1.0`, `Redis` and `retries twice a day` can. `18`, `2025-03-17`, `queue` and `Done` cannot."""
    if len(old) < _SHORTEST or _DATE_OR_SMALL_NUMBER.fullmatch(old):
        return False
    if any(" ".join(words_of(old)) in phrases(topic) for topic in _STATUS_TOPICS):
        return False
    count = len(terms(old))
    return count >= _TERMS_OF_A_PHRASE or bool(count and _SIGN_OF_A_NAME.search(old))


def _past_lines(memory: Memory, file: BankFile) -> set[int]:
    """The lines that tell what once was so. Open notes and the latest state are served as true today."""
    outline = memory.bank.outline(file)
    closed = {record.entry.id for record in memory.records if record.closed}
    current = {section.start for section in live_state(outline)} if file.role else set()
    past: set[int] = set()
    for section in outline.sections:
        if section.date and section.start not in current:
            past.update(range(section.start, section.end))
    for entry in outline.entries:
        is_current = entry.start in current or entry.is_plan or entry.category not in (None, "Done")
        if entry.id in closed or not is_current:
            past.update(range(entry.start, entry.end))
    for digest in outline.digests:
        past.update(range(digest.start, digest.end))
    return past


def _places(memory: Memory, edited: BankFile, old: str) -> Iterator[_Place]:
    """The first occurrence on each line that speaks of the present."""
    for file in (memory.bank.files | {edited.path: edited}).values():
        is_log = not file.role and (file.date or _LOG_NAME.search(file.path.lower()))
        if not file.live or is_log or old not in with_line_end(file.text):
            continue
        passed = _past_lines(memory, file)
        for at in occurrences(split_lines(file.text), old):
            if at.start not in passed:
                passed.add(at.start)
                yield _Place(file, at)


def _finding(memory: Memory, place: _Place, exchange: Exchange) -> Finding:
    file, at = place
    lines = split_lines(file.text)
    fix = exchange.for_live_text(Unfolded(memory, file), at)
    message = (
        f"This still says '{shorten(redact(exchange.old), 40)}': {shorten(redact(lines[at.start]), 100)}"
    )
    return Finding("old-words", file.path, at.start + 1, message, fix or f"mb show {shlex.quote(file.path)}")


def old_words(memory: Memory, edited: BankFile, exchange: Exchange) -> list[Finding]:
    """`memory` is as it was before the edit, and `edited` is the file as it is after."""
    old, new = (with_line_end(text).strip() for text in exchange)
    if not _can_name_a_fact(old) or any(occurrences(split_lines(new), old)):
        return []  # an edit that only adds to the old words leaves them true
    places = list(_places(memory, edited, old))
    if old.isalpha() and len(places) > _MOST_PLACES_OF_A_WORD:
        return []
    findings = [_finding(memory, place, Exchange(old, new)) for place in places[:_MOST_NAMED]]
    if more := len(places[_MOST_NAMED:]):
        message = "So does 1 more place." if more == 1 else f"So do {more:,} more places."
        findings.append(Finding("old-words", None, None, message, "each of those edits names the next"))
    return memory.bank.workspace.config.heeded(findings)
