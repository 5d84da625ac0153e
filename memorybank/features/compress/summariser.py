"""The built-in summariser: choose the whole statements that are most worth their tokens."""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memorybank.features.compress.history import Source
from memorybank.features.compress.layout import Count, Said, Summary
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.dates import after_date, find_dates
from memorybank.markdown.lines import is_finished_task, is_prompt, plain, split_lines
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import recency
from memorybank.markdown.passages import Statement, own_words, statements, statements_of_prose
from memorybank.markdown.units import choices_in
from memorybank.words.display import columns, shorten
from memorybank.words.languages import phrases
from memorybank.words.likeness import NAMED, OVERTAKEN, REPEATED, pair_set, share_within
from memorybank.words.patterns import regex
from memorybank.words.terms import heading_words, stems_of
from memorybank.words.tokens import best_first
from memorybank.words.worth import Standing, keep_chance, worth

# Say as little of a title or a label as still names its subject.

_WIDTH = 72
"""In columns, which follow tokens better than characters do."""

_EDGES = " \t:：,;|-–—"
_PARTS = regex(r"(?: [-–—|]+ |: |：)(?=[^`]*(?:`[^`]*`[^`]*)*$)")  # outside code
_ASIDE = regex(r"(`[^`]*`)| ?[(（][^()（）]*[)）]|\[(?!v?\d[\d.]*\])[^\[\]]*\]")
_NUMBERED = regex(r"^\d{1,3}[.)] ")
_LOOKED_AT = 300
_OPENING = 60


def _says_nothing(part: str) -> bool:
    """Whether it is as `Key changes` or `Session 12` are. A version number says something."""
    words = heading_words(part).split()
    return all(w in phrases("label.plain") or len(w) < 2 for w in words) and not re.search(r"\d\.\d", part)


@functools.lru_cache(maxsize=4096)
def brief(title: str, widest: int = _WIDTH) -> str:
    """Without dates, asides and parts that say nothing, so it may be empty. Beyond `widest` it is cut off."""
    text = _ASIDE.sub(r"\1", after_date(_NUMBERED.sub("", title[:_LOOKED_AT])))
    for found in reversed(find_dates(text)):
        if found.end == len(text) or not text[found.end :].strip(" ")[:1].isalnum():
            text = text[: found.start] + text[found.end :]
    parts = [part.strip(_EDGES).rstrip(".。") for part in _PARTS.split(text)]
    parts = [part for part in parts if not _says_nothing(part)]
    while columns(" - ".join(parts)) > _WIDTH and columns(" - ".join(parts[:-1])) > _WIDTH // 3:
        parts.pop()
    text = " - ".join(parts)
    text = shorten(text, widest * len(text) // max(1, columns(text)))
    return text.replace("`", "") if text.count("`") % 2 else text


def _as_lead(title: str) -> str:
    """A title or lead-in as it stands above statements. Half a sentence would say too little there."""
    return brief(title, 2 * _WIDTH)


def _opening_of(text: str) -> str:
    """A lead and a statement that have the same opening read as a repeat."""
    return _as_lead(text)[:_OPENING]


# What a digest could say of one entry.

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
    choice: int | None = None
    """If it is part of a decision record, the index of the statement of the choice, which must come too."""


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
    if brief(title).endswith("…") or columns(title) > 2 * _WIDTH or not (body or entry.level):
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


def _names(text: str, lead: str) -> bool:
    """Whether the statement names the subject of a title or label by itself."""
    return share_within(_subject(lead), _subject(text)) >= NAMED


def _corrects(later: str, earlier: str) -> bool:
    """Whether a statement that revises something is about this one: it has most of its subject."""
    old, new = _subject(earlier), _subject(later)
    return len(old & new) >= _LEAST_SHARED and share_within(old, new) >= OVERTAKEN


def _path(title: str, leads: Sequence[str]) -> tuple[str, ...]:
    named = list(dict.fromkeys(filter(None, map(_as_lead, (title, *leads)))))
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


def _choice_for(
    block: Block, choices: Mapping[Block, list[Block]], first_in: Mapping[Block, int]
) -> int | None:
    """The index of the statement that has the choice, if the block is in a decision record."""
    core = next((choices[outer] for outer in (block, *block.ancestors()) if outer in choices), ())
    return next((first_in[each] for each in reversed(core) if each in first_in), None)


def _candidates_of(source: Source, choices: Mapping[Block, list[Block]], count: Count) -> list[Candidate]:
    reading = _read(source)
    in_title = [statement for statement in reading.from_title if not _is_field(statement)]
    found = in_title + [statement for statement in reading.from_body if not _is_field(statement)]
    category = CATEGORIES.get(source.entry.category or "")
    first_in = {statement.block: index for index, statement in reversed(list(enumerate(found)))}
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
            Candidate(
                text,
                path,
                tokens,
                value if usable else None,
                needs,
                block.start,
                revises,
                _choice_for(block, choices, first_in),
            )
        )
    return candidates


def _paragraph(chosen: Sequence[tuple[int, Candidate]]) -> str:
    """Statements of one paragraph, run together, with `…` where a sentence has lost a clause."""
    parts = [chosen[0][1].text]
    for (before, _), (index, candidate) in itertools.pairwise(chosen):
        gap = index > before + 1 and not parts[-1].endswith(tuple(".!?。！？"))
        parts += ["…"] * gap + [candidate.text]
    return " ".join(parts).rstrip(";；")


def _promise_of(source: Source) -> float:
    """The worth of the entry's best line, at a fraction of the cost of cutting it into statements."""
    if category := CATEGORIES.get(source.entry.category or ""):
        return worth(source.entry.title, note_priority=category.priority).value
    lines = filter(None, map(str.strip, split_lines(source.text)))
    for_their_length = (worth(line).value - math.log(len(line) / _USUAL_LINE) for line in lines)
    return max(for_their_length, default=0)


def _paragraphs_of(date: str | None, chosen: Sequence[tuple[int, Candidate]]) -> list[Said]:
    """What a digest says of one entry. `chosen` are candidates with their indexes, in order."""
    # A title or label is left out where every statement under it names its subject.
    # So is one that is there as a statement too.
    said = {_opening_of(candidate.text) for _, candidate in chosen}
    needed = set()
    for _, candidate in chosen:
        for depth, lead in enumerate(candidate.path, 1):
            if lead in CATEGORIES or not (_opening_of(lead) in said or _names(candidate.text, lead)):
                needed.add(candidate.path[:depth])

    def block_of(pair: tuple[int, Candidate]) -> tuple[int, tuple[str, ...]]:
        return pair[1].line, pair[1].path

    paragraphs = []
    for (line, path), together in itertools.groupby(chosen, key=block_of):
        shown = tuple(lead for depth, lead in enumerate(path, 1) if path[:depth] in needed)
        with_text = [pair for pair in together if pair[1].text]
        paragraphs.append(Said(date, shown, _paragraph(with_text) if with_text else "", (line,)))
    return paragraphs


# The built-in summariser: choose the whole statements that are most worth their tokens.

_LEAST_VALUE, _MOST_VALUE = -1.1, 8.0
_DATE_TOKENS, _BULLET_TOKENS = 8, 2
_FRAME_SHARE = 0.6
"""How much of a date's or a title's cost counts against the first statement under it: more may follow."""
_READING = 8
"""Added to every statement's cost, so that scraps do not win by being short."""
_CHARACTERS_A_TOKEN = 4
_MOST_MISFITS = 300
"""Once so many statements in a row do not fit, the digest is full."""
_MOST_READ, _ALWAYS_READ = 12, 200_000
"""Of a longer history than so many characters, only so many times the digest's room is read closely."""


class _Offer(NamedTuple):
    """A statement with all that it needs and the digest does not have yet."""

    indexes: list[int]
    frames: dict[object, int]
    """Its date, title, labels and bullet, with their costs."""
    tokens: int
    rate: float


def _gain(candidate: Candidate) -> float:
    return 0 if candidate.value is None else math.exp(min(candidate.value, _MOST_VALUE))


@functools.lru_cache(maxsize=2**12)
def _pairs(candidate: Candidate) -> set[str]:
    """Neighbouring words, by which a repeat is known."""
    return pair_set(candidate.text or candidate.path[-1])


class _Choice:
    """The statements chosen so far, and what a further one would cost and add."""

    def __init__(self, sources: Sequence[Source], read: Sequence[list[Candidate]], count: Count) -> None:
        self.chosen: dict[int, set[int]] = {}
        self._sources, self._read, self._count = sources, read, count
        self._paid: set[object] = set()
        self._said: set[str] = set()
        self._revisions = [
            (at, index)
            for at, found in enumerate(read)
            for index, candidate in enumerate(found)
            if candidate.revises and candidate.value is not None
        ]

    def missing_correction(self, at: int, index: int) -> tuple[int, int] | None:
        """The newest statement that corrects this one, unless it is chosen. Sources are newest first."""
        text, date = self._read[at][index].text, self._sources[at].entry.date or ""
        for later, its_index in self._revisions:
            if (self._sources[later].entry.date or "") <= date:
                return None
            if _corrects(self._read[later][its_index].text, text):
                return None if its_index in self.chosen.get(later, ()) else (later, its_index)
        return None

    def offer(self, at: int, index: int) -> _Offer:
        found, date = self._read[at], self._sources[at].entry.date
        wanted = {*range(found[index].needs, index + 1), found[index].choice}
        indexes = sorted(i for i in wanted if i is not None and i not in self.chosen.get(at, ()))
        frames: dict[object, int] = {date: _DATE_TOKENS} if date else {}
        tokens, value = 0, 0.0
        for candidate in map(found.__getitem__, indexes):
            for depth, lead in enumerate(candidate.path, 1):
                if not _names(candidate.text, lead):
                    frames[at, candidate.path[:depth]] = self._count(f" {lead}:") + 1
            frames[at, candidate.line] = _BULLET_TOKENS
            tokens += candidate.tokens
            value += _gain(candidate)
        frames = {key: cost for key, cost in frames.items() if key not in self._paid}
        framing = sum(frames.values())
        share = _FRAME_SHARE if tokens else 1
        return _Offer(indexes, frames, tokens + framing, value / (tokens + framing * share + _READING))

    def novelty(self, at: int, index: int) -> float:
        """The share of the statement that is not said yet. Notes that differ in one word both count."""
        new = 1 - share_within(_pairs(self._read[at][index]), self._said)
        return math.ceil(new) if self._sources[at].entry.category else new

    def rate(self, place: tuple[int, int]) -> float:
        return self.offer(*place).rate * self.novelty(*place)

    def hoped(self, place: tuple[int, int]) -> float:
        candidate = self._read[place[0]][place[1]]
        return _gain(candidate) / (candidate.tokens + _READING)

    def take(self, at: int, offer: _Offer) -> None:
        self._paid.update(offer.frames)
        self.chosen.setdefault(at, set()).update(offer.indexes)
        self._said.update(*(_pairs(self._read[at][index]) for index in offer.indexes))


class Summariser:
    """Remembers what it has read, since fitting a file asks about the same entries several times."""

    def __init__(self, count: Count) -> None:
        self._count = functools.cache(count)
        self._read: dict[Source, list[Candidate]] = {}
        self._promise = functools.cache(_promise_of)
        self._choices = functools.cache(choices_in)

    def forget(self) -> None:
        """Let go of all that it has read, and so of the files' trees."""
        self._read.clear()
        self._promise.cache_clear()
        self._choices.cache_clear()
        self._count.cache_clear()

    def candidates(self, source: Source) -> list[Candidate]:
        if source not in self._read:
            self._read[source] = _candidates_of(source, self._choices(source.tree), self._count)
        return self._read[source]

    def _shortlist(self, sources: list[Source], allowance: int) -> list[Source]:
        """In their order, the entries that promise most."""
        room = max(_ALWAYS_READ, _MOST_READ * allowance * _CHARACTERS_A_TOKEN)
        if sum(len(source.text) for source in sources) <= room:
            return sources
        best = sorted(sources, key=lambda source: -self._promise(source))
        before = itertools.accumulate((len(source.text) for source in best), initial=0)
        listed = {source for source, size in zip(best, before, strict=False) if size < room}
        return [source for source in sources if source in listed]

    def best_statements(self, sources: Sequence[Source], allowance: int) -> Iterator[tuple[int, float]]:
        """The tokens and the chance of mattering of about those that a digest of this size would say.

        A finished task is not among them, since it must take no room from reference text.
        """
        usable = []
        for source in self._shortlist([source for source in sources if not source.closed], allowance):
            for candidate in self.candidates(source):
                has_worth = candidate.text and candidate.value is not None and candidate.value > _LEAST_VALUE
                if has_worth and not is_finished_task(source.tree.lines[candidate.line]):
                    usable.append(candidate)
        said = set()
        for candidate in sorted(usable, key=lambda each: -_gain(each) / (each.tokens + _READING)):
            if allowance > 0 and candidate.text not in said:
                said.add(candidate.text)
                allowance -= candidate.tokens
                yield candidate.tokens, keep_chance(candidate.value or 0)

    def __call__(self, sources: Sequence[Source], allowance: int) -> Summary:
        """Greedily, by value for each token. Of two equals the newer wins. Closed entries get none."""
        sources = sorted((s for s in sources if not s.closed), key=lambda s: recency(s.entry), reverse=True)
        sources = self._shortlist(sources, allowance)
        read = [self.candidates(source) for source in sources]
        choice = _Choice(sources, read, self._count)
        places = [
            (at, index)
            for at, found in enumerate(read)
            for index, candidate in enumerate(found)
            if candidate.value is not None and candidate.value > _LEAST_VALUE
        ]
        misfits = 0
        for at, index in best_first(places, choice.rate, hoped=choice.hoped):
            if allowance <= _BULLET_TOKENS or misfits >= _MOST_MISFITS:
                break
            if index in choice.chosen.get(at, ()) or choice.novelty(at, index) < 1 - REPEATED:
                continue
            # Alone a statement would mislead, so its correction goes in first, or neither does.
            for place in filter(None, (choice.missing_correction(at, index), (at, index))):
                offer = choice.offer(*place)
                if offer.tokens > allowance:
                    misfits += 1
                    break
                choice.take(place[0], offer)
                allowance, misfits = allowance - offer.tokens, 0
        return {
            sources[at].entry.start: _paragraphs_of(
                sources[at].entry.date, [(i, read[at][i]) for i in sorted(chosen)]
            )
            for at, chosen in choice.chosen.items()
        }
