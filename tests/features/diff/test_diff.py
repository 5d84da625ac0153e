import pytest

import memorybank
from tests.support import chores

TECH = """# Tech

## Stack

- Node 18 runs the server
- Redis for the queue
- [ ] Renew the certificate

## Constraints

Uploads must stay under two megabytes.

The harbour's clock drifts, so never trust its timestamps.

## Decided

- 2025/03/17 - Decision: RSA for tokens
"""


@pytest.fixture
def bank(repo):
    repo.put("techContext.md", TECH)
    repo.put("progress.md", "# Progress\n\n" + chores(3).replace("Added 0 tests", "Tidied up, " * 40))
    repo.commit()
    return repo


def changes(project, *args):
    return [(change["kind"], change["text"]) for change in project.json("diff", *args)["changes"]]


def test_each_kind_of_change_is_told_by_its_innermost_block(bank):
    bank.mb("edit", bank.id_of("techContext", "Node"), "-m", "Bun")
    bank.mb("edit", "progress", "--old", "queue 2 to", "--new", "topic 2 to")
    bank.mb("close", bank.id_of("techContext", "Redis"), bank.id_of("techContext", "Renew"))
    bank.mb("update", "--to", "tech", "--decision", "EdDSA", "--closes", bank.id_of("techContext", "RSA"))
    bank.mb("compress", "progress", "--budget", 160)
    by_hand = bank.get("techContext.md").replace("two megabytes", "five megabytes")
    bank.put(
        "techContext.md",
        by_hand.replace("The harbour's clock drifts, so never trust its timestamps.\n\n", ""),
    )
    assert sorted((kind, text[:16]) for kind, text in changes(bank)) == [
        ("added", "Decision: EdDSA "),
        ("archived", "Chore 0"),
        ("archived", "Chore 1"),
        ("archived", "Moved queue 0 to"),
        ("archived", "Moved queue 1 to"),
        ("closed", "Decision: RSA fo"),
        ("closed", "Redis for the qu"),
        ("closed", "Renew the certif"),
        ("edited", "Bun"),
        ("edited", "Moved topic 2 to"),
        ("edited", "Uploads must sta"),
        ("lost", "The harbour's cl"),
    ]
    assert "was  Node 18 runs the server" in bank.mb("diff").out
    for change in memorybank.diff(bank=bank.bank).changes:
        bank.mb("show", change.id, code=2 if change.kind == "lost" else 0)


def test_moving_and_reformatting_are_no_change_and_forgotten_text_is_not_shown(bank):
    bank.mb("forget", bank.id_of("techContext", "RSA"))
    bank.put("stack.md", bank.get("techContext.md").replace("- ", "* "))
    (bank.bank / "techContext.md").unlink()
    assert changes(bank) == []


def test_an_earlier_commit_can_be_named(bank):
    bank.mb("update", "--to", "tech", "--decision", "EdDSA")
    bank.commit()
    assert (changes(bank), changes(bank, "HEAD~1")) == ([], [("added", "Decision: EdDSA")])
    assert "no commit 'nope'" in bank.mb("diff", "nope", code=2).err


def test_it_needs_git_but_no_commit(project):
    project.put("techContext.md", "# Tech\n")
    assert "git" in project.mb("diff", code=2).err
    project.git("init", "--quiet")
    assert changes(project) == [("added", "Tech")]
