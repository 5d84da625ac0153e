"""`mb diff` reads only the files that have changed, and those that bear on a change."""

import pytest

from memorybank.features.guard import held as holdings
from tests.support import chores

RULE = "Uploads must stay under two megabytes or the proxy drops them"


@pytest.fixture
def bank(repo):
    repo.put(
        "techContext.md", f"# Tech\n\n- {RULE}.\n\n## Decided\n\n- 2025/03/17 - Decision: RSA for tokens\n"
    )
    repo.put("systemPatterns.md", "# Patterns\n\n- Jobs go through one queue\n")
    repo.put("progress.md", "# Progress\n\n" + chores(30))
    repo.commit()
    return repo


def changes(project):
    return [(change["kind"], change["file"]) for change in project.json("diff")["changes"]]


def test_a_file_that_has_not_changed_is_not_read_into_blocks(bank, monkeypatch):
    read, read_file = set(), holdings._read_file

    def noting(memory, file, refs):
        read.add(file.path)
        return read_file(memory, file, refs)

    monkeypatch.setattr(holdings, "_read_file", noting)
    bank.mb("edit", "systemPatterns", "--old", "one queue", "--new", "two queues")
    read.clear()
    assert changes(bank) == [("edited", "systemPatterns.md")]
    assert read == {"systemPatterns.md"}


def test_an_entry_is_closed_from_another_file(bank):
    id = bank.id_of("techContext", "RSA")
    bank.put(
        "progress.md", bank.get("progress.md") + f"- 2025/04/01 - Closed (closes {id}: RSA for tokens)\n"
    )
    assert ("closed", "techContext.md") in changes(bank)


def test_a_copy_of_what_an_unchanged_file_says_is_edited_and_not_lost(bank):
    bank.put("systemPatterns.md", f"# Patterns\n\n- {RULE}, always.\n")
    bank.commit()
    bank.put("systemPatterns.md", "# Patterns\n\n- See the limits\n")
    assert changes(bank) == [("edited", "systemPatterns.md")]
