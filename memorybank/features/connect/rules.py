"""Choose the file for a host's rule, and the one that must import it, for `mb init` and `mb connect`."""

import functools
import re
from pathlib import Path

from memorybank.bank.files import plain_link_target
from memorybank.bank.workspace import LOCATIONS
from memorybank.features.connect.block_owners import (
    OwnedBlock,
    add_owner,
    block_in,
    has_users_text,
    keep_only_in,
    remove_owner,
)
from memorybank.features.connect.formatting import wording
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.host_folder import HostFolder
from memorybank.features.connect.marked_blocks import cut, find_block
from memorybank.features.connect.recipe import Recipe, RuleFile
from memorybank.features.connect.rule_body import follow_agents_file, hidden_files, rule_body
from memorybank.features.connect.rule_text import NamedBank


def add_rule(edits: HostEdits, recipe: Recipe, owner: str, bank: NamedBank) -> list[str]:
    """Write the rule where the host will load it. Returns notes for the user."""
    usable = [file for file in recipe.rule if _is_usable(edits, file)]
    preferred = usable[0]
    chosen = next((file for file in usable if not _disturbs_bank(edits.folder, file, bank)), preferred)
    notes = [] if block_in(edits, chosen, "rule") else _notes_on_hiding(edits, chosen)
    for file in recipe.rule:  # the best file can change
        if edits.folder.follow(file.path) != edits.folder.follow(chosen.path):
            remove_owner(edits, file, _rule_block(edits, file, owner, bank))
    add_owner(edits, chosen, _rule_block(edits, chosen, owner, bank))
    follow_agents_file(edits, bank)

    importer = _file_to_import_from(edits, recipe, chosen, owner)
    line = f"@{_path_from(importer, chosen)}\n" if importer else ""
    keep_only_in(edits, importer, recipe.imports, _import_block(owner, line))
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
    follow_agents_file(edits, bank)
    return notes


def _rule_block(edits: HostEdits, file: RuleFile, owner: str, bank: NamedBank) -> OwnedBlock:
    return OwnedBlock("rule", owner, functools.partial(rule_body, edits, file, bank))


def _import_block(owner: str, line: str) -> OwnedBlock:
    return OwnedBlock("import", owner, lambda _owners: line)


def _is_usable(edits: HostEdits, file: RuleFile) -> bool:
    if not file.needs:
        return True
    found = edits.folder.matches(file.needs)
    if "*" not in file.needs:
        return bool(found)
    # In a folder of rules, only the user's own can be hidden.
    return any(has_users_text(edits, RuleFile(edits.folder.name(path))) for path in found)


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
    hidden = " or ".join(hidden_files(edits, file))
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
