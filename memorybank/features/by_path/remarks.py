"""Find the statements of one text that mention a path or a symbol. Pure."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from memorybank.features.by_path.names import may_be_path, names_in, split_files
from memorybank.features.by_path.remark import Remark
from memorybank.markdown.blocks import Block
from memorybank.markdown.lines import is_prompt, plain, split_label
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.outline import Conventions
from memorybank.markdown.passages import Statement, own_words, statements
from memorybank.markdown.tree import Tree
from memorybank.words.worth import worth

_LONGEST = 320
"""In characters. A remark takes in no more sentences than fit."""
_CATEGORY_OF_SECTION = {category.section: category.name for category in CATEGORIES.values()}


def _around(block: Block) -> list[Block]:
    return [block, *block.ancestors()]


def _passages(in_block: Sequence[Statement]) -> list[str]:
    """One that names something keeps those that go on about it: `a.py is generated. Never edit it.`"""
    passages: list[str] = []
    for statement in in_block:
        has_room = passages and len(passages[-1]) + len(statement.text) < _LONGEST
        goes_on = has_room and (statement.follows or not names_in(statement.text))
        if goes_on:
            joint = " " if passages[-1].endswith(tuple(".!?;:,。；")) else "; "
            passages[-1] += joint + statement.text
        else:
            passages.append(statement.text)
    return passages


def _kind_by_heading(leads: Sequence[str], conventions: Conventions) -> str:
    kinds = (conventions.kind_of(lead) for lead in reversed(leads))
    return next((_CATEGORY_OF_SECTION[kind] for kind in kinds if kind in _CATEGORY_OF_SECTION), "")


def _remark(
    id: str, block: Block, text: str, leads: Sequence[str], conventions: Conventions
) -> Remark | None:
    entries = [outer.entry for outer in _around(block) if outer.entry]
    globs = [glob for entry in entries for glob in split_files(entry.title)[1]]
    text, own_globs = split_files(text)
    names = names_in(text)
    lead = split_files(leads[-1])[0] if leads else ""
    # Under `src/auth/`, a line about `jwt.py` is about that file, and not about the folder.
    names_above = [] if any(map(may_be_path, names)) else names_in(lead)
    if is_prompt(text) or not (globs or own_globs or names or names_above):
        return None

    category = CATEGORIES.get((block.entry.category or "") if block.entry else "")
    judged = worth(text, note_priority=category.priority if category else 0)
    kind = category.name if category else _kind_by_heading(leads, conventions) or judged.kind
    return Remark(
        id=id,
        text=f"{lead.rstrip(':')}: {text}" if names_above else text,
        kind=kind,
        value=judged.value,
        date=(entries[0].date or "") if entries else "",
        globs=list(dict.fromkeys(globs + own_globs)),
        names=names,
        names_above=names_above,
        entry_lines=[entry.start + 1 for entry in entries],
    )


def remarks_in(tree: Tree, ids: Mapping[Block, str], conventions: Conventions) -> Iterator[Remark]:
    """A note, or an entry's title, is one remark. A digest makes none, since its originals do."""
    blocks = [block for block in tree.blocks if not block.is_in_digest]
    found = []
    for block in blocks:
        if block.entry and not block.entry.only_closes:
            found.append(_remark(ids[block], block, plain(block.entry.title), (), conventions))
    for block, group in itertools.groupby(statements(tree, blocks), lambda statement: statement.block):
        if block.entry and (block.entry.own or block.entry.category):
            continue
        in_block = list(group)
        leads = in_block[0].leads
        label = split_label(own_words(tree, block))[0]
        if label and leads[-1:] == (label,):
            in_block[0] = in_block[0]._replace(text=f"{label}: {in_block[0].text}")
        for at, passage in enumerate(_passages(in_block)):
            has_label = label and at == 0
            found.append(_remark(ids[block], block, passage, leads[:-1] if has_label else leads, conventions))
    return filter(None, found)
