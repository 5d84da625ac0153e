"""The wheel, the tour and the docs: what a new user meets."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile

import pytest

import memorybank
from tests.support import REPOSITORY, chores
from tests.test_guide import pattern_of

OFFLINE = """
import sys

def no_network(event, args):
    assert not event.startswith("socket."), event

sys.addaudithook(no_network)
sys.path.insert(0, sys.argv[1])
import memorybank.__main__

assert memorybank.__file__.startswith(sys.argv.pop(1))
memorybank.__main__.main()
"""
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_wheel_does_the_main_job_offline_and_outside_the_checkout(project, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("memorybank_cli-*.whl")
    with zipfile.ZipFile(wheel) as contents:
        contents.extractall(site := tmp_path / "site")
    assert (site / "memorybank/tokenizer/LICENSE").is_file()
    assert "mb = memorybank.__main__:main" in next(site.glob("*.dist-info/entry_points.txt")).read_text()

    project.put("progress.md", chores(100))
    for command in (["init"], ["update", "One"], ["status"], ["compress"], ["check"]):
        subprocess.run([sys.executable, "-c", OFFLINE, site, *command], cwd=project.root, check=True)
    assert "mb:digest" in project.get("progress.md") and "mb update" in project.read("AGENTS.md")


def test_the_tour_runs_and_leaves_the_example_as_it_was():
    example = REPOSITORY / "examples/tidewatch"
    before = {path: path.read_bytes() for path in example.rglob("*.md")}
    tour = subprocess.run(
        [sys.executable, REPOSITORY / "examples/tour.py"], capture_output=True, encoding="utf-8", check=True
    )
    for shown in ("over its budget of 1,200", "Wrote Gotcha note", "local time with no offset", "passes"):
        assert shown in tour.stdout
    assert {path: path.read_bytes() for path in example.rglob("*.md")} == before


def test_the_readme_shows_what_distilling_the_example_really_does(project):
    shutil.copytree(REPOSITORY / "examples/tidewatch", project.root, dirs_exist_ok=True)
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    before, run, after = re.findall(r"```\w+\n(.*?)```", readme, re.DOTALL)[:3]
    assert before in project.get("progress.md")

    printed = "$ mb distill progress\n" + project.mb("distill", "progress").out
    shutil.copytree(REPOSITORY / "examples/tidewatch-draft", project.root / ".mb/draft", dirs_exist_ok=True)
    printed += "$ mb distill --apply\n" + project.mb("distill", "--apply").out
    assert re.fullmatch(pattern_of(run), printed)
    assert after in project.get("progress.md") and before not in project.get("progress.md")

    project.mb("undo")
    fitted = re.search(r"progress.md: 1,780 → (\S+)", project.mb("compress", "--fit").out)[1]
    assert f"same file to {fitted} tokens" in " ".join(readme.split())


def test_version_and_completion(project):
    assert project.spawn("--version").out == f"mb {memorybank.__version__}\n"
    typed = {"_MB_COMPLETE": "complete_bash", "COMP_WORDS": "mb update --dec", "COMP_CWORD": "2"}
    assert project.spawn(env=typed).out == "--decision\n"


def test_the_generated_docs_have_not_drifted():
    generate = runpy.run_path(str(REPOSITORY / "docs/generate.py"))
    mend = "run: python docs/generate.py"
    assert (REPOSITORY / "docs/commands.md").read_text(encoding="utf-8") == generate["command_reference"](), (
        mend
    )
    if os.name == "posix":
        words = re.compile(r">([^<]+)</text>").findall
        assert words((REPOSITORY / "docs/status.svg").read_text(encoding="utf-8")) == words(
            generate["status_picture"]()
        ), mend


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
