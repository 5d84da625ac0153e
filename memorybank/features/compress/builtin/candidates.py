"""What a digest could say of one entry."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.features.compress.builtin.titles import WIDTH, as_lead, brief, opening_of
from memorybank.features.compress.history import Source
from memorybank.features.compress.summary import Count, Said
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.dates import after_date, find_dates
from memorybank.markdown.lines import is_prompt, plain, split_lines
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.passages import Statement, own_words, statements, statements_of_prose
from memorybank.words.display import columns
from memorybank.words.languages import phrases
from memorybank.words.likeness import NAMED, OVERTAKEN, share_within
from memorybank.words.terms import stems_of
from memorybank.words.worth import Standing, worth

_MOST_NEEDED = 2
"""A statement that needs more than so many before it to make sense is not used."""
_DEEPEST = 4
_LEAST_SHARED = 3
_LONGEST_FIELD = 40
_USUAL_LINE = 80


class Candidate(NamedTuple):
    text: str
    """Empty where the path says it all."""
    path: tuple[str, ...]
    """The title and labels that it is shown under."""
    tokens: int
    value: float | None
    """None where it cannot be shown for its own sake."""
    needs: int
    """The index of the first statement that must come with it, which may be its own."""
    line: int
    """The first line of its block."""
    revises: bool


class _Reading(NamedTuple):
    """An entry, as its title and its statements."""

    title: str
    from_title: list[Statement]
    """One with no text stands for the title itself."""
    from_body: list[Statement]
    long_title: bool = False
    """Whether the title is too long to be shown above its own statements."""


def _read(source: Source) -> _Reading:
    entry, tree = source.entry, source.tree
    blocks = tree.blocks_in(entry.start, entry.start + len(split_lines(source.text)))
    if not blocks:
        return _Reading("", [], [])
    if entry.category:
        nested = [block for block in blocks[1:] if block.kind is Kind.ITEM]
        return _Reading(entry.category, [Statement(blocks[0], entry.title)], list(statements(tree, nested)))
    if entry.form == "record":
        return _Reading(plain(entry.title), [], list(statements(tree, blocks[1:])))
    if not entry.level and entry.form != "line":
        return _Reading(plain(source.heading), [], list(statements(tree, blocks)))

    # Roo writes `### Decision`, and below it a line with the date and the real title.
    below = tree.lines[blocks[0].own_end] if blocks[1:] else ""
    if after_date(below) != below and not brief(plain(tree.lines[entry.start])):
        blocks = blocks[1:]
    title = plain(after_date(own_words(tree, blocks[0])))
    body = list(statements(tree, blocks[1:]))
    if not brief(title):
        return _Reading(plain(source.heading), [], body)
    # A title too long to be shown as one is a statement, as the one line of many an entry is.
    if brief(title).endswith("…") or columns(title) > 2 * WIDTH or not (body or entry.level):
        whole = [statement._replace(leads=()) for statement in statements_of_prose(blocks[0], title)]
        if whole:
            return _Reading(title, whole, body, long_title=True)
    return _Reading(title, [Statement(blocks[0], "")], body)


def _is_field(statement: Statement) -> bool:
    label = statement.leads[-1].lower() if statement.leads else ""
    short = len(statement.text) < _LONGEST_FIELD
    return label == "taskref" or (short and label in phrases("label.field")) or is_prompt(statement.text)


@functools.lru_cache(maxsize=2**14)
def _subject(text: str) -> frozenset[str]:
    return frozenset(word for word in stems_of(text) if len(word) > 2 or not word.isascii())


def names(text: str, lead: str) -> bool:
    """Whether the statement names the subject of a title or label by itself."""
    return share_within(_subject(lead), _subject(text)) >= NAMED


def corrects(later: str, earlier: str) -> bool:
    """Whether a statement that revises something is about this one: it has most of its subject."""
    old, new = _subject(earlier), _subject(later)
    return len(old & new) >= _LEAST_SHARED and share_within(old, new) >= OVERTAKEN


def _path(title: str, leads: Sequence[str]) -> tuple[str, ...]:
    named = list(dict.fromkeys(filter(None, map(as_lead, (title, *leads)))))
    return (*named[: _DEEPEST - 1], *named[_DEEPEST - 1 :][-1:])


def _table_header(source: Source, block: Block) -> tuple[str, ...]:
    """A row means nothing without the names of its columns."""
    if not (block.parent and block.parent.kind is Kind.TABLE):
        return ()
    columns = plain(own_words(source.tree, block.parent)).split(" | ")
    first_cell = source.tree.lines[block.start].lstrip("| \t")
    if block.entry and after_date(first_cell) != first_cell:
        columns = columns[1:]  # the digest gives the date in front
    return (" | ".join(columns),) if len(columns) > 1 and any(columns) else ()


def _without_date(text: str, date: str | None) -> str:
    """The text without the date that opens it, if that is its entry's, which the digest gives anyway."""
    is_own = date and any(found.date == date for found in find_dates(text[:40])[:1])
    return after_date(text) or text if is_own else text


def candidates_of(source: Source, count: Count) -> list[Candidate]:
    reading = _read(source)
    in_title = [statement for statement in reading.from_title if not _is_field(statement)]
    found = in_title + [statement for statement in reading.from_body if not _is_field(statement)]
    category = CATEGORIES.get(source.entry.category or "")
    candidates: list[Candidate] = []
    for index, (block, text, leads, follows) in enumerate(found):
        title = "" if reading.long_title and index < len(in_title) else reading.title
        path = _path(title, leads) + _table_header(source, block)
        text = _without_date(text, source.entry.date)
        said = text or brief(title)
        tokens = count(f" {said}")
        opening = index <= len(in_title) or found[index - 1].leads != leads
        note = category if index == 0 else None
        standing = Standing(leads, opening, only_a_title=not text)
        value, _, revises = worth(said, standing, note_priority=note.priority if note else 0)

        # A short item that only heads the next statement is shown as that one's label.
        next_leads = found[index + 1].leads if index + 1 < len(found) else ()
        heads_next = next_leads[len(leads) :][:1] == (text,) and brief(text) == text.rstrip(":：.。")
        if not text or heads_next:
            text, tokens, path = "", 0, _path(reading.title, (*leads, text))

        needs = candidates[-1].needs if follows and candidates else index
        dangles = index - needs > _MOST_NEEDED or (follows and not candidates and not path)
        introduces = said.endswith((":", "：")) or not (text or path)
        usable = not (dangles or introduces)
        candidates.append(
            Candidate(text, path, tokens, value if usable else None, needs, block.start, revises)
        )
    return candidates


def _paragraph(chosen: Sequence[tuple[int, Candidate]]) -> str:
    """Statements of one paragraph, run together, with `…` where a sentence has lost a clause."""
    parts = [chosen[0][1].text]
    for (before, _), (index, candidate) in itertools.pairwise(chosen):
        gap = index > before + 1 and not parts[-1].endswith(tuple(".!?。！？"))
        parts += ["…"] * gap + [candidate.text]
    return " ".join(parts).rstrip(";；")


def promise_of(source: Source) -> float:
    """The worth of the entry's best line, at a fraction of the cost of cutting it into statements."""
    if category := CATEGORIES.get(source.entry.category or ""):
        return worth(source.entry.title, note_priority=category.priority).value
    lines = filter(None, map(str.strip, split_lines(source.text)))
    for_their_length = (worth(line).value - math.log(len(line) / _USUAL_LINE) for line in lines)
    return max(for_their_length, default=0)


def paragraphs_of(date: str | None, chosen: Sequence[tuple[int, Candidate]]) -> list[Said]:
    """What a digest says of one entry. `chosen` are candidates with their indexes, in order."""
    # A title or label is left out where every statement under it names its subject.
    # So is one that is there as a statement too.
    said = {opening_of(candidate.text) for _, candidate in chosen}
    needed = set()
    for _, candidate in chosen:
        for depth, lead in enumerate(candidate.path, 1):
            if lead in CATEGORIES or not (opening_of(lead) in said or names(candidate.text, lead)):
                needed.add(candidate.path[:depth])

    def block_of(pair: tuple[int, Candidate]) -> tuple[int, tuple[str, ...]]:
        return pair[1].line, pair[1].path

    paragraphs = []
    for (line, path), together in itertools.groupby(chosen, key=block_of):
        shown = tuple(lead for depth, lead in enumerate(path, 1) if path[:depth] in needed)
        with_text = [pair for pair in together if pair[1].text]
        paragraphs.append(Said(date, shown, _paragraph(with_text) if with_text else "", (line,)))
    return paragraphs
