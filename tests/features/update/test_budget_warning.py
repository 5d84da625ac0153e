"""The warning after a write is true, whatever the cache knows."""

import pytest

from tests.support import chores, tokens

FILE = "progress.md"
WORDY = "# Progress\n\n" + "".join(
    f"- Internationalization requirements documentation {n}\n" for n in range(400)
)
"""It has far more than four bytes to a token."""
WRITES = {
    "update": ("update", "One", "--to", FILE),
    "edit": ("edit", FILE, "--old", "Progress", "--new", "State"),
}


def budget(project, size):
    project.write(".mb/config.toml", f"[budgets]\nfile = {size}\nbank = {size}\n")


@pytest.mark.parametrize("write", WRITES)
def test_on_a_cold_cache_a_bank_under_its_budget_is_not_warned(project, write):
    project.put(FILE, WORDY)
    budget(project, tokens(WORDY) + 50)
    assert "budget" not in project.mb(*WRITES[write]).err


@pytest.mark.parametrize("write", WRITES)
def test_on_a_cold_cache_a_bank_over_its_budget_gets_its_exact_count(project, write):
    project.put(FILE, WORDY)
    budget(project, tokens(WORDY) - 50)
    warnings = project.mb(*WRITES[write]).err
    assert f"The bank now has {tokens(project.get(FILE)):,} tokens" in warnings


def test_an_edit_that_brings_it_within_budget_is_not_told_that_it_is_still_over(project):
    project.put(FILE, (rest := "# Progress\n\n" + chores(3)) + "- " + (long := "word " * 99 + "end") + "\n")
    budget(project, tokens(rest) + 50)
    project.mb("status")
    assert "budget" not in project.mb("edit", FILE, "--old", long, "--new", "Short").err


def test_a_file_and_its_bank_are_not_warned_of_in_the_same_words(project):
    project.put(FILE, WORDY)
    budget(project, 50)
    assert [(each["file"], each["message"]) for each in project.json(*WRITES["edit"])["warnings"]] == [
        (FILE, "It is still over its budget of 50 tokens."),
        (None, "The bank as a whole is over too: its budget is 50 tokens."),
    ]
