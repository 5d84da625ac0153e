"""What the agent is shown when something stops being true, and how it says that work was abandoned."""

import pytest

PATTERNS = """# Patterns

- One web app over a SQLite file. It is small.
- Mail is sent by a worker.
- Run npm ci before the tests.

## Log

- 2025-01-05: Set up SQLite
"""


@pytest.fixture
def bank(project):
    project.put("systemPatterns.md", PATTERNS)
    project.put("activeContext.md", "# Active\n\n## Next Steps\n\n- [ ] Port the importer\n- [ ] Ship\n")
    return project


@pytest.mark.parametrize("way", ["update", "close", "edit"])
@pytest.mark.parametrize(
    ("old", "line", "text"),
    [("SQLite", 3, "One web app over a SQLite file."), ("npm", 5, "Run npm ci before the tests.")],
)
def test_a_reversal_lists_what_is_stated_as_current_on_its_subject(bank, way, old, line, text):
    id = bank.json("update", "--decision", f"Use {old}, because we are few")["written"][0]["id"]
    new = "Use Bun, because we are few"
    command = {
        "update": ["update", "--decision", f"{new}, and not {old}", "--closes", id],
        "close": ["close", id],
        "edit": ["edit", id, "-m", new],
    }[way]
    other = bank.id_of("systemPatterns", text)
    assert f"{other} systemPatterns.md:{line} {text}" in bank.mb(*command, "--dry-run").out
    assert bank.json(*command)["related"] == [
        {"id": other, "file": "systemPatterns.md", "line": line, "text": text}
    ]


def test_there_are_five_at_most_and_none_for_an_edit_that_only_adds(bank):
    bank.put("techContext.md", "".join(f"- Job{n} opens the SQLite file.\n" for n in range(9)))
    assert (
        bank.json("edit", "systemPatterns", "--old", "SQLite file", "--new", "SQLite file on disk")["related"]
        == []
    )
    assert len(bank.json("close", bank.id_of("systemPatterns", "web app"))["related"]) == 5


@pytest.mark.parametrize("ticked_first", [False, True])
def test_a_dropped_task_leaves_without_a_tick(bank, ticked_first):
    id = bank.id_of("activeContext", "Port")
    if ticked_first:
        bank.mb("close", id)
    bank.mb("close", id, "--dropped", "-m", "-", stdin="Nobody needs it\n")
    assert bank.get("activeContext.md") == "# Active\n\n## Next Steps\n\n- [ ] Ship\n"
    assert "Dropped: Nobody needs it" in bank.mb("show", id).out
    assert bank.json("close", id, "--dropped")["already"] == [id]


def test_a_status_with_a_date_is_found_by_its_name(bank):
    bank.put("progress.md", "## Current Status (2025-03-01)\n\nBeta.\n")
    bank.mb("edit", "progress", "--section", "Current Status", "-m", "## Current Status (2025-04-01)\n\nOut.")
    assert bank.get("progress.md") == "## Current Status (2025-04-01)\n\nOut.\n"
