"""A crash, a full disk or a refusal at each step of a write that spans files."""

import contextlib
import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
from unittest import mock

import pytest

from tests.support import MB, Project, chores

UPDATE = ("update", "Login", "--constraint", "No cookies", "--risk", "Replay")
COMPRESS = ("compress", "--budget", 700)
FIT = ("compress", "--fit", "--budget", 400)
WRITES = pytest.mark.parametrize("command", [UPDATE, COMPRESS, ("restore",)], ids=lambda command: command[0])
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs signals, modes and resource limits")
STEPS = ("fsync", "link", "replace", "chmod", "mkdir")

KILLED = """
import itertools, os, signal, sys
from memorybank.cli.main import run

calls, replace = itertools.count(1), os.replace
def dying(source, target):
    if str(source).endswith(".mb-tmp") and next(calls) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(source, target)
os.replace = dying
run(sys.argv[2:])
"""


class Crash(BaseException):
    """Ends the command with no chance to tidy up."""


@pytest.fixture
def copies(tmp_path):
    """Gives a new copy of one bank each time that it is called."""
    first = Project(tmp_path / "first")
    first.put("activeContext.md", "## Recent Changes\n\n" + chores(20))
    first.put("progress.md", "## Log\n\n" + chores(20, first=20) + "## Known Issues\n")
    first.put("techContext.md", "## Constraints\n")
    first.mb("compress", "--budget", 1500)
    first.put("ideas.md", "# Ideas\n\n" + "".join(f"- Screen {n} looks nice.\n" for n in range(20)))
    shutil.rmtree(first.root / ".mb/local")
    numbers = itertools.count()
    return lambda: Project(shutil.copytree(first.root, tmp_path / str(next(numbers))))


def outcomes(copies, command):
    project = copies()
    old = project.snapshot()
    project.mb(*command)
    assert sum(old.get(name) != data for name, data in project.snapshot().items()) > 1
    return old, project.snapshot()


def test_the_fit_that_is_tried_here_removes_a_file(copies):
    old, new = outcomes(copies, FIT)
    assert [name for name in old if name not in new] == ["memory-bank/ideas.md"]


@contextlib.contextmanager
def failing(step, error):
    """Make the nth call to the file system fail. Yields a list that says whether it came to that."""
    calls, struck = itertools.count(), []

    def wrapped(real):
        def call(*args, **kwargs):
            if next(calls) == step:
                struck.append(real)
                raise error
            return real(*args, **kwargs)

        return call

    with mock.patch.multiple(os, **{name: wrapped(getattr(os, name)) for name in STEPS}):
        yield struck


@pytest.mark.parametrize("command", [UPDATE, FIT, ("restore",)], ids=lambda command: command[0])
def test_after_a_crash_at_any_step_the_next_command_finds_old_or_new(copies, command):
    old, new = outcomes(copies, command)
    seen = []
    for step in itertools.count():
        project = copies()
        with failing(step, Crash()) as struck, contextlib.suppress(Crash):
            project.mb(*command)
        if not struck:
            break
        project.mb("log")
        seen.append([old, new].index(project.snapshot()))
    assert set(seen) == {0, 1}


def test_after_a_crash_undo_takes_back_the_write_that_was_completed(copies):
    completed = 0
    for step in itertools.count():
        project = copies()
        project.mb("update", "Earlier")
        with failing(step, Crash()) as struck, contextlib.suppress(Crash):
            project.mb("update", "Later")
        if not struck:
            break
        is_complete = "Later" in project.titles()
        completed += is_complete
        assert project.json("undo")["write"] == f'update "{"Later" if is_complete else "Earlier"}"'
    assert completed > 1


@pytest.mark.parametrize(
    ("command", "number"),
    [(UPDATE, errno.ENOSPC), (UPDATE, errno.EACCES), (COMPRESS, errno.ENOSPC), (("restore",), errno.EACCES)],
    ids=lambda value: value[0] if isinstance(value, tuple) else errno.errorcode[value],
)
def test_a_refusal_at_any_step_writes_all_or_nothing_and_says_which(copies, command, number):
    old, new = outcomes(copies, command)
    refused = 0
    for step in itertools.count():
        project = copies()
        with failing(step, OSError(number, os.strerror(number))) as struck:
            result = project.mb(*command, code=None)
        if not struck:
            break
        project.mb("log")
        assert project.snapshot() == {0: new, 2: old}[result.code]
        assert not result.code or (os.strerror(number) in result.err and "Nothing was written" in result.err)
        refused += bool(result.code)
    assert refused > 4


@POSIX
@pytest.mark.parametrize("command", [UPDATE, COMPRESS], ids=lambda command: command[0])
def test_after_sigkill_the_next_update_neither_waits_nor_drops_anything(copies, command):
    whole = copies()
    whole.mb(*command)
    whole.mb("update", "Next")
    project = copies()
    killed = subprocess.run(
        [sys.executable, "-c", KILLED, "2", *map(str, command)], cwd=project.root, check=False
    )
    assert killed.returncode == -signal.SIGKILL
    project.spawn("update", "Next", env={"MB_LOCK_TIMEOUT": "0"})
    assert project.snapshot() == whole.snapshot()


@POSIX
def test_a_write_is_completed_around_an_edit_made_after_the_crash(copies):
    project = copies()
    subprocess.run([sys.executable, "-c", KILLED, "2", *UPDATE], cwd=project.root, check=False)
    project.put("techContext.md", "# Edited\n\n## Constraints\n")
    assert {"Login", "No cookies", "Replay"} <= set(project.titles())
    assert project.get("techContext.md").startswith("# Edited\n\n## Constraints\n")


@pytest.mark.parametrize(
    "harm", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"2", b"3"), None]
)
def test_a_damaged_or_deleted_cache_changes_no_result(copies, harm):
    project = copies()
    commands = [("status",), ("log", "--archived"), ("context",), ("search", "queue 7")]
    clean = [project.json(*command) for command in commands]
    for path in (project.root / ".mb/local").glob("*/*"):
        path.write_bytes(harm(path.read_bytes())) if harm else path.unlink()
    assert [project.json(*command) for command in commands] == clean


def unprivileged():
    """Root may write anywhere, so the child gives that up."""
    if os.geteuid() == 0:
        import ctypes

        drop_from_bounding_set, override_file_modes = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_file_modes, 0, 0, 0) == 0


def run_with(setting, project, *args):
    command = [*MB, *map(str, args)]
    return subprocess.run(
        command, cwd=project.root, preexec_fn=setting, capture_output=True, text=True, check=False
    )


@POSIX
def test_a_read_only_checkout_can_be_read_and_refuses_writes(copies):
    project = copies()
    before, paths = project.snapshot(), [project.root, *project.root.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    for command in (["status"], ["context"], ["search", "queue"], ["log"], [*UPDATE, "--dry-run"]):
        done = run_with(unprivileged, project, *command)
        assert (done.returncode, done.stderr.replace("Dry run: nothing was written.\n", "")) == (0, "")
    done = run_with(unprivileged, project, *UPDATE)
    assert done.returncode == 2 and "Permission denied" in done.stderr and "Traceback" not in done.stderr
    assert project.snapshot() == before and not (project.root / ".mb/local").exists()
    for path in paths:
        path.chmod(0o755)


@POSIX
def test_one_read_only_file_stops_the_whole_write(copies):
    project = copies()
    before = project.snapshot()
    (project.bank / "progress.md").chmod(0o444)
    assert "progress.md: The file is read-only" in project.mb(*UPDATE, code=2).err
    assert project.snapshot() == before


@POSIX
def test_a_disk_that_really_takes_no_more(copies):
    import resource

    project = copies()
    before = project.snapshot()
    done = run_with(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)), project, *UPDATE)
    assert done.returncode == 2 and "Nothing was written" in done.stderr
    project.mb("status")
    assert project.snapshot() == before


def test_after_a_crash_a_distilled_bank_is_the_old_one_or_the_new(tmp_path):
    first = Project(tmp_path / "first")
    first.put("progress.md", "# Progress\n\n- It was red.\n- It is blue.\n")
    first.put("ideas.md", "- Make it blue.\n")
    first.mb("distill")
    first.write(".mb/draft/progress.md", "# Progress\n\n- It is blue.\n")
    (first.root / ".mb/draft/ideas.md").unlink()
    seen = set()
    for step in itertools.count():
        project = Project(shutil.copytree(first.root, tmp_path / str(step)))
        with failing(step, Crash()) as struck, contextlib.suppress(Crash):
            project.mb("distill", "--apply")
        project.mb("log")
        seen.add(tuple(project.snapshot("memory-bank").values()))
        if not struck:
            break
    assert len(seen) == 2
