import shutil
import subprocess
import sys

import pytest

from memorybank.bank.bank import Bank, open_workspace
from memorybank.features.problems.store import load_problems, problem_warnings, problems_key
from tests.support import REPOSITORY

DONE, MERGED, TOLD = "31d1aa36", "8c6856b1", "c847252b"


@pytest.fixture
def frozen(project):
    """Events as format 1 stored them. Every later release must read these same bytes."""
    shutil.copytree(REPOSITORY / "tests/frozen/problems", project.root / ".mb/problems")
    project.put("progress.md", "# Progress\n")
    return project


def bank(project):
    return Bank(open_workspace(cwd=project.root))


def states(project):
    return {problem.id: problem.state for problem in load_problems(bank(project))}


def file(project, id, name):
    (found,) = (project.root / ".mb/problems" / id).glob(f"{name}-*.md")
    return found


def test_the_frozen_sample_opens_the_same_cold_and_warm(frozen):
    for _ in range(2):
        assert states(frozen) == {DONE: "VERIFIED", MERGED: "FIX_CANDIDATE", TOLD: "VERIFIED"}
        report = frozen.json("problem", "show", DONE)
        assert (report["title"], report["version"]) == ("Totals are a cent short", "7-95c423")
        assert [(e["type"], e["by"], e["exit_status"]) for e in report["events"]] == [
            ("START", "cline", None),
            ("VERIFICATION", "cline", 1),
            ("DEAD_END", "cline", None),
            ("FIX", "claude", None),
            ("VERIFICATION", "claude", 0),
            ("STATE", "claude", None),
            ("STATE", "claude", None),
        ]
        assert [frozen.json("problem", "show", id)["reported"] for id in (DONE, TOLD)] == [False, True]
        assert list(problem_warnings(bank(frozen))) == []


def test_line_ends_formatters_and_mended_words_change_no_state(frozen):
    before, key = states(frozen), problems_key(bank(frozen).workspace)
    for path in (frozen.root / ".mb/problems").rglob("*.md"):
        text = path.read_text("utf-8").replace("time: '", 'time: "').replace(":00'\n", ':00"\n')
        text = text.replace("\n- ", "\n  - ").replace("cent short", "cent out")
        path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert states(frozen) == before
    assert frozen.json("problem", "show", DONE)["title"] == "Totals are a cent out"
    assert problems_key(bank(frozen).workspace) != key


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "not that of an event"),
        (lambda data: data[:40], "not that of an event"),
        (lambda data: b"\xff" + data, "not UTF-8"),
        (lambda data: data.replace(b"DEAD_END", b"ATTEMPT"), "was edited"),
        (lambda data: data.replace(b"by: cline", b"by: [a, b]"), "not that of an event"),
        (lambda data: b"---\nformat: 1\nx: " + b"[" * 700 + b"\n---\n", "not that of an event"),
        (lambda data: data + b"x" * 2**21, "over 2 MB"),
        (lambda data: data.replace(b"format: 1", b"format: 2"), "newer than this mb reads"),
    ],
)
def test_an_unreadable_event_is_a_warning_and_rules_out_verified(frozen, damage, cause):
    assert states(frozen)[DONE] == "VERIFIED"
    path = file(frozen, DONE, "0003")
    path.write_bytes(damage(path.read_bytes()))
    assert states(frozen) == {DONE: "FIX_CANDIDATE", MERGED: "FIX_CANDIDATE", TOLD: "VERIFIED"}
    (warning,) = problem_warnings(bank(frozen))
    assert cause in warning.message and path.name in warning.message
    assert cause in frozen.mb("check", "--only", "damage", code=1).out
    newer = "newer" in cause
    frozen.mb("problem", "verify", DONE, "--", "git", "--version", code=2 if newer else 0)
    assert cause in frozen.mb("problem", "set", DONE, "VERIFIED", code=2 if newer else 1).err


def test_a_missing_event_counts_as_a_doubt_until_the_next_pass(frozen):
    frozen.mb("problem", "verify", MERGED, "--", "git", "--version")
    failure = frozen.json("problem", "verify", MERGED, "--reported", "fail", "-m", "No")["event"]
    frozen.mb("problem", "add", MERGED, "ATTEMPT", "More")
    (frozen.root / failure["path"]).unlink()
    assert [warning.code for warning in problem_warnings(bank(frozen))] == ["missing-event"]
    assert "events are missing" in frozen.mb("problem", "set", MERGED, "VERIFIED", code=1).err
    frozen.mb("problem", "verify", MERGED, "--", "git", "--version")
    frozen.mb("problem", "set", MERGED, "VERIFIED")


@pytest.mark.parametrize("linked", [".mb/problems", f".mb/problems/{DONE}", f".mb/problems/{DONE}/0001*"])
def test_links_are_not_followed(frozen, tmp_path, linked):
    (path,) = frozen.root.glob(linked)
    outside = path.rename(tmp_path / path.name)
    try:
        path.symlink_to(outside)
    except OSError:
        pytest.skip("links cannot be made here")
    before = sorted(outside.rglob("*"))
    assert "Totals" not in frozen.mb("problem", "list").out
    assert "link" in next(problem_warnings(bank(frozen))).message
    frozen.mb("problem", "add", DONE, "ATTEMPT", "More", code=None)
    frozen.mb("problem", "start", "Another", code=None)
    assert sorted(outside.rglob("*")) == before


def test_a_warm_read_imports_no_parser(frozen):
    script = (
        "import sys\n"
        "from memorybank.bank.bank import open_workspace\n"
        "from memorybank.features.problems.store import Bank, load_problems\n"
        "print(len(load_problems(Bank(open_workspace()))), {'yaml', 'frontmatter'} & set(sys.modules))"
    )
    cold, warm = (subprocess.check_output([sys.executable, "-c", script], cwd=frozen.root) for _ in range(2))
    assert b"yaml" in cold and warm.strip() == b"3 set()"
