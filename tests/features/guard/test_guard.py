import shutil
import subprocess
import sys

import pytest

from memorybank.bank.bank import Bank, open_workspace
from memorybank.features.guard.guard import lost_since_head
from memorybank.memory.memory import Memory
from tests.support import REPOSITORY, Project, chores

HEAD = "# Progress\n\n## Recent Changes\n\n"
TOKENS = (
    "### 2025/03/01 - Token refresh\n\nRefresh tokens now rotate on use, and reuse revokes the family.\n\n"
)
NOTE = "## Decided\n\n- 2025/03/02 - Decision: EdDSA over RSA, because verification is on the hot path\n"
WHOLE = HEAD + chores(12) + TOKENS + NOTE


@pytest.fixture
def repo(repo):
    repo.put("progress.md", WHOLE)
    repo.commit()
    return repo


def lost(repo, *flags):
    report = repo.json("check", "--only", "loss", *flags, code=None)
    assert report["ok"] == (not report["lost"])
    return [entry["title"] for entry in report["lost"]]


def warnings(repo):
    return list(lost_since_head(Memory(Bank(open_workspace(cwd=repo.root)))))


def test_lost_entries_are_listed_until_and_after_the_commit(repo):
    id = next(entry["id"] for entry in repo.json("log")["entries"] if entry["title"] == "Token refresh")
    repo.put("progress.md", WHOLE.replace(TOKENS, ""))
    assert repo.mb("check", code=1).out == (
        f"✗ progress.md: Lost: {id} 2025-03-01 Token refresh\n"
        "  → mb check --accept archives it, if that was meant; mb check --repair puts it back\n"
    )
    assert [(w.code, w.file) for w in warnings(repo)] == [("lost-entry", "progress.md")]
    repo.commit()
    assert lost(repo) == warnings(repo) == []
    assert repo.json("check", "--base", "HEAD~1", code=1)["lost"] == [
        {"id": id, "file": "progress.md", "line": 53, "date": "2025-03-01", "title": "Token refresh"}
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("now rotate on use, and reuse revokes the family", "are single-use"),
        ("Token refresh", "Rotating credentials"),
        ("2025/03/01", "2025-02-01"),
        ("### 2025/03/01 - Token refresh", "**Token refresh**"),
        (
            "EdDSA over RSA, because verification is on the hot path",
            "chose EdDSA, not RSA: verification is hot",
        ),
        ("\n", "\r\n"),
        ("##", "###"),
        (TOKENS, "```\n" + TOKENS),
    ],
)
def test_rewording_is_no_loss(repo, old, new):
    repo.put("progress.md", WHOLE.replace(old, new))
    assert lost(repo) == warnings(repo) == []


@pytest.mark.parametrize("to", ["activeContext.md", "archive/old.md"])
def test_moving_is_no_loss(repo, to):
    (repo.bank / "progress.md").unlink()
    repo.put(to, WHOLE)
    assert lost(repo) == []


def test_new_entries_that_look_alike_hide_no_loss(repo):
    other = NOTE.replace("EdDSA over RSA, because verification is on the hot path", "Postgres for the queue")
    repo.put("progress.md", HEAD + chores(9, first=3) + chores(5, first=12) + TOKENS + other)
    assert lost(repo)[:3] == ["Chore 0", "Chore 1", "Chore 2"]
    assert lost(repo)[3:] == ["EdDSA over RSA, because verification is on the hot path"]


def test_archived_means_behind_a_digest(repo):
    repo.mb("compress", "--budget", 300)
    assert lost(repo) == []
    repo.commit()
    compressed = repo.get("progress.md")
    repo.mb("restore")
    assert lost(repo) == []
    repo.put("progress.md", compressed.replace("<!-- mb:digest", "<!-- x"))
    assert "Chore 0" in lost(repo)
    repo.put("progress.md", compressed)
    shutil.rmtree(repo.root / ".mb/archive")
    assert "Chore 0" in lost(repo) and warnings(repo)


def test_a_staged_digest_needs_its_archive_staged(repo):
    repo.put("new.md", chores(12, first=50))
    repo.mb("compress", "new.md", "--budget", 200)
    repo.git("add", "memory-bank")
    failures = repo.json("check", "--only", "loss", "--staged", code=1)["failures"]
    assert [(failure["file"], failure["fix"]) for failure in failures] == [("new.md", "git add .mb")]
    repo.git("add", ".mb")
    assert repo.mb("check", "--only", "loss", "--staged").out == ""


def test_deleting_the_bank_loses_everything(repo):
    shutil.rmtree(repo.bank)
    assert len(lost(repo)) == 14
    repo.mb("check", "--repair")
    assert repo.get("progress.md") == WHOLE


@pytest.mark.parametrize(
    "base", ["nowhere", "--output=x", "-1", "", "HEAD:memory-bank", "^HEAD", "HEAD..HEAD"]
)
def test_a_bad_revision_is_bad_input(repo, base):
    assert "Git has no commit" in repo.mb("check", f"--base={base}", code=2).err
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "flags", ["--only budget --base HEAD", "--only budget --repair", "--staged --repair", "--bank typo"]
)
def test_flags_that_make_no_sense(repo, flags):
    repo.mb("check", *flags.split(), code=2)


def test_without_git_the_other_checks_still_run(repo, monkeypatch):
    repo.put("progress.md", HEAD)
    monkeypatch.setenv("PATH", "")
    assert warnings(repo) == []
    repo.mb("check")
    assert "needs git" in repo.mb("check", "--only", "loss", code=2).err


def test_before_the_first_commit_nothing_is_lost(repo):
    repo.git("checkout", "--quiet", "--orphan", "fresh")
    assert lost(repo) == lost(repo, "--staged") == []


@pytest.mark.parametrize("edit", [str, lambda text: text.replace("rotate", "turn over")])
def test_after_an_update_the_warning_parses_no_markdown(repo, edit):
    repo.put("progress.md", edit(WHOLE))
    warnings(repo)
    repo.mb("update", "More", "--to", "progress")
    script = (
        "import sys; from tests.features.guard.test_guard import *; "
        "list(lost_since_head(Memory(Bank(open_workspace(sys.argv[1]))))); "
        "print('markdown_it' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, repo.bank], cwd=REPOSITORY, capture_output=True, check=True
    )
    assert done.stdout.strip() == b"False"


RULES = "".join(f"- Only berth{n} may write table dock{n}, since crane{n} caches it.\n" for n in range(8))
PATTERNS = "# Patterns\n\n## Overview\n\nOne service for each berth.\n"
OWNERSHIP = "\n## Ownership\n\n" + RULES


def test_a_lost_section_is_named_by_its_id_and_forget_settles_it(repo):
    repo.put("systemPatterns.md", PATTERNS + OWNERSHIP)
    repo.commit()
    id = repo.id_of("systemPatterns", "Ownership")
    repo.put("systemPatterns.md", PATTERNS)
    (row,) = repo.json("check", code=1)["lost"]
    assert row == {"id": id, "file": "systemPatterns.md", "line": 7, "date": "", "title": "Ownership"}
    assert warnings(repo)[0].message == f"Lost since the last commit: {row['id']} Ownership."
    repo.mb("forget", row["id"])
    assert lost(repo) == warnings(repo) == []
    assert not [
        path for path in (repo.root / ".mb").rglob("*") if path.is_file() and b"crane" in path.read_bytes()
    ]


def test_new_text_under_a_forgotten_heading_is_guarded(repo):
    repo.put("systemPatterns.md", PATTERNS + OWNERSHIP)
    repo.commit()
    repo.put("systemPatterns.md", PATTERNS)
    repo.mb("forget", repo.json("check", code=1)["lost"][0]["id"])
    repo.put("systemPatterns.md", PATTERNS + OWNERSHIP.replace("berth", "pier"))
    repo.commit()
    repo.put("systemPatterns.md", PATTERNS)
    assert lost(repo) == ["Ownership"]


@pytest.mark.parametrize("typed", ["- 2020/03/01 - Gotcha: The timetable is cached\n", "- Ask Ops first\n"])
def test_what_is_typed_inside_a_digest_is_guarded(repo, typed):
    repo.mb("compress", "--budget", 300)
    plain, end = repo.get("progress.md"), "<!-- /mb:digest -->"
    repo.put("progress.md", plain.replace(end, typed + end))
    repo.commit()
    repo.mb("restore")
    assert lost(repo) == []
    repo.put("progress.md", plain)
    assert lost(repo) == [typed.strip("- \n")]


def test_a_loss_after_a_bank_has_passed_is_warned_of(repo):
    repo.put("progress.md", WHOLE.replace("rotate", "turn over"))
    assert warnings(repo) == []
    repo.put("progress.md", WHOLE.replace(TOKENS, ""))
    assert len(warnings(repo)) == 1


@pytest.mark.parametrize("to", ["cline_docs", "docs/memory-bank", "notes", "app/memory-bank"])
@pytest.mark.parametrize("flags", [(), ("--staged",), ("--base", "HEAD")])
def test_a_bank_that_has_moved_is_compared_with_its_old_place(repo, to, flags):
    repo.mb("compress", "--budget", 400)
    repo.commit()
    (repo.root / to).parent.mkdir(exist_ok=True)
    repo.git("mv", "memory-bank", to)
    if to.startswith("app"):
        repo.git("mv", ".mb", "app")
    assert lost(repo, "--bank", to, *flags) == []
    whole = repo.read(f"{to}/progress.md")
    repo.write(f"{to}/progress.md", whole.replace("\n" + NOTE, ""))
    repo.git("add", "--all")
    assert lost(repo, "--bank", to, *flags) == ["EdDSA over RSA, because verification is on the hot path"]
    repo.mb("check", "--repair", "--bank", to)
    assert repo.read(f"{to}/progress.md") == whole


def test_a_new_bank_is_not_taken_for_deleted_docs(repo):
    repo.write("docs/README.md", PATTERNS + OWNERSHIP)
    repo.commit()
    shutil.rmtree(repo.root / "docs")
    repo.write("app/memory-bank/README.md", "# Read me\n")
    assert lost(repo, "--bank", "app/memory-bank") == []


@pytest.fixture
def submodule(repo):
    """The bank's own repository."""
    repo.git("rm", "--quiet", "-r", "--cached", "memory-bank")
    inner = Project(repo.bank)
    inner.git("init", "--quiet")
    inner.commit()
    repo.git("submodule", "--quiet", "add", "./memory-bank", "memory-bank")
    repo.git("submodule", "--quiet", "absorbgitdirs")
    assert lost(repo) == lost(repo, "--staged") == []
    repo.commit()
    return inner


def test_a_loss_in_a_submodule_is_seen_until_the_project_commits_it(repo, submodule):
    repo.put("progress.md", WHOLE.replace(TOKENS, ""))
    assert lost(repo) == ["Token refresh"] and warnings(repo)
    submodule.commit()
    assert lost(repo) == ["Token refresh"] and lost(repo, "--staged") == []
    repo.git("add", "memory-bank")
    assert lost(repo, "--staged") == ["Token refresh"]
    repo.commit()
    assert lost(repo) == []
    repo.mb("check", "--repair", "--base", "HEAD~1")
    assert repo.get("progress.md") == WHOLE


def test_what_only_the_submodule_has_committed_is_guarded(repo, submodule):
    repo.put("progress.md", WHOLE + "\n" + chores(1, first=40))
    submodule.commit()
    repo.put("progress.md", WHOLE)
    assert lost(repo) == ["Chore 40"]


def test_a_submodule_may_be_compressed(repo, submodule):
    repo.mb("compress", "--budget", 300)
    submodule.commit()
    repo.git("add", "--all")
    assert lost(repo) == lost(repo, "--staged") == []
