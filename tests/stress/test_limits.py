"""Input beyond the limits is refused by name, and awkward input within them is read."""

import os
import subprocess
import sys

import pytest

from tests.support import MB, chores, tokens

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
MEGABYTE = 2**20


def capped(project, *args, seconds=10, program=MB):
    """Run mb with 1 GB of memory, and so much CPU time that only a blow-up would use it."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MEGABYTE,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    done = subprocess.run(
        [*program, *args], cwd=project.root, preexec_fn=limit, capture_output=True, text=True, check=False
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def sparse(path, size):
    os.truncate(path, size)


def test_a_file_over_10_mb_is_named_and_the_rest_still_works(project):
    project.put("progress.md", chores(2))
    sparse(project.put("activeContext.md", ""), 4096 * MEGABYTE)
    status, update = capped(project, "status"), capped(project, "update", "One")
    assert status.returncode == 0 and "activeContext.md is over the limit of 10 MB" in status.stdout
    assert update.returncode == 2 and "activeContext.md is over the limit of 10 MB" in update.stderr
    assert project.titles() == ["Chore 1", "Chore 0"]


@pytest.mark.parametrize(("files", "size", "limit"), [(5001, 1, "5,000 files"), (12, 9 * MEGABYTE, "100 MB")])
def test_a_bank_over_its_limits_is_refused(project, files, size, limit):
    for number in range(files):
        sparse(project.put(f"{number}.md", ""), size)
    done = capped(project, "status")
    assert done.returncode == 2 and f"over the limit of {limit}" in done.stderr


def test_an_endless_body_is_refused(project):
    project.put("activeContext.md", "")
    done = capped(project, "update", "One", "-F", "/dev/zero")
    assert done.returncode == 2 and "limit of 1 MB" in done.stderr


AWKWARD = {
    "quotes": ">" * 100_000 + " deep\n",
    "lists": "".join(" " * (2 * depth) + "- deeper\n" for depth in range(600)),
    "one bullet line": "- " * 100_000 + "x\n",
    "word": "a" * 400_000 + "\n",
    "spaces": "a" + " " * 2_100_000 + "b\n",
    "brackets": "- " + "[(" * 100_000 + "2025-03-17\n",
    "links": "[a](" * 100_000 + "\n",
    "ticks": "### " + "`a " * 100_000 + "(2025-03-17)\n",
    "dates": "- " + "2025-03-17 " * 40_000 + "\n",
    "sentences": "### 2019-01-01 - Long\n\n" + "(It failed. " * 30_000 + "\n",
    "cjk": "認証" * 100_000 + "\n",
    "markers": "<!-- mb:digest v1 x -->\n" * 5_000,
}
READ_AND_COMPRESS = """
import gc
from memorybank.cli import main, output

gc.set_threshold(200_000)
output.prepare_streams()
for command in (["status"], ["context"], ["search", "queue"]):
    assert main.run(command) == 0, command
assert main.run(["compress", "--undated"]) in (0, 1)
"""
"""The four share one process and its limits, so that the tokenizer is loaded once."""


@pytest.mark.parametrize("name", AWKWARD)
def test_deep_nesting_and_huge_lines_within_the_limits(project, name):
    project.put("activeContext.md", text := f"## Recent Changes\n\n{AWKWARD[name]}\n{chores(20)}")
    assert capped(project, READ_AND_COMPRESS, seconds=30, program=[sys.executable, "-c"]).returncode == 0
    if name != "markers":
        project.mb("restore")
    assert project.get("activeContext.md") == text
    assert name == "spaces" or project.json("status")["tokens"] == tokens(text)
    assert capped(project, "update", "One", seconds=30).returncode == 0
