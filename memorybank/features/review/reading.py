"""Each live file as the lines that the finders look at. An unchanged file is not parsed again."""

import functools
import re
from collections.abc import Iterator, Sequence, Set
from typing import Any, NamedTuple

from memorybank.bank.cache import content_key
from memorybank.features.review.ranking import Column, evidence_of
from memorybank.features.review.wording import traits_of_lead, traits_of_wording
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import short_hash
from memorybank.markdown.passages import Passage, PassageKind, passages_of
from memorybank.markdown.prompts import is_prompt
from memorybank.markdown.tree import Tree, fragment_tree
from memorybank.memory.appraisal import Appraised, Survey
from memorybank.memory.assertions import Assertion, assertion_of
from memorybank.memory.memory import Memory, Record
from memorybank.words.likeness import SHORTEST_REPEAT
from memorybank.words.normal import without_markup

_LONGEST_LEAD = 120
_NUMBERED = re.compile(r"[\s>]*\d+[.)] ")
_TRAITS = {
    "finished": {
        *("mark:ticked box", "mark:struck", "symbol:✅", "symbol:✓", "cue:done", "cue:replaced"),
        *("section:works", "section:recent"),
    },
    "ticked": {"mark:ticked box", "mark:struck", "symbol:✅", "symbol:✓"},
    "listed as finished": {"section:works", "section:recent"},
    "marked as work": {"mark:open box", "symbol:🚧", "symbol:⏳", "symbol:🔄", "symbol:⬜"},
    "under finished": {"parent cue:done"},
    "listed as work": {
        *("mark:open box", "symbol:🚧", "symbol:⏳", "symbol:🔄", "symbol:⬜", "parent cue:pending"),
        *("section:next", "section:left", "section:open", "section:issues", "label cue:pending"),
    },
    "negation": {"cue:negation"},
    "failure": {"cue:failure"},
    "pending": {"cue:pending"},
}
"""What is kept of a passage's signs, for comparing it with others. Any one sign gives the trait."""


class Reviewed(NamedTuple):
    """A passage without its tree: a block's own text or, where that is long, one of its sentences."""

    file: str
    number: int
    """From 1."""
    id: str
    """That of its block."""
    text: str
    section: str
    """The kind of the nearest section around it that has one."""
    entry: int
    """The first line of the entry that it is in, from 0; or -1."""
    category: str
    parent: int
    """The first line of the block that it stands in; or -1."""
    key: str
    """The same for blocks that repeat each other. Empty for one that may repeat."""
    stands_alone: bool
    """Whether it is right under a heading, and no numbered step."""
    opens_block: bool
    is_heading: bool
    is_plan: bool
    in_digest: bool
    traits: Sequence[str]
    suspicion: float
    """How much it looks like a statement that goes out of date, in log odds."""
    credit: float
    """How much it looks like one that shows another to be false."""
    assertion: Assertion
    is_archived: bool = False

    @property
    def is_dated(self) -> bool:
        return self.entry >= 0

    @property
    def can_be_mended(self) -> bool:
        """A digest's line only stands for other text."""
        return not self.in_digest


def _line_from_json(row: Sequence[Any]) -> Reviewed:
    *plain, assertion, is_archived = row
    return Reviewed._make([*plain, Assertion._make(assertion), is_archived])


def _key(tree: Tree, block: Block) -> str:
    if block.children or block.kind not in (Kind.ITEM, Kind.PARAGRAPH):
        return ""
    words = without_markup(tree.own_text(block))
    is_ticked = "[x]" in tree.lines[block.start][:12].lower()
    return short_hash(f"{is_ticked}{words}", 12) if len(words.encode()) >= SHORTEST_REPEAT else ""


def _traits_of_leads(tree: Tree, block: Block, *, opens_block: bool) -> set[str]:
    """What it takes from its block's opening and what it is under, such as `**Completed**: the form`."""
    found = set()
    for lead in block.ancestors() if opens_block else (block, *block.ancestors()):
        said = traits_of_lead(tree.lines[lead.start][:_LONGEST_LEAD])
        if "says open" in said or "under way" in said:
            found.add("under open work")
        elif "says finished" in said and lead.kind is not Kind.SECTION:
            found.add("in a report")
        if "says partial" in said and lead.kind is not Kind.SECTION:
            found.add("under partial work")
    return found


def _traits(tree: Tree, block: Block, text: str, signs: Set[str]) -> list[str]:
    traits = [trait for trait, its_signs in _TRAITS.items() if not its_signs.isdisjoint(signs)]
    traits += traits_of_wording(text)
    traits += sorted(_traits_of_leads(tree, block, opens_block="later sentence" not in signs))
    is_below_title = bool(block.parent and block.parent.level == 1 and block.parent.children[0] is block)
    if is_below_title and block.kind is Kind.PARAGRAPH:
        traits.append("preamble")  # `This file tracks the project's status.`
    return traits


def _line(file: Appraised, passage: Passage, signs: set[str]) -> Reviewed:
    """This adds its stance and its wording to `signs`."""
    block, text = passage.block, passage.text.strip()
    around = [block, *block.ancestors()]
    entry = next((each.entry for each in around if each.entry), None)
    in_digest = any(each.digest for each in around)
    opens_block = "later sentence" not in signs
    is_under_heading = not block.parent or block.parent.kind is Kind.SECTION
    assertion = assertion_of(passage, signs, file)
    signs.update([f"stance:{int(assertion.stance)}", f"stance:{int(assertion.stance)} {assertion.is_news}"])
    traits = _traits(file.tree, block, text, signs)
    signs.update(f"trait:{trait}" for trait in traits if trait not in _TRAITS)
    return Reviewed(
        file=file.path,
        number=passage.line + 1,
        id=file.tree.ids[block],
        text=text,
        section=next((sign.removeprefix("section:") for sign in signs if sign.startswith("section:")), ""),
        entry=entry.start if entry else -1,
        category=(entry.category or "") if entry else "",
        parent=block.parent.start if block.parent else -1,
        key=_key(file.tree, block) if opens_block and not entry and not in_digest else "",
        stands_alone=is_under_heading and not _NUMBERED.match(text),
        opens_block=opens_block,
        is_heading=passage.kind is PassageKind.HEADING,
        is_plan=bool(block.entry and block.entry.is_plan),
        in_digest=in_digest,
        traits=traits,
        suspicion=evidence_of(signs, Column.SUSPICION),
        credit=evidence_of(signs, Column.CREDIT),
        assertion=assertion,
    )


def lines_with_signs(file: Appraised) -> Iterator[tuple[Reviewed, set[str]]]:
    passages = passages_of(file.tree)
    survey = Survey(file, passages)
    for at, passage in enumerate(passages):
        is_prose = passage.kind in (PassageKind.TEXT, PassageKind.HEADING, PassageKind.LABEL)
        if is_prose and not is_prompt(passage.text.strip()) and not passage.block.digest:
            signs = survey.signs(at)
            yield _line(file, passage, signs), signs


def _of_file(memory: Memory, path: str) -> list[Reviewed]:
    file = memory.bank.files[path]
    return [line for line, _ in lines_with_signs(Appraised(path, file.role, memory.bank.tree(file)))]


def _of_archived(notes: Sequence[Record]) -> list[Reviewed]:
    lines = []
    for note in notes:
        file = Appraised(note.file, None, fragment_tree(note.text, note.entry))
        for line, _ in lines_with_signs(file):
            lines.append(line._replace(number=note.line, section=note.entry.section, is_archived=True))
    return lines


def _as_lines(rows: Sequence[Any]) -> Iterator[Reviewed]:
    return (row if isinstance(row, Reviewed) else _line_from_json(row) for row in rows)


def read_lines(memory: Memory) -> list[Reviewed]:
    """Those of the live files and of the archived notes, less what is closed."""
    bank = memory.bank
    past = {
        (r.file, r.entry.start) for r in memory.records if (r.closed or r.entry.only_closes) and not r.ref
    }
    lines: list[Reviewed] = []
    for file in bank.live_files:
        key = file.key + repr(bank.workspace.config)
        rows = bank.cache.memo("review", file.path, key, functools.partial(_of_file, memory, file.path))
        lines += (line for line in _as_lines(rows) if (line.file, line.entry) not in past)
    notes = [
        r for r in memory.records if r.ref and r.entry.category and not (r.closed or r.entry.only_closes)
    ]
    if notes:
        key = content_key(*(f"{note.file} {note.line} {note.text}" for note in notes))
        lines += _as_lines(bank.cache.memo("review-archived", "", key, lambda: _of_archived(notes)))
    return lines
