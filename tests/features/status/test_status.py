import os
import subprocess

import pytest

from tests.support import MB, chores, today, tokens


def test_counts_are_exact_and_the_users_own_archive_is_listed_but_not_budgeted(project):
    text = "# 認証\r\n\r\n" + chores(3)
    project.put("progress.md", b"\xef\xbb\xbf" + text.encode())
    project.put("archive/old.md", chores(500))
    report = project.json("status")
    rows = [(f["path"], f["role"], f["layer"], f["live"], f["tokens"], f["entries"]) for f in report["files"]]
    assert rows == [
        ("progress.md", "progress", "activity", True, tokens(text), 3),
        ("archive/old.md", None, "other", False, tokens(chores(500)), 500),
    ]
    assert (report["tokens"], report["budget"], report["encoding"]) == (tokens(text), 16000, "o200k_base")
    assert (report["last_update"], report["warnings"]) == ("2020-01-03", [])


def test_an_edit_of_the_same_size_and_time_is_not_missed(project):
    path = project.put("progress.md", "- 2025-03-17: aaaaaaaaaaaa\n")
    project.mb("status")
    stamp = path.stat()
    project.put("progress.md", text := "- 2025-03-18: q z x q z xq\n")
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    report = project.json("status")
    assert (path.stat().st_size, report["tokens"], report["last_update"]) == (
        stamp.st_size,
        tokens(text),
        "2025-03-18",
    )


def test_it_shows_open_questions_with_ids_and_plain_next_steps(project):
    project.put("activeContext.md", "## Next Steps\n\n1. Ship it\n2. [x] Built it\n")
    first, second = project.json("update", "--open", "Which IdP?", "--open", "Settled?")["written"]
    project.mb("update", "--closes", second["id"])
    screen = project.mb("status").out
    assert f"Open questions\n  {first['id']} Which IdP?\n\nNext steps\n  - Ship it\n" in screen


@pytest.mark.parametrize(
    ("code", "text", "line", "damage"),
    [
        ("over-budget", chores(100), 1, True),
        ("unfilled-template", "# Progress\n\n## Left\n\n_To fill in: this._\n", 5, False),
        ("unfilled-template", "# Progress\n\n## Completed Tasks\n\n*   \n", 5, False),
        ("future-date", f"# Progress\n\n## {today(days=365)} - Soon\n", 3, False),
        ("ambiguous-date", "# Progress\n\n- 03/04/2025: Which?\n", 3, False),
        ("impossible-date", "# Progress\n\n- 2025-02-30: Never\n", 3, False),
        ("conflict-markers", "# Progress\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n", 2, True),
        ("open-fence", "# Progress\n\n```sh\nmake\n", 3, True),
        ("fenced-file", "```markdown\n# Progress\n```\n", 1, False),
        (
            "broken-link",
            "# Progress\n\n[fine](progress.md#top) [web](https://example.org) `[code](x)`\n![a](gone.png)\n",
            4,
            False,
        ),
        ("missing-archive", "# Progress\n\n<!-- mb:digest v1 abcdef01 -->\n<!-- /mb:digest -->\n", 3, True),
        ("non-english", "# 進捗\n\n" + "認証の仕組みを作り直した。\n" * 30, 1, False),
        ("non-english", "# Progreso\n\n" + "Se cambió la forma de entrar en el sistema.\n" * 10, 1, False),
        ("unreadable", b"caf\xe9", 1, True),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_each_warning_has_its_place_and_remedy_and_check_fails_on_damage(project, code, text, line, damage):
    project.put("progress.md", text)
    ((found, warning),) = project.warnings().items()
    assert (found, warning["file"], warning["line"]) == (code, "progress.md", line)
    screen = project.mb("status").out
    assert f"progress.md:{line} " in screen and warning["fix"] in screen
    assert project.json("check", code=int(damage))["ok"] is not damage


def test_check_can_run_one_gate_alone(project):
    project.put("progress.md", chores(100))
    project.mb("check", "--only", "damage")
    assert "mb compress" in project.mb("check", "--only", "budget", code=1).out


def test_standing_notes_that_crowd_the_budget_are_listed_oldest_first(project):
    notes = "".join(f"- 2025/03/{day} - Decision: Rule number {day} holds\n" for day in range(10, 30))
    project.put("activeContext.md", "## Decided\n\n" + notes)
    project.write(".mb/config.toml", "[budgets]\nfile = 400\n")
    oldest = project.json("log")["entries"][-1]["id"]
    assert f"The oldest: {oldest} Rule number 10" in project.warnings()["standing-notes"]["message"]


@pytest.mark.parametrize("committed", [True, False])
def test_silent_non_use_is_noticed(repo, committed):
    repo.mb("init", "--agent", "none")
    repo.mb("update", "Started")
    if committed:
        repo.commit()
    for number in range(5):
        repo.git("add", repo.write(f"{number}.py", ""))
        repo.git("commit", "--quiet", "--message", "work")
    warnings = repo.warnings()
    assert warnings["commits-since-entry"]["message"] == "5 commits since the last entry."
    assert "unfilled-template" in warnings
    repo.mb("update", "Caught up")
    assert "commits-since-entry" not in repo.warnings()


def test_a_bank_of_200_troubled_files_fits_a_screen(project):
    project.mb("init")
    project.mb("update", *(f"--{flag}={flag} {n}" for flag in ("open", "next") for n in range(20)))
    for number in range(200):
        project.put(
            f"設計/a rather long name for note {number}.md", f"[x](gone{number}.md)\n\n```\n" + chores(2)
        )
    lines = project.mb("status").out.splitlines()
    assert len(lines) <= 40 and "198 more files" in "".join(lines)


def test_reading_leaves_no_litter(repo):
    repo.put("progress.md", chores(3))
    repo.commit()
    for command in (["status"], ["context"], ["search", "queue"], ["log"], ["check"]):
        repo.mb(*command)
    assert repo.git("status", "--porcelain") == ""


def test_text_is_shown_harmlessly(project):
    project.put("activeContext.md", "## Next Steps\n\n- 2025-03-17: Next: [/bold] :smile: \x1b[2J 認証\n")
    for command in ("status", "log"):
        assert "[/bold] :smile: \ufffd[2J 認証" in project.spawn(command).out
        assert "[/bold] :smile: ?[2J ??" in project.spawn(command, env={"PYTHONIOENCODING": "cp1252"}).out
    assert "\\u8a8d" in project.spawn("log", "--json", env={"PYTHONIOENCODING": "cp1252"}).out


def test_a_reader_that_leaves_early_is_no_error(project):
    project.put("progress.md", chores(3000))
    with subprocess.Popen(
        [*MB, "log"], cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as log:
        assert b"Chore 2999" in log.stdout.readline()
        log.stdout.close()
        assert (log.stderr.read(), log.wait()) == (b"", 0)


def test_open_problems_with_their_dead_ends_and_connected_hosts(project):
    project.mb("init", "--agent", "cline")
    id = project.json("problem", "start", "Login fails")["id"]
    project.mb("problem", "add", id, "dead_end", "A longer timeout")
    screen = project.mb("status").out
    assert f"  {id} INVESTIGATING: Login fails\n    1 dead end: A longer timeout\n" in screen
    assert f"agents {tokens(project.read('AGENTS.md'))}, cline " in screen
    assert project.mb("show", id).out == project.mb("problem", "show", id).out
    project.mb("problem", "set", id, "closed_unresolved")
    assert project.json("status")["problems"] == []
