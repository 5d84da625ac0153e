"""What a digest could say of one entry, and how the chosen statements are set out."""

import functools
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.features.compress.builtin.titles import WIDTH, after_date, brief
from memorybank.features.compress.folding import Count
from memorybank.features.compress.history import Source
from memorybank.markdown.lines import columns, split_lines
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.prompts import is_prompt
from memorybank.markdown.statements import Statement, plain, statements
from memorybank.words.cues import terms
from memorybank.words.languages import phrases
from memorybank.words.worth import in_place, in_words, kind_of, weigh, worth

_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)]) +")
_MOST_NEEDED = 2
"""A statement that needs more than so many before it to make sense is not used."""
_DEEPEST = 4
_SAID = 0.7
"""A title or label is left out where each statement under it has this share of its words."""
_TITLE_LINE, _LONG_TITLE_LINE = -1, -2
"""Stand for the line of a statement that comes from the title and not from the body."""
_LONGEST_FIELD = 40
_NOTE_VALUES = {1: 4.0, 2: 3.0, 3: 2.0, 4: 0.0}
"""What being a note adds, by its category's priority: someone chose to write it down."""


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
    """Statements of one paragraph or item share it."""
    kind: str


def _read(source: Source) -> tuple[str, list[Statement]]:
    """The entry's title, where it has one apart from its text, and its statements."""
    entry, lines = source.entry, split_lines(source.text)
    if entry.category:
        nested = "".join(line for line in lines[1:] if _MARKER.match(line))
        return entry.category, [Statement(_TITLE_LINE, entry.title, ""), *statements(nested)]
    if entry.form == "record":
        return plain(entry.title), list(statements(source.text))
    if not entry.level and entry.form != "line":
        marker = _MARKER.match(lines[0])
        start = marker.end() if marker else 0
        text = lines[0][:start] + after_date(lines[0][start:]) + "".join(lines[1:])
        text = text.rstrip().rstrip("|") if entry.form == "row" else text
        return plain(source.heading), list(statements(text))
    # Roo writes `### Decision`, and below it a line with the date and the real title.
    at = int(len(lines) > 1 and after_date(lines[1]) != lines[1] and not brief(plain(lines[0])))
    title = plain(after_date(lines[at].lstrip("# ")))
    found = list(statements("".join(lines[at + 1 :])))
    if not brief(title):
        return plain(source.heading), found
    # A title too long to be shown as one is a statement, as the one line of many an entry is.
    long = brief(title).endswith("…") or columns(title) > 2 * WIDTH or not (found or entry.level)
    whole = [s._replace(line=_LONG_TITLE_LINE, leads=()) for s in statements(title)] if long else []
    return title, (whole or [Statement(_TITLE_LINE, "", "")]) + found


def _is_field(statement: Statement) -> bool:
    label = statement.leads[-1].lower() if statement.leads else ""
    short = len(statement.text) < _LONGEST_FIELD
    return label == "taskref" or (short and label in phrases("label.field")) or is_prompt(statement.text)


@functools.lru_cache(maxsize=2**14)
def _subject(lead: str) -> tuple[str, ...]:
    return tuple({word for word in terms(lead) if len(word) > 2 or not word.isascii()})


def names(text: str, lead: str) -> bool:
    """Whether the statement names the subject of a title or label by itself."""
    own = _subject(lead)
    return bool(own) and sum(map(text.lower().__contains__, own)) >= _SAID * len(own)


def _path(title: str, leads: Sequence[str]) -> tuple[str, ...]:
    named = list(dict.fromkeys(filter(None, map(brief, (title, *leads)))))
    return (*named[: _DEEPEST - 1], *named[_DEEPEST - 1 :][-1:])


def candidates_of(source: Source, count: Count) -> list[Candidate]:
    title, found = _read(source)
    found = [statement for statement in found if not _is_field(statement)]
    category = CATEGORIES.get(source.entry.category or "")
    candidates: list[Candidate] = []
    for index, (line, text, _, leads, follows) in enumerate(found):
        path = _path(title if line != _LONG_TITLE_LINE else "", leads)
        said = text or brief(title)
        tokens = count(f" {said}")
        opening = not index or found[index - 1].leads != leads or found[index - 1].line < 0
        signs = in_words(said) | in_place(leads, tokens, opening=opening) | {"only a title": not text}
        value, kind = weigh(signs), kind_of(signs) if text else ""
        if category and not index:
            value, kind = value + _NOTE_VALUES[category.priority], category.name
        below = found[index + 1].leads if index + 1 < len(found) else ()
        if not text or (below[len(leads) :][:1] == (text,) and brief(text) == text.rstrip(":：.。")):
            text, tokens, path = "", 0, _path(title, (*leads, text))
        needs = candidates[-1].needs if follows and candidates else index
        dangles = index - needs > _MOST_NEEDED or (follows and not candidates and not path)
        introduces = said.endswith((":", "：")) or not (text or path)
        candidates.append(
            Candidate(text, path, tokens, None if dangles or introduces else value, needs, line, kind)
        )
    return candidates


class Glance(NamedTuple):
    """What an entry's lines show, at a fraction of the cost of cutting it into statements."""

    value: float
    """That of its best line."""
    kinds: list[tuple[str, str]]
    """The lines that read as a decision, a constraint or a risk, each after its kind."""


def glance_at(source: Source) -> Glance:
    if category := CATEGORIES.get(source.entry.category or ""):
        title = source.entry.title
        return Glance(worth(title) + _NOTE_VALUES[category.priority], [(category.name, title)])
    signs = [(in_words(line), line) for line in map(str.strip, split_lines(source.text)) if line]
    kinds = [(kind, line) for found, line in signs if (kind := kind_of(found))]
    return Glance(max((weigh(found) for found, _ in signs), default=0), kinds)


def _paragraph(chosen: Sequence[tuple[int, Candidate]]) -> str:
    """Statements of one paragraph, run together, with `…` where a sentence has lost a clause."""
    parts = [chosen[0][1].text]
    for (before, _), (index, candidate) in itertools.pairwise(chosen):
        gap = index > before + 1 and not parts[-1].endswith(tuple(".!?。！？"))
        parts += ["…"] * gap + [candidate.text]
    return " ".join(parts).rstrip(";；")


def _bullets(chosen: Sequence[tuple[int, Candidate]], depth: int) -> list[list[str]]:
    """The bullets at this depth of the paths, each as its own text and then the lines nested in it."""
    bullets = []
    for lead, group in itertools.groupby(chosen, key=lambda pair: pair[1].path[depth : depth + 1]):
        if lead:
            below = list(group)
            needless = lead[0] not in CATEGORIES and all(names(c.text, lead[0]) for _, c in below)
            inner = _bullets(below, depth + 1)
            bullets += inner if needless else [_under(lead[0], ":", inner)]
        else:
            said = (pair for pair in group if pair[1].text)
            paragraphs = itertools.groupby(said, key=lambda pair: pair[1].line)
            bullets += [[_paragraph(list(paragraph))] for _, paragraph in paragraphs]
    return bullets


def _under(lead: str, colon: str, bullets: Sequence[list[str]]) -> list[str]:
    """One bullet goes on its lead's line, and several below it."""
    if len(bullets) == 1:
        return [f"{lead}{colon} {bullets[0][0]}", *bullets[0][1:]]
    nested = (f"  {line}" for first, *rest in bullets for line in (f"- {first}", *rest))
    return [lead + colon * bool(bullets), *nested]


def set_out(date: str | None, chosen: Sequence[tuple[int, Candidate]]) -> list[str]:
    """An entry's lines in a digest. `chosen` are candidates with their indexes, in order."""
    bullets = _bullets(chosen, 0)
    if date:
        bullets = [_under(date, "", bullets)]
    # What was harmless inside a sentence could open a block at the start of a bullet.
    lines = (line for first, *rest in bullets for line in (f"- {first}", *rest))
    return [re.sub(r"^( *- )(?=#{1,6} |```|~~~|<|\[[ xX~-]\])", r"\1\\", line) for line in lines]
