"""mb on a pseudo-terminal of 40 columns and 10 rows."""

import contextlib
import os
import shlex
import subprocess
import sys

import pytest
from rich.text import Text

from memorybank.words.display import line_breaks
from tests.support import MB, chores

pty = pytest.importorskip("pty")
PAGER = "import sys; text = sys.stdin.read(); print('paged', text.count('Chore'))"


def on_screen(project, *args, **env):
    screen, terminal = pty.openpty()
    usual = {"TERM": "xterm", "COLUMNS": "40", "LINES": "10", "NO_COLOR": "1", "PYTHONIOENCODING": "utf-8"}
    env = {**os.environ, **usual, "PAGER": shlex.join([sys.executable, "-c", PAGER]), **env}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*MB, *args], cwd=project.root, env=env, **streams) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert process.returncode == 0, shown
    return Text.from_ansi(shown.decode().replace("\r\n", "\n")).plain.rstrip("\n")


@pytest.fixture
def long(project):
    project.put("progress.md", chores(30))
    return project


def test_only_what_is_longer_than_the_screen_is_paged(long):
    assert on_screen(long, "log") == "paged 30"
    assert on_screen(long, "log", "-n", "2").count("Chore") == 2


def test_warnings_follow_the_pager(long):
    long.put("bad.md", b"caf\xe9")
    assert on_screen(long, "log").startswith("paged 30\nwarning: bad.md")


def test_a_pipe_is_neither_paged_nor_wrapped(long):
    env = {"PAGER": "false", "COLUMNS": "20", "LINES": "5"}
    assert len(long.spawn("log", env=env).out.splitlines()) == 30


@pytest.mark.parametrize("env", [{"MB_PAGER": ""}, {"PAGER": "./not-installed"}, {"CLINE_ACTIVE": "true"}])
def test_without_a_pager_all_is_printed(long, env):
    assert on_screen(long, "log", **env).count("Chore") == 30


def test_a_pager_that_is_left_early_is_no_failure(project):
    project.put("progress.md", chores(900))
    assert on_screen(project, "show", "progress", PAGER="true") == ""


def test_context_is_never_paged(long):
    assert "Chore 29" in on_screen(long, "context")


def test_lines_wrap_between_words_and_under_their_text(project):
    project.put("progress.md", "- 2025-03-17: Recalculate the harbourmaster's notifications overnight\n")
    (entry,) = project.json("log")["entries"]
    assert on_screen(project, "log").split("\n") == [
        f"{entry['id']} 2025-03-17 Recalculate the",
        "         harbourmaster's notifications",
        "         overnight  (progress.md:1)",
    ]
    assert "\n" not in on_screen(project, "log", CLINE_ACTIVE="true")


def test_a_word_that_no_row_holds_stays_whole_and_wide_letters_count_double():
    assert line_breaks("  a/very/long/path is here", 10, 2) == [19]
    assert line_breaks("認証の 仕組み", 12, 0) == [4]
    assert line_breaks("認証の 仕組み", 13, 0) == []
