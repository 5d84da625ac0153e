import mdformat
import pytest


@pytest.fixture
def bank(project):
    project.mb("init")
    return project


@pytest.mark.parametrize("flag", ["-m", "--decision"])
@pytest.mark.parametrize("dash", ["-", "@-"])
def test_a_dash_reads_stdin(bank, flag, dash):
    bank.mb("update", "Importer", flag, dash, stdin="Rows are read in batches.\n")
    assert "Rows are read in batches.\n" in bank.get("activeContext.md")
    assert "stdin" in bank.mb("update", "Again", flag, dash, code=2).err


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        (r"Split on `\n` now.\n\n- Quotes\n- Tabs", "Split on `\\n` now.\n\n- Quotes\n- Tabs"),
        (r"Done\nNext is the export", "Done\nNext is the export"),
        (r"Steps:\r\n1. Build", "Steps:\n1. Build"),
        (r'Logs are in C:\new\notes, and we call split("\n\n")', None),
        (r"Rows end with \n on Linux", None),
    ],
)
def test_a_backslash_n_is_a_line_break_where_that_is_sure(bank, typed, written):
    assert bank.mb("update", "Parser", "-m", typed).err == ""
    assert f"\n{written or typed}\n" in bank.get("activeContext.md")


def test_a_doubtful_backslash_n_is_kept_with_a_note(bank):
    assert "was kept" in bank.mb("update", "Parser", "-m", r"Moved to src\new").err
    assert r"Moved to src\new" in bank.get("activeContext.md")


def test_a_body_from_a_file_is_never_unescaped(bank):
    bank.mb("update", "Parser", "-F", "-", stdin=r"One.\n\nTwo.")
    assert r"One.\n\nTwo." in bank.get("activeContext.md")


@pytest.mark.parametrize("name", ["decisionLog.md", "07-decision-log.md", "DECISIONS.md"])
def test_a_decision_and_its_closure_go_to_the_decision_log(bank, name):
    bank.put(name, "# Decision Log\n\n[2025-01-06 10:00:00] - Chose SQLite.\n")
    decision, question = bank.json("update", "--decision", "Use SMS", "--open", "Which gateway?")["written"]
    assert (decision["file"], question["file"]) == (name, "activeContext.md")
    assert bank.json("update", "--closes", decision["id"])["written"][0]["file"] == name


def reformat(project, **options):
    for file in project.bank.glob("*.md"):
        mdformat.file(file, options=options)


@pytest.mark.parametrize("layout", ["full", "core", "minimal"])
def test_what_init_and_update_write_comes_through_a_formatter_unchanged(project, layout):
    project.mb("init", "--layout", layout)
    project.mb("update", "Plan", "-m", "- One\n- Two", "--phase", "plan", "--by", "ana", "--next", "Dredge")
    id = project.json("update", "--decision", "Use SMS", "--risk", "Silt")["written"][0]["id"]
    project.mb("update", "Done", "-m", "It works.\n\n# Cause\n\n```sh\nmake", "--decision", "Use radio")
    project.mb("update", "--closes", id)
    before = project.snapshot("memory-bank")
    reformat(project)
    assert project.snapshot("memory-bank") == before


@pytest.mark.parametrize("options", [{}, {"wrap": 30, "number": True}])
def test_a_formatter_breaks_no_closure_and_makes_no_repeat(bank, options):
    body = "* Match *.py in [src] and a_b_ too\n* Then _stop_\n\n1) One\n1) Two\n\n***\n\nThe rest of it"
    entry = ("update", "Globs *.py [wip]", "-m", body, "--by", "ana b")
    note = ("update", "--gotcha", "The glob *.py skips _private files, so list each of them by its name")
    closed = bank.json("update", "Old * way [x]", "-m", "* Used *.txt")["written"][0]["id"]
    bank.mb("update", "--closes", closed)
    bank.mb(*entry)
    bank.mb(*note)
    before = bank.snapshot("memory-bank")
    reformat(bank, **options)
    assert bank.snapshot("memory-bank") != before
    assert bank.json(*entry)["written"] == bank.json(*note)["written"] == []
    assert "*.txt" not in bank.mb("context").out
    assert "unmatched-closure" not in bank.warnings()


@pytest.mark.parametrize("command", [["commit"], ["problem", "start", "It stalls"]])
def test_a_dash_is_stdin_for_every_message(repo, command):
    repo.put("progress.md", "# Progress\n")
    repo.git("add", "--all")
    assert "marmalade" in repo.mb(*command, "-m", "-", "--dry-run", stdin="At the marmalade row\n").out
