import pytest

import memorybank
from tests.support import chores


@pytest.fixture
def queues(project):
    """Many archived matches, which outrank the few that the filters leave."""
    project.put("progress.md", chores(400))
    project.put("techContext.md", "# Tech\n\nOne queue for each harbour.\n")
    project.put("activeContext.md", "# Active\n")
    (old,) = project.json("update", "--decision", "A queue in SQLite", "--date", "2025-03-01")["written"]
    project.mb("update", "--decision", "A queue in Redis", "--date", "2025-04-01")
    project.mb("update", "--gotcha", "The queue drops big jobs", "--date", "2025-04-02")
    project.mb("update", "--closes", old["id"], "--date", "2025-03-15")
    project.mb("compress", "progress", "--budget", 300)
    return project


def titles(project, *args):
    return sorted(result["title"] for result in project.json("search", *args)["results"])


def test_category_and_since_apply_before_the_limit(queues):
    decisions = titles(queues, "moved queue shard", "--category", "decisions", "-n", 2)
    assert decisions == ["A queue in Redis", "A queue in SQLite"]
    assert titles(queues, "queue", "--since", "2025-04-01") == [
        "A queue in Redis",
        "The queue drops big jobs",
    ]
    assert "Unknown category" in queues.mb("search", "queue", "--category", "rumour", code=2).err


def test_live_leaves_out_what_is_archived_or_closed_but_not_undated_text(queues):
    results = queues.json("search", "queue", "--live", "-n", 50)["results"]
    assert {"Tech", "A queue in Redis", "Chore 399"} <= {result["title"] for result in results}
    assert not any(result["archived"] or "SQLite" in result["text"] for result in results)


def test_the_api_takes_the_same_filters(queues):
    found = memorybank.search("queue", category="decision", since="2025-01-01", live=True, bank=queues.bank)
    assert [result.title for result in found.results] == ["A queue in Redis"]
