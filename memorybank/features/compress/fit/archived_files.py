"""The side files that go whole, and the live digest that lists them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from memorybank.archive.contents import StandsFor
from memorybank.archive.folding import DigestLine, Fold
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.roles import decision_log
from memorybank.features.compress.fit.classifying import ClassifiedFile
from memorybank.features.compress.history import History
from memorybank.features.compress.summary import Count
from memorybank.features.connect.connections import project_rules
from memorybank.git.repository import ignored_among
from memorybank.markdown.blocks import Kind
from memorybank.markdown.digests import files_lead
from memorybank.markdown.lines import plain
from memorybank.markdown.passages import own_words
from memorybank.words.display import shorten

_TITLE_WIDTH = 48


def _named_by_rules(bank: Bank, files: Sequence[BankFile]) -> Iterator[str]:
    """The files that an agent is told to read. Some hosts load the bank itself, but it is no rule."""
    rules = project_rules(bank.workspace)
    text = "\n".join(text for path, text in rules.items() if not path.is_relative_to(bank.workspace.bank))
    for file in files:
        if re.search(rf"(?<![\w.-]){re.escape(PurePosixPath(file.path).name)}", text, re.IGNORECASE):
            yield file.path


def existing_list(history: History) -> Fold | None:
    return next((fold for fold in history.other_folds if fold.kind is StandsFor.FILES), None)


def files_that_must_stay(bank: Bank, files: Sequence[ClassifiedFile]) -> list[str]:
    """Those that may be thinned, but never go whole. The first of them gets the list of those that go.

    They have a role, are named in an agent's rules, are links, or are shared otherwise than that first one.
    """
    listing = [file.path for file in files if existing_list(file.history)]
    with_roles = [file.path for file in files if file.file.role]
    # `mb update --decision` writes to the decision log, so it counts as a file with a role.
    with_roles += [file.path for file in files if not file.file.role and decision_log([file.path])]
    others = [file.file for file in files if file.path not in with_roles]
    if not others:
        return list(dict.fromkeys(listing + with_roles))
    staying = listing + with_roles + list(_named_by_rules(bank, others))
    staying = staying or [
        min(others, key=lambda file: (file.path.count("/"), file.path.lower() != "readme.md")).path
    ]
    folder = bank.workspace.bank
    ignored = ignored_among(bank.workspace.root, [folder / file.path for file in files])
    for file in others:
        is_link = file.content.path != folder / file.path
        # The list would show a private file's name and title to all who get the shared one.
        is_shared_otherwise = (folder / file.path in ignored) != (folder / staying[0] in ignored)
        if is_link or is_shared_otherwise:
            staying.append(file.path)
    return list(dict.fromkeys(staying))


def _list_line(file: ClassifiedFile, archive: str) -> DigestLine:
    titles = (block for block in file.units.title_blocks if block.kind is Kind.SECTION)
    title = shorten(plain("".join(own_words(file.history.tree, block) for block in titles)), _TITLE_WIDTH)
    named = f"- `{' '.join(file.path.split())}` ({archive})"
    return DigestLine(f"{named}: {title.replace('`', '')}" if title else named)


def list_lines(host: ClassifiedFile, listed: Mapping[ClassifiedFile, str]) -> list[DigestLine]:
    """A line for each file that goes, by the name of its archive, and then those of the host's old list.

    - `notes/auth.md` (9f3a61c2): Signing in
    """
    old = existing_list(host.history)
    old_lines = [line for line in old.body if line.text] if old else []
    return [*(_list_line(file, archive) for file, archive in listed.items()), *old_lines]


def file_list(
    host: ClassifiedFile, listed: Mapping[ClassifiedFile, str], room: int, count: Count
) -> Fold | None:
    """The host's list with these files added, with as many of its lines as fit the room."""
    old = existing_list(host.history)
    archives = [*(old.files if old else ()), *listed.values()]
    if not archives:
        return None
    body = []
    for line in list_lines(host, listed):
        room -= count(f"{line.text}\n")
        if room >= 0:
            body.append(line)
    located = host.history.tree.located
    # Below a fence that is left open, it would be hidden as soon as someone closed the fence.
    place = 0 if host.is_wrapped else located.unclosed if located.closer else len(located.lines)
    lead = files_lead(len(archives), len(body))
    return Fold(StandsFor.FILES, place, [], lead, [DigestLine(""), *sorted(body)] if body else [], archives)
