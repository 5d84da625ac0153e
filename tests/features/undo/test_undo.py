import pytest

from tests.support import chores

START = (
    "# Active Context\n\nKept by the harbour team.\n\n## Decided\n\n- 2025/03/17 - Decision: RSA for tokens\n"
)


@pytest.fixture
def bank(repo):
    repo.put("activeContext.md", START)
    repo.put("progress.md", "# Progress\n\n" + chores(40))
    repo.commit()
    return repo


def test_each_write_is_taken_back_in_turn(bank):
    writes = [
        [
            "update",
            "Login",
            "--decision",
            "EdDSA",
            "--closes",
            bank.id_of("activeContext", "RSA"),
            "--by",
            "ana",
        ],
        ["edit", "activeContext", "--old", "harbour", "--new", "marina"],
        ["compress", "progress", "--budget", 500],
        ["close", bank.id_of("progress", "Chore 3\n")],
        ["edit", "progress", "--old", "queue 5 to", "--new", "topic 5 to"],
        ["update", "--to", "techContext", "--constraint", "Two cores"],
        ["restore"],
    ]
    states = []
    for write in writes:
        states.append((bank.snapshot("memory-bank"), bank.json("context")["text"]))
        bank.mb(*write)
    for write in reversed(writes):
        report = bank.json("undo")
        assert report["write"].startswith(write[0])
        assert (bank.snapshot("memory-bank"), bank.json("context")["text"]) == states.pop()
        assert set(bank.warnings()) <= {"needs-review"}  # the closed decision is still in its file
    assert (report["write"], report["by"]) == ('update "Login"', "ana")
    assert "nothing to undo" in bank.mb("undo", code=2).err


def test_what_it_removes_is_archived_as_closed_and_passes_the_guard(bank):
    (written,) = bank.json("update", "--decision", "Marmalade for tokens")["written"]
    bank.commit()
    assert bank.json("undo")["closed"] == [written["id"]]
    assert [result["closed"] for result in bank.json("search", "marmalade")["results"]] == [True]
    assert bank.json("show", written["id"])["closed"]["how"] == "undone"
    bank.mb("check")


def test_hand_edits_are_kept(bank):
    bank.mb("update", "--decision", "EdDSA")
    bank.put("activeContext.md", bank.get("activeContext.md").replace("harbour", "marina") + "- By hand\n")
    bank.mb("undo")
    assert bank.get("activeContext.md") == START.replace("harbour", "marina") + "- By hand\n"


def test_an_overlapping_hand_edit_or_another_branch_is_a_conflict(bank):
    bank.mb("edit", "activeContext", "--old", "harbour", "--new", "marina")
    bank.git("switch", "-c", "other")
    assert "was on main" in bank.mb("undo", code=3).err
    bank.git("switch", "main")
    bank.put("activeContext.md", START.replace("harbour", "pilot"))
    before = bank.snapshot()
    assert "edited since" in bank.mb("undo", code=3).err
    assert bank.snapshot() == before


def test_a_dry_run_keeps_the_write_and_forget_clears_the_history(bank):
    bank.mb("update", "--decision", "EdDSA")
    for _ in range(2):
        assert "-- " in bank.mb("undo", "--dry-run").out and "EdDSA" in bank.get("activeContext.md")
    bank.mb("forget", bank.id_of("activeContext", "RSA"))
    assert "nothing to undo" in bank.mb("undo", code=2).err


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b"memory-bank/", b"")])
def test_a_record_that_is_cut_short_or_names_a_file_outside_the_bank_is_refused(bank, damage):
    bank.mb("update", "--decision", "EdDSA")
    (record,) = (bank.root / ".mb/local/undo").iterdir()
    record.write_bytes(damage(record.read_bytes()))
    before = bank.snapshot()
    assert "damaged" in bank.mb("undo", code=2).err
    assert bank.snapshot() == before
