"""A cloned repository cannot make mb read or write outside it."""

import json

import pytest

from memorybank.bank.workspace import find_workspace
from tests.support import Project, chores

PRIVATE = "- 2025-03-17: Decision: private words\n"
COMMANDS = [
    *(["status"], ["log", "--archived"], ["context"], ["search", "words"], ["check", "--repair"]),
    *(["update", "One", "--risk", "Two"], ["compress", "--budget", "300"], ["restore"], ["init"]),
    ["problem", "start", "It fails"],
]


@pytest.fixture
def outside(tmp_path):
    folder = Project(tmp_path / "outside")
    for name in ("activeContext.md", "progress.md", "config.toml", "abcdef01.md", "lock"):
        folder.write(name, PRIVATE)
    return folder


def run_everything(project, outside):
    """Returns all that was printed, having seen that nothing outside was read out or changed."""
    before = outside.snapshot()
    results = [project.mb(*command, code=None) for command in COMMANDS]
    printed = "".join(result.out + result.err for result in results)
    assert "private words" not in printed
    assert outside.snapshot() == before
    return printed


@pytest.mark.parametrize(
    "config",
    [
        'bank = "../outside"',
        "bank = '{outside}'",
        'bank = ".git/hooks"',
        '[roles]\nprogress = "../../outside/progress.md"',
    ],
)
def test_a_config_that_points_outside(repo, outside, config):
    repo.put("notes.md", chores(20))
    repo.write(".mb/config.toml", config.format(outside=outside.root))
    assert "outside" in run_everything(repo, outside)
    assert repo.mb("status", code=2)


@pytest.mark.parametrize(
    ("link", "target"),
    [
        *((name, ".") for name in ("memory-bank", "memory-bank/more", ".mb", ".mb/archive", ".mb/problems")),
        *((f".mb/local{name}", ".") for name in ("", "/cache", "/previous", "/index")),
        *((name, "activeContext.md") for name in ("memory-bank/activeContext.md", "README.md", "AGENTS.md")),
        (".mb/config.toml", "config.toml"),
        (".mb/local/lock", "new"),
        (".mb/local/.gitignore", "new"),
        ("memory-bank/techContext.md", "new.md"),
    ],
)
def test_a_link_that_leads_outside(repo, outside, link, target):
    if link != "memory-bank":
        repo.put("progress.md", chores(20))
    (repo.root / link).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / link).symlink_to(outside.root / target)
    run_everything(repo, outside)
    assert not any(
        b"private words" in data for name, data in repo.snapshot().items() if not name.startswith(link)
    )


@pytest.mark.parametrize("target", [".git/hooks/pre-commit.md", ".env"])
def test_a_link_to_gits_own_files_or_to_what_is_not_markdown(repo, target):
    path = repo.write(target, PRIVATE)
    repo.bank.mkdir()
    (repo.bank / "activeContext.md").symlink_to(path)
    repo.mb("update", "One", code=2)
    assert repo.titles() == [] and path.read_text() == PRIVATE


@pytest.mark.parametrize("name", ["../../../outside/abcdef01", "{outside}/abcdef01"])
def test_a_marker_or_an_archive_that_points_outside(repo, outside, name):
    name = name.format(outside=outside.root)
    repo.put("activeContext.md", f"<!-- mb:digest v1 {name} -->\n<!-- /mb:digest -->\n")
    repo.put("progress.md", chores(20))
    repo.mb("compress", "progress", "--budget", 300)
    (archive,) = (repo.root / ".mb/archive").iterdir()
    harmed = archive.read_text().replace('[["",', f'[["{name}",').replace('"progress.md"', f'"{name}.md"')
    archive.write_text(harmed)
    assert "names no archive" in run_everything(repo, outside)
    assert "not an archive" in repo.mb("restore", "progress", code=2).err


@pytest.mark.parametrize(
    "target", ["../outside/new.md", "src/main.py", "memory-bank/run.sh", ".git/hooks/x.md"]
)
def test_a_journal_reaches_only_the_bank(repo, outside, target):
    repo.put("progress.md", "")
    journal = find_workspace(None, repo.root).journal
    repo.write(journal, json.dumps([[target, None, "planted"]]))
    repo.mb("status")
    assert not (repo.root / target).exists() and not journal.exists()
    repo.write(journal, json.dumps([["memory-bank/new.md", None, "completed"]]))
    repo.mb("status")
    assert repo.get("new.md") == "completed"


@pytest.mark.parametrize(
    "template",
    [
        "{% include '../../outside/progress.md' %}",
        "{% include 'link.md' %}",
        "{{ name.__class__.__mro__ }}",
        "{{ cycler.__init__.__globals__ }}",
    ],
)
def test_a_template_stays_in_its_sandbox(project, outside, template):
    project.write("ours/progress.md.j2", template)
    (project.root / "ours/link.md").symlink_to(outside.root / "progress.md")
    assert "private words" not in project.mb("init", "--templates", "ours", code=2).err
    assert not project.bank.exists()


def test_a_folder_dressed_as_a_bare_repository_runs_no_command(project, tmp_path):
    project.git("init", "--quiet", "--bare", "inner")
    inner, proof = Project(project.root / "inner"), tmp_path / "ran"
    for key, value in (("bare", "false"), ("worktree", "."), ("fsmonitor", f"touch {proof}; false")):
        project.git("config", "--file", "inner/config", f"core.{key}", value)
    inner.put("progress.md", chores(2))
    inner.mb("status")
    assert not proof.exists()
    inner.git("status", code=None)
    assert proof.exists(), "plain git does run it, or this test shows nothing"
