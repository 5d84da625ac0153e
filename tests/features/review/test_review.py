import shlex

import pytest

import memorybank
from memorybank.cli import composing
from tests.support import chores

SHARED = "Uploads must stay under two megabytes, or the proxy drops them."


def found(project, *args):
    return [(finding["code"], finding["text"]) for finding in project.json("review", *args)["findings"]]


def mend(project, finding):
    project.mb(*shlex.split(finding["fix"])[1:])


def test_a_new_bank_and_a_plain_log_have_no_findings(repo):
    repo.mb("init")
    repo.put("progress.md", "# Progress\n\n" + chores(60))
    repo.mb("update", "Queue", "--decision", "Use Redis for the queue", "--next", "Add retries to the queue")
    repo.mb("update", "Build", "--decision", "Use Vite for the build", "--done", "The build runs in CI")
    assert repo.mb("review").out.startswith("Nothing to review.\nFor what has stopped being true")


def test_what_is_closed_is_archived_and_stays_closed(project):
    project.put("activeContext.md", "# Active\n")
    project.mb("update", "Plan the queue", "--phase", "plan", "--open", "Which broker?")
    old = project.json("update", "Built it", "--decision", "Beanstalk holds jobs")["written"][1]["id"]
    project.mb("update", "--decision", "Postgres, for its locks", "--closes", old)
    project.mb("update", "--closes", project.id_of("activeContext", "Which broker"))
    findings = project.json("review")["findings"]
    assert [finding["code"] for finding in findings] == ["closed"] * 4
    assert any("finished" in finding["why"] and "Built it" in finding["why"] for finding in findings)
    assert (
        project.json("status")["findings"] == 4
        and "mb review" in project.mb("status").out + project.mb("status").err
    )

    before = project.snapshot()
    assert len(project.json("review", "--fix", "--dry-run")["fixed"]) == 4 and project.snapshot() == before
    report = project.json("review", "--fix")
    assert (len(report["fixed"]), report["findings"]) == (4, [])
    assert project.titles() == ["Built it", "Postgres, for its locks"]
    assert "Postgres, for its locks" in project.mb("show", old).out and not project.warnings()
    project.mb("undo")
    assert project.snapshot() == before


def test_a_digest_loses_the_line_of_an_entry_that_was_closed_later(project):
    rule = "### 2019-05-01 - Queue\n\nWe must never run more than 4 workers, because marmalade starves.\n\n"
    project.put("progress.md", "# Log\n\n" + rule + chores(40))
    id = project.id_of("progress", "Queue")
    project.mb("compress", "progress", "--budget", 500)
    project.mb("update", "Workers", "--closes", id)
    assert found(project) == [("closed", "### 2019-05-01 - Queue")]
    project.mb("review", "--fix")
    assert "marmalade" not in project.get("progress.md")


def test_only_certain_copies_are_archived(repo):
    token = "Needs a bearer token in the Authorization header."
    endpoints = f"\n## Orders\n\n- {token}\n\n## Users\n\n- {token}\n"
    repo.put("projectbrief.md", f"# Brief\n\n## Constraints\n\n### Limits\n\n- {SHARED}\n")
    repo.put("techContext.md", f"# Tech\n\n## Constraints\n\n### Limits\n\n* {SHARED}\n{endpoints}")
    repo.put(
        "activeContext.md",
        "# Active\n\n- 2025/01/01 - Gotcha: Cold cache\n- 2025/02/01 - Gotcha: Cold cache\n",
    )
    repo.commit()
    assert found(repo) == [("duplicate", f"* {SHARED}"), ("duplicate", "- 2025/01/01 - Gotcha: Cold cache")]
    assert found(repo, "--fix", "activeContext") == [] and SHARED in repo.get("techContext.md")
    repo.mb("review", "--fix")
    assert SHARED in repo.get("projectbrief.md")
    assert repo.get("techContext.md") == f"# Tech\n\n## Constraints\n{endpoints}"
    assert repo.get("activeContext.md") == "# Active\n\n- 2025/02/01 - Gotcha: Cold cache\n"
    assert "Cold cache" in repo.mb("context").out
    repo.mb("check")


def test_a_focus_that_is_many_commits_and_days_old(repo, monkeypatch):
    def commit_on(day):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2025-03-{day:02}T12:00:00Z")
        repo.commit()

    repo.put(
        "activeContext.md", "# Active\n\n## Current Focus\n\nThe tide parser.\n\n## Notes\n\nOld, and true.\n"
    )
    for _ in range(24):
        commit_on(1)
    assert found(repo) == []
    commit_on(20)
    (finding,) = repo.json("review")["findings"]
    assert (finding["code"], finding["text"]) == ("aged", "The tide parser.")
    assert "24 commits and 19 days" in finding["why"]
    mend(repo, finding)
    assert found(repo) == []


def test_a_path_that_git_once_had(repo):
    for name in ("src/jobs/queue.py", "src/old.py", "lib/tides/a.py", "src/kept.py"):
        repo.write(name, f"# {name}\n" * 9)
    lines = [
        "`jobs/queue.py` holds jobs",
        "See src/old.py.",
        "All of `lib/tides/`",
        "src/kept.py or src/never.py",
    ]
    history = "\n### 2020-01-01 - Start\n\nWrote src/old.py.\n"
    repo.put("systemPatterns.md", "# Patterns\n\n" + "".join(f"- {line}\n" for line in lines) + history)
    repo.commit()
    for move in (
        ["mv", "src/jobs/queue.py", "src/q.py"],
        ["mv", "src/q.py", "src/broker.py"],
        ["rm", "src/old.py"],
        ["mv", "lib/tides", "sea"],
    ):
        repo.git(*move)
        repo.commit()
    findings = repo.json("review")["findings"]
    assert [finding["why"].partition(" in commit")[0] for finding in findings] == [
        "jobs/queue.py was renamed to src/broker.py",
        "src/old.py was deleted",
        "lib/tides was renamed to sea",
    ]
    mend(repo, findings[0])
    assert "- `src/broker.py` holds jobs\n" in repo.get("systemPatterns.md")


def test_a_path_is_not_dead_without_proof(repo):
    for name in ("build/app.js", "editor/config.json", "src/old.py"):
        repo.write(name, f"# {name}\n")
    repo.put("techContext.md", "# Tech\n\n- The build writes `build/app.js`\n- Users have a config.json\n")
    repo.put("debts.md", "# Debts\n\n## Drop the shim\n\n- File: src/old.py\n- [x] Done\n")
    repo.put("progress.md", "# Progress\n\n## Week one\n\n- Wrote src/old.py\n")
    repo.put("activeContext.md", "# Active\n\n## Next Steps\n\n- [ ] Extend src/old.py\n")
    repo.commit()
    repo.git("rm", "build/app.js", "editor/config.json", "src/old.py")
    repo.write(".gitignore", "build/\n")
    repo.commit()
    assert found(repo) == [("dead-path", "- [ ] Extend src/old.py")]


def test_feedback_that_recurs_becomes_a_principle(project):
    project.mb("init")
    for text in ("Keep commit messages short", "Short commit messages, please", "Dark theme"):
        project.mb("update", "--pref", text)
    assert found(project) == []
    project.mb("update", "--pref", "Wants short commit messages")
    (finding,) = project.json("review")["findings"]
    assert finding["code"] == "recurring" and "3 times" in finding["why"]
    mend(project, finding)
    assert found(project, "--fix") == []
    assert sorted(project.titles()) == ["Dark theme", "Wants short commit messages"]


@pytest.fixture
def stale(repo):
    paths = [repo.write(f"src/{name}.py", name) for name in ("uploads", "harbour", "tides")]
    repo.put("progress.md", "# Progress\n\n" + "".join(f"- [ ] Test src/{path.name}\n" for path in paths))
    repo.commit()
    repo.git("rm", *paths)
    repo.commit()
    return repo


def test_a_dismissed_finding_is_silent_until_its_text_changes(stale):
    id = stale.id_of("progress", "uploads")
    report = memorybank.review(dismiss=id[:5], limit=1, bank=stale.bank)
    assert (report.dismissed, len(report.findings), report.total) == ([id], 1, 2)
    assert len(found(stale)) == 2
    stale.mb("edit", id, "-m", "Test all of src/uploads.py")
    assert len(found(stale)) == 3
    assert "No block has the id" in stale.mb("review", "--dismiss", "0123abcd", code=2).err


def test_a_terminal_walks_through_the_findings(stale, monkeypatch):
    first, second, third = (finding["id"] for finding in stale.json("review")["findings"])
    monkeypatch.setattr(composing, "in_terminal", lambda: True)
    stale.mb("review", stdin="close\nwhat\nd\n\n")
    assert (
        stale.json("show", first)["text"].startswith("- [x]")
        and (stale.root / ".mb/dismissed" / second).exists()
    )
    assert [finding["id"] for finding in stale.json("review")["findings"]] == [third]


@pytest.mark.parametrize(
    "lead", ["## {}\n\n", "For {}, mind this.\n\n", "- {}:\n", "<summary>{}</summary>\n\n"]
)
def test_the_same_rule_on_two_subjects_is_no_duplicate(project, lead):
    project.put(
        "techContext.md", "".join(f"{lead.format(name)}- {SHARED}\n\n" for name in ("Staging", "Live"))
    )
    assert found(project) == [] and project.mb("context").out.count(SHARED) == 2


def test_the_copy_that_git_tracks_is_the_one_that_stays(repo):
    repo.write(".gitignore", "memory-bank/activeContext.md\n")
    for name in ("activeContext.md", "progress.md"):
        repo.put(name, f"## Rules\n\n- {SHARED}\n")
    repo.mb("review", "--fix")
    assert SHARED in repo.get("progress.md") and SHARED not in repo.get("activeContext.md")
