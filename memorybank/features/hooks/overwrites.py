"""The overwrite guard: refuse a tool's write that would drop text from the bank.

Cline's hook can only end the whole run. So there a copy is kept before the write, and the agent is told
afterwards what it dropped.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memorybank.bank.cache import content_key
from memorybank.bank.files import read_text
from memorybank.bank.workspace import Workspace, workspace_holding
from memorybank.features.hooks.tool_calls import FileUse
from memorybank.markdown.lines import only_grew, split_lines, with_line_end

if TYPE_CHECKING:
    from memorybank.features.guard.held import Held

_MOST_LISTED = 8
_FAIR_SHARE = 0.2
_INSTEAD = (
    'To change a block, run `mb edit ID -m "TEXT"`; to take one out, `mb close ID -m "REASON"`; to add, '
    "`mb update`. They keep what they replace. To move text, write it to its new file first."
)


def _spellings(cwd: Path, path: str) -> list[Path]:
    """Where the path really leads, and where it seems to: a bank's file may be a link to another place."""
    written = Path(os.path.abspath(cwd / path))
    both = (Path(os.path.realpath(cwd / path)), written.parent.resolve() / written.name, written)
    return [each for each in dict.fromkeys(both) if each.suffix.lower() == ".md"]


def name_in_bank(workspace: Workspace, path: str) -> str | None:
    """The file's path in the bank, if it is one of the bank's. `path` is from the conversation's folder."""
    for file in _spellings(workspace.cwd, path):
        if file.is_relative_to(workspace.bank):
            return file.relative_to(workspace.bank).as_posix()
        for link in workspace.bank.rglob("*.md"):
            if link.is_symlink() and os.path.realpath(link) == str(file):
                return link.relative_to(workspace.bank).as_posix()
    return None


def banks_written(own: Workspace, uses: Sequence[FileUse]) -> list[Workspace]:
    """The conversation's own bank, a package's or a worktree's: each that the call writes to."""
    banks = {}
    for use in uses:
        files = _spellings(own.cwd, use.path) if use.rewrite else []
        if files and name_in_bank(own, use.path):
            banks[own.bank] = own
        elif other := next(filter(None, map(workspace_holding, files)), None):
            banks[other.bank] = other._replace(cwd=own.cwd)
    return list(banks.values())


def _text_of(path: Path) -> str:
    return with_line_end(read_text(path).text)


def _wordings(texts: Iterable[str]) -> set[str]:
    from memorybank.words.terms import without_markup

    return {without_markup(line) for text in texts for line in split_lines(text)} - {""}


def _files_with_copies(
    workspace: Workspace, before: Mapping[str, str], after: Mapping[str, str]
) -> dict[str, str]:
    """The bank's other files that hold a fair share of the lines that go. Only those are worth parsing."""
    from memorybank.bank.bank import Bank
    from memorybank.git.repository import ignored_files

    going = _wordings(before.values()) - _wordings(after.values())
    enough = sum(map(len, going)) * _FAIR_SHARE
    found = {}
    for name, file in Bank(workspace).files.items():
        if name not in before and sum(map(len, going & _wordings([file.text]))) > enough:
            found[name] = file.text
    ignored = ignored_files(workspace, [*found, *before]) if found else set()
    is_shared = not ignored.issuperset(before)  # then a copy that git ignores does not stand in for it
    return {name: text for name, text in found.items() if not (is_shared and name in ignored)}


def _lost(workspace: Workspace, before: Mapping[str, str], after: Mapping[str, str]) -> list["Held"]:
    """`before` and `after` are the files that change."""
    if all(only_grew(text, after[name]) for name, text in before.items()):
        return []
    from memorybank.features.guard.held import outermost
    from memorybank.features.guard.losses import lost_blocks

    lost = lost_blocks(before, after, workspace.config.conventions)
    if lost and (others := _files_with_copies(workspace, before, after)):
        lost = lost_blocks({**others, **before}, {**others, **after}, workspace.config.conventions)
    return outermost(lost)


def _with_true_ids(workspace: Workspace, lost: Sequence["Held"]) -> Iterator["Held"]:
    """Those in a compressed file depend on its archive too."""
    from memorybank.bank.bank import Bank
    from memorybank.memory.lookup import Lookup, address_of
    from memorybank.memory.memory import Memory

    lookup = Lookup(Memory(Bank(workspace)))
    for block in lost:
        is_read = block.file in lookup.paths and not block.date
        yield block._replace(
            id=(is_read and lookup.id_at(block.file, address_of(block.line - 1))) or block.id
        )


def _listed(lost: Sequence["Held"]) -> str:
    from memorybank.words.display import printable, shorten
    from memorybank.words.secrets import redact

    lines = []
    for block in lost[:_MOST_LISTED]:
        what = " ".join(filter(None, (block.id, block.date, shorten(redact(block.title), 70))))
        lines.append(f"- {what} ({block.file}:{block.line})\n")
    if lost[_MOST_LISTED:]:
        lines.append(f"- and {len(lost) - _MOST_LISTED:,} more\n")
    return printable("".join(lines))


def refusal(workspace: Workspace, uses: Sequence[FileUse]) -> str | None:
    """Why the call must not go ahead, if it would lose blocks."""
    before: dict[str, str] = {}
    after: dict[str, str] = {}

    def text_so_far(name: str) -> str:
        if name not in before:
            before[name] = after[name] = _text_of(workspace.bank / name)
        return after[name]

    for use in uses:
        name = name_in_bank(workspace, use.path)
        if not (name and use.rewrite):
            continue
        text = use.rewrite(text_so_far(name))
        if text is None:
            continue
        after[name] = "" if use.moved_to else text
        if use.moved_to and (new_name := name_in_bank(workspace, use.moved_to)):
            text_so_far(new_name)
            after[new_name] = text
    lost = _lost(workspace, before, after)
    if not lost:
        return None
    lost = list(_with_true_ids(workspace, lost))
    return f"Nothing was written, since it would drop this from the memory bank:\n{_listed(lost)}{_INSTEAD}"


def _copies(workspace: Workspace, uses: Sequence[FileUse], call_key: str) -> dict[str, Path]:
    """For each bank file that the call writes, where its copy is kept."""
    copies = {}
    for use in uses:
        if use.rewrite and (name := name_in_bank(workspace, use.path)):
            copy = f"{content_key(call_key, name)[:8]}-{Path(name).name}"
            copies[name] = workspace.local("overwritten") / copy
    return copies


def keep_copies(workspace: Workspace, uses: Sequence[FileUse], call_key: str) -> None:
    """Before the write. `call_key` is the same for both hooks of one call."""
    for name, copy in _copies(workspace, uses, call_key).items():
        if data := read_text(workspace.bank / name).data:
            from memorybank.bank.journal import write_durably

            write_durably(copy.with_suffix(".waiting"), data)


def report_of_loss(workspace: Workspace, uses: Sequence[FileUse], call_key: str) -> str | None:
    """After the write: what it dropped, and how to get that back. A copy that nobody needs is deleted."""
    copies = _copies(workspace, uses, call_key)
    waiting = {name: copy.with_suffix(".waiting") for name, copy in copies.items()}
    waiting = {name: path for name, path in waiting.items() if path.is_file() and not path.is_symlink()}
    before = {name: _text_of(waiting[name]) if name in waiting else "" for name in copies}
    lost = _lost(workspace, before, {name: _text_of(workspace.bank / name) for name in copies})
    steps = []
    for name, path in waiting.items():
        if any(block.file == name for block in lost):
            # Named by its content, so that the same call made again does not replace it.
            kept = path.replace(path.with_name(f"{content_key(before[name])[:8]}-{Path(name).name}"))
            steps.append(f"copy {kept.as_posix()} over {(workspace.bank / name).as_posix()}")
        else:
            path.unlink()
    if not lost:
        return None
    return (
        f"That write dropped this from the memory bank:\n{_listed(lost)}"
        f"To get it back, {' and '.join(steps)}, and then make your change again with mb. {_INSTEAD}"
    )
