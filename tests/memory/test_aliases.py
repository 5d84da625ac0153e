"""The ids that the first release gave keep working where an entry is now read differently."""

import pytest

from memorybank.markdown.outlining import read_outline
from tests.markdown.test_as_people_write import ADDED, FOOTER, LOG, WORK
from tests.support import chores

RELEASED_IDS = [
    ("dae6793a", WORK + ADDED),
    ("da96c6c6", WORK + FOOTER),
    ("3053dd1f", "[2025-01-06 10:00] - Harbour work\n\n[[2025-03-10]] - Added tide alerts\n"),
]
"""Each as the first release printed it."""


@pytest.mark.parametrize(("id", "text"), RELEASED_IDS)
def test_a_closure_by_the_released_id_still_closes(project, id, text):
    project.put("progress.md", LOG + text)
    project.put("activeContext.md", f"- 2025-07-01 - Closed (closes {id}: other words)\n")
    assert "Harbour work" not in project.mb("context").out
    assert "unmatched-closure" not in project.warnings()


def test_a_closure_covers_what_was_added_in_the_entry(project):
    project.put("progress.md", LOG + WORK + ADDED)
    project.put("activeContext.md", "- 2025-07-01 - Closed (closes dae6793a: Harbour work)\n")
    assert "tide alerts" not in project.mb("context").out


def test_the_released_id_outlasts_updates_above_the_footer(project):
    project.put("progress.md", LOG + WORK + FOOTER)
    for title in ("One", "Two"):
        project.mb("update", title, "--to", "progress")
    assert "da96c6c6" in read_outline(project.get("progress.md")).entries[0].aliases


def test_headings_under_a_range_of_days_keep_their_ids():
    text = "## 17-19 March 2025 - Trials\n\nRan them.\n\n### Start (2025-03-17)\n\nCalm.\n"
    assert [entry.id for entry in read_outline(LOG + text).entries] == ["44ce3c08", "1772560d"]


@pytest.mark.parametrize(("id", "text"), RELEASED_IDS)
def test_the_released_id_shows_and_closes_live_and_archived(project, id, text):
    project.put(
        "progress.md", LOG + chores(20) + "## Later\n\n" + text + "\n## Now\n\n### 2026-01-01 - Newest\n"
    )
    assert "Harbour work" in project.mb("show", id).out
    project.mb("compress", "progress", "--before", "2025-12-01", "--keep", 1)
    assert "Harbour work" not in project.titles()
    assert "Harbour work" in project.mb("show", id[:6]).out
    assert len(project.json("update", "--closes", id)["closed"]) == 1


@pytest.mark.parametrize(("id", "text"), RELEASED_IDS)
def test_a_tombstone_with_the_released_id_names_the_entry(project, id, text):
    project.put("progress.md", LOG + text)
    project.write(f".mb/forgotten/{id}", "")
    warnings = project.json("status")["warnings"]
    assert next(found["line"] for found in warnings if found["code"] == "forgotten-entry") == 5


def test_the_guard_accepts_what_was_forgotten_by_the_released_id(repo):
    repo.put("progress.md", LOG + chores(2) + WORK + ADDED)
    repo.commit()
    repo.put("progress.md", LOG + chores(2))
    repo.mb("check", "--only", "loss", code=1)
    repo.write(".mb/forgotten/dae6793a", "")
    repo.mb("check", "--only", "loss")


def test_forgetting_by_the_released_id_takes_all_that_it_named(project):
    project.put("progress.md", LOG + WORK + ADDED)
    project.mb("forget", "dae6793a")
    assert project.get("progress.md").strip() == LOG.strip()


def test_forgetting_by_the_present_id_takes_the_entry_and_leaves_the_additions(project):
    project.put("progress.md", LOG + WORK + ADDED + "- An undated remark\n")
    project.mb("forget", read_outline(LOG + WORK + ADDED).entries[0].id)
    assert project.get("progress.md") == LOG + ADDED


def test_forgetting_the_last_entry_keeps_the_footer(project):
    project.put("progress.md", LOG + WORK + FOOTER)
    project.mb("forget", "da96c6c6")
    assert project.get("progress.md") == LOG + FOOTER
