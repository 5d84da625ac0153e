"""Two banks with one root share `.mb/forgotten/`, and each forgets only for itself."""

import pytest

from tests.support import chores

OTHER = ("--bank", "cline_docs")
GOTCHA = "The marmalade server reboots"


@pytest.fixture
def banks(repo):
    """Each has an archive, which is how the other knows of it."""
    for folder in ("memory-bank", "cline_docs"):
        repo.write(f"{folder}/progress.md", "## Recent Changes\n\n" + chores(20))
        repo.write(f"{folder}/activeContext.md", "# Active\n")
        repo.mb("compress", "--budget", 500, "--bank", folder)
    repo.commit()
    return repo


def write(project, *bank):
    return project.json("update", "--gotcha", GOTCHA, *bank)["written"][0]["id"]


def is_forgotten(project, id, *bank):
    return "deleted with `mb forget`" in project.mb("show", id, *bank, code=None).err


def test_a_commits_note_stays_in_the_bank_that_is_spared(banks):
    banks.commit(f"Work\n\n## Context (AI-Developer Memory)\n- Gotcha: {GOTCHA}")
    id = banks.json("search", "marmalade")["results"][0]["id"]
    banks.mb("forget", id)
    assert GOTCHA not in banks.mb("search", "marmalade", code=None).out
    assert GOTCHA in banks.mb("search", "marmalade", *OTHER).out


def test_writing_it_in_the_spared_bank_lifts_no_tombstone(banks):
    banks.mb("forget", id := write(banks))
    assert write(banks, *OTHER) == id
    assert is_forgotten(banks, id)


def test_forgetting_it_in_the_second_bank_leaves_it_forgotten_in_the_first(banks):
    id = write(banks)
    write(banks, *OTHER)
    banks.mb("forget", id)
    banks.mb("forget", id, *OTHER)
    assert is_forgotten(banks, id) and is_forgotten(banks, id, *OTHER)


def test_what_both_forgot_is_remembered_by_one_at_a_time(banks):
    id = write(banks)
    write(banks, *OTHER)
    for bank in ((), OTHER):
        banks.mb("forget", id, *bank)
    write(banks)
    assert not is_forgotten(banks, id) and is_forgotten(banks, id, *OTHER)
    write(banks, *OTHER)
    assert not is_forgotten(banks, id, *OTHER)
    assert not (banks.root / ".mb/forgotten" / id).exists()


def test_the_guard_still_guards_it_in_the_spared_bank(banks):
    id = write(banks)
    write(banks, *OTHER)
    banks.commit()
    banks.mb("forget", id)
    banks.git("checkout", "HEAD~", "--", "cline_docs")
    banks.git("add", "--all")
    for flags in ((), ("--staged",)):
        banks.mb("check", *flags)
        assert id in banks.mb("check", *flags, *OTHER, code=1).out


def test_a_file_browsers_litter_among_the_tombstones_stops_no_command(banks):
    banks.mb("forget", id := write(banks))
    banks.write(".mb/forgotten/.DS_Store", b"\0\0\0\1Bud1\xff\0\0\0")
    banks.mb("status")
    assert is_forgotten(banks, id)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("words", ["Walrus", "door code"])
def test_each_bank_forgets_its_own_copy_when_it_is_asked(repo, compressed, words):
    text = f"# Log\n\n### 2019-01-01 - Walrus\n\n- The door code is on the wall\n\n{chores(40)}"
    names = ("memory-bank", "cline_docs")
    for name in names:
        repo.write(f"{name}/progress.md", text)
    id = repo.id_of("progress", words)
    for name in names if compressed else ():
        repo.mb("compress", "--budget", 300, "--bank", name)
    for name in names:
        repo.mb("check", "--only", "damage", "--bank", name)
        assert "door code" in repo.mb("search", "door code", "--bank", name).out
        repo.mb("forget", id, "--bank", name)
        assert "door code" not in repo.mb("search", "door code", "--bank", name).out
    assert b"door code" not in b"".join(repo.snapshot().values())
