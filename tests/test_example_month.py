import shutil
import subprocess
import sys

from tests.support import REPOSITORY

EXAMPLE = REPOSITORY / "examples/month"


def test_the_month_shows_a_decision_reversed_a_review_and_a_fit(project):
    subprocess.run([sys.executable, EXAMPLE / "month.py", project.root], check=True)
    _, _, reversal, review, fit = project.read("README.md").split("\n## ", 4)
    still_open = reversal.partition("--open\n")[2].partition("```")[0]
    assert "PostgreSQL" in still_open and "SQLite" not in still_open
    assert "orders/store.py was renamed to orders/database.py" in review
    assert "over its budget" in fit and "(archived)" in fit

    assert "`orders/database.py`" in project.get("techContext.md")
    assert "needs no server" not in project.get("activeContext.md")
    (found,) = project.json("search", "till needs no server", "-n", 1)["results"]
    assert (found["archived"], found["closed"], found["date"]) == (True, True, "2025-03-03")
    assert project.json("status")["last_update"] == "2025-03-25"
    project.mb("check")


def test_the_bank_that_is_kept_as_the_example_is_whole(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    project.mb("check")
    project.mb("restore")
    assert "removed an unused stylesheet" in project.get("activeContext.md")
