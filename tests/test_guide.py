"""Type the guide's commands, in one shell, and hold each to the output that the guide shows."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import REPOSITORY, Project

NEXT = "--- next command ---"


def steps():
    """Each command, with the output that is shown below it."""
    page = (REPOSITORY / "docs/guide.md").read_text(encoding="utf-8")
    typed = "".join(re.findall(r"(?s)```console\n(.*?)```", page))
    return [tuple(step.split("\n", 1)) for step in re.split(r"(?m)^\$ ", typed)[1:]]


def pattern_of(shown):
    """`…` stands for any text, and on a line of its own for any lines or none."""
    parts = re.split(r"(?m)^…\n|…", shown)
    return "(?s)" + ".*".join(map(re.escape, parts))


@pytest.mark.skipif(os.name != "posix", reason="the guide is written for a POSIX shell")
def test_the_guide_can_be_followed(tmp_path):
    checkout = tmp_path / "checkout"
    shutil.copytree(REPOSITORY / "examples", checkout / "examples")
    script = "".join(f"{{ {command}; }} 2>&1 || exit\necho '{NEXT}'\n" for command, _ in steps())
    done = subprocess.run(
        ["sh", "-c", script], cwd=checkout, input="", capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stdout
    for (command, shown), printed in zip(steps(), done.stdout.split(f"{NEXT}\n")[:-1], strict=True):
        assert re.fullmatch(pattern_of(shown), printed), (command, printed)

    project = Project(tmp_path / "tidewatch")
    told = project.mb("context").out
    assert "PostgreSQL 17" in told and "inwards to ten minutes" in told and "battery saver" in told
    assert "- PostgreSQL 16" not in told and "never adds water" not in told and "by SMS" not in told
    assert project.git("status", "--short") == ""
