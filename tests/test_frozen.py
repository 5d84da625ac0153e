"""What format 1 stored. Every later release must open these same bytes, so they are never made anew."""

import shutil

import pytest

from tests.support import REPOSITORY, today

FROZEN = REPOSITORY / "tests/frozen"


@pytest.fixture
def frozen(project):
    shutil.copytree(FROZEN / "project", project.root, dirs_exist_ok=True)
    project.bank = project.root / "notes"
    return project


@pytest.mark.parametrize("compress_again", [False, True])
def test_digests_and_archives_restore_to_the_same_bytes(frozen, compress_again):
    frozen.mb("check")
    if compress_again:
        frozen.mb("compress", "now.md", "--budget", 180)
    frozen.mb("restore")
    for original in (FROZEN / "restored").iterdir():
        assert (frozen.bank / original.name).read_bytes() == original.read_bytes()


def test_ids_dates_closures_and_tombstones_mean_the_same(frozen):
    entries = {entry["id"]: entry for entry in frozen.json("log", "--archived")["entries"]}
    facts = {id: (e["date"], e["archived"], e["closed"], e["spec"], e["by"]) for id, e in entries.items()}
    assert len(facts) == 20
    assert facts[frozen.json("show", "0c00d33c")["id"]] == ("2020-03-01", False, False, "Q-1", "cline")
    assert facts["0bb00e7a"] == ("2020-01-03", True, True, None, None)
    assert facts["7b330def"] == ("2020-02-11", True, False, None, None)
    assert facts["29c38330"] == ("2020-02-19", False, False, None, None)
    assert "Drain the old shard" in frozen.mb("show", "ca25e45b").out
    assert frozen.json("search", "shard 21")["results"][0]["id"] == "93a70671"
    assert "deleted with `mb forget`" in frozen.mb("show", "77793a7d", code=2).err


def test_the_config_applies(frozen):
    status = frozen.json("status")
    assert status["budget"] == 1500
    assert [(f["role"], f["budget"]) for f in status["files"]] == [("activeContext", 600), ("progress", 500)]
    (written,) = frozen.json("update", "New", "--date", "03/04/2020")["written"]
    assert written["section"] == "Journal" and "### 2020-04-03 - New" in frozen.get("now.md")
    context = frozen.json("context", "--reader", "tester")
    assert context["budget"] == 400
    assert "drained shard" in context["text"] and "One queue for all" not in context["text"]


def test_an_old_connection_is_known_and_can_be_removed(frozen):
    assert [host["host"] for host in frozen.json("status")["hosts"]] == ["cursor"]
    frozen.mb("connect", "cursor", "--remove")
    assert not (frozen.root / ".cursor").exists()


@pytest.mark.parametrize(
    ("path", "old", "command"),
    [
        (".mb/config.toml", "version = 1", ["update", "New"]),
        ("notes/now.md", "mb:digest v1", ["restore"]),
        (".mb/archive/7244ab32.md", '"version":1', ["restore"]),
        (".mb/connections.json", '"version": 1', ["connect", "cursor", "--remove"]),
    ],
)
def test_a_newer_format_is_refused_and_left_alone(frozen, path, old, command):
    frozen.write(path, frozen.read(path).replace(old, old.replace("1", "9")))
    before = frozen.snapshot()
    assert "newer than this mb" in frozen.mb(*command, code=2).err
    assert frozen.snapshot() == before


def test_closed_and_edited_text_still_opens(project):
    shutil.copytree(FROZEN / "closed", project.root, dirs_exist_ok=True)
    closings = {}
    for entry in project.json("log", "--archived")["entries"]:
        if entry["closed"]:
            closed = project.json("show", entry["id"])["closed"]
            closings[entry["title"]] = closed["how"], closed["reason"], closed["successor_text"]
    assert closings == {
        "Node 18": ("edited", "End of life", "Node 22"),
        "Jobs wait in Redis.": ("closed", "No queue any more", ""),
        "[ ] Renew the certificate": ("ticked", "Renewed", ""),
        "RSA for tokens": ("closed", "", "EdDSA, for speed"),
        "A slip": ("undone", "`mb update` was taken back", ""),
    }
    assert [result["closed"] for result in project.json("search", "Redis")["results"]] == [True]
    assert not project.warnings() and project.json("review")["total"] == 0


def test_former_ids_keep_their_effect_on_their_own_text_and_have_none_on_other(project):
    shutil.copytree(FROZEN / "former-ids", project.root, dirs_exist_ok=True)
    steps = project.json("log", "--category", "next")["entries"]
    assert {step["spec"]: step["closed"] for step in steps} == {"CART-1": True, "AUTH-2": False}
    assert [finding["code"] for finding in project.json("review")["findings"]] == ["closed"]
    assert "Never restart" in project.mb("show", "671cacd2").out
    assert project.id_of("techContext", "## Rules") in project.mb("close", "671cacd2", code=2).err
    text = project.get("techContext.md") + "\n## Deploy\n\nThe pipeline lists its jobs in a panel.\n" * 9
    project.put("techContext.md", text)
    project.mb("compress", "techContext", "--fit", "--budget", 70)
    project.mb("check", "--repair")
    project.mb("restore")
    assert project.get("techContext.md") == text


@pytest.mark.parametrize(
    "later", [["Run `tar -x` first", "--spec", "A"], ["Run `tar -X` first", "--spec", "B"]]
)
def test_a_closure_of_a_former_id_never_passes_to_a_later_note(project, later):
    note = f"- {today()} - Gotcha: Run `tar -X` first (spec: A)\n"
    closer = f"- {today()} - Done: Not needed (closes 500da4e1: Run `tar -X` first) (spec: A)\n"
    project.put("activeContext.md", f"# Active\n\n## Gotchas\n\n{note}{closer}")
    for words in (later, ["Run `tar -x` first"]):
        project.mb("update", "--gotcha", *words)
    for _ in range(2):
        project.mb("review", "--fix")
    assert note not in project.get("activeContext.md") and len(project.titles("--category", "gotcha")) == 2


def test_the_words_in_a_tombstone_still_find_a_copy_under_another_heading(project):
    shutil.copytree(FROZEN / "forgotten-words", project.root, dirs_exist_ok=True)
    assert "is back in an archive" in project.mb("check", code=1).out
    project.mb("check", "--repair")
    stored = b"".join(project.snapshot().values())
    assert b"marmalade" not in stored and stored.count(b"quince") == 2


def test_a_file_that_a_merge_took_off_a_list_stays_off_it(project):
    shutil.copytree(FROZEN / "merged-list", project.root, dirs_exist_ok=True)
    ferries = project.get("ferries.md")
    project.mb("check")
    project.mb("restore")
    assert project.get("ferries.md") == ferries and "Tidied rope 20" in project.get("tugs.md")
