import re
import sys

import pytest

from memorybank.cli import composing
from memorybank.markdown.notes import CATEGORIES
from tests.support import chores, is_insertion, today, tokens

FILE = "activeContext.md"
NOW = today("/")


@pytest.fixture
def started(project):
    project.mb("init", "--agent", "none")
    return project


def after(project, text, *args):
    project.put(FILE, text)
    project.mb("update", *args)
    return project.get(FILE)


def closed(project):
    return {entry["title"]: entry["closed"] for entry in reversed(project.json("log")["entries"])}


def test_an_entry_is_a_pure_insertion_at_the_end_of_its_section(project):
    head, tail = f"# Active\n\n## 🔄 2. Recent work\n\n{chores(3)}", "## Next Steps\n\n- rest"
    assert (
        after(project, head + tail, "Login", "-m", "Works.")
        == f"{head}### {today()} - Login\n\nWorks.\n\n{tail}"
    )


def test_it_says_what_it_wrote_and_where(started):
    written = started.json("update", "Login", "--decision", "EdDSA", "--next", "Logout", "--risk", "Replay")[
        "written"
    ]
    assert [(w["file"], w["section"]) for w in written] == [
        (FILE, "Recent Changes"),
        (FILE, "Decided"),
        (FILE, "Next Steps"),
        ("progress.md", "Known Issues"),
    ]
    assert all(w["title"] in started.get(w["file"]).split("\n")[w["line"] - 1] for w in written)
    assert {w["id"] for w in written} == {entry["id"] for entry in started.json("log")["entries"]}


def test_a_section_that_runs_newest_first_gets_it_on_top(project):
    old = "### 2025/03/18 - Two\n\n### 2025/03/17 - One\n"
    assert (
        after(project, f"## Recent Changes\n\n{old}", "Three")
        == f"## Recent Changes\n\n### {NOW} - Three\n\n{old}"
    )


def test_above_dated_bullets_it_is_a_bullet_so_as_not_to_swallow_them(project):
    old = "- 2025/03/18: Two\n- 2025/03/17: One\n"
    result = after(project, f"## Recent Changes\n{old}", "Three", "-m", "Body.")
    assert result == f"## Recent Changes\n\n- {NOW} - Three\n\n  Body.\n\n{old}"
    assert project.titles() == ["Three", "Two", "One"]


def test_a_backdated_entry_goes_among_its_neighbours(project):
    result = after(project, "## Recent Changes\n\n### 2025/03/18 - Two\n", "One", "--date", "17 March 2025")
    assert result == "## Recent Changes\n\n### 2025/03/17 - One\n\n### 2025/03/18 - Two\n"


def test_it_stays_above_a_closing_rule_and_footer(project):
    footer = "\n---\n\n*Last updated: 2025/01/01*\n"
    result = after(project, "## Recent Changes\n\n- undated\n" + footer, "One")
    assert result == f"## Recent Changes\n\n- undated\n\n### {NOW} - One\n" + footer


def test_a_note_goes_above_the_subheadings_of_its_section(project):
    result = after(project, "## 決定済み事項\n- old\n\n### Storage\n", "--decision", "SQLite")
    assert result == f"## 決定済み事項\n- old\n- {NOW} - Decision: SQLite\n\n### Storage\n"


@pytest.mark.parametrize("category", CATEGORIES.values(), ids=list(CATEGORIES))
def test_each_note_flag_has_its_file_and_repeats(started, category):
    started.mb(
        "update", f"--{category.flag}", "One", f"--{category.flag}", "Two", "--spec", "S-1", "--by", "cline"
    )
    lines = (f"- {NOW} - {category.name}: {text} (spec: S-1; by: cline)\n" for text in ("One", "Two"))
    assert "".join(lines) in started.get(f"{category.role}.md")
    assert started.titles("--category", category.flag, "--spec", "S-1") == ["Two", "One"]
    assert started.titles("--spec", "S") == []


def test_without_the_roles_file_a_note_goes_to_a_new_active_context(project):
    project.put("notes.md", "text\n")
    project.mb("update", "--gotcha", "Clocks drift")
    assert project.get(FILE) == f"# Active Context\n\n## Gotchas\n\n- {NOW} - Gotcha: Clocks drift\n"


def test_to_joins_a_logs_own_entries_and_section_names_another_place(project):
    project.put("decisionLog.md", log := "# Log\n\n## 2025-03-17 - One\n")
    project.mb("update", "Two", "--to", "decisionLog")
    project.mb("update", "Three", "--to", "memory-bank/decisionLog.md", "--section", "Spikes")
    assert (
        project.get("decisionLog.md") == f"{log}\n## {today()} - Two\n\n## Spikes\n\n### {today()} - Three\n"
    )


def test_a_body_is_never_read_as_structure(started):
    body = "## x\n\nUnder\n===\n\n### 2024-01-01 - Dated\n\n<!-- mb:digest v1 aaaaaaaa -->\n\n```py\nopen"
    started.mb("update", "One", "-F", "-", stdin=body)
    started.mb("update", "Two")
    assert started.titles() == ["Two", "One"]
    assert "##### x\n\n#### Under\n\n###### 2024-01-01 - Dated\n\n&lt;!-- mb:digest" in started.get(FILE)
    assert "```py\nopen\n```\n" in started.get(FILE)


@pytest.mark.parametrize(
    ("opener", "closer"), [("````", "````"), ("~~~sh", "~~~"), ("<!-- note", "-->"), ("<pre>", "</pre>")]
)
def test_a_block_left_open_is_closed_first_with_a_warning(project, opener, closer):
    project.put(FILE, old := f"## Recent Changes\n\n{opener}\ntext")
    assert "left open" in project.mb("update", "One").err
    assert project.get(FILE) == f"{old}\n{closer}\n\n### {NOW} - One\n"


@pytest.mark.parametrize(
    "old",
    [
        b"\xef\xbb\xbf---\r\n# comment\r\nz: 1.10\r\na: [x]\r\n---\r\n"
        b"\r\n## Recent Changes\r\n\r\ntext\r\n\r\n## End",
        b"---\n\nA rule, not front matter.\n\n## Recent Changes\n\n---\n\n## End\n",
        b"Recent Changes\n--------------\n",
        b"```markdown\n## Recent Changes\n```\n",
        b"no heading\rand old line ends\r",
        b"",
        "\ufeff## Recent Changes\r\n".encode("utf-16-le"),
        "\ufeff## 最近の変更\n".encode("utf-16-be"),
    ],
)
def test_all_old_bytes_stay_whatever_the_file(project, old):
    path = project.put(FILE, old)
    project.mb("update", "認証", "-m", "Two\nlines")
    new = path.read_bytes()
    assert is_insertion(old, new)
    assert project.titles() == ["認証"]
    assert b"\r" not in old or new.count(b"\n") in (0, new.count(b"\r"))


def test_a_repeat_writes_nothing(started):
    args = ("update", "Login", "-m", "# Why\n\nBecause.", "--decision", "EdDSA", "--by", "me")
    started.mb(*args)
    before = started.snapshot()
    assert "Already there" in started.mb(*args).out
    assert started.snapshot() == before
    assert len(started.json("update", "Login", "-m", "Another body.", "--decision", "EdDSA")["written"]) == 1


def test_a_dry_run_shows_the_diff_and_touches_nothing(project):
    project.put(FILE, "## Recent Changes\n")
    assert f"+### {NOW} - One\n" in project.mb("update", "One", "--dry-run").out
    assert [path.name for path in project.root.rglob("*")] == ["memory-bank", FILE]
    assert project.get(FILE) == "## Recent Changes\n"


def test_closing_survives_a_mended_typo_and_writing_again_reopens(started):
    id = started.json("update", "--decision", "Use Postgress for the job queue")["written"][0]["id"]
    started.mb("update", "--decision", "Use Redis", "--closes", id)
    assert f"Decision: Use Redis (closes {id}: Use Postgress for the job queue)\n" in started.get(FILE)
    started.put(FILE, started.get(FILE).replace("Postgress", "Postgres", 1))
    assert closed(started) == {"Use Postgres for the job queue": True, "Use Redis": False}
    started.mb("update", "--decision", "Use Postgres for the job queue")
    assert [entry["closed"] for entry in started.json("log")["entries"]] == [False, False, True]


def test_closes_works_alone_repeats_and_can_be_undone_and_redone_in_a_day(started):
    ids = [w["id"] for w in started.json("update", "--open", "Which IdP?", "--risk", "Replay")["written"]]
    for _ in range(2):
        started.mb("update", "--closes", ids[0], "--closes", ids[1])
    assert started.get("progress.md").endswith(f"Risk: Replay\n- {NOW} - Closed (closes {ids[1]}: Replay)\n")
    for _ in range(2):
        started.mb("update", "--open", "Which IdP?")
        assert closed(started)["Which IdP?"] is False
        started.mb("update", "--closes", ids[0])
        assert closed(started)["Which IdP?"] is True


def test_a_closure_whose_note_is_gone_closes_no_neighbour_and_is_reported(started):
    id = started.json("update", "--next", "Migrate shard 1", "--next", "Migrate shard 2")["written"][0]["id"]
    started.mb("update", "--closes", id)
    started.put(FILE, started.get(FILE).replace(f"- {NOW} - Next: Migrate shard 1\n", ""))
    assert closed(started)["Migrate shard 2"] is False
    assert id in started.warnings()["unmatched-closure"]["message"]


def test_a_plan_supersedes_only_the_last_of_its_author_and_spec(started):
    for title, *flags in (["A"], ["B", "--by", "x"], ["C", "--spec", "S"], ["D"]):
        started.mb("update", title, "--phase", "plan", *flags)
    assert closed(started) == {"A": True, "B": False, "C": False, "D": False}
    started.mb("update", "A", "--phase", "plan")
    assert closed(started) == {"A": False, "B": False, "C": False, "D": True}


def test_crossing_a_budget_is_saved_and_warned_of_at_once(project):
    project.put(FILE, old := "## Recent Changes\n\n" + chores(10))
    project.write(".mb/config.toml", f"[budgets]\nfile = {tokens(old) + 30}\n")
    project.mb("status")
    assert project.mb("update", "Fits").err == ""
    warning = project.mb("update", "Overflows", "-m", "word " * 20).err
    assert f"now has {tokens(project.get(FILE))} tokens" in warning and "mb compress" in warning
    assert "still over" in project.mb("update", "More").err
    assert "Overflows" in project.mb("context").out


def test_a_secret_is_refused_unechoed_and_a_commit_hash_is_not(started):
    key, before = "ghp_" + "a1B2" * 9, started.snapshot()
    result = started.mb("update", "Deploy", "--gotcha", f"use {key}", code=2)
    assert key not in result.out + result.err and started.snapshot() == before
    started.mb("update", "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b")
    started.mb("update", key, "--allow-secret")
    assert len(started.titles()) == 2


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "nothing to record"),
        (["x", "--date", "2025-02-30"], "not a day in the calendar"),
        (["x", "--date", today(days=400)], "in the future"),
        (["x", "--to", "nowhere"], "no file or role 'nowhere'"),
        (["x", "--to", "../README.md"], "no file or role"),
        (["x", "--decision", "y", "--closes", "deadbeef"], "No entry has the id 'deadbeef'"),
        (["x", "--decision", " "], "--decision has no text"),
        (["x", "--by", "a (b)"], "--by cannot hold"),
        (["x", "-F", "missing.md"], "missing.md"),
        (["x", "-m", "y", "-F", "-"], "one of them"),
        (["x", "-m", "y" * 2**20], "limit of 1 MB"),
        (["x\udcff"], "not valid Unicode"),
    ],
    ids=range(12),
)
def test_bad_input_is_named_and_writes_nothing(started, args, cause):
    before = started.snapshot()
    assert cause in started.mb("update", *args, code=2).err
    assert started.snapshot() == before


def test_one_undecodable_file_stops_the_whole_call(started):
    started.put("techContext.md", b"caf\xe9\n")
    before = started.snapshot()
    assert "techContext.md is not UTF-8" in started.mb("update", "One", "--constraint", "Two", code=2).err
    assert started.snapshot() == before


def test_bare_in_a_terminal_it_opens_the_editor(started, monkeypatch):
    script = started.write(
        "edit.py",
        "import sys\nold = open(sys.argv[1]).read()\n"
        "open(sys.argv[1], 'w').write('Title\\n\\n# Why\\nBody' + old)\n",
    )
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')
    monkeypatch.setattr(composing, "in_terminal", lambda: True)
    started.mb("update")
    assert f"### {NOW} - Title\n\n#### Why\nBody\n\n## Next Steps" in started.get(FILE)


@pytest.mark.parametrize(
    ("days", "goes_first"), [("19 11 15", True), ("11 19 15", False), ("11 11 11", False)]
)
def test_a_log_with_no_clear_order_grows_at_the_top_only_if_its_newest_is_there(project, days, goes_first):
    entries = "".join(f"### 2025-03-{day} - Step {n}\n\n" for n, day in enumerate(days.split()))
    text = after(project, "# Now\n\n## Recent Changes\n\n" + entries, "Latest")
    assert (text.index("Latest") < text.index("Step 0")) == goes_first


@pytest.mark.parametrize("words", [["Export", "-m", "It streams."], ["--next", "Export"]])
def test_new_text_never_goes_inside_an_old_dated_section(project, words):
    old = (
        "## Recent Changes (2025-03-07)\n\n- Cones.\n\n## Status (2025-03-01)\n\n### Next Steps\n\n- Doors.\n"
    )
    project.put("activeContext.md", f"# Active\n\n{old}")
    ids = [entry["id"] for entry in project.json("log")["entries"]]
    project.mb("update", *words)
    project.mb("close", *ids)
    assert project.titles() == ["Export"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["Use `git branch -d`"], ["Use `git branch -D`"]),
        (["Write the tests", "--spec", "A-1"], ["Write the tests", "--spec", "B-2"]),
        (["Back up first", "--section", "Staging"], ["Back up first", "--section", "Production"]),
    ],
)
def test_notes_that_only_read_alike_are_two_and_are_closed_one_at_a_time(project, one, other):
    project.put("activeContext.md", "# Active\n")
    (first,), (second,) = (project.json("update", "--next", *words)["written"] for words in (one, other))
    assert project.json("update", "--next", *other)["already"][0]["line"] == second["line"]
    id = first["id"]
    if id == second["id"]:
        id = re.search(r"(\w{8}) \(activeContext.md:\d+, under Staging", project.mb("close", id, code=2).err)[
            1
        ]
    project.mb("close", id)
    assert project.titles() == [other[0]]


def test_a_note_that_git_ignores_neither_stands_in_for_a_shared_one_nor_is_quoted_there(repo):
    repo.write(".gitignore", "memory-bank/userFeedback.md\n")
    repo.put("userFeedback.md", "# Mine\n")
    repo.put("activeContext.md", "# Active\n")
    private = repo.json("update", "--pref", "Avoid marmalade")["written"][0]["id"]
    repo.mb("update", "Done with that", "--closes", private)
    assert "marmalade" not in repo.get("activeContext.md")
    repo.mb("update", "--decision", "Use SQLite", "--to", "userFeedback")
    assert repo.json("update", "--decision", "Use SQLite")["written"]
