"""What the built-in summariser puts in a digest, and what `--undated` archives."""

import json
import re
import subprocess
import sys

import pytest

from memorybank.features.compress.history import holds_history
from tests.support import REPOSITORY, chores, tokens

FILE = "progress.md"
PADDING = "\n```\n" + "".join(f"line {n} of a long trace\n" for n in range(60)) + "```\n\n"
NEWEST = "## 2025-06-01 - Newest\n\nStays.\n"


def digest_of(project, entries, budget=300):
    """The digest's own lines, after entries that are too long to stay."""
    project.put(FILE, "# Log\n\n" + "".join(entry + PADDING for entry in entries) + NEWEST)
    project.mb("compress", "--budget", budget)
    return re.search(r"`\)\n\n(.*)\n<!-- /", project.get(FILE), re.DOTALL)[1].split("\n")


def test_a_digest_is_in_date_order_and_says_each_date_title_and_label_once(project):
    entries = [
        "## 2025-03-02 - Queue\n\n**Status:** Accepted\n\n**Decision**: Jobs must survive a restart.\n\n"
        "**Alternatives**:\n- Redis loses jobs when it is killed.\n- Cron cannot retry a failed job.\n",
        "## 2025-03-02 - Exports\n\nThe writer silently drops long rows.\n",
        "## 2025-01-14\n\n### Fixed\n\n- Two tabs raced to rotate the same token.\n",
    ]
    assert digest_of(project, entries) == [
        "- 2025-01-14 Fixed: Two tabs raced to rotate the same token.",
        "- 2025-03-02",
        "  - Queue:",
        "    - Jobs must survive a restart.",
        "    - Alternatives:",
        "      - Redis loses jobs when it is killed.",
        "      - Cron cannot retry a failed job.",
        "  - Exports: The writer silently drops long rows.",
    ]


def test_a_repeat_is_said_once_under_its_latest_date(project):
    entries = [f"## 2025-03-0{day}\n\nThe cache must never hold private pages.\n" for day in (1, 2, 3)]
    assert digest_of(project, entries) == ["- 2025-03-03 The cache must never hold private pages."]


@pytest.mark.parametrize(
    ("valuable", "routine"),
    [
        ("Uploads must be streamed, because the proxy drops large bodies.", "Added the page for report {}."),
        ("プロキシが切断するため、必ず分割して送信する。", "画面{}を追加し、テストを更新した。"),
        ("因为代理会断开连接，所以必须分块上传。", "添加了页面{}并更新了测试。"),
        (
            "Pliki wysyłamy w częściach gdyż pośrednik zrywa długie połączenia.",
            "`a{0}.py`, `b{0}.py`, `c.py`",
        ),
    ],
)
def test_the_one_old_statement_that_matters_outlasts_newer_routine(project, valuable, routine):
    entries = [f"## 2025-01-01\n\n{valuable}\n"]
    entries += [f"## 2025-02-{day:02}\n\n{routine.format(day)}\n" for day in range(1, 25)]
    assert digest_of(project, entries, budget=130)[0] == f"- 2025-01-01 {valuable}"


def test_this_never_dangles(project):
    lean = "This must never change, because old clients silently break."
    entries = [f"## 2025-01-01\n\nAdded docs. Set the port to 8443. {lean} Updated tests.\n"]
    assert digest_of(project, entries, budget=105) == [f"- 2025-01-01 Set the port to 8443. {lean}"]


def test_a_few_recent_entries_stay_whole_in_a_mature_bank(project):
    project.put(FILE, "# Log\n\n" + chores(400))
    project.mb("compress", "--budget", 2000)
    assert project.get(FILE).endswith("<!-- /mb:digest -->\n\n" + chores(4, first=396))
    assert 1900 < tokens(project.get(FILE)) <= 2000


LONG_LEAD = "Replaced the thin progress bar at the top of each page with a centred overlay"
ENDLESS_LEAD = f"{LONG_LEAD} that dims the whole of the page behind it until the last request has had its"


@pytest.mark.parametrize(
    ("lead", "shown"),
    [
        (f"{LONG_LEAD}:", f"{LONG_LEAD}:"),
        (f"{ENDLESS_LEAD} answer:", "until the last request…"),
        ("The audit must cover every caller. Fixed:", "The audit must cover every caller."),
    ],
)
def test_a_lead_in_is_said_once_and_has_no_colon_if_it_is_cut_off(project, lead, shown):
    items = "- Two tabs raced to rotate the same token.\n- The writer silently drops long rows.\n"
    lines = digest_of(project, [f"## 2025-03-02\n\n{lead}\n{items}"])
    (line,) = (line for line in lines if lead[:30] in line)
    assert line.endswith(shown) and len(lines) > 2


def test_the_report_says_what_stayed_and_how_to_undo(project):
    notes = "## Decided\n\n- 2025/01/02 - Decision: Postgres\n- 2025/01/02 - Constraint: Runs offline\n"
    old = "## 2025-01-01 - Start\n\n**Decision**: Logs must be rotated.\n\n- [ ] Rotate them\n"
    project.put(FILE, before := f"# Log\n\n{old}{PADDING}{NEWEST}\n{notes}")
    kept = project.json("compress", "--budget", 130, "--dry-run", code=None)["kept"]
    assert (kept["decisions"], kept["constraints"]) == ({"live": 1, "total": 2}, {"live": 1, "total": 1})
    foreseen = project.mb("compress", "--budget", 300, "--dry-run").out.splitlines()
    lines = project.mb("compress", "--budget", 300).out.splitlines()
    assert foreseen[-3:] == lines[:-1]
    assert re.fullmatch(rf"progress.md: {tokens(before)} → \d+ tokens, 1 entry archived", lines[-4])
    assert lines[-2:] == [
        "Still in the files, word for word: 2 of 2 decisions, 1 of 1 constraints, 1 of 1 open tasks.",
        "To undo: mb undo · To bring everything back: mb restore",
    ]


def sessions(count):
    return "".join(
        f"## Work on part {n}\n\nRebuilt part {n} by hand, because its generator is gone.\n{PADDING}"
        for n in range(count)
    )


def test_undated_archives_history_and_keeps_what_must_stay(project):
    staying = [
        "# Progress\n\nWhat we did.\n\n",
        "## Current Focus\n\nThe importer.\n\n",
        "## Next Steps\n\n- Ship it\n\n",
        "## Constraints\n\n- 2025/01/02 - Constraint: Runs offline\n\n",
        "## Tasks for Monday\n\n- [ ] Write the guide to importing spreadsheets\n\n",
        "## 2025-03-01 - Newest\n\nStays whole.\n",
    ]
    text = (
        "".join(staying[:2]) + sessions(8) + "## Spike\n\n- [ ] Ask legal\n" + PADDING + "".join(staying[2:])
    )
    project.put(FILE, text)
    project.mb("compress", "--budget", 400, code=1)
    assert project.get(FILE) == text
    assert project.json("compress", "--budget", 400, "--undated")["files"][0]["archived"] == 9
    after = project.get(FILE)
    assert all(part in after for part in [*staying, "Open from Spike:\n- [ ] Ask legal\n"])
    digest = after[after.index("<!-- mb:") : after.index("<!-- /mb:")]
    assert "- Work on part 7: Rebuilt part 7 by hand" in digest and not re.search(r"\d{4}-\d\d", digest)
    project.mb("compress", "--budget", 400, "--undated")
    assert project.get(FILE) == after
    project.mb("compress", "--budget", 250)
    project.mb("restore")
    assert project.get(FILE) == text


def test_without_dates_the_last_item_is_the_newest_and_headings_for_updates_stay(project):
    items = [f"- Added the page for report {n}, with its tests and its docs\n" for n in range(40)]
    project.put(FILE, "# Progress\n\n## What Works\n\n" + "".join(items))
    project.mb("compress", "--budget", 80, "--undated")
    assert project.get(FILE).startswith("# Progress\n\n## What Works\n\n<!-- mb:digest")
    assert project.get(FILE).endswith("<!-- /mb:digest -->\n" + items[-1])


def test_undated_leaves_reference_files_alone_unless_they_are_named(project):
    for name in ("techContext.md", "sessionLog.md"):
        project.put(name, "# Title\n\n" + sessions(12))
    changed = [f["path"] for f in project.json("compress", "--undated", code=1)["files"] if f["archived"]]
    assert changed == ["sessionLog.md"]
    assert project.json("compress", "techContext", "--undated")["files"][0]["archived"] > 0


@pytest.mark.parametrize("path", ["decisionLog.md", "CHANGELOG.md", "tasks/one.md", "dev_journal.md"])
def test_paths_that_say_history(path):
    assert holds_history(path, None)


@pytest.mark.parametrize("path", ["login.md", "businessLogic.md", "catalog.md", "technology.md"])
def test_paths_that_only_look_like_it(path):
    assert not holds_history(path, None)


def test_the_benchmark_scores_mb_and_the_newest_quarter(project):
    quote = "Uploads must be streamed, because the proxy drops large bodies"
    project.write("one/log.md", f"# Log\n\n### 2019-01-01 - Uploads\n\n{quote}.\n\n{chores(40)}")
    project.write("facts.jsonl", json.dumps({"bank": "one", "file": "log.md", "quote": quote}))
    command = [sys.executable, REPOSITORY / "benchmarks" / "kept.py", project.root]
    last = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
    assert last.split() == ["1", "100%", "0%", "in", "all"]


def test_a_title_is_left_out_where_the_statement_names_its_subject(project):
    entries = [
        "## 2025-03-01 - Session cache\n\nThe session cache must never hold private pages.\n",
        "## 2025-03-02 - Exports\n\nRows over 64 KB are silently dropped.\n",
    ]
    assert digest_of(project, entries) == [
        "- 2025-03-01 The session cache must never hold private pages.",
        "- 2025-03-02 Exports: Rows over 64 KB are silently dropped.",
    ]


def test_a_title_stays_whole_while_any_statement_under_it_needs_it(project):
    body = "The `cache: off` flag must never be the default. Rows over 64 KB are silently dropped."
    assert digest_of(project, [f"## 2025-03-01 - The `cache: off` flag\n\n{body}\n"]) == [
        f"- 2025-03-01 The `cache: off` flag: {body}"
    ]


def test_what_matters_is_found_in_a_history_too_long_to_read_closely(project):
    rule = "Never retry a charge, because the bank silently takes it twice."
    project.put("log.md", f"### 2019-01-01 - Billing\n\n{rule}\n\n{chores(1500)}")
    project.mb("compress", "--budget", 300)
    assert rule in project.get("log.md")


def test_entries_of_one_day_and_title_share_their_label(project):
    bodies = ("They must never be sent twice.", "We chose SMS, because data is absent at sea.")
    assert digest_of(project, [f"## 2025-03-01 - Tide alerts\n\n{body}\n" for body in bodies]) == [
        "- 2025-03-01 Tide alerts:",
        *(f"  - {body}" for body in bodies),
    ]


def test_a_statement_does_not_repeat_the_date_of_its_entry(project):
    entry = "## 2025-03-01\n\n- [2025/03/01] The cron must not overlap.\n"
    assert digest_of(project, [entry]) == ["- 2025-03-01 The cron must not overlap."]


def test_a_row_comes_with_its_header(project):
    table = "| Service | Ceiling |\n|---|---|\n| Exports | 64 KB, because the writer must drop more |\n"
    assert digest_of(project, [f"## 2025-03-01\n\n{table}"]) == [
        "- 2025-03-01 Service | Ceiling: Exports | 64 KB, because the writer must drop more"
    ]


def test_a_statement_is_never_kept_without_its_later_correction(project):
    rule = "Uploads must go to the NFS share, because the bucket is slow."
    correction = "Updated uploads and removed the NFS share, the slow bucket, 12 tests and some docs."
    text = f"# Progress\n\n### 2019-01-01 - Files\n\n{rule}\n\n### 2019-06-01 - Tidy\n\n{correction}\n\n"
    kept = set()
    for budget in range(150, 260, 10):
        project.put("progress.md", text + chores(30))
        project.mb("compress", "--budget", budget, code=None)
        kept.add((rule in project.get("progress.md"), correction in project.get("progress.md")))
    assert (True, True) in kept and (True, False) not in kept


@pytest.mark.parametrize("box", [" ", "/", "~", "-"])
def test_a_task_under_way_is_carried_and_can_be_ticked(project, box):
    entry = f"### 2019-02-03 - Plans\n\n- [{box}] Port the importer\n\n"
    project.put("progress.md", f"# Progress\n\n{entry}{chores(60)}")
    project.mb("compress", "--budget", 200)
    assert "Plans\n" not in project.get("progress.md")
    project.put("progress.md", project.get("progress.md").replace(f"- [{box}] Port", "- [x] Port"))
    project.mb("restore")
    assert project.get("progress.md") == f"# Progress\n\n{entry.replace(f'[{box}]', '[x]')}{chores(60)}"
