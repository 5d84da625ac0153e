"""The rule that teaches an agent the routine: its words, its file, and who owns its block."""

import contextlib
import functools
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.config import ENGLISH_NAME
from memorybank.bank.files import plain_link_target
from memorybank.bank.templates import render
from memorybank.bank.workspace import LOCATIONS, Workspace
from memorybank.errors import MbError
from memorybank.features.connect.host_edits import WHOLE, HostEdits
from memorybank.features.connect.hosts import AGENTS, HOSTS, needs_pages
from memorybank.features.connect.marked_blocks import (
    MarkedBlock,
    cut,
    find_block,
    says_the_same,
    with_block,
    wording,
)
from memorybank.features.connect.recipe import HostFolder, Recipe, RuleFile

# The words of the rule that teaches an agent the routine, for one bank or for any.


class NamedBank(NamedTuple):
    """The bank that a rule points at. A rule for every project names none."""

    path: str = ""
    """From the root."""
    arguments: tuple[str, ...] = ()
    """What a command needs in order to find it."""
    roles: Mapping[str, str] = {}
    language: str = ENGLISH_NAME


def _is_found_unaided(workspace: Workspace) -> bool:
    """Whether a command that is run at the root, with no `--bank`, takes this bank."""
    candidates = [workspace.config.bank] if workspace.config.bank else LOCATIONS
    for name in candidates:
        folder = workspace.home / name
        if folder.is_dir() or folder == workspace.bank:
            return folder.resolve() == workspace.bank
    return False


def named_bank(workspace: Workspace, roles: Mapping[str, str], *, configured: bool = False) -> NamedBank:
    """The workspace's bank. `configured` says that the same write names it in the config."""
    needs_flag = not (configured or _is_found_unaided(workspace))
    arguments = ("--bank", workspace.bank_name) if needs_flag else ()
    return NamedBank(workspace.bank_name, arguments, roles, workspace.config.language)


def bank_for_scope(workspace: Workspace, scope: str) -> NamedBank:
    """The bank that a connection in this scope is for."""
    if scope != "project":
        return NamedBank()
    return named_bank(workspace, Bank(workspace, dry_run=True).roles)


def _rule_text(bank: NamedBank, owners: frozenset[str]) -> str:
    """The rule, with the extra steps of those hosts among its owners that have any."""
    names = {
        "bank": bank.path,
        "flag": shlex.join(bank.arguments),
        "active": bank.roles.get("activeContext", "activeContext.md" if bank.path else ""),
        "language": bank.language,
        # Kiro loads its steering anyway.
        "brief": "" if bank.path == ".kiro/steering" else bank.roles.get("projectbrief", ""),
    }
    # A line end in a file's name must not start a line of the rule.
    values = {key: " ".join(name.split()) for key, name in names.items()}
    return render("rules/rule.md.j2", values | {"owners": owners, "paged": needs_pages(owners)})


# Put an owner on a marked block in a rule file, or take it off. A block goes with its last owner.


class OwnedBlock(NamedTuple):
    """A block as one of its owners wants it."""

    kind: str
    """rule, import or skill."""
    owner: str
    body_for: Callable[[frozenset[str]], str]
    """Its text, given all of its owners."""


def _is_bare(text: str, file: RuleFile) -> bool:
    """Whether the text is no more than mb would begin the file with."""
    if not text:
        return True
    return bool(file.header) and says_the_same(text, file.header)


def _block_in(edits: HostEdits, file: RuleFile, kind: str) -> MarkedBlock | None:
    """The file's block of this kind, if it has one that can be read."""
    try:
        return find_block(edits.text(edits.folder.path(file.path)) or "", kind, file.path)
    except MbError:
        return None


def owners_of(edits: HostEdits, file: RuleFile, kind: str) -> frozenset[str]:
    """Those of the file's block of this kind."""
    block = _block_in(edits, file, kind)
    return block.owners if block else frozenset()


def _has_users_text(edits: HostEdits, file: RuleFile) -> bool:
    """Whether the file holds anything but what mb wrote."""
    try:
        text = edits.text(edits.folder.path(file.path)) or ""
        for kind in ("rule", "import"):
            if block := find_block(text, kind, file.path):
                text = cut(text, block.start, block.end)
    except MbError:
        return bool(edits.folder.matches(file.path))
    return not _is_bare(text.strip(), file)


def _note_name(kind: str, owners: frozenset[str]) -> str:
    """What the receipt calls the words that a block had for these owners: `rule claude init`."""
    return " ".join([kind, *sorted(owners)])


def _drop_notes_of(notes: dict[str, str], block: OwnedBlock) -> None:
    for name in list(notes):
        kind, *owners = name.split(" ")
        if kind == block.kind and block.owner in owners:
            del notes[name]


def _note_earlier_words(notes: dict[str, str], old: MarkedBlock, wanted: OwnedBlock) -> None:
    """A new owner brings the block up to date, so the receipt keeps the words to give back when it leaves.

    An owner that writes its block again wants the new words.
    """
    _drop_notes_of(notes, wanted)
    is_up_to_date = says_the_same(old.body, wanted.body_for(old.owners))
    if wanted.owner not in old.owners and not is_up_to_date:
        notes[_note_name(wanted.kind, old.owners)] = old.body


def add_owner(edits: HostEdits, file: RuleFile, wanted: OwnedBlock) -> None:
    """Write the block, for this owner and for those that it has already."""
    path = edits.folder.path(file.path)
    text = edits.text(path)
    if text is not None and _is_bare(text, file):
        edits.found_empty(path)[WHOLE] = ""
    text = text or file.header
    old = find_block(text, wanted.kind, edits.folder.name(path))
    owners = frozenset({wanted.owner})
    if old:
        owners |= old.owners
        _note_earlier_words(edits.found_empty(path), old, wanted)
    edits.put(path, with_block(text, old, wanted.kind, owners, wanted.body_for(owners)))


def remove_owner(edits: HostEdits, file: RuleFile, unwanted: OwnedBlock) -> frozenset[str]:
    """Take the owner off the file's block, if it is on it. Returns the owners for whom the block stays."""
    try:
        path = edits.folder.path(file.path)
        text = edits.text(path) or ""
    except MbError:  # what cannot be read is no place where mb has written
        return frozenset()
    old = find_block(text, unwanted.kind, edits.folder.name(path))
    if not old or unwanted.owner not in old.owners:
        return frozenset()

    others = old.owners - {unwanted.owner}
    _drop_notes_of(edits.found_empty(path), unwanted)
    if others:
        is_as_written = says_the_same(old.body, unwanted.body_for(old.owners))
        body = unwanted.body_for(others) if is_as_written else old.body
        body = edits.found_empty(path).pop(_note_name(unwanted.kind, others), body)
        edits.put(path, with_block(text, old, unwanted.kind, others, body))
    else:
        rest = cut(text, old.start, old.end)
        mb_made_the_file = _is_bare(rest, file) and edits.found_empty(path).pop(WHOLE, None) is None
        edits.put(path, None if mb_made_the_file else rest)
    return others


def _keep_only_in(
    edits: HostEdits, chosen: RuleFile | None, files: Sequence[RuleFile], block: OwnedBlock
) -> None:
    """Leave the owner's block in the chosen file and in no other, since the best file can change."""
    chosen_path = edits.folder.follow(chosen.path) if chosen else None
    for file in files:
        if edits.folder.follow(file.path) != chosen_path:
            remove_owner(edits, file, block)
    if chosen:
        add_owner(edits, chosen, block)


# What the rule's block says in one file, so that a host gets the rule once and loses none of the user's.
#
# Several hosts load AGENTS.md besides their own file. Where AGENTS.md has the rule, theirs only points to it.
# And a host may skip one file once another exists, so a file that mb makes names those that it hides.

_POINTER = 'Follow the "Memory bank" section of `AGENTS.md`.'
_ALSO = "If you were not given the project's rules in {}, read them first and follow them."


def _hidden_files(edits: HostEdits, file: RuleFile) -> list[str]:
    """The user's rule files that some host skips only because mb has made this one."""
    block = _block_in(edits, file, "rule")
    named_already = [name for name in file.hides if block and f"`{name}`" in block.body]
    if _has_users_text(edits, file):
        return named_already
    if not edits.folder.workspace:
        return list(file.hides)  # any project may have them
    return [name for name in file.hides if _has_users_text(edits, RuleFile(name))]


def _only_points(edits: HostEdits, file: RuleFile) -> bool:
    is_a_link_to_it = edits.folder.follow(file.path) == edits.folder.follow(AGENTS.path)
    return file.beside_agents and not is_a_link_to_it and bool(owners_of(edits, AGENTS, "rule"))


def _rule_body(edits: HostEdits, file: RuleFile, bank: NamedBank, owners: frozenset[str]) -> str:
    """The text of the file's block, for these owners."""
    body = _rule_text(bank, owners)
    if _only_points(edits, file):
        extra_steps = body.removeprefix(_rule_text(bank, frozenset()))
        body = f"## Memory bank\n\n{_POINTER}\n{extra_steps}"
    if hidden := _hidden_files(edits, file):
        names = " or ".join(f"`{name}`" for name in hidden)
        body = f"{_ALSO.format(names)}\n\n{body}"
    return body


def _follow_agents_file(edits: HostEdits, bank: NamedBank) -> None:
    """Shorten each host's own block if AGENTS.md has gained the rule, or fill it out if that has lost it."""
    if not edits.folder.workspace:
        return
    for host in HOSTS.values():
        for file in host.scopes["project"].rule:
            block = _block_in(edits, file, "rule") if file.beside_agents else None
            if not block or (_POINTER in " ".join(block.body.split())) == _only_points(edits, file):
                continue
            with contextlib.suppress(MbError):
                path = edits.folder.path(file.path)
                body = _rule_body(edits, file, bank, block.owners)
                edits.put(path, with_block(edits.text(path) or "", block, "rule", block.owners, body))


# Choose the file for a host's rule, and the one that must import it, for `mb init` and `mb connect`.


def add_rule(edits: HostEdits, recipe: Recipe, owner: str, bank: NamedBank) -> list[str]:
    """Write the rule where the host will load it. Returns notes for the user."""
    usable = [file for file in recipe.rule if _is_usable(edits, file)]
    preferred = usable[0]
    chosen = next((file for file in usable if not _disturbs_bank(edits.folder, file, bank)), preferred)
    notes = [] if _block_in(edits, chosen, "rule") else _notes_on_hiding(edits, chosen)
    for file in recipe.rule:  # the best file can change
        if edits.folder.follow(file.path) != edits.folder.follow(chosen.path):
            remove_owner(edits, file, _rule_block(edits, file, owner, bank))
    add_owner(edits, chosen, _rule_block(edits, chosen, owner, bank))
    _follow_agents_file(edits, bank)

    importer = _file_to_import_from(edits, recipe, chosen, owner)
    line = f"@{_path_from(importer, chosen)}\n" if importer else ""
    _keep_only_in(edits, importer, recipe.imports, _import_block(owner, line))
    notes += _notes(edits, chosen, preferred)
    return notes + _notes_on_plain_links(edits.folder, [chosen, *recipe.imports])


def remove_rule(edits: HostEdits, recipe: Recipe, owner: str, bank: NamedBank) -> list[str]:
    """Take the owner off its rule and its import. Returns notes for the user."""
    notes = []
    for file in recipe.rule:
        if others := remove_owner(edits, file, _rule_block(edits, file, owner, bank)):
            notes.append(f"The rule stays in {file.path}, for {', '.join(sorted(others))}.")
    for file in recipe.imports:
        remove_owner(edits, file, _import_block(owner, line=""))
    _follow_agents_file(edits, bank)
    return notes


def _rule_block(edits: HostEdits, file: RuleFile, owner: str, bank: NamedBank) -> OwnedBlock:
    return OwnedBlock("rule", owner, functools.partial(_rule_body, edits, file, bank))


def _import_block(owner: str, line: str) -> OwnedBlock:
    return OwnedBlock("import", owner, lambda _owners: line)


def _is_usable(edits: HostEdits, file: RuleFile) -> bool:
    if not file.needs:
        return True
    found = edits.folder.matches(file.needs)
    if "*" not in file.needs:
        return bool(found)
    # In a folder of rules, only the user's own can be hidden.
    return any(_has_users_text(edits, RuleFile(edits.folder.name(path))) for path in found)


def _disturbs_bank(folder: HostFolder, file: RuleFile, bank: NamedBank) -> bool:
    """Whether the file would be read as part of the bank, or would start a folder taken for one."""
    if not folder.workspace:
        return False
    if folder.follow(file.path).is_relative_to(folder.workspace.bank):
        return True
    parent = file.path.rpartition("/")[0]
    starts_a_bank = parent in LOCATIONS and not (folder.top / parent).is_dir()
    return starts_a_bank and bool(bank.arguments)


def _path_from(importer: RuleFile, rule: RuleFile) -> str:
    """`../AGENTS.md`, from `.claude/CLAUDE.md`."""
    return "../" * importer.path.count("/") + rule.path


def _imports(text: str, path: str) -> bool:
    """Whether the text has `@AGENTS.md` or `@./AGENTS.md` as a word of its own."""
    return bool(re.search(rf"(?<!\S)@(?:\./)?{re.escape(path)}(?!\S)", text))


def _file_to_import_from(edits: HostEdits, recipe: Recipe, rule: RuleFile, owner: str) -> RuleFile | None:
    """The file that hides the rule from the host, unless it links to the rule or imports it already."""
    for file in recipe.imports:
        if not _is_usable(edits, file):
            continue
        path = edits.folder.path(file.path)
        text = edits.text(path) or ""
        block = find_block(text, "import", edits.folder.name(path))
        users_text = cut(text, block.start, block.end) if block else text
        if path == edits.folder.follow(rule.path) or _imports(users_text, _path_from(file, rule)):
            return None
        # A file that is there only for another owner's import is that owner's to delete.
        mb_made_it = not users_text and not edits.found_empty(path)
        if file.needs and block and mb_made_it and owner not in block.owners:
            continue
        return file
    return None


def _notes(edits: HostEdits, chosen: RuleFile, preferred: RuleFile) -> list[str]:
    notes = []
    if chosen is not preferred:
        notes.append(f"The rule is in {chosen.path}, since {preferred.path} would be taken for a bank file.")
    workspace = edits.folder.workspace
    if workspace and not workspace.cwd.is_relative_to(workspace.root):
        notes.append(f"The rule is in {workspace.root}, beside the bank. Agents load it when started there.")
    text = edits.text(edits.folder.path(chosen.path)) or ""
    if chosen.header and wording(chosen.always_line) not in wording(text):
        notes.append(
            f"{chosen.path} was there already. To load always, its front matter needs `{chosen.always_line}`."
        )
    return notes


def _notes_on_hiding(edits: HostEdits, file: RuleFile) -> list[str]:
    hidden = " or ".join(_hidden_files(edits, file))
    name = edits.folder.name(edits.folder.path(file.path))
    note = f"Some agents skip a project's {hidden} where {name} exists, so the rule tells them to read it."
    return [note] if hidden else []


def _notes_on_plain_links(folder: HostFolder, files: list[RuleFile]) -> list[str]:
    """mb follows them, but a host does not. A folder on the way to a file can be one too."""
    targets = {}
    for file in files:
        path = Path(file.path)
        for name in (path, *path.parents):
            if target := plain_link_target(folder.top / name):
                targets[name.as_posix()] = target
    return [
        f"{name} is a link to {target} that was checked out as a plain file, so it was not written to. "
        "Agents cannot follow it here: set git's core.symlinks to true, and check it out again."
        for name, target in targets.items()
    ]
