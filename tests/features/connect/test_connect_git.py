import shlex
import shutil
import sys

import pytest

from memorybank.bank.bank import open_workspace
from memorybank.errors import MbError
from memorybank.features.connect.git import connect_git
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


def is_guarded(repo):
    whole = repo.get("progress.md")
    repo.put("progress.md", "# Progress\n")
    head = repo.git("rev-parse", "HEAD")
    try_commit(repo, None)
    repo.put("progress.md", whole)
    return repo.git("rev-parse", "HEAD") == head


def install_husky(repo, folder=".husky"):
    """It makes its own folder anew, whose hook hands the user's to `sh -e`."""
    repo.write(f"{folder}/_/.gitignore", "*")
    repo.write(f"{folder}/_/h", f"[ -f {folder}/pre-commit ] || exit 0\nsh -e {folder}/pre-commit\n")
    repo.write(f"{folder}/_/pre-commit", f"#!/bin/sh\n. {folder}/_/h\n").chmod(0o755)
    repo.git("config", "core.hooksPath", f"{folder}/_")


@pytest.mark.parametrize("folder", [".husky", "web/.hooks"])
@pytest.mark.parametrize("script", [None, "", "exit 0", "#!/usr/bin/env sh\nexit 0\n"])
def test_the_guard_outlasts_huskys_install(repo, folder, script):
    if script is not None:
        repo.write(f"{folder}/pre-commit", script)
    install_husky(repo, folder)
    before = everything(repo)
    assert connect(repo, hooks=True).files[-1].path == f"{folder}/pre-commit"
    install_husky(repo, folder)
    try_commit(repo, 0)
    assert is_guarded(repo)
    connect(repo, remove=True)
    assert everything(repo) == before


def test_the_guard_outlasts_huskys_first_install_in_a_clone(repo):
    repo.write(".husky/pre-commit", "true\n")
    connect(repo, hooks=True)
    assert is_guarded(repo)
    install_husky(repo)
    assert is_guarded(repo)


def install_pre_commit(repo):
    """It rewrites its own hook, and moves any other to a name that it runs first."""
    hook, sign = repo.root / HOOK, "# File generated by pre-commit: https://pre-commit.com"
    if hook.exists() and sign not in hook.read_text():
        hook.rename(f"{hook}.legacy")
    repo.write(HOOK, f'#!/bin/sh\n{sign}\n[ ! -x "$0.legacy" ] || "$0.legacy"\n').chmod(0o755)


@pytest.mark.parametrize("installed_first", [True, False])
def test_the_guard_outlasts_pre_commits_install(repo, installed_first):
    if installed_first:
        install_pre_commit(repo)
    connect(repo, hooks=True)
    install_pre_commit(repo)
    assert is_guarded(repo)
    assert {file.outcome for file in connect(repo, hooks=True).files} == {"unchanged"}
    connect(repo, remove=True)
    assert not is_guarded(repo) and not (repo.root / f"{HOOK}.legacy").exists()


def test_a_manager_that_will_rewrite_the_hook_is_named(repo):
    repo.write(HOOK, '#!/bin/sh\n[ "$LEFTHOOK" = 0 ] && exit 0\ntrue\n').chmod(0o755)
    assert "lefthook.yml" in connect(repo, hooks=True).notes[1]
    assert is_guarded(repo)


@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_hooks_that_other_repositories_share_are_left_alone(repo, tmp_path, monkeypatch, scope):
    shared = Project(tmp_path / "shared")
    shared.write("pre-commit", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    for name, value in (("user.name", "T"), ("user.email", "t@example.com")):
        repo.git("config", name, value)
    repo.git("config", scope, "core.hooksPath", shared.root)
    note = connect(repo, hooks=True).notes[1]
    assert shared.snapshot() == {"pre-commit": b"#!/bin/sh\n"} and "not guarded" in note
    repo.git(*shlex.split(note.partition("you run: git ")[2]))
    assert is_guarded(repo)
