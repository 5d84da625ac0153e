"""The statements of a bank that mention a path, a glob or a symbol."""

import functools
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.markdown.blocks import Block
from memorybank.markdown.lines import is_prompt, plain, split_label
from memorybank.markdown.notes import CATEGORIES, split_suffixes
from memorybank.markdown.outline import Conventions
from memorybank.markdown.passages import Statement, own_words, statements
from memorybank.markdown.tree import Tree
from memorybank.words.patterns import regex
from memorybank.words.worth import worth

if TYPE_CHECKING:
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Record

# The paths, globs and symbols that a text mentions, and the suffix that ties a note to files.
#
#     - 2025/03/17 - Gotcha: Amounts are in cents (files: `src/billing/**`, `*.sql`)
#
# The suffix is part of the note's words, so it reads true without mb, and changes no rule for ids.

_SUFFIX = regex(r" ?\(files: ((?:`[^`]+`|[^`()])+)\)")
_CODE = regex(r"`([^`]{1,300})`")
_ADDRESS = regex(r"\b[a-z]{2,10}://\S+")
_WORD = regex(r"[\w./\\@*-]{2,300}(?:\(\))?", re.ASCII)
_TO_THE_ROOT = regex(r"^(?:\.\.?/)+")
"""The `../` of a link from the bank."""
_PLACE_IN_FILE = regex(r"::|:(?=\w)|#")
"""What divides `auth.py:42`, `auth.py#L42` and `auth.py::login`."""
_COMPOUND = regex(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_[A-Za-z0-9]")
"""`refreshToken`, `JWTSigner` or `refresh_token`."""
_PATH = regex(r"[\w*]/|/\w|[\w*]\.[A-Za-z]|^\.\w")


def is_compound(name: str) -> bool:
    """Whether it is made of several words, as no word of prose is."""
    return bool(_COMPOUND.search(name))


def _may_be_path(name: str) -> bool:
    return bool(_PATH.search(name)) and not name.endswith(")")


def _tidy(name: str) -> str:
    """With forward slashes, and without a formatter's escapes, emphasis or a sentence's full stop."""
    name = name.replace("\\_", "_").replace("\\", "/").rstrip(".")
    if len(name) > 2 and name[0] == name[-1] == "*" and name[1].isalnum():
        name = name.strip("*")
    return _TO_THE_ROOT.sub("", name)


def _names_in(text: str) -> list[str]:
    """What is written as code, or looks like a path or an identifier."""
    text = _ADDRESS.sub(" ", text)
    names: list[str] = []
    for code in _CODE.findall(text):
        names += map(_tidy, _PLACE_IN_FILE.split(code.strip()))
        if " " not in code and "(" not in code:
            text = text.replace(f"`{code}`", " ")
    for word in map(_tidy, _WORD.findall(text)):
        if _may_be_path(word) or is_compound(word) or word.endswith("()"):
            names.append(word)
    return [name for name in dict.fromkeys(names) if any(map(str.isalnum, name))]


def _split_files(title: str) -> tuple[str, list[str]]:
    """The title without its `(files: …)`, and the globs in that."""
    suffix = _SUFFIX.search(title)
    if not suffix:
        return title, []
    globs = _CODE.findall(suffix[1]) or suffix[1].split(",")
    return title.replace(suffix[0], "", 1), [_tidy(glob.strip()) for glob in globs if glob.strip()]


def with_files(title: str, globs: Sequence[str]) -> str:
    """The title with a `(files: …)`, before any other suffix that was typed into it."""
    words, _ = split_suffixes(title)
    listed = ", ".join(f"`{glob}`" for glob in dict.fromkeys(globs))
    return f"{words} (files: {listed}){title.removeprefix(words)}"


def whole_path(workspace: Workspace, typed: str) -> Path:
    """It is read from the working directory if it leads somewhere there, and else from the root."""
    typed = typed.strip().replace("\\", "/")
    if not typed or "`" in typed or not typed.isprintable():
        raise MbError("--files takes a path or a glob, with no backtick or line break.", "Try: 'src/**'")
    is_from_here = os.path.lexists(workspace.cwd / typed.partition("/")[0])
    start = workspace.cwd if is_from_here and workspace.cwd.is_relative_to(workspace.root) else workspace.root
    path = Path(os.path.abspath(start / typed))
    # The root is known by its real name.
    return path if path.is_relative_to(workspace.root) else Path(os.path.realpath(path))


def from_root(workspace: Workspace, typed: str) -> str:
    """A path or glob from the root."""
    path = whole_path(workspace, typed)
    if not path.is_relative_to(workspace.root):
        raise MbError(f"{typed} is outside the project.", f"Give --files a path in {workspace.root}.")
    if path == workspace.root:
        return "**"
    is_folder = typed.strip().endswith(("/", "\\")) or os.path.isdir(path)
    return path.relative_to(workspace.root).as_posix() + ("/" if is_folder else "")


# A statement of the bank that mentions a path or a symbol.


class Remark(NamedTuple):
    """A `Statement` that names something, without its tree, so that a hook can read it from the cache."""

    id: str
    """That of its block."""
    text: str
    kind: str
    """A note's category, or what other text reads as: Decision, Constraint, Gotcha and the like."""
    value: float
    date: str
    """That of the entry that it is in, if any."""
    globs: Sequence[str]
    """From a `(files: …)` on it, or on the entry that it is in."""
    names: Sequence[str]
    names_above: Sequence[str]
    """Those in its headings and lead-in lines."""
    entry_lines: Sequence[int]
    """Where the entries that it is in begin, from 1. It is closed with any of them."""
    file: str = ""
    archived: bool = False


# Find the statements of one text that mention a path or a symbol. Pure.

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
        goes_on = has_room and (statement.follows or not _names_in(statement.text))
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
    globs = [glob for entry in entries for glob in _split_files(entry.title)[1]]
    text, own_globs = _split_files(text)
    names = _names_in(text)
    lead = _split_files(leads[-1])[0] if leads else ""
    # Under `src/auth/`, a line about `jwt.py` is about that file, and not about the folder.
    names_above = [] if any(map(_may_be_path, names)) else _names_in(lead)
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


def _remarks_in(tree: Tree, ids: Mapping[Block, str], conventions: Conventions) -> Iterator[Remark]:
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


# All the remarks of a bank, live or archived, less those that are closed.
#
# A hook asks for them at most tool calls, so when they are cached nothing is parsed, or even imported.


def _in_file(lookup: "Lookup", file: BankFile) -> list[Remark]:

    bank = lookup.memory.bank
    tree = bank.tree(file)
    return list(_remarks_in(tree, lookup.ids_in(tree), bank.workspace.config.conventions))


def _in_archived(lookup: "Lookup", record: "Record") -> list[Remark]:
    from memorybank.markdown.tree import fragment_tree

    tree = fragment_tree(record.text, record.entry if record.entry.date else None, file=record.file)
    ids = (
        dict.fromkeys(tree.blocks, record.entry.id) if record.entry.date else lookup.ids_in(tree, record.ref)
    )
    remarks = _remarks_in(tree, ids, lookup.memory.bank.workspace.config.conventions)
    return [remark._replace(file=record.file, archived=True) for remark in remarks]


def _all_open(bank: Bank) -> list[Remark]:
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Memory

    memory = Memory(bank)
    lookup = Lookup(memory)
    gone = [record for record in memory.records if record.closed or record.entry.id in memory.forgotten]
    gone_lines = {(record.file, record.line) for record in gone if not record.ref}
    found = []
    for file in bank.files.values():
        rows = bank.per_file("remarks", file, functools.partial(_in_file, lookup, file), archived=True)
        for remark in map(Remark._make, rows):
            if not any((file.path, line) in gone_lines for line in remark.entry_lines):
                found.append(remark._replace(file=file.path, archived=not file.live))
    with bank.cache.by_part("archived-remarks", "") as recall:
        for record in memory.records:
            if record.ref and not record.closed:
                ids = [record.entry.id] if record.entry.date else list(lookup.ids_of_original(record))
                grounds = f"{record.file} {record.entry.date} {ids} {record.text}"
                found += map(Remark._make, recall(grounds, functools.partial(_in_archived, lookup, record)))
    return found


def all_remarks(bank: Bank) -> list[Remark]:
    """In the bank's reading order, and then the archived ones."""
    return list(map(Remark._make, bank.per_memory("all-remarks", lambda: _all_open(bank))))
