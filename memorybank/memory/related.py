"""Find the live statements on the same subject as a text that has just stopped being true.

Shared words prove nothing, so these are only candidates for the caller to judge.
"""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence, Set
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.markdown.dates import after_date
from memorybank.markdown.lines import BULLET, split_lines
from memorybank.markdown.notes import read_note, split_suffixes
from memorybank.markdown.outline import live_state
from memorybank.memory.memory import Memory
from memorybank.words.display import shorten
from memorybank.words.languages import phrases
from memorybank.words.patterns import regex
from memorybank.words.terms import terms

_MOST = 5
_LONGEST = 200
_ENOUGH = 0.4
"""With no name in common, two statements must share so much of the shorter one's weight."""
_NEAR_THE_BEST = 0.4
_TERSE = 3
_CLAUSE_END = regex(r"[,;(—、，；（]")
_LOG_NAME = regex(r"(?<![a-z])(?:(?:change|work|dev)[-_ ]?log|history|journal|sessions?)(?![a-z])")
_NAME = regex(
    r"""
    `[^`]+`                     # code
    | \b\w+[A-Z_]\w*            # SQLite, max_age
    | \w+\.[a-z]{2,}\b          # loans.json
    | (?<=[\w,]\ ) [A-Z]\w+     # a capital within a sentence: in Redis
    """,
    re.VERBOSE,
)


class Related(NamedTuple):
    id: str
    file: str
    line: int
    """From 1."""
    text: str
    """One sentence of the block, with credentials masked."""


class _Sentence(NamedTuple):
    file: str
    line: int
    """Where its block begins, from 0."""
    text: str
    terms: set[str]


def past_lines(memory: Memory, file: BankFile) -> Collection[int]:
    """The lines that tell what once was so. Open notes and the latest state are served as true today."""
    if not file.role and (file.date or _LOG_NAME.search(file.path.lower())):
        return range(len(split_lines(file.text)))
    outline = memory.bank.outline(file)
    current = {section.start for section in live_state(outline)} if file.role else set()
    past: set[int] = set()
    for section in outline.sections:
        if section.date and section.start not in current:
            past.update(range(section.start, section.end))
    for entry in outline.entries:
        if not (entry.start in current or entry.is_plan or entry.category):
            past.update(range(entry.start, entry.end))
    for digest in outline.digests:
        past.update(range(digest.start, digest.end))
    return past | _closed_lines(memory, file)


def _closed_lines(memory: Memory, file: BankFile) -> set[int]:
    lines: set[int] = set()
    for record in memory.records:
        if record.file == file.path and not record.ref and (record.closed or record.entry.only_closes):
            lines.update(range(record.entry.start, record.entry.end))
    return lines


def _bare(line: str) -> str:
    """`Use SQLite`, for `- 2025/03/17 - Decision: Use SQLite (by: Ana)`."""
    words, _ = split_suffixes(after_date(BULLET.sub("", line, count=1).lstrip("# ")))
    note = read_note(words)
    return note.text if note else words


def _sentences_in(bank: Bank, file: BankFile) -> list[_Sentence]:
    def read() -> list[tuple[int, str, list[str]]]:
        from memorybank.markdown.blocks import Kind
        from memorybank.markdown.passages import own_words
        from memorybank.words.sentences import sentences

        tree = bank.tree(file)
        rows = []
        for block in tree.blocks:
            if block.kind in (Kind.PARAGRAPH, Kind.ITEM, Kind.ROW) or block.entry:
                for text in sentences(split_suffixes(own_words(tree, block))[0]):
                    rows.append((block.start, text.strip(), terms(_bare(text))))
        return rows

    rows = bank.per_file("sentences", file, read)
    return [_Sentence(file.path, line, text, set(its_terms)) for line, text, its_terms in rows]


@functools.cache
def _empty_terms() -> frozenset[str]:
    cues = phrases("cue.choice") | phrases("cue.done") | {"use", "add", "implement"}
    return frozenset(terms(" ".join(cue for cue in cues if " " not in cue)))


def subject_of(text: str) -> frozenset[str]:
    """Its terms, less those that say that something was chosen or done, and not what."""
    return frozenset(terms(text)) - _empty_terms()


def _names_in(text: str, instead: str) -> frozenset[str]:
    """The terms that tell the subject by themselves, and that the new wording does not keep.

    In `Use npm, because it is there` nothing looks like a name, but the first clause has no other term.
    """
    kept = subject_of(instead)
    names = subject_of(" ".join(_NAME.findall(text))) - kept
    opening = subject_of(text if instead else _CLAUSE_END.split(text)[0]) - kept
    return names.union(term for term in opening if len(opening) <= _TERSE and not term.isdigit())


def _likest_first(subject: Set[str], names: Set[str], candidates: list[_Sentence]) -> list[_Sentence]:
    """A term weighs more the fewer sentences have it, and a name weighs double."""
    holders = Counter(term for sentence in candidates for term in sentence.terms)

    def weigh(some: Set[str]) -> float:
        return sum(math.log(1 + len(candidates) / (holders[term] or 1)) for term in sorted(some))

    whole = weigh(subject)
    scored = []
    for sentence in candidates:
        shared = subject & sentence.terms
        is_most_of_one = len(shared) > 1 and weigh(shared) >= _ENOUGH * min(whole, weigh(sentence.terms))
        if shared & names or is_most_of_one:
            scored.append((weigh(shared) + weigh(shared & names), sentence))
    scored.sort(key=lambda pair: -pair[0])
    return [sentence for score, sentence in scored if score >= _NEAR_THE_BEST * scored[0][0]]


def _with_ids(memory: Memory, found: list[_Sentence], without: Collection[str]) -> Iterator[Related]:
    """One sentence for each block. Ids are worked out last, since that parses a file."""
    from memorybank.memory.lookup import Lookup

    lookup = Lookup(memory)
    seen = set()
    for sentence in found:
        unfolded = lookup.unfolded(sentence.file)
        block = unfolded.live_block(sentence.line)
        if not block or block in seen:
            continue
        seen.add(block)
        ids = unfolded.tree.ids
        if not any(ids[each] in without for each in (block, *block.ancestors())):
            yield Related(ids[block], sentence.file, sentence.line + 1, shorten(sentence.text, _LONGEST))


def related(
    memory: Memory, text: str, *, without: Collection[str] = (), history: bool = True, instead: str = ""
) -> list[Related]:
    """Up to five live statements that share a name, or much of their rare words, with the text.

    `without` are the ids of blocks to leave out, with all that is in them. With `history` false, dated
    entries are left out too, since they stay true of their day. `instead` is the text's new wording: the
    names that it keeps are not what changed.
    """
    text = "\n".join(map(_bare, text.splitlines()))
    subject, names = subject_of(text), _names_in(text, instead)
    candidates = []
    for file in memory.bank.files.values():
        if subject and not file.is_archive:
            skipped = _closed_lines(memory, file) if history else past_lines(memory, file)
            candidates += [each for each in _sentences_in(memory.bank, file) if each.line not in skipped]
    found = _likest_first(subject, names, candidates)
    return list(itertools.islice(_with_ids(memory, found, without), _MOST))


def left_to_judge(
    bank: Bank, past: Sequence[str], without: Collection[str] = (), instead: str = ""
) -> list[Related]:
    """What the bank states as current on the subjects of texts that a write has just retired."""
    memory = Memory(bank)
    lists = [related(memory, text, without=without, history=False, instead=instead) for text in past[:_MOST]]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*lists))
    return list({each.id: each for each in in_turn if each}.values())[:_MOST]
