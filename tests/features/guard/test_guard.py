import shutil
import subprocess
import sys

import pytest

from memorybank.bank.bank import Bank
from memorybank.bank.opening import open_workspace
from memorybank.features.guard.guard import lost_since_head
from memorybank.memory.memory import Memory
from tests.support import REPOSITORY, chores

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
        "  → mb check --repair, or mb forget ID if that was meant\n"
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
