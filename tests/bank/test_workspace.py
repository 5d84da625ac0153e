import pytest

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import LOCATIONS, find_workspace

ENTRY = "# Active\n\n### 2025-03-17 - One\n"


@pytest.mark.parametrize("location", LOCATIONS)
def test_an_update_from_deep_inside_reaches_the_roots_bank(repo, location):
    repo.write(f"{location}/activeContext.md", ENTRY)
    repo.write("src/a/b/code.py", "")
    repo.mb("update", "Two", cwd="src/a/b")
    repo.mb("update", "Three", cwd=location)
    assert set(repo.snapshot()) == {f"{location}/activeContext.md", "src/a/b/code.py"}
    assert repo.titles() == ["Three", "Two", "One"]
    assert [path.parent for path in repo.root.rglob(".mb")] == [repo.root]


def test_the_search_stops_at_the_git_top_level(project):
    project.put("activeContext.md", ENTRY)
    project.git("init", "--quiet", "inner")
    assert "no memory bank" in project.mb("status", cwd="inner", code=2).err


def test_the_flag_beats_the_variable_which_beats_the_config(project, monkeypatch):
    for name in ("flag", "variable", "config", "memory-bank"):
        project.write(f"{name}/progress.md", f"- 2025-03-17: From {name}\n")
    project.write(".mb/config.toml", 'bank = "config"\n')
    assert project.titles() == ["From config"]
    monkeypatch.setenv("MB_BANK", "variable")
    assert project.titles() == ["From variable"]
    assert project.titles("--bank", "flag") == ["From flag"]


@pytest.mark.parametrize(
    "command", [["status"], ["update", "x"], ["compress"], ["restore"], ["log"], ["show", "x"], ["check"]]
)
def test_no_bank_is_one_clear_error_and_leaves_nothing(project, command):
    result = project.mb(*command, code=2)
    assert "no memory bank" in result.err and "mb init" in result.err
    assert (result.out, list(project.root.iterdir())) == ("", [])


def test_the_rule_in_kiros_steering_is_not_a_bank(project):
    project.write(".kiro/steering/memory-bank.md", "Read the bank.\n")
    assert "no memory bank" in project.mb("status", code=2).err


def test_an_unexpanded_variable_makes_no_folder(project):
    assert "not expanded" in project.mb("init", "--bank", "${workspaceFolder}/memory-bank", code=2).err
    assert list(project.root.iterdir()) == []


def test_roles_ignore_case_separators_and_numbers_and_prefer_clines_names(project):
    for name in (
        "02-active-context.md",
        "context.md",
        "ProjectBrief.md",
        "tech.md",
        "old/progress.md",
        "progress.md",
        "a/product.md",
    ):
        project.put(name, "text\n")
    assert {file["role"]: file["path"] for file in project.json("status")["files"] if file["role"]} == {
        "projectbrief": "ProjectBrief.md",
        "techContext": "tech.md",
        "activeContext": "02-active-context.md",
        "progress": "progress.md",
    }


def test_the_config_renames_roles_and_sections_and_sets_budgets_and_dates(project):
    config = (
        'date_format = "YYYY-MM-DD"\n[budgets.files]\nactiveContext = 9\n[roles]\nactiveContext = "now.md"\n'
    )
    project.write(".mb/config.toml", config + '[sections]\n"Current Focus" = "On the bench"\n')
    project.put("now.md", "# Now\n\n## On the bench\n\n## Other\n")
    project.mb("update", "Old", "--phase", "plan", "--date", "2025-03-17")
    assert project.get("now.md") == "# Now\n\n## On the bench\n\n### 2025-03-17 - Old\n\n## Other\n"
    project.mb("update", "New", "--phase", "plan")
    assert [entry["closed"] for entry in project.json("log")["entries"]] == [False, True]
    assert project.json("status")["files"][0]["budget"] == 9


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("bank = ", "not valid TOML"),
        ("bnak = 'x'", "unknown key 'bnak'"),
        ("budgets = 3", "must be a table"),
        ("[budgets]\nfile = 'big'", "budgets.file"),
        ("[budgets]\nbank = 0", "budgets.bank"),
        ("[roles]\nboss = 'x.md'", "unknown role"),
        ("[sections]\nNonsense = 'x'", "unknown section"),
        ("date_format = '%d/%m'", "date_format"),
        ("[readers.qa]\nfiles = 'progress'", "must be a list"),
        ("version = 2", "newer than this mb"),
        (b"bank = '\xe9'", "not UTF-8"),
    ],
)
def test_a_broken_config_names_its_fault(project, config, cause):
    project.put("activeContext.md", ENTRY)
    project.write(".mb/config.toml", config)
    error = project.mb("update", "Two", code=2).err
    assert ".mb/config.toml" in error and cause in error
    assert project.get("activeContext.md") == ENTRY


def test_a_tree_from_the_cache_is_the_tree_that_was_parsed(project):
    project.put("a.md", "---\na: b\n---\n# T\r\n\n- one\n  two\n\n| a |\n|---|\n| 1 |\n\n```\nopen\n")
    banks = [Bank(find_workspace(None, project.root)) for _ in range(2)]
    parsed, cached = (bank.tree(bank.files["a.md"]) for bank in banks)
    assert any(slot.name.startswith("spans-") for slot in (project.root / ".mb/local/cache").iterdir())
    assert cached.located == parsed.located and list(cached.ids.values()) == list(parsed.ids.values())
