"""The personal bank, the banks of packages, and the one that worktrees share."""

import concurrent.futures
import shutil

import pytest

import memorybank
from tests.support import Project, chores, tokens

HABIT = "Never mock the ledger in tests"
RULE = "All ledgers stay in the building"


@pytest.fixture
def data(tmp_path, monkeypatch):
    """The user's data folder, on every system."""
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data")
    return Project(tmp_path / "data")


@pytest.fixture
def shop(repo, data):
    repo.put("projectbrief.md", "# Brief\n\nA shop for seeds.\n")
    repo.commit()
    return repo


def written(project, *args, **how):
    return project.json("update", *args, **how)["written"][0]["id"]


# The personal bank.


def test_a_personal_note_reaches_every_project_and_is_stored_in_none(shop, tmp_path):
    id = written(shop, "--personal", "--pref", HABIT)
    other = Project(tmp_path / "other")
    other.put("progress.md", "# Progress\n\nIt works.\n")
    for project in (shop, other):
        assert f"{HABIT} [{id}]" in project.mb("context").out.partition("# Personal")[2]
        assert HABIT in project.mb("hook", "claude", "start", stdin='{"session_id": "s"}').out
    assert "--personal" in shop.mb("status").out

    shop.mb("update", "Seeds", "--decision", "Sell by weight")
    shown = (
        shop.mb("diff", "--markdown").out
        + shop.mb("distill").out
        + shop.mb("search", "ledger", code=None).out
    )
    shop.git("add", "memory-bank")
    shop.mb("commit", "-m", "Sell seeds")
    stored = [file.read_bytes() for file in shop.root.rglob("*") if file.is_file()]
    assert HABIT not in shown + shop.git("log") and not any(HABIT.encode() in data for data in stored)


def test_each_command_takes_the_flag_or_asks_for_it(shop):
    id = written(shop, "--personal", "--pref", HABIT)
    for command in (
        ("show", id),
        ("close", id[:5]),
        ("edit", id, "-m", "x"),
        ("forget", id),
        ("update", "--closes", id),
    ):
        assert "Pass --personal" in shop.mb(*command, code=2).err
    assert "in place of --personal" in shop.mb("show", "--personal", written(shop, "Seeds"), code=2).err
    assert shop.json("search", "ledger", "--personal")["results"][0]["id"] == id
    shop.mb("edit", "--personal", id, "--old", "ledger", "--new", "till")
    assert "till" in shop.mb("context").out
    shop.mb("undo", "--personal")
    memorybank.close(id, personal=True)
    assert "Personal" not in shop.mb("context").out and HABIT in shop.mb("show", "--personal", id).out
    shop.mb("forget", "--personal", id)
    assert shop.titles() == ["Seeds"]


@pytest.mark.parametrize("flags", [("--bank", "memory-bank"), ("--files", "a.py"), ("--from-git",)])
def test_flags_that_name_a_project_are_refused(shop, flags):
    shop.mb("update", "--personal", "--pref", HABIT, *flags, code=2)


def test_reading_or_a_dry_run_starts_no_personal_bank(shop, data):
    assert "no personal bank yet" in shop.mb("log", "--personal", code=2).err
    shop.mb("update", "--personal", "--pref", HABIT, "--dry-run")
    shop.mb("context")
    assert not list(data.root.iterdir())


def test_it_comes_on_top_of_the_default_budget_and_within_a_given_one(shop, data):
    shop.put("progress.md", "# Progress\n\n" + chores(150))
    alone = shop.json("context")
    habits = "".join(f"- Habit {n} is to water the seedlings early.\n" for n in range(200))
    data.write("personal/memory-bank/userFeedback.md", f"# Mine\n\n{habits}")
    both = shop.json("context")
    assert both["text"].endswith(alone["text"]) and 400 < both["tokens"] - alone["tokens"] <= 500
    assert both["tokens"] == tokens(both["text"]) and "more: `mb log --personal`" in both["text"]
    limited = shop.mb("context", "--budget", 600).out
    assert "Habit 0" in limited and tokens(limited) <= 600
    at_start = shop.json("context", "--inject")["hookSpecificOutput"]["additionalContext"]
    assert "Habit 0" in at_start and len(at_start.encode()) < 10_000


def test_a_clone_cannot_reach_it(shop, data, monkeypatch):
    written(shop, "--personal", "--pref", HABIT)
    shop.write(".mb/config.toml", 'bank = "../data/personal/memory-bank"\n')
    assert HABIT not in str(shop.mb("log", code=2))
    (shop.root / ".mb/config.toml").unlink()
    (shop.bank / "linked.md").symlink_to(data.root / "personal/memory-bank/userFeedback.md")
    assert HABIT not in str(shop.mb("search", "ledger", code=None))
    monkeypatch.setattr(
        "platformdirs.user_data_path", lambda *_, **__: data.root.relative_to(data.root.parent)
    )
    assert "absolute" in shop.mb("update", "--personal", "--pref", HABIT, code=2).err


# Packages.


@pytest.fixture
def api(shop):
    shop.put(
        "techContext.md", "# Tech\n\nNot for packages.\n\n<!-- mb:pin -->\n## Contract\n\nReply in a day.\n"
    )
    shop.write("packages/api/memory-bank/projectbrief.md", "# Brief\n\nThe seed API.\n")
    shop.write("packages/api/tax.py", "RATE = 20\n")
    shop.commit()
    return Project(shop.root / "packages/api")


def test_a_package_gets_the_standing_notes_and_pins_above_it(shop, api):
    id = written(shop, "--constraint", RULE, "--next", "Paint the shop")
    above, _, own = api.mb("context").out.partition("This is the project's memory")
    assert "The seed API." in own and f"{RULE} [{id}]" in above and "Reply in a day." in above
    assert "--bank ../../memory-bank" in above and "Paint" not in above and "Not for" not in above
    assert "Pass --bank ../../memory-bank" in api.mb("close", id, code=2).err
    assert api.json("status")["other_banks"][0]["bank"] == str(shop.bank)
    assert str(api.bank) in api.mb("update", "Tax").err and "Tax" in api.titles()


def test_notes_on_a_file_come_from_the_bank_nearest_to_it(shop, api):
    id = written(api, "--gotcha", "Amounts are in cents", "--files", "tax.py")
    written(shop, "--gotcha", "Packages are released together", "--files", "packages/**")
    shop.commit()
    text = shop.mb("context", "--files", "packages/api/tax.py").out
    assert all(
        words in text for words in ("in cents", "--bank packages/api/memory-bank", "released together")
    )
    assert "--bank packages/api/memory-bank" in shop.mb("show", id, code=2).err
    call = '{"session_id": "s", "tool_name": "Read", "tool_input": {"file_path": "packages/api/tax.py"}}'
    assert "in cents" in shop.mb("hook", "claude", "after-tool", stdin=call).out


def test_no_bank_outside_the_repository_is_read(shop, api):
    written(shop, "--constraint", RULE)
    api.git("init", "--quiet")
    assert RULE not in api.mb("context").out
    shutil.rmtree(api.root / ".git")
    (shop.root / ".git").rename(shop.root / "was-git")
    assert RULE not in api.mb("context").out


def test_a_damaged_bank_is_a_warning_for_the_others(shop, api, data):
    shop.write(".mb/config.toml", "not toml")
    data.write("personal/memory-bank/userFeedback.md", b"\xff\xfe\x00")
    result = api.mb("context")
    assert "The seed API." in result.out and "config.toml" in result.err and "userFeedback.md" in result.err
    api.mb("update", "Tax")


# Worktrees.


@pytest.fixture
def feature(repo, tmp_path):
    """A worktree of a repository that ignores its bank."""
    repo.write(".gitignore", "memory-bank/\n")
    repo.put("projectbrief.md", "# Brief\n\nA shop for seeds.\n")
    repo.commit()
    repo.git("worktree", "add", "--quiet", tmp_path / "feature")
    return Project(tmp_path / "feature")


def test_a_worktree_shares_an_ignored_bank(repo, feature):
    assert "A shop for seeds." in feature.mb("context").out and feature.json("status")["shared"]
    id = written(feature, "--decision", "Sell by weight")
    feature.mb("edit", id, "--old", "weight", "--new", "count", "--bank", "memory-bank")
    assert repo.titles() == ["Sell by count"] and not feature.snapshot().keys() - {".git", ".gitignore"}
    assert not repo.git("status", "--porcelain")
    feature.mb("undo")
    assert repo.titles() == ["Sell by weight"]


def test_its_code_commits_and_problems_are_its_own(repo, feature):
    feature.write("seeds.py", "PRICE = 1\n")
    feature.mb("update", "--gotcha", "Prices are in cents", "--files", "seeds.py")
    feature.mb("problem", "start", "Seeds do not sprout")
    feature.git("add", "--all")
    feature.mb("check", "--staged")
    feature.mb("commit", "-m", "Add seeds", "--lesson", "Water them")
    assert "seeds.py" in feature.git("show", "--stat") and "Add seeds" not in repo.git("log")
    assert "Water them" in feature.titles() and "Water them" not in repo.titles()
    assert feature.json("status")["problems"] and not repo.json("status")["problems"]


def test_writers_in_two_worktrees_lose_nothing(repo, feature):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: (repo, feature)[n % 2].spawn("update", f"Task {n}"), range(6)))
    assert sorted(repo.titles()) == [f"Task {n}" for n in range(6)]


def test_a_tracked_bank_is_not_shared(repo, feature):
    repo.git("add", "--force", "memory-bank")
    repo.commit()
    feature.mb("context", code=2)


def test_a_folder_that_only_claims_to_be_a_worktree_reaches_nothing(feature, tmp_path):
    stranger = Project(tmp_path / "stranger")
    stranger.write(".git", feature.read(".git"))
    stranger.mb("context", code=2)


def test_an_empty_folder_is_no_second_bank_and_a_copy_is_named(repo, feature):
    feature.write("memory-bank/.gitkeep", "")
    feature.mb("update", "Seeds")
    assert repo.titles() == ["Seeds"]
    feature.put("progress.md", "# Progress\n")
    assert "second-bank" in feature.warnings()


def test_a_worktree_starts_an_ignored_bank_in_the_main_checkout(repo, feature):
    shutil.rmtree(repo.bank)
    feature.mb("init")
    assert repo.bank.is_dir() and not feature.bank.exists() and "--bank" not in feature.read("AGENTS.md")


def test_each_worktree_undoes_its_own_writes(repo, feature):
    feature.mb("update", "--gotcha", "Seeds rot")
    repo.mb("update", "--risk", "Frost")
    feature.mb("undo")
    assert repo.titles() == ["Frost"]


def test_a_package_gets_the_standing_notes_in_commits_above_it(shop, api):
    shop.write("till.py", "")
    shop.git("add", "--all")
    shop.mb("commit", "-m", "Add a till", "--constraint", RULE)
    assert RULE in api.mb("context").out


def test_a_pull_request_gets_no_ignored_text(shop):
    shop.write(".gitignore", "mine.md\n")
    shop.put("mine.md", "# Mine\n\n- My salary is small.\n")
    assert "salary" in shop.mb("diff").out and "salary" not in shop.mb("diff", "--markdown").out
