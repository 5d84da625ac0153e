import random

import pytest

from tests.support import IS_LONG_RUN, Project, chores, today

NOTES = """# Active Context

## Next Steps

- [ ] Renew the certificate
- Move the queue
  - after the freeze

## Old Design

Jobs wait in marmalade jars.

### Jars

Each holds ten.

## Decided

- 2025/03/17 - Decision: RSA for tokens
"""


@pytest.fixture
def notes(repo):
    repo.put("activeContext.md", NOTES)
    repo.commit()
    return repo


def open_titles(project):
    return [entry["title"] for entry in project.json("log")["entries"] if not entry["closed"]]


@pytest.mark.parametrize(
    ("named", "old", "new"),
    [
        ("Renew", "[ ]", "[x]"),
        ("Move the", "- Move the queue\n  - after the freeze\n", ""),
        ("after the", "  - after the freeze\n", ""),
        ("Jobs wait", "Jobs wait in marmalade jars.\n\n", ""),
        (
            "Old Design",
            "## Old Design\n\nJobs wait in marmalade jars.\n\n### Jars\n\nEach holds ten.\n\n",
            "",
        ),
        ("RSA", "\n- 2025/03/17 - Decision: RSA for tokens\n", ""),
    ],
)
def test_a_task_is_ticked_and_any_other_block_leaves(notes, named, old, new):
    id = notes.id_of("activeContext", named)
    notes.mb("close", id, "-m", "No longer so")
    assert notes.get("activeContext.md") == NOTES.replace(old, new)
    closed = notes.json("show", id)["closed"]
    assert (closed["date"], closed["reason"]) == (today(), "No longer so")
    notes.mb("check")
    notes.git("add", "--all")
    notes.mb("check", "--staged")


def test_a_block_in_a_closed_section_is_found_and_closing_again_is_harmless(notes):
    section, inner = (notes.id_of("activeContext", words) for words in ("Old Design", "Each holds"))
    notes.mb("close", section, inner)
    assert notes.json("show", inner)["closed"]["how"] == "closed"
    assert [(r["closed"], r["block"]) for r in notes.json("search", "holds ten")["results"]] == [
        (True, inner)
    ]
    assert notes.json("close", section)["already"] == [section]
    assert "was closed on" in notes.mb("edit", section, "-m", "x", code=2).err


def test_one_unknown_id_closes_nothing(notes):
    before = notes.snapshot()
    assert "0123abcd" in notes.mb("close", notes.id_of("activeContext", "RSA"), "0123abcd", code=2).err
    assert notes.snapshot() == before


def test_the_guard_still_sees_a_loss_beside_a_closure_and_an_unstaged_archive(notes):
    notes.mb("close", notes.id_of("activeContext", "RSA"))
    notes.git("add", "memory-bank")
    assert (
        "RSA for tokens"
        in notes.mb("check", "--staged", code=1).err + notes.mb("check", "--staged", code=1).out
    )
    notes.mb("update", "--decision", "RSA for tokens", "--date", "2025-03-17")
    notes.commit()
    notes.put("activeContext.md", NOTES.rpartition("- 2025")[0])
    assert [lost["title"] for lost in notes.json("check", code=1)["lost"]] == ["RSA for tokens"]


def test_the_same_words_written_again_are_open_and_can_be_closed_again(notes):
    id = notes.id_of("activeContext", "RSA")
    for _ in range(2):
        notes.mb("close", id)
        assert "RSA" not in notes.mb("context").out
        notes.mb("update", "--decision", "RSA for tokens")
        assert open_titles(notes) == ["RSA for tokens"] and not notes.json("show", id)["closed"]
    notes.mb("update", "--decision", "EdDSA", "--closes", id)
    assert open_titles(notes) == ["EdDSA"]


@pytest.mark.parametrize("change", [["close"], ["edit", "--message=- 2025/04/01 - Decision: Ed448"]])
def test_what_a_block_closed_stays_closed(notes, change):
    old = notes.id_of("activeContext", "RSA")
    new = notes.json("update", "--decision", "EdDSA", "--closes", old)["written"][0]["id"]
    notes.mb(*change, new)
    assert "RSA for tokens" not in open_titles(notes)
    assert f"Replaced by {new}: EdDSA" in notes.mb("show", old).out


def test_a_closed_note_stays_closed_when_it_is_edited_and_its_closure_matches_when_it_leaves(notes):
    old = notes.id_of("activeContext", "RSA")
    notes.mb("update", "--decision", "EdDSA", "--closes", old)
    edited = notes.json("edit", old, "-m", "Keys of 2,048 bits")["id"]
    assert open_titles(notes) == ["EdDSA"]
    notes.mb("close", edited)
    assert open_titles(notes) == ["EdDSA"] and not notes.warnings()


def test_closing_a_plan_does_not_revive_the_one_before(notes):
    notes.mb("update", "First", "--phase", "plan")
    notes.mb("close", notes.json("update", "Second", "--phase", "plan")["written"][0]["id"])
    assert open_titles(notes) == ["RSA for tokens"]
    notes.mb("update", "Third", "--phase", "plan")
    assert open_titles(notes) == ["Third", "RSA for tokens"]


def test_a_note_that_only_a_commit_holds_can_be_closed(notes):
    notes.commit("Add jars\n\n## Context (AI-Developer Memory)\n- Decision: Lids are glass")
    (id,) = (entry["id"] for entry in notes.json("log")["entries"] if entry["file"].startswith("git:"))
    notes.mb("close", id)
    assert "Lids" not in notes.mb("context").out and notes.json("show", id)["closed"]


RULE = "### 2019-05-01 - Queue\n\nWe must never run more than 4 workers, because marmalade starves.\n\n"


def test_an_archived_entry_leaves_its_digest(repo):
    repo.put("progress.md", "# Log\n\n" + RULE + chores(40))
    id = repo.id_of("progress", "Queue")
    repo.mb("compress", "progress", "--budget", 500)
    repo.commit()
    assert "marmalade" in repo.get("progress.md")
    assert "is a digest" in repo.mb("close", repo.id_of("progress", "mb:digest"), code=2).err
    repo.mb("close", id)
    assert "marmalade" not in repo.get("progress.md") and "2019" not in repo.get("progress.md")
    assert not repo.warnings()
    repo.mb("restore")
    assert repo.get("progress.md") == "# Log\n\n" + chores(40)


@pytest.mark.parametrize("archived_first", [False, True])
@pytest.mark.parametrize("is_dated", [True, False])
def test_a_merge_with_a_branch_that_compressed_does_not_revive_it(repo, archived_first, is_dated):
    parts = "".join(
        f"## Part {n}\n\nRenamed widget{n} and tidied its imports in the panel.\n\n" for n in range(60)
    )
    rule, rest = (RULE, chores(40)) if is_dated else ("Keep marmalade cold.\n\n", parts)
    head = "# Log\n\n" if is_dated else "# Log\n\n## Start\n\nRenamed the first widget.\n\n"
    repo.put("progress.md", head + rule + rest)
    repo.mb("connect", "git")
    id = repo.id_of("progress", "Queue" if is_dated else "marmalade")
    if archived_first:
        repo.mb("compress", "progress", "--undated", "--budget", 800)
    repo.commit()
    repo.git("switch", "-c", "other")
    repo.mb("compress", "progress", "--undated", "--budget", 500)
    repo.commit()
    repo.git("switch", "main")
    repo.mb("close", id)
    repo.commit()
    repo.git("merge", "other", code=None)
    if "<<<<<<<" in repo.get("progress.md"):  # one side changed what the other archived
        assert not is_dated
        repo.git("checkout", "--theirs", "memory-bank/progress.md")
    assert "marmalade" not in repo.mb("context", "--task", "marmalade").out
    assert repo.json("show", id)["closed"]
    repo.mb("restore")
    assert repo.get("progress.md").split() == (head + rest).split()


def test_edits_and_closures_of_two_branches_merge(notes):
    notes.mb("connect", "git")
    notes.commit()
    notes.git("switch", "-c", "other")
    notes.mb("close", notes.id_of("activeContext", "RSA"), notes.id_of("activeContext", "Renew"))
    notes.commit()
    notes.git("switch", "main")
    notes.mb("edit", "activeContext", "--old", "marmalade", "--new", "honey")
    notes.mb("update", "--decision", "Lids are glass", "--date", "2025-04-01")
    notes.commit()
    notes.git("merge", "other")
    expected = NOTES.replace("[ ]", "[x]").replace("marmalade", "honey")
    assert notes.get("activeContext.md") == expected.replace("03/17", "04/01").replace(
        "RSA for tokens", "Lids are glass"
    )
    notes.mb("check", "--base", "main~2")


@pytest.mark.parametrize("which", ["old", "new"])
@pytest.mark.parametrize("named", ["Jobs wait", "RSA"])
def test_forget_reaches_edited_text(notes, named, which):
    ids = {"old": notes.id_of("activeContext", named)}
    text = "Jobs wait in glass marmalade jars." if named == "Jobs wait" else "RSA for all tokens"
    ids["new"] = notes.json("edit", ids["old"], "-m", text)["id"]
    notes.mb("forget", ids[which])
    holders = [
        p
        for p in notes.root.rglob("*")
        if p.is_file() and ".git" not in p.parts and named.encode() in p.read_bytes()
    ]
    assert holders == ([notes.bank / "activeContext.md"] if which == "old" else [])
    notes.mb("check")


@pytest.mark.parametrize("seed", range(6 if IS_LONG_RUN else 3))
def test_compress_and_restore_at_any_point_change_nothing_in_the_end(tmp_path, seed):
    chance = random.Random(seed)
    plain, compressed = Project(tmp_path / "plain"), Project(tmp_path / "compressed")
    text = (
        "# Log\n\n## Recent Changes\n\n" + chores(15) + "## Notes\n\nKept by hand.\n\n" + chores(15, first=15)
    )
    for project in (plain, compressed):
        project.put("progress.md", text)
    for step, n in enumerate(chance.sample(range(29), 8)):
        compressed.mb(
            *chance.choice([["restore"], *[["compress", "--budget", 900 - 60 * step]] * 3]), code=None
        )
        entry, body = (plain.id_of("progress", words) for words in (f"- Chore {n}\n", f"queue {n} to"))
        command = chance.choice(
            [
                ["close", entry],
                ["close", body],
                ["edit", entry, "-m", f"Rewritten {n}."],
                ["edit", "progress", "--old", f"queue {n} to", "--new", f"topic {n} to"],
                ["edit", "progress", "--section", "Notes", "--old", "hand", "--new", f"{n} hand"],
            ]
        )
        for project in (plain, compressed):
            project.mb(*command)
        assert "orphaned-archive" not in compressed.warnings()
    compressed.mb("restore")
    assert compressed.get("progress.md") == plain.get("progress.md") != text


FACT = "Uploads must stay under two megabytes, or the marmalade proxy drops them."


@pytest.fixture
def fitted(repo):
    """One copy of FACT stays live, and the other is archived as its duplicate."""
    parts = "".join(
        f"## Part {n}\n\nWidget{n} sits in the panel folder, beside its tests.\n\n" for n in range(60)
    )
    repo.put("productContext.md", f"# Tech\n\n## Constraints\n\n- {FACT}\n")
    repo.put("systemPatterns.md", f"# Harbour\n\n{parts}## Constraints\n\n- {FACT}\n- They are resized.\n")
    repo.put("side.md", "# Side\n\n" + parts.replace("Widget", "Gadget"))
    before = repo.snapshot("memory-bank")
    repo.mb("compress", "--fit", "--budget", 200)
    repo.commit()
    assert (repo.get("productContext.md") + repo.get("systemPatterns.md")).count(FACT) == 1
    return {name.removeprefix("memory-bank/"): data.decode() for name, data in before.items()}


@pytest.mark.parametrize("file", ["productContext.md", "systemPatterns.md"])
def test_an_edit_of_one_duplicate_leaves_the_other_as_it_would_uncompressed(repo, fitted, file):
    repo.mb("edit", file, "--old", "two", "--new", "five")
    repo.mb("check", "--only", "loss")
    repo.mb("restore")
    assert {name: repo.get(name) for name in fitted} == fitted | {file: fitted[file].replace("two", "five")}


def test_thinned_text_and_that_of_an_archived_file_can_be_closed(repo, fitted):
    results = [repo.json("search", word)["results"][0] for word in ("Widget41", "Gadget41")]
    assert all(result["archived"] for result in results)
    repo.mb("close", *(result["block"] for result in results))
    repo.mb("edit", "systemPatterns", "--old", "Widget42", "--new", "Sprocket42")
    repo.mb("check", "--only", "loss")
    assert repo.json("show", results[1]["block"])["closed"] and "orphaned-archive" not in repo.warnings()
    repo.mb("restore")
    for name, thing in (("systemPatterns.md", "Widget"), ("side.md", "Gadget")):
        expected = fitted[name].replace(f"{thing}41 sits in the panel folder, beside its tests.\n\n", "")
        assert repo.get(name) == expected.replace("Widget42", "Sprocket42")


@pytest.mark.parametrize("command", ["close", "forget"])
def test_a_pin_goes_with_its_block(project, command):
    project.put("techContext.md", "# Tech\n\n<!-- mb:pin -->\nReply in a day.\n\nThe sky is blue.\n")
    project.mb(command, project.id_of("techContext", "Reply"))
    assert project.get("techContext.md") == "# Tech\n\nThe sky is blue.\n"
