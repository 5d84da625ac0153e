import codecs
import shlex
import sys

import pytest

import memorybank
from memorybank.cli import composing
from tests.support import chores, today

TECH = """# Tech

## Stack

- Node 18
  - from nodesource
- Redis for the queue

## Limits

Uploads are at most 2 MB.
They go to S3.

| Plan | Quota |
|------|-------|
| Free | 1 GB  |

## Decided

- 2025/03/17 - Decision: RSA for tokens (spec: AUTH-2; by: cline)

### 2025/03/18 - Token refresh

Tokens rotate daily.

- Logout is missing.
"""


@pytest.fixture
def tech(project):
    project.put("techContext.md", TECH)
    return project


@pytest.mark.parametrize(
    ("named", "text", "old", "new"),
    [
        ("- Node 18", "Node 22", "Node 18", "Node 22"),
        ("- Node 18", "- Bun", "- Node 18\n  - from nodesource", "- Bun"),
        ("from nodesource", "- from nvm", "from nodesource", "from nvm"),
        ("from nodesource", "from nvm,\npinned", "from nodesource", "from nvm,\n    pinned"),
        ("Uploads are", "None.", "Uploads are at most 2 MB.\nThey go to S3.", "None."),
        ("| Free", "Free | 5 GB", "| Free | 1 GB  |", "| Free | 5 GB |"),
        ("## Stack", "Go.", "- Node 18\n  - from nodesource\n- Redis for the queue", "Go."),
        (
            "## Stack",
            "## Tools\n\nGo.",
            "Stack\n\n- Node 18\n  - from nodesource\n- Redis for the queue",
            "Tools\n\nGo.",
        ),
        ("RSA for", "EdDSA for tokens", "RSA", "EdDSA"),
        ("RSA for", "Constraint: RSA for tokens", "Decision", "Constraint"),
        ("Token refresh", "Hourly.", "Tokens rotate daily.\n\n- Logout is missing.", "Hourly."),
        ("Logout is", "Logout works.", "is missing", "works"),
    ],
)
def test_a_block_is_replaced_and_no_other_byte_changes(tech, named, text, old, new):
    report = tech.json("edit", tech.id_of("techContext", named), f"--message={text}")
    assert tech.get("techContext.md") == TECH.replace(old, new)
    assert not tech.json("show", report["id"])["closed"]
    first_old_word = old.split()[0]
    assert any(first_old_word in tech.json("show", id)["text"] for id in report["replaced"])


@pytest.mark.parametrize(
    ("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_keeps_its_encoding_and_line_ends(project, mark, encoding, end):
    def saved(text):
        return mark + text.rstrip("\n").replace("\n", end).encode(encoding)

    file = project.put("techContext.md", saved(TECH))
    project.mb("edit", "techContext", "--old", "2 MB.\nThey", "--new", "5 MB.\nAll")
    project.mb("edit", project.id_of("techContext", "Logout"), "-m", "Done.")
    project.mb("edit", "techContext", "--section", "Tools", "-m", "Vite")
    expected = TECH.replace("2 MB.\nThey", "5 MB.\nAll").replace("Logout is missing", "Done")
    assert file.read_bytes() == saved(expected + "\n## Tools\n\nVite\n")


def test_the_old_text_is_found_and_names_its_successor_but_is_never_served(tech):
    old = tech.id_of("techContext", "Redis")
    new = tech.json(
        "edit", old[:5], "-m", "Postgres for the queue", "--reason", "Jobs were lost", "--by", "ana"
    )["id"]
    assert tech.mb("show", old).out == (
        f"Edited on {today()} by ana: Jobs were lost. Replaced by {new}: Postgres for the queue\n\n"
        "- Redis for the queue\n"
    )
    (found,) = tech.json("search", "Redis")["results"]
    assert (found["block"], found["closed"], found["archived"]) == (old, True, True)
    assert "Redis" not in tech.mb("context", "--task", "Redis queue").out
    tech.mb("restore")
    assert "Redis" not in tech.get("techContext.md")
    assert not tech.warnings()


def test_words_that_are_edited_back_are_open(project):
    project.put("progress.md", "# Progress\n\n" + chores(40))
    project.mb("edit", "progress", "--old", "queue 3 to", "--new", "topic 3 to")
    project.mb("edit", "progress", "--old", "topic 3 to", "--new", "queue 3 to")
    project.mb("compress", "progress", "--budget", 400)
    assert not project.json("show", project.json("log", "--archived")["entries"][0]["id"])["closed"]
    project.mb("restore")
    assert project.get("progress.md") == "# Progress\n\n" + chores(40)


def test_a_section_keeps_only_what_has_gone_in_the_archive(tech):
    report = tech.json("edit", "tech", "--section", "stack", "--message=- Redis for the queue\n- Node 22")
    assert "## Stack\n\n- Redis for the queue\n- Node 22\n\n## Limits" in tech.get("techContext.md")
    assert [tech.json("show", id)["text"] for id in report["replaced"]] == [
        "- Node 18\n  - from nodesource\n"
    ]


def test_a_new_banks_prompts_are_filled_in(project):
    project.mb("init")
    report = project.json("edit", "projectbrief", "--section", "Goals", "-m", "Tide tables, offline.")
    project.mb("edit", "activeContext", "--section", "Current Focus", "-m", "# Parser\n\nFirst.")
    assert "## Goals\n\nTide tables, offline.\n\n## Requirements" in project.get("projectbrief.md")
    assert "## Current Focus\n\n### Parser\n\nFirst.\n\n## Recent" in project.get("activeContext.md")
    assert report["replaced"] == []


def test_a_whole_file_comes_only_from_a_file(tech):
    new = TECH.replace("Node 18", "Node 22").replace("1 GB", "2 GB")
    report = tech.json("edit", "techContext", "-F", "-", stdin=new)
    assert tech.get("techContext.md") == new
    assert [tech.json("show", id)["text"] for id in report["replaced"]] == [
        "- Node 18\n",
        "| Free | 1 GB  |\n",
    ]


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["0123abcd", "-m", "x"], "No block has the id"),
        (["nowhere", "-m", "x"], "no file or role"),
        (["techContext", "-m", "x"], "whole of techContext.md"),
        (["techContext"], "Say what to write"),
        (["techContext", "--old", "Node"], "go together"),
        (["techContext", "--old", "", "--new", "x"], "--old is empty"),
        (["techContext", "--old", "Deno", "--new", "x"], "is not there"),
        (["techContext", "--old", "node 18", "--new", "x"], "like it is at techContext.md:5"),
        (["techContext", "--old", " for ", "--new", "x"], "twice: techContext.md:7 ("),
        (
            ["techContext", "--section", "Limits", "--old", "Node 18", "--new", "x"],
            "It is at techContext.md:5",
        ),
        (["techContext", "--section", "Tools", "--old", "Node", "--new", "x"], "no section 'Tools'"),
        (["techContext", "--section", "Stack", "-m", " "], "mb close"),
        (["techContext", "--old", "Uploads", "--new", "```\nUploads"], "leave a block open"),
        (["techContext", "--section", "Stack", "-m", "AKIA" + "Q7RT2MXP9ZLW4KCB"], "AWS access key"),
    ],
)
def test_bad_input_names_the_cause_and_writes_nothing(tech, args, says):
    before = tech.snapshot()
    assert says in tech.mb("edit", *args, code=2).err
    assert tech.snapshot() == before


def test_a_block_that_has_changed_since_it_was_read_is_refused(tech):
    old = tech.id_of("techContext", "Redis")
    new = tech.json("edit", old, "-m", "Postgres")["id"]
    for command in (["edit", old, "-m", "MySQL"], ["close", old]):
        error = tech.mb(*command, code=2).err
        assert "changed since it was read" in error and new in error


def test_a_dry_run_and_an_edit_that_changes_nothing_write_nothing(tech):
    before = tech.snapshot()
    assert "+- Node 22" in tech.mb("edit", "tech", "--old", "Node 18", "--new", "Node 22", "--dry-run").out
    assert not tech.json("edit", "tech", "--old", "Node 18", "--new", "Node 18")["changed"]
    assert tech.snapshot() == before


def test_a_credential_that_is_edited_away_is_masked_in_the_archive(repo):
    key = "AKIA" + "Q7RT2MXP9ZLW4KCB"
    repo.put("techContext.md", f"# Tech\n\n## Constraints\n\n- Deploy with {key}\n")
    repo.commit()
    id = repo.id_of("techContext", "Deploy")
    assert "masked in every archive" in repo.mb("edit", id, "-m", "Ask the vault").err
    assert not any(key.encode() in data for data in repo.snapshot().values())
    assert repo.json("show", id)["text"] == "- Deploy with [REDACTED]\n"
    repo.mb("check")


@pytest.mark.parametrize("meanwhile", [False, True])
def test_the_editor_opens_on_the_block(tech, monkeypatch, meanwhile):
    paths = ["sys.argv[1]", *[repr(str(tech.bank / "techContext.md"))] * meanwhile]
    script = f"import sys, pathlib\nfor p in map(pathlib.Path, [{', '.join(paths)}]): "
    script += "p.write_text(p.read_text().replace('nodesource', 'nvm'))"
    monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))
    monkeypatch.setattr(composing, "in_terminal", lambda: True)
    result = tech.mb("edit", tech.id_of("techContext", "Node 18"), code=2 if meanwhile else 0)
    assert tech.get("techContext.md") == TECH.replace("nodesource", "nvm")
    assert ("changes with the block's text" in result.err) == meanwhile


def test_an_archived_entry_is_corrected_with_its_line_in_the_digest(project):
    log = "# Log\n\n### 2019-05-01 - Queue\n\n"
    log += "We must never run more than 4 workers, because the lock starves.\n\n"
    project.put("progress.md", log + chores(40))
    project.mb("compress", "progress", "--budget", 500)
    assert "more than 4 workers" in project.get("progress.md")
    project.mb("edit", "progress", "--old", "4 workers", "--new", "9 workers")
    assert "more than 9 workers" in project.get("progress.md") and "### 2019" not in project.get(
        "progress.md"
    )
    assert "more than 9 workers" in project.mb("context").out and not project.warnings()
    project.mb("restore")
    assert project.get("progress.md") == log.replace("4 w", "9 w") + chores(40)


def test_the_api_edits_closes_and_undoes(tech):
    id = memorybank.edit("techContext", old="Node 18", new="Node 22", bank=tech.bank).id
    assert [block.text for block in memorybank.close(id, reason="Gone", bank=tech.bank).closed] == ["Node 22"]
    assert memorybank.show(id, bank=tech.bank).closed.reason == "Gone"
    assert memorybank.undo(bank=tech.bank).write == f"close {id}"
    assert tech.get("techContext.md") == TECH.replace("Node 18", "Node 22")


@pytest.mark.parametrize(
    ("name", "code"), [("Risks", 2), ("Firing Queue", 2), ("Next Steps", 0), ("Glazes", 0)]
)
def test_a_section_is_replaced_only_by_its_own_title(project, name, code):
    text = "# Progress\n\n## Known Issues\n\n- Drift\n\n## Firing Queue (newest first)\n\n- Old\n"
    project.put("progress.md", f"{text}\n## 3. Next steps 🚧\n\n- Glaze\n")
    project.mb("edit", "progress", "--section", name, "-m", "- New", code=code)
    assert project.get("progress.md").startswith(text)
    assert ("Glaze\n" in project.get("progress.md")) == (name != "Next Steps")
    project.mb("edit", "progress", "--section", "Risks", "-m", "## Risks\n\n- Supplier")
    assert project.get("progress.md").startswith(text) and project.get("progress.md").endswith("- Supplier\n")


@pytest.mark.parametrize(
    ("old", "new"), [("Go 1.2", "Go 1.22"), ("Go 1.2", "Go 1.2.3"), ("Go", "Go (not Go 1)")]
)
def test_the_same_edit_twice_changes_the_text_once(project, old, new):
    project.put("techContext.md", "# Tech\n\n- Built with Go 1.2 by Gordon.\n")
    for _ in range(2):
        project.mb("edit", "techContext", "--old", old, "--new", new, code=None)
    assert (
        project.get("techContext.md") == f"# Tech\n\n- Built with {'Go 1.2'.replace(old, new)} by Gordon.\n"
    )


def test_what_show_prints_is_not_written_back(tech):
    tech.mb("edit", "techContext", "-F", "-", stdin=tech.mb("show", "techContext").out, code=2)
    assert tech.get("techContext.md") == TECH
