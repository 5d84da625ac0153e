"""What `--fit` stored in versions 2 and 3 of the archive. These bytes must open in every later release."""

import shutil

import pytest

from tests.support import REPOSITORY

FROZEN = REPOSITORY / "tests/frozen/fitted"


@pytest.fixture
def frozen(project):
    shutil.copytree(FROZEN / "project", project.root, dirs_exist_ok=True)
    return project


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.md")}


@pytest.mark.parametrize("fit_again", [False, True])
def test_thinned_text_digests_and_whole_files_restore_to_the_same_bytes(frozen, fit_again):
    frozen.mb("check")
    if fit_again:
        frozen.mb("compress", "--fit", "--budget", 400)
    frozen.mb("restore")
    assert files_in(frozen.bank) == files_in(FROZEN / "restored")


def test_version_3_restores_to_the_same_bytes(project):
    shutil.copytree(FROZEN.with_name("version-3") / "project", project.root, dirs_exist_ok=True)
    project.mb("check")
    assert "Errand 3" in project.titles("--archived")
    project.mb("restore")
    assert files_in(project.bank) == files_in(FROZEN.with_name("version-3") / "restored")


def test_an_old_archive_that_forget_writes_again_restores_the_rest(frozen):
    frozen.mb("forget", "ef140727")
    assert any(b'"from":2' in data for data in frozen.snapshot(".mb/archive").values())
    frozen.mb("restore")
    restored, expected = files_in(frozen.bank), files_in(FROZEN / "restored")
    (changed,) = [path for path in expected if restored[path] != expected[path]]
    lost = set(expected[changed].splitlines()) - set(restored[changed].splitlines())
    assert len(lost) == 1 and b"The list screen 2" in lost.pop()


@pytest.mark.parametrize(
    ("id", "words"),
    [
        ("9432eee9", "The billing service"),
        ("ca14dc6c", "- Same"),
        ("ef140727", "The list screen 2"),
        ("349e275d", "The idea screen 2"),
        ("7b13b588", "# An idea"),
    ],
)
def test_the_ids_of_blocks_and_files_name_the_same_text(frozen, id, words):
    assert words in frozen.mb("show", id).out


def test_a_digest_line_still_knows_its_source(frozen):
    (outage,) = [entry for entry in frozen.json("log", "--archived")["entries"] if entry["title"] == "Outage"]
    frozen.mb("forget", outage["id"])
    assert "disk was full" not in frozen.get("progress.md") and "Chore 20" in frozen.get("progress.md")


def test_the_file_on_demand_is_not_live(frozen):
    assert [file["path"] for file in frozen.json("status")["files"] if not file["live"]] == [
        "reference/api.md"
    ]
