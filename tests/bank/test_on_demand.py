import pytest

from memorybank.bank.roles import date_in_path
from tests.support import chores

RUNBOOK = "# Runbook\n\nDrain the pool before a failover.\n\n" + chores(120)


def file_status(project, path):
    return next(file for file in project.json("status")["files"] if file["path"] == path)


@pytest.mark.parametrize(
    "pattern", ["reference/*", "reference", "reference/", "Reference\\\\run*", "*/runbook"]
)
def test_a_file_on_demand_is_searched_but_neither_budgeted_nor_compressed(project, pattern):
    project.put("progress.md", "# Progress\n")
    project.put("reference/runbook.md", RUNBOOK)
    project.mb("check", code=1)
    project.write(".mb/config.toml", f'on_demand = ["{pattern}"]\n')
    project.mb("check")
    project.mb("compress")
    assert project.get("reference/runbook.md") == RUNBOOK
    assert "read on demand" in project.mb("compress", "reference/runbook.md", code=2).err
    assert not project.json("search", "failover")["results"][0]["archived"]
    status = file_status(project, "reference/runbook.md")
    assert (status["live"], status["on_demand"], status["budget"]) == (False, True, None)
    assert not project.mb("update", "Drill", "--to", "reference/runbook.md").err
    assert "on demand  1 file" in project.mb("status").out


@pytest.mark.parametrize(
    ("front", "live"),
    [
        ("inclusion: manual", False),
        ('inclusion: "fileMatch"\r', False),
        ("inclusion: always", True),
        ("a: b", True),
    ],
)
def test_kiro_says_so_in_front_matter(project, front, live):
    project.write(".kiro/steering/runbook.md", f"---\n{front}\n---\n\n{RUNBOOK}\ninclusion: manual\n")
    assert file_status(project, "runbook.md")["live"] == live


@pytest.mark.parametrize(
    ("path", "date"),
    [
        ("sessions/2025-03-17.md", "2025-03-17"),
        ("log_20250317-login.md", "2025-03-17"),
        ("2025/03/17/notes.md", "2025-03-17"),
        ("2025-01-01/2025_03_17.md", "2025-03-17"),
        ("TASK-20251340.md", None),
        ("rfc120250317.md", None),
    ],
)
def test_a_date_in_a_path(path, date):
    assert date_in_path(path) == date
