import datetime

import pytest

import memorybank
from tests.support import chores, today


@pytest.fixture
def logged(project):
    project.put("activeContext.md", "# Active\n")
    project.mb("update", "Moored", "--date", "2025-03-01", "--by", "Cline")
    (rsa,) = project.json("update", "--decision", "RSA", "--date", "2025-03-02", "--by", "claude")["written"]
    project.mb("update", "--decision", "EdDSA", "--date", "2025-04-03", "--by", "cline")
    project.mb("update", "--closes", rsa["id"], "--date", "2025-04-04")
    return project


def test_the_limit_keeps_the_newest_of_what_the_filters_leave(logged):
    assert logged.titles("-n", 2, "--category", "decision") == ["EdDSA", "RSA"]
    assert logged.titles("--limit", 1, "--by", "claude") == ["RSA"]
    logged.mb("log", "-n", 0, code=2)


def test_an_agent_is_named_whole_and_in_any_case(logged):
    assert logged.titles("--by", "CLINE") == ["EdDSA", "Moored"]
    assert logged.titles("--by", "cl") == []


def test_open_leaves_out_what_is_closed_and_the_line_that_closed_it(logged):
    assert len(logged.titles()) == 4
    assert logged.titles("--open") == ["EdDSA", "Moored"]


@pytest.mark.parametrize("day", ["2025-03-02", "2025/3/2", "2 March 2025"])
def test_since_includes_its_day(logged, day):
    assert logged.titles("--since", day)[1:] == ["EdDSA", "RSA"]


def test_since_is_read_in_the_configured_order_or_refused(logged):
    assert "2025-03-17" in logged.mb("log", "--since", "04/03/2025", code=2).err
    assert "'soon' is not a date" in logged.mb("log", "--since", "soon", code=2).err
    logged.write(".mb/config.toml", 'date_order = "day-first"\n')
    assert logged.titles("--since", "04/03/2025", "--open") == ["EdDSA"]


def test_of_days_and_since_the_later_holds(logged):
    logged.mb("update", "Sailed", "--date", today(days=-3))
    assert logged.titles("--since", "2025-01-01", "--days", 5) == ["Sailed"]
    assert logged.titles("--since", today(), "--days", 5) == []


def test_a_standing_note_that_a_fit_archived_is_still_listed(project):
    decisions = "".join(f"- 2025-03-01 - Decision: Queue {n} goes to shard {n * 7}\n" for n in range(40))
    project.put(
        "activeContext.md", f"# Active\n\n## Decided\n\n{decisions}\n## Recent Changes\n\n{chores(9)}"
    )
    project.mb("compress", "--fit", "--budget", 200)
    entries = project.json("log", "--open")["entries"]
    assert [entry["category"] for entry in entries] == ["Decision"] * 40
    assert any(entry["archived"] for entry in entries)


def test_the_api_takes_the_same_filters(logged):
    def titles(**filters):
        return [entry.title for entry in memorybank.log(bank=logged.bank, **filters).entries]

    assert titles(open=True, limit=1) == ["EdDSA"]
    assert titles(by="cline", since=datetime.date(2025, 3, 2)) == ["EdDSA"]
    with pytest.raises(memorybank.MbError, match="1 or more"):
        titles(limit=-1)
