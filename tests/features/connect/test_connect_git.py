import shutil
import sys

import pytest

from memorybank.bank.opening import open_workspace
from memorybank.errors import MbError
from memorybank.features.connect.connect_git import connect_git
from tests.support import Project, chores

HOOK = ".git/hooks/pre-commit"
posix = pytest.mark.skipif(sys.platform == "win32", reason="Needs links and file modes.")


def connect(project, bank=None, **flags):
    return connect_git(open_workspace(bank, cwd=project.root), **flags)


def everything(repo):
    own = [repo.root / ".git/config", *(repo.root / ".git/hooks").iterdir()]
    return repo.snapshot() | {path.name: (path.read_bytes(), path.stat().st_mode) for path in own}


def try_commit(repo, code):
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--allow-empty", "--message", "try", code=code)


@pytest.fixture
def repo(repo):
    (repo.root / ".git/hooks").mkdir(exist_ok=True)
    repo.put("progress.md", "# Progress\n\n" + chores(12))
    repo.commit()
    return repo


@pytest.mark.parametrize("attributes", [None, "*.png binary\r\n*.sh text", "* text=auto\n"])
@pytest.mark.parametrize(
    "hook",
    [
        None,
        "#!/bin/sh\necho ran >> ran.txt\nexit 0",
        f"#!{sys.executable}\nopen('ran.txt', 'a').write('ran\\n')\n",
    ],
)
def test_connect_twice_then_remove(repo, attributes, hook):
    if attributes:
        repo.write(".gitattributes", attributes)
    if hook:
        repo.write(HOOK, hook).chmod(0o755)
    before = everything(repo)
    assert "merge=mb" in connect(repo, hooks=True, dry_run=True).diff
    assert everything(repo) == before
    assert "unchanged" not in {file.outcome for file in connect(repo, hooks=True).files}
    connected = everything(repo)
    assert {file.outcome for file in connect(repo, hooks=True).files} == {"unchanged"}
    assert everything(repo) == connected
    connect(repo, remove=True)
    assert everything(repo) == before


@pytest.mark.parametrize(
    "hook", ["#!/usr/bin/env bash\nexit 1\n", f"#!{sys.executable}\nraise SystemExit(1)\n"]
)
def test_a_strangers_hook_still_decides(repo, hook):
    repo.write(HOOK, hook).chmod(0o755)
    connect(repo, hooks=True)
    try_commit(repo, 1)
    repo.git("commit", "--quiet", "--no-verify", "--message", "it was the hook")


def test_the_hook_goes_by_what_is_staged(repo):
    connect(repo, hooks=True)
    whole = repo.get("progress.md")
    repo.put("progress.md", "# Progress\n")
    repo.git("commit", "--quiet", "--allow-empty", "--message", "the loss is not staged")
    repo.git("commit", "--quiet", "--all", "--message", "now it is", code=1)
    repo.git("add", "--all")
    repo.put("progress.md", whole)
    repo.git("commit", "--quiet", "--message", "only the index has it", code=1)


def test_hooks_path_is_respected(repo):
    repo.git("config", "core.hooksPath", "tools/hooks")
    assert connect(repo, hooks=True).files[-1] == ("tools/hooks/pre-commit", "created")
    shutil.rmtree(repo.bank)
    try_commit(repo, 1)


def test_a_bank_in_a_subfolder_is_guarded_in_every_worktree(repo, tmp_path):
    repo.write("my [app]/memory-bank/progress.md", chores(2))
    connect(repo, "my [app]/memory-bank", hooks=True)
    assert repo.git("check-attr", "merge", "my [app]/memory-bank/a/b.md").endswith("merge: mb\n")
    repo.commit()
    repo.git("worktree", "add", "--quiet", tmp_path / "other")
    other = Project(tmp_path / "other")
    other.write("my [app]/memory-bank/progress.md", chores(1))
    try_commit(other, 1)


@posix
@pytest.mark.parametrize("script", [None, "exit 1"])
def test_without_a_working_mb_commits_go_through(repo, tmp_path, monkeypatch, script):
    connect(repo, hooks=True)
    tools = Project(tmp_path / "tools")
    (tools.root / "git").symlink_to(shutil.which("git"))
    if script:
        tools.write("mb", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools.root))
    repo.put("progress.md", "# Progress\n")
    try_commit(repo, 0)


@posix
def test_a_disabled_hook_is_not_enabled(repo):
    repo.write(HOOK, "#!/bin/sh\nexit 1\n")
    before = everything(repo)
    with pytest.raises(MbError, match="not executable"):
        connect(repo, hooks=True)
    assert everything(repo) == before


@posix
def test_a_link_in_the_clone_cannot_lead_a_hook_outside(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / "hooks").symlink_to(tmp_path / "outside")
    repo.git("config", "core.hooksPath", "hooks")
    with pytest.raises(MbError, match="outside"):
        connect(repo, hooks=True)
    assert not list((tmp_path / "outside").iterdir())


def test_it_needs_a_repository(tmp_path):
    plain = Project(tmp_path / "plain")
    plain.put("progress.md", "# Progress\n")
    with pytest.raises(MbError, match="not in a git repository"):
        connect(plain)
    assert list(plain.snapshot()) == ["memory-bank/progress.md"]
