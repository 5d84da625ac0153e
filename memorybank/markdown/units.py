"""Units: the blocks that `mb context` and `--fit` keep together, or leave out together.

A unit is the largest of these that is short enough:

- all the text under one heading;
- a numbered procedure;
- a statement with what is nested in it, and with the code or table that it introduces;
- one block.

Where a longer thing is cut, its parts still *need* each other. A step needs the step before it, and a part of
a decision record needs the choice and its status. Every block also needs those that it stands under.
"""

import itertools
from collections.abc import Iterator, Sequence

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.entries import is_past
from memorybank.markdown.lines import split_label, step_number, task_box
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import Tree
from memorybank.words.languages import phrases
from memorybank.words.patterns import regex
from memorybank.words.terms import heading_words, opens_with

LARGEST_UNIT = 600
"""In bytes, where the budget is ample."""
_LARGEST_PROCEDURE = 1000
"""Up to this size, a procedure or one of its steps is whole however small the budget."""
_PROSE_ALLOWANCE = 2
"""A paragraph may be so many times larger, since its sentences make little sense apart."""
_MOST_STEPS = 40
"""A longer numbered list is a list of things, none of which needs another."""
_LONGEST_RUN = 8
"""Of blocks that each lean on the one before. It keeps the last from needing a whole file."""
_LONGEST_LABEL = 60
_DEFINITION = regex(r"(?m)^ {0,3}\[([^\[\]\n]{1,200})\]:")  # [plan]: https://example.com/plan
_REFERENCE = regex(r"\[([^\[\]\n]{1,200})\](?!\()")
_STATUS_FIELD = regex(r"""(?im)^status[ \t]*:(.*)""")

Run = list[Block]
"""Blocks that follow each other under one parent."""


def _families(tree: Tree) -> Iterator[tuple[Block | None, list[Block]]]:
    """Each block that has children, with them. The top blocks have no parent."""
    yield None, tree.top_blocks
    yield from ((block, block.children) for block in tree.blocks if block.children)


def _with_nested(run: Sequence[Block]) -> list[Block]:
    return [each for block in run for each in (block, *block.descendants())]


# Statements and procedures: the runs that make no sense apart.


def _leans_on(tree: Tree, above: Block, block: Block) -> bool:
    """Whether it is code or a table below a paragraph, follows `It needs:`, or opens with `This`."""
    if above.kind is not Kind.PARAGRAPH or above.entry or block.entry or block.kind is Kind.SECTION:
        return False
    if block.kind in (Kind.CODE, Kind.TABLE):
        return True
    introduces = not above.children and tree.own_text(above).rstrip("*_ \r\n").endswith((":", "："))
    return introduces or (block.kind is Kind.PARAGRAPH and opens_with(own_words(tree, block), "dangling"))


def _statements(tree: Tree, siblings: Sequence[Block]) -> list[Run]:
    """Each block with those after it that lean on it."""
    runs: list[Run] = []
    for block in siblings:
        if runs and len(runs[-1]) < _LONGEST_RUN and _leans_on(tree, runs[-1][-1], block):
            runs[-1].append(block)
        else:
            runs.append([block])
    return runs


def _procedures(tree: Tree, siblings: Sequence[Block]) -> list[list[Run]]:
    """Each numbered list as its steps. What stands between `2.` and `3.` belongs to step 2."""
    lists: list[list[Run]] = []
    last_at, last_number = 0, 0
    for at, block in enumerate(siblings):
        number = step_number(tree.lines[block.start]) if block.kind is Kind.ITEM and not block.entry else None
        if number is None:
            continue
        if lists and (at == last_at + 1 or number == last_number + 1):
            lists[-1][-1] += siblings[last_at + 1 : at]
            lists[-1].append([block])
        else:
            lists.append([[block]])
        following = siblings[at + 1 : at + 2]
        last_at, last_number = at, number
        if following and following[0].kind is Kind.CODE:  # the step's command, which is often not indented
            lists[-1][-1] += following
            last_at += 1
    return [steps for steps in lists if 1 < len(steps) <= _MOST_STEPS]


# Decision records, whose parts are labelled lines or subsections.
#
# ## Queue storage                          ## Queue storage
# - **Status**: Accepted                    ### Status
# - **Choice**: SQLite                      Superseded by ADR-7
# - **Alternatives**: Redis                 ### Decision


def _label(tree: Tree, block: Block) -> str:
    if block.entry or block.kind not in (Kind.SECTION, Kind.ITEM, Kind.PARAGRAPH):
        return ""
    words = own_words(tree, block)[:_LONGEST_LABEL]
    return heading_words(words if block.kind is Kind.SECTION else split_label(words)[0])


def _value_of(tree: Tree, part: Block) -> Block:
    """The block that has what a labelled part says: itself, or else the first below it."""
    while part.children and (part.kind is Kind.SECTION or not split_label(own_words(tree, part))[1]):
        part = part.children[0]
    return part


def _parts_named(tree: Tree, siblings: Sequence[Block], topic: str) -> list[Block]:
    names = phrases(topic)
    parts = []
    for block in siblings:
        opening = tree.lines[block.start][:_LONGEST_LABEL].lower()
        if any(name in opening for name in names) and _label(tree, block) in names:  # the first is quicker
            parts.append(block)
    return parts


def _says_any(tree: Tree, topic: str) -> bool:
    """A quick test, which spares most files a closer look."""
    text = "".join(tree.lines).lower()
    return any(phrase in text for phrase in phrases(topic))


def _with_statuses(tree: Tree) -> Iterator[tuple[Block, list[Block]]]:
    """Each undated section that has a status of its own, with the blocks that state it."""
    for record in tree.blocks if _says_any(tree, "status.labels") else ():
        is_undated_section = record.kind is Kind.SECTION and not record.entry
        if is_undated_section and (parts := _parts_named(tree, record.children, "status.labels")):
            yield record, [_value_of(tree, part) for part in parts]


def _says_past(tree: Tree, statuses: Sequence[Block]) -> bool:
    said = (own_words(tree, status) for status in statuses)
    return all(is_past(split_label(words)[1]) or is_past(words) for words in said)


def superseded_ranges(tree: Tree, *, has_role: bool) -> list[range]:
    """The lines of the file, if its front matter says that it is superseded, or of each such record.

    Right under the title of a file with a role, a status is that of the project, and closes nothing.
    """
    for front in tree.blocks[:1]:
        status = _STATUS_FIELD.search(tree.own_text(front)) if front.kind is Kind.FRONT_MATTER else None
        if status and is_past(status[1]):
            return [range(len(tree.lines))]
    past = (record for record, statuses in _with_statuses(tree) if _says_past(tree, statuses))
    records = (record for record in past if record.level > 1 or not has_role)
    return [range(record.start, record.end) for record in records]


def choices_in(tree: Tree) -> dict[Block, list[Block]]:
    """For each part of a decision record, the blocks that state its status and, last, its choice.

    Several records may follow each other under one heading. Each then runs from its choice to the next.
    """
    needed: dict[Block, list[Block]] = {}
    for _, siblings in _families(tree) if _says_any(tree, "record.choice") else ():
        choices = set(_parts_named(tree, siblings, "record.choice"))
        if not choices:
            continue
        statuses = set(_parts_named(tree, siblings, "status.labels"))
        starts = [at for at, block in enumerate(siblings) if block in choices]
        for start, end in itertools.pairwise([0, *starts[1:], len(siblings)]):
            parts = siblings[start:end]
            status = [part for part in parts if part in statuses][:1]
            choice = [part for part in parts if part in choices]
            core = [_value_of(tree, part) for part in status + choice]
            needed |= dict.fromkeys((part for part in parts if not part.entry), core)
    return needed


# What each block needs, and which blocks are one unit.


def needs_in(tree: Tree) -> dict[Block, list[Block]]:
    """For each block that makes sense only with others, those others. Its ancestors are not listed."""
    needs = {part: list(core) for part, core in choices_in(tree).items()}
    for record, statuses in _with_statuses(tree):  # or a fault that is mended would read as open
        for part in record.children if record.level > 1 or _says_past(tree, statuses) else ():
            if not (part.entry or part in statuses):
                needs.setdefault(part, []).append(statuses[0])
    for _, siblings in _families(tree):
        for run in _statements(tree, siblings):
            for above, block in itertools.pairwise(run):
                needs.setdefault(block, []).append(above)
        for steps in _procedures(tree, siblings):
            for earlier, step in itertools.pairwise(steps):
                needs.setdefault(step[0], []).append(earlier[0])
    return needs


def definitions_in(tree: Tree) -> dict[Block, list[Block]]:
    """For each block with a link such as `[the plan][plan]`, the blocks that say where those lead."""
    defined: dict[str, Block] = {}
    prose = (
        [block for block in tree.blocks if block.kind is not Kind.CODE] if "]:" in "".join(tree.lines) else []
    )
    for block in prose:
        for label in _DEFINITION.findall(tree.own_text(block)):
            defined.setdefault(label.casefold(), block)
    used = {}
    for block in prose if defined else ():
        labels = map(str.casefold, _REFERENCE.findall(tree.own_text(block)))
        if definitions := [defined[label] for label in labels if defined.get(label, block) is not block]:
            used[block] = definitions
    return used


def steps_in(tree: Tree) -> list[list[Run]]:
    """The steps of each procedure."""
    return [steps for _, siblings in _families(tree) for steps in _procedures(tree, siblings)]


class _Cutter:
    """Offers runs from the largest down. A block joins the first that is short enough."""

    def __init__(self, tree: Tree) -> None:
        self.units: dict[Block, list[Block]] = {}
        self._tree = tree
        self._bytes_before = [
            0,
            *itertools.accumulate(len(line.encode(errors="replace")) for line in tree.lines),
        ]

    def _fits(self, run: Sequence[Block], largest: int) -> bool:
        return bool(run) and self._bytes_before[run[-1].end] - self._bytes_before[run[0].start] <= largest

    def offer(self, run: Sequence[Block], largest: int) -> None:
        """An entry, a heading or a comment is never swallowed by the text around it."""
        if not self._fits(run, largest):
            return
        blocks = _with_nested(run)
        others = blocks[1:] if len(run) == 1 else blocks
        if any(
            block in self.units or block.kind in (Kind.SECTION, Kind.HTML, Kind.DIGEST) for block in blocks
        ):
            return
        if not any(block.entry for block in others):
            self.units |= dict.fromkeys(blocks, blocks)

    def _has_ticks(self, blocks: Sequence[Block]) -> bool:
        """A ticked task is a unit of its own, so that it can go while the text around it stays."""
        return any(task_box(self._tree.lines[block.start]).lower() == "x" for block in blocks)

    def _lists_work_done(self, body: Sequence[Block]) -> bool:
        """Likewise a line such as `- Renamed the icon`, which is no part of the rule beside it."""
        items = (block for block in body if block.kind is Kind.ITEM)
        return any(opens_with(own_words(self._tree, item), "reported") for item in items)

    def cut(self, parent: Block | None, siblings: Sequence[Block], largest: int) -> None:
        body = list(itertools.takewhile(lambda block: block.kind is not Kind.SECTION, siblings))
        is_short_section = parent and parent.kind is Kind.SECTION and self._fits(body, largest)
        if is_short_section and not (self._has_ticks(_with_nested(body)) or self._lists_work_done(body)):
            self.offer(body, largest)
        for steps in _procedures(self._tree, siblings):
            self.offer([block for step in steps for block in step], _LARGEST_PROCEDURE)
            for step in steps:
                self.offer(step, _LARGEST_PROCEDURE)
        for run in _statements(self._tree, siblings) if largest else ():
            if run[0].kind is not Kind.SECTION and not self._has_ticks(_with_nested(run)[1:]):
                self.offer(run, largest)
        for block in siblings:
            if not block.children:
                self.offer([block], _PROSE_ALLOWANCE * largest)


def units_in(tree: Tree, largest: int) -> dict[Block, list[Block]]:
    """For each block in a unit of at most `largest` bytes, or in a procedure, all the blocks of that unit.

    A block that is not listed is too long for one, or stands alone.
    """
    cutter = _Cutter(tree)
    for parent, siblings in _families(tree):
        if parent not in cutter.units:
            cutter.cut(parent, siblings, largest)
    return cutter.units
