import pytest

from memorybank.git.notes import HEADING
from tests.support import Project, chores, today


def remember(repo, *notes, spec="S-1"):
    repo.git(
        "commit",
        "--quiet",
        "--allow-empty",
        "--cleanup=whitespace",
        "-m",
        f"Work\n\nSPEC: {spec}\n\n{HEADING}\n" + "\n".join(notes),
    )


def test_the_message_has_the_flags_and_the_staged_notes_once_each(repo):
    repo.put("activeContext.md", "## Decided\n\n- 2025/03/17 - Decision: Old news\n")
    repo.commit()
    repo.mb("update", "--decision", "Integer cents", "--spec", "CART-1")
    repo.git("add", "--all")
    repo.mb("update", "--decision", "Not staged")
    repo.git("config", "commit.cleanup", "strip")
    repo.mb(
        "commit",
        "-m",
        "Add coupons",
        "--phase",
        "RUN",
        "--gotcha",
        "Totals round",
        "--decision",
        "Integer cents",
    )
    assert repo.git("log", "-1", "--format=%B") == (
        f"Add coupons\n\nSPEC: CART-1\nPhase: RUN\n\n"
        f"{HEADING}\n- Decision: Integer cents\n- Gotcha: Totals round\n\n"
    )
    assert sorted(repo.titles()) == ["Integer cents", "Not staged", "Old news", "Totals round"]


def test_restored_notes_are_not_news(repo):
    repo.put("progress.md", "- 2019/03/17 - Done: Login works\n\n" + chores(40))
    repo.mb("compress", "--budget", 10, code=1)
    repo.commit()
    repo.mb("restore")
    repo.git("add", "--all")
    assert repo.json("commit", "-m", "Restore")["notes"] == []


def test_the_users_hook_still_applies_and_a_dry_run_commits_nothing(repo):
    repo.git("add", repo.write("code.py", ""))
    assert "- Risk: Replay" in repo.mb("commit", "-m", "Add", "--risk", "Replay", "--dry-run").out
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today\nexit 1\n").chmod(0o755)
    assert "not today" in repo.mb("commit", "-m", "Add", code=1).err
    assert repo.git("rev-list", "--all") == ""


def test_bad_input(project):
    assert "not in a git repository" in project.mb("commit", "-m", "Add", code=2).err
    project.git("init", "--quiet")
    assert "Nothing is staged" in project.mb("commit", "-m", "Add", code=2).err
    assert "no commit to tag" in project.mb("tag", "S-1", "plan", code=2).err
    assert "name of a tag" in project.mb("tag", "S 1", "plan", code=2).err
    project.git("add", project.write("code.py", ""))
    assert "GitHub token" in project.mb("commit", "-m", "Add", "--gotcha", "ghp_" + "a1B2" * 9, code=2).err


def test_without_git_all_else_works(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for command in (
        ["init"],
        ["update", "One"],
        ["status"],
        ["log"],
        ["context"],
        ["search", "one"],
        ["check"],
        ["compress"],
    ):
        project.mb(*command)
    assert "needs git" in project.mb("commit", "-m", "Add", code=2).err


def test_history_is_memory_even_with_no_bank(repo):
    remember(repo, "- Decision: Integer cents", "- Gotcha: Totals round")
    remember(repo, "- Decision: Soft deletes", spec="S-10, S-11")
    assert repo.titles("--category", "decision") == ["Soft deletes", "Integer cents"]
    assert repo.titles("--spec", "S-1") == ["Integer cents", "Totals round"]
    assert repo.titles("--spec", "s-11", "--days", "1") == ["Soft deletes"]
    assert "Integer cents" in repo.mb("context").out
    assert repo.json("search", "totals")["results"][0]["file"].startswith("git:")
    assert (
        repo.mb("show", repo.json("log")["entries"][0]["id"]).out == f"- {today()} - Decision: Soft deletes\n"
    )
    assert repo.git("status", "--porcelain") == ""


def test_a_fact_in_both_shows_once_and_takes_the_commits_spec(repo):
    repo.put("activeContext.md", "- 2025/03/17 - Decision: Integer cents.\n")
    remember(repo, "- Decision: integer cents")
    assert [(e["file"], e["spec"]) for e in repo.json("log")["entries"]] == [("activeContext.md", "S-1")]
    assert repo.mb("context").out.lower().count("integer cents") == 1


def test_a_note_that_only_a_commit_has_can_be_closed(repo):
    repo.put("activeContext.md", "text\n")
    remember(repo, "- Decision: Floats")
    repo.mb("update", "--decision", "Cents", "--closes", repo.json("log")["entries"][0]["id"])
    assert {e["title"]: e["closed"] for e in repo.json("log")["entries"]} == {"Cents": False, "Floats": True}
    assert repo.warnings() == {}


def test_mending_a_typo_that_a_commit_still_has_reopens_nothing(repo):
    repo.put("activeContext.md", "- 2025/03/17 - Decision: Use Postgress for the queue\n")
    remember(repo, "- Decision: Use Postgress for the queue")
    repo.mb("update", "--closes", repo.json("log")["entries"][0]["id"])
    repo.put("activeContext.md", repo.get("activeContext.md").replace("Postgress", "Postgres", 1))
    assert [entry["closed"] for entry in repo.json("log", "--category", "decision")["entries"]] == [
        True,
        True,
    ]


def test_the_cache_follows_rewritten_history_and_a_deepened_clone(repo, tmp_path):
    for word in ("One", "Two", "Three"):
        remember(repo, f"- Decision: {word}")
    assert repo.titles() == ["Three", "Two", "One"]
    repo.git("rebase", "--quiet", "--onto", "HEAD~2", "HEAD~1")
    assert repo.titles() == ["Three", "One"]
    clone = Project(tmp_path / "clone")
    clone.git("clone", "--quiet", "--depth", "1", repo.root.as_uri(), ".")
    assert clone.titles() == ["Three"]
    clone.git("fetch", "--quiet", "--unshallow")
    assert clone.titles() == ["Three", "One"]


def test_a_tag_counts_the_specs_notes_and_context_names_complete_phases(repo):
    remember(repo, "- Decision: One", "- Decision: Two", "- Risk: Three", "- Next: Write the migration")
    remember(repo, "- Decision: Another spec's", spec="S-10")
    repo.mb("tag", "S-1", "plan")
    assert repo.git("tag", "--list", "--format=%(objecttype) %(refname:short)\n%(contents)") == (
        "tag mb/S-1/plan-complete\nS-1: plan complete\n\n"
        "Decision: 2\nNext: 1\nRisk: 1\n\nNext step: Write the migration\n\n"
    )
    assert "already there" in repo.mb("tag", "S-1", "plan", code=2).err
    repo.git("tag", "moai/S-1/build-complete")
    repo.git("tag", "moai/S-10/sync-complete")
    text = repo.mb("context", "--spec", "S-1").out
    assert "plan" in text and "build" in text and "sync" not in text


@pytest.mark.parametrize("committed", [True, False])
def test_from_git_drafts_what_happened_since_the_last_entry(repo, committed):
    repo.git("add", repo.write("old.py", ""))
    repo.git("commit", "--quiet", "-m", "Before the entry")
    repo.put("activeContext.md", "## Recent Changes\n")
    repo.mb("update", "Started")
    if committed:
        repo.commit()
    for name in ("cart", "tax"):
        repo.git("add", repo.write(f"src/{name}.py", ""))
        repo.git("commit", "--quiet", "-m", f"Add {name}")
    repo.write("draft.py", "")
    before = repo.snapshot()
    draft = repo.mb("update", "--from-git", "--dry-run").out
    assert "+- Add cart (" in draft and "+Changed: `src/cart.py`, `src/tax.py`.\n" in draft
    assert "+Not yet committed: `draft.py`.\n" in draft and "Before" not in draft
    assert repo.snapshot() == before
    repo.mb("update", "--from-git")
    assert "Nothing has changed" in repo.mb("update", "--from-git").err
    assert repo.titles() == ["Add tax, and 1 more", "Started"]
