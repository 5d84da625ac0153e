import re

import pytest

from tests.support import chores, today, tokens

FILE = "progress.md"
LOG = "# Progress\n\nUndated words stay.\n\n## History\n\n" + chores(100) + "## Afterwards\n\nSo do these."


@pytest.fixture
def compressed(project):
    project.put(FILE, LOG)
    project.mb("compress", "--budget", 1000)
    return project


def digest_name(text):
    return re.search(r"mb:digest v1 (\S+)", text)[1]


def test_it_uses_the_budget_and_reports_true_counts(project):
    project.put(FILE, LOG)
    report = project.json("compress", "progress", "--budget", 3000)
    after = project.get(FILE)
    assert (report["tokens_before"], report["tokens_after"], report["met"]) == (
        tokens(LOG),
        tokens(after),
        True,
    )
    assert 2700 < tokens(after) <= 3000
    assert after.startswith("# Progress\n\nUndated words stay.\n") and after.endswith(
        chores(10, first=90) + "## Afterwards\n\nSo do these."
    )
    assert report["files"][0]["archived"] == 100 - len(project.titles())
    assert [path.name for path in project.bank.iterdir()] == [FILE]


def test_within_budget_and_in_a_dry_run_nothing_is_written(project):
    project.put(FILE, LOG)
    before = project.snapshot()
    project.mb("compress", "--budget", tokens(LOG))
    assert "-### 2020-01-01 - Chore 0" in project.mb("compress", "--dry-run").out
    assert project.snapshot() == before


def test_archived_entries_keep_their_ids_and_can_be_shown(project):
    project.put(FILE, LOG)
    ids = [entry["id"] for entry in project.json("log")["entries"]]
    project.mb("compress", "--budget", 500)
    entries = project.json("log", "--archived")["entries"]
    assert [entry["id"] for entry in entries] == ids
    assert (entries[0]["archived"], entries[-1]["archived"]) == (False, True)
    assert project.mb("show", ids[-1]).out == chores(1).rstrip() + "\n"
    assert project.mb("show", digest_name(project.get(FILE))).out.startswith(chores(90))


def test_rules_tasks_and_live_state_stay_however_hard_it_compresses(project):
    rule = "- 2019/01/01 - Constraint: Never call the tide API twice a second\n"
    task = "### 2019-01-02 - Spike\n\nTried things.\n\n- [ ] Renew the certificate\n  before it lapses\n\n"
    status = "## Current Status (2019-01-03)\n\nAll is well.\n\n"
    project.put(FILE, f"# Progress\n\n{rule}\n{status}## History\n\n{task}{chores(100)}")
    result = project.mb("compress", "--budget", 50, code=1)
    after = project.get(FILE)
    for kept in (rule, status, "- [ ] Renew the certificate\n  before it lapses\n", chores(1, first=99)):
        assert kept in after
    assert "because retries piled up" in after.replace(chores(1, first=99), ""), "history is not wiped"
    assert tokens(after) < 900 and "must stay" in result.err
    assert "Chore 42" in project.mb("search", "queue 42").out


def test_closed_things_go_first_and_stay_closed(project):
    notes = "".join(f"- 2025/03/17 - Decision: Rule {n} holds in every harbour\n" for n in range(3))
    project.put("activeContext.md", f"## Recent Changes\n\n{chores(40)}## Decided\n\n{notes}")
    id = next(entry["id"] for entry in project.json("log")["entries"] if "Rule 1" in entry["title"])
    project.mb("update", "Relaxed", "--closes", id)
    before = project.get("activeContext.md")
    project.mb("compress", "--budget", tokens(before) - 200)
    assert "Rule 0 holds in every harbour\n- 2025/03/17 - Decision: Rule 2" in project.get("activeContext.md")
    assert (
        project.json("show", id)["entries"][0] | {"archived": True, "closed": True}
        == project.json("show", id)["entries"][0]
    )
    project.mb("restore")
    assert project.get("activeContext.md") == before


def test_a_date_in_the_future_does_not_displace_the_newest_entry(project):
    project.put(FILE, LOG.replace("2020-01-05", today(days=400)))
    project.mb("compress", "--budget", 10, code=1)
    assert "Chore 99" in project.titles()


def test_keep_and_before(project):
    project.put(FILE, LOG)
    project.mb("compress", "--budget", 10_000, "--before", "2020-01-31")
    assert project.titles()[-1] == "Chore 30"
    project.mb("compress", "--budget", 10, "--keep", 5, code=1)
    assert len(project.titles()) == 5


def test_with_the_bank_over_for_good_files_within_their_own_budget_are_left_alone(project):
    project.write(".mb/config.toml", "[budgets]\nbank = 500\n")
    project.put("projectbrief.md", "Undated. " * 600)
    project.put(FILE, small := chores(20))
    project.put("changelog.md", chores(200))
    project.mb("compress", code=1)
    assert project.get(FILE) == small and tokens(project.get("changelog.md")) <= 4000


def test_rows_leave_their_table_whole(project):
    head = "| Date | Change |\n|---|---|\n"
    rows = [
        f"| 2025-03-{day} | Moved queue {day} to another shard and tidied its module |\n"
        for day in range(10, 30)
    ]
    project.put(FILE, text := "# Log\n\n" + head + "".join(rows))
    project.mb("compress", "--budget", 150)
    assert project.get(FILE).endswith(
        "<!-- /mb:digest -->\n" + head + "".join(rows[-len(project.titles()) :])
    )
    project.mb("restore")
    assert project.get(FILE) == text


def test_a_later_run_stores_only_new_text_and_rebuilds_from_originals(compressed):
    compressed.put(
        FILE, compressed.get(FILE).replace("## Afterwards", chores(50, first=100) + "## Afterwards")
    )
    first = compressed.snapshot(".mb/archive")
    compressed.mb("compress", "--budget", 1000)
    archives = compressed.snapshot(".mb/archive")
    assert len(archives) == 2 and first.items() <= archives.items()
    assert b"".join(archives.values()).count(b"- Chore 7\n") == 1
    assert compressed.get(FILE).count("<!-- mb:digest") == 1
    compressed.mb("restore")
    assert compressed.get(FILE) == LOG.replace(chores(100), chores(150))
    assert compressed.snapshot(".mb/archive") == archives and compressed.warnings().keys() == {"over-budget"}


def test_restore_keeps_edits_around_and_inside_a_digest(compressed):
    edited = compressed.get(FILE).replace("Undated", "Edited").replace("<!-- /mb", "My own remark.\n<!-- /mb")
    compressed.put(FILE, edited)
    compressed.mb("restore")
    assert compressed.get(FILE) == LOG.replace("Undated", "Edited").replace(
        "History\n\n", "History\n\nMy own remark.\n\n"
    )


def test_a_task_ticked_in_a_digest_stays_ticked(project):
    project.put(FILE, text := LOG.replace("Chore 3\n\n", "Chore 3\n\n- [ ] Renew it\n\n"))
    project.mb("compress", "--budget", 1000)
    project.put(FILE, project.get(FILE).replace("- [ ] Renew", "- [x] Renew"))
    project.mb("compress", "--budget", 500)
    assert "[ ] Renew" not in project.get(FILE) and not project.warnings()
    project.mb("restore")
    assert project.get(FILE) == text.replace("[ ]", "[x]")


def test_restore_follows_line_ends_that_git_has_converted(compressed):
    for path, data in compressed.snapshot().items():
        compressed.write(path, data.replace(b"\n", b"\r\n"))
    compressed.mb("compress", "--budget", 400)
    compressed.mb("restore")
    assert compressed.get(FILE) == LOG.replace("\n", "\r\n")


def test_a_digest_that_lost_its_end_marker_still_restores(compressed):
    compressed.put(FILE, compressed.get(FILE).replace("<!-- /mb:digest -->\n", ""))
    compressed.mb("restore")
    assert compressed.get(FILE) == LOG


def test_dates_that_only_archived_entries_settled_stay_settled(project):
    project.put(FILE, chores(50).replace("2020-01-01", "25/12/2019") + "### 03/04/2025 - Last\n")
    project.mb("compress", "--budget", 150)
    assert project.json("log")["entries"][0]["date"] == "2025-04-03"


def test_a_dropped_digest_is_noticed_and_its_text_can_still_be_had(compressed):
    id = compressed.json("log", "--archived")["entries"][-1]["id"]
    compressed.put(FILE, "# Progress\n\nRewritten by an agent.\n")
    assert compressed.warnings()["orphaned-archive"]["fix"] == "mb check --repair"
    assert "Chore 0" in compressed.mb("show", id).out


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda text: None, "is missing"),
        (lambda text: text[1:], "its first line is gone"),
        (lambda text: text.replace('"runs":[', '"runs":[7,'), "has been changed"),
        (lambda text: text.replace('"version":3', '"version":4'), "newer than this mb"),
    ],
)
def test_a_harmed_archive_is_named_and_the_file_left_alone(compressed, harm, cause):
    (path,) = (compressed.root / ".mb/archive").iterdir()
    text = harm(path.read_text())
    path.unlink()
    if text:
        path.write_text(text)
    before = compressed.snapshot()
    assert cause in compressed.mb("restore", code=2).err
    assert cause in compressed.mb("compress", "--budget", 300, code=1).err
    assert cause in compressed.mb("check", code=1).out
    assert compressed.snapshot() == before


def test_a_marker_in_a_code_block_is_only_an_example(project):
    project.put(FILE, text := "```\n<!-- mb:digest v1 abcdef01 -->\n<!-- /mb:digest -->\n```\n\n" + LOG)
    project.mb("compress", "--budget", 1000)
    project.mb("restore")
    assert project.get(FILE) == text


@pytest.mark.parametrize("args", [["nowhere"], ["archive.md"], ["--before", "2025-02-30"], ["--budget", "0"]])
def test_bad_input_exits_2(project, args):
    project.put("archive.md", LOG)
    assert project.mb("compress", *args, code=2).err
    assert project.get("archive.md") == LOG


@pytest.mark.parametrize("heading", ["### 2019-01-01 - Left open", "### Left open"])
def test_an_entry_with_an_open_fence_stays_so_that_restoring_it_swallows_nothing(project, heading):
    project.put(FILE, f"{LOG}\n## Old\n\n{heading}\n\n```\n{'make all ' * 80}\n")
    project.mb("compress", FILE, "--budget", 100, "--undated", code=1)
    project.mb("update", "Later", "--to", FILE, "--section", "Last")
    project.mb("restore")
    assert "Later" in project.titles()


def test_the_newest_notes_stay_where_the_budget_cannot_be_met_anyway(project):
    project.put(FILE, f"## Background\n\n{'It has no date. ' * 200}\n\n{LOG}")
    project.mb("update", "Retries", "--next", "Ship the fix")
    project.mb("update", "--next", "Tell support", "--to", FILE)
    project.mb("update", "Newest", "--to", FILE)
    error = project.mb("compress", FILE, "--budget", 500, code=1).err
    assert "Tell support" in [step["text"] for step in project.json("status")["next_steps"]]
    floor = int(error.partition(": ")[2].partition(": ")[2].split()[0].replace(",", ""))
    project.mb("compress", FILE, "--budget", floor - 1, code=1)
    project.mb("compress", FILE, "--budget", floor)


def test_one_missing_archive_does_not_stop_the_other_files_from_restoring(project):
    for name in ("progress.md", "activeContext.md"):
        project.put(name, f"# {name}\n\n{chores(30, first=len(name) * 30)}")
    before = project.get("progress.md")
    project.mb("compress", "--budget", 900)
    archive = project.get("activeContext.md").partition("mb:digest v1 ")[2][:8]
    (project.root / f".mb/archive/{archive}.md").unlink()
    assert archive in project.mb("restore", code=1).err and project.get("progress.md") == before
