"""What the rule's block says in one file, so that a host gets the rule once and loses none of the user's.

Several hosts load AGENTS.md besides their own file. Where AGENTS.md has the rule, theirs only points to it.
And a host may skip one file once another exists, so a file that mb makes names those that it hides.
"""

import contextlib

from memorybank.errors import MbError
from memorybank.features.connect.block_owners import block_in, has_users_text, owners_of
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.hosts import AGENTS, HOSTS
from memorybank.features.connect.marked_blocks import with_block
from memorybank.features.connect.recipe import RuleFile
from memorybank.features.connect.rule_text import NamedBank, rule_text

_POINTER = 'Follow the "Memory bank" section of `AGENTS.md`.'
_ALSO = "If you were not given the project's rules in {}, read them first and follow them."


def hidden_files(edits: HostEdits, file: RuleFile) -> list[str]:
    """The user's rule files that some host skips only because mb has made this one."""
    block = block_in(edits, file, "rule")
    named_already = [name for name in file.hides if block and f"`{name}`" in block.body]
    if has_users_text(edits, file):
        return named_already
    if not edits.folder.workspace:
        return list(file.hides)  # any project may have them
    return [name for name in file.hides if has_users_text(edits, RuleFile(name))]


def _only_points(edits: HostEdits, file: RuleFile) -> bool:
    is_a_link_to_it = edits.folder.follow(file.path) == edits.folder.follow(AGENTS.path)
    return file.beside_agents and not is_a_link_to_it and bool(owners_of(edits, AGENTS, "rule"))


def rule_body(edits: HostEdits, file: RuleFile, bank: NamedBank, owners: frozenset[str]) -> str:
    """The text of the file's block, for these owners."""
    body = rule_text(bank, owners)
    if _only_points(edits, file):
        extra_steps = body.removeprefix(rule_text(bank, frozenset()))
        body = f"## Memory bank\n\n{_POINTER}\n{extra_steps}"
    if hidden := hidden_files(edits, file):
        names = " or ".join(f"`{name}`" for name in hidden)
        body = f"{_ALSO.format(names)}\n\n{body}"
    return body


def follow_agents_file(edits: HostEdits, bank: NamedBank) -> None:
    """Shorten each host's own block if AGENTS.md has gained the rule, or fill it out if that has lost it."""
    if not edits.folder.workspace:
        return
    for host in HOSTS.values():
        for file in host.scopes["project"].rule:
            block = block_in(edits, file, "rule") if file.beside_agents else None
            if not block or (_POINTER in " ".join(block.body.split())) == _only_points(edits, file):
                continue
            with contextlib.suppress(MbError):
                path = edits.folder.path(file.path)
                body = rule_body(edits, file, bank, block.owners)
                edits.put(path, with_block(edits.text(path) or "", block, "rule", block.owners, body))
