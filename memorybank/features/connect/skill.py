"""`mb connect --skill`: the longer routines as an Agent Skill, which a host loads only when it is needed.

It is a marked block like the rule, since several hosts read one folder of skills.
"""

from memorybank.bank.templates import render
from memorybank.features.connect.block_owners import OwnedBlock, add_owner, owners_of, remove_owner
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.recipe import RuleFile

HEADER = """\
---
name: memory-bank
description: Set up, review or compress a project's memory bank with the mb command. Use when asked to \
initialize, update, review or compress the memory bank, when mb status warns, or when a write to a bank \
file was refused.
---
"""


def skill_text() -> str:
    """All that is below the front matter."""
    return render("skills/memory-bank.md.j2", {})


def _file(folder: str) -> RuleFile:
    return RuleFile(f"{folder}/memory-bank/SKILL.md", header=HEADER)


def _block(host: str) -> OwnedBlock:
    return OwnedBlock("skill", host, lambda _owners: skill_text())


def has_skill(edits: HostEdits, folder: str, host: str) -> bool:
    """Whether mb has put the skill into this folder of skills for the host."""
    return host in owners_of(edits, _file(folder), "skill")


def add_skill(edits: HostEdits, folder: str, host: str) -> None:
    add_owner(edits, _file(folder), _block(host))


def remove_skill(edits: HostEdits, folder: str, host: str) -> None:
    remove_owner(edits, _file(folder), _block(host))
