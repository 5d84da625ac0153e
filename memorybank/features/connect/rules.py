"""Place the rule that teaches an agent the routine, for `mb init` and `mb connect`, and take it out."""

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.templates import render
from memorybank.bank.workspace import LOCATIONS, Workspace
from memorybank.errors import MbError
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.marked_blocks import cut, find_block, with_block
from memorybank.features.connect.recipe import Place, Setup
from memorybank.markdown.lines import with_line_end

_Body = Callable[[frozenset[str]], str]
"""A block's text, given its owners."""


class Target(NamedTuple):
    """The bank that a rule points at. A rule for every project has none."""

    bank: str = ""
    """From the root."""
    arguments: tuple[str, ...] = ()
    """What a command needs in order to find it."""
    roles: Mapping[str, str] = {}


def target_of(workspace: Workspace, roles: Mapping[str, str], *, configured: bool = False) -> Target:
    """`configured` says that the same write names the bank in the config."""
    root, bank = workspace.root, workspace.bank
    names = [workspace.config.bank] if workspace.config.bank else LOCATIONS
    first = next((name for name in names if (root / name).is_dir() or root / name == bank), None)
    found = configured or (first is not None and (root / first).resolve() == bank)
    return Target(workspace.bank_name, () if found else ("--bank", workspace.bank_name), roles)


def _rule(target: Target) -> _Body:
    names = {
        "bank": target.bank,
        "flag": shlex.join(target.arguments),
        "active": target.roles.get("activeContext", "activeContext.md" if target.bank else ""),
        # Kiro loads its steering anyway.
        "brief": "" if target.bank == ".kiro/steering" else target.roles.get("projectbrief", ""),
    }
    # A line end in a file's name must not start a line of the rule.
    values = {key: " ".join(name.split()) for key, name in names.items()}
    return lambda owners: render("rules/rule.md.j2", values | {"owners": owners})


def _claim(draft: HostEdits, place: Place, kind: str, owner: str, body: _Body) -> None:
    path = draft.site.path(place.path)
    text = draft.text(path)
    if text is not None and with_line_end(text) in ("", place.header):
        draft.found(path)[""] = ""
    text = text or place.header
    old = find_block(text, kind, draft.site.name(path))
    owners = frozenset({owner, *(old.owners if old else ())})
    draft.put(path, with_block(text, old, kind, owners, body(owners)))


def _release(draft: HostEdits, place: Place, kind: str, owner: str, body: _Body) -> frozenset[str]:
    """Take the owner off the block in this place, if it is on it. Returns the owners that are left."""
    text = None
    with contextlib.suppress(MbError):  # what cannot be read is no place where mb has written
        text = draft.text(path := draft.site.path(place.path))
    old = text and find_block(text, kind, draft.site.name(path))
    if not (text and old and owner in old.owners):
        return frozenset()
    if owners := old.owners - {owner}:
        draft.put(
            path,
            with_block(text, old, kind, owners, body(owners) if old.body == body(old.owners) else old.body),
        )
        return owners
    rest = cut(text, old.start, old.end)
    if with_line_end(rest) not in ("", place.header):
        draft.put(path, rest)
    else:
        draft.put(path, None if draft.found(path).pop("", None) is None else rest)
    return owners


def _real(draft: HostEdits, place: Place) -> Path:
    return Path(os.path.realpath(draft.site.folder / place.path))


def _settle(
    draft: HostEdits, places: Sequence[Place], chosen: Place | None, kind: str, owner: str, body: _Body
) -> None:
    """Leave the owner's block in the chosen place and in no other, since the best place can change."""
    for place in places:
        if not chosen or _real(draft, place) != _real(draft, chosen):
            _release(draft, place, kind, owner, body)
    if chosen:
        _claim(draft, chosen, kind, owner, body)


def _is_open(draft: HostEdits, place: Place) -> bool:
    return not place.needs or bool(draft.site.matches(place.needs))


def _disturbs_bank(draft: HostEdits, place: Place, target: Target) -> bool:
    """Whether a file here would be read as part of the bank, or would start a folder taken for one."""
    folder, workspace = place.path.rpartition("/")[0], draft.site.workspace
    return workspace is not None and (
        _real(draft, place).is_relative_to(workspace.bank)
        or (folder in LOCATIONS and bool(target.arguments) and not (workspace.root / folder).is_dir())
    )


def _importer(draft: HostEdits, setup: Setup, rule: Place, owner: str) -> tuple[Place | None, str]:
    """The file that must import the rule, if one must, and the line that does it."""
    for place in setup.imports:
        if not _is_open(draft, place):
            continue
        path = draft.site.path(place.path)
        text = draft.text(path) or ""
        block = find_block(text, "import", draft.site.name(path))
        own = cut(text, block.start, block.end) if block else text
        line = "@" + "../" * place.path.count("/") + rule.path
        if path == _real(draft, rule) or re.search(rf"(?<!\S)@(?:\./)?{re.escape(line[1:])}(?!\S)", own):
            break
        # A file that is there only for another owner's import is that owner's to delete.
        if place.needs and block and not own and owner not in block.owners and not draft.found(path):
            continue
        return place, line
    return None, ""


def add_rule(draft: HostEdits, setup: Setup, owner: str, target: Target) -> list[str]:
    """Returns notes for the user."""
    usable = [place for place in setup.rule if _is_open(draft, place)]
    chosen = next((place for place in usable if not _disturbs_bank(draft, place, target)), usable[0])
    _settle(draft, setup.rule, chosen, "rule", owner, _rule(target))
    importer, line = _importer(draft, setup, chosen, owner)
    _settle(draft, setup.imports, importer, "import", owner, lambda _: f"{line}\n")
    notes = []
    if chosen is not usable[0]:
        notes.append(f"The rule is in {chosen.path}, since {usable[0].path} would be taken for a bank file.")
    if (workspace := draft.site.workspace) and not workspace.cwd.is_relative_to(workspace.root):
        notes.append(f"The rule is in {workspace.root}, beside the bank. Agents load it when started there.")
    wanted = "".join(chosen.header.splitlines()[-2:-1])
    if wanted not in (draft.text(draft.site.path(chosen.path)) or ""):
        notes.append(f"{chosen.path} was there already. To load always, its front matter needs `{wanted}`.")
    return notes


def remove_rule(draft: HostEdits, setup: Setup, owner: str, target: Target) -> list[str]:
    notes = []
    for place in setup.rule:
        if others := _release(draft, place, "rule", owner, _rule(target)):
            notes.append(f"The rule stays in {place.path}, for {', '.join(sorted(others))}.")
    _settle(draft, setup.imports, None, "import", owner, lambda _: "")
    return notes
