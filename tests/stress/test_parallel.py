"""Nothing that was acknowledged is lost, whoever else is writing."""

import os
import subprocess
import sys
from collections import Counter

from memorybank.bank import journal as replacing
from memorybank.bank.workspace import find_workspace
from memorybank.bank.writer import locked
from tests.support import chores

FILE = "activeContext.md"
WRITER = """
import sys
from memorybank.cli.main import run

for number in range(10):
    title = f"Writer {sys.argv[1]} entry {number}"
    assert run(["update", title, "-m", f"Body of {title}.", "--risk", f"Risk of {title}"]) == 0
    if int(sys.argv[1]) % 8 == 0 and number % 4 == 1:
        how = ["--fit"] if number == 5 else []
        assert run(["compress", "activeContext", "--budget", "600", *how]) in (0, 1)
"""


def test_160_updates_from_16_processes_with_compressions_among_them(project):
    project.put(FILE, "## Recent Changes\n\n" + chores(30))
    project.put("progress.md", "## Known Issues\n")
    quiet = {"cwd": project.root, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(n)], **quiet) for n in range(16)]
    for writer in writers:
        assert writer.communicate()[1].count(b"Traceback") == writer.returncode == 0
    assert "mb:digest" in project.get(FILE)
    project.mb("restore")
    titles = [f"Writer {writer} entry {number}" for writer in range(16) for number in range(10)]
    expected = [*titles, *(f"Risk of {title}" for title in titles), *(f"Chore {n}" for n in range(30))]
    assert Counter(project.titles()) == Counter(expected)
    assert all(f" - {title}\n\nBody of {title}.\n" in project.get(FILE) for title in titles)


def test_a_held_lock_ends_in_exit_3_with_nothing_written(project):
    project.put(FILE, "text\n")
    with locked(find_workspace(None, project.root)):
        assert "Try again" in project.spawn("update", "One", env={"MB_LOCK_TIMEOUT": "0.1"}, code=3).err
        project.spawn("status")
    assert project.get(FILE) == "text\n"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_an_edit_made_while_mb_plans_is_kept_and_the_plan_redone(project, monkeypatch):
    project.put(FILE, "## Decided\n")
    path, edits = project.put("progress.md", "## Known Issues\n"), ["\nFirst edit.\n", "Second edit.\n"]
    stage = replacing._stage
    monkeypatch.setattr(
        replacing, "_stage", lambda *args: (edits and append(path, edits.pop(0)), stage(*args))
    )
    project.mb("update", "--decision", "One", "--risk", "Two")
    assert project.get("progress.md").startswith("## Known Issues\n\nFirst edit.\nSecond edit.\n")
    assert sorted(project.titles()) == ["One", "Two"]


def test_an_append_at_the_very_last_moment_is_kept(project, monkeypatch):
    path, replace = project.put(FILE, "## Recent Changes\n\n## End\n"), os.replace

    def late(source, target):
        if target == path:
            append(path, "Just in time.\n")
        replace(source, target)

    monkeypatch.setattr(os, "replace", late)
    project.mb("update", "One")
    assert project.get(FILE).endswith(" - One\n\n## End\nJust in time.\n")


def test_an_editor_that_never_rests_ends_in_exit_3(project, monkeypatch):
    path, stage = project.put(FILE, ""), replacing._stage
    monkeypatch.setattr(replacing, "_stage", lambda *args: (append(path, "x"), stage(*args)))
    project.mb("update", "One", code=3)
    assert set(project.get(FILE)) == {"x"} and list(project.bank.iterdir()) == [path]


def test_modes_and_links_are_kept(project):
    real = project.write("docs/active.md", "## Recent Changes\n")
    real.chmod(0o640)
    project.bank.mkdir()
    (project.bank / FILE).symlink_to(real)
    project.mb("update", "One")
    assert (project.bank / FILE).is_symlink() and "One" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
