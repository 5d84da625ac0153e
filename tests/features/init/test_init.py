import pytest

from memorybank.bank.roles import LAYOUTS
from tests.support import tokens


def init(project, *args, **how):
    return project.mb("init", "--agent", "none", *args, **how)


@pytest.mark.parametrize(("layout", "count"), [("full", 9), ("core", 6), ("minimal", 5)])
def test_each_layout_is_small_and_takes_every_note(project, layout, count):
    init(project, "--layout", layout)
    files = project.snapshot()
    assert set(files) == {f"memory-bank/{role}.md" for role in LAYOUTS[layout]} and len(files) == count
    assert sum(tokens(data.decode()) for data in files.values()) <= 1200
    assert project.titles() == []
    project.mb("update", "--done", "Login", "--lesson", "Measure")
    assert project.snapshot().keys() == files.keys()


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        (
            "pyproject.toml",
            '[project]\nname = "tides"\ndescription = "Tide tables"\n'
            'dependencies = ["flask>=3"]\n[tool.pytest]\n',
            ["Python: flask", "`pytest`"],
        ),
        (
            "package.json",
            '{"name": "tides", "description": "Tide tables", '
            '"scripts": {"test": "jest"}, "devDependencies": {"typescript": "5"}}',
            ["TypeScript", "`npm test`"],
        ),
        (
            "Cargo.toml",
            '[package]\nname = "tides"\ndescription = "Tide tables"\n[dependencies]\nserde = "1"\n',
            ["Rust: serde", "`cargo test`"],
        ),
        (
            "README.md",
            "# tides\n\n[![ci](b.svg)](x)\n\n[Tide](https://example.org) tables\n",
            ["_To fill in"],
        ),
    ],
)
def test_it_fills_in_what_the_repository_shows(project, name, text, shown):
    project.write(name, text)
    init(project)
    assert project.get("projectbrief.md").startswith("# Project Brief: tides\n\nTide tables\n")
    assert all(fact in project.get("techContext.md") for fact in shown)


def test_go_and_a_broken_manifest_beside_it(project):
    project.write(
        "go.mod", "module example.org/sea/tides/v2\n\ngo 1.22\n\nrequire (\n\texample.org/x/chi v5.0.0\n)\n"
    )
    project.write("package.json", "[not json")
    init(project)
    assert project.get("projectbrief.md").startswith("# Project Brief: tides\n\n_To fill in")
    assert "- Go 1.22: chi\n" in project.get("techContext.md")


def test_an_existing_bank_gets_only_its_missing_roles_and_no_twins(project):
    project.put("projectBrief.md", "mine")
    project.put("03-tech.md", "mine too")
    init(project, "--layout", "core", "--name", "Other")
    before = project.snapshot()
    assert sorted(path.name for path in project.bank.iterdir()) == [
        *(
            "03-tech.md",
            "activeContext.md",
            "productContext.md",
            "progress.md",
            "projectBrief.md",
            "systemPatterns.md",
        )
    ]
    assert project.get("projectBrief.md") == "mine"
    init(project, "--layout", "core")
    assert project.snapshot() == before


def test_from_a_subfolder_it_starts_at_the_git_top_level(repo):
    repo.write("src/code.py", "")
    init(repo, cwd="src")
    assert repo.bank.is_dir() and not (repo.root / "src/memory-bank").exists()


def test_a_bank_in_a_place_of_its_own_is_found_again(project):
    init(project, "--bank", "notes")
    assert project.json("status")["bank"] == str(project.root / "notes")


def test_a_teams_templates_replace_only_those_that_they_have(project):
    project.write("ours/projectbrief.md.j2", "# {{ name }}: {{ description }}\n")
    init(project, "--templates", "ours", "--name", "Tides", "--brief", "For {{ pilots }}")
    assert project.get("projectbrief.md") == "# Tides: For {{ pilots }}\n"
    assert project.get("progress.md").startswith("# Progress\n")


@pytest.mark.parametrize("template", ["{% if %}", "{{ nobody }}", "{{ 1 // 0 }}"])
def test_a_broken_template_is_named_and_nothing_is_written(project, template):
    project.write("ours/progress.md", template)
    assert "progress.md" in init(project, "--templates", "ours", code=2).err
    assert not project.bank.exists()


def test_a_dry_run_makes_nothing_and_nothing_is_registered_unasked(project, own_home):
    assert "+# Progress" in init(project, "--dry-run", "--register").out
    assert list(project.root.iterdir()) == []
    init(project)
    assert list(own_home.iterdir()) == []
    init(project, "--register")
    assert [path.read_text() for path in own_home.rglob("*") if path.is_file()] == [f"{project.bank}\n"]


def test_it_counts_all_that_it_kept_and_says_how_a_likely_file_gets_its_role(project):
    for name in ("context.md", "tech-stack.md", "sessions/2025-03-17.md"):
        project.put(name, "# Mine\n")
    said = init(project).out
    assert "kept all 3 files" in said and said.count("[roles]") == 1
    setting = 'techContext = "tech-stack.md"'
    assert setting in said
    assert project.json("update", "--constraint", "No GPL")["written"][0]["file"] == "techContext.md"

    (project.bank / "techContext.md").unlink()
    project.write(".mb/config.toml", f"[roles]\n{setting}\n")
    assert "techContext" not in init(project).out
    assert project.json("update", "--constraint", "No AGPL")["written"][0]["file"] == "tech-stack.md"


def test_no_line_of_a_fresh_template_reaches_the_agent(project):
    init(project)
    lines = [line for data in project.snapshot().values() for line in data.decode().splitlines()]
    project.mb("update", "--pref", "Be brief")
    briefing = project.mb("context").out
    assert "Be brief" in briefing
    assert [line for line in lines if line and not line.startswith("#") and line in briefing] == []
