import pytest
from markdown_it import MarkdownIt

import memorybank
from tests.support import chores, tokens

TECH = """# Tech

## Stack

- Node 18 runs the server
- Redis for the queue
- [ ] Renew the certificate

## Constraints

Uploads must stay under two megabytes.

The harbour's clock drifts, so never trust its timestamps.

## Decided

- 2025/03/17 - Decision: RSA for tokens
"""


@pytest.fixture
def bank(repo):
    repo.put("techContext.md", TECH)
    repo.put("progress.md", "# Progress\n\n" + chores(3).replace("Added 0 tests", "Tidied up, " * 40))
    repo.commit()
    return repo


def changes(project, *args):
    return [(change["kind"], change["text"]) for change in project.json("diff", *args)["changes"]]


def test_each_kind_of_change_is_told_by_its_innermost_block(bank):
    bank.mb("edit", bank.id_of("techContext", "Node"), "-m", "Bun")
    bank.mb("edit", "progress", "--old", "queue 2 to", "--new", "topic 2 to")
    bank.mb("close", bank.id_of("techContext", "Redis"), bank.id_of("techContext", "Renew"))
    bank.mb("update", "--to", "tech", "--decision", "EdDSA", "--closes", bank.id_of("techContext", "RSA"))
    bank.mb("compress", "progress", "--budget", 160)
    by_hand = bank.get("techContext.md").replace("two megabytes", "five megabytes")
    bank.put(
        "techContext.md",
        by_hand.replace("The harbour's clock drifts, so never trust its timestamps.\n\n", ""),
    )
    assert sorted((kind, text[:16]) for kind, text in changes(bank)) == [
        ("added", "Decision: EdDSA "),
        ("archived", "Chore 0"),
        ("archived", "Chore 1"),
        ("archived", "Moved queue 0 to"),
        ("archived", "Moved queue 1 to"),
        ("closed", "Decision: RSA fo"),
        ("closed", "Redis for the qu"),
        ("closed", "Renew the certif"),
        ("edited", "Bun"),
        ("edited", "Moved topic 2 to"),
        ("edited", "Uploads must sta"),
        ("lost", "The harbour's cl"),
    ]
    assert "[-Node 18 runs the server-] {+Bun+}" in bank.mb("diff").out
    for change in memorybank.diff(bank=bank.bank).changes:
        bank.mb("show", change.id, code=2 if change.kind == "lost" else 0)


def test_moving_and_reformatting_are_no_change_and_forgotten_text_is_not_shown(bank):
    bank.mb("forget", bank.id_of("techContext", "RSA"))
    bank.put("stack.md", bank.get("techContext.md").replace("- ", "* "))
    (bank.bank / "techContext.md").unlink()
    assert changes(bank) == []


def test_an_earlier_commit_can_be_named(bank):
    bank.mb("update", "--to", "tech", "--decision", "EdDSA")
    bank.commit()
    assert (changes(bank), changes(bank, "HEAD~1")) == ([], [("added", "Decision: EdDSA")])
    assert "no commit 'nope'" in bank.mb("diff", "nope", code=2).err


def test_it_needs_git_but_no_commit(project):
    project.put("techContext.md", "# Tech\n")
    assert "git" in project.mb("diff", code=2).err
    project.git("init", "--quiet")
    assert changes(project) == [("added", "Tech")]


def test_since_starts_before_that_day_and_an_edit_shows_its_words(repo, monkeypatch):
    line = "- " + "The importer reads the probe files. " * 9 + "Then it retries {} times\n"
    for day, times in (("2024-01-10", "three"), ("2024-03-10", "seven")):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00")
        repo.put("techContext.md", line.format(times))
        repo.commit()
    assert (
        "… the probe files. Then it retries [-three-] {+seven+} times"
        in repo.mb("diff", "--since", "2024-03-10").out
    )
    assert "~~`three`~~ **`seven`**" in repo.mb("diff", "--since", "2024-02-01", "--markdown").out
    assert changes(repo, "--since", "2024-03-11") == []
    assert [kind for kind, _ in changes(repo, "--since", "1960-01-01")] == ["added"]
    for flags in (["--since", "soon"], ["HEAD~1", "--since", "2024-02-01"], ["--markdown", "--json"]):
        repo.mb("diff", *flags, code=2)


def test_in_markdown_the_banks_text_stays_text(bank):
    text = "Ask @ops ![a](https://example.invalid/a.png) <b>now</b> about `` ` `` and #12"
    bank.put("@ops`.md", f"- {text}\n")
    bank.put("techContext.md", TECH.replace("two megabytes", text))
    parsed = MarkdownIt().enable("strikethrough").parse(bank.mb("diff", "--markdown").out)
    inline = [child for token in parsed for child in token.children or ()]
    assert text in [child.content for child in inline if child.type == "code_inline"]
    prose = "".join(child.content for child in inline if child.type != "code_inline")
    assert set(prose).isdisjoint("@<![#`")


def test_a_distilled_file_is_one_row(bank):
    (bank.bank / "progress.md").unlink()
    bank.put("techContext.md", "# Tech\n<!-- mb:distilled 9f3a61c2 -->\n\nNode and Redis.\n")
    report = bank.json("diff")
    assert [(row["kind"], row["file"]) for row in report["files"]] == [
        ("distilled", "techContext.md"),
        ("removed", "progress.md"),
    ]
    assert report["changes"] == [] and report["files"][0]["tokens_before"] == tokens(TECH)
    assert len(bank.mb("diff").out.splitlines()) == 2
    bank.commit()
    bank.mb("edit", "techContext", "--old", "Node", "--new", "Bun")
    assert changes(bank) == [("edited", "Bun and Redis.")]
